//! Fits a whole catalog to a provider's rules. Export keeps the result, and lint the objections.

use std::collections::HashMap;

use super::budgets::Spending;
use super::clients;
use super::fit::fit;
use crate::provider::Definition;
use crate::provider::clients::Clients;
use crate::provider::rules::{Limits, Refusal, Rules};
use crate::{Action, Catalog, Error, ExportOptions, Format};

/// Something in the catalog that the provider does not take as it stands.
pub(crate) struct Objection<'a> {
    /// Empty if it is about the list.
    pub tool: &'a str,
    pub place: String,
    pub what: String,
    /// `None` if the provider would not mind, but cannot be told.
    pub refusal: Option<Refusal>,
    pub remedy: Remedy,
}

pub(crate) enum Remedy {
    /// The export says the same in another way.
    Respelling,
    /// The export says less, in the way given.
    Loss(String),
    None,
}

impl Objection<'_> {
    pub fn message(&self, format: Format) -> String {
        let place =
            if self.place.is_empty() { String::new() } else { format!("at `{}`, ", self.place) };
        let subject = match self.refusal {
            Some(Refusal::Known) => format!("{format} refuses "),
            Some(Refusal::Unconfirmed) => format!("{format} may refuse "),
            Some(Refusal::ByAClient) => String::new(),
            None => format!("{format} cannot express "),
        };
        let remedy = match &self.remedy {
            Remedy::Respelling => "; export mends this".to_owned(),
            Remedy::Loss(how) => format!("; in an export, {how}"),
            Remedy::None => String::new(),
        };
        format!("{place}{subject}{}{remedy}", self.what)
    }
}

/// The objections to one tool.
pub(super) struct Objections<'o, 'a> {
    tool: &'a str,
    all: &'o mut Vec<Objection<'a>>,
}

impl Objections<'_, '_> {
    pub fn add(
        &mut self,
        place: &str,
        what: impl Into<String>,
        refusal: impl Into<Option<Refusal>>,
        remedy: Remedy,
    ) {
        self.all.push(Objection {
            tool: self.tool,
            place: place.to_owned(),
            what: what.into(),
            refusal: refusal.into(),
            remedy,
        });
    }

    /// `what` is a whole clause, which names the client.
    pub fn of_a_client(&mut self, place: &str, what: String, remedy: Remedy) {
        self.add(place, what, Refusal::ByAClient, remedy);
    }

    fn limit(
        &mut self,
        limits: Limits,
        is_over: impl Fn(usize) -> bool,
        what: impl Fn(usize) -> String,
    ) {
        if let Some(&(most, refusal)) = limits.iter().find(|(most, _)| is_over(*most)) {
            self.add("", what(most), refusal, Remedy::None);
        }
    }
}

/// An export is strict only on request. Lint judges a tool that says it is strict as such.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Purpose {
    Export,
    Lint,
}

#[derive(Default)]
pub(crate) struct Fitted<'a> {
    pub definitions: Vec<serde_json::Value>,
    pub objections: Vec<Objection<'a>>,
    /// The catalog's name for each exported one.
    pub names: HashMap<String, &'a str>,
    pub deferred: usize,
}

pub(crate) fn fit_catalog<'a>(
    catalog: &'a Catalog,
    options: &ExportOptions,
    purpose: Purpose,
) -> Result<Fitted<'a>, Error> {
    let (format, provider) = (options.format, options.format.provider());
    let rules = &provider.rules;
    if options.visible.is_some() && rules.deferred_count.is_none() {
        return Err(Error::validation(format!(
            "{format} cannot defer tools; anthropic and openai-responses can"
        )));
    }
    let missing = options.visible.iter().flatten().filter(|name| catalog.action(name).is_none());
    Error::refuse(
        missing
            .map(|name| format!("`{name}` is to stay visible, but is not in the catalog"))
            .collect(),
    )?;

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
        clients::name(&name, options.server_name.as_deref(), &rules.clients, &mut objections);
        clients::description(action.description(), &rules.clients, &mut objections);
        let is_strict = options.is_strict || purpose == Purpose::Lint && action.foreign.is_strict;
        let dialect = rules.strict.as_ref().filter(|_| is_strict).unwrap_or(&rules.loose);
        let has_odd_output = rules.takes_output
            && action.output_schema().is_some_and(|output| output["type"] != "object");
        let left_out = [
            (
                action.foreign.is_strict && !is_strict,
                "the tool's own `strict`, unless the whole export is strict",
            ),
            (action.foreign.has_examples, "`input_examples`, which a catalog does not keep"),
            (has_odd_output, "an output schema that is no object, before 2026-07-28"),
        ];
        for (_, what) in left_out.into_iter().filter(|(applies, _)| *applies) {
            objections.add("", what, None, Remedy::Loss("it is left out".to_owned()));
        }
        let output = action
            .output_schema()
            .filter(|_| rules.takes_output && !has_odd_output)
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
