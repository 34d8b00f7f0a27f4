//! The dispatchers that `adopt` must not annotate: guesses, and tools that another crate's macro makes.

use std::collections::HashSet;

use crate::Error;
use crate::frontends::Dispatcher;
use crate::guess::Guess;
use crate::lists::Tool;
use crate::resolve::Program;

/// Removes those dispatchers, and the tools that only they serve, and returns a note on each. It is
/// an error if a guess is all that there was to annotate.
pub fn leave_alone(
    program: &Program,
    dispatchers: &mut Vec<Dispatcher>,
    tools: &mut Vec<Tool>,
) -> Result<Vec<String>, Error> {
    let is_left = |dispatcher: &Dispatcher| dispatcher.is_generated || dispatcher.guess.is_some();
    let (left, kept): (Vec<_>, Vec<_>) = std::mem::take(dispatchers).into_iter().partition(is_left);
    *dispatchers = kept;
    let note = |dispatcher: &Dispatcher| match &dispatcher.guess {
        Some(guess) => on_a_guess(program, dispatcher, guess),
        None => on_generated_tools(program, dispatcher),
    };
    let notes: Vec<_> = left.iter().map(note).collect();
    if dispatchers.is_empty() && left.iter().any(|dispatcher| dispatcher.guess.is_some()) {
        return Err(Error::new(notes.join("\n")));
    }
    let elsewhere = &names(&left) - &names(dispatchers);
    tools.retain(|tool| !elsewhere.contains(tool.name.as_str()));
    Ok(notes)
}

fn names<'d>(dispatchers: &'d [Dispatcher]) -> HashSet<&'d str> {
    dispatchers.iter().flat_map(Dispatcher::names).filter_map(|name| name.text()).collect()
}

fn on_a_guess(program: &Program, dispatcher: &Dispatcher, guess: &Guess) -> String {
    let function = program.function(dispatcher.function);
    let (name, file) = (&function.ir.name, program.sources.file(function.ir.at.file));
    let owner = function.owner.map_or(String::new(), |ty| format!("{}::", program.ty(ty).ir.name));
    let remedy = match dispatcher.is_registry {
        true => "pass the server's list of tools with `--catalog FILE`".to_owned(),
        false => format!("name it with `--dispatch {}:{owner}{name}`", file.name),
    };
    format!(
        "`{owner}{name}` is only a guess at a dispatcher, because {guess}; to annotate it, {remedy}"
    )
}

fn on_generated_tools(program: &Program, dispatcher: &Dispatcher) -> String {
    let file = program.sources.file(program.function(dispatcher.function).ir.at.file);
    let names: Vec<_> = dispatcher.names().map(|name| format!("`{name}`")).collect();
    format!(
        "{}: left alone, since another crate's macro already describes and dispatches them: {}",
        file.name,
        names.join(", ")
    )
}
