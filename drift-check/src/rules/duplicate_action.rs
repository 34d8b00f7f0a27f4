//! `duplicate-action`: one name is described twice in the same program or list.

use std::collections::{HashMap, HashSet};

use crewmaster_syntax::Rule;

use crate::contracts::{Action, Holder, Wiring};
use crate::frontends::Name;
use crate::ir::{Expr, Kind};
use crate::source::Span;
use crate::verdict::{Claim, Definition, Level, Verdict};

pub const DEFINITION: Definition = Definition {
    rule: Rule::DuplicateAction,
    level: Level::Error,
    meaning: "One name is described twice.",
    fix: "Remove one, or give it another `name` or `namespace`.",
};

pub fn check(wiring: &Wiring, verdict: &mut Verdict) {
    let lists = Lists::new(wiring);
    let mut seen: HashMap<_, Vec<&Action>> = HashMap::new();
    for action in &wiring.actions.all {
        // An entry is a duplicate only within one list: a program may list a tool once for each
        // provider, or in either branch of an `if`.
        let list = match action.holder {
            Holder::List => match lists.around(wiring, action) {
                Some(list) if action.is_checked => Some(list),
                _ => continue,
            },
            _ => None,
        };
        // An entry's aliases were inferred from its arm, so only its own name counts.
        let names = action.names().take(if list.is_some() { 1 } else { usize::MAX });
        for name in names.filter(|name| name.is_exact()) {
            let tool = match &action.namespace {
                Some(namespace) => format!("{namespace}_{name}"),
                None => name.to_string(),
            };
            let earlier = seen.entry((tool.clone(), list)).or_default();
            let first = earlier.iter().find(|first| coexist(wiring, first, action));
            verdict.extend(first.map(|first| claim(&tool, name, first, action)));
            earlier.push(action);
        }
    }
}

/// Whether the two descriptions can be in one program.
pub(super) fn coexist(wiring: &Wiring, a: &Action, b: &Action) -> bool {
    let program = wiring.program;
    let (first, second) = (program.function(a.function).krate, program.function(b.function).krate);
    // A module that a library and a binary both declare is one description, read twice.
    let is_same = a.at == b.at && (first != second || a.definition.is_some());
    !is_same
        && program.share_a_program(first, second)
        && a.cfg.overlaps(&b.cfg, &program.package(first).features)
}

fn claim(tool: &str, name: &Name, first: &Action, second: &Action) -> Claim {
    Claim::new(&DEFINITION, second.at, format!("`{tool}` is described twice"))
        .action(second)
        .name(name)
        .allow(&first.allow)
        .see(first.at, "it is first described here")
        .help("remove one, or give it another `name` or `namespace`")
        .steps([
            (first.at, format!("`{tool}` is described here")),
            (second.at, "and again here, in the same program".to_owned()),
        ])
}

/// Maps each expression that is unconditionally part of a list literal to the innermost such list.
struct Lists(HashMap<Span, Span>);

impl Lists {
    fn new(wiring: &Wiring) -> Lists {
        let actions = wiring.actions;
        let repeated = actions.checked().filter(|action| actions.named(&action.name).len() > 1);
        let functions: HashSet<_> =
            repeated.filter(|it| it.definition.is_some()).map(|entry| entry.function).collect();
        let mut lists = Lists(HashMap::new());
        functions.into_iter().for_each(|id| lists.add(&wiring.program.function(id).ir.body, None));
        lists
    }

    fn add(&mut self, expr: &Expr, list: Option<Span>) {
        self.0.extend(list.map(|list| (expr.at, list)));
        let list = match expr.kind {
            Kind::List(_) => Some(expr.at),
            Kind::If { .. } | Kind::Match(_) | Kind::Conditional(..) => None,
            _ => list,
        };
        expr.for_each_child(&mut |child| self.add(child, list));
    }

    /// The list that holds an entry. A file of JSON is one list.
    fn around(&self, wiring: &Wiring, entry: &Action) -> Option<Span> {
        match wiring.program.sources.file(entry.at.file).name.ends_with(".rs") {
            true => self.0.get(&entry.at).copied(),
            false => Some(Span { file: entry.at.file, ..Span::default() }),
        }
    }
}
