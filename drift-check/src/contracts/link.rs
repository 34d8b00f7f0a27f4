//! Links each route to the action that it serves: the one annotated on its arm, else one on the
//! handler that it calls, else the one of its name.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};

use super::Actions;
use super::marks::Ignored;
use super::pairing::Pairing;
use super::reach;
use crate::frontends::{Dispatcher, Name, Route};
use crate::resolve::{FunctionId, Program};

pub enum Link {
    /// The route serves these actions. There are several if they exist under different `cfg`s, or
    /// are entries of rival lists.
    Serves(Vec<usize>),
    /// The route leads to this action's handler, under a name that cannot be compared with the
    /// action's.
    Unverified(usize),
    /// The route has the name of the `named` actions, but it leads to the `reached` one, or another
    /// arm calls their handler in its place.
    Miswired { named: Vec<usize>, reached: Option<usize> },
    /// No action has the route's name. It may lead to the handler of this one.
    Undescribed(Option<usize>),
    /// The only entry of the route's name is this one, which belongs to another server's list.
    Unpaired(usize),
    /// The dispatcher's `ignore` lists the name, or the route hands over to another dispatcher.
    Ignored,
}

impl Link {
    /// The actions whose names the route takes.
    pub fn takes(&self) -> &[usize] {
        match self {
            Link::Serves(actions) | Link::Miswired { named: actions, .. } => actions,
            Link::Unverified(action) => std::slice::from_ref(action),
            Link::Undescribed(_) | Link::Unpaired(_) | Link::Ignored => &[],
        }
    }
}

pub(super) struct Linker<'l, 'a> {
    program: &'l Program<'a>,
    actions: &'l Actions<'a>,
    dispatchers: &'l [Dispatcher<'a>],
    pairing: &'l Pairing<'l, 'a>,
    dispatching: HashSet<FunctionId>,
    /// For each action, the dispatcher that reaches it directly. Others may take it by name only if
    /// they can share it.
    owners: Vec<Option<usize>>,
}

/// What is worked out once for all the routes of a dispatcher.
struct Siblings<'l, 'a> {
    index: usize,
    dispatcher: &'l Dispatcher<'a>,
    ignored: Ignored,
    /// For each function, the names of the routes that call it.
    callers: HashMap<FunctionId, Vec<&'l Name>>,
    /// Like `callers`, but counting calls through wrappers.
    indirect_callers: OnceCell<HashMap<FunctionId, Vec<&'l Name>>>,
}

