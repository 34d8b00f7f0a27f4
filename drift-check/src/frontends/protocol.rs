//! The Model Context Protocol: its own methods, and the code that a `tools/call` request reaches.

use std::collections::{HashMap, VecDeque};

use super::site::{Form, Site};
use super::{Branch, Finder, Key, Root};
use crate::ir::Expr;
use crate::resolve::FunctionId;

const CALL: &str = "tools/call";
/// The field of that request which holds the tool's name.
const NAME: &str = "name";
const BARE_METHODS: &[&str] = &["initialize", "initialized", "ping", "shutdown", "exit"];
const GROUPS: &[&str] = &[
    "$",
    "completion",
    "elicitation",
    "logging",
    "notifications",
    "prompts",
    "resources",
    "roots",
    "sampling",
    "server",
    "subscriptions",
    "tasks",
    "tools",
];
/// The methods that the server traits of the SDKs call for `tools/call`.
const SDK_ENTRIES: &[&str] = &["call_tool", "handle_call_tool_request", "tools_call"];
/// How many calls may lie between the request and its dispatcher.
const DEEPEST: usize = 5;

pub fn is_method(name: &str) -> bool {
    BARE_METHODS.contains(&name)
        || name.split_once('/').is_some_and(|(group, _)| GROUPS.contains(&group))
}

/// Whether a match with an arm for this name must be a match on MCP's methods.
pub fn is_distinctive_method(name: &str) -> bool {
    matches!(name, CALL | "tools/list" | "notifications/initialized" | "resources/list")
}

/// The functions that a `tools/call` request reaches.
#[derive(Default)]
pub struct CallPaths(HashMap<FunctionId, Step>);

struct Step {
    /// The function from which the request reaches this one. `None` where it first arrives from the
    /// protocol.
    caller: Option<FunctionId>,
    depth: usize,
    /// The inputs that are given the tool's name.
    name_inputs: Vec<usize>,
}

impl CallPaths {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// How many calls lie between the request and the function. `None` if the request does not
    /// reach it.
    pub fn depth(&self, function: FunctionId) -> Option<usize> {
        self.0.get(&function).map(|step| step.depth)
    }

    /// Whether the request reaches the site, and the site branches on the tool's name from that
    /// request.
    pub fn brings_name_to(&self, site: &Site) -> bool {
        self.is_name(&site.key, site.function)
    }

    fn is_name(&self, key: &Key, function: FunctionId) -> bool {
        self.0.get(&function).is_some_and(|step| match (key.steps.last(), key.root) {
            (Some(field), _) => field == NAME,
            (None, Root::Input(index)) => step.name_inputs.contains(&index),
            (None, _) => false,
        })
    }

    /// The functions on the way to this one, from the first to itself.
    pub fn way_to(&self, function: FunctionId) -> Vec<FunctionId> {
        let back = std::iter::successors(Some(function), |id| self.0.get(id)?.caller);
        let mut way: Vec<_> = back.collect();
        way.reverse();
        way
    }
}

impl<'a> Finder<'_, 'a> {
    pub(super) fn call_paths(&self) -> CallPaths {
        let (mut paths, mut queue) = (CallPaths::default(), VecDeque::new());
        for function in self.checked_functions() {
            for body in self.request_handlers(function) {
                paths.0.insert(function, Step { caller: None, depth: 0, name_inputs: Vec::new() });
                queue.push_back((function, body, 0));
            }
        }
        while let Some((caller, body, depth)) = queue.pop_front() {
            body.walk(&mut |call| {
                let Some((_, arguments)) = call.call().filter(|_| depth < DEEPEST) else { return };
                for callee in self.program.callees(call, caller) {
                    let is_name = |index: &usize| {
                        let key = Key::of(self.program, &arguments[*index], caller);
                        key.is_some_and(|(key, _)| paths.is_name(&key, caller))
                    };
                    let name_inputs: Vec<_> = (0..arguments.len()).filter(is_name).collect();
                    let step = paths.0.entry(callee).or_insert_with(|| {
                        queue.push_back((
                            callee,
                            &self.program.function(callee).ir.body,
                            depth + 1,
                        ));
                        Step { caller: Some(caller), depth: depth + 1, name_inputs: Vec::new() }
                    });
                    step.name_inputs.extend(name_inputs);
                    step.name_inputs.sort_unstable();
                    step.name_inputs.dedup();
                }
            });
        }
        paths
    }

    /// The code in a function that is run for `tools/call` alone.
    fn request_handlers(&self, function: FunctionId) -> Vec<&'a Expr> {
        let about = self.program.function(function);
        if about.implements.is_some() && SDK_ENTRIES.contains(&about.ir.name.as_str()) {
            let place = self.program.place(function, about.ir.at);
            if about.implements.is_some_and(|path| self.program.named_type(path, place).is_none()) {
                return vec![&about.ir.body];
            }
        }
        let survey = self.survey(function);
        let arms =
            survey.sites.iter().flat_map(|site| site.branches.iter().map(move |arm| (site, arm)));
        arms.filter(|(site, arm)| self.takes_calls(site, arm)).map(|(_, arm)| arm.body).collect()
    }

    /// Whether the site lies in the arm of another MCP method, such as `prompts/get`, which has a
    /// `name` too.
    pub(super) fn is_for_another_method(&self, site: &Site<'a>) -> bool {
        let survey = self.survey(site.function);
        site.context.inside.iter().any(|around| {
            let outer = &survey.sites[around.site];
            outer.is_protocol && !self.takes_calls(outer, &outer.branches[around.branch])
        })
    }

    /// Whether the branch is the one for `tools/call`.
    pub(super) fn takes_calls(&self, site: &Site<'a>, branch: &Branch<'a>) -> bool {
        match site.form {
            Form::Enum(ty) => {
                let namings = self.variant_namings(ty, branch);
                namings.iter().any(|naming| naming.label.name.text() == Some(CALL))
                    || self.parser(ty).is_some_and(|parser| self.parses_calls_to(&parser, branch))
            }
            _ => branch.labels.iter().any(|label| label.name.text() == Some(CALL)),
        }
    }

    fn parses_calls_to(&self, parser: &Site<'a>, branch: &Branch<'a>) -> bool {
        let mut arms = parser.branches.iter().filter(|_| parser.is_protocol);
        let built =
            arms.find(|arm| self.takes_calls(parser, arm)).and_then(|arm| self.built_variant(arm));
        built.is_some_and(|variant| branch.variants.contains(&variant))
    }
}
