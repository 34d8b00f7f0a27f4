//! Tool lists that are JSON text: a file given to `include_str!`, or a string literal.

use serde_json::Value;

use super::Tool;
use super::file::{read_file, unwrap};
use crate::ir::Expr;
use crate::resolve::{FunctionId, Program};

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
        // Most JSON files are about something else, which is no error.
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
    let json =
        text.contains("\"name\"").then(|| serde_json::from_str::<Value>(text).ok()).flatten();
    let mut entries = Vec::new();
    json.iter().for_each(|json| unwrap(json, &mut entries));
    entries.into_iter().filter_map(Tool::from_json).collect()
}
