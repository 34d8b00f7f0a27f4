//! Types that describe themselves, with methods such as `description` and `parameters`.

use serde_json::{Value, json};

use super::Tool;
use super::evaluate::Evaluator;
use crate::frontends::stored_values;
use crate::resolve::{FunctionId, Program, TypeId};

const SCHEMA_METHODS: &[&str] = &["input_schema", "parameters_schema", "parameters", "schema"];

/// Each is named by a method of its own, or else by the table that holds it.
pub(super) fn read_types<'a>(program: &Program<'a>) -> Vec<Tool<'a>> {
    let mut tools: Vec<_> =
        program.functions().filter_map(|(id, _)| self_named(program, id)).collect();
    let is_nameless = |ty| program.members(ty, "name").is_empty();
    let mut schemas = SCHEMA_METHODS.iter().flat_map(|name| program.members_named(name));
    if !schemas.any(|&method| program.function(method).owner.is_some_and(is_nameless)) {
        return tools;
    }
    for (id, _) in program.functions() {
        for (name, entry, ty) in stored_values(program, id) {
            let tool = is_nameless(ty).then(|| described(program, ty, name.into())).flatten();
            tools.extend(tool.map(|tool| Tool {
                at: entry.at,
                definition: Some((id, entry)),
                ..tool
            }));
        }
    }
    tools
}

fn self_named<'a>(program: &Program<'a>, name: FunctionId) -> Option<Tool<'a>> {
    let function = program.function(name);
    let owner =
        function.owner.filter(|_| function.ir.name == "name" && function.implements.is_some())?;
    Some(Tool {
        at: function.ir.body.tail().at,
        definition: Some((name, &function.ir.body)),
        ..described(program, owner, Evaluator::new(program).run(name, Vec::new()))?
    })
}

fn described<'a>(program: &Program<'a>, ty: TypeId, name: Value) -> Option<Tool<'a>> {
    let run = |names: &[&str]| {
        let method = names.iter().flat_map(|name| program.members(ty, name)).next()?;
        Some(Evaluator::new(program).run(method, Vec::new()))
    };
    // A method that gives the whole definition has been run as a writer.
    let schema = run(SCHEMA_METHODS).filter(|schema| Tool::from_json(schema).is_none())?;
    Tool::from_json(&json!({"name": name, "description": run(&["description"]), "schema": schema}))
}
