//! Decides which of several actions with one name belongs to a dispatcher.
//!
//! A program may describe a tool once for each provider, briefly and in full, or for each of two
//! servers. Entries that no evidence tells apart stay together, as rivals.

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeSet, HashMap, HashSet};

use super::mentions::Role;
use super::{Actions, Elsewhere, Holder, Link, Reads, reach};
use crate::frontends::{Dispatcher, Name, Route};
use crate::guess::names::{self, LIST_AND_CALL_METHODS, LIST_REQUEST};
use crate::resolve::{FunctionId, Program};
use crate::source::Span;

/// An action's score by each kind of evidence, strongest first, with the words that `--explain`
/// uses for it.
type Fit = [(usize, &'static str); 9];

pub(super) struct Pairing<'p, 'a> {
    program: &'p Program<'a>,
    actions: &'p Actions<'a>,
    dispatchers: &'p [Dispatcher<'a>],
    elsewhere: &'p Elsewhere<'p, 'a>,
    /// The names that each dispatcher takes.
    names: Vec<HashSet<&'p Name>>,
    servers: OnceCell<Vec<Server>>,
    /// A cache of whether a dispatcher takes most of the names that a function lists.
    agreement: RefCell<HashMap<(usize, FunctionId), bool>>,
    /// For each dispatcher, the evidence that has decided between actions.
    decisive: RefCell<Vec<BTreeSet<&'static str>>>,
}

/// Code that answers both the request for the list and the call of a tool.
struct Server {
    lists_with: HashSet<FunctionId>,
    calls_with: HashSet<FunctionId>,
}

impl<'p, 'a> Pairing<'p, 'a> {
    pub fn new(
        program: &'p Program<'a>,
        actions: &'p Actions<'a>,
        dispatchers: &'p [Dispatcher<'a>],
        elsewhere: &'p Elsewhere<'p, 'a>,
    ) -> Pairing<'p, 'a> {
        let names = |it: &'p Dispatcher| it.routes.iter().map(|route| &route.label.name).collect();
        Pairing {
            program,
            actions,
            dispatchers,
            elsewhere,
            names: dispatchers.iter().map(names).collect(),
            servers: OnceCell::new(),
            agreement: RefCell::default(),
            decisive: RefCell::new(vec![BTreeSet::new(); dispatchers.len()]),
        }
    }

    /// The actions of the route's name that fit its dispatcher best.
    /// An action is free unless another dispatcher calls its handler.
    pub fn by_name(
        &self,
        dispatcher: usize,
        route: &Route<'a>,
        is_free: &dyn Fn(usize) -> bool,
    ) -> Vec<usize> {
        let name = &route.label.name;
        let mut candidates = if name.is_exact() { self.actions.named(name) } else { &[] }.to_vec();
        candidates.retain(|&action| self.is_within_reach(route, action, is_free(action)));
        if candidates.len() < 2 {
            return candidates;
        }
        let fit = |&action: &usize| self.fit(dispatcher, route, action, is_free(action));
        let fits: Vec<_> = candidates.iter().map(fit).collect();
        let best = fits.iter().max();
        let mut fittest = Vec::new();
        for (action, fit) in candidates.into_iter().zip(&fits) {
            match best.into_iter().flatten().zip(fit).find(|(best, own)| best != own) {
                Some((&(_, why), _)) => _ = self.decisive.borrow_mut()[dispatcher].insert(why),
                None => fittest.push(action),
            }
        }
        fittest
    }

    /// Of rival entries, drops those that describe none of the keys that are read, if another does.
    pub fn narrow_by_keys(&self, dispatcher: usize, link: &mut Link, reads: &Reads) {
        let Link::Serves(rivals) = link else { return };
        let shares_a_key = |action: &usize| {
            let action = &self.actions.all[*action];
            action.holder != Holder::List
                || action.declared.params.iter().any(|param| reads.get(&param.name).is_some())
        };
        if rivals.iter().any(shares_a_key) && !rivals.iter().all(shares_a_key) {
            rivals.retain(shares_a_key);
            self.decisive.borrow_mut()[dispatcher].insert("describes keys that the arm reads");
        }
    }

    /// Unlinks the routes whose entry belongs to another server. Two servers in one program may
    /// share a few names by chance, and an entry then goes to the one that is nearer in the file
    /// tree.
    pub fn unpair(&self, links: &mut [Vec<Link>]) {
        let mut takers = vec![Vec::new(); self.actions.all.len()];
        for (dispatcher, links) in links.iter().enumerate() {
            for (route, link) in links.iter().enumerate() {
                link.takes().iter().for_each(|&action| takers[action].push((dispatcher, route)));
            }
        }
        let mut are_apart = HashMap::new();
        for (index, (action, takers)) in self.actions.all.iter().zip(&takers).enumerate() {
            let nearness = |&&(dispatcher, route): &&(usize, usize)| {
                self.shared_path(self.dispatchers[dispatcher].routes[route].label.at, action.at)
            };
            let listed =
                takers.iter().filter(|_| action.holder == Holder::List && takers.len() > 1);
            let Some(nearest) = listed.max_by_key(nearness) else { continue };
            for &(own, route) in takers.iter().filter(|it| nearness(it) < nearness(&nearest)) {
                let compare = || self.is_another_server(own, nearest.0);
                if *are_apart.entry((own, nearest.0)).or_insert_with(compare) {
                    links[own][route] = Link::Unpaired(index);
                }
            }
        }
    }

    /// For each dispatcher, the evidence that chose between actions, worded to follow "the one
    /// that".
    pub fn into_evidence(self) -> Vec<BTreeSet<&'static str>> {
        self.decisive.into_inner()
    }

    fn is_another_server(&self, own: usize, other: usize) -> bool {
        let shared = self.names[own].intersection(&self.names[other]).count();
        names::is_another_server(shared, self.names[own].len())
    }

    fn is_within_reach(&self, route: &Route<'a>, action: usize, is_free: bool) -> bool {
        let here = self.program.function(route.branch.function);
        let there = self.program.function(self.actions.all[action].function);
        let is_visible = self.program.links(here.krate, there.krate)
            || self.program.links(there.krate, here.krate);
        let may_be_shared = match (here.owner, there.owner) {
            (Some(own), Some(other)) => own == other,
            _ => self.is_in_namespace(route, action),
        };
        is_visible && (is_free || may_be_shared)
    }

    /// Whether the action is in the namespace that the dispatcher's mark gives, if it gives one.
    fn is_in_namespace(&self, route: &Route<'a>, action: usize) -> bool {
        let function = route.branch.function;
        let mark = self.program.function(function).ir.mark.as_ref();
        let namespace =
            mark.and_then(|it| Name::of(self.program, it.namespace.as_ref()?, function));
        namespace.is_none() || self.actions.all[action].namespace == namespace
    }

    fn fit(&self, dispatcher: usize, route: &Route<'a>, index: usize, is_free: bool) -> Fit {
        let action = &self.actions.all[index];
        let here = self.program.function(route.branch.function);
        let there = self.program.function(action.function);
        let is_listed = action.holder == Holder::List;
        let is_advertised = is_listed && self.is_advertised(dispatcher, action.function);
        let agrees = is_listed && self.takes_most_of(dispatcher, action.function);
        [
            (self.is_in_namespace(route, index).into(), "is in its namespace"),
            (is_free.into(), "no other dispatcher calls"),
            (self.is_made_with(dispatcher, route, index).into(), "the same attribute makes"),
            (is_advertised.into(), "its server gives for `tools/list`"),
            ((here.owner.is_some() && there.owner == here.owner).into(), "is on the same type"),
            ((here.krate == there.krate).into(), "is in the same crate"),
            (self.shared_path(here.ir.at, action.at), "is in the nearest file"),
            (here.is_beside(there).into(), "is in the same module"),
            (agrees.into(), "is in a list of which it takes most names"),
        ]
    }

    /// Whether one macro writes both the route and the entry.
    fn is_made_with(&self, dispatcher: usize, route: &Route<'a>, action: usize) -> bool {
        self.dispatchers[dispatcher].is_generated && self.actions.all[action].at == route.label.at
    }

    fn takes_most_of(&self, dispatcher: usize, list: FunctionId) -> bool {
        *self.agreement.borrow_mut().entry((dispatcher, list)).or_insert_with(|| {
            let entries = self.actions.listed_in(list);
            let is_taken =
                |it: &&usize| self.names[dispatcher].contains(&self.actions.all[**it].name);
            names::is_mostly_served(entries.iter().filter(is_taken).count(), entries.len())
        })
    }

    fn is_advertised(&self, dispatcher: usize, list: FunctionId) -> bool {
        self.servers.get_or_init(|| self.find_servers()).iter().any(|server| {
            server.lists_with.contains(&list)
                && server.calls_with.contains(&self.dispatchers[dispatcher].function)
        })
    }

    fn find_servers(&self) -> Vec<Server> {
        let program = self.program;
        let mut servers = Vec::new();
        for mention in self.elsewhere.mentions(LIST_REQUEST) {
            if let (Role::Selects(Some(branch)), Some(id)) = (mention.role, mention.function) {
                let mut lists_with = reach::reachable(program, program.named_in(branch, id));
                // The branch may hold the list itself.
                lists_with.insert(id);
                servers
                    .push(Server { lists_with, calls_with: reach::reachable(program, vec![id]) });
            }
        }
        for (list, call) in LIST_AND_CALL_METHODS {
            for &id in program.members_named(list) {
                let method = program.function(id);
                let Some(owner) = method.implements.and(method.owner) else { continue };
                servers.push(Server {
                    lists_with: reach::reachable(program, vec![id]),
                    calls_with: reach::reachable(program, program.members(owner, call)),
                });
            }
        }
        servers
    }

    /// How many leading components the paths of two spans' files share.
    fn shared_path(&self, a: Span, b: Span) -> usize {
        let (a, b) = (self.program.sources.file(a.file), self.program.sources.file(b.file));
        a.path.components().zip(b.path.components()).take_while(|(a, b)| a == b).count()
    }
}
