//! Turns what a model wrote into arguments that fit a tool's schema, or into an error that says how
//! to correct them.
//!
//! `fast` accepts the arguments that are right as they stand. For the rest, `general` mends the
//! syntax with `text` and the values with `repair`, and has `explain` list what is still wrong.
//! `supplied` then hands the arguments to a handler's Rust types.

mod aliases;
mod budget;
mod choice;
mod cursor;
mod explain;
mod fast;
mod fault;
mod general;
mod given;
mod json;
mod numbers;
mod outline;
mod repair;
mod supplied;
#[cfg(test)]
mod tests;
mod text;
mod wording;

use std::sync::OnceLock;

use jsonschema::Validator;
use serde_json::Value;

use self::fast::Record;
#[cfg(any(feature = "mcp", feature = "testing"))]
pub(crate) use self::general::faults_of;
use self::outline::Outline;
pub use self::supplied::Supplied;
#[cfg(feature = "models")]
pub(crate) use self::text::object_text;
#[cfg(feature = "agent")]
pub(crate) use self::text::without_fence;
use crate::catalog::Kind;
use crate::rust_types::{Reader, Width};
use crate::schema::{self, Object};
use crate::{Action, Error, ToolSchema};

/// The parsing settings of a `Context`: whether to repair, and the limits on size and depth.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Policy {
    pub repairs: bool,
    pub most_bytes: usize,
    pub most_levels: usize,
}

impl Policy {
    fn with_only_levels(most_levels: usize) -> Policy {
        Policy { repairs: false, most_bytes: usize::MAX, most_levels }
    }
}

impl Default for Policy {
    fn default() -> Policy {
        Policy { repairs: true, most_bytes: 16 << 20, most_levels: 100 }
    }
}

/// The arguments of a call as they arrive.
pub(crate) enum Input<'a> {
    Text(&'a str),
    Value(Value),
}

impl Input<'_> {
    /// A copy of the arguments to record or trace, or `null` if they are over a limit.
    pub fn to_value(&self, policy: Policy) -> Value {
        match self {
            Input::Text(text) if json::check_size(text, policy).is_err() => Value::Null,
            Input::Text(text) => serde_json::from_str(text).unwrap_or_else(|_| (*text).into()),
            Input::Value(value) => {
                json::measure(value, policy).map_or(Value::Null, |_| value.clone())
            }
        }
    }
}

/// Parses and validates the arguments of one tool.
pub(crate) struct Parser {
    /// The schema that calls are validated against. It includes the hidden parameters.
    schema: Value,
    validator: Validator,
    /// Built when a call first needs repair or explanation.
    outline: OnceLock<Outline>,
    /// Each alias of a parameter, with the parameter's real name.
    aliases: Vec<(String, String)>,
    readers: Vec<(Option<&'static str>, Reader)>,
    defaults: Vec<(String, Value)>,
    /// Whether to refuse an unknown key that differs from a missing one only in case or separators.
    refuses_near_keys: bool,
    /// The fast path, if the schema is simple enough for it.
    fast: Option<Record>,
}

impl Parser {
    /// `forwards` is for a tool that only passes its calls on. Such a tool requires its routing
    /// parameters. It leaves defaults and misspelt keys to the other end, which alone knows the
    /// aliases of its types.
    pub fn new(action: &Action, forwards: bool) -> Result<Parser, Error> {
        let refuse = |why: String| {
            Error::validation(format!("the schema of `{}` is not valid: {why}", action.name()))
        };
        let binding = action.binding();
        let schema = accepted_schema(action, forwards).map_err(refuse)?;
        let aliases = binding.param_aliases.iter().flat_map(|(name, aliases)| {
            aliases.iter().map(move |alias| (alias.clone(), name.clone()))
        });
        let properties = schema["properties"].as_object().into_iter().flatten();
        let defaults = properties.filter_map(|(name, property)| {
            let default = property.get("default").filter(|default| !default.is_null())?;
            schema::admits(property, default).is_ok().then(|| (name.clone(), default.clone()))
        });
        Ok(Parser {
            validator: compile(&schema).map_err(refuse)?,
            outline: OnceLock::new(),
            aliases: aliases.collect(),
            readers: binding.rust_types.readers.clone(),
            defaults: defaults.filter(|_| !forwards).collect(),
            refuses_near_keys: !forwards && has_open_struct(&schema),
            fast: Record::new(&schema),
            schema,
        })
    }

