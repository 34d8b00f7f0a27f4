//! The rules. Each is a function from the wiring to its findings.

mod actions;
mod arms;
mod crates;
mod params;

use crewmaster_syntax::Rule;

use crate::contracts::Wiring;
use crate::frontends::{Dispatcher, Name};
use crate::source::Span;

pub fn all(wiring: &Wiring) -> Vec<Finding> {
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
        params::all,
    ];
    rules.into_iter().flat_map(|rule| rule(wiring)).collect()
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
    pub is_error: bool,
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
    pub fn new(rule: Rule, at: Span, message: String) -> Finding {
        let is_warning = matches!(
            rule,
            Rule::ParamRequired
                | Rule::CfgMismatch
                | Rule::UnlinkedCrate
                | Rule::Undescribed
                | Rule::Unchecked
        );
        Finding {
            rule,
            is_error: !is_warning,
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
