//! A subset of Python's expressions, in which skills and the toolkit write the body of a tool.
//!
//! The language has no loops, variables or functions of its own, so all the work is done by its
//! operators and built-in functions. Each of those charges a `Budget` before it allocates.
//!
//! `lexer` and `parser` turn the text into a `syntax` tree once, when the tool is defined. `eval`
//! runs the tree for each call.

mod arithmetic;
mod budget;
mod builtins;
mod compare;
mod eval;
mod fault;
mod format;
mod json;
mod lexer;
mod literal;
mod numbers;
mod operator;
mod parser;
mod sequence;
mod syntax;
mod token;
mod value;

use std::sync::Arc;

use serde_json::json;

use self::budget::Budget;
pub use self::budget::ExpressionLimits;
use self::fault::Fault;
#[cfg(feature = "toolkit")]
pub(crate) use self::lexer::is_name;
use self::syntax::Expr;
use crate::registry::blocking;
use crate::{Call, Category, Error, ErrorKind, Output, Tool, ToolSchema};

/// Makes a tool whose body is an expression over the properties of its schema. An expression has no
/// side effects, so the tool is read-only.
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

/// The error for a failed evaluation. Its output has the name of Python's exception.
fn failure(name: &str, fault: Fault) -> Error {
    let kind = if fault.is_limit() { ErrorKind::LimitExceeded } else { ErrorKind::Handler };
    let payload = json!({"status": "error", "tool_name": name, "error_type": fault.kind, "error": fault.message});
    Error::with_output(kind, Output::json(payload))
}
