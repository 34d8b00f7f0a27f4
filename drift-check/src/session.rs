//! One run: read the program, find its dispatchers, apply the rules.

use std::path::Path;

use crate::actions::Actions;
use crate::dispatch::{Dispatcher, Finder};
use crate::program::{FunctionId, Program};
use crate::report::DispatcherEntry;
use crate::source::Sources;
use crate::wiring::Wiring;
use crate::workspace::Workspace;
use crate::{Error, Report, lower, rules};

/// Runs `analyse` on the program at `path`, on threads whose stacks fit any source that we accept.
pub fn with_program<T: Send>(
    path: &Path,
    analyse: impl FnOnce(&Program) -> Result<T, Error> + Send,
) -> Result<T, Error> {
    let workspace = Workspace::open(path)?;
    let sources = Sources::new(&workspace.root);
    let threads = std::thread::available_parallelism().map_or(1, |count| count.get().min(8));
    let pool =
        rayon::ThreadPoolBuilder::new().num_threads(threads).stack_size(lower::STACK_SIZE).build();
    pool.map_err(|error| Error::new(format!("cannot start threads: {error}")))?.install(|| {
        let crates = lower::load(&workspace, &sources)?;
        analyse(&Program::new(&workspace, &sources, &crates))
    })
}

pub fn check(program: &Program) -> Result<Report, Error> {
    let files = program.sources.count();
    let actions = Actions::annotated(program);
    let finder = Finder::new(program, actions.hints());
    let marked = program
        .functions()
        .filter(|&(id, function)| function.ir.mark.is_some() && program.package_of(id).is_checked);
    let marked: Vec<_> = marked.map(|(id, _)| id).collect();
    let mut dispatchers = dispatchers_in(program, &finder, &marked)?;
    let root = program.workspace.root.display();
    if actions.all.is_empty() && dispatchers.is_empty() {
        return Err(Error::new(format!(
            "no `#[crewmaster::action]` found under {root} ({files} read); annotate a handler first"
        )));
    }
    dispatchers.extend(finder.implied());
    if dispatchers.is_empty() {
        let advice =
            "mark the function that matches on action names with `#[crewmaster::dispatch]`";
        return Err(Error::new(format!("no dispatcher found under {root}; {advice}")));
    }
    let wiring = Wiring::new(program, &actions, &dispatchers);
    Ok(Report::new(&wiring, files, DispatcherEntry::list(&wiring), rules::names(&wiring)))
}

/// A function that is said to dispatch and shows no names must not pass as checked.
fn dispatchers_in<'a>(
    program: &Program<'a>,
    finder: &Finder<'_, 'a>,
    functions: &[FunctionId],
) -> Result<Vec<Dispatcher<'a>>, Error> {
    let mut dispatchers = Vec::new();
    for &id in functions {
        let ir = program.function(id).ir;
        let only_hands_over = || {
            ir.body.any(|expr| {
                program
                    .callees(expr, id)
                    .iter()
                    .any(|callee| *callee != id && functions.contains(callee))
            })
        };
        match finder.named(id) {
            Some(dispatcher) => dispatchers.push(dispatcher),
            None if only_hands_over() => {}
            None => {
                let why = format!(
                    "no match on names found in the dispatcher `{}`; one that a macro writes cannot be read",
                    ir.name
                );
                return Err(program.sources.file(ir.at.file).error(ir.at.start, why));
            }
        }
    }
    Ok(dispatchers)
}
