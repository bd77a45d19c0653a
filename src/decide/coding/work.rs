//! What the coding profile made of one call, and what letting it through adds to the session.

use crate::decide::{Consent, Verdict};
use crate::plan::{ArgumentOrigin, Origin};
use crate::session::{Admitted, Mark, Source, SourceKind};
use crate::shell::unknown::shown;
use crate::shell::{ActKind, FileUse, Site};
use crate::tool::Call;
use crate::value::secrets::mask;

#[derive(Debug, Clone)]
pub struct Work {
    pub steps: Vec<Step>,
    /// Whether the call carries something that an output gave away.
    pub is_private: bool,
    site: Site,
    pub(super) leaves: bool,
    /// How often the user's orders have been looked through.
    pub(super) consents: usize,
    pub(super) marks: Vec<(Mark, String)>,
    /// Of the orders that it carries out.
    pub(super) digests: Vec<String>,
    /// What a human is shown, and the endorsement that their approval adds.
    pub(super) endorsable: Vec<(String, String)>,
}

#[derive(Debug, Clone)]
pub struct Step {
    pub act: ActKind,
    pub verdict: Verdict,
}

impl Work {
    pub(super) fn new(site: &Site) -> Self {
        let (steps, marks, digests, endorsable) = Default::default();
        Self { steps, is_private: false, site: site.clone(), leaves: false, consents: 0, marks, digests, endorsable }
    }

    /// The first deny, or else the first question.
    pub fn verdict(&self) -> Verdict {
        let verdicts = || self.steps.iter().map(|step| &step.verdict);
        let denial = verdicts().find(|verdict| matches!(verdict, Verdict::Deny(_)));
        denial.or_else(|| verdicts().find(|verdict| **verdict != Verdict::Allow)).cloned().unwrap_or(Verdict::Allow)
    }

    /// What a step does and to what, for a person.
    pub fn describe(&self, step: &Step) -> (String, String) {
        let (verb, subject) = match &step.act {
            ActKind::File(usage, path) => (usage.to_string(), self.site.shorten(path).into_owned()),
            ActKind::Content { path, .. } => ("fill".into(), self.site.shorten(path).into_owned()),
            ActKind::Request { url, sends } => (if *sends { "send" } else { "fetch" }.into(), url.clone()),
            ActKind::Query { text, .. } => ("query".into(), text.replace('\n', " ")),
            ActKind::Program(name) => ("program".into(), name.clone()),
            ActKind::Deed(deed) => (deed.kind.to_string(), [&*deed.names, &deed.targets].concat().join(" ")),
        };
        (verb, mask(&shown(&subject)).into_owned())
    }

    /// What an approval would trust for the rest of the session.
    pub(in crate::decide) fn origins(&self) -> Vec<ArgumentOrigin> {
        let origin = |(value, _): &(String, String)| ArgumentOrigin {
            argument: "command".into(),
            value: mask(value).into_owned(),
            origin: Origin::Unknown,
            trusted: false,
            endorsable: true,
            source: None,
            surroundings: None,
        };
        self.endorsable.iter().map(origin).collect()
    }

    pub(in crate::decide) fn admitted(&self, call: &Call, consent: Consent) -> Admitted {
        let endorsed = self.endorsable.iter().filter(|_| consent == Consent::Values);
        Admitted {
            source: self.source(call),
            digests: self.digests.clone(),
            may_be_retried: true,
            marks: self.marks.clone(),
            endorsed: endorsed.map(|(_, endorsement)| endorsement.clone()).collect(),
            ..Admitted::default()
        }
    }

    /// Whatever comes back is an outsider's text. A file or a page is known as one, since it can give orders.
    fn source(&self, call: &Call) -> Source {
        let kind_of = |step: &Step| match step.act {
            ActKind::Request { .. } => Some(SourceKind::Page),
            ActKind::File(FileUse::Read | FileUse::Search, _) => Some(SourceKind::File),
            _ => None,
        };
        let telling = self.steps.iter().find(|step| kind_of(step).is_some());
        let subject = telling.or(self.steps.first()).map(|step| self.describe(step).1).unwrap_or_default();
        let mut source = Source::outside(&format!("{}({subject})", call.spelling));
        source.kind =
            telling.and_then(kind_of).unwrap_or(if self.leaves { SourceKind::Page } else { SourceKind::Distrusted });
        source
    }
}
