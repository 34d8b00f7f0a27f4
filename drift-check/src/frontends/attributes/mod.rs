//! The frontend for tools that another crate's attribute macro makes. The macro writes both the
//! entry in the list and the dispatch, so each tool gives a [`Tool`] and a [`Route`] at once.

mod functions;
mod structs;

use std::collections::{BTreeMap, HashSet};
use std::sync::LazyLock;

use super::{Branch, Dispatcher, Finder, Label, Name, Route};
use crate::ir::{Attribute, Expr, Kind};
use crate::lists::Tool;
use crate::resolve::FunctionId;
use crate::shape::Partial;
use crate::source::Span;

/// A placeholder for the body of a branch that only the macro writes.
static UNWRITTEN: LazyLock<Expr> =
    LazyLock::new(|| Expr { kind: Kind::Block(Vec::new()), at: Span::default() });

struct Generated<'a> {
    tool: Tool<'a>,
    route: Route<'a>,
    /// The attribute, as `--explain` names it.
    maker: &'a str,
    /// Whether the user's own match may dispatch the tool, in which case `route` is not needed.
    may_have_an_arm: bool,
}

/// The attribute that describes a tool. The different crates' macros use the same keys.
#[derive(Clone, Copy)]
struct Keys<'a> {
    attribute: &'a Attribute,
    /// The function in whose scope the attribute's constants are resolved.
    within: FunctionId,
}

impl<'a> Finder<'_, 'a> {
    pub(super) fn function_tools(&self) -> Vec<Tool<'a>> {
        self.of_functions().map(|generated| generated.tool).collect()
    }

    pub(super) fn struct_tools(&self) -> Vec<Tool<'a>> {
        self.of_structs().into_iter().map(|generated| generated.tool).collect()
    }

    /// One dispatcher for the tools of each type, and one for the free functions of each crate.
    pub(super) fn generated_dispatchers(&self, others: &[Dispatcher<'a>]) -> Vec<Dispatcher<'a>> {
        let taken: HashSet<_> = others.iter().flat_map(Dispatcher::names).collect();
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for Generated { route, maker, may_have_an_arm, .. } in
            self.of_functions().chain(self.of_structs())
        {
            let function = self.program.function(route.branch.function);
            let owner = function.owner.filter(|_| !may_have_an_arm);
            if !(may_have_an_arm && taken.contains(&route.label.name)) {
                groups.entry((function.krate, owner, maker)).or_default().push(route);
            }
        }
        let dispatcher = |((_, _, maker), routes)| {
            let reason =
                format!("`#[{maker}]` makes both the entry and the dispatch of each tool.");
            Some(Dispatcher { is_generated: true, ..Dispatcher::registry(routes, reason)? })
        };
        groups.into_iter().filter_map(dispatcher).collect()
    }

    fn of_functions(&self) -> impl Iterator<Item = Generated<'a>> {
        self.checked_functions().filter_map(|id| self.of_function(id))
    }

    /// The list entry that an attribute describes. `name` and `docs` are used if it has no `name`
    /// or `description` key.
    fn described(
        &self,
        keys: Keys<'a>,
        name: &str,
        docs: &str,
        schema: Partial,
    ) -> Option<Tool<'a>> {
        let Keys { attribute, within } = keys;
        let text = |expr| self.value_of(expr, within).text().map(str::to_owned);
        let name = attribute.value_of("name").map_or(Some(name.to_owned()), text)?;
        let bare = attribute.arguments.iter().find(|own| own.path.is_empty());
        let description =
            attribute.value_of("description").or(bare.and_then(|own| own.value.as_ref()));
        let description =
            description.map_or(Some(docs.to_owned()), text).map_or(Partial::Unknown, Partial::Text);
        let hints = attribute.argument("annotations").unwrap_or(attribute);
        let hint = |key| match &hints.value_of(key)?.kind {
            Kind::Literal(value) => value.as_bool(),
            _ => None,
        };
        Some(Tool {
            title: attribute.value_of("title").or(hints.value_of("title")).and_then(text),
            read_only: hint("read_only_hint"),
            destructive: hint("destructive_hint"),
            idempotent: hint("idempotent_hint"),
            open_world: hint("open_world_hint"),
            at: attribute.value_of("name").map_or(attribute.at, |name| name.at),
            definition: Some((within, &UNWRITTEN)),
            ..Tool::from_parts(&name, description.clone(), schema)
                .or_else(|| Tool::from_parts(&name, description, Partial::Unknown))?
        })
    }

    fn generated_route(
        &self,
        tool: &Tool,
        function: FunctionId,
        calls: Vec<FunctionId>,
    ) -> Route<'a> {
        let branch = Branch::new(function, &UNWRITTEN, self.program.function(function).cfg.clone());
        Route::entry(Label::new(Name::Text(tool.name.clone()), tool.at), branch, calls)
    }
}

fn find<'a>(attributes: &'a [Attribute], names: &[&str]) -> Option<&'a Attribute> {
    attributes.iter().find(|attribute| names.contains(&attribute.name()))
}
