//! Repairs of values, led by the schema. Each has one possible reading, and loses nothing.

use jsonschema::ValidatorMap;
use serde_json::Value;

use super::Policy;
use super::explain::{Fault, expected, quote};
use super::json::Strict;
use crate::schema::{self, Object, has_type};

/// Past this, a float no longer stands for one integer.
const EXACT: f64 = (1_u64 << 53) as f64;
/// How many values may be tried against the options of unions, which can multiply as they nest.
const FUEL: usize = 100_000;

/// Without `may_convert`, it only rewrites `1.0` as `1` where an integer is wanted.
pub(super) fn repair(
    root: &Value,
    parts: Option<&ValidatorMap>,
    value: &mut Value,
    may_convert: bool,
    policy: Policy,
) -> Vec<Fault> {
    let mut repair = Repair { root, parts, may_convert, fuel: FUEL, faults: Vec::new() };
    repair.visit(&Node { schema: root, pointer: "#".to_owned() }, value, "", policy.most_levels);
    repair.faults
}

struct Repair<'a> {
    root: &'a Value,
    parts: Option<&'a ValidatorMap>,
    may_convert: bool,
    fuel: usize,
    faults: Vec<Fault>,
}

struct Node<'a> {
    schema: &'a Value,
    pointer: String,
}

impl<'a> Node<'a> {
    fn get(&self, key: &str) -> Option<Node<'a>> {
        let schema = match self.schema {
            Value::Array(items) => items.get(key.parse::<usize>().ok()?)?,
            other => other.get(key)?,
        };
        let key = key.replace('~', "~0").replace('/', "~1");
        Some(Node { schema, pointer: format!("{}/{key}", self.pointer) })
    }

    fn list(&self, keyword: &str) -> Vec<Node<'a>> {
        let Some(list) = self.get(keyword) else { return Vec::new() };
        (0..).map_while(|index: usize| list.get(&index.to_string())).collect()
    }
}

impl<'a> Repair<'a> {
    fn fits(&self, node: &Node, value: &Value) -> bool {
        match self.parts.and_then(|parts| parts.get(&node.pointer)) {
            Some(validator) => validator.is_valid(value),
            None => schema::admits(node.schema, value).is_ok(),
        }
    }

    fn visit(&mut self, node: &Node<'a>, value: &mut Value, place: &str, levels: usize) {
        let Value::Object(schema) = node.schema else { return };
        if self.may_convert {
            self.convert(schema, value, place, levels);
        }
        self.make_integer(node.schema, value, place);
        let reference = node.schema["$ref"].as_str().and_then(|pointer| {
            Some(Node { schema: schema::target(self.root, pointer)?, pointer: pointer.to_owned() })
        });
        for part in node.list("allOf").into_iter().chain(reference) {
            self.visit(&part, value, place, levels);
        }
        let inside = levels.saturating_sub(1);
        match value {
            Value::Object(fields) => self.visit_fields(node, fields, place, inside),
            Value::Array(items) => {
                let (first, rest) = (node.list("prefixItems"), node.get("items"));
                for (index, item) in items.iter_mut().enumerate() {
                    let Some(node) = first.get(index).or(rest.as_ref()) else { break };
                    self.visit(node, item, &format!("{place}[{index}]"), inside);
                }
            }
            _ => {}
        }
        for options in [node.list("anyOf"), node.list("oneOf")] {
            self.choose(&options, value, place, levels);
        }
    }

    fn visit_fields(&mut self, node: &Node<'a>, fields: &mut Object, place: &str, levels: usize) {
        let properties = node.get("properties");
        let others = match node.get("patternProperties") {
            None => node.get("additionalProperties"),
            // With one pattern and nothing else allowed, a key matches it or is refused.
            Some(patterns) => patterns
                .schema
                .as_object()
                .filter(|all| all.len() == 1 && node.schema["additionalProperties"] == false)
                .and_then(|all| patterns.get(all.keys().next()?)),
        };
        let required = node.schema["required"].as_array();
        fields.retain(|key, field| {
            let own = properties.as_ref().and_then(|properties| properties.get(key));
            // Strict modes make a model say `null` for what it leaves out.
            let is_left_out = self.may_convert
                && field.is_null()
                && !required.is_some_and(|names| names.iter().any(|name| name == key))
                && own.as_ref().is_some_and(|own| !self.fits(own, field));
            if let Some(node) = own.as_ref().or(others.as_ref()).filter(|_| !is_left_out) {
                self.visit(
                    node,
                    field,
                    &schema::child_place(place, "properties", Some(key)),
                    levels,
                );
            }
            !is_left_out
        });
    }