impl<'l, 'a> Linker<'l, 'a> {
    pub fn new(
        program: &'l Program<'a>,
        actions: &'l Actions<'a>,
        dispatchers: &'l [Dispatcher<'a>],
        pairing: &'l Pairing<'l, 'a>,
    ) -> Linker<'l, 'a> {
        let mut owners = vec![None; actions.all.len()];
        for (index, dispatcher) in dispatchers.iter().enumerate() {
            for route in &dispatcher.routes {
                for action in actions.reached_by(route) {
                    if actions.all[action].has_name(&route.label.name) {
                        owners[action] = Some(index);
                    }
                }
            }
        }
        let dispatching = dispatchers.iter().map(|dispatcher| dispatcher.function).collect();
        Linker { program, actions, dispatchers, pairing, dispatching, owners }
    }

    /// The link of each route of a dispatcher.
    pub fn links(&self, index: usize) -> Vec<Link> {
        let dispatcher = &self.dispatchers[index];
        let siblings = Siblings {
            index,
            dispatcher,
            ignored: Ignored::of(self.program, dispatcher),
            callers: callers(dispatcher, |route| route.calls.clone()),
            indirect_callers: OnceCell::new(),
        };
        dispatcher.routes.iter().map(|route| self.link(route, &siblings)).collect()
    }

    fn link(&self, route: &Route<'a>, siblings: &Siblings<'l, 'a>) -> Link {
        let name = &route.label.name;
        let (on_arms, reached) = (self.actions.on_arms_of(route), self.actions.reached_by(route));
        if let Some(actions) = self.covered(name, &on_arms).or(self.covered(name, &reached)) {
            return Link::Serves(actions);
        }
        let is_another_dispatcher =
            |id: &FunctionId| *id != siblings.dispatcher.function && self.dispatching.contains(id);
        let hands_over = route.calls.iter().any(is_another_dispatcher);
        let is_listed = !siblings.ignored.listing(self.program, &route.label).is_empty();
        if is_listed || hands_over && !name.is_exact() {
            return Link::Ignored;
        }
        let is_free = |action: usize| self.owners[action].is_none_or(|it| it == siblings.index);
        let named = self.pairing.by_name(siblings.index, route, &is_free);
        if on_arms.is_empty()
            && let Some(link) = self.link_through_wrappers(route, &named, &reached, siblings)
        {
            return link;
        }
        match (reached.first().copied(), named.is_empty()) {
            (None, false) => Link::Serves(named),
            (reached, false) => Link::Miswired { named, reached },
            (None, true) if hands_over => Link::Ignored,
            (None, true) => Link::Undescribed(None),
            (Some(action), true) if is_comparable(name, &self.actions.all[action].name) => {
                Link::Undescribed(Some(action))
            }
            // An annotation on an arm that has no name of its own is how the user supplies one.
            (Some(_), true) if !on_arms.is_empty() && !name.is_exact() => Link::Serves(on_arms),
            (Some(action), true) => Link::Unverified(action),
        }
    }

    /// Links a route by what it calls through wrappers. Reaching its own handler that way outweighs
    /// a direct call to another action's handler, which may be just a helper.
    fn link_through_wrappers(
        &self,
        route: &Route<'a>,
        named: &[usize],
        reached: &[usize],
        siblings: &Siblings<'l, 'a>,
    ) -> Option<Link> {
        let name = &route.label.name;
        let own_handler = named.iter().find_map(|&action| self.actions.all[action].handler())?;
        let wrapped = self.actions.on_handlers(&self.called_through_wrappers(route));
        if let Some(actions) = self.covered(name, &wrapped) {
            return Some(Link::Serves(actions));
        }
        let callers = match wrapped.is_empty() {
            true => &siblings.callers,
            false => siblings.indirect_callers.get_or_init(|| {
                callers(siblings.dispatcher, |other| self.called_through_wrappers(other))
            }),
        };
        let is_run_by_another = callers.get(&own_handler)?.iter().any(|&other| other != name);
        (reached.is_empty() && is_run_by_another)
            .then(|| Link::Miswired { named: named.to_vec(), reached: wrapped.first().copied() })
    }

    /// Those of `actions` that an arm for `name` takes, or `None` if there are none.
    fn covered(&self, name: &Name, actions: &[usize]) -> Option<Vec<usize>> {
        let is_covered =
            |action: &usize| self.actions.all[*action].names().any(|it| name.covers(it));
        let covered: Vec<_> = actions.iter().copied().filter(is_covered).collect();
        (!covered.is_empty()).then_some(covered)
    }

    fn called_through_wrappers(&self, route: &Route<'a>) -> Vec<FunctionId> {
        reach::through_wrappers(route.calls.clone(), |id| {
            let ir = self.program.function(id).ir;
            let is_wrapper = ir.annotations.is_empty() && !self.dispatching.contains(&id);
            if is_wrapper { self.program.named_in(&ir.body, id) } else { Vec::new() }
        })
    }
}

fn callers<'l, 'a>(
    dispatcher: &'l Dispatcher<'a>,
    callees: impl Fn(&Route<'a>) -> Vec<FunctionId>,
) -> HashMap<FunctionId, Vec<&'l Name>> {
    let mut callers: HashMap<_, Vec<_>> = HashMap::new();
    for route in &dispatcher.routes {
        for callee in callees(route) {
            callers.entry(callee).or_default().push(&route.label.name);
        }
    }
    callers
}

fn is_comparable(arm: &Name, action: &Name) -> bool {
    matches!(
        (arm, action),
        (Name::Text(_) | Name::Prefix(_), Name::Text(_)) | (Name::Foreign(_), Name::Foreign(_))
    )
}
