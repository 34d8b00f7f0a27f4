//! Fits a whole catalog to a provider's rules. Export uses the fitted tools, and lint the
//! objections.

use std::collections::HashMap;

use super::budgets::Spending;
use super::clients;
use super::fit::fit;
use super::objections::{Objection, Objections, Remedy};
use super::options::ExportOptions;
use crate::provider::Definition;
use crate::provider::clients::Clients;
use crate::provider::rules::{Refusal, Rules};
use crate::{Action, Catalog, Error};

/// Why a catalog is being fitted. An export is strict only on request, while lint also applies the
/// strict rules to each imported tool that says it is strict.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Purpose {
    Export,
    Lint,
}

/// A catalog that has been fitted to one provider.
#[derive(Default)]
pub(crate) struct Fitted<'a> {
    pub definitions: Vec<serde_json::Value>,
    pub objections: Vec<Objection<'a>>,
    /// The catalog's name for each exported name.
    pub names: HashMap<String, &'a str>,
    /// How many tools are deferred.
    pub deferred: usize,
}

/// Fits every tool. It fails only if the options themselves are wrong: what the provider would
/// refuse is among the objections.
pub(crate) fn fit_catalog<'a>(
    catalog: &'a Catalog,
    options: &ExportOptions,
    purpose: Purpose,
) -> Result<Fitted<'a>, Error> {
    check_options(catalog, options)?;
    let provider = options.format.provider();
    let rules = &provider.rules;
    let (mut fitted, mut spending) = (Fitted::default(), Spending::default());
    let total = catalog.actions().count();
    for (index, action) in catalog.actions().enumerate() {
        let mut objections = Objections { tool: action.name(), all: &mut fitted.objections };
        let name = respell(action, rules, &mut objections);
        if let Some(other) = fitted.names.insert(name.clone(), action.name()) {
            objections.add(
                "",
                format!("two tools of one name: this and `{other}` would both be named `{name}`"),
                Refusal::Known,
                Remedy::None,
            );
        }
        let is_deferred = options
            .visible
            .as_ref()
            .is_some_and(|visible| !visible.iter().any(|name| name == action.name()));
        fitted.deferred += usize::from(is_deferred);
        objections.limit(
            rules.tool_count,
            |most| index == most,
            |most| format!("over {most} tools in a request; this is the first too many of {total}"),
        );
        objections.limit(
            rules.deferred_count.unwrap_or_default(),
            |most| is_deferred && fitted.deferred == most + 1,
            |most| format!("over {most} deferred tools"),
        );
        objections.limit(
            rules.description_length,
            |most| action.description().chars().count() > most,
            |most| format!("a description of over {most} characters"),
        );
        clients::check_name(&name, options.server_name.as_deref(), &rules.clients, &mut objections);
        clients::check_description(action.description(), &rules.clients, &mut objections);
        let is_strict = options.is_strict || purpose == Purpose::Lint && action.foreign.is_strict;
        let dialect = rules.strict.as_ref().filter(|_| is_strict).unwrap_or(&rules.loose);
        let output = exported_output(action, rules);
        note_left_out(action, rules, is_strict, &mut objections);
        let output = output
            .map(|output| fit(output, "(result)", rules, dialect, &Clients::NONE, &mut objections));
        let schema =
            fit(action.input_schema(), "", rules, dialect, &rules.clients, &mut objections);
        for place in action.binding().nullable.iter().filter(|_| dialect.requires_all) {
            let what = "an optional value that may be `null` in strict mode";
            let loss = "it cannot be left out, so a model that means to skip it sends `null`";
            objections.add(place, what, Refusal::Known, Remedy::Loss(loss.to_owned()));
        }
        spending.add(&schema, dialect.budgets, &mut objections);
        fitted.definitions.push((provider.define)(Definition {
            action,
            name: &name,
            schema,
            output,
            is_strict,
            is_deferred,
        }));
    }
    if total == 0 && !rules.may_be_empty {
        Objections { tool: "", all: &mut fitted.objections }.add(
            "",
            "an empty list of tools",
            Refusal::Known,
            Remedy::None,
        );
    }
    Ok(fitted)
}

/// Fails if the options defer tools in a format that cannot, or name a tool that is not there.
fn check_options(catalog: &Catalog, options: &ExportOptions) -> Result<(), Error> {
    let (format, Some(visible)) = (options.format, &options.visible) else { return Ok(()) };
    if format.provider().rules.deferred_count.is_none() {
        return Err(Error::validation(format!(
            "{format} cannot defer tools; anthropic and openai-responses can"
        )));
    }
    let missing = visible.iter().filter(|name| catalog.action(name).is_none());
    Error::refuse(
        missing
            .map(|name| format!("`{name}` is to stay visible, but is not in the catalog"))
            .collect(),
    )
}

/// The tool's output schema, if the format can carry it.
fn exported_output<'a>(action: &'a Action, rules: &Rules) -> Option<&'a serde_json::Value> {
    action.output_schema().filter(|output| rules.takes_output && output["type"] == "object")
}

/// Records each part of the tool that an export leaves out.
fn note_left_out(action: &Action, rules: &Rules, is_strict: bool, objections: &mut Objections) {
    let loses_output = rules.takes_output
        && action.output_schema().is_some()
        && exported_output(action, rules).is_none();
    let left_out = [
        (
            action.foreign.is_strict && !is_strict,
            "the tool's own `strict`, unless the whole export is strict",
        ),
        (action.foreign.has_examples, "`input_examples`, which a catalog does not keep"),
        (loses_output, "an output schema that is no object, before 2026-07-28"),
    ];
    for (_, what) in left_out.into_iter().filter(|(applies, _)| *applies) {
        objections.add("", what, None, Remedy::Loss("it is left out".to_owned()));
    }
}

/// The tool's name as the provider accepts it.
fn respell(action: &Action, rules: &Rules, objections: &mut Objections) -> String {
    let name = rules.spell(action.name());
    if name != action.name() {
        objections.add(
            "",
            "this name",
            Refusal::Known,
            Remedy::Loss(format!("it is respelled `{name}`")),
        );
    }
    objections.limit(
        rules.name_length,
        |most| name.len() > most,
        |most| format!("a name of over {most} characters"),
    );
    name
}
