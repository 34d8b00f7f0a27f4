//! One Python expression as the body of a tool, for skills and the toolkit.
//!
//! It has no loops, names or calls of its own, so all its work is in its operators, and each of
//! those pays from a budget before it allocates.

mod arithmetic;
mod budget;
mod builtins;
mod compare;
mod eval;
mod format;
mod json;
mod lexer;
mod literal;
mod numbers;
mod parser;
mod sequence;
mod syntax;
mod value;

use std::sync::Arc;

use serde_json::json;

pub use self::budget::ExpressionLimits;
use self::budget::{Budget, Fault};
#[cfg(feature = "toolkit")]
pub(crate) use self::lexer::is_name;
use self::syntax::Expr;
use crate::registry::blocking;
use crate::{Call, Category, Error, ErrorKind, Output, Tool, ToolSchema};

/// A tool whose body is an expression over the properties of its schema. It can change nothing.
pub(crate) fn tool(
    schema: ToolSchema,
    body: &str,
    limits: ExpressionLimits,
) -> Result<Tool, Error> {
    let properties = schema.input_schema()["properties"].as_object();
    let names: Vec<String> =
        properties.into_iter().flat_map(|properties| properties.keys()).cloned().collect();
    let expr = parser::parse(body, &names, &limits).map_err(|fault| {
        let kind = if fault.is_limit() { ErrorKind::LimitExceeded } else { ErrorKind::Validation };
        Error::new(kind, format!("the body of `{}` is refused: {}", schema.name(), fault.message))
    })?;
    let program = Arc::new((expr, names));
    let handler = move |call: Call| {
        let program = program.clone();
        blocking(call, move |call| {
            run(&program.0, &program.1, &call, limits)
                .map(Output::json)
                .map_err(|fault| failure(call.name(), fault))
        })
    };
    let tool = Tool::new(schema, handler).with_category(Category::Read);
    tool.check_schema().map(|()| tool)
}

fn run(
    expr: &Expr,
    names: &[String],
    call: &Call,
    limits: ExpressionLimits,
) -> Result<serde_json::Value, Fault> {
    let mut budget = Budget::new(limits);
    let arguments = names.iter().map(|name| json::read(&call.arguments()[name], &mut budget));
    let arguments = arguments.collect::<Result<Vec<_>, _>>()?;
    json::write(&eval::eval(expr, &arguments, &mut budget)?)
}

fn failure(name: &str, fault: Fault) -> Error {
    let kind = if fault.is_limit() { ErrorKind::LimitExceeded } else { ErrorKind::Handler };
    let payload = json!({"status": "error", "tool_name": name, "error_type": fault.kind, "error": fault.message});
    Error::with_output(kind, Output::json(payload))
}
