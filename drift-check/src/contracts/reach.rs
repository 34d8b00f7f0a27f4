//! Queries on the call graph: which functions a piece of code leads to.

use std::collections::{HashMap, HashSet};

use crate::frontends::Dispatcher;
use crate::graph::transitive_closure;
use crate::guess::names::{INERT_ATTRIBUTES, MOST_WRAPPERS};
use crate::ir::{Attribute, Expr, Kind};
use crate::resolve::{Function, FunctionId, Program};

/// Like [`Program::named_in`], without the methods that are resolved by their name alone.
pub fn sure_callees<'a>(
    program: &Program<'a>,
    body: &'a Expr,
    within: FunctionId,
) -> Vec<FunctionId> {
    let mut found = Vec::new();
    body.walk(&mut |expr| {
        let is_sure = match &expr.kind {
            Kind::Path(_) => true,
            Kind::Method { arguments, .. } => program.type_of(&arguments[0], within).is_some(),
            _ => false,
        };
        if is_sure {
            found.extend(program.callees(expr, within));
        }
    });
    found
}

/// The functions that `user` passes on or stores, as they are or inside a closure.
pub(super) fn passed_on(program: &Program, user: FunctionId) -> HashSet<FunctionId> {
    let mut found = HashSet::new();
    program.function(user).ir.body.walk(&mut |expr| {
        for part in operands(expr) {
            if matches!(part.kind, Kind::Path(_) | Kind::Closure { .. }) {
                found.extend(program.named_in(part, user));
            }
        }
    });
    found
}

/// The arguments of a call, or the parts of a struct or a tuple.
pub fn operands(expr: &Expr) -> Vec<&Expr> {
    match &expr.kind {
        Kind::Struct { fields, .. } => fields.iter().map(|(_, value)| value).collect(),
        Kind::Tuple(parts) => parts.iter().collect(),
        _ => expr.call().into_iter().flat_map(|(_, arguments)| arguments).collect(),
    }
}

/// The functions in `called`, and those that they lead to in a few calls, nearest first.
pub fn through_wrappers(
    mut called: Vec<FunctionId>,
    callees: impl Fn(FunctionId) -> Vec<FunctionId>,
) -> Vec<FunctionId> {
    let mut seen: HashSet<_> = called.iter().copied().collect();
    let mut done = 0;
    for _ in 0..MOST_WRAPPERS {
        let next: Vec<_> = called[done..].iter().flat_map(|&id| callees(id)).collect();
        done = called.len();
        called.extend(next.into_iter().filter(|&id| seen.insert(id)));
    }
    called
}

/// The functions in `starts`, and all that they lead to.
pub fn reachable(program: &Program, starts: Vec<FunctionId>) -> HashSet<FunctionId> {
    let next = |id| program.named_in(&program.function(id).ir.body, id).into_iter();
    transitive_closure(starts, next).into_iter().collect()
}

/// The functions that may ever run. Where the source does not tell, a function counts as live.
pub(super) fn live(program: &Program, dispatchers: &[Dispatcher]) -> HashSet<FunctionId> {
    let mut uses: HashMap<_, Vec<_>> = HashMap::new();
    let mut users: HashMap<_, Vec<_>> = HashMap::new();
    for (id, _) in program.functions() {
        for used in possible_callees(program, id) {
            uses.entry(id).or_default().push(used);
            users.entry(used).or_default().push(id);
        }
    }
    // The dispatchers are taken to run, and so is whatever leads to them.
    let dispatching = dispatchers.iter().flat_map(Dispatcher::functions).collect();
    let mut roots =
        transitive_closure(dispatching, |id| users.get(&id).into_iter().flatten().copied());
    let in_macros: HashSet<_> = program.macros.iter().flat_map(|item| item.words).collect();
    for (id, function) in program.functions() {
        if is_entry_point(program, function) || in_macros.contains(&function.ir.name) {
            roots.push(id);
        }
    }
    transitive_closure(roots, |id| uses.get(&id).into_iter().flatten().copied())
        .into_iter()
        .collect()
}

/// Whether an attribute may register its item with code that is not in the source.
pub fn may_register(attribute: &Attribute) -> bool {
    !attribute.path.iter().any(|segment| INERT_ATTRIBUTES.contains(&segment.as_str()))
}

fn is_entry_point(program: &Program, function: &Function) -> bool {
    let is_in_a_library = program.crates[function.krate].library.is_some();
    function.ir.name == "main"
        || function.implements.is_some()
        || function.ir.attributes.iter().any(may_register)
        || is_in_a_library && !function.ir.is_private
}

/// Every function that a name in the body could mean.
fn possible_callees(program: &Program, id: FunctionId) -> Vec<FunctionId> {
    let mut found = Vec::new();
    program.function(id).ir.body.walk(&mut |expr| match &expr.kind {
        Kind::Method { name, .. } => found.extend(program.members_named(name)),
        Kind::Path(path) => match program.callees(expr, id) {
            resolved if resolved.is_empty() => found.extend(program.members_named(path.last())),
            resolved => found.extend(resolved),
        },
        _ => {}
    });
    found
}
