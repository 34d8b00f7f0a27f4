//! Casts doubt on every claim about a guessed dispatcher or route.

use std::collections::HashMap;

use super::Doubt;
use super::claim::Subject;
use crate::contracts::Wiring;
use crate::frontends::{Dispatcher, Name};
use crate::resolve::FunctionId;

const REMEDY: &str = "name the dispatcher, with `#[crewmaster::dispatch]` or `--dispatch`";

pub(super) struct Guesses {
    dispatchers: HashMap<FunctionId, Doubt>,
    routes: HashMap<(FunctionId, Name), Doubt>,
}

impl Guesses {
    pub fn new(wiring: &Wiring) -> Guesses {
        let doubt = |it: &Dispatcher| Some((it.function, Doubt::about_dispatcher(wiring, it)?));
        let mut routes = HashMap::new();
        for (dispatcher, route, link) in wiring.routes() {
            let Some(guess) = &route.guess else { continue };
            let why = format!("this may be no arm of the dispatch, because {guess}");
            let doubt = Doubt::new(route.label.at, why, REMEDY);
            let served = link.takes().iter().map(|&action| &wiring.actions.all[action].name);
            for name in served.chain([&route.label.name]) {
                routes.insert((dispatcher.function, name.clone()), doubt.clone());
            }
        }
        Guesses { dispatchers: wiring.dispatchers.iter().filter_map(doubt).collect(), routes }
    }

    pub fn doubt(&self, subject: &Subject) -> Option<Doubt> {
        let dispatcher = subject.dispatcher?;
        let of_route = || self.routes.get(&(dispatcher, subject.name.clone()?));
        self.dispatchers.get(&dispatcher).or_else(of_route).cloned()
    }
}

impl Doubt {
    /// The doubt about a dispatcher, if it is a guess.
    pub fn about_dispatcher(wiring: &Wiring, dispatcher: &Dispatcher) -> Option<Doubt> {
        let (guess, ir) =
            (dispatcher.guess.as_ref()?, wiring.program.function(dispatcher.function).ir);
        let why = format!("`{}` may not be the dispatcher, because {guess}", ir.name);
        Some(Doubt::new(ir.at, why, REMEDY))
    }
}
