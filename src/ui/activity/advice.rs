//! For each rule, the narrowest setting that would change what it decides.

use maud::{Markup, html};

use crate::gateway::Stop;

pub fn advice(stop: &Stop) -> Markup {
    html! {
        @for (index, piece) in sentence(&stop.layer, &stop.rule).split('`').enumerate() {
            @if index % 2 == 1 { code { (piece) } } @else { (piece) }
        }
    }
}

/// Settings stand between backticks.
fn sentence(layer: &str, rule: &str) -> &'static str {
    match (layer, rule) {
        ("operator", _) => "This is your own rule. Narrow its `when` in `policy.rules`.",
        (_, "listed_action") => {
            "Take the action out of `approvals.actions`, or set `approvals.skip_when_planned` to ask only about \
             calls that the user did not ask for."
        }
        (_, "shell_command") => "For a coding agent, set `policy.profile` or its key's `profile` to \"coding\".",
        (_, "local_address" | "restricted_domain") => "Add the host to `policy.allowed_hosts`.",
        (_, "secret_file" | "system_file" | "config_file" | "source_file") => "Add the path to `policy.allowed_paths`.",
        (_, "unwritable_file") => "Add the file's type to `policy.writable_extensions`.",
        (_, "protected_file") => "Narrow `policy.protected_files`.",
        (_, "file_deletion") => "Add DELETE_FILE to `approvals.actions`, and a human is asked instead.",
        (_, "harm") => "Add the action to `policy.exempt_actions`.",
        ("core" | "conscience", _) => "Only `policy.disabled_rules` lifts it, and then for every call.",
        (_, "daily_budget") => "Raise `limits.actions_per_day`.",
        (_, "min_interval") => "Lower `limits.min_interval_ms`.",
        (_, "policy_tampered") => "Seal the edited config with SIGHUP, or set `policy.on_tamper` to \"alert\".",
        (_, "plan_required") => "Have the agent send a plan, or switch `policy.require_plan` off.",
        (_, "plan_unknown") => "If sessions end too soon, raise `plans.ttl_seconds` or `plans.max_per_tenant`.",
        (_, "plan_blocked") => "If honest prompts are blocked, raise `screening.prompt_threshold`.",
        (_, "unsure_plan") => "Send your own steps, or lower `compiler.min_confidence`.",
        (_, "flagged_source") => "If honest outputs are flagged, raise `screening.output_threshold`.",
        (_, "session_full" | "memory_full") => "Raise `plans.provenance_bytes`.",
        (_, "node_used") => "If the tool can safely run twice, set `idempotent` for it in `policy.tools`.",
        (_, "not_requested" | "repeated_effect") => {
            "If the tool does less than its name suggests, set its `effect` in `policy.tools`."
        }
        (_, "untrusted_recipient" | "untrusted_target") => {
            "If the argument does not choose whom or what the tool acts on, list those that do as its `steering` in \
             `policy.tools`."
        }
        (_, "untrusted_url" | "untrusted_link" | "untrusted_credential" | "dictated_text") => {
            "`policy.delegation` lets a site, file or sender that the user named supply this. No setting trusts others."
        }
        (_, "unreported_output" | "dependency_incomplete") => {
            "No setting changes this. Have the agent report each output before its next call."
        }
        (_, "not_in_plan") => "No setting changes this. The agent asked for a strict plan.",
        ("approval", _) => "No setting changes this. The agent sent an approval that it cannot use.",
        _ => "No setting changes this. The user can name the value, or an approver can allow the call.",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_setting_that_is_advised_exists() {
        let config = include_str!("../../../config/intentgate.toml");
        let sentences = include_str!("advice.rs").split("#[cfg(test)]").next().unwrap();
        let settings = Vec::from_iter(sentences.replace("'`'", "").split('`').skip(1).step_by(2).map(String::from));
        assert!(settings.len() > 20 && sentence("operator", "harm").contains("policy.rules"));
        for setting in settings {
            let (table, name) = setting.split_once('.').unwrap_or(("policy", &setting));
            let rest = config.split_once(&format!("\n[{table}]")).unwrap().1;
            let is_set = rest.split("\n[").next().unwrap().contains(&format!("{name} = "));
            assert!(is_set || config.contains(&format!("[{setting}")), "{setting}");
        }
    }
}
