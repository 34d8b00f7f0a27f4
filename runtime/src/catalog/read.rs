//! Reading our own catalog file, or any provider's list of tools.

use serde_json::{Value, json};

use super::{Action, Catalog, Category, Foreign, Manifest};
use crate::encoding::decode;
use crate::schema::{self, Object};
use crate::{Error, ErrorKind, ToolSchema, format_version};

/// The keys under which a request, a reply or a provider's grouping holds its list of tools.
const LIST_KEYS: &[&str] = &[
    "result",
    "toolConfig",
    "tool_config",
    "tools",
    "functionDeclarations",
    "function_declarations",
    "functions",
];
/// The keys under which the providers put a tool's input schema.
const INPUT_SCHEMA_KEYS: &[&str] = &[
    "input_schema",
    "inputSchema",
    "parametersJsonSchema",
    "parameters_json_schema",
    "parameters",
];

/// The keys under which the providers put a tool's output schema.
const OUTPUT_SCHEMA_KEYS: &[&str] = &["outputSchema", "output_schema", "responseJsonSchema"];
/// The keys that mark an entry in Gemini's or Bedrock's list as the provider's own.
const HOSTED_KEYS: &[&str] = &[
    "googleSearch",
    "google_search",
    "codeExecution",
    "code_execution",
    "urlContext",
    "url_context",
    "cachePoint",
];

impl Catalog {
    /// Reads a catalog file, or any provider's list of tools: bare, or wrapped as in a request or a
    /// `tools/list` reply. It may be UTF-8 or UTF-16, with a byte order mark or without.
    ///
    /// Tools that the provider runs itself, such as its web search, have no schema and are left
    /// out.
    ///
    /// ```
    /// let file = br#"{"tools": [{"name": "ping", "inputSchema": {"type": "object"}}]}"#;
    /// assert!(crewmaster::Catalog::read(file)?.action("ping").is_some());
    /// # Ok::<(), crewmaster::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Fails if the bytes are not such JSON, if two tools have the same name, or if a `$ref` is
    /// cyclic or would grow too large when inlined.
    pub fn read(bytes: &[u8]) -> Result<Catalog, Error> {
        let text = &*decode(bytes)?;
        let json: Value = serde_json::from_str(text)
            .map_err(|error| Error::wrap(ErrorKind::Validation, "the file is not JSON", error))?;
        if json.get("manifests").or(json.get("format").filter(|format| format.is_u64())).is_some() {
            // The version is checked first, so that a newer file is refused as such. The catalog is
            // then parsed from the text again, so that an error has a line number.
            format_version::check(json["format"].as_u64())?;
            drop(json);
            return serde_json::from_str(text)
                .map_err(|error| Error::validation(error.to_string()).with_source(error));
        }
        let mut actions = Vec::new();
        gather(json, &mut actions)
            .map_err(|why| Error::validation(format!("tool {}: {why}", actions.len() + 1)))?;
        Catalog::new(vec![Manifest { actions, ..Manifest::default() }])
    }
}

/// Removes the first of `keys` that has a value other than `null`, and returns that value.
fn take(fields: &mut Object, keys: &[&str]) -> Option<Value> {
    keys.iter().filter_map(|key| fields.remove(*key)).find(|value| !value.is_null())
}

/// Adds every tool in `value` to `actions`, looking through lists and wrappers.
fn gather(value: Value, actions: &mut Vec<Action>) -> Result<(), String> {
    let mut fields = match value {
        Value::Array(items) => return items.into_iter().try_for_each(|item| gather(item, actions)),
        Value::Object(fields) => fields,
        other => return Err(format!("expected a tool or a list of them, not {other}")),
    };
    if let Some(inner) =
        take(&mut fields, &["function", "toolSpec"]).or_else(|| take(&mut fields, LIST_KEYS))
    {
        return gather(inner, actions);
    }
    if !is_hosted(&fields) {
        actions.push(read_tool(fields)?);
    }
    Ok(())
}

/// Whether the entry is one that the provider handles itself, such as its web search.
fn is_hosted(fields: &Object) -> bool {
    let has = |key: &str| fields.contains_key(key);
    let has_hosted_type = fields
        .get("type")
        .and_then(Value::as_str)
        .is_some_and(|kind| !["function", "custom", "object", "error"].contains(&kind));
    let is_described =
        has("name") && (has("description") || INPUT_SCHEMA_KEYS.iter().any(|key| has(key)));
    HOSTED_KEYS.iter().any(|key| has(key)) || has_hosted_type && !is_described
}

/// Reads one tool definition, in any provider's format.
fn read_tool(mut fields: Object) -> Result<Action, String> {
    let mut text = |key: &str| match take(&mut fields, &[key]) {
        Some(Value::String(text)) => Ok(Some(text)),
        other => other.map_or(Ok(None), |other| Err(format!("`{key}` is {other}, and not text"))),
    };
    let name = text("name")?.ok_or("it has no `name`; the file should hold a list of tools, or an object with one under `tools`")?;
    let (description, title) = (text("description")?.unwrap_or_default(), text("title")?);
    let input_schema = take_input_schema(&mut fields, &name)?;

    // MCP's hints become fields of the action. Its other annotations are kept as extras.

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
        output_schema: schema::sorted(take(&mut fields, OUTPUT_SCHEMA_KEYS).unwrap_or_default()),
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

/// Removes the input schema of the tool `name` from its definition, and returns it as JSON Schema.
fn take_input_schema(fields: &mut Object, name: &str) -> Result<Value, String> {
    let mut schema =
        take(fields, INPUT_SCHEMA_KEYS).unwrap_or_else(crate::tool_schema::no_parameters);
    // Bedrock wraps the schema as `{"json": schema}`.
    if schema.as_object().is_some_and(|wrapper| wrapper.len() == 1 && wrapper.contains_key("json"))
    {
        schema = schema["json"].take();
    }
    if !schema.is_object() {
        return Err(format!("the schema of `{name}` is not an object"));
    }
    // Ignoring parameters under an unknown key would silently give a tool that takes none.
    if let Some(key) = fields.keys().find(|key| may_hold_parameters(key)) {
        return Err(format!(
            "`{name}` has `{key}`, which cannot be read as its parameters; did you mean `input_schema`?"
        ));
    }
    if schema["type"] == "OBJECT" {
        from_gemini(&mut schema);
    }
    Ok(schema)
}

fn may_hold_parameters(key: &str) -> bool {
    let is_likely = key.to_lowercase().contains("schema")
        || ["args", "arguments", "params", "inputs", "properties", "format"].contains(&key);
    is_likely && !OUTPUT_SCHEMA_KEYS.contains(&key)
}

/// Converts a schema from Gemini's `parameters` field, which writes types in capitals and counts as
/// strings, to JSON Schema.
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
