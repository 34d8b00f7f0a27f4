//! The described actions, with their constants resolved.

use std::collections::{HashMap, HashSet};

use crewmaster_syntax::DEFAULT_MSG_TYPE;

use super::Declared;
use super::unserved::are_served;
use crate::cfg::Cfg;
use crate::frontends::{Dispatcher, Hints, Name, Route};
use crate::ir::{Allow, Annotation, Expr, Kind};
use crate::lists::Tool;
use crate::resolve::{FunctionId, Program};
use crate::shape::Shapes;
use crate::source::Span;

pub struct Action<'a> {
    pub name: Name,
    pub aliases: Vec<Name>,
    pub namespace: Option<Name>,
    /// The message type, or `None` if it is a constant that cannot be read.
    pub msg_type: Option<String>,
    pub at: Span,
    /// The function that holds the description.
    pub function: FunctionId,
    pub holder: Holder,
    pub cfg: Cfg,
    pub is_described: bool,
    /// False in a dependency that is read only to resolve names, and in a list that is not served.
    pub is_checked: bool,
    pub declared: Declared,
    pub allow: Vec<Allow>,
    pub annotation: Option<&'a Annotation>,
    /// The expression that defines an entry of a list in the source.
    pub definition: Option<&'a Expr>,
}

/// Where an action's description is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Holder {
    /// On this function.
    Handler(FunctionId),
    /// On the arm of this function whose pattern has this span.
    Arm(FunctionId, Span),
    /// On a `#[tool]` function, which needs no arm.
    Tool,
    /// In a hand-written list.
    List,
}

impl<'a> Action<'a> {
    pub fn names(&self) -> impl Iterator<Item = &Name> {
        [&self.name].into_iter().chain(&self.aliases)
    }

    pub fn has_name(&self, name: &Name) -> bool {
        self.names().any(|own| own == name)
    }

    /// The function that the annotation is on.
    pub fn handler(&self) -> Option<FunctionId> {
        if let Holder::Handler(handler) = self.holder { Some(handler) } else { None }
    }

    /// The action for a list's entry. An entry of a saved list is in no function, so it is placed
    /// in `dispatcher`.
    fn listed(program: &Program<'a>, tool: &Tool<'a>, dispatcher: FunctionId) -> Action<'a> {
        let function = tool.definition.map_or(dispatcher, |(function, _)| function);
        Action {
            name: Name::Text(tool.name.clone()),
            aliases: Vec::new(),
            namespace: None,
            msg_type: None,
            at: tool.at,
            function,
            holder: Holder::List,
            cfg: program.function(function).cfg.clone(),
            is_described: tool.description.as_ref().is_none_or(|text| !text.trim().is_empty()),
            is_checked: true,
            declared: {
                let places = tool.places();
                let mut declared = Declared::from_schema(&tool.schema, |property| {
                    places.get(property).copied().unwrap_or(tool.at)
                })
                .with_output_schema(&tool.output_schema);
                declared.is_read_only = tool.read_only == Some(true);
                declared
            },
            allow: Vec::new(),
            annotation: None,
            definition: tool.definition.map(|(_, definition)| definition),
        }
    }

    fn annotated(
        shapes: &Shapes<'_, 'a>,
        annotation: &'a Annotation,
        function: FunctionId,
        holder: Holder,
        cfg: &Cfg,
    ) -> Action<'a> {
        let program = shapes.program();
        let name = |expr| Name::of(program, expr, function).unwrap_or(Name::Unreadable);
        Action {
            name: name(&annotation.name),
            aliases: annotation.aliases.iter().map(name).collect(),
            namespace: annotation.namespace.as_ref().map(name),
            msg_type: annotation
                .msg_type
                .as_ref()
                .map_or(Some(DEFAULT_MSG_TYPE.to_owned()), |text| program.text(text, function)),
            at: annotation.at,
            function,
            holder,
            cfg: cfg.and(&annotation.cfg),
            is_described: annotation.is_described,
            is_checked: program.package_of(function).is_checked,
            declared: Declared::from_annotation(shapes, annotation, function),
            allow: annotation.allow.clone(),
            annotation: Some(annotation),
            definition: None,
        }
    }
}

/// Where the descriptions come from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    Annotations,
    /// A list that was looked for in the source, where a part may have been missed.
    Source,
    /// A saved list, which is whole.
    Saved,
}

pub struct Actions<'a> {
    pub all: Vec<Action<'a>>,
    pub origin: Origin,
    by_holder: HashMap<Holder, Vec<usize>>,
    by_name: HashMap<Name, Vec<usize>>,
    by_function: HashMap<FunctionId, Vec<usize>>,
}

impl<'a> Actions<'a> {
    fn new(all: Vec<Action<'a>>, origin: Origin) -> Actions<'a> {
        let mut by_holder: HashMap<_, Vec<_>> = HashMap::new();
        let mut by_name: HashMap<_, Vec<_>> = HashMap::new();
        let mut by_function: HashMap<_, Vec<_>> = HashMap::new();
        for (index, action) in all.iter().enumerate() {
            // An entry that is not served is left out of the indexes, so that no arm is paired with
            // it.
            if action.is_checked || action.holder != Holder::List {
                by_holder.entry(action.holder).or_default().push(index);
                by_function.entry(action.function).or_default().push(index);
                action
                    .names()
                    .for_each(|name| by_name.entry(name.clone()).or_default().push(index));
            }
        }
        Actions { all, origin, by_holder, by_name, by_function }
    }

    /// The actions to report on. An action in a module that two crates declare comes only once.
    pub fn checked(&self) -> impl Iterator<Item = &Action<'a>> {
        let mut seen = HashSet::new();
        self.all
            .iter()
            .filter(move |action| action.is_checked && seen.insert((action.at, &action.name)))
    }

