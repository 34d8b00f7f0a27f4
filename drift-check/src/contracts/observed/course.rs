//! Translates what the frontends found for the interpreter: a dispatcher's branches, and the course
//! to each arm.

use foldhash::HashSet;

use crate::eval::{
    ByAddress, Course, Entrance, Evaluator, Goal, NameBranch, NameBranches, NameSource, Selector,
    Start,
};
use crate::frontends::{Branch, Dispatcher, Name, Root, Route};
use crate::ir::Kind;
use crate::resolve::Program;

pub(super) fn evaluator<'p, 'a>(
    program: &'p Program<'a>,
    dispatcher: &Dispatcher<'a>,
) -> Evaluator<'p, 'a> {
    let matched = dispatcher.routes.iter().filter(|route| !route.is_entry);
    let routed = matched.flat_map(|route| [&route.branch].into_iter().chain(&route.parser));
    let branches = dispatcher
        .branches
        .iter()
        .map(|branch| (branch, false))
        .chain(routed.map(|branch| (branch, true)));
    let (mut name_branches, mut parts) = (NameBranches::default(), HashSet::default());
    for (branch, is_a_route) in branches {
        name_branches.insert(ByAddress(branch.body), name_branch(branch, is_a_route));
        parts.extend(is_a_route.then_some(branch.function));
    }
    Evaluator::for_dispatcher(program, name_branches, parts)
}

fn name_branch(branch: &Branch, is_a_route: bool) -> NameBranch {
    let selectors: Vec<_> = match &branch.variants[..] {
        [] => branch.labels.iter().map(|label| selector(&label.name)).collect(),
        variants => variants.iter().map(|&(ty, index)| Selector::Variant(ty, index)).collect(),
    };
    let has_qualifiers = branch.variants.is_empty()
        && branch
            .arm
            .iter()
            .flat_map(|arm| &arm.choices)
            .any(|choice| !choice.qualifiers.is_empty());
    // An arm for several names or for a prefix is not exclusive, since it may only pass the call on
    // to the action's own arm.
    let is_exclusive =
        is_a_route && matches!(selectors[..], [Selector::Name(_) | Selector::Unknown]);
    NameBranch { selectors, is_sure: !branch.is_guarded && !has_qualifiers, is_exclusive }
}

fn selector(name: &Name) -> Selector {
    match name {
        Name::Text(text) | Name::Foreign(text) => Selector::Name(text.clone()),
        Name::Prefix(prefix) => Selector::Prefix(prefix.clone()),
        Name::Unreadable => Selector::Unknown,
    }
}

pub(super) fn of<'a>(dispatcher: &Dispatcher<'a>, route: &Route<'a>) -> Course<'a> {
    let goal = |branch: &Branch<'a>| Goal { function: branch.function, body: branch.body };
    let variants = route
        .branch
        .variants
        .iter()
        .filter(|&&variant| route.derived.is_none_or(|own| own == variant));
    Course {
        name: route.label.name.text().map(Into::into),
        selectors: variants
            .map(|&(ty, index)| Selector::Variant(ty, index))
            .chain([selector(&route.label.name)])
            .collect(),
        arm: goal(&route.branch),
        parser: route.parser.as_ref().map(goal),
        variant: route.derived,
        start: start(dispatcher, route),
    }
}

fn start<'a>(dispatcher: &Dispatcher<'a>, route: &Route<'a>) -> Start<'a> {
    if route.is_entry {
        let mut closure = None;
        route.branch.body.walk(&mut |expr| {
            closure = closure.or(matches!(expr.kind, Kind::Closure { .. }).then_some(expr))
        });
        let is_in_the_entry = route.branch.arm.is_none() && !dispatcher.is_registry;
        return closure.filter(|_| is_in_the_entry).map_or_else(
            || Start::Handlers(route.calls.clone(), route.intake.clone()),
            Start::Closure,
        );
    }
    let name = match (dispatcher.key.root, dispatcher.key.steps.is_empty()) {
        (Root::Input(index), true) => NameSource::Input(index),
        (Root::Input(index), false) => NameSource::InsideInput(index),
        (Root::Local(local), false) => NameSource::InsideLocal(local),
        _ => NameSource::Unknown,
    };
    Start::Top(Entrance { function: dispatcher.function, name })
}
