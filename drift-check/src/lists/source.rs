//! Finds the functions that write out tools, and runs them.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use super::embedded::read_embedded;
use super::evaluate::{Evaluator, unknown};
use super::{Tool, plain};
use crate::frontends::{Key, Root};
use crate::ir::{Expr, Kind, Type};
use crate::resolve::{FunctionId, Program};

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
            expr.call().is_some_and(|(name, arguments)| {
                names.contains(name)
                    && (gives_a_list(program, id) || arguments.iter().any(is_spelled_out))
            }) && program.callees(expr, id).iter().any(|callee| writers.contains(callee))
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
    for &writer in &writers {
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
    for writer in writers {
        tools.extend(by_name(program, writer, &tools));
    }
    let embedded = read_embedded(program).into_iter();
    let mut names: HashSet<_> = tools.iter().map(|tool| tool.name.clone()).collect();
    tools.extend(
        computed.into_iter().chain(embedded).filter(|tool| names.insert(tool.name.clone())),
    );
    tools
}

/// A caller is worth running only if it may change the list, or gives a helper something to write.
fn gives_a_list(program: &Program, function: FunctionId) -> bool {
    let ir = program.function(function).ir;
    let is_listlike = |ty: &Type| {
        let mut types = std::iter::successors(Some(ty), |ty| ty.arguments.first());
        types.any(|ty| {
            matches!(ty.last(), "Vec" | "[]" | "Value")
                || ty.last().contains("Tool")
                || ty.last().contains("Def")
        })
    };
    ir.name.contains("tool") || ir.output.iter().any(is_listlike)
}

fn is_spelled_out(argument: &Expr) -> bool {
    argument.any(|part| {
        part.text().is_some()
            || part.path().is_some_and(|path| !path.last().contains(char::is_lowercase))
    })
}

/// `fn describe(name: &str) -> Tool`, run for each name that it matches on.
fn by_name<'a>(program: &Program<'a>, writer: FunctionId, known: &[Tool]) -> Vec<Tool<'a>> {
    let ir = program.function(writer).ir;
    let mut tools = Vec::new();
    ir.body.walk(&mut |expr| {
        let Kind::Match(matched) = &expr.kind else { return };
        let Some((Key { root: Root::Input(input), .. }, _)) =
            Key::of(program, &matched.scrutinee, writer)
        else {
            return;
        };
        for arm in &matched.arms {
            for spelling in arm.choices.iter().filter_map(|choice| choice.name.as_ref()) {
                let is_new = |name: &String| known.iter().all(|tool| tool.name != *name);
                let Some(name) = program.text(spelling, writer).filter(is_new) else { continue };
                let mut inputs = vec![unknown(); input];
                inputs.push(name.as_str().into());
                let tool = Tool::from_json(&Evaluator::new(program).run(writer, inputs));
                let placed =
                    |tool| Tool { at: spelling.at, definition: Some((writer, &arm.body)), ..tool };
                tools.extend(tool.filter(|tool| tool.name == name).map(placed));
            }
        }
    });
    tools
}

fn looks_like_a_tool(expr: &Expr) -> bool {
    let keys: Vec<_> = match &expr.kind {
        Kind::Map(entries) => entries.iter().filter_map(|(key, _)| key.text()).collect(),
        Kind::Struct { fields, .. } => fields.iter().map(|(name, _)| name.as_str()).collect(),
        Kind::Call { callee, arguments } => {
            let owner = callee.path().map_or("", |path| path.owner());
            return owner == "FunctionBuilder" || arguments.len() >= 3 && owner.contains("Tool");
        }
        Kind::Method { name, arguments, .. } if arguments.len() == 2 => {
            let key = plain(name.trim_start_matches("with_"));
            return matches!(key.as_str(), "schema" | "inputschema" | "parameters");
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

/// The tool that a method such as `definition` returns.
pub fn defined_by<'a>(program: &Program<'a>, method: FunctionId) -> Option<Tool<'a>> {
    Tool::from_json(&Evaluator::new(program).run(method, Vec::new()))
}
