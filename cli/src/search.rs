//! `crewmaster search`: ranks the tools in a file against one query, or against a file of queries.

use std::path::Path;
use std::process::ExitCode;

use crewmaster::{Capability, Catalog, Registry, Tool};
use serde_json::{Value, json};

use crate::terminal::{self, DOUBTFUL, line};
use crate::{Search, files};

pub fn run(arguments: &Search) -> Result<ExitCode, String> {
    files::stdin_at_most_once(arguments.queries.iter().chain([&arguments.file]))?;
    let mut registry =
        searchable(&files::catalog(&arguments.file)?).map_err(|error| error.to_string())?;
    if registry.is_empty() {
        return Err(format!("{} holds no tools", files::name(&arguments.file)));
    }
    // A fault in the queries is reported before the slow work of indexing.
    let queries = arguments.queries.as_deref().map(queries).transpose()?;
    if let Some(ranker) = arguments.meaning.ranker()? {
        registry.set_ranker(ranker);
    }
    let find = |query: &str| registry.retrieve_by_description(query, arguments.k);
    if let Some(queries) = queries {
        let answer = |query: &String| {
            let found = find(query);
            format!(
                "{}\n",
                json!({"query": query, "tools": found.iter().map(Tool::name).collect::<Value>()})
            )
        };
        return terminal::data(&queries.iter().map(answer).collect::<String>())
            .map(|()| ExitCode::SUCCESS);
    }
    let found = find(arguments.query.as_deref().unwrap_or_default());
    if found.is_empty() {
        terminal::tell([line(DOUBTFUL, "search", "no tool matches")]);
        return Ok(ExitCode::FAILURE);
    }
    let row = |tool: &Tool| {
        let summary = tool.action().description().lines().next().unwrap_or_default();
        format!(
            "{}\t{}\n",
            terminal::escaped(tool.name()),
            terminal::escaped(format_args!("{summary:.120}"))
        )
    };
    terminal::data(&found.iter().map(row).collect::<String>()).map(|()| ExitCode::SUCCESS)
}

/// A registry in which the catalog's tools can be found, though not called.
fn searchable(catalog: &Catalog) -> Result<Registry, crewmaster::Error> {
    let mut registry = Registry::new();
    for action in catalog
        .actions()
        .filter(|action| !crewmaster::search::is_request_capability_tool(action.schema()))
    {
        registry.register("*", action.clone())?;
        registry.register("*", Capability::new(action.name(), "", action.schema().clone()))?;
    }
    Ok(registry)
}

/// Reads the queries from a file of JSON lines, each `{"query": ..}`. Blank lines are skipped.
fn queries(path: &Path) -> Result<Vec<String>, String> {
    let text = files::text(path)?;
    let lines = text
        .split_terminator('\n')
        .flat_map(|line| line.trim_end_matches('\r').split('\r'))
        .zip(1..);
    let read = |(line, number): (&str, usize)| {
        let refuse = |why: String| format!("{}, line {number}: {why}", files::name(path));
        let entry: Value = serde_json::from_str(line)
            .map_err(|error| refuse(format!("this is not JSON, at column {}", error.column())))?;
        entry["query"]
            .as_str()
            .map(str::to_owned)
            .ok_or_else(|| refuse("it has no text under `query`".to_owned()))
    };
    lines.filter(|(line, _)| !line.trim().is_empty()).map(read).collect()
}