    /// Fills `supplied` with the validated arguments and the defaults.
    pub fn supply<'a>(
        &'a self,
        input: Input,
        policy: Policy,
        supplied: &mut Supplied<'a>,
    ) -> Result<(), Error> {
        let is_read = match (&input, &self.fast) {
            (Input::Text(text), Some(fast)) => {
                fast.read_arguments(text, policy, supplied).is_some()
            }
            _ => false,
        };
        if !is_read {
            *supplied = self.parse(input, policy)?.into();
        }
        self.defaults.iter().for_each(|(name, default)| supplied.offer(name, default));
        Ok(())
    }
}

/// The schema to validate against: the advertised one, plus the hidden parameters and the ranges of
/// the Rust types.
fn accepted_schema(action: &Action, forwards: bool) -> Result<Value, String> {
    let binding = action.binding();
    schema::check_references(action.input_schema())?;
    let mut schema = schema::plain(&with_widths(action.input_schema(), action));
    let root = schema.as_object_mut().ok_or("it is no object")?;
    let hidden_schema = with_widths(&binding.hidden_schema, action);
    for section in ["properties", "$defs"] {
        if let Value::Object(hidden) = &hidden_schema[section]
            && let Value::Object(own) = root.entry(section).or_insert(Object::new().into())
        {
            own.extend(hidden.clone());
        }
    }
    if let (false, Some(Value::Array(required))) = (forwards, root.get_mut("required")) {
        required.retain(|name| !binding.routing_params().iter().any(|routing| name == routing));
    }
    Ok(schema)
}

/// A copy of `schema` in which each `f32` and 128-bit integer has the range of its type.
fn with_widths(schema: &Value, action: &Action) -> Value {
    let mut schema = schema.clone();
    for (pointer, width) in &action.binding().rust_types.numbers {
        // A 128-bit integer may come as a string of digits. An `#[action]` reads its arguments with
        // its own code, which would not expect that.
        let applies = action.kind == Kind::Tool || matches!(width, Width::Float32);
        if let Some(number) = schema.pointer_mut(pointer).filter(|_| applies) {
            numbers::fit_to_width(number, *width);
        }
    }
    schema
}

/// Whether any object in the schema lists its properties but allows other keys too.
fn has_open_struct(schema: &Value) -> bool {
    let Value::Object(fields) = schema else { return false };
    let mut is_open = fields.contains_key("properties") && schema["additionalProperties"] != false;
    schema::for_each_subschema(fields, |_, child| is_open |= has_open_struct(child));
    is_open
}

fn options() -> jsonschema::ValidationOptions<'static> {
    jsonschema::draft202012::options().offline()
}

fn compile(schema: &Value) -> Result<Validator, String> {
    options().build(schema).map_err(|error| error.to_string())
}

impl ToolSchema {
    /// Repairs and validates arguments as a call would, and runs nothing. Defaults are not filled in.
    ///
    /// ```
    /// use serde_json::json;
    ///
    /// let schema = json!({"type": "object", "properties": {"count": {"type": "integer"}}});
    /// let tool = crewmaster::ToolSchema::new("take", "Take some.", schema);
    /// assert_eq!(tool.parse_arguments(r#"{"count": "25",}"#)?, json!({"count": 25}));
    /// # Ok::<(), crewmaster::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Fails with the faults in the arguments, worded so that the model can correct them.
    pub fn parse_arguments(&self, text: &str) -> Result<Value, Error> {
        let parser = Parser::new(&Action::new(self.clone()), false)?;
        parser.parse(Input::Text(text), Policy::default()).map(Value::Object)
    }
}
