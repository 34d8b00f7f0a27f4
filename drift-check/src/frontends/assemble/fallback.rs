//! Finds a dispatcher's fallback: the place where names that no arm takes are passed on to code
//! that may serve them.

use std::collections::HashSet;

use super::Assembly;
use crate::frontends::site::Site;
use crate::frontends::{Branch, Finder, Key, Root, diverges};
use crate::ir::{Expr, Kind};
use crate::resolve::{FunctionId, is_json};
use crate::source::Span;

/// How many helpers deep the search goes. A deeper one is assumed to serve what it is given.
const DEEPEST: usize = 4;

pub fn find<'a>(
    finder: &Finder<'_, 'a>,
    assembly: &Assembly<'a>,
    parts: &[FunctionId],
) -> Option<Span> {
    let members = assembly.in_order();
    let sites = &assembly.reach.sites;
    let mut holders = HashSet::new();
    for &member in &members {
        let is_here = |site: &usize| sites[*site].site.function == sites[member].site.function;
        holders.extend(sites[member].view.inside.iter().map(|at| at.site).filter(is_here));
    }
    // A site inside an arm for exact names sees only those names, so it has no fallback.
    let sees_other_names = |member: &usize| {
        let mut labels = assembly.around(*member).flat_map(|branch| &branch.labels);
        !holders.contains(member) && labels.all(|label| !label.name.is_exact())
    };
    let open: Vec<_> = members.into_iter().filter(sees_other_names).collect();
    let followed = parts.iter().copied().chain([assembly.function]).collect();
    let mut search = Search { finder, followed, seen: HashSet::new() };
    let in_catch_all = open.iter().find_map(|&member| search.in_catch_alls(&sites[member].site));
    in_catch_all
        .or_else(|| {
            search.in_parsed_rest(&sites[assembly.main].site, assembly.executor.as_deref()?)
        })
        .or_else(|| search.after(&sites[*open.last()?].site))
}

struct Search<'s, 'p, 'a> {
    finder: &'s Finder<'p, 'a>,
    /// The functions whose arms are already routes.
    followed: HashSet<FunctionId>,
    seen: HashSet<(FunctionId, Vec<Key>)>,
}

impl<'a> Search<'_, '_, 'a> {
    fn in_catch_alls(&mut self, site: &Site<'a>) -> Option<Span> {
        let finder = self.finder;
        let mut working = site.catch_alls().filter(|branch| !finder.refuses(branch));
        working.find_map(|branch| self.in_code(branch.body, site.function, &self.request(site), 0))
    }

    /// Finds a fallback through a parser, which may put unknown names and their arguments in a
    /// variant such as `Other(name, args)`.
    fn in_parsed_rest(&self, parser: &Site<'a>, executor: &Site<'a>) -> Option<Span> {
        let finder = self.finder;
        let is_served = |rest: &&Branch<'a>| {
            let variant = finder.built_variant(rest);
            let takes_it = |arm: &&Branch| variant.is_some_and(|own| arm.variants.contains(&own));
            finder.uses_arguments(parser, rest)
                && executor.branches.iter().find(takes_it).is_some_and(|arm| !finder.refuses(arm))
        };
        parser.catch_alls().find(is_served).map(|rest| rest.body.tail().at)
    }

    /// Finds a fallback after the site. If every arm returns, the code that follows is the
    /// catch-all.
    fn after(&mut self, site: &Site<'a>) -> Option<Span> {
        let leaves = |branch: &Branch| diverges(branch.body);
        if site.is_table() || !site.named_branches().all(leaves) || site.catch_alls().any(leaves) {
            return None;
        }
        let Kind::Block(steps) = &self.finder.program.function(site.function).ir.body.kind else {
            return None;
        };
        let first = site.branches.first()?.body;
        let holder = steps.iter().position(|step| step.any(|part| std::ptr::eq(part, first)))?;
        let request = self.request(site);
        steps[holder + 1..].iter().find_map(|step| self.in_code(step, site.function, &request, 0))
    }

    /// The keys of the request in a site's function: the name, and the inputs that may be the
    /// arguments.
    fn request(&self, site: &Site<'a>) -> Vec<Key> {
        let program = self.finder.program;
        let inputs = program.function(site.function).ir.inputs.iter().enumerate();
        let json = inputs.filter(|(_, input)| {
            is_json(program, &input.ty, program.place(site.function, input.ty.at))
        });
        let keys = json.map(|(index, _)| Key { root: Root::Input(index), steps: Vec::new() });
        keys.chain([site.key.clone()]).collect()
    }

    /// The first place that hands a part of the request to code which may act on it.
    fn in_code(
        &mut self,
        expr: &'a Expr,
        function: FunctionId,
        request: &[Key],
        depth: usize,
    ) -> Option<Span> {
        let holds_request = |expr| !self.parts_in(expr, function, request).is_empty();
        let acts = match &expr.kind {
            Kind::Call { arguments, .. } | Kind::Method { arguments, .. }
                if arguments.iter().any(holds_request) =>
            {
                self.call_acts(expr, function, request, depth)
            }
            // A message that only quotes the name serves nothing.
            Kind::Macro { .. } => false,
            Kind::Index(_, key) => holds_request(key),
            Kind::Match(matched) => {
                let has_names =
                    matched.arms.iter().flat_map(|arm| &arm.choices).any(|own| own.name.is_some());
                depth > 0 && has_names && holds_request(&matched.scrutinee)
            }
            _ => false,
        };
        if acts {
            return Some(expr.at);
        } else if matches!(expr.call(), Some(("Err" | "bail", _))) {
            return None;
        }
        let mut found = None;
        expr.for_each_child(&mut |child| {
            found = found.or_else(|| self.in_code(child, function, request, depth));
        });
        found
    }

    fn call_acts(
        &mut self,
        call: &'a Expr,
        function: FunctionId,
        request: &[Key],
        depth: usize,
    ) -> bool {
        let program = self.finder.program;
        let Some((name, arguments)) = call.call() else { return true };
        let callees = program.callees(call, function);
        if callees.is_empty() {
            let is_a_constructor = name.starts_with(char::is_uppercase);
            let is_a_conversion = !self.parts_in(call, function, request).is_empty();
            let mut given =
                arguments.iter().skip(usize::from(matches!(call.kind, Kind::Method { .. })));
            return !is_a_constructor
                && !is_a_conversion
                && given.any(|argument| !self.parts_in(argument, function, request).is_empty());
        }
        let mut passed = Vec::new();
        for (index, argument) in arguments.iter().enumerate() {
            let parts = self.parts_in(argument, function, request).into_iter();
            passed.extend(parts.map(|steps| Key { root: Root::Input(index), steps }));
        }
        callees.into_iter().any(|callee| {
            let ir = program.function(callee).ir;
            let is_read_already = self.followed.contains(&callee) || ir.mark.is_some();
            !is_read_already
                && self.seen.insert((callee, passed.clone()))
                && !self.finder.always_fails(call, function)
                && (depth == DEEPEST
                    || self.finder.footprint(callee).opens_an_input
                    || self.in_code(&ir.body, callee, &passed, depth + 1).is_some())
        })
    }

    /// The steps from the value of `expr` to each part of the request that it holds.
    fn parts_in(&self, expr: &'a Expr, function: FunctionId, request: &[Key]) -> Vec<Vec<String>> {
        let Some((whole, _)) = Key::of(self.finder.program, expr, function) else {
            return Vec::new();
        };
        let held = request.iter().filter(|part| part.starts_with(&whole));
        held.map(|part| part.steps[whole.steps.len()..].to_vec()).collect()
    }
}
