//! Parses an operator rule's `when`, and finds at start what CEL would only find on the first call.

mod functions;
mod pattern;

use std::sync::Arc;

use cel::common::ast::{CallExpr, EntryExpr, Expr, LiteralValue, operators};
use cel::{Context, Env, ExecutionError, IdedExpr};

pub use self::functions::environment;
use crate::tool::ActionName;

const VARIABLES: [&str; 5] = ["action", "payload", "key", "tenant", "user"];
const COMPARISONS: [&str; 8] = [
    operators::EQUALS,
    operators::NOT_EQUALS,
    operators::IN,
    operators::INDEX,
    operators::OPT_INDEX,
    "startsWith",
    "endsWith",
    "contains",
];

pub struct Condition {
    pub expression: IdedExpr,
    /// The names of the fields that it selects.
    pub fields: Vec<String>,
    /// The whole names that it compares `action` with.
    pub actions: Vec<ActionName>,
    /// How many loops lie between a part of the payload and a use of it. At 0, the time taken is linear.
    pub rereads: u32,
}

impl Condition {
    pub fn parse(source: &str, env: &Arc<Env>) -> Result<Self, String> {
        let mut expression = env.parser().parse(source).map_err(|errors| errors.to_string())?;
        let empty = Context::with_env(Arc::clone(env));
        let (loops, fields, actions) = Default::default();
        let mut checker = Checker { empty: &empty, loops, fields, actions, rereads: 0 };
        checker.visit(&mut expression)?;
        Ok(Self { expression, fields: checker.fields, actions: checker.actions, rereads: checker.rereads })
    }
}

struct Checker<'a> {
    /// Knows CEL's types and functions, and no variable.
    empty: &'a Context<'a, 'a>,
    /// The variable of each enclosing loop, outermost first.
    loops: Vec<String>,
    fields: Vec<String>,
    actions: Vec<ActionName>,
    rereads: u32,
}

impl Checker<'_> {
    fn visit(&mut self, node: &mut IdedExpr) -> Result<(), String> {
        match &mut node.expr {
            Expr::Ident(name) => self.variable(name),
            Expr::Call(call) => {
                self.function(call)?;
                operands(call).try_for_each(|operand| self.visit(operand))?;
                check_pattern(call)?;
                self.fold_action_names(call)?;
                mix_numbers(call);
                self.constant(node)
            }
            Expr::Select(select) => {
                self.fields.push(select.field.clone());
                self.visit(&mut select.operand)
            }
            Expr::Comprehension(each) => {
                self.visit(&mut each.iter_range)?;
                self.loops.push(each.iter_var.clone());
                self.visit(&mut each.loop_step)?;
                self.loops.pop();
                Ok(())
            }
            Expr::List(list) => list.elements.iter_mut().try_for_each(|element| self.visit(element)),
            Expr::Map(map) => map.entries.iter_mut().try_for_each(|entry| match &mut entry.expr {
                EntryExpr::MapEntry(entry) => self.visit(&mut entry.key).and_then(|()| self.visit(&mut entry.value)),
                EntryExpr::StructField(field) => self.visit(&mut field.value),
            }),
            Expr::Literal(_) => Ok(()),
            Expr::Struct(_) | Expr::Unspecified => Err("messages cannot be built in a rule".into()),
        }
    }

    fn variable(&mut self, name: &str) -> Result<(), String> {
        let loops_since = self.loops.iter().rev().position(|variable| variable == name);
        if let Some(loops) = loops_since.or((name == "payload").then_some(self.loops.len())) {
            self.rereads = self.rereads.max(u32::try_from(loops).unwrap_or(u32::MAX));
            return Ok(());
        }
        // A macro's accumulator starts with `@`.
        if name.starts_with('@') || VARIABLES.contains(&name) || self.is_declared(Expr::Ident(name.to_owned())) {
            return Ok(());
        }
        Err(format!("unknown variable `{name}`; a rule can use {}", VARIABLES.join(", ")))
    }

    fn function(&self, call: &CallExpr) -> Result<(), String> {
        let null = || IdedExpr { id: 0, expr: Expr::Literal(LiteralValue::Null) };
        let probe = CallExpr {
            func_name: call.func_name.clone(),
            target: call.target.as_ref().map(|_| Box::new(null())),
            args: call.args.iter().map(|_| null()).collect(),
        };
        if self.is_declared(Expr::Call(probe)) { Ok(()) } else { Err(format!("unknown function `{}`", call.func_name)) }
    }

    /// `action` is folded, so what it is compared with must be too, or `action == "send_email"` would never hold.
    fn fold_action_names(&mut self, call: &mut CallExpr) -> Result<(), String> {
        if !COMPARISONS.contains(&call.func_name.as_str()) || !operands(call).any(|operand| is_action(operand)) {
            return Ok(());
        }
        if !matches!(call.func_name.as_str(), "startsWith" | "endsWith" | "contains") {
            self.actions.extend(call.args.iter().flat_map(names_in));
        }
        operands(call).filter(|operand| !is_action(operand)).try_for_each(|operand| {
            let args = vec![std::mem::take(operand)];
            operand.expr = Expr::Call(CallExpr { func_name: functions::FOLD.into(), target: None, args });
            self.constant(operand)
        })
    }

    /// Works out a call that needs no variable. One that fails, as `duration("1 day")` does, would fail every time.
    fn constant(&self, node: &mut IdedExpr) -> Result<(), String> {
        if is_constant(node)
            && let cel::Value::String(text) = self.empty.resolve(node).map_err(|error| error.to_string())?
        {
            node.expr = Expr::Literal(LiteralValue::String(text.to_string().into()));
        }
        Ok(())
    }

    fn is_declared(&self, expr: Expr) -> bool {
        !matches!(self.empty.resolve(&IdedExpr { id: 0, expr }), Err(ExecutionError::UndeclaredReference(_)))
    }
}

