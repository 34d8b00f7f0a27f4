//! Compares two catalogs, and says which changes break callers.

mod narrowing;

use std::collections::BTreeMap;
use std::fmt;

use serde::Serialize;
use serde_json::{Value, json};

use self::narrowing::{Side, narrowings};
use crate::{Action, Catalog, schema};

/// Everything that changed about one tool. It displays as one line, and serializes as
/// `crewmaster diff` prints it in JSON.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Change {
    tool: String,
    change: ChangeKind,
    breaking: bool,
    message: String,
}

/// Whether a tool was added, removed or changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum ChangeKind {
    /// Only the new catalog has the tool.
    Added,
    /// Only the old catalog has the tool.
    Removed,
    /// Both catalogs have the tool, and it differs.
    Changed,
}

impl Change {
    /// The tool's name.
    pub fn tool(&self) -> &str {
        &self.tool
    }

    /// Whether the tool was added, removed or changed.
    pub fn kind(&self) -> ChangeKind {
        self.change
    }

    /// Whether the change can break a caller: a call that was valid no longer is, or a result may
    /// no longer match the old schema. It is also true if that cannot be decided.
    pub fn is_breaking(&self) -> bool {
        self.breaking
    }
}

impl fmt::Display for Change {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "`{}`: {}", self.tool, self.message)
    }
}

impl Catalog {
    /// One change for each tool that differs in `new`, sorted by name. Package versions are ignored.
    ///
    /// ```
    /// use crewmaster::Catalog;
    ///
    /// let old = Catalog::read(br#"[{"name": "ping"}]"#)?;
    /// let new = Catalog::read(br#"[{"name": "pong"}]"#)?;
    /// assert!(old.diff(&new)[0].is_breaking());
    /// # Ok::<(), crewmaster::Error>(())
    /// ```
    pub fn diff(&self, new: &Catalog) -> Vec<Change> {
        let mut pairs: BTreeMap<&str, [Option<&Action>; 2]> = BTreeMap::new();
        for (side, catalog) in [self, new].into_iter().enumerate() {
            catalog
                .actions()
                .for_each(|action| pairs.entry(action.name()).or_default()[side] = Some(action));
        }
        let change = |(tool, pair): (&str, [Option<&Action>; 2])| {
            let (change, breaking, message) = match pair {
                [Some(old), Some(new)]
                    if old == new || old.foreign != new.foreign && json!(old) == json!(new) =>
                {
                    return None;
                }
                [Some(old), Some(new)] => {
                    let breaks = breaking_changes(old, new);
                    (
                        ChangeKind::Changed,
                        !breaks.is_empty(),
                        if breaks.is_empty() { differences(old, new) } else { breaks }.join("; "),
                    )
                }
                [Some(_), None] => (ChangeKind::Removed, true, "the tool is removed".to_owned()),
                [None, _] => (ChangeKind::Added, false, "the tool is new".to_owned()),
            };
            Some(Change { tool: tool.to_owned(), change, breaking, message })
        };
        pairs.into_iter().filter_map(change).collect()
    }
}

/// A phrase for each way in which `new` can break a caller of `old`.
fn breaking_changes(old: &Action, new: &Action) -> Vec<String> {
    let mut breaks = narrowings(&accepted(old), &accepted(new), Side::Input);
    if let Some(promised) = old.output_schema().map(schema::plain) {
        breaks.extend(narrowings(
            &new.output_schema().map_or(json!({}), schema::plain),
            &promised,
            Side::Output,
        ));
    }
    let (was, is) = (old.binding(), new.binding());
    let is_rerouted = was.msg_type() != is.msg_type()
        || was.target != is.target
        || was.compressed_params != is.compressed_params
        || !was.compressed_returns().eq(is.compressed_returns());
    let others = [
        (old.is_read_only() && !new.is_read_only(), "it is no longer read-only"),
        (!old.approval && new.approval, "it now needs approval"),
        (
            new.required_scopes.iter().any(|scope| !old.required_scopes.contains(scope)),
            "it requires another scope",
        ),
        (
            !new.scopes.iter().any(|scope| scope == "*")
                && old.scopes.iter().any(|scope| !new.scopes.contains(scope)),
            "it has left a scope",
        ),
        (is_rerouted, "its messages travel differently"),
    ];
    breaks.extend(
        others.into_iter().filter(|(happened, _)| *happened).map(|(_, what)| what.to_owned()),
    );
    breaks.extend(
        was.aliases
            .iter()
            .filter(|alias| !is.aliases.contains(alias))
            .map(|alias| format!("the alias `{alias}` is removed")),
    );
    breaks
}

/// The input schema, plus the hidden parameters and aliases, which callers may also be using.
fn accepted(action: &Action) -> Value {
    let (mut schema, binding) = (schema::plain(action.input_schema()), action.binding());
    let Some(Value::Object(properties)) = schema.get_mut("properties") else { return schema };
    properties.extend(
        schema::plain(&binding.hidden_schema)["properties"]
            .as_object()
            .cloned()
            .unwrap_or_default(),
    );
    for (name, aliases) in &binding.param_aliases {
        let property = properties.get(name).cloned().unwrap_or_default();
        properties.extend(aliases.iter().map(|alias| (alias.clone(), property.clone())));
    }
    schema
}

/// Describes a change that breaks nothing, by the parameters and the fields that differ.
fn differences(old: &Action, new: &Action) -> Vec<String> {
    let properties = new.input_schema()["properties"].as_object().into_iter().flatten();
    let difference = |(name, property): (&String, &Value)| match old.input_schema()["properties"]
        .get(name)
    {
        None => Some(format!("`{name}` is new")),
        Some(earlier) => (earlier != property).then(|| format!("`{name}` is widened or reworded")),
    };
    let mut differences: Vec<_> = properties.filter_map(difference).collect();
    let (old, new) = (json!(old), json!(new));
    let keys: std::collections::BTreeSet<_> = [&old, &new]
        .into_iter()
        .filter_map(Value::as_object)
        .flat_map(|fields| fields.keys())
        .collect();
    let changed: Vec<_> =
        keys.into_iter()
            .filter(|key| old[key] != new[key])
            .map(|key| {
                if key == "mcp_extras" { "MCP metadata".to_owned() } else { key.replace('_', " ") }
            })
            .collect();
    differences.push(format!("changes in {}", changed.join(", ")));
    differences
}
