//! Heuristics for what a tool's definition looks like, in code and in JSON. They only propose which
//! functions to run, and which values to read.

use super::normalised;
use crate::ir::{Expr, Kind, Type};

/// A record with one of these keys may be a tool's definition, or wrap one.
pub const NAME_KEYS: &[&str] = &["name", "function", "toolSpec", "id"];

// The keys under which providers nest a definition. This list and the next ones are spelled as
// [`normalised`] gives them.
pub const WRAPPER_KEYS: &[&str] = &["function", "toolspec"];
pub const DESCRIPTION_KEYS: &[&str] = &["description", "desc"];
pub const SCHEMA_KEYS: &[&str] = &[
    "inputschema",
    "parameters",
    "parametersjsonschema",
    "schema",
    "paramsschema",
    "parametersschema",
    "parameterschema",
    "inputschemajson",
    "argumentschema",
    "argumentsschema",
    "argsschema",
];
/// The keys under which a reply or a request keeps its list of tools.
pub const LIST_KEYS: &[&str] =
    &["result", "toolconfig", "tools", "functiondeclarations", "functions", "manifests", "actions"];

/// How many helpers may stand between a tool's name and its definition.
pub const MOST_HELPERS: usize = 3;

/// Whether a function of another crate, called as `function::<T>()`, probably returns the schema of
/// `T`.
pub fn derives_a_schema(function: &str) -> bool {
    function.contains("schema")
}

/// Whether a field of a parameter's record gives the parameter's type.
pub fn names_a_type(normalised_key: &str) -> bool {
    (normalised_key.contains("type") || matches!(normalised_key, "kind" | "ty"))
        && !normalised_key.contains("item")
}

pub fn looks_like_a_tool(expr: &Expr) -> bool {
    let is_a_schema_key = |key: &str| SCHEMA_KEYS.contains(&normalised(key).as_str());
    let keys: Vec<_> = match &expr.kind {
        Kind::Map(entries) => entries.iter().filter_map(|(key, _)| key.text()).collect(),
        Kind::Struct { fields, .. } => fields.iter().map(|(name, _)| name.as_str()).collect(),
        Kind::Call { callee, arguments } => {
            let owner = callee.path().map_or("", |path| path.owner());
            return owner == "FunctionBuilder"
                || arguments.len() >= 3 && owner.contains("Tool")
                || starts_a_definition(arguments);
        }
        Kind::Method { name, arguments, .. } => {
            return arguments.len() <= 2
                && is_a_schema_key(name.trim_start_matches("with_"))
                && arguments.len() + name.matches("with_").count() > 1
                || starts_a_definition(&arguments[1..]);
        }
        Kind::Tuple(parts) => return starts_a_definition(parts),
        _ => return false,
    };
    keys.iter().any(|key| matches!(*key, "name" | "description"))
        && keys.iter().any(|key| *key == "params" || is_a_schema_key(key))
}

/// Whether arguments or tuple fields look like a definition: `("brew", "Brews a pot.",
/// json!({"type": "object"}), ..)`.
fn starts_a_definition(parts: &[Expr]) -> bool {
    let is_a_schema = |part: &Expr| matches!(&part.kind, Kind::Map(entries) if entries.iter().any(|(key, _)| key.text() == Some("type")));
    let spelled =
        |part: &Expr| part.text().or_else(|| part.call()?.1.first()?.text()).map(str::to_owned);
    match parts {
        [name, description, rest @ ..] if (1..=3).contains(&rest.len()) => {
            spelled(name).is_some_and(|name| is_a_name(&name))
                && spelled(description).is_some_and(|text| {
                    rest.iter().any(is_a_schema) || rest.len() == 2 && text.contains(' ')
                })
        }
        _ => false,
    }
}

pub fn is_a_name(text: &str) -> bool {
    !text.is_empty() && !text.contains(char::is_whitespace)
}

/// Whether a function that returns this type may build or change a list of tools.
pub fn may_be_a_list(ty: &Type) -> bool {
    let mut types = std::iter::successors(Some(ty), |ty| ty.arguments.first());
    types.any(|ty| {
        matches!(ty.last(), "Vec" | "[]" | "Value")
            || ["Tool", "Def", "Map"].iter().any(|word| ty.last().contains(word))
    })
}