    /// Repairs a value for a union only if all the options that can take it agree on the result.
    fn choose(&mut self, options: &[Node<'a>], value: &mut Value, place: &str, levels: usize) {
        let (fitting, others): (Vec<_>, Vec<_>) =
            options.iter().partition(|option| self.fits(option, value));
        let may_convert = self.may_convert;
        self.may_convert &= fitting.is_empty();
        let (faults, mut readings) = (std::mem::take(&mut self.faults), Vec::new());
        let is_kept = fitting.iter().any(|option| option.schema["type"] == "number");
        for option in if fitting.is_empty() && may_convert { others } else { fitting } {
            let cost =
                super::json::measure(value, Policy::default()).map_or(FUEL, |size| 1 + size / 64);
            let Some(fuel) = self.fuel.checked_sub(cost).filter(|_| !is_kept) else {
                readings.clear();
                break;
            };
            self.fuel = fuel;
            let mut reading = value.clone();
            self.visit(option, &mut reading, place, levels);
            let reading = (reading, std::mem::take(&mut self.faults));
            if self.fits(option, &reading.0) && !readings.contains(&reading) {
                readings.push(reading);
            }
        }
        (self.may_convert, self.faults) = (may_convert, faults);
        if let [(reading, faults)] = &mut readings[..] {
            *value = reading.take();
            self.faults.append(faults);
        }
    }

    fn convert(&mut self, schema: &Object, value: &mut Value, place: &str, levels: usize) {
        let types = schema::types(schema);
        let listed = schema.get("enum").and_then(Value::as_array).map(Vec::as_slice);
        let listed = listed.or(schema.get("const").map(std::slice::from_ref));
        let is_wanted = |value: &Value| match listed {
            Some(listed) if types.is_empty() => listed
                .iter()
                .any(|one| std::mem::discriminant(one) == std::mem::discriminant(value)),
            _ => types.is_empty() || types.iter().any(|name| has_type(value, name)),
        };
        if !is_wanted(value) {
            let converted = match &*value {
                Value::String(text) => self.unquote(text, place, levels),
                Value::Number(number) if !number.is_f64() => Some(number.to_string().into()),
                _ => None,
            };
            converted.filter(is_wanted).into_iter().for_each(|converted| *value = converted);
        }
        if let (Some(listed), Some(text)) = (listed, value.as_str().map(str::to_lowercase)) {
            let is_alike =
                |one: &&Value| one.as_str().is_some_and(|one| one.to_lowercase() == text);
            if let [only] = listed.iter().filter(is_alike).collect::<Vec<_>>()[..] {
                *value = only.clone();
            }
        }
    }

    fn unquote(&mut self, text: &str, place: &str, levels: usize) -> Option<Value> {
        match Strict(levels).read(text) {
            Ok(whole @ (Value::Array(_) | Value::Object(_))) => Some(whole),
            Ok(Value::String(_)) => None,
            // An integer that had to become a float has lost digits.
            Ok(number) if number.is_f64() && text != "-0" && !text.contains(['.', 'e', 'E']) => {
                None
            }
            Ok(scalar) => (text.trim() == text).then_some(scalar),
            Err(error) => {
                if error.is_data() {
                    self.faults.push(Fault { place: place.to_owned(), message: error.to_string() });
                }
                None
            }
        }
    }

    fn make_integer(&mut self, schema: &Value, value: &mut Value, place: &str) {
        let Some(float) = value.as_f64().filter(|float| value.is_f64() && float.fract() == 0.0)
        else {
            return;
        };
        let types = schema.as_object().map(schema::types).unwrap_or_default();
        if !types.contains(&"integer") || types.contains(&"number") {
            return;
        }
        if float.abs() < EXACT {
            *value = (float as i64).into();
        } else {
            let message = format!(
                "expected {}, in plain digits and within 64 bits; {} cannot be read exactly",
                expected(schema),
                quote(value)
            );
            self.faults.push(Fault { place: place.to_owned(), message });
        }
    }
}
