//! Finds the functions that write out tools, and runs them.

use std::collections::{HashMap, HashSet};

use serde_json::{Value, json};

use super::evaluate::Evaluator;
use super::{Tool, plain};
use crate::ir::{Expr, Kind};
use crate::program::{FunctionId, Program};

/// How many helpers may stand between a tool's name and its definition.
const MOST_HELPERS: usize = 3;

/// Every definition of a tool in the source. One name may have several.
pub fn read_source<'a>(program: &Program<'a>) -> Vec<Tool<'a>> {
    let mut writers: HashSet<_> = program
        .functions()
        .filter(|(_, function)| function.ir.body.any(looks_like_a_tool))
        .map(|(id, _)| id)
        .collect();
    for _ in 0..MOST_HELPERS {
        let names: HashSet<_> =
            writers.iter().map(|&id| program.function(id).ir.name.as_str()).collect();
        let calls_one = |id, expr: &'a Expr| {
            expr.call().is_some_and(|(name, _)| names.contains(name))
                && program.callees(expr, id).iter().any(|callee| writers.contains(callee))
        };
        let callers: Vec<_> = program
            .functions()
            .filter(|&(id, function)| function.ir.body.any(|expr| calls_one(id, expr)))
            .map(|(id, _)| id)
            .collect();
        writers.extend(callers);
    }
    let mut writers = Vec::from_iter(writers);
    writers.sort_unstable();

    let mut tools: Vec<Tool> = Vec::new();
    let (mut by_literal, mut computed, mut returned) = (HashMap::new(), Vec::new(), Vec::new());
    for writer in writers {
        let (definitions, list) = Evaluator::new(program).definitions(writer);
        returned.extend(list.iter().filter_map(Tool::from_json));
        for (value, definition) in definitions {
            let Some(tool) = Tool::from_json(&value) else { continue };
            // A tool is defined where its name is written. Elsewhere it is only passed on.
            let mut literal = None;
            definition.walk(&mut |expr| {
                literal = literal
                    .or((program.text(expr, writer).as_ref() == Some(&tool.name))
                        .then_some(expr.at))
            });
            let is_built_here = matches!(definition.kind, Kind::Map(_) | Kind::Struct { .. })
                || definition.call().is_some_and(|(_, arguments)| arguments.len() > 1);
            let tool = Tool {
                at: literal.unwrap_or(definition.at),
                definition: Some((writer, definition)),
                ..tool
            };
            let Some(at) = literal else {
                computed.extend(is_built_here.then_some(tool));
                continue;
            };
            // An expression around the first is a builder's next step, and knows more.
            match *by_literal.entry((at, tool.name.clone())).or_insert(tools.len()) {
                index if index < tools.len() => tools[index] = tool,
                _ => tools.push(tool),
            }
        }
    }
    for finished in returned {
        let mut namesakes = tools.iter_mut().filter(|tool| tool.name == finished.name);
        let count = |schema: &Value| {
            schema["properties"].as_object().map_or(0, |properties| properties.len())
        };
        if let (Some(tool), None) = (namesakes.next(), namesakes.next())
            && count(&finished.schema) > count(&tool.schema)
        {
            tool.schema = finished.schema;
        }
    }
    let mut names: HashSet<_> = tools.iter().map(|tool| tool.name.clone()).collect();
    tools.extend(computed.into_iter().filter(|tool| names.insert(tool.name.clone())));
    tools.extend(program.functions().filter_map(|(id, _)| from_methods(program, id)));
    tools
}

fn looks_like_a_tool(expr: &Expr) -> bool {
    let keys: Vec<_> = match &expr.kind {
        Kind::Map(entries) => entries.iter().filter_map(|(key, _)| key.text()).collect(),
        Kind::Struct { fields, .. } => fields.iter().map(|(name, _)| name.as_str()).collect(),
        Kind::Call { callee, arguments } => {
            return arguments.len() >= 3
                && callee.path().is_some_and(|path| path.owner() == "Tool");
        }
        Kind::Method { arguments, .. } => {
            return matches!(&arguments[..], [_, name, description, _, _] if name.text().and(description.text()).is_some_and(|text| text.contains(' ')));
        }
        Kind::Tuple(parts) => {
            return matches!(&parts[..], [name, description, Expr { kind: Kind::Map(_), .. }] if name.text().and(description.text()).is_some());
        }
        _ => return false,
    };
    keys.contains(&"name")
        && keys
            .iter()
            .any(|key| plain(key).contains("schema") || matches!(*key, "parameters" | "params"))
}

/// A type that describes itself, with methods such as `name`, `description` and `parameters`.
fn from_methods<'a>(program: &Program<'a>, name: FunctionId) -> Option<Tool<'a>> {
    let function = program.function(name);
    let owner =
        function.owner.filter(|_| function.ir.name == "name" && function.implements.is_some())?;
    let run = |names: &[&str]| {
        names
            .iter()
            .flat_map(|name| program.members(owner, name))
            .next()
            .map(|method| Evaluator::new(program).run(method, Vec::new()))
    };
    let schema = run(&["input_schema", "parameters_schema", "parameters", "schema"])?;
    let value: Value =
        json!({"name": run(&["name"]), "description": run(&["description"]), "schema": schema});
    Some(Tool {
        at: function.ir.body.tail().at,
        definition: Some((name, &function.ir.body)),
        ..Tool::from_json(&value)?
    })
}
