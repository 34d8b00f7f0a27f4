//! What the callers of a dispatcher read from the arguments before they hand them to it.

use std::collections::HashSet;

use super::{Fact, Flow, Run, Tree};
use crate::dispatch::Dispatcher;
use crate::ir::Expr;
use crate::program::{FunctionId, Program};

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
            level = callers(program, &level);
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

fn callers<'a>(program: &Program<'a>, callees: &[FunctionId]) -> Vec<FunctionId> {
    let is_named_so = |expr: &Expr| {
        expr.call().is_some_and(|(name, _)| {
            callees.iter().any(|&callee| program.function(callee).ir.name == name)
        })
    };
    let calls_one = |id, expr: &'a Expr| {
        is_named_so(expr) && program.callees(expr, id).iter().any(|callee| callees.contains(callee))
    };
    program
        .functions()
        .filter(|&(id, function)| {
            !callees.contains(&id)
                && callees
                    .iter()
                    .any(|&callee| program.links(function.krate, program.function(callee).krate))
                && function.ir.body.any(|expr| calls_one(id, expr))
        })
        .map(|(id, _)| id)
        .collect()
}