    /// The actions that the user's own code has to dispatch.
    pub fn dispatched(&self) -> impl Iterator<Item = &Action<'a>> {
        self.all.iter().filter(|action| action.holder != Holder::Tool)
    }

    pub fn annotated(program: &Program<'a>) -> Actions<'a> {
        let (shapes, mut all) = (&Shapes::new(program), Vec::new());
        for (id, function) in program.functions() {
            all.extend(function.ir.annotations.iter().map(|annotation| {
                Action::annotated(shapes, annotation, id, Holder::Handler(id), &function.cfg)
            }));
            all.extend(function.ir.tool.iter().map(|annotation| {
                Action::annotated(shapes, annotation, id, Holder::Tool, &function.cfg)
            }));
            if function.ir.mark.is_some() {
                on_arms(shapes, id, &function.ir.body, &function.cfg, &mut all);
            }
        }
        Actions::new(all, Origin::Annotations)
    }

    /// The actions of a hand-written list, which stands in for annotations. They are in the order
    /// of `tools`.
    pub fn listed(
        program: &Program<'a>,
        tools: &[Tool<'a>],
        dispatchers: &[Dispatcher],
    ) -> Actions<'a> {
        let mut all = Vec::new();
        for (tool, is_checked) in tools.iter().zip(are_served(program, tools, dispatchers)) {
            all.push(Action {
                is_checked,
                ..Action::listed(program, tool, dispatchers[0].function)
            });
        }
        let served = all.iter().filter(|entry| entry.is_checked);
        let aliases = aliases(&served.map(|entry| &entry.name).collect(), dispatchers);
        for entry in &mut all {
            entry.aliases = aliases.get(&entry.name).cloned().unwrap_or_default();
        }
        Actions::new(all, Origin::Source)
    }

    /// The actions on the route's arm, and on the arm that parses its name.
    pub fn on_arms_of(&self, route: &Route) -> Vec<usize> {
        let branches = [&route.branch].into_iter().chain(&route.parser);
        branches.flat_map(|it| self.held_by(Holder::Arm(it.function, it.at))).copied().collect()
    }

    pub fn on_handlers(&self, handlers: &[FunctionId]) -> Vec<usize> {
        handlers.iter().flat_map(|&id| self.held_by(Holder::Handler(id))).copied().collect()
    }

    /// The actions on the route's arms, then those on the functions that it calls.
    pub fn reached_by(&self, route: &Route) -> Vec<usize> {
        [self.on_arms_of(route), self.on_handlers(&route.calls)].concat()
    }

    pub fn listed_in(&self, function: FunctionId) -> &[usize] {
        self.by_function.get(&function).map_or(&[], Vec::as_slice)
    }

    pub fn held_by(&self, holder: Holder) -> &[usize] {
        self.by_holder.get(&holder).map_or(&[], Vec::as_slice)
    }

    pub fn named(&self, name: &Name) -> &[usize] {
        self.by_name.get(name).map_or(&[], Vec::as_slice)
    }

    pub fn hints(&self) -> Hints {
        let mut hints = Hints::default();
        for action in self.dispatched() {
            hints.names.extend(action.names().cloned());
            let params = action.declared.params.iter().map(|param| param.name.clone());
            hints.params.entry(action.name.clone()).or_default().extend(params);
            if let Holder::Handler(function) = action.holder {
                hints.handlers.entry(function).or_default().extend(action.names().cloned());
            }
        }
        hints
    }
}

/// The aliases of each listed name. A list cannot state aliases, so the unlisted names of an
/// or-pattern are taken as such.
fn aliases(listed: &HashSet<&Name>, dispatchers: &[Dispatcher]) -> HashMap<Name, Vec<Name>> {
    let mut patterns: HashMap<Span, Vec<&Name>> = HashMap::new();
    for route in dispatchers.iter().flat_map(|dispatcher| &dispatcher.routes) {
        patterns.entry(route.branch.at).or_default().push(&route.label.name);
    }
    let mut aliases: HashMap<Name, Vec<Name>> = HashMap::new();
    for names in patterns.into_values() {
        let Some(&main) = names.iter().find(|name| listed.contains(*name)) else { continue };
        let unlisted = names.into_iter().filter(|name| name.is_exact() && !listed.contains(name));
        aliases.entry(main.clone()).or_default().extend(unlisted.cloned());
    }
    aliases
}

fn on_arms<'a>(
    shapes: &Shapes<'_, 'a>,
    function: FunctionId,
    expr: &'a Expr,
    cfg: &Cfg,
    all: &mut Vec<Action<'a>>,
) {
    match &expr.kind {
        Kind::Conditional(condition, inner) => {
            on_arms(shapes, function, inner, &cfg.and(condition), all)
        }
        Kind::Match(matched) => {
            on_arms(shapes, function, &matched.scrutinee, cfg, all);
            for arm in &matched.arms {
                let cfg = cfg.and(&arm.cfg);
                all.extend(arm.annotations.iter().map(|annotation| {
                    Action::annotated(
                        shapes,
                        annotation,
                        function,
                        Holder::Arm(function, arm.at),
                        &cfg,
                    )
                }));
                on_arms(shapes, function, &arm.body, &cfg, all);
            }
        }
        _ => expr.for_each_child(&mut |child| on_arms(shapes, function, child, cfg, all)),
    }
}
