//! How much a site looks like a dispatch.

use super::body::works;
use super::survey::{Form, Site};
use super::{Branch, Finder, Name};
use crate::ir::{Input, Kind};
use crate::resolve::{FunctionId, is_json};

pub(super) fn is_catch_all(branch: &Branch) -> bool {
    branch.labels.is_empty() && branch.variants.is_empty()
}

pub(super) fn has_word(identifier: &str, words: &[&str]) -> bool {
    identifier.split('_').any(|word| words.contains(&word))
}

/// Whether it is on the methods of JSON-RPC, and so lies around a tool dispatcher.
pub(super) fn is_protocol(site: &Site) -> bool {
    let labels = site.branches.iter().flat_map(|branch| &branch.labels);
    labels.filter_map(|label| label.name.text()).any(|name| {
        matches!(name, "tools/call" | "tools/list" | "notifications/initialized" | "resources/list")
    })
}

impl<'a> Finder<'_, 'a> {
    /// Whether some branch is annotated, or calls the handler of its own name.
    pub(super) fn agrees(&self, site: &Site<'a>) -> bool {
        !self.hints.names.is_empty()
            && site.branches.iter().any(|branch| self.branch_agrees(site, branch))
    }

    pub(super) fn branch_agrees(&self, site: &Site<'a>, branch: &Branch<'a>) -> bool {
        let handled: Vec<_> = self
            .calls(site, branch)
            .iter()
            .filter_map(|id| self.hints.handlers.get(id))
            .flatten()
            .collect();
        let is_for = |name: &Name| {
            handled
                .iter()
                .any(|own| name.covers(own) || !matches!(name, Name::Text(_) | Name::Prefix(_)))
        };
        branch.arm.is_some_and(|arm| !arm.annotations.is_empty())
            || !handled.is_empty()
                && self.names(site, branch).iter().any(|naming| is_for(&naming.label.name))
    }

    /// Whether the arms do the work themselves, and the variants that they build are only replies.
    pub(super) fn handles_inline(&self, site: &Site<'a>) -> bool {
        let built: Vec<_> = site
            .branches
            .iter()
            .filter(|branch| !is_catch_all(branch))
            .filter_map(|branch| self.built_variant(branch))
            .collect();
        let is_reply = |&(ty, _): &(crate::resolve::TypeId, usize)| {
            ["Reply", "Response", "Result", "Output", "Outcome", "Value"]
                .iter()
                .any(|word| self.program.ty(ty).ir.name.contains(word))
        };
        built.first().is_some_and(is_reply)
    }

    /// Whether the function answers a question about a call, shows it, or amends its arguments.
    pub(super) fn only_inspects(&self, function: FunctionId) -> bool {
        let (program, about) = (self.program, self.program.function(function));
        const SHOWS: &[&str] = &[
            "describe",
            "description",
            "detail",
            "display",
            "format",
            "label",
            "preview",
            "render",
            "summarize",
            "summary",
            "title",
        ];
        let shows = has_word(&about.ir.name, SHOWS);
        let amends = |input: &'a Input| {
            input.is_mutable && is_json(program, &input.ty, program.place(function, input.ty.at))
        };
        about
            .implements
            .is_some_and(|path| matches!(path.last(), "Display" | "Debug" | "Serialize"))
            || match &about.ir.output {
                Some(output) => output.last() == "bool" || shows && self.gives_text(function),
                None => about.ir.inputs.iter().any(amends),
            }
    }

    /// Whether it does no more than that, or than give a text that cannot fail, such as a label.
    pub(super) fn only_describes(&self, function: FunctionId) -> bool {
        self.only_inspects(function) || self.gives_text(function)
    }

    fn gives_text(&self, function: FunctionId) -> bool {
        let output = self.program.function(function).ir.output.as_ref();
        let output =
            output.map(|ty| ty.arguments.first().filter(|_| ty.last() == "Option").unwrap_or(ty));
        output.is_some_and(|ty| matches!(ty.last(), "String" | "str"))
    }

    /// How much a site looks like the dispatch.
    pub(super) fn score(&self, site: &Site<'a>) -> usize {
        let score = |branch: &Branch<'a>| {
            if is_catch_all(branch)
                || !(works(branch.body)
                    || site.form == Form::Table
                    || branch.arm.is_some_and(|arm| !arm.annotations.is_empty()))
            {
                return 0;
            }
            let names = self.names(site, branch);
            let is_known = names.iter().any(|naming| self.hints.names.contains(&naming.label.name));
            let uses_variables = branch.body.any(|expr| matches!(expr.kind, Kind::Local(_)));
            // Calling the handler of its own name outweighs a known name, and that any other work.
            let evidence = 1
                + usize::from(uses_variables)
                + 4 * usize::from(is_known)
                + 8 * usize::from(self.branch_agrees(site, branch));
            evidence * usize::from(!names.is_empty())
        };
        site.branches.iter().map(score).sum()
    }
}
