//! Parses an operator rule's `when`, and finds at start what CEL would only find on the first call.

use std::sync::Arc;

use cel::common::ast::{CallExpr, EntryExpr, Expr, LiteralValue, operators};
use cel::{Context, Env, ExecutionError, IdedExpr};

use crate::tool::ActionName;

const VARIABLES: [&str; 5] = ["action", "payload", "key", "tenant", "user"];
const COMPARISONS: [&str; 6] =
    [operators::EQUALS, operators::NOT_EQUALS, operators::IN, "startsWith", "endsWith", "contains"];

pub struct Condition {
    pub expression: IdedExpr,
    /// The names of the fields that it selects.
    pub fields: Vec<String>,
    /// How many loops lie between a part of the payload and a use of it. At 0, the time taken is linear.
    pub rereads: u32,
}

impl Condition {
    pub fn parse(source: &str, env: &Arc<Env>) -> Result<Self, String> {
        let mut expression = env.parser().parse(source).map_err(|errors| errors.to_string())?;
        let empty = Context::with_env(Arc::clone(env));
        let mut checker = Checker { empty: &empty, loops: Vec::new(), fields: Vec::new(), rereads: 0 };
        checker.visit(&mut expression)?;
        Ok(Self { expression, fields: checker.fields, rereads: checker.rereads })
    }
}

struct Checker<'a> {
    /// Knows CEL's types and functions, and no variable.
    empty: &'a Context<'a, 'a>,
    /// The variable of each enclosing loop, outermost first.
    loops: Vec<String>,
    fields: Vec<String>,
    rereads: u32,
}

impl Checker<'_> {
    fn visit(&mut self, node: &mut IdedExpr) -> Result<(), String> {
        match &mut node.expr {
            Expr::Ident(name) => self.variable(name),
            Expr::Call(call) => {
                self.function(call)?;
                fold_action_names(call);
                call.target.as_deref_mut().into_iter().chain(&mut call.args).try_for_each(|part| self.visit(part))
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

    fn is_declared(&self, expr: Expr) -> bool {
        !matches!(self.empty.resolve(&IdedExpr { id: 0, expr }), Err(ExecutionError::UndeclaredReference(_)))
    }
}

/// `action` is folded, so what it is compared with must be too, or `action == "send_email"` would never hold.
fn fold_action_names(call: &mut CallExpr) {
    let mut operands: Vec<_> = call.target.as_deref_mut().into_iter().chain(&mut call.args).collect();
    let is_action = |operand: &&mut IdedExpr| matches!(&operand.expr, Expr::Ident(name) if name == "action");
    if COMPARISONS.contains(&call.func_name.as_str()) && operands.iter().any(is_action) {
        operands.iter_mut().for_each(|operand| fold_literals(operand));
    }
}

fn fold_literals(node: &mut IdedExpr) {
    match &mut node.expr {
        Expr::Literal(LiteralValue::String(name)) => *name = ActionName::new(name.inner()).as_str().to_owned().into(),
        Expr::List(list) => list.elements.iter_mut().for_each(fold_literals),
        _ => {}
    }
}
