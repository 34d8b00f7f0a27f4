//! Which action each route serves: the one on its arm, else one on the handler that it calls, else
//! the one of its name.

use std::collections::{HashMap, HashSet};

use crate::contracts::Reads;
use crate::contracts::{Actions, Holder};
use crate::frontends::{Dispatcher, Elsewhere, Finder, Name, Route};
use crate::resolve::{FunctionId, Program};
use crate::source::Span;

/// How many wrappers may stand between an arm and its handler.
const DEEPEST: usize = 3;

pub enum Link {
    /// More than one if they exist under different `cfg`s.
    Serves(Vec<usize>),
    /// It leads to this action's handler, under a name that cannot be compared with the action's.
    Unverified(usize),
    /// Its name is that of the `named` actions, but it leads to the `reached` one, or has left its own
    /// handler to another arm.
    Miswired { named: Vec<usize>, reached: Option<usize> },
    /// No action has its name. It may lead to the handler of one.
    Undescribed(Option<usize>),
    /// The one entry of its name is in the list of another dispatcher, which has other names.
    Unpaired(usize),
    /// The dispatcher's `ignore` lists it, or it hands over to another dispatcher.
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

pub struct Wiring<'w, 'a> {
    pub program: &'w Program<'a>,
    pub actions: &'w Actions<'a>,
    pub dispatchers: &'w [Dispatcher<'a>],
    pub elsewhere: Elsewhere<'w, 'a>,
    /// For each dispatcher, the link of each route.
    pub links: Vec<Vec<Link>>,
    /// For each dispatcher, what each route reads.
    pub reads: Vec<Vec<Reads>>,
}

