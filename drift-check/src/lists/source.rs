//! Finds the functions that write out tools, and runs them.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::Tool;
use super::embedded::read_embedded;
use super::entries::entries;
use crate::eval::Evaluator;
use crate::guess::lists::{MOST_HELPERS, looks_like_a_tool, may_be_a_list};
use crate::ir::{Expr, Kind};
use crate::models;
use crate::resolve::{FunctionId, Program};
use crate::shape::Partial;
use crate::source::Span;

/// Every definition of a tool in the source. One name may have several.
pub fn read_source<'a>(program: &Program<'a>) -> Vec<Tool<'a>> {
    let mut reader = Reader {
        program,
        evaluator: Evaluator::new(program),
        written: Vec::new(),
        by_literal: HashMap::new(),
        computed: Vec::new(),
        returned: Vec::new(),
    };
    let writers = writers(program);
    writers.iter().for_each(|&writer| reader.run(writer));
    reader.take_finished_schemas();
    let mut tools = std::mem::take(&mut reader.written);
    let mut names: HashSet<_> = tools.iter().map(|tool| tool.name.clone()).collect();
    let by_name: Vec<_> =
        writers.iter().flat_map(|&writer| reader.by_name(writer, &names)).collect();
    let others =
        [by_name, reader.computed, read_embedded(program), reader.returned].into_iter().flatten();
    tools.extend(others.filter(|tool| names.insert(tool.name.clone())));
    tools
}

/// The functions to run: those that hold what looks like a definition, and those of their callers
/// that may change the list or pass them constants.
fn writers(program: &Program) -> BTreeSet<FunctionId> {
    let holders =
        program.functions().filter(|(_, function)| function.ir.body.any(looks_like_a_tool));
    let mut newest: Vec<_> = holders.map(|(id, _)| id).collect();
    let mut writers: BTreeSet<_> = newest.iter().copied().collect();
    for _ in 0..MOST_HELPERS {
        let names: HashSet<_> =
            newest.iter().map(|&id| program.function(id).ir.name.as_str()).collect();
        let gives_a_constant = |expr: &Expr| {
            expr.call().is_some_and(|(name, arguments)| {
                names.contains(name) && arguments.iter().any(is_spelled_out)
            })
        };
        newest = program.users(&newest);
        newest.retain(|&id| {
            let ir = program.function(id).ir;
            (ir.output.iter().any(may_be_a_list) || ir.body.any(gives_a_constant))
                && writers.insert(id)
        });
    }
    writers
}

fn is_spelled_out(argument: &Expr) -> bool {
    argument.any(|part| {
        part.text().is_some()
            || part.path().is_some_and(|path| !path.last().contains(char::is_lowercase))
    })
}

struct Reader<'p, 'a> {
    program: &'p Program<'a>,
    evaluator: Evaluator<'p, 'a>,
    /// The tools whose names are written in their definitions. `by_literal` has the index of each,
    /// keyed by where its name is written.
    written: Vec<Tool<'a>>,
    by_literal: HashMap<(Span, String), usize>,
    /// The tools that are built from a name that is written elsewhere, such as in a table.
    computed: Vec<Tool<'a>>,
    /// The tools in the lists that the writers return.
    returned: Vec<Tool<'a>>,
}

