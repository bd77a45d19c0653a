//! Shows the plan that a prompt compiles to.

use std::collections::BTreeMap;

use axum::Form;
use axum::extract::State;
use axum::response::Response;
use maud::{Markup, html};
use serde::Deserialize;
use serde_json::value::RawValue;

use super::{kept, playground, typed};
use crate::adapters::problem::Problem;
use crate::gateway::{Caller, CompileRequest, Error, Gateway};
use crate::plan::{Node, Plan, PlanStatus};
use crate::screen::Finding;
use crate::ui::arguments::laid_out;
use crate::ui::graph::{graph, readable, size};
use crate::ui::labels::{Label, Tone};
use crate::ui::layout::empty_state;
use crate::ui::text::visible;
use crate::ui::visitor::Admin;

pub const ADDRESS: &str = "/ui/playground";

/// How many of the catalogue's tools the form names.
const NAMED_TOOLS: usize = 20;

/// How many findings are quoted.
const QUOTED_FINDINGS: usize = 20;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Trial {
    prompt: String,
    tools: String,
}

pub async fn page(State(gateway): State<Gateway>, Admin(visitor): Admin) -> Response {
    let advice = "Type what a user might ask an agent, to see the calls that it compiles to.";
    playground(
        &visitor,
        ADDRESS,
        &fields(&gateway, &visitor.caller, &Trial::default()),
        Ok(empty_state("No plan yet", advice)),
    )
}

pub async fn submit(State(gateway): State<Gateway>, Admin(visitor): Admin, Form(trial): Form<Trial>) -> Response {
    playground(
        &visitor,
        ADDRESS,
        &fields(&gateway, &visitor.caller, &trial),
        compile(&gateway, &visitor.caller, &trial),
    )
}

fn fields(gateway: &Gateway, caller: &Caller, trial: &Trial) -> Markup {
    let tools = gateway.tool_names(caller);
    html! {
        label for="prompt" { "Prompt" }
        textarea #prompt name="prompt" rows="3" required
            placeholder="Read notes.txt, then search the web for heat pumps" { (kept(&trial.prompt)) }
        p.hint {
            "The catalogue: "
            @for name in tools.iter().take(NAMED_TOOLS) { code { (visible(name)) } " " }
            @if tools.len() > NAMED_TOOLS { "and " (tools.len() - NAMED_TOOLS) " more" }
        }
        details open[!trial.tools.is_empty()] {
            summary { "Use other tools" }
            label for="tools" { "Tool definitions, as a JSON list in MCP, OpenAI or Anthropic shape" }
            textarea #tools .mono name="tools" rows="6" spellcheck="false" { (kept(&trial.tools)) }
        }
    }
}

fn compile(gateway: &Gateway, caller: &Caller, trial: &Trial) -> Result<Markup, Problem> {
    let tools = (!trial.tools.trim().is_empty()).then(|| RawValue::from_string(trial.tools.clone())).transpose();
    let tools = tools.map_err(|cause| Error::Invalid(format!("tools: not valid JSON: {cause}")))?;
    let prompt = typed(&trial.prompt);
    let plan =
        gateway.try_prompt(caller, CompileRequest { prompt: prompt.clone(), tools, ..CompileRequest::default() })?;
    Ok(html! {
        (verdict(&plan))
        @for finding in plan.findings.iter().take(QUOTED_FINDINGS) { (quoted(finding, &prompt)) }
        @if !plan.nodes.is_empty() {
            (graph(&plan, &BTreeMap::new(), None))
            @for node in &plan.nodes { (step(node, &plan)) }
        }
    })
}

fn verdict(plan: &Plan) -> Markup {
    let size = size(plan);
    let (tone, status, meaning) = match plan.status {
        PlanStatus::Compiled => (Tone::Good, "Compiled", format!("{size}.")),
        PlanStatus::Unsure => (Tone::Warning, "Unsure", format!("{size}. This draft runs only if a human approves.")),
        PlanStatus::NeedsInput => {
            (Tone::Warning, "Needs input", format!("{size}, but a required argument is missing."))
        }
        PlanStatus::NoMatch => {
            (Tone::Neutral, "No match", "No tool clearly fits. Calls would still be judged against this prompt.".into())
        }
        PlanStatus::Blocked => (Tone::Danger, "Blocked", "Screening flagged this prompt, so it allows no call.".into()),
    };
    html! { p.verdict { (Label::new(tone, status).pill()) (meaning) } }
}

fn quoted(finding: &Finding, prompt: &str) -> Markup {
    let words: String = prompt.chars().take(finding.end).skip(finding.start).collect();
    html! { p.step { code { (finding.rule) } " " mark.value { (visible(&words)) } } }
}

fn step(node: &Node, plan: &Plan) -> Markup {
    html! {
        div.step {
            h3 { span.mono { (visible(&node.tool_name)) } " " span.hint { (visible(&node.node_id)) } }
            (laid_out(&readable(&node.parameters)))
            @for missing in plan.missing.iter().filter(|missing| missing.node_id == node.node_id) {
                p.notice.warning { "The prompt does not give " code { (visible(&missing.parameter)) } "." }
            }
        }
    }
}