impl<'w, 'a> Wiring<'w, 'a> {
    pub fn new(
        finder: &'w Finder<'w, 'a>,
        actions: &'w Actions<'a>,
        dispatchers: &'w [Dispatcher<'a>],
    ) -> Wiring<'w, 'a> {
        let (program, elsewhere) = (finder.program, Elsewhere::new(finder, dispatchers));
        let mut wiring = Wiring {
            program,
            actions,
            dispatchers,
            elsewhere,
            links: Vec::new(),
            reads: Vec::new(),
        };
        // An action that some arm reaches directly is not there for another dispatcher to take by name.
        let mut claimed = vec![None; actions.all.len()];
        for (index, dispatcher) in dispatchers.iter().enumerate() {
            for route in &dispatcher.routes {
                wiring
                    .reached(route)
                    .into_iter()
                    .filter(|&action| actions.all[action].has_name(&route.label.name))
                    .for_each(|action| claimed[action] = Some(index));
            }
        }
        let links = |(index, dispatcher): (usize, &Dispatcher<'a>)| {
            let is_free = |action: usize| claimed[action].is_none_or(|owner| owner == index);
            dispatcher.routes.iter().map(|route| wiring.link(dispatcher, route, &is_free)).collect()
        };
        wiring.links = dispatchers.iter().enumerate().map(links).collect();
        wiring.unpair();
        let reads = |(dispatcher, links): (&Dispatcher<'a>, &Vec<Link>)| {
            let params = |link: &Link| {
                link.takes()
                    .iter()
                    .flat_map(|&action| &actions.all[action].declared.params)
                    .map(|param| param.name.as_str())
                    .collect()
            };
            Reads::of(program, dispatcher, &links.iter().map(params).collect::<Vec<_>>())
        };
        wiring.reads = dispatchers.iter().zip(&wiring.links).map(reads).collect();
        wiring
    }

    /// Two servers in one program may share a few names by chance. An entry of a list then belongs
    /// to the nearer one.
    fn unpair(&mut self) {
        let mut takers: HashMap<usize, Vec<(usize, usize)>> = HashMap::new();
        for (dispatcher, links) in self.links.iter().enumerate() {
            for (route, link) in links.iter().enumerate() {
                let listed = link
                    .takes()
                    .iter()
                    .filter(|&&action| self.actions.all[action].holder == Holder::List);
                listed.for_each(|&action| {
                    takers.entry(action).or_default().push((dispatcher, route))
                });
            }
        }
        let names = |dispatcher: &'w Dispatcher| {
            dispatcher.routes.iter().map(|route| &route.label.name).collect()
        };
        let names: Vec<HashSet<_>> = self.dispatchers.iter().map(names).collect();
        let mut unpaired = Vec::new();
        for (action, takers) in takers {
            let nearness = |(dispatcher, route): (usize, usize)| {
                self.shared_path(
                    self.dispatchers[dispatcher].routes[route].label.at,
                    self.actions.all[action].at,
                )
            };
            let is_outdone = |own: &(usize, usize), other: &(usize, usize)| {
                nearness(*other) > nearness(*own)
                    && names[own.0].intersection(&names[other.0]).count() * 4
                        <= names[own.0].len() * 3
            };
            let outdone =
                takers.iter().filter(|own| takers.iter().any(|other| is_outdone(own, other)));
            unpaired.extend(outdone.map(|&taker| (action, taker)));
        }
        unpaired.sort_unstable();
        for (action, (dispatcher, route)) in unpaired {
            self.links[dispatcher][route] = Link::Unpaired(action);
        }
    }

    /// The keys that the dispatcher's marks say are not parameters.
    pub fn envelope(&self, dispatcher: &Dispatcher) -> HashSet<String> {
        let keys = |function| {
            self.program
                .function(function)
                .ir
                .mark
                .iter()
                .flat_map(|mark| &mark.envelope)
                .filter_map(move |key| self.program.text(key, function))
        };
        dispatcher.functions().flat_map(keys).collect()
    }

    pub fn routes(&self) -> impl Iterator<Item = (&'w Dispatcher<'a>, &'w Route<'a>, &Link)> {
        let per_dispatcher = self.dispatchers.iter().zip(&self.links);
        per_dispatcher.flat_map(|(dispatcher, links)| {
            dispatcher.routes.iter().zip(links).map(move |(route, link)| (dispatcher, route, link))
        })
    }

    /// Whether arms and tools differ throughout in case or in `_` alone, as they do when the name
    /// is converted before the match.
    pub fn is_respelled(&self, name: &Name) -> bool {
        let plain = |name: &Name| name.to_string().replace(['_', '-'], "").to_lowercase();
        let listed: HashSet<_> = self
            .actions
            .all
            .iter()
            .filter(|action| action.holder == Holder::List)
            .map(|action| plain(&action.name))
            .collect();
        let twins: Vec<_> = self
            .routes()
            .filter(|(_, route, link)| {
                matches!(link, Link::Undescribed(_)) && listed.contains(&plain(&route.label.name))
            })
            .map(|(_, route, _)| plain(&route.label.name))
            .collect();
        twins.len() > 1 && twins.len() * 2 > listed.len() && twins.contains(&plain(name))
    }

    fn on_arms(&self, route: &Route) -> Vec<usize> {
        let branches = [&route.branch].into_iter().chain(&route.parser);
        branches
            .flat_map(|branch| self.actions.held_by(Holder::Arm(branch.function, branch.at)))
            .copied()
            .collect()
    }

    fn on_handlers(&self, handlers: &[FunctionId]) -> Vec<usize> {
        handlers
            .iter()
            .flat_map(|&handler| self.actions.held_by(Holder::Handler(handler)))
            .copied()
            .collect()
    }

    fn reached(&self, route: &Route) -> Vec<usize> {
        [self.on_arms(route), self.on_handlers(&route.calls)].concat()
    }

    fn link(
        &self,
        dispatcher: &Dispatcher<'a>,
        route: &Route<'a>,
        is_free: &dyn Fn(usize) -> bool,
    ) -> Link {
        let name = &route.label.name;
        let covered = |actions: Vec<usize>| {
            let covered: Vec<_> = actions
                .into_iter()
                .filter(|&action| self.actions.all[action].names().any(|own| name.covers(own)))
                .collect();
            Some(covered).filter(|covered| !covered.is_empty())
        };
        let on_arms = self.on_arms(route);
        let reached = self.reached(route);
        if let Some(actions) = covered(on_arms.clone()).or_else(|| covered(reached.clone())) {
            return Link::Serves(actions);
        }
        let hands_over = route.calls.iter().any(|&id| {
            self.dispatchers.iter().any(|other| other.function == id && id != dispatcher.function)
        });
        if self.is_ignored(dispatcher, route) || hands_over && !name.is_exact() {
            return Link::Ignored;
        }
        let named = self.by_name(route, is_free);
        let own_handler = named.iter().find_map(|&action| {
            if let Holder::Handler(handler) = self.actions.all[action].holder {
                Some(handler)
            } else {
                None
            }
        });
        if let Some(own_handler) = own_handler.filter(|_| on_arms.is_empty()) {
            // Wrappers that lead to the route's own handler count for more than a helper beside them.
            let wrapped = self.on_handlers(&self.called_through_wrappers(route));
            let is_run_by_another = || {
                dispatcher.routes.iter().filter(|other| other.label.name != *name).any(|other| {
                    other.calls.contains(&own_handler)
                        || !wrapped.is_empty()
                            && self.called_through_wrappers(other).contains(&own_handler)
                })
            };
            match covered(wrapped.clone()) {
                Some(actions) => return Link::Serves(actions),
                None if reached.is_empty() && is_run_by_another() => {
                    return Link::Miswired { named, reached: wrapped.first().copied() };
                }
                None => {}
            }
        }
        let is_comparable = |action: usize| {
            matches!(
                (name, &self.actions.all[action].name),
                (Name::Text(_) | Name::Prefix(_), Name::Text(_))
                    | (Name::Foreign(_), Name::Foreign(_))
            )
        };
        match reached.first().copied() {
            Some(action) if named.is_empty() && !is_comparable(action) => {
                match on_arms.is_empty() || name.is_exact() {
                    true => Link::Unverified(action),
                    // An annotation on an arm that has no name of its own is how the user supplies one.
                    false => Link::Serves(on_arms),
                }
            }
            Some(action) if named.is_empty() => Link::Undescribed(Some(action)),
            reached @ Some(_) => Link::Miswired { named, reached },
            None if named.is_empty() && hands_over => Link::Ignored,
            None if named.is_empty() => Link::Undescribed(None),
            None => Link::Serves(named),
        }
    }

    fn called_through_wrappers(&self, route: &Route<'a>) -> Vec<FunctionId> {
        let mut called = route.calls.clone();
        let mut done = 0;
        for _ in 0..DEEPEST {
            let level = done..called.len();
            done = called.len();
            for index in level {
                let wrapper = called[index];
                let ir = self.program.function(wrapper).ir;
                if ir.annotations.is_empty()
                    && self.dispatchers.iter().all(|dispatcher| dispatcher.function != wrapper)
                {
                    ir.body.walk(&mut |expr| {
                        let new: Vec<_> = self
                            .program
                            .callees(expr, wrapper)
                            .into_iter()
                            .filter(|id| !called.contains(id))
                            .collect();
                        called.extend(new);
                    });
                }
            }
        }
        called
    }

    /// The actions of that name which fit the dispatcher best.
    fn by_name(&self, route: &Route<'a>, is_free: &dyn Fn(usize) -> bool) -> Vec<usize> {
        let (name, here) = (&route.label.name, self.program.function(route.branch.function));
        let namespace = here.ir.mark.as_ref().and_then(|mark| {
            Name::of(self.program, mark.namespace.as_ref()?, route.branch.function)
        });
        let closeness = |index: usize| {
            let action = &self.actions.all[index];
            let there = self.program.function(action.function);
            let is_beside = here.owner.is_some() && there.owner == here.owner;
            let is_of_another_type = here.owner.is_some() && there.owner.is_some() && !is_beside;
            let is_foreign_namespace = namespace.is_some() && action.namespace != namespace;
            // A list may have a short entry for a tool beside the full one.
            let listed_params =
                if action.holder == Holder::List { action.declared.params.len() } else { 0 };
            let is_visible = self.program.links(here.krate, there.krate)
                || self.program.links(there.krate, here.krate);
            (is_visible
                && (is_free(index) || is_beside || !is_foreign_namespace && !is_of_another_type))
                .then_some((
                    !is_foreign_namespace,
                    is_free(index),
                    is_beside,
                    here.krate == there.krate,
                    self.shared_path(here.ir.at, action.at),
                    here.is_beside(there),
                    listed_params,
                ))
        };
        let candidates = self.actions.named(name).iter().copied().filter(|_| name.is_exact());
        let best = candidates.clone().filter_map(closeness).max();
        candidates.filter(|&index| best.is_some() && closeness(index) == best).collect()
    }

    /// How many folders, and then the file, two places share.
    fn shared_path(&self, a: Span, b: Span) -> usize {
        let (a, b) = (self.program.sources.file(a.file), self.program.sources.file(b.file));
        a.path.components().zip(b.path.components()).take_while(|(a, b)| a == b).count()
    }

    fn is_ignored(&self, dispatcher: &Dispatcher<'a>, route: &Route<'a>) -> bool {
        let entries = |function| {
            self.program
                .function(function)
                .ir
                .mark
                .iter()
                .flat_map(|mark| &mark.ignore)
                .filter_map(move |entry| Name::of(self.program, entry, function))
        };
        dispatcher.functions().flat_map(entries).any(|entry| {
            match (&route.label.name, entry.text()) {
                (Name::Prefix(prefix), Some(entry)) => entry.trim_end_matches('*') == prefix,
                (Name::Unreadable, Some(entry)) => {
                    let file = self.program.sources.file(route.label.at.file);
                    file.text[file.range(route.label.at)].contains(entry)
                }
                (name, _) => *name == entry,
            }
        })
    }
}
