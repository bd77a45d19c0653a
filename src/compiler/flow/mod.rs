//! Data flow: arguments that come from other calls' outputs.

mod links;
mod pair;
mod providers;

pub use links::link;
pub use providers::{add_providers, supplies};

use super::lexicon::Term;
use super::toolbox::{Output, Parameter, Profile, Type};

/// From this match on, a field is taken to be the very thing that a parameter names.
const SAME_NAME: f32 = 0.8;

/// How surely an output field is what a parameter takes, by their names alone: from 0 to 1.
fn name_match(parameter: &Parameter, source: &Profile, output: &Output) -> f32 {
    if !is_assignable(output.kind, parameter) {
        return 0.0;
    }
    let found_in = |terms: &[Term], others: &[Term]| {
        terms.iter().map(|term| term.best_likeness(others)).sum::<f32>() / terms.len().max(1) as f32
    };
    let (wanted, offered) = (found_in(&parameter.name, &output.name), found_in(&output.name, &parameter.name));
    // The `id` that `find_user` returns is a `user_id`.
    let with_tool = parameter
        .name
        .iter()
        .all(|term| term.best_likeness(&output.name) > 0.0 || term.best_likeness(&source.nouns) > 0.0);
    let described = found_in(&output.name, &parameter.description);
    if wanted == 1.0 && offered == 1.0 {
        1.0
    } else if offered == 1.0 && (with_tool || output.name.len() > 1)
        || described == 1.0 && output.name.len() > 1 && wanted > 0.0
    {
        SAME_NAME
    } else {
        0.3 * (wanted + offered)
    }
}

fn is_assignable(kind: Type, parameter: &Parameter) -> bool {
    match (kind, parameter.kind) {
        _ if parameter.is_flag => kind == Type::Boolean,
        (Type::Boolean, Type::Text) => false,
        (Type::Any, _) | (_, Type::Any | Type::Text) => true,
        (Type::Array, _) => parameter.is_list,
        (Type::Integer | Type::Number, Type::Integer | Type::Number) => true,
        (kind, wanted) => kind == wanted,
    }
}
