//! Tool lists that are JSON text: a file given to `include_str!`, or a string literal.

use serde_json::Value;

use super::Tool;
use super::entries::entries;
use super::file::read_file;
use crate::ir::Expr;
use crate::resolve::{FunctionId, Program};
use crate::shape::Partial;

pub fn read_embedded<'a>(program: &Program<'a>) -> Vec<Tool<'a>> {
    let (mut tools, mut files) = (Vec::new(), Vec::new());
    for (id, function) in program.functions() {
        function.ir.body.walk(&mut |expr| match expr.call() {
            Some(("include_str", [path])) => {
                files.extend(path.text().filter(|path| path.ends_with(".json")))
            }
            _ => tools.extend(in_literal(id, expr)),
        });
    }
    files.sort_unstable();
    files.dedup();
    for path in files {
        // Most included JSON files are about something else, so one that is no list is skipped
        // without an error.
        let text = crate::source::read_text(path.as_ref()).unwrap_or_default();
        if !in_text(&text).is_empty() {
            tools.extend(read_file(path.as_ref(), program.sources).unwrap_or_default());
        }
    }
    tools
}

fn in_literal(function: FunctionId, expr: &Expr) -> impl Iterator<Item = Tool<'_>> {
    let placed = move |tool| Tool { at: expr.at, definition: Some((function, expr)), ..tool };
    in_text(expr.text().unwrap_or_default()).into_iter().map(placed)
}

fn in_text<'a>(text: &str) -> Vec<Tool<'a>> {
    let may_be_a_list = text.contains("\"name\"") || text.contains("\"description\"");
    let Some(json) = may_be_a_list.then(|| serde_json::from_str::<Value>(text).ok()).flatten()
    else {
        return Vec::new();
    };
    entries(&Partial::from(&json)).iter().filter_map(|entry| Tool::from_json(entry)).collect()
}
