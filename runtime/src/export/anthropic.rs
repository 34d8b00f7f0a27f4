use std::collections::HashMap;

use serde_json::{Value, json};

use super::{Export, Loss};
use crate::{Action, Catalog, Error, schema};

const LONGEST_NAME: usize = 128;
const LONGEST_KEY: usize = 64;

pub(super) fn export(catalog: &Catalog) -> Result<Export, Error> {
    let (mut tools, mut losses, mut faults) = (Vec::new(), Vec::new(), Vec::new());
    let mut owners = HashMap::new();
    for action in catalog.actions() {
        let tool = action.name();
        let name = tool.replace(|letter| !is_name_letter(letter), "_");
        if name != tool {
            losses.push(Loss { tool: tool.to_owned(), message: format!("is respelled `{name}`") });
        }
        if let Some(other) = owners.insert(name.clone(), tool) {
            faults.push(format!("`{other}` and `{tool}` would both be named `{name}`"));
        }
        faults.extend(
            refusals(action).into_iter().map(|why| format!("`{tool}`: Anthropic refuses {why}")),
        );
        let mut definition = json!({"name": name, "input_schema": action.input_schema()});
        if !action.description().is_empty() {
            definition["description"] = action.description().into();
        }
        tools.push(definition);
    }
    Error::refuse(faults).map(|()| Export { value: schema::sorted(tools.into()), losses })
}

fn refusals(action: &Action) -> Vec<String> {
    let mut refusals = Vec::new();
    if action.name().chars().count() > LONGEST_NAME {
        refusals.push(format!("a name of over {LONGEST_NAME} characters"));
    }
    let root = action.input_schema();
    if root["type"] != "object"
        || ["anyOf", "oneOf", "allOf"].iter().any(|keyword| root.get(keyword).is_some())
    {
        refusals.push("an input schema whose root is not a plain object".to_owned());
    }
    for key in root
        .get("properties")
        .and_then(Value::as_object)
        .into_iter()
        .flat_map(|properties| properties.keys())
    {
        if !(1..=LONGEST_KEY).contains(&key.len())
            || !key.chars().all(|letter| is_name_letter(letter) || letter == '.')
        {
            refusals.push(format!(
                "the parameter name `{key}`; use 1 to {LONGEST_KEY} of `a-z A-Z 0-9 _ . -`"
            ));
        }
    }
    refusals
}

fn is_name_letter(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || letter == '_' || letter == '-'
}
