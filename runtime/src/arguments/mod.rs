//! From what a model wrote to arguments that fit a schema: repair what is plain, then validate.

mod cursor;
mod explain;
mod fast;
mod json;
mod repair;
mod supplied;
mod text;

use std::sync::OnceLock;

use jsonschema::{Validator, ValidatorMap};
use serde_json::Value;

use self::fast::FastPath;
pub use self::supplied::Supplied;
#[cfg(feature = "agent")]
pub(crate) use self::text::without_fence;
use crate::schema::{self, Object};
use crate::{Action, Error, ErrorKind, ToolSchema};

/// What a host may set about parsing.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Policy {
    pub repairs: bool,
    pub most_bytes: usize,
    pub most_levels: usize,
}

impl Default for Policy {
    fn default() -> Policy {
        Policy { repairs: true, most_bytes: 16 << 20, most_levels: 100 }
    }
}

pub(crate) enum Input<'a> {
    Text(&'a str),
    Value(Value),
}

impl Input<'_> {
    /// A copy for the record, unless it is past a limit.
    pub fn to_value(&self, policy: Policy) -> Value {
        match self {
            Input::Text(text) if text.len() > policy.most_bytes => Value::Null,
            Input::Text(text)
                if crate::footprint::check(text.as_bytes(), policy.most_bytes).is_err() =>
            {
                Value::Null
            }
            Input::Text(text) => serde_json::from_str(text).unwrap_or_else(|_| (*text).into()),
            Input::Value(value) => {
                json::measure(value, policy).map_or(Value::Null, |_| value.clone())
            }
        }
    }
}

pub(crate) struct Parser {
    schema: Value,
    validator: Validator,
    /// A validator for each subschema. Only repair needs them.
    parts: OnceLock<Option<ValidatorMap>>,
    /// Each other spelling of a parameter, and its name.
    aliases: Vec<(String, String)>,
    defaults: Vec<(String, Value)>,
    fast: Option<FastPath>,
}

impl Parser {
    /// Hidden parameters are accepted too. Whoever `forwards` a call needs its routing parameters,
    /// and leaves the defaults to the other end.
    pub fn new(action: &Action, forwards: bool) -> Result<Parser, Error> {
        let refuse = |why: String| {
            Error::validation(format!("the schema of `{}` is not valid: {why}", action.name()))
        };
        let binding = action.binding();
        schema::check_references(action.input_schema()).map_err(refuse)?;
        let mut schema = schema::plain(action.input_schema());
        let root = schema.as_object_mut().ok_or_else(|| refuse("it is no object".to_owned()))?;
        for section in ["properties", "$defs"] {
            if let Value::Object(hidden) = &binding.hidden_schema[section]
                && let Value::Object(own) = root.entry(section).or_insert(Object::new().into())
            {
                own.extend(hidden.clone());
            }
        }
        if let (false, Some(Value::Array(required))) = (forwards, root.get_mut("required")) {
            required.retain(|name| !binding.routing_params().iter().any(|routing| name == routing));
        }
        let validator = compile(&schema).map_err(refuse)?;
        let aliases = binding.param_aliases.iter().flat_map(|(name, aliases)| {
            aliases.iter().map(move |alias| (alias.clone(), name.clone()))
        });
        let properties = schema["properties"].as_object().into_iter().flatten();
        let defaults = properties.filter_map(|(name, property)| {
            let default = property.get("default").filter(|default| !default.is_null())?;
            schema::admits(property, default).is_ok().then(|| (name.clone(), default.clone()))
        });
        Ok(Parser {
            validator,
            parts: OnceLock::new(),
            aliases: aliases.collect(),
            defaults: defaults.filter(|_| !forwards).collect(),
            fast: FastPath::new(&schema),
            schema,
        })
    }

    /// The arguments for a handler, defaults included.
    pub fn supply<'a>(
        &'a self,
        input: Input,
        policy: Policy,
        supplied: &mut Supplied<'a>,
    ) -> Result<(), Error> {
        if !matches!((&input, &self.fast), (Input::Text(text), Some(fast)) if fast.read(text, policy, supplied).is_some())
        {
            *supplied = self.parse(input, policy)?.into();
        }
        self.defaults.iter().for_each(|(name, default)| supplied.offer(name, default));
        Ok(())
    }

    fn parse(&self, input: Input, policy: Policy) -> Result<Object, Error> {
        let mut value = match input {
            Input::Text(text) => text::read(text, policy)?,
            Input::Value(value) => value,
        };
        json::measure(&value, policy)?;
        if policy.repairs {
            value = text::unwrap_root(value, policy)?;
        }
        let Value::Object(fields) = &mut value else {
            let found = explain::quote(&value);
            return Err(invalid(vec![format!("expected one JSON object, not {found}")]));
        };
        let mut faults = self.resolve_aliases(fields);
        let is_valid = self.validator.is_valid(&value);
        if !is_valid || json::has_whole_float(&value) {
            let parts = self.parts.get_or_init(|| options().build_map(&self.schema).ok());
            let may_convert = policy.repairs && !is_valid;
            faults.extend(repair::repair(
                &self.schema,
                parts.as_ref(),
                &mut value,
                may_convert,
                policy,
            ));
            let size = json::measure(&value, policy)?;
            explain::add_faults(&self.validator, &self.schema, &value, size, &mut faults);
        }
        match value {
            Value::Object(fields) if faults.is_empty() => Ok(fields),
            _ => Err(invalid(faults.iter().map(ToString::to_string).collect())),
        }
    }

    fn resolve_aliases(&self, fields: &mut Object) -> Vec<explain::Fault> {
        let mut faults = Vec::new();
        for (alias, name) in &self.aliases {
            let Some(value) = fields.remove(alias) else { continue };
            if *fields.entry(name).or_insert_with(|| value.clone()) != value {
                let message = format!("is another name for `{name}`; give only one of them");
                faults.push(explain::Fault { place: alias.clone(), message });
            }
        }
        faults
    }
}

fn options() -> jsonschema::ValidationOptions<'static> {
    jsonschema::draft202012::options().offline()
}

fn compile(schema: &Value) -> Result<Validator, String> {
    options().build(schema).map_err(|error| error.to_string())
}

fn invalid(faults: Vec<String>) -> Error {
    Error::new(
        ErrorKind::InvalidArguments,
        format!("invalid arguments:\n- {}", faults.join("\n- ")),
    )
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
    /// With every fault in the arguments, in words for the model that wrote them.
    pub fn parse_arguments(&self, text: &str) -> Result<Value, Error> {
        let parser = Parser::new(&Action::new(self.clone()), false)?;
        parser.parse(Input::Text(text), Policy::default()).map(Value::Object)
    }
}
