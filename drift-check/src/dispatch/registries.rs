//! A trait that each tool implements, with one method for its name and one to run it. Whatever holds
//! such values is a table that needs no match.

use std::collections::BTreeMap;

use super::{Branch, Dispatcher, Finder, Key, Label, Name, Route};
use crate::program::{Function, FunctionId};

const RUNNERS: &[&str] = &["execute", "call", "run", "invoke", "handle"];

impl<'a> Finder<'_, 'a> {
    /// One dispatcher for each such trait that serves a known name or an annotated handler.
    pub fn registries(&self) -> Vec<Dispatcher<'a>> {
        let mut traits: BTreeMap<_, Vec<Route>> = BTreeMap::new();
        for (id, function) in self.program.functions().filter(|&(id, function)| {
            function.ir.name == "name" && self.program.package_of(id).is_checked
        }) {
            if let (Some(implemented), Some(route)) =
                (function.implements, self.self_named(id, function))
            {
                traits.entry((function.krate, implemented.last())).or_default().push(route);
            }
        }
        let is_known = |route: &Route| {
            self.hints.handlers.contains_key(&route.calls[0])
                || self.hints.handlers.is_empty() && self.hints.names.contains(&route.label.name)
        };
        let dispatcher = |routes: Vec<Route<'a>>| Dispatcher {
            function: routes[0].branch.function,
            key: Key::OTHER,
            routes,
            branches: Vec::new(),
            fallback: None,
            parts: Vec::new(),
            is_registry: true,
        };
        traits.into_values().filter(|routes| routes.iter().any(is_known)).map(dispatcher).collect()
    }

    fn self_named(&self, id: FunctionId, function: &Function<'a>) -> Option<Route<'a>> {
        let body = function.ir.body.tail();
        let label = Label {
            name: Name::Text(self.program.text(body, id)?),
            at: body.at,
            qualifiers: Vec::new(),
        };
        let implemented =
            |method: FunctionId| self.program.function(method).implements.map(|path| path.last());
        let owner = function.owner?;
        let runner = RUNNERS
            .iter()
            .flat_map(|name| self.program.members(owner, name))
            .find(|&method| implemented(method) == implemented(id))?;
        let cfg = function.cfg.clone();
        let branch = Branch {
            function: id,
            at: body.at,
            body,
            arm: None,
            labels: vec![label.clone()],
            variants: Vec::new(),
            cfg: cfg.clone(),
            is_guarded: false,
        };
        Some(Route {
            label,
            branch,
            parser: None,
            derived: None,
            calls: vec![runner],
            is_entry: true,
            cfg,
            unreachable: None,
        })
    }
}
