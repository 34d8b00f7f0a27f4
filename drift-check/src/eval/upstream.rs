//! What the callers of a dispatcher read from the arguments before they hand them to it.

use std::collections::HashSet;

use super::{Fact, Flow, Run, Tree};
use crate::frontends::Dispatcher;
use crate::resolve::Program;

/// How many wrappers are looked at.
const HIGHEST: usize = 2;

impl Flow {
    pub fn upstream_keys<'a>(
        program: &Program<'a>,
        dispatcher: &Dispatcher<'a>,
    ) -> HashSet<String> {
        let (mut keys, mut level) = (HashSet::new(), vec![dispatcher.function]);
        let Some(route) = dispatcher.routes.first() else { return keys };
        let branches = super::branches(dispatcher);
        for _ in 0..HIGHEST {
            level = program.callers(&level);
            level.retain(|caller| {
                dispatcher.routes.iter().all(|route| !route.calls.contains(caller))
            });
            for &caller in &level {
                let mut tree = Tree::default();
                let mut run = Run::new(program, dispatcher, route, &branches, &mut tree);
                run.run_from_top(caller);
                let trace = run.trace;
                let common = trace.events.iter().filter(|event| {
                    event.phase != super::Phase::Arm
                        && matches!(event.fact, Fact::Read | Fact::MayBeRead)
                });
                let read = common
                    .filter_map(|event| tree.key(event.node))
                    .filter(|(object, _)| trace.dispatched.contains(object));
                keys.extend(read.map(|(_, key)| key.to_owned()));
            }
        }
        keys
    }
}
