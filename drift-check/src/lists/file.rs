//! `--catalog FILE`: a saved tool list, bare or wrapped.

use std::path::Path;

use serde_json::Value;

use super::{Tool, field};
use crate::Error;
use crate::source::{Sources, Span};

pub fn read_file<'a>(path: &Path, sources: &Sources) -> Result<Vec<Tool<'a>>, Error> {
    let file = sources.read(path)?;
    let json: Value = serde_json::from_str(&file.text)
        .map_err(|error| Error::new(format!("{} is not JSON: {error}", path.display())))?;
    let mut entries = Vec::new();
    unwrap(&json, &mut entries);
    if entries.is_empty() {
        return Err(Error::new(format!(
            "{} holds no tools; it should be a list of them, or a `tools/list` reply",
            path.display()
        )));
    }
    // The entries come in the order of the text, so each search goes on from the last.
    let (mut offset, mut line) = (0, 1);
    let tool = |(index, entry): (usize, &Value)| {
        let mut complete = entry.clone();
        if let Some(fields) = complete.as_object_mut().filter(|_| Tool::from_json(entry).is_none())
        {
            fields.extend([("type".to_owned(), "function".into())]);
        }
        let tool = Tool::from_json(&complete).ok_or_else(|| {
            Error::new(format!(
                "{}: tool {} has no name, or no readable schema",
                path.display(),
                index + 1
            ))
        })?;
        let quoted = Value::from(tool.name.as_str()).to_string();
        let is_its_name = |&(found, _): &(usize, &str)| {
            file.text[..offset + found]
                .trim_end()
                .trim_end_matches(':')
                .trim_end()
                .ends_with("\"name\"")
        };
        let found = file.text[offset..]
            .match_indices(&quoted)
            .find(is_its_name)
            .map_or(offset, |(found, _)| offset + found);
        line += file.text[offset..found].matches('\n').count() as u32;
        offset = found + usize::from(file.text[found..].starts_with('"'));
        let column =
            file.text[..found].rsplit('\n').next().unwrap_or_default().chars().count() as u32;
        Ok(Tool {
            at: Span {
                file: file.id,
                start: (line, column),
                end: (line, column + quoted.chars().count() as u32),
                ..Span::default()
            },
            ..tool
        })
    };
    entries.into_iter().enumerate().map(tool).collect()
}

pub(super) fn unwrap<'v>(value: &'v Value, entries: &mut Vec<&'v Value>) {
    let inner = field(
        value,
        &[
            "result",
            "toolconfig",
            "tools",
            "functiondeclarations",
            "functions",
            "manifests",
            "actions",
        ],
    );
    match (value, inner) {
        (Value::Array(items), _) => items.iter().for_each(|item| unwrap(item, entries)),
        (_, Some(inner)) => unwrap(inner, entries),
        _ => entries.push(value),
    }
}
