//! Described names that some outer layer takes before they get to a dispatcher.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};

use super::body::works;
use super::survey::Site;
use super::{Branch, Dispatcher, Finder, Name, rejects};
use crate::ir::{BinaryOp, Kind};
use crate::source::Span;

/// Its answers take a survey of the whole program, so they are worked out only when asked for.
pub struct Elsewhere<'w, 'a> {
    finder: &'w Finder<'w, 'a>,
    dispatchers: &'w [Dispatcher<'a>],
    renamed: OnceCell<HashMap<Name, Span>>,
    answered: OnceCell<HashMap<Name, Span>>,
}

impl<'w, 'a> Elsewhere<'w, 'a> {
    pub fn new(finder: &'w Finder<'w, 'a>, dispatchers: &'w [Dispatcher<'a>]) -> Elsewhere<'w, 'a> {
        Elsewhere { finder, dispatchers, renamed: OnceCell::new(), answered: OnceCell::new() }
    }

    /// Where the name is turned into one that has an arm: `"ls" => "list"`.
    pub fn renames(&self, name: &Name) -> Option<Span> {
        self.renamed.get_or_init(|| self.finder.renamed(self.dispatchers)).get(name).copied()
    }

    /// Where other code picks the name out, and may serve it.
    pub fn answers(&self, name: &Name) -> Option<Span> {
        self.answered.get_or_init(|| self.finder.answered(self.dispatchers)).get(name).copied()
    }
}

impl<'a> Finder<'_, 'a> {
    fn renamed(&self, dispatchers: &[Dispatcher<'a>]) -> HashMap<Name, Span> {
        let routes = dispatchers.iter().flat_map(|dispatcher| &dispatcher.routes);
        let served: HashSet<_> = routes.map(|route| &route.label.name).collect();
        self.taken(dispatchers, |_, branch| {
            let mut result = branch.body.tail();
            while let Kind::Return(Some(inner)) | Kind::Assign(_, inner) = &result.kind {
                result = inner;
            }
            let result = match (&result.kind, result.call()) {
                (Kind::Tuple(parts), _) => parts.first().unwrap_or(result),
                (_, Some(("Some" | "Ok", [inner]))) => inner,
                _ => result,
            };
            Name::of(self.program, result, branch.function).is_some_and(|new| {
                served.contains(&new) && branch.labels.iter().all(|label| label.name != new)
            })
        })
    }

    fn answered(&self, dispatchers: &[Dispatcher<'a>]) -> HashMap<Name, Span> {
        let mut taken = self.taken(dispatchers, |site, branch| {
            works(branch.body)
                && !rejects(branch.body)
                && !self.only_describes(branch.function)
                && self.uses_arguments(site, branch)
        });
        // `if name != "batch" { return .. }` and `calls.find(|call| call.name == "stop")` have no branch.
        for (id, function) in self.program.functions().filter(|&(id, _)| !self.only_describes(id)) {
            function.ir.body.walk(&mut |expr| {
                if let Kind::Binary(BinaryOp::Equal | BinaryOp::NotEqual, _, other) = &expr.kind
                    && let Some(name) = Name::of(self.program, other, id)
                {
                    taken.entry(name).or_insert(other.at);
                }
            });
        }
        taken
    }

    fn taken(
        &self,
        dispatchers: &[Dispatcher<'a>],
        serves: impl Fn(&Site<'a>, &Branch<'a>) -> bool,
    ) -> HashMap<Name, Span> {
        let routes = dispatchers.iter().flat_map(|dispatcher| &dispatcher.routes);
        let own: HashSet<_> = routes.map(|route| route.label.at).collect();
        let mut taken = HashMap::new();
        for (function, _) in self.program.functions() {
            for site in &self.survey(function).sites {
                for branch in &site.branches {
                    let labels = branch.labels.iter().filter(|label| {
                        self.hints.names.contains(&label.name)
                            && !own.contains(&label.at)
                            && serves(site, branch)
                    });
                    labels
                        .for_each(|label| _ = taken.entry(label.name.clone()).or_insert(label.at));
                }
            }
        }
        taken
    }
}
