//! Looks for code that may serve a name that no arm takes. If there is any, the orphan is not
//! proven.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};

use crate::contracts::{Action, Holder, Link, Wiring, reach};
use crate::frontends::{Label, Name};
use crate::guess::names::is_mostly_unserved;
use crate::ir::{Expr, Kind};
use crate::resolve::{FunctionId, TypeId};
use crate::source::Span;
use crate::verdict::Doubt;

/// A place, and how the code there may serve a name.
type Way = (Span, &'static str);

pub struct OtherWays<'o, 'w, 'a> {
    wiring: &'o Wiring<'w, 'a>,
    fallback: Option<Span>,
    /// The arms that take names which the source does not spell out.
    inexact: Vec<&'w Label>,
    /// The functions that an arm calls.
    called: HashSet<FunctionId>,
    /// The traits whose annotated methods a match or a table names one by one.
    wired_traits: HashSet<&'a str>,
    /// The functions whose lists have few names with an arm.
    mostly_unserved: HashSet<FunctionId>,
    entries_by_type: HashMap<TypeId, usize>,
    /// The names of the functions that any code but a dispatcher calls or names.
    mentioned: OnceCell<HashSet<&'a str>>,
}

impl<'o, 'w, 'a> OtherWays<'o, 'w, 'a> {
    pub fn new(wiring: &'o Wiring<'w, 'a>) -> OtherWays<'o, 'w, 'a> {
        let mut ways = OtherWays {
            wiring,
            fallback: wiring.dispatchers.iter().find_map(|dispatcher| dispatcher.fallback),
            inexact: Vec::new(),
            called: HashSet::new(),
            wired_traits: HashSet::new(),
            mostly_unserved: mostly_unserved(wiring),
            entries_by_type: HashMap::new(),
            mentioned: OnceCell::new(),
        };
        for (dispatcher, route, link) in wiring.routes() {
            if route.label.name.text().is_none() && matches!(link, Link::Undescribed(_)) {
                ways.inexact.push(&route.label);
            }
            ways.called.extend(&route.calls);
            let handlers = link.takes().iter().filter_map(|&it| wiring.actions.all[it].handler());
            let traits = handlers.filter_map(|id| wiring.program.function(id).implements);
            ways.wired_traits
                .extend(traits.filter(|_| !dispatcher.is_registry).map(|it| it.last()));
        }
        let owners = wiring.actions.checked().map(|it| wiring.program.function(it.function).owner);
        owners.flatten().for_each(|owner| *ways.entries_by_type.entry(owner).or_default() += 1);
        ways
    }

    pub fn to(&self, action: &Action<'a>, name: &Name) -> Option<Doubt> {
        let elsewhere = &self.wiring.elsewhere;
        let (at, why) = None
            .or_else(|| Some((elsewhere.renames(name)?, "other code gives it another name")))
            .or_else(|| self.by_kind(action, name))
            .or_else(|| Some((self.fallback(action)?, "names that no arm takes are handed on")))
            .or_else(|| {
                let at = elsewhere.may_register(action, name)?;
                Some((at, "other code uses the name, and may register a handler for it"))
            })
            .or_else(|| {
                let at = self.wiring.gap_beside(action.function)?;
                Some((at, "a part of the source cannot be read, and may serve it"))
            })?;
        let remedy = match action.holder {
            Holder::List => "check by hand that it is served; `--dispatch` names a dispatcher",
            _ => "give it an arm, or write `allow = [unchecked]` on the action",
        };
        Some(Doubt::new(at, why, remedy))
    }

    /// The other ways that depend on where the action is described. A list has more, since
    /// annotated code can mark each function that serves names, and a list cannot.
    fn by_kind(&self, action: &Action<'a>, name: &Name) -> Option<Way> {
        match action.holder {
            Holder::Handler(handler) => self.unknown_registry(handler),
            Holder::List => self.other_code(name).or_else(|| self.the_entry_itself(action)),
            Holder::Arm(..) | Holder::Tool => None,
        }
    }

    /// A trait's method may be served by a registry that we did not find, since code can call it on
    /// a trait object without naming the type.
    fn unknown_registry(&self, handler: FunctionId) -> Option<Way> {
        let function = self.wiring.program.function(handler);
        let is_wired = self.wired_traits.contains(function.implements?.last());
        let why = "it is a trait's method, and what holds the values of that trait was not found";
        (!is_wired && !self.called.contains(&handler)).then_some((function.ir.at, why))
    }

    fn other_code(&self, name: &Name) -> Option<Way> {
        let may_take = |label: &&&Label| match label.name {
            Name::Prefix(_) => label.name.covers(name),
            _ => true,
        };
        if let Some(label) = self.inexact.iter().find(may_take) {
            return Some((label.at, "an arm takes names that are not in this source"));
        }
        let elsewhere = &self.wiring.elsewhere;
        let at = elsewhere.answers(name).or_else(|| elsewhere.answers_by_prefix(name))?;
        Some((at, "other code takes the name, and may serve it"))
    }

    fn the_entry_itself(&self, entry: &Action<'a>) -> Option<Way> {
        let function = self.wiring.program.function(entry.function);
        let definition = entry.definition?;
        let owner = function.implements.and(function.owner);
        if self.mostly_unserved.contains(&entry.function) {
            Some((function.ir.at, "little of its list has an arm, so other code may serve it"))
        } else if owner.is_some_and(|owner| self.entries_by_type.get(&owner) == Some(&1)) {
            Some((function.ir.at, "the type that describes it may serve it too"))
        } else {
            let mut parts = reach::operands(definition).into_iter();
            let handler = parts.find(|part| self.is_handler(part, entry.function))?;
            Some((handler.at, "its entry holds a function, which may serve it"))
        }
    }

    /// Whether the expression is a closure or a function that takes something, boxed or not.
    fn is_handler(&self, expr: &'a Expr, within: FunctionId) -> bool {
        let program = self.wiring.program;
        let takes_input = |&id: &FunctionId| !program.function(id).ir.inputs.is_empty();
        match &expr.kind {
            Kind::Closure { inputs, .. } => !inputs.is_empty(),
            Kind::Path(_) => program.callees(expr, within).iter().any(takes_input),
            Kind::Call { arguments, .. } => {
                matches!(&arguments[..], [inner] if self.is_handler(inner, within))
            }
            _ => false,
        }
    }

    /// The fallback that may serve the action. It can reach a handler only if some code mentions
    /// that handler.
    fn fallback(&self, action: &Action) -> Option<Span> {
        let fallback = self.fallback?;
        let Some(handler) = action.handler() else { return Some(fallback) };
        let function = self.wiring.program.function(handler);
        let mentioned = self.mentioned.get_or_init(|| mentioned_functions(self.wiring));
        (function.implements.is_some() || mentioned.contains(function.ir.name.as_str()))
            .then_some(fallback)
    }
}

fn mostly_unserved(wiring: &Wiring) -> HashSet<FunctionId> {
    let served: HashSet<_> = wiring.routes().map(|(_, route, _)| &route.label.name).collect();
    let mut lists: HashMap<_, HashSet<_>> = HashMap::new();
    for entry in wiring.actions.checked().filter(|action| action.definition.is_some()) {
        lists.entry(entry.function).or_default().insert(&entry.name);
    }
    lists.retain(|_, names| is_mostly_unserved(names.intersection(&served).count(), names.len()));
    lists.into_keys().collect()
}

fn mentioned_functions<'a>(wiring: &Wiring<'_, 'a>) -> HashSet<&'a str> {
    let dispatching: HashSet<_> = wiring.dispatchers.iter().map(|it| it.function).collect();
    let mut mentioned = HashSet::new();
    for (_, function) in wiring.program.functions().filter(|(id, _)| !dispatching.contains(id)) {
        function.ir.body.walk(&mut |expr| {
            let name = expr.path().map(|path| path.last()).or(expr.call().map(|(name, _)| name));
            mentioned.extend(name);
        });
    }
    mentioned
}
