//! The schema that schemars derives for a struct, as far as the rules need it.

use serde_json::{Map, Value, json};

use super::UNKNOWN;
use crate::ir::{Expr, Kind, TypeShape};
use crate::resolve::{FunctionId, Program};

/// For `schema_for!(Args)` and `schema_for_type::<Args>()`.
pub(super) fn derived_schema<'a>(
    program: &Program<'a>,
    call: &'a Expr,
    within: FunctionId,
) -> Option<Value> {
    let ty = match (&call.kind, call.call()?) {
        (Kind::Macro { .. }, ("schema_for", [ty])) => ty.path()?,
        (Kind::Call { callee, .. }, (name, [])) if name.contains("schema") => {
            callee.path()?.arguments.first()?
        }
        _ => return None,
    };
    let id = program.named_type(ty, program.place(within, ty.at))?;
    let is_a_struct = matches!(program.ty(id).ir.shape, TypeShape::Struct(_));
    let decoded = Some(program.decode(id, None)).filter(|decoded| {
        is_a_struct && decoded.open.is_none() && program.ty(id).derives("JsonSchema")
    })?;
    let (mut properties, mut required) = (Map::new(), Vec::new());
    for field in decoded.fields {
        // Its description and format are not read, so `adopt` must not take this for the whole.
        let mut property = json!({UNKNOWN: UNKNOWN});
        field.ty.json.into_iter().for_each(|name| property["type"] = name.into());
        required.extend((!field.ty.is_optional).then(|| field.name.clone()));
        properties.insert(field.name, property);
    }
    Some(json!({"type": "object", "properties": properties, "required": required}))
}
