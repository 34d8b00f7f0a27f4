//! The JSON of a default or a bound, where the source spells it out.

use serde_json::Value;

use crate::ir::{Expr, Kind};
use crate::resolve::{FunctionId, Program};

/// Constants may name each other in a circle, in source that does not compile.
const MOST_STEPS: usize = 16;

/// A literal or a list of them, directly or behind constants and bodies of one expression.
pub fn constant<'a>(
    program: &Program<'a>,
    mut expr: &'a Expr,
    mut within: FunctionId,
) -> Option<Value> {
    for _ in 0..MOST_STEPS {
        match &expr.kind {
            Kind::Literal(value) => return Some(Value::clone(value)),
            Kind::List(items) => {
                return items.iter().map(|item| item_value(program, item, within)).collect();
            }
            Kind::Block(body) if body.len() == 1 => expr = &body[0],
            Kind::Path(path) => {
                let [id] = program.functions_at(path, program.place(within, path.at))[..] else {
                    return None;
                };
                let definition = Some(program.function(id)).filter(|found| found.is_constant)?;
                (expr, within) = (&definition.ir.body, id);
            }
            _ => return program.text(expr, within).map(Value::from),
        }
    }
    None
}

fn item_value<'a>(program: &Program<'a>, item: &'a Expr, within: FunctionId) -> Option<Value> {
    match &item.kind {
        Kind::Literal(value) => Some(Value::clone(value)),
        _ => program.text(item, within).map(Value::from),
    }
}
