//! The rules. Each is a function from the wiring to its findings.

mod actions;
mod arms;
mod crates;
mod params;

use crewmaster_syntax::Rule;

use crate::contracts::Wiring;
use crate::frontends::{Dispatcher, Name};
use crate::source::Span;
use crate::verdict::{Claim, Definition, Level, Verdict};

pub fn all(wiring: &Wiring) -> Verdict {
    let rules = [
        arms::unannotated,
        arms::miswired,
        arms::unreachable,
        arms::unverified,
        arms::unpaired,
        arms::fallbacks,
        actions::orphans,
        actions::duplicates,
        actions::cfg_mismatches,
        actions::undescribed,
        crates::unlinked,
    ];
    let mut verdict = Verdict::default();
    verdict.extend(rules.into_iter().flat_map(|rule| rule(wiring)).map(Finding::into_claim));
    params::check(wiring, &mut verdict);
    verdict
}

pub fn meaning(rule: Rule) -> &'static str {
    match rule {
        Rule::UnannotatedArm => "A name is dispatched, but not described.",
        Rule::OrphanAction => "An action is described, but not dispatched.",
        Rule::MiswiredArm => "An arm leads to another action, or takes another type of message.",
        Rule::DuplicateAction => "One name is described twice.",
        Rule::UnreachableArm => "An arm can never be reached.",
        Rule::UndeclaredParam => "A parameter is read, but not described.",
        Rule::UnreadParam => "A parameter is described, but never read.",
        Rule::ParamType => "A parameter is read as another type than the described one.",
        Rule::ParamValues => "The code refuses an advertised value.",
        Rule::ParamRequired => {
            "A parameter is described as optional, but the call fails without it."
        }
        Rule::CfgMismatch => "An arm and its annotation exist under different conditions.",
        Rule::UnlinkedCrate => "Nothing mentions an annotated dependency, so the linker drops it.",
        Rule::Undescribed => "An action or a parameter has no description.",
        Rule::Unchecked => "The source does not tell.",
    }
}

pub struct Finding {
    pub rule: Rule,
    pub at: Span,
    pub action: Option<String>,
    pub param: Option<String>,
    pub message: String,
    /// What to say under the source at `at`.
    pub label: String,
    pub related: Vec<(Span, String)>,
    pub help: String,
    /// A line to insert above a place, which carries out the help.
    pub fix: Option<(Span, String)>,
}

impl Finding {
    fn into_claim(self) -> Claim {
        const fn define(rule: Rule, level: Level) -> Definition {
            Definition { rule, level, meaning: "", fix: "" }
        }
        static DEFINITIONS: [Definition; 9] = [
            define(Rule::UnannotatedArm, Level::Error),
            define(Rule::OrphanAction, Level::Error),
            define(Rule::MiswiredArm, Level::Error),
            define(Rule::DuplicateAction, Level::Error),
            define(Rule::UnreachableArm, Level::Error),
            define(Rule::CfgMismatch, Level::Warning),
            define(Rule::UnlinkedCrate, Level::Warning),
            define(Rule::Undescribed, Level::Warning),
            crate::verdict::UNCHECKED,
        ];
        let definition = DEFINITIONS.iter().find(|it| it.rule == self.rule).expect("a name rule");
        let mut claim =
            Claim::new(definition, self.at, self.message).label(self.label).help(self.help);
        claim = self.related.into_iter().fold(claim, |claim, (at, note)| claim.see(at, note));
        claim = self.fix.into_iter().fold(claim, |claim, (at, line)| claim.fix(at, line));
        claim = self.param.iter().fold(claim, |claim, param| claim.param(param));
        self.action.into_iter().fold(claim, |claim, name| claim.name(&Name::Text(name)))
    }

    pub fn new(rule: Rule, at: Span, message: String) -> Finding {
        Finding {
            rule,
            at,
            action: None,
            param: None,
            message,
            label: String::new(),
            related: Vec::new(),
            help: String::new(),
            fix: None,
        }
    }

    pub fn action(self, name: &Name) -> Finding {
        Finding { action: (*name != Name::Unreadable).then(|| name.to_string()), ..self }
    }

    pub fn param(self, name: &str) -> Finding {
        Finding { param: Some(name.to_owned()), ..self }
    }

    pub fn label(self, label: impl Into<String>) -> Finding {
        Finding { label: label.into(), ..self }
    }

    pub fn see(mut self, at: Span, note: impl Into<String>) -> Finding {
        self.related.push((at, note.into()));
        self
    }

    pub fn help(self, help: impl Into<String>) -> Finding {
        Finding { help: help.into(), ..self }
    }

    /// The finding, unless `allow` lists its rule.
    pub fn unless(self, allow: &[Rule]) -> Option<Finding> {
        (!allow.contains(&self.rule)).then_some(self)
    }
}

impl Wiring<'_, '_> {
    /// The rules that the dispatcher's own attribute allows.
    fn allowed(&self, dispatcher: &Dispatcher) -> &[Rule] {
        self.program.function(dispatcher.function).ir.mark.as_ref().map_or(&[], |mark| &mark.allow)
    }

    fn function_name(&self, function: crate::resolve::FunctionId) -> &str {
        &self.program.function(function).ir.name
    }
}
