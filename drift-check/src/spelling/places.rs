//! Chooses where an arm's annotation goes: on its handler, or else on the arm.

use std::collections::{HashMap, HashSet};

use super::changes::LAST_COLUMN;
use crate::contracts::{Reads, Wiring};
use crate::frontends::Route;
use crate::ir::{Expr, Kind};
use crate::resolve::{FunctionId, Program};
use crate::source::Span;

pub struct Places<'p, 'a> {
    wiring: &'p Wiring<'p, 'a>,
    program: &'p Program<'a>,
    /// The branches that call each function.
    callers: HashMap<FunctionId, HashSet<Span>>,
}

#[derive(Clone, Copy)]
pub struct Place {
    pub at: Span,
    /// The function to annotate. `None` for the arm itself, whose function then needs a `dispatch`
    /// attribute.
    pub handler: Option<FunctionId>,
}

impl<'p, 'a> Places<'p, 'a> {
    pub fn new(wiring: &'p Wiring<'p, 'a>) -> Places<'p, 'a> {
        let mut callers: HashMap<_, HashSet<_>> = HashMap::new();
        for (_, route, _) in wiring.routes() {
            for &callee in &route.calls {
                callers.entry(callee).or_default().insert(route.branch.at);
            }
        }
        Places { wiring, program: wiring.program, callers }
    }

