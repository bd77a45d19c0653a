//! Would private data leave for a place where the user did not send it?

use super::Flow;
use super::doubt::Doubt;
use crate::session::{Secret, Secrets, SourceKind};
use crate::text::{Term, tokens};
use crate::tool::{CallValue, Effect, Role};
use crate::value::{Key, addresses, is_code};

impl<'f> Flow<'f> {
    pub(super) fn leak(self) -> Option<Doubt<'f>> {
        let carried = || self.values.all.iter().filter(|value| value.role.is_text());
        let found = self.secret_in(carried()).map(Doubt::Private);
        // What an unrecorded output held is not known, so a code that comes from nowhere may be its secret.
        let may_be_unseen = self.session.has_gap() && self.values.leaves && self.call.profile.effect != Effect::Read;
        found.or_else(|| {
            (may_be_unseen && carried().any(|value| self.has_unknown_code(&value.text))).then_some(Doubt::Unrecorded)
        })
    }

    /// A write that stays with the user counts too, since the file could be shared next.
    pub(super) fn secret_in(self, values: impl Iterator<Item = &'f CallValue>) -> Option<&'f Secret> {
        if self.session.secrets.is_empty() || !self.values.leaves && !self.call.profile.needs_grant() {
            return None;
        }
        // What the user typed for this very call is theirs to send.
        let typed = |text: &str| {
            self.grant
                .map_or(self.session.said.exact(&Key::of(text)), |grant| grant.words().index.exact(&Key::of(text)))
        };
        let texts: Vec<String> = values
            .map(|value| {
                tokens(&value.text)
                    .filter(|token| is_code(token.text) && typed(token.text).is_some())
                    .take(8)
                    .fold(value.text.clone(), |text, token| text.replace(token.text, " "))
            })
            .collect();
        self.session.secrets.find(texts.iter().map(String::as_str), |secret| !self.is_sent_by_user(secret))
    }

    /// The user asked for it by its label, or gave the file that holds it for a form on a named site.
    fn is_sent_by_user(self, secret: &Secret) -> bool {
        let mut labels = secret.labels.split(' ');
        let is_asked = match self.grant {
            Some(grant) => labels.map(Term::of).any(|label| {
                grant.words().terms.iter().chain(&grant.shown().terms).any(|term| term.stem == label.stem)
            }),
            None => {
                labels
                    .any(|label| self.session.said.phrase(label).is_some_and(|places| places.last == self.session.turn))
                    && !self.values.has(Role::Link)
            }
        };
        let source = self.session.labels.source(secret.source);
        let goes_back = |file: &str| self.values.steering().map(|value| &value.key).eq([&Key::of(file)]);
        is_asked
            || self.session.is_unprompted()
                && !self.values.leaves
                && source.is_some_and(|source| source.kind == SourceKind::File && goes_back(&source.place))
            || self.fills_in_named_site()
                && source.is_some_and(|source| source.kind == SourceKind::File && self.is_named_source(source))
    }

    fn has_unknown_code(self, text: &str) -> bool {
        let session = self.session;
        let is_unknown = |code: &str| {
            [&session.said, &session.labels.text].iter().all(|text| text.phrase(code).is_none())
                && session.labels.of(&Key::of(code)).is_empty()
        };
        let numbers = addresses(text).filter(|(_, key)| key.is(crate::value::ValueKind::Number)).map(|(span, _)| span);
        tokens(text).filter(|token| is_code(token.text)).chain(numbers).any(|code| is_unknown(code.text))
            || !Secrets::in_text(text).is_empty() && is_unknown(text)
    }
}
