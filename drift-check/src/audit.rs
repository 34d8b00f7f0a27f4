//! What `audit` and `adopt` work from: the dispatchers and the hand-written list, found without
//! the help of annotations.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use crate::Error;
use crate::contracts::Actions;
use crate::frontends::{Dispatcher, Finder, Name};
use crate::lists::{self, Tool};
use crate::resolve::{FunctionId, Program};

#[derive(Default, clap::Args)]
pub struct Options {
    /// Name a dispatcher instead of finding them; may repeat
    #[arg(long, value_name = "[FILE:]FN")]
    pub dispatch: Vec<String>,
    /// A saved tool list, instead of the `json!` and struct literals in the source
    #[arg(long, value_name = "FILE")]
    pub catalog: Option<PathBuf>,
}

pub struct Found<'p, 'a> {
    pub dispatchers: Vec<Dispatcher<'a>>,
    pub tools: Vec<Tool<'a>>,
    pub finder: Finder<'p, 'a>,
}

pub fn find<'p, 'a>(program: &'p Program<'a>, options: &Options) -> Result<Found<'p, 'a>, Error> {
    let mut tools = match &options.catalog {
        Some(path) => lists::read_file(path, program.sources)?,
        None => lists::read_source(program),
    };
    let mut hints = Actions::annotated(program).hints();
    hints.names.extend(tools.iter().map(|tool| Name::Text(tool.name.clone())));
    hints.listed_in.extend(tools.iter().map(|tool| (tool.at.file, Name::Text(tool.name.clone()))));
    let finder = Finder::new(program, hints);
    let mut named = options
        .dispatch
        .iter()
        .map(|name| function_named(program, name))
        .collect::<Result<Vec<_>, _>>()?;
    if named.is_empty() {
        named.extend(
            program
                .functions()
                .filter(|&(id, function)| {
                    function.ir.mark.is_some() && program.package_of(id).is_checked
                })
                .map(|(id, _)| vec![id]),
        );
    }
    let mut dispatchers = finder.named(&named.concat())?;
    if options.dispatch.is_empty() {
        let is_known = |found: &Dispatcher| {
            dispatchers.iter().any(|marked| {
                marked.functions().any(|function| found.functions().any(|other| other == function))
            })
        };
        let discovered: Vec<_> =
            finder.discover().into_iter().filter(|found| !is_known(found)).collect();
        dispatchers.extend(discovered);
    }
    if dispatchers.is_empty() {
        let root = program.workspace.root.display();
        let list = tools.first().map_or_else(String::new, |tool| {
            format!(
                " for `{}` and the other tools of {}",
                tool.name,
                program.sources.file(tool.at.file).name
            )
        });
        return Err(Error::new(format!(
            "no dispatcher found under {root}{list}; name one with `--dispatch [FILE:]FN`"
        )));
    }
    if options.catalog.is_none() {
        tools = served(program, tools, &dispatchers);
    }
    Ok(Found { dispatchers, tools, finder })
}

/// A program may also describe tools that others serve. A file is part of our list if it describes
/// any name that is dispatched here.
fn served<'a>(
    program: &Program,
    mut tools: Vec<Tool<'a>>,
    dispatchers: &[Dispatcher],
) -> Vec<Tool<'a>> {
    let mut crates: HashMap<_, HashSet<_>> = HashMap::new();
    for route in dispatchers.iter().flat_map(|dispatcher| &dispatcher.routes) {
        crates
            .entry(route.label.name.text())
            .or_default()
            .insert(program.function(route.branch.function).krate);
    }
    // Two examples may each have a tool of one name.
    let is_dispatched = |tool: &Tool| {
        let own = tool.definition.map(|(function, _)| program.function(function).krate);
        let mut serving = crates.get(&Some(&tool.name)).into_iter().flatten();
        serving.any(|&krate| own.is_none_or(|own| program.share_a_program(own, krate)))
    };
    let mut counts: HashMap<_, (usize, usize)> = HashMap::new();
    for tool in &tools {
        let is_dispatched = usize::from(is_dispatched(tool));
        for group in
            [(tool.at.file, None), (tool.at.file, tool.definition.map(|(function, _)| function))]
        {
            let (served, all) = counts.entry(group).or_default();
            (*served, *all) = (*served + is_dispatched, *all + 1);
        }
    }
    // A function with several tools of which none is dispatched is some other list, even there.
    tools.retain(|tool| {
        counts[&(tool.at.file, None)].0 > 0
            && !matches!(
                counts[&(tool.at.file, tool.definition.map(|(function, _)| function))],
                (0, 2..)
            )
    });
    tools
}

/// `[FILE:]FN`, where `FN` may be `Type::method`. A module that two crates declare has it twice.
fn function_named(program: &Program, spec: &str) -> Result<Vec<FunctionId>, Error> {
    let (file, path) = spec.rsplit_once(".rs:").map_or((String::new(), spec), |(stem, path)| {
        (format!("{stem}.rs").replace('\\', "/"), path)
    });
    let (owner, name) = path.rsplit_once("::").unwrap_or(("", path));
    let file_of = |id| program.sources.file(program.function(id).ir.at.file);
    let matches = program.functions().filter(|&(id, function)| {
        function.ir.name == name
            && (file.is_empty()
                || file_of(id).path.ends_with(file.trim_start_matches("./"))
                || std::fs::canonicalize(&file).is_ok_and(|path| path == file_of(id).path))
            && (owner.is_empty()
                || function.owner.is_some_and(|ty| program.ty(ty).ir.name == owner))
    });
    let matches: Vec<_> = matches.map(|(id, _)| id).collect();
    let mut places: Vec<_> = matches
        .iter()
        .map(|&id| format!("{}:{}", file_of(id).name, program.function(id).ir.at.start.0))
        .collect();
    places.sort();
    places.dedup();
    match places.len() {
        0 => Err(Error::new(format!("`--dispatch {spec}` names no function"))),
        1 => Ok(matches),
        _ => Err(Error::new(format!(
            "`--dispatch {spec}` fits {}; write `FILE:FN` or `Type::FN`",
            places.join(" and ")
        ))),
    }
}
