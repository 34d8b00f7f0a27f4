//! Handles a table that holds one handler under several names, which the handler tells apart with a
//! match of its own. That match becomes their dispatcher, or each name would seem to read the keys
//! of them all.

use std::collections::{BTreeMap, HashSet};

use crate::frontends::{Dispatcher, Finder, Name};
use crate::resolve::FunctionId;

impl<'a> Finder<'_, 'a> {
    pub(super) fn with_shared_handlers(
        &self,
        mut dispatchers: Vec<Dispatcher<'a>>,
    ) -> Vec<Dispatcher<'a>> {
        let known: HashSet<_> = dispatchers.iter().flat_map(Dispatcher::functions).collect();
        let mut inner_ones = Vec::new();
        for table in &mut dispatchers {
            let mut moved = HashSet::new();
            for (handler, names) in shared_handlers(table) {
                let Some(mut inner) = self.match_on(&names, handler) else { continue };
                moved.extend(inner.names().cloned());
                inner.guess = inner.guess.or(table.guess.clone());
                inner.reasons.push(format!(
                    "The table of `{}` holds it under several names, which it tells apart.",
                    self.name_of(table.function)
                ));
                inner_ones.extend((!known.contains(&handler)).then_some(inner));
            }
            table.routes.retain(|route| !route.is_entry || !moved.contains(&route.label.name));
        }
        dispatchers.retain(|dispatcher| !dispatcher.routes.is_empty());
        dispatchers.extend(inner_ones);
        dispatchers
    }

    /// The dispatch of these names in a function, if it has arms for two or more of them.
    fn match_on(&self, names: &HashSet<Name>, function: FunctionId) -> Option<Dispatcher<'a>> {
        let survey = self.survey(function);
        let sites = survey.sites.iter().filter(|site| !site.is_table()).map(|site| {
            let labels = site.branches.iter().flat_map(|branch| &branch.labels);
            (labels.filter(|label| names.contains(&label.name)).count(), site)
        });
        let (_, site) =
            sites.filter(|&(shared, _)| shared > 1).max_by_key(|&(shared, _)| shared)?;
        let mut dispatcher = self.assemble_around(site)?;
        dispatcher.routes.retain(|route| names.contains(&route.label.name));
        Some(dispatcher)
    }
}

fn shared_handlers(table: &Dispatcher) -> BTreeMap<FunctionId, HashSet<Name>> {
    let mut names = BTreeMap::<_, HashSet<_>>::new();
    for route in table.routes.iter().filter(|route| route.is_entry) {
        if let Some(&handler) = route.calls.first() {
            names.entry(handler).or_default().insert(route.label.name.clone());
        }
    }
    names.retain(|_, names| names.len() > 1);
    names
}
