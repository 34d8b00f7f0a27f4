//! The described actions, with their constants resolved.

use std::collections::{HashMap, HashSet};

use crewmaster_syntax::{DEFAULT_MSG_TYPE, Rule};

use crate::cfg::Cfg;
use crate::contracts::Declared;
use crate::frontends::{Dispatcher, Hints, Name};
use crate::ir::{Annotation, Expr, Kind};
use crate::lists::Tool;
use crate::resolve::{FunctionId, Program};
use crate::shape::Shapes;
use crate::source::Span;

pub struct Action<'a> {
    pub name: Name,
    pub aliases: Vec<Name>,
    pub namespace: Option<Name>,
    /// `None` if it is a constant that cannot be read.
    pub msg_type: Option<String>,
    pub at: Span,
    /// The function that holds the description.
    pub function: FunctionId,
    pub holder: Holder,
    pub cfg: Cfg,
    pub is_described: bool,
    /// False in a dependency that is read only to resolve names.
    pub is_checked: bool,
    pub declared: Declared,
    pub allow: Vec<Rule>,
    pub annotation: Option<&'a Annotation>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Holder {
    Handler(FunctionId),
    /// The arm with this pattern.
    Arm(FunctionId, Span),
    /// A `#[tool]`, which needs no arm.
    Tool,
    /// A hand-written list.
    List,
}

impl<'a> Action<'a> {
    pub fn names(&self) -> impl Iterator<Item = &Name> {
        [&self.name].into_iter().chain(&self.aliases)
    }

    pub fn has_name(&self, name: &Name) -> bool {
        self.names().any(|own| own == name)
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
        }
    }
}

pub struct Actions<'a> {
    pub all: Vec<Action<'a>>,
    /// False for a list that was looked for in the source, where a part may have been missed.
    pub is_complete: bool,
    by_holder: HashMap<Holder, Vec<usize>>,
    by_name: HashMap<Name, Vec<usize>>,
}

impl<'a> Actions<'a> {
    pub fn new(all: Vec<Action<'a>>) -> Actions<'a> {
        let (mut by_holder, mut by_name) =
            (HashMap::<_, Vec<_>>::new(), HashMap::<_, Vec<_>>::new());
        for (index, action) in all.iter().enumerate() {
            by_holder.entry(action.holder).or_default().push(index);
            action.names().for_each(|name| by_name.entry(name.clone()).or_default().push(index));
        }
        Actions { all, is_complete: true, by_holder, by_name }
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
        Actions::new(all)
    }

    /// A hand-written list, in the place of annotations.
    pub fn listed(
        program: &Program<'a>,
        tools: &[Tool],
        dispatchers: &[Dispatcher],
    ) -> Actions<'a> {
        let names: HashSet<_> = tools.iter().map(|tool| Name::Text(tool.name.clone())).collect();
        let mut siblings: HashMap<Span, Vec<&Name>> = HashMap::new();
        let routes = dispatchers.iter().flat_map(|dispatcher| &dispatcher.routes);
        routes
            .for_each(|route| siblings.entry(route.branch.at).or_default().push(&route.label.name));
        // A list has no place for aliases, so the unlisted names of an or-pattern are taken as such.
        let mut aliases: HashMap<&Name, Vec<Name>> = HashMap::new();
        for group in siblings.values() {
            let unlisted = group
                .iter()
                .filter(|name| name.is_exact() && !names.contains(name))
                .map(|&name| name.clone());
            group
                .iter()
                .find(|name| names.contains(name))
                .into_iter()
                .for_each(|main| aliases.entry(main).or_default().extend(unlisted.clone()));
        }
        let action = |tool: &Tool| {
            let name = Name::Text(tool.name.clone());
            let function =
                tool.definition.map_or(dispatchers[0].function, |(function, _)| function);
            Action {
                aliases: aliases.get(&name).cloned().unwrap_or_default(),
                name,
                namespace: None,
                msg_type: None,
                at: tool.at,
                function,
                holder: Holder::List,
                cfg: program.function(function).cfg.clone(),
                is_described: tool.description.as_ref().is_none_or(|text| !text.trim().is_empty()),
                is_checked: true,
                declared: Declared::from_schema(&crate::lists::partial(&tool.schema), |property| {
                    tool.place_of(property)
                }),
                allow: Vec::new(),
                annotation: None,
            }
        };
        Actions::new(tools.iter().map(action).collect())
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
            if let Holder::Handler(function) = action.holder {
                hints.handlers.entry(function).or_default().extend(action.names().cloned());
            }
        }
        hints
    }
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
