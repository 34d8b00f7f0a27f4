//! Which function, if any, takes the annotation in the place of its arm.

use super::Planner;
use crate::contracts::Reads;
use crate::frontends::Route;
use crate::ir::{Expr, Kind};
use crate::resolve::FunctionId;

impl<'a> Planner<'_, 'a> {
    /// The function that the arm, and no other, hands the arguments to. Where the arm has no line
    /// to annotate, a function that other arms call too will do.
    pub(super) fn handler(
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
        // With no parameter, plain arguments would each need a `#[param(skip)]` inside a line.
        let can_be_annotated =
            self.starts_its_line(ir.head) && (has_params || !ir.takes_plain_data);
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

    /// A function that is given a key, as in `text(args, "hue")`, is a helper and no handler.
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
