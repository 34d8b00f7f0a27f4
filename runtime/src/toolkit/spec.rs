//! The spec that an agent writes to define a tool.
//!
//! The doc comments on the fields become the descriptions in the schema that the model reads.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::schema::{self, Object};
use crate::{Error, ErrorKind, ExpressionLimits, Tool, ToolSchema, expression, format_version};

const LARGEST_SPEC: usize = 64 << 10;

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct ToolSpec {
    /// The version of this format. Leave it out.
    #[serde(skip_serializing_if = "Option::is_none")]
    format: Option<u64>,
    /// Say "function".
    r#type: String,
    /// Up to 64 ASCII letters, digits, `_` and `-`.
    pub name: String,
    /// What the tool does.
    description: String,
    /// At least one.
    parameters: Vec<Parameter>,
    /// One Python expression over the parameters. It may use literals, arithmetic, comparisons, `and`, `or`, `not`,
    /// `a if c else b`, subscripts, slices, `%` on a string, and abs, bool, dict, float, int, len, list, max, min,
    /// round, set, str, sum and tuple. It may not use attributes, comprehensions, lambdas or f-strings.
    #[serde(rename = "__call__")]
    body: String,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Parameter {
    /// A Python identifier.
    name: String,
    /// One of string, integer, number, boolean, array, object, null and any.
    input_type: String,
    /// What it means.
    #[serde(default)]
    description: String,
    /// If not, an omitted argument is None.
    #[serde(default = "yes")]
    required: bool,
    /// The only values that it may have.
    #[serde(skip_serializing_if = "Option::is_none")]
    r#enum: Option<Vec<Value>>,
}

fn yes() -> bool {
    true
}

impl ToolSpec {
    /// The schema of a spec. It allows unknown keys, so that a spec in a newer format reaches
    /// `read` and is refused for its version.
    pub fn schema() -> Value {
        let settings = schemars::generate::SchemaSettings::draft2020_12()
            .with(|settings| settings.inline_subschemas = true);
        let mut schema = settings.into_generator().into_root_schema_for::<ToolSpec>().to_value();
        schema::tidy(&mut schema, true);
        schema.as_object_mut().map(|fields| fields.remove("additionalProperties"));
        schema
    }

    pub fn read(json: &Value) -> Result<ToolSpec, Error> {
        const INVALID: &str = "the spec is not valid";
        if json.to_string().len() > LARGEST_SPEC {
            return Err(Error::new(
                ErrorKind::LimitExceeded,
                format!("a spec may have {} KiB", LARGEST_SPEC >> 10),
            ));
        }
        format_version::check(json["format"].as_u64())
            .map_err(|why| Error::wrap(ErrorKind::Validation, INVALID, why))?;
        ToolSpec::deserialize(json).map_err(|why| Error::wrap(ErrorKind::Validation, INVALID, why))
    }

    pub fn parameter_names(&self) -> impl Iterator<Item = &str> {
        self.parameters.iter().map(|parameter| parameter.name.as_str())
    }

    /// Checks the spec, reports all its faults at once, and compiles it into a tool.
    pub fn build(&self, limits: ExpressionLimits) -> Result<Tool, Error> {
        // Every provider accepts such a name, so one runtime tool cannot get the whole list
        // refused.
        let is_portable = (1..=64).contains(&self.name.len())
            && self.name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
        let checks = [
            (!self.r#type.trim().is_empty(), "`type` is blank"),
            (is_portable, "`name` has to be 1 to 64 ASCII letters, digits, `_` and `-`"),
            (!self.parameters.is_empty(), "`parameters` is empty"),
            (!self.body.trim().is_empty(), "`__call__` is blank"),
        ];
        let mut faults: Vec<_> = checks
            .iter()
            .filter(|(holds, _)| !holds)
            .map(|(_, fault)| (*fault).to_owned())
            .collect();
        let mut properties = Object::new();
        for parameter in &self.parameters {
            let added = parameter.schema().and_then(|schema| {
                match properties.insert(parameter.name.clone(), schema) {
                    Some(_) => Err("is declared twice".to_owned()),
                    None => Ok(()),
                }
            });
            faults
                .extend(added.err().map(|why| format!("the parameter `{}` {why}", parameter.name)));
        }
        Error::refuse(faults)?;
        let required: Vec<_> = self
            .parameters
            .iter()
            .filter(|parameter| parameter.required)
            .map(|parameter| &parameter.name)
            .collect();
        let input = json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false});
        expression::tool(ToolSchema::new(&self.name, &self.description, input), &self.body, limits)
    }
}

impl Parameter {
    fn schema(&self) -> Result<Value, String> {
        if !expression::is_name(&self.name) {
            return Err("is not a name that an expression can use".to_owned());
        }
        let mut schema = match self.input_type.to_lowercase().as_str() {
            "string" | "str" => json!({"type": "string"}),
            "integer" | "int" => json!({"type": "integer"}),
            "number" | "float" => json!({"type": "number"}),
            "boolean" | "bool" => json!({"type": "boolean"}),
            "array" | "list" => json!({"type": "array", "items": {}}),
            "object" | "dict" => json!({"type": "object"}),
            "null" => json!({"type": "null"}),
            "any" => json!({}),
            other => {
                return Err(format!(
                    "has the unknown type `{other}`; use string, integer, number, boolean, array, object, null or any"
                ));
            }
        };
        if let Some(values) = self.r#enum.as_ref().filter(|values| !values.is_empty()) {
            values.iter().try_for_each(|value| {
                schema::admits(&schema, value).map_err(|why| format!("lists {value}, which {why}"))
            })?;
            schema["enum"] = values.clone().into();
        }
        if !self.description.is_empty() {
            schema["description"] = self.description.clone().into();
        }
        Ok(schema)
    }
}
