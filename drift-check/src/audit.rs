//! What `audit` and `adopt` work from: the dispatchers and the hand-written list, found without
//! the help of annotations.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use crate::Error;
use crate::contracts::Actions;
use crate::frontends::{Dispatcher, Finder};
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
    let mut finder = Finder::new(program, Actions::annotated(program).hints());
    let tools = match &options.catalog {
        Some(path) => {
            let saved = lists::read_file(path, program.sources)?;
            finder.learn(&saved);
            saved
        }
        None => finder.complete_list(lists::read_source(program)),
    };
    let dispatchers = dispatchers(&finder, options)?;
    if dispatchers.is_empty() {
        return Err(no_dispatcher(program, &tools));
    }
    let tools = match options.catalog {
        Some(_) => tools,
        None => served(program, without_copies(program, tools, &dispatchers), &dispatchers),
    };
    Ok(Found { dispatchers, tools, finder })
}

/// Those that `--dispatch` names, or else the marked ones and all that can be found.
fn dispatchers<'a>(
    finder: &Finder<'_, 'a>,
    options: &Options,
) -> Result<Vec<Dispatcher<'a>>, Error> {
    let program = finder.program;
    if !options.dispatch.is_empty() {
        let named = options.dispatch.iter().map(|name| function_named(program, name));
        return finder.named(&named.collect::<Result<Vec<_>, _>>()?.concat());
    }
    let marked = program.functions().filter(|(_, function)| function.ir.mark.is_some());
    let marked: Vec<_> =
        marked.map(|(id, _)| id).filter(|&id| program.package_of(id).is_checked).collect();
    let mut dispatchers = finder.named(&marked)?;
    dispatchers.extend(finder.discover(&dispatchers));
    Ok(dispatchers)
}

fn no_dispatcher(program: &Program, tools: &[Tool]) -> Error {
    let root = program.workspace.root.display();
    let list = tools.first().map_or_else(String::new, |tool| {
        let file = program.sources.file(tool.at.file);
        format!(" for `{}` and the other tools of {}", tool.name, file.name)
    });
    Error::new(format!(
        "no dispatcher found under {root}{list}; name one with `--dispatch [FILE:]FN`"
    ))
}

/// A module that a library and a binary both declare has each entry in both crates. It is kept
/// once, for the crate that has the dispatcher.
fn without_copies<'a>(
    program: &Program,
    mut tools: Vec<Tool<'a>>,
    dispatchers: &[Dispatcher],
) -> Vec<Tool<'a>> {
    let serving: HashSet<_> =
        dispatchers.iter().map(|own| program.function(own.function).krate).collect();
    let mut originals = HashMap::new();
    for (id, function) in
        program.functions().filter(|(_, function)| serving.contains(&function.krate))
    {
        originals.entry(function.ir.at).or_insert(id);
    }
    for (definer, _) in tools.iter_mut().filter_map(|tool| tool.definition.as_mut()) {
        let function = program.function(*definer);
        if !serving.contains(&function.krate) {
            *definer = originals.get(&function.ir.at).copied().unwrap_or(*definer);
        }
    }
    let mut seen = HashSet::new();
    tools.retain(|tool| {
        seen.insert((tool.at, tool.name.clone(), tool.definition.map(|(id, _)| id)))
    });
    tools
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
    let list_of = |tool: &Tool| (tool.at.file, tool.definition.map(|(function, _)| function));
    let dispatched = || tools.iter().filter(|tool| is_dispatched(tool));
    let files: HashSet<_> = dispatched().map(|tool| tool.at.file).collect();
    let lists: HashSet<_> = dispatched().map(list_of).collect();
    let mut lengths = HashMap::<_, usize>::new();
    tools.iter().for_each(|tool| *lengths.entry(list_of(tool)).or_default() += 1);
    // A function with several tools of which none is dispatched is some other list, even there.
    tools.retain(|tool| {
        let list = list_of(tool);
        files.contains(&tool.at.file) && (lists.contains(&list) || lengths[&list] == 1)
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
