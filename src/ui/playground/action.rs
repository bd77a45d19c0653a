//! Shows what the rules say to one call.

use axum::Form;
use axum::extract::State;
use axum::response::Response;
use maud::{Markup, html};
use serde::Deserialize;

use super::{kept, playground, typed};
use crate::adapters::problem::Problem;
use crate::gateway::{AuditRequest, Gateway, Outcome};
use crate::ui::labels::Label;
use crate::ui::layout::empty_state;
use crate::ui::text::visible;
use crate::ui::visitor::{Admin, Visitor};

pub const ADDRESS: &str = "/ui/playground/action";

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Trial {
    action: String,
    payload: String,
}

pub async fn page(Admin(visitor): Admin) -> Response {
    let advice = "Name an action to see whether it is allowed, denied or put to a human, and by which rule.";
    playground(&visitor, ADDRESS, &fields(&Trial::default()), Ok(empty_state("No decision yet", advice)))
}

pub async fn submit(State(gateway): State<Gateway>, Admin(visitor): Admin, Form(trial): Form<Trial>) -> Response {
    playground(&visitor, ADDRESS, &fields(&trial), decision(&gateway, &visitor, &trial))
}

fn fields(trial: &Trial) -> Markup {
    html! {
        label for="action" { "Action" }
        input #action .mono name="action" value=(trial.action) placeholder="read_file" autocapitalize="off" required;
        label for="payload" { "Arguments" }
        textarea #payload .mono name="payload" rows="4" spellcheck="false" placeholder=r#"{"path": "../.env"}"# {
            (kept(&trial.payload))
        }
        p.hint { "Any JSON value, or plain text. Text that starts with a bracket or a quote is read as JSON." }
    }
}

fn decision(gateway: &Gateway, visitor: &Visitor, trial: &Trial) -> Result<Markup, Problem> {
    let max_depth = gateway.sealed().settings.limits.json_depth.get();
    let request = AuditRequest::typed(&trial.action, &typed(&trial.payload), max_depth)?;
    let (outcome, reason) = gateway.try_call(&visitor.caller, &request)?;
    Ok(html! {
        p.verdict { (Label::of_outcome(outcome, visitor.is_monitoring).pill()) (visible(&reason.text)) }
        p.hint {
            "Rule " code { (visible(&reason.rule)) } " of layer " code { (reason.layer.name()) } "."
            @if outcome != Outcome::Deny { " A real call must also pass its plan and its key's limits." }
        }
    })
}
