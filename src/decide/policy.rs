//! What the operator decided, built once and then only read, and the layers that need nothing else.

use std::path::PathBuf;

use serde::de::IgnoredAny;
use serde_json::Value;

use super::coding::{self, OwnAddress, Turn, Work};
use super::conscience::Conscience;
use super::flow::Delegation;
use super::high_impact::HighImpact;
use super::operator::OperatorRules;
use super::rule::{Breaches, Rule};
use super::rules::{self, CoreRules, Nature};
use super::settings::Outcome;
use super::{Layer, PolicyError, PolicySettings, Reason, Verdict};
use crate::json::{self, JsonError};
use crate::request::read_turn;
use crate::session::{self, Fact, Session};
use crate::shell::{Program, Programs};
use crate::text::normalise;
use crate::tool::{
    self, ActionName, ActionPatterns, AgentProfile, Argument, ArgumentKind, Call, Catalogue, Habitat, Operation,
    Profile,
};

const LISTED_ACTION: &str = "listed_action";
const MAX_DECODED_DEPTH: usize = 64;

#[derive(Debug)]
pub struct Policy {
    pub(super) core: CoreRules,
    pub(super) programs: Programs,
    pub(super) own_address: OwnAddress,
    conscience: Conscience,
    operator: OperatorRules,
    high_impact: HighImpact,
    pub(super) disabled_rules: Vec<String>,
    pub(super) requires_plan: bool,
    pub(super) delegations: Vec<Delegation>,
    /// `approvals.skip_when_planned`.
    pub(super) skips_when_planned: bool,
    /// `plans.provenance_bytes`.
    pub(super) session_bytes: usize,
}

impl Policy {
    /// `listed_actions` need a human. `own_files` are the absolute paths of the gateway's binary, config and data.
    pub fn new(
        settings: &PolicySettings,
        listed_actions: &[String],
        own_files: &[PathBuf],
    ) -> Result<Self, PolicyError> {
        let is_built_in = |id: &str| built_in_rules().any(|rule| rule.id == id);
        if let Some(unknown) = settings.disabled_rules.iter().find(|id| !is_built_in(id)) {
            return Err(PolicyError::UnknownRule(unknown.clone()));
        }
        if let Some(pattern) = settings.tools.keys().find(|name| name.is_pattern()) {
            return Err(PolicyError::ToolPattern(pattern.as_str().to_owned()));
        }
        let in_setting = |setting| move |cause| PolicyError::Actions { setting, cause };
        let policy = Self {
            programs: Programs::new(settings.programs.clone()),
            own_address: OwnAddress::default(),
            core: CoreRules::new(settings, own_files)?,
            conscience: Conscience::new(
                ActionPatterns::new(&settings.exempt_actions).map_err(in_setting("policy.exempt_actions"))?,
            ),
            operator: OperatorRules::new(&settings.rules, |id| id == LISTED_ACTION || is_built_in(id))?,
            high_impact: HighImpact::new(listed_actions).map_err(in_setting("approvals.actions"))?,
            disabled_rules: settings.disabled_rules.clone(),
            requires_plan: settings.require_plan,
            delegations: settings.delegation.clone(),
            skips_when_planned: false,
            session_bytes: usize::MAX,
        };
        match policy.wrong_examples(&settings.programs).into_iter().next() {
            Some(wrong) => Err(wrong),
            None => Ok(policy),
        }
    }

    pub fn served_at(self, own_address: OwnAddress) -> Self {
        Self { own_address, ..self }
    }

    /// Judges a shell command under the coding profile, in a session that has had one turn.
    pub fn rehearse(&self, command: &str, prompt: &str, workspace: &str) -> (Verdict, Option<Work>) {
        let mut session = Session::default();
        if !prompt.is_empty() {
            let reading = read_turn(prompt, "", &Catalogue::default());
            session.apply(Fact::Turn(session::Turn { reading, ..session::Turn::default() }.into()));
        }
        let (action, payload) = (ActionName::new("Bash"), serde_json::json!({"command": command}));
        let call = Call { agent: AgentProfile::Coding, ..Call::new("Bash", &action, &payload, None, None) };
        let turn = Turn { plan_id: "", workspace: Some(workspace), session: &session };
        self.judge_work(&call, Some(turn))
            .map_or_else(|| (self.judge(&call), None), |(verdict, work)| (verdict, Some(work)))
    }

    /// The examples of entries for programs that are not judged as they claim.
    pub(super) fn wrong_examples(&self, programs: &[Program]) -> Vec<PolicyError> {
        let mut wrong = Vec::new();
        for (index, program) in programs.iter().enumerate() {
            for (list, commands) in [("allows", &program.allows), ("stops", &program.stops)] {
                let is_allowed = |command: &String| self.rehearse(command, "", "/home/dev/project").0 == Verdict::Allow;
                let failed = commands.iter().filter(|command| is_allowed(command) != (list == "allows"));
                wrong.extend(failed.map(|command| PolicyError::ProgramExample {
                    index,
                    list,
                    command: command.clone(),
                }));
            }
        }
        wrong
    }