impl<'a> Reader<'_, 'a> {
    fn run(&mut self, writer: FunctionId) {
        let built = self.evaluator.built_by(writer);
        for (json, definition) in built.records {
            let Some(tool) = Tool::from_json(&json).or_else(|| positional(&json)) else { continue };
            // A tool is defined where its name is written. Elsewhere it is only passed on.
            let literal = self.spellings(writer, definition).get(&tool.name).copied();
            let tool = Tool {
                at: literal.unwrap_or(definition.at),
                definition: Some((writer, definition)),
                ..tool
            };
            let is_built_here = matches!(definition.kind, Kind::Map(_) | Kind::Struct { .. })
                || definition.call().is_some_and(|(_, arguments)| arguments.len() > 1);
            match literal {
                Some(at) => self.add_written(at, tool),
                None => self.computed.extend(is_built_here.then_some(tool)),
            }
        }
        let returned: Vec<_> =
            entries(&built.result).iter().filter_map(|entry| Tool::from_json(entry)).collect();
        let body = &self.program.function(writer).ir.body;
        let places =
            if returned.is_empty() { HashMap::new() } else { self.spellings(writer, body) };
        let placed = |tool: Tool<'a>| Tool {
            at: places.get(&tool.name).copied().unwrap_or(body.tail().at),
            definition: Some((writer, body)),
            ..tool
        };
        self.returned.extend(returned.into_iter().map(placed));
    }

    /// Where each constant string in an expression is first written.
    fn spellings(&self, within: FunctionId, expr: &'a Expr) -> HashMap<String, Span> {
        let mut places = HashMap::new();
        expr.walk(&mut |part| {
            self.program
                .text(part, within)
                .into_iter()
                .for_each(|text| _ = places.entry(text).or_insert(part.at))
        });
        places
    }

    /// Adds a tool. A later expression with the same name literal replaces the earlier one, since
    /// it is a builder's next step and knows more.
    fn add_written(&mut self, literal: Span, tool: Tool<'a>) {
        match *self.by_literal.entry((literal, tool.name.clone())).or_insert(self.written.len()) {
            index if index < self.written.len() => self.written[index] = tool,
            _ => self.written.push(tool),
        }
    }

    /// Takes schemas from the returned lists where they have grown, since code may add properties
    /// after the entries are written out.
    fn take_finished_schemas(&mut self) {
        let mut namesakes: HashMap<String, Vec<&mut Tool>> = HashMap::new();
        for tool in self.written.iter_mut().chain(&mut self.computed) {
            namesakes.entry(tool.name.clone()).or_default().push(tool);
        }
        let size = |schema: &Partial| {
            schema["properties"].fields().map_or(0, |properties| properties.len())
        };
        for finished in &self.returned {
            let Some(tools) = namesakes.get_mut(&finished.name) else { continue };
            // If the entries of one name differ, they belong to different lists, and we cannot tell
            // which one was added to.
            let mut read =
                tools.iter().map(|tool| &tool.schema).filter(|schema| **schema != Partial::Unknown);
            let first = read.next().unwrap_or(&Partial::Unknown);
            let has_grown = size(&finished.schema) > size(first)
                || finished.schema["properties"].is_open() && !first.is_open();
            if has_grown && read.all(|other| other == first) {
                tools.iter_mut().for_each(|tool| tool.schema = finished.schema.clone());
            }
        }
    }

    /// Runs a function such as `fn describe(name: &str) -> Tool` for each name that it matches on
    /// and that is not yet known.
    fn by_name(&mut self, writer: FunctionId, known: &HashSet<String>) -> Vec<Tool<'a>> {
        let (program, mut tools) = (self.program, Vec::new());
        program.function(writer).ir.body.walk(&mut |expr| {
            let Kind::Match(matched) = &expr.kind else { return };
            let Some(input) = input_of(program, &matched.scrutinee, writer) else { return };
            for arm in &matched.arms {
                for spelling in arm.choices.iter().filter_map(|choice| choice.name.as_ref()) {
                    let Some(name) =
                        program.text(spelling, writer).filter(|name| !known.contains(name))
                    else {
                        continue;
                    };
                    let inputs =
                        [vec![Partial::Unknown; input], vec![name.as_str().into()]].concat();
                    let tool = Tool::from_json(&self.evaluator.result_of(writer, &inputs))
                        .filter(|tool| tool.name == name);
                    tools.extend(tool.map(|tool| Tool {
                        at: spelling.at,
                        definition: Some((writer, &arm.body)),
                        ..tool
                    }));
                }
            }
        });
        tools
    }
}

/// The index of the function's parameter whose string the expression is, as in `name.as_str()`.
fn input_of(program: &Program, expr: &Expr, within: FunctionId) -> Option<usize> {
    match (&expr.kind, expr.call()) {
        (Kind::Local(local), _) => program.origin(within, *local).input,
        (_, Some((method, [receiver, ..]))) if models::keeps_text(method) => {
            input_of(program, receiver, within)
        }
        _ => None,
    }
}

/// `(name, description, schema, ..)`, as a tuple or as the arguments of a call.
fn positional<'a>(parts: &Partial) -> Option<Tool<'a>> {
    let [name, description @ Partial::Text(_), rest @ ..] = parts.items() else { return None };
    let schema = rest.iter().find(|part| part["type"].text() == Some("object"))?;
    Tool::from_parts(name.text()?, description.clone(), schema.clone())
}
