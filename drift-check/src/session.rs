//! One run: read the program, find its dispatchers, apply the rules.

use std::collections::HashSet;
use std::path::Path;

use crate::adopt::Replies;
use crate::contracts::Wiring;
use crate::contracts::{Actions, Origin};
use crate::frontends::{Dispatcher, Finder};
use crate::resolve::Program;
use crate::source::{Gap, Sources};
use crate::spelling::Fidelity;
use crate::workspace::Workspace;
use crate::{Error, Report, adopt, audit, dispatchers, rules, syntax};

/// Runs `analyse` on the program at `path`, on threads whose stacks fit any source that we accept.
pub fn with_program<T: Send>(
    path: &Path,
    analyse: impl FnOnce(&Program) -> Result<T, Error> + Send,
) -> Result<T, Error> {
    let workspace = Workspace::open(path)?;
    let sources = Sources::new(&workspace.root);
    let threads = std::thread::available_parallelism().map_or(1, |count| count.get().min(8));
    let pool =
        rayon::ThreadPoolBuilder::new().num_threads(threads).stack_size(syntax::STACK_SIZE).build();
    pool.map_err(|error| Error::new(format!("cannot start threads: {error}")))?.install(|| {
        let crates = syntax::load(&workspace, &sources)?;
        let outcome = analyse(&Program::new(&workspace, &sources, &crates));
        // Freeing the trees takes a while, so no one waits for it, and a command exits first.
        rayon::spawn(move || drop(crates));
        outcome
    })
}

fn gaps(program: &Program) -> Result<Vec<Gap>, Error> {
    syntax::gaps(program.workspace, program.crates, program.sources)
}

/// Fails on the first part of the source that cannot be read.
fn require_whole_source(program: &Program) -> Result<(), Error> {
    match gaps(program)?.first() {
        Some(gap) => Err(program.sources.file(gap.at.file).error(gap.at.start, &gap.reason)),
        None => Ok(()),
    }
}

pub fn check(program: &Program) -> Result<Report, Error> {
    require_whole_source(program)?;
    let files = program.sources.names();
    let mut actions = Actions::annotated(program);
    let finder = Finder::new(program, actions.hints());
    let package_of = |function| program.package_index(function);
    let mut packages: HashSet<_> = (0..program.workspace.packages.len())
        .filter(|&package| program.workspace.packages[package].is_checked)
        .collect();
    let configured = dispatchers::configured(program)?;
    let mut dispatchers =
        finder.with_registries(finder.annotated(&packages, &configured)?, &configured);
    // A dependency whose handlers are dispatched here has to have all of them dispatched somewhere.
    let served: HashSet<_> = (dispatchers.iter().flat_map(Dispatcher::handlers))
        .filter(|&id| !program.function(id).ir.annotations.is_empty())
        .map(package_of)
        .filter(|package| !packages.contains(package))
        .collect();
    dispatchers.extend(finder.annotated(&served, &[])?);
    packages.extend(served);
    actions
        .all
        .iter_mut()
        .for_each(|action| action.is_checked = packages.contains(&package_of(action.function)));

    if actions.all.is_empty() {
        let advice = "try `drift-check audit`, or `drift-check adopt` to write them";
        return Err(program.workspace.nothing_found("`#[crewmaster::action]`", advice));
    } else if dispatchers.is_empty() && actions.dispatched().next().is_some() {
        let advice =
            "mark the function that matches on action names with `#[crewmaster::dispatch]`";
        return Err(program.workspace.nothing_found("dispatcher", advice));
    }
    let wiring = Wiring::new(&finder, &actions, &dispatchers);
    Ok(Report::new(&wiring, files, rules::all(&wiring)))
}

pub fn audit(program: &Program, options: &audit::Options) -> Result<Report, Error> {
    let files = program.sources.names();
    // An audit goes on past unreadable source. But if it finds nothing, that source is the
    // likeliest reason, so its error is given.
    let found = audit::find(program, options)
        .map_err(|error| require_whole_source(program).err().unwrap_or(error))?;
    let mut actions = Actions::listed(program, &found.tools, &found.dispatchers);
    if options.catalog.is_some() {
        actions.origin = Origin::Saved;
    }
    let mut wiring = Wiring::new(&found.finder, &actions, &found.dispatchers);
    wiring.gaps = gaps(program)?;
    Ok(Report::new(&wiring, files, rules::all(&wiring)))
}

pub fn adopt(
    program: &Program,
    options: &audit::Options,
    with_returns: bool,
    fidelity: Fidelity,
) -> Result<adopt::Plan, Error> {
    require_whole_source(program)?;
    let mut found = audit::find(program, options)?;
    let left_alone = adopt::leave_alone(program, &mut found.dispatchers, &mut found.tools)?;
    let actions = Actions::annotated(program);
    let mut wiring = Wiring::new(&found.finder, &actions, &found.dispatchers);
    // The list's parameters help to tell which object of the request holds the arguments.
    let listed = Actions::listed(program, &found.tools, &found.dispatchers);
    let listed = Wiring::new(&found.finder, &listed, &found.dispatchers);
    let entries = listed
        .routes()
        .filter_map(|(_, route, link)| Some((route.label.at, *link.takes().first()?)))
        .collect();
    let mut notes = adopt::notes_on_rivals(&listed, &found.tools);
    notes.extend(adopt::notes_on_additions(&listed));
    let described = if found.tools.is_empty() { &wiring } else { &listed };
    let replies = if with_returns { Replies::of(described) } else { Replies::default() };
    wiring.reads = listed.reads;
    let mut plan = adopt::plan(&wiring, &found.tools, entries, replies, fidelity);
    plan.notes.extend(notes.into_iter().chain(left_alone));
    Ok(plan)
}