    /// The verdict of the coding profile and the operator. `None` if that profile does not judge the call.
    pub(super) fn judge_work(&self, call: &Call, turn: Option<Turn>) -> Option<(Verdict, Work)> {
        if call.agent != AgentProfile::Coding || !call.spelling.is_ascii() {
            return None;
        }
        let decoded = decoded_arguments(call.payload).transpose().ok()?;
        let call = &Call { payload: decoded.as_ref().unwrap_or(call.payload), ..*call };
        let work = coding::judge(self, call, turn)?;
        let mut breaches = Breaches::new(&self.disabled_rules);
        match work.verdict() {
            Verdict::Allow => {}
            Verdict::NeedsHuman(reason) => breaches.record(Outcome::ApprovalRequired, reason),
            Verdict::Deny(reason) => breaches.record(Outcome::Deny, reason),
        }
        self.operator.check(call, &mut breaches);
        // The profile has its own rule for deleting files.
        if call.profile.operation != Operation::Delete && self.high_impact.lists_by_name(call) {
            ask_about_listed(&mut breaches);
        }
        Some((breaches.verdict(), work))
    }

    /// Adds what the other tables of the config say about calls in a session.
    pub fn for_sessions(self, skips_when_planned: bool, session_bytes: usize) -> Self {
        Self { skips_when_planned, session_bytes, ..self }
    }

    /// Any deny wins. The approval layer speaks only when no other layer asks for a human.
    pub fn judge(&self, call: &Call) -> Verdict {
        self.judge_work(call, None)
            .map_or_else(|| self.judge_without(&self.disabled_rules, call), |(verdict, _)| verdict)
    }

    pub(super) fn judge_without(&self, disabled: &[String], call: &Call) -> Verdict {
        if call.spelling.is_ascii() {
            return self.judge_as_spelled(disabled, call);
        }
        // A harness that tidies names would run `ｂａｓｈ` as `bash`, so both spellings must pass.
        let tidied = normalise(call.spelling);
        let (spelling, action) = (tidied.as_str(), &ActionName::new(tidied.as_str()));
        let profile = Profile::of(spelling, action, call.tool, call.overrides);
        match (
            self.judge_as_spelled(disabled, call),
            self.judge_as_spelled(disabled, &Call { spelling, action, profile, ..*call }),
        ) {
            (Verdict::Allow, verdict) | (_, verdict @ Verdict::Deny(_)) | (verdict, _) => verdict,
        }
    }

    fn judge_as_spelled(&self, disabled: &[String], call: &Call) -> Verdict {
        let (operation, is_listed) = (call.profile.operation, self.high_impact.lists(call));
        let decoded = decoded_arguments(call.payload);
        let payload = if let Some(Ok(decoded)) = &decoded { decoded } else { call.payload };
        let habitat = Habitat::of(call.name(), payload);
        let arguments = tool::arguments(payload, (operation, habitat), call.tool, call.overrides);
        let nature = Nature {
            operation,
            is_listed,
            changes_things: call.tool.is_some_and(|tool| tool.annotations.read_only == Some(false)),
            is_ambiguous: matches!(decoded, Some(Err(_))),
        };

        let mut breaches = Breaches::new(disabled);
        self.core.check(nature, &arguments, &mut breaches);
        self.check_prose(call.action, habitat, &arguments, &mut breaches);
        self.operator.check(&Call { payload, ..*call }, &mut breaches);
        if is_listed {
            ask_about_listed(&mut breaches);
        }
        breaches.verdict()
    }

    /// Each text is normalised once, for the core's exploit rules and for the conscience.
    fn check_prose(&self, action: &ActionName, habitat: Habitat, arguments: &[Argument], breaches: &mut Breaches) {
        for argument in arguments {
            if breaches.is_denied() {
                return;
            }
            if matches!(argument.kind, ArgumentKind::Text | ArgumentKind::Content) {
                let text = normalise(argument.value);
                match (argument.kind, habitat) {
                    (ArgumentKind::Text, Habitat::Tracker) => {
                        rules::check_exploits(&rules::without_code(text.as_str()), breaches)
                    }
                    (ArgumentKind::Text, _) => rules::check_exploits(text.as_str(), breaches),
                    _ => {}
                }
                self.conscience.check(action, text.as_str(), breaches);
            }
        }
    }
}

fn ask_about_listed(breaches: &mut Breaches) {
    let text = "This is a high-impact action, so a human must approve it.";
    breaches.record(Outcome::ApprovalRequired, Reason::new(Layer::Approval, LISTED_ACTION, text));
}

fn built_in_rules() -> impl Iterator<Item = &'static Rule> {
    rules::rules().chain(Conscience::rules()).chain(coding::rules())
}

/// OpenAI's API gives a call's arguments as JSON inside a string, and a harness may pass that on as it is.
fn decoded_arguments(payload: &Value) -> Option<Result<Value, JsonError>> {
    let text = payload.as_str().filter(|text| text.trim_start().starts_with('{'))?;
    serde_json::from_str::<IgnoredAny>(text).ok()?;
    Some(json::parse(text.as_bytes(), MAX_DECODED_DEPTH))
}
