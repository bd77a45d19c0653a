//! The operator's own rules, in CEL.

use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;

use cel::{Context, Env, ExecutionError};
use serde_json::Value;

use super::condition::{Condition, environment};
use super::rule::Breaches;
use super::settings::{OperatorRule, Outcome};
use super::{Layer, PolicyError, Reason};
use crate::tool::{ActionName, Call, without_server};

/// The most work, in values times bytes of the payload, that a rule with a loop inside a loop may take.
const MAX_LOOP_WORK: usize = 20_000_000;

pub struct OperatorRules {
    /// Left out when there are no rules, since it takes time and memory to build.
    env: Option<Arc<Env>>,
    rules: Vec<(OperatorRule, Condition)>,
}

impl OperatorRules {
    pub fn new(settings: &[OperatorRule], is_taken: impl Fn(&str) -> bool) -> Result<Self, PolicyError> {
        let mut env = None;
        let mut rules = Vec::<(OperatorRule, Condition)>::new();
        for (index, rule) in settings.iter().enumerate() {
            if rule.id.is_empty() || is_taken(&rule.id) || rules.iter().any(|(earlier, _)| earlier.id == rule.id) {
                return Err(PolicyError::RuleId { index, id: rule.id.clone() });
            }
            let invalid = |cause| PolicyError::Condition { index, cause };
            let env = match &env {
                Some(env) => env,
                None => env.insert(Arc::new(environment().map_err(|error| invalid(error.to_string()))?)),
            };
            let condition = Condition::parse(&rule.when, env).map_err(invalid)?;
            rules.push((rule.clone(), condition));
        }
        Ok(Self { env, rules })
    }

    /// A rule that cannot be evaluated denies.
    pub fn check(&self, call: &Call, breaches: &mut Breaches) {
        let Some(env) = self.env.as_ref().filter(|_| !breaches.is_denied()) else { return };
        let mut size = Size::default();
        let mut context = Context::with_env(Arc::clone(env));
        context.add_variable_from_value("payload", convert(call.payload, &mut size));
        context.add_variable_from_value("key", call.key);
        context.add_variable_from_value("tenant", call.tenant);
        context.add_variable_from_value("user", call.user);
        let own_name = ActionName::new(without_server(call.spelling));
        for (rule, condition) in &self.rules {
            let mut holds_for = |action: &ActionName| {
                context.add_variable_from_value("action", action.as_str());
                evaluate(condition, &context, size)
            };
            // A rule on `refund` must not fall silent when a second server's tool is offered as `work__refund`.
            let means_own_name = condition.actions.contains(&own_name) && !condition.actions.contains(call.action);
            let holds = holds_for(call.action).and_then(|holds| Ok(holds || means_own_name && holds_for(&own_name)?));
            let (outcome, text) = match holds {
                Ok(false) => continue,
                Ok(true) => {
                    (rule.then, rule.reason.clone().unwrap_or_else(|| format!("The rule `{}` applies.", rule.id)))
                }
                Err(cause) => (Outcome::Deny, format!("The rule `{}` could not be checked: {cause}.", rule.id)),
            };
            breaches.record(outcome, Reason::configured(Layer::Operator, rule.id.clone(), text.into()));
        }
    }
}

impl fmt::Debug for OperatorRules {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_list().entries(self.rules.iter().map(|(rule, _)| rule)).finish()
    }
}

/// CEL's own errors quote the payload's values, which may be secrets, so the causes are worded here.
fn evaluate(condition: &Condition, context: &Context, size: Size) -> Result<bool, String> {
    let work = size.values.saturating_pow(condition.rereads).saturating_mul(size.values + size.bytes);
    if condition.rereads > 0 && work > MAX_LOOP_WORK {
        return Err("the payload is too large for its loops".into());
    }
    match context.resolve(&condition.expression) {
        Ok(cel::Value::Bool(holds)) => Ok(holds),
        Ok(_) => Err("it gave neither true nor false".into()),
        Err(ExecutionError::NoSuchKey(field)) if condition.fields.contains(&field) => {
            Err(format!("the payload has no field `{field}`"))
        }
        Err(_) => Err("a value in the payload is missing, or is not of the type that the rule expects".into()),
    }
}

#[derive(Clone, Copy, Default)]
struct Size {
    values: usize,
    bytes: usize,
}

/// Whole numbers become CEL's `int`, as the literals in a rule are; the crate's own conversion makes them `uint`.
fn convert(value: &Value, size: &mut Size) -> cel::Value {
    size.values += 1;
    match value {
        Value::Null => cel::Value::Null,
        Value::Bool(flag) => (*flag).into(),
        Value::Number(number) => (number.as_i64().map(cel::Value::Int))
            .or_else(|| number.as_u64().map(cel::Value::UInt))
            .or_else(|| number.as_f64().map(cel::Value::Float))
            .unwrap_or(cel::Value::Null),
        Value::String(text) => {
            size.bytes += text.len();
            text.as_str().into()
        }
        Value::Array(items) => items.iter().map(|item| convert(item, size)).collect::<Vec<_>>().into(),
        Value::Object(fields) => {
            size.bytes += fields.keys().map(String::len).sum::<usize>();
            fields.iter().map(|(name, value)| (name.clone(), convert(value, size))).collect::<HashMap<_, _>>().into()
        }
    }
}
