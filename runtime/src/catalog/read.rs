//! Reading our own catalog file, or any provider's list of tools.

use serde_json::{Value, json};

use super::{Action, Catalog, Category, Foreign, Manifest};
use crate::encoding::decode;
use crate::schema::{self, Object};
use crate::{Error, ToolSchema, format_version};

/// The keys that a request, a reply or a provider's grouping holds its tools under.
const WRAPPERS: &[&str] = &[
    "result",
    "toolConfig",
    "tool_config",
    "tools",
    "functionDeclarations",
    "function_declarations",
    "functions",
];
const SCHEMAS: &[&str] = &[
    "input_schema",
    "inputSchema",
    "parametersJsonSchema",
    "parameters_json_schema",
    "parameters",
];

impl Catalog {
    /// Reads a catalog file, or any provider's list of tools: bare, or wrapped as in a request or a
    /// `tools/list` reply. It may be UTF-8 or UTF-16, with a byte order mark or without.
    ///
    /// Tools that a provider hosts itself, such as its web search, have no schema and are left out.
    ///
    /// ```
    /// let file = br#"{"tools": [{"name": "ping", "inputSchema": {"type": "object"}}]}"#;
    /// assert!(crewmaster::Catalog::read(file)?.action("ping").is_some());
    /// # Ok::<(), crewmaster::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If it is not such JSON, has two tools of one name, or has a `$ref` that is cyclic or multiplies.
    pub fn read(bytes: &[u8]) -> Result<Catalog, Error> {
        let text = &*decode(bytes)?;
        let json: Value = serde_json::from_str(text)
            .map_err(|error| Error::validation(format!("the file is not JSON: {error}")))?;
        if json.get("manifests").or(json.get("format").filter(|format| format.is_u64())).is_some() {
            // From the text, so that an error has its line, and a newer format is seen first.
            format_version::check(json["format"].as_u64())?;
            drop(json);
            return serde_json::from_str(text)
                .map_err(|error| Error::validation(error.to_string()));
        }
        let mut actions = Vec::new();
        gather(json, &mut actions)
            .map_err(|why| Error::validation(format!("tool {}: {why}", actions.len() + 1)))?;
        Catalog::new(vec![Manifest { actions, ..Manifest::default() }])
    }
}

fn take(fields: &mut Object, keys: &[&str]) -> Option<Value> {
    keys.iter().filter_map(|key| fields.remove(*key)).find(|value| !value.is_null())
}

fn gather(value: Value, actions: &mut Vec<Action>) -> Result<(), String> {
    let mut fields = match value {
        Value::Array(items) => return items.into_iter().try_for_each(|item| gather(item, actions)),
        Value::Object(fields) => fields,
        other => return Err(format!("expected a tool or a list of them, not {other}")),
    };
    if let Some(inner) =
        take(&mut fields, &["function", "toolSpec"]).or_else(|| take(&mut fields, WRAPPERS))
    {
        return gather(inner, actions);
    }
    let has_schema = SCHEMAS.iter().any(|key| fields.contains_key(*key));
    let is_typed_as_hosted = fields
        .get("type")
        .and_then(Value::as_str)
        .is_some_and(|kind| !["function", "custom", "object", "error"].contains(&kind));
    let is_keyed_as_hosted = [
        "googleSearch",
        "google_search",
        "codeExecution",
        "code_execution",
        "urlContext",
        "url_context",
        "cachePoint",
    ]
    .iter()
    .any(|key| fields.contains_key(*key));
    if !(is_keyed_as_hosted
        || is_typed_as_hosted
            && !((has_schema || fields.contains_key("description")) && fields.contains_key("name")))
    {
        actions.push(action(fields)?);
    }
    Ok(())
}

fn action(mut fields: Object) -> Result<Action, String> {
    let mut text = |key: &str| match take(&mut fields, &[key]) {
        Some(Value::String(text)) => Ok(Some(text)),
        other => other.map_or(Ok(None), |other| Err(format!("`{key}` is {other}, and not text"))),
    };
    let name = text("name")?.ok_or("it has no `name`; the file should hold a list of tools, or an object with one under `tools`")?;
    let (description, title) = (text("description")?.unwrap_or_default(), text("title")?);
    let mut input_schema =
        take(&mut fields, SCHEMAS).unwrap_or_else(crate::tool_schema::no_parameters);
    // Bedrock wraps it.
    if input_schema
        .as_object()
        .is_some_and(|wrapper| wrapper.len() == 1 && wrapper.contains_key("json"))
    {
        input_schema = input_schema["json"].take();
    }
    if !input_schema.is_object() {
        return Err(format!("the schema of `{name}` is not an object"));
    } else if let Some(key) = fields.keys().find(|key| {
        (key.to_lowercase().contains("schema")
            || ["args", "arguments", "params", "inputs", "properties", "format"]
                .contains(&key.as_str()))
            && !["outputSchema", "output_schema", "responseJsonSchema"].contains(&key.as_str())
    }) {
        return Err(format!(
            "`{name}` has `{key}`, which cannot be read as its parameters; did you mean `input_schema`?"
        ));
    }
    if input_schema["type"] == "OBJECT" {
        from_gemini(&mut input_schema);
    }

    let mut hints = take(&mut fields, &["annotations"]).unwrap_or_default();
    let mut hint = |key| hints.as_object_mut()?.remove(key)?.as_bool();
    let category = hint("readOnlyHint")
        .map(|is_read_only| if is_read_only { Category::Read } else { Category::Write });
    let (destructive, idempotent, open_world) =
        (hint("destructiveHint"), hint("idempotentHint"), hint("openWorldHint"));
    let title = title.or_else(|| hints["title"].as_str().map(str::to_owned));
    let mut extras: Object = ["icons", "_meta", "execution"]
        .into_iter()
        .filter_map(|key| fields.remove_entry(key))
        .collect();
    extras.extend(
        (hints.is_object() && hints != json!({})).then(|| ("annotations".to_owned(), hints)),
    );
    Ok(Action {
        output_schema: schema::sorted(
            take(&mut fields, &["outputSchema", "output_schema", "responseJsonSchema"])
                .unwrap_or_default(),
        ),
        foreign: Foreign {
            is_strict: fields.get("strict") == Some(&true.into()),
            has_examples: fields.contains_key("input_examples"),
        },
        title,
        category,
        destructive,
        idempotent,
        open_world,
        mcp_extras: if extras.is_empty() { Value::Null } else { schema::sorted(extras.into()) },
        ..Action::new(ToolSchema { name, description, input_schema: schema::sorted(input_schema) })
    })
}

/// Gemini's `parameters` has types in capitals, and counts as strings.
fn from_gemini(schema: &mut Value) {
    let Value::Object(fields) = schema else { return };
    for (keyword, value) in fields.iter_mut() {
        match (keyword.as_str(), value.as_str()) {
            ("type", Some(name)) if name == name.to_uppercase() => {
                *value = name.to_lowercase().into()
            }
            ("minItems" | "maxItems" | "minLength" | "maxLength", Some(count)) => {
                count.parse::<u64>().into_iter().for_each(|count| *value = count.into())
            }
            _ => {}
        }
    }
    schema::for_each_child(fields, |_, _, child| from_gemini(child));
}