    /// The place for the routes of one arm. `None` if neither the arm nor a handler has a line of
    /// its own.
    pub fn of(&self, group: &[(&Route<'a>, &Reads)], has_params: bool) -> Option<Place> {
        let on_arm = self.on_arm(group[0].0);
        // The defaults of a `dispatch` attribute apply only to annotations on its arms, so the arm
        // is preferred if there are any.
        let mark = self.program.function(group[0].0.branch.function).ir.mark.as_ref();
        let has_defaults = mark.is_some_and(|it| it.namespace.is_some() || it.msg_type.is_some());
        let handler = self.handler(group, has_params, on_arm.is_none());
        match handler.filter(|_| !has_defaults || on_arm.is_none()) {
            handler @ Some(id) => Some(Place { at: self.program.function(id).ir.head, handler }),
            None => on_arm.map(|at| Place { at, handler: None }),
        }
    }

    /// Whether the only place is a handler that takes plain data. An `input_schema` then has to
    /// tell the macro that none of its inputs is a parameter.
    pub fn needs_schema(&self, group: &[(&Route<'a>, &Reads)]) -> bool {
        self.on_arm(group[0].0).is_none() && self.handler(group, false, true).is_none()
    }

    /// Whether the handler has other actions, or may be given some by other arms.
    pub fn is_shared(&self, handler: FunctionId) -> bool {
        self.callers.get(&handler).is_some_and(|callers| callers.len() > 1)
            || !self.program.function(handler).ir.annotations.is_empty()
    }

    pub fn can_be_marked(&self, function: FunctionId) -> bool {
        let function = self.program.function(function);
        function.ir.mark.is_some()
            || !function.is_constant && self.can_insert_above(function.ir.head)
    }

    /// Whether lines can be inserted above `at`: it starts its line, no macro wrote it, and the
    /// settings do not exclude its file.
    pub fn can_insert_above(&self, at: Span) -> bool {
        let file = self.program.sources.file(at.file);
        !at.is_generated()
            && at.start.1 <= LAST_COLUMN
            && file.before(at.start).trim().is_empty()
            && !self.program.workspace.leaves_out(&file.path)
    }

    fn on_arm(&self, route: &Route) -> Option<Span> {
        let at = route.branch.arm.map(|_| route.branch.at)?;
        (self.can_insert_above(at) && self.can_be_marked(route.branch.function)).then_some(at)
    }

    /// The function that the arm, and no other, hands the arguments to. Where the arm has no line
    /// to annotate, a function that other arms call too will do.
    fn handler(
        &self,
        group: &[(&Route<'a>, &Reads)],
        has_params: bool,
        may_be_shared: bool,
    ) -> Option<FunctionId> {
        let (route, reads) = group[0];
        if group.iter().any(|(_, other)| other.handlers != reads.handlers) {
            return None;
        }
        let mut candidates = self.candidates(route, reads, may_be_shared);
        candidates.dedup();
        let [handler] = candidates[..] else { return None };
        let ir = self.program.function(handler).ir;
        let is_a_dispatcher =
            self.wiring.dispatchers.iter().any(|own| own.functions().any(|id| id == handler));
        // Without a `param`, each plain input would need a `#[param(skip)]`, which cannot be added
        // by inserting whole lines.
        let can_be_annotated =
            self.can_insert_above(ir.head) && (has_params || !ir.takes_plain_data);
        let is_own = may_be_shared || self.does_all_the_work(handler, route, reads);
        (is_own && self.is_built_with(handler, route) && !is_a_dispatcher && can_be_annotated)
            .then_some(handler)
    }

    fn candidates(&self, route: &Route<'a>, reads: &Reads, may_be_shared: bool) -> Vec<FunctionId> {
        let is_a_method = |&id: &FunctionId| {
            let function = self.program.function(id);
            function.implements.is_some() || function.ir.has_receiver
        };
        let reads_nothing =
            reads.handlers.is_empty() && reads.params.iter().all(|read| !read.is_own);
        if route.is_entry && route.calls.iter().all(is_a_method) {
            // Of the methods that may get the arguments, the first is the one that runs the tool.
            route.calls.iter().take(1).copied().collect()
        } else if route.is_entry || may_be_shared && reads.handlers.is_empty() {
            route.calls.clone()
        } else if let Some(call) = sole_call(route.branch.body).filter(|_| reads_nothing) {
            self.program.callees(call, route.branch.function)
        } else {
            let plain = self.called_without_a_key(route);
            reads
                .handlers
                .iter()
                .copied()
                .filter(|id| may_be_shared || plain.contains(id))
                .collect()
        }
    }

    /// The functions that the arm calls without a string literal. One that is given a key, as in
    /// `text(args, "hue")`, is a helper and no handler.
    fn called_without_a_key(&self, route: &Route<'a>) -> Vec<FunctionId> {
        let mut called = Vec::new();
        route.branch.body.walk(&mut |expr| {
            if expr
                .call()
                .is_some_and(|(_, arguments)| arguments.iter().all(|own| own.text().is_none()))
            {
                called.extend(self.program.callees(expr, route.branch.function));
            }
        });
        called
    }

    /// Whether no other arm calls the handler, and its own arm reads no parameter itself.
    fn does_all_the_work(&self, handler: FunctionId, route: &Route, reads: &Reads) -> bool {
        let around_the_arm = self.program.function(route.branch.function).ir.body.at;
        self.callers.get(&handler).is_some_and(|callers| callers.len() == 1)
            && !reads.params.iter().any(|read| read.is_own && around_the_arm.contains(read.at))
    }

    /// Whether the handler is in the same crate as the route, and under the same `cfg`.
    fn is_built_with(&self, handler: FunctionId, route: &Route) -> bool {
        let (there, features) =
            (self.program.function(handler), &self.program.package_of(handler).features);
        there.krate == self.program.function(route.branch.function).krate
            && there.cfg.implies(&route.cfg, features)
            && route.cfg.implies(&there.cfg, features)
    }
}

/// The call in a body that does nothing else, such as `Ok(status(state)?)`.
fn sole_call(body: &Expr) -> Option<&Expr> {
    match (&body.kind, body.call()) {
        (Kind::Block(steps), _) if steps.len() == 1 => sole_call(&steps[0]),
        (Kind::Try(inner) | Kind::Return(Some(inner)), _) => sole_call(inner),
        (_, Some(("Ok" | "Some", [inner]))) => sole_call(inner),
        (_, Some((_, arguments))) => arguments
            .iter()
            .all(|argument| {
                matches!(argument.kind, Kind::Local(_) | Kind::Field(..) | Kind::Lend(_))
            })
            .then_some(body),
        _ => None,
    }
}