fn operands(call: &mut CallExpr) -> impl Iterator<Item = &mut IdedExpr> {
    call.target.as_deref_mut().into_iter().chain(&mut call.args)
}

fn is_action(node: &IdedExpr) -> bool {
    matches!(&node.expr, Expr::Ident(name) if name == "action")
}

/// A string, those of a list, or the keys of a map.
fn names_in(node: &IdedExpr) -> Vec<ActionName> {
    match &node.expr {
        Expr::Literal(LiteralValue::String(text)) => vec![ActionName::new(text.inner())],
        Expr::List(list) => list.elements.iter().flat_map(names_in).collect(),
        Expr::Map(map) => Vec::from_iter(map.entries.iter().flat_map(|entry| match &entry.expr {
            EntryExpr::MapEntry(entry) => names_in(&entry.key),
            EntryExpr::StructField(_) => Vec::new(),
        })),
        _ => Vec::new(),
    }
}

fn is_constant(node: &IdedExpr) -> bool {
    match &node.expr {
        Expr::Literal(_) => true,
        Expr::Call(call) => call.target.as_deref().into_iter().chain(&call.args).all(is_constant),
        Expr::List(list) => list.elements.iter().all(is_constant),
        Expr::Map(map) => map.entries.iter().all(|entry| {
            matches!(&entry.expr, EntryExpr::MapEntry(entry) if is_constant(&entry.key) && is_constant(&entry.value))
        }),
        _ => false,
    }
}

fn check_pattern(call: &CallExpr) -> Result<(), String> {
    let is_for_action = call.target.as_deref().or(call.args.first()).is_some_and(is_action);
    match call.args.last().map(|last| &last.expr) {
        Some(Expr::Literal(LiteralValue::String(text))) if call.func_name == "matches" => {
            pattern::check(text.inner(), is_for_action)
        }
        _ => Ok(()),
    }
}

fn mix_numbers(call: &mut CallExpr) {
    // CEL appends to a macro's accumulator in place only while it sees its own operator there.
    let accumulates =
        call.args.first().is_some_and(|first| matches!(&first.expr, Expr::Ident(name) if name.starts_with('@')));
    if let Some(function) = functions::arithmetic(&call.func_name).filter(|_| !accumulates) {
        call.func_name = function;
    }
}
