//! Evaluates a default or a bound to JSON, where the source spells the value out.

use serde_json::Value;

use crate::ir::{Expr, Kind, Layout, Side, Style, Tagging};
use crate::resolve::{FunctionId, Program, TypeId};

/// The most constants followed in a row. They can be circular in source that does not compile.
const MOST_STEPS: usize = 16;

/// The JSON of a literal, a list of literals or a unit variant, looking through constants and
/// `Some`.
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
            Kind::Call { callee, arguments } if arguments.len() == 1 && is_some(callee) => {
                expr = &arguments[0]
            }
            Kind::Path(path) => {
                let place = program.place(within, path.at);
                if let Some((id, variant)) = program.variant_at(path, place) {
                    return unit_variant(program, id, variant);
                }
                let [id] = program.functions_at(path, place)[..] else {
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

/// The string that serde uses for a variant, if it is a unit variant that JSON gives as a
/// plain string.
pub(super) fn unit_variant(program: &Program, id: TypeId, index: usize) -> Option<Value> {
    let layout = Side::ALL.into_iter().find_map(|side| program.ty(id).ir.layout(side))?;
    let Layout::Enum(container, variants) = layout else { return None };
    let variant = variants.get(index)?;
    let is_a_string = container.tagging == Tagging::External
        && variant.body.style == Style::Unit
        && !(variant.is_untagged || variant.is_skipped || variant.is_custom);
    is_a_string.then(|| variant.names[0].as_str().into())
}

/// The index of the variant that an enum's `Default` gives: the one marked `#[default]`, or the one
/// that a hand-written `default` names and does nothing else.
pub fn default_variant(program: &Program, id: TypeId) -> Option<usize> {
    if program.ty(id).derives("Default") {
        return program.ty(id).variants().iter().position(|variant| variant.is_default);
    }
    let [function] = program.members(id, "default")[..] else { return None };
    let Kind::Block(body) = &program.function(function).ir.body.kind else { return None };
    let [only] = &body[..] else { return None };
    let (_, index) = program.variant_at(only.path()?, program.place(function, only.at))?;
    Some(index)
}

fn is_some(callee: &Expr) -> bool {
    callee.path().is_some_and(|path| path.last() == "Some")
}

fn item_value<'a>(program: &Program<'a>, item: &'a Expr, within: FunctionId) -> Option<Value> {
    match &item.kind {
        Kind::Literal(value) => Some(Value::clone(value)),
        _ => program.text(item, within).map(Value::from),
    }
}
