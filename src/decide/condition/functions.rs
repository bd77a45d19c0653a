//! What a rule's operators are replaced with where CEL's own would miss a call or fail on an honest one.
//!
//! Their names start with `@`, which no rule can write.

use std::collections::HashMap;

use cel::common::ast::operators;
use cel::common::functions::Function;
use cel::common::types::DYN_TYPE;
use cel::common::value::CowVal;
use cel::objects::Key;
use cel::{DeclarationError, Env, ExecutionError, ResolveResult, Value};

use crate::tool::ActionName;

/// Folds a name, the names in a list or the keys of a map, as `action` is folded.
pub const FOLD: &str = "@fold";

/// CEL keeps whole and fractional numbers apart. JSON does not, so the caller would choose which a rule gets.
const ARITHMETIC: [(&str, Function); 5] = [
    (operators::ADD, |operands| calculate(&operands, |a, b| a + b, |a, b| a + b)),
    (operators::SUBSTRACT, |operands| calculate(&operands, |a, b| a - b, |a, b| a - b)),
    (operators::MULTIPLY, |operands| calculate(&operands, |a, b| a * b, |a, b| a * b)),
    (operators::DIVIDE, |operands| calculate(&operands, divide_evenly, |a, b| a / b)),
    (operators::MODULO, |operands| calculate(&operands, |a, b| a % b, |a, b| a % b)),
];

/// CEL's standard library, and the functions here.
pub fn environment() -> Result<Env, DeclarationError> {
    let mut env = Env::stdlib();
    env.add_overload(FOLD, FOLD, vec![DYN_TYPE], |operands| give(fold(operand(&operands, 0)?)?))?;
    for (operator, function) in ARITHMETIC {
        env.add_overload(&replacement(operator), operator, vec![DYN_TYPE, DYN_TYPE], function)?;
    }
    Ok(env)
}

/// The function that does an arithmetic operator's work.
pub fn arithmetic(operator: &str) -> Option<String> {
    ARITHMETIC.iter().any(|(known, _)| *known == operator).then(|| replacement(operator))
}

fn replacement(operator: &str) -> String {
    format!("@{operator}")
}

/// Whole numbers stay exact for as long as they can.
fn calculate<'b, 'v>(
    operands: &[CowVal<'b, 'v>],
    exact: fn(Value, Value) -> ResolveResult,
    fractional: fn(f64, f64) -> f64,
) -> Result<CowVal<'b, 'v>, ExecutionError> {
    let (left, right) = (operand(operands, 0)?, operand(operands, 1)?);
    let numbers = number(&left).zip(number(&right));
    match exact(left, right).or_else(|error| numbers.map(|(a, b)| Value::Float(fractional(a, b))).ok_or(error))? {
        Value::Float(result) if !result.is_finite() => Err(ExecutionError::function_error("arithmetic", "no number")),
        result => give(result),
    }
}

fn divide_evenly(left: Value, right: Value) -> ResolveResult {
    match (left.clone() % right.clone())? {
        Value::Int(0) | Value::UInt(0) => left / right,
        _ => Err(ExecutionError::UnsupportedBinaryOperator("div", left, right)),
    }
}

fn number(value: &Value) -> Option<f64> {
    match *value {
        Value::Int(whole) => Some(whole as f64),
        Value::UInt(whole) => Some(whole as f64),
        Value::Float(number) => Some(number),
        _ => None,
    }
}

fn fold(value: Value) -> ResolveResult {
    let folded = |name: &str| ActionName::new(name).as_str().to_owned();
    Ok(match value {
        Value::String(name) => folded(&name).into(),
        Value::List(names) => names.iter().cloned().map(fold).collect::<Result<Vec<_>, _>>()?.into(),
        Value::Map(entries) => {
            let mut by_action = HashMap::new();
            for (key, value) in entries.map.iter() {
                let key = if let Key::String(name) = key { folded(name).into() } else { key.clone() };
                if by_action.insert(key, value.clone()).is_some_and(|other| other != *value) {
                    return Err(ExecutionError::function_error("action", "a map has two values for one action"));
                }
            }
            by_action.into()
        }
        other => other,
    })
}

fn operand(operands: &[CowVal], index: usize) -> ResolveResult {
    operands.get(index).ok_or(ExecutionError::MissingArgumentOrTarget)?.as_ref().try_into()
}

fn give<'b, 'v>(value: Value) -> Result<CowVal<'b, 'v>, ExecutionError> {
    let boxed: Box<dyn cel::common::value::Val> = value.try_into()?;
    Ok(CowVal::Owned(boxed))
}
