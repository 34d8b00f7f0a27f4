//! Described names that some outer layer takes before they get to a dispatcher.

use std::collections::{HashMap, HashSet};

use super::body::works;
use super::survey::Site;
use super::{Branch, Dispatcher, Finder, Name, rejects};
use crate::ir::{BinaryOp, Kind};
use crate::source::Span;

impl<'a> Finder<'_, 'a> {
    /// The names with no arm that are turned into one with an arm: `"ls" => "list"`.
    pub fn renamed(&self, dispatchers: &[Dispatcher<'a>]) -> HashMap<Name, Span> {
        let routes = dispatchers.iter().flat_map(|dispatcher| &dispatcher.routes);
        let served: HashSet<_> = routes.map(|route| &route.label.name).collect();
        // This spares most checks a survey of the whole program.
        if self.hints.names.iter().all(|name| served.contains(name)) {
            return HashMap::new();
        }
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

    /// The names for which some other branch works on the arguments.
    pub fn answered(&self, dispatchers: &[Dispatcher<'a>]) -> HashMap<Name, Span> {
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
