//! What `audit` and `adopt` work from: the dispatchers and the hand-written list, found without
//! the help of annotations.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use crate::contracts::{Actions, reach};
use crate::frontends::{Dispatcher, Finder, Route};
use crate::guess::names::LIST_AND_CALL_METHODS;
use crate::ir::{Expr, Kind};
use crate::lists::{self, Tool};
use crate::resolve::{FunctionId, Program};
use crate::{Error, dispatchers};

#[derive(Default, clap::Args)]
pub struct Options {
    /// Name a dispatcher instead of finding them; may repeat
    #[arg(long, value_name = "[FILE:]FN")]
    pub dispatch: Vec<String>,
    /// A saved tool list, instead of the `json!` and struct literals in the source; `-` reads standard input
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

/// The dispatchers that `--dispatch` names. Without it: those that are marked or in the settings,
/// and all that can be found in the packages whose settings name none.
fn dispatchers<'a>(
    finder: &Finder<'_, 'a>,
    options: &Options,
) -> Result<Vec<Dispatcher<'a>>, Error> {
    let program = finder.program;
    if !options.dispatch.is_empty() {
        return finder.named(&dispatchers::named(program, &options.dispatch)?);
    }
    let mut named = dispatchers::configured(program)?;
    let package_of = |id| program.package_index(id);
    let settled: HashSet<_> = named.iter().map(|&id| package_of(id)).collect();
    let is_marked =
        |id| program.function(id).ir.mark.is_some() && program.package_of(id).is_checked;
    named.retain(|&id| !is_marked(id));
    named.extend(program.functions().map(|(id, _)| id).filter(|&id| is_marked(id)));
    let mut dispatchers = finder.named(&named)?;
    let mut found = finder.discover(&dispatchers);
    found.retain(|it| {
        let file = program.sources.file(program.function(it.function).ir.at.file);
        (it.is_registry || !settled.contains(&package_of(it.function)))
            && !program.workspace.leaves_out(&file.path)
    });
    dispatchers.extend(found);
    Ok(dispatchers)
}

fn no_dispatcher(program: &Program, tools: &[Tool]) -> Error {
    let list = tools.first().map_or_else(String::new, |tool| {
        let file = program.sources.file(tool.at.file);
        format!(" for `{}` and the other tools of {}", tool.name, file.name)
    });
    program
        .workspace
        .nothing_found("dispatcher", &format!("name one{list} with `--dispatch [FILE:]FN`"))
}

/// Drops the copies of entries in a module that both a library and a binary declare. Each is kept
/// for the crate that has the dispatcher.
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

/// Keeps the entries that this program serves, since it may also describe tools that others do. A
/// file counts if it describes any name that is dispatched here.
fn served<'a>(
    program: &Program<'a>,
    mut tools: Vec<Tool<'a>>,
    dispatchers: &[Dispatcher<'a>],
) -> Vec<Tool<'a>> {
    let takers = Takers::new(program, dispatchers);
    let list_of = |tool: &Tool| (tool.at.file, tool.definition.map(|(function, _)| function));
    let dispatched = || tools.iter().filter(|tool| takers.take(tool));
    let files: HashSet<_> = dispatched().map(|tool| tool.at.file).collect();
    let lists: HashSet<_> = dispatched().map(list_of).collect();
    let mut lengths = HashMap::<_, usize>::new();
    tools.iter().for_each(|tool| *lengths.entry(list_of(tool)).or_default() += 1);
    // Even in such a file, a function with several tools of which none is dispatched is some other
    // list.
    tools.retain(|tool| {
        let list = list_of(tool);
        let may_join_ours = || lengths[&list] == 1 && !is_in_a_message(program, tool);
        files.contains(&tool.at.file) && (lists.contains(&list) || may_join_ours())
    });
    tools
}

/// Whether the entry is written straight into the list of a request or a reply.
fn is_in_a_message(program: &Program, tool: &Tool) -> bool {
    let Some((function, definition)) = tool.definition else { return false };
    let lists_it = |value: &Expr| {
        matches!(value.kind, Kind::List(_)) && value.any(|part| std::ptr::eq(part, definition))
    };
    program.function(function).ir.body.any(|expr| match &expr.kind {
        Kind::Map(entries) => entries.iter().any(|(_, value)| lists_it(value)),
        _ => false,
    })
}

/// The routes of each name, to tell whether an entry describes one of them.
struct Takers<'t, 'a> {
    program: &'t Program<'a>,
    routes: HashMap<&'t str, Vec<(&'t Dispatcher<'a>, &'t Route<'a>)>>,
    /// The functions that help to answer an SDK's request for the list.
    advertising: HashSet<FunctionId>,
}

impl<'t, 'a> Takers<'t, 'a> {
    fn new(program: &'t Program<'a>, dispatchers: &'t [Dispatcher<'a>]) -> Takers<'t, 'a> {
        let mut routes = HashMap::<_, Vec<_>>::new();
        for dispatcher in dispatchers {
            for route in &dispatcher.routes {
                let Some(name) = route.label.name.text() else { continue };
                routes.entry(name).or_default().push((dispatcher, route));
            }
        }
        let listers =
            LIST_AND_CALL_METHODS.iter().flat_map(|(list, _)| program.members_named(list));
        Takers {
            program,
            routes,
            advertising: reach::reachable(program, listers.copied().collect()),
        }
    }

    fn take(&self, tool: &Tool) -> bool {
        let (program, Some((definer, _))) = (self.program, tool.definition) else {
            return self.routes.contains_key(tool.name.as_str());
        };
        self.routes.get(tool.name.as_str()).into_iter().flatten().any(|(dispatcher, route)| {
            // A macro lists its own tools, so a second list counts only if the server sends it.
            let may_be_its_entry = !dispatcher.is_generated
                || tool.at == route.label.at
                || self.advertising.contains(&definer);
            // The two must be in one program, since two examples may each have a tool of one name.
            let [own, other] =
                [definer, route.branch.function].map(|id| program.function(id).krate);
            may_be_its_entry && program.share_a_program(own, other)
        })
    }
}
