//! The functions, methods and macros of other crates that tool lists are built with.

use serde_json::{Map, Value, json};

use super::evaluate::{Evaluator, member, unknown};
use super::{UNKNOWN, schemas};
use crate::ir::{Expr, Kind};

/// Whether it changes the Rust type alone.
pub(super) fn converts(name: &str) -> bool {
    const CONVERSIONS: &[&str] = &[
        "Array",
        "Bool",
        "Borrowed",
        "Object",
        "Ok",
        "Owned",
        "Some",
        "String",
        "as_array",
        "as_array_mut",
        "as_deref",
        "as_object",
        "as_object_mut",
        "as_ref",
        "as_slice",
        "as_str",
        "build",
        "clone",
        "cloned",
        "copied",
        "expect",
        "from",
        "from_value",
        "into",
        "into_iter",
        "iter",
        "object",
        "ok",
        "to_owned",
        "to_string",
        "to_value",
        "to_vec",
        "unwrap",
        "unwrap_or_default",
    ];
    CONVERSIONS.contains(&name)
}

pub(super) fn items(list: Value) -> Vec<Value> {
    match list {
        Value::Array(items) => items,
        Value::Object(fields) => {
            fields.into_iter().map(|(key, value)| json!([key, value])).collect()
        }
        _ => vec![unknown()],
    }
}

/// `(name, description, schema)`, as a tuple or as the arguments of another crate's constructor.
pub(super) fn positional_tool(parts: &[Value]) -> Option<Value> {
    let [name @ Value::String(_), description @ Value::String(_), schema] = parts else {
        return None;
    };
    (schema["type"] == "object" || schema == UNKNOWN)
        .then(|| json!({"name": name, "description": description, "schema": schema}))
}

fn as_map(pairs: Value) -> Value {
    let Value::Array(pairs) = pairs else { return pairs };
    pairs
        .iter()
        .map(|pair| (pair[0].as_str().unwrap_or(UNKNOWN).to_owned(), pair[1].clone()))
        .collect()
}

impl<'a> Evaluator<'_, 'a> {
    pub(super) fn builtin(&mut self, expr: &'a Expr, arguments: &'a [Expr]) -> Value {
        let Some((name, _)) = expr.call() else { return unknown() };
        let owner = if let Kind::Call { callee, .. } = &expr.kind {
            callee.path().map_or("", |path| path.owner())
        } else {
            ""
        };
        if let ("map" | "and_then" | "get_or_init", [receiver, function]) = (name, arguments) {
            return match self.eval(receiver) {
                Value::Null => Value::Null,
                Value::Array(items) => {
                    items.into_iter().map(|item| self.apply(function, vec![item])).collect()
                }
                other => self.apply(function, vec![other]),
            };
        }
        if let ("or_insert" | "or_insert_with" | "or_default", [entry, fresh @ ..]) =
            (name, arguments)
        {
            let fresh = match fresh {
                [make] if name == "or_insert_with" => self.apply(make, Vec::new()),
                [value] => self.eval(value),
                _ => Value::Null,
            };
            let Some(slot) = self.slot(entry) else { return unknown() };
            if slot.is_null() {
                *slot = fresh;
            }
            return slot.clone();
        }
        let is_a_tool = owner.contains("Tool") || owner.contains("Function");
        let is_map = owner.ends_with("Map") || owner == "JsonObject";
        let mut values: Vec<_> = arguments.iter().map(|argument| self.eval(argument)).collect();
        match (name, &mut values[..]) {
            ("new" | "with_capacity" | "default", [] | [Value::Number(_)]) if is_map => {
                Map::new().into()
            }
            ("new" | "with_capacity", [] | [_]) if owner == "Vec" => json!([]),
            ("new", []) if owner == "String" => "".into(),
            ("new" | "default", []) if owner.contains("Annotations") || owner == "Default" => {
                Map::new().into()
            }
            ("from" | "from_iter", [pairs]) if is_map => as_map(pairs.take()),
            // Pairs whose second halves are schemas can only be meant as properties.
            ("collect", [list])
                if list.as_array().is_some_and(|pairs| {
                    !pairs.is_empty()
                        && pairs.iter().all(|pair| pair[0].is_string() && pair[1].is_object())
                }) =>
            {
                as_map(list.take())
            }
            ("new", [kind, properties, required])
                if owner.ends_with("Schema") && kind == "object" =>
            {
                schemas::object(properties.take(), required.take())
            }
            // rust-mcp-sdk's order.
            ("new", [required, properties, ..]) if owner.ends_with("InputSchema") => {
                schemas::object(properties.take(), required.take())
            }
            ("chain", [first, second]) => {
                items(first.take()).into_iter().chain(items(second.take())).collect()
            }
            ("concat", [Value::Array(lists)]) if lists.iter().all(Value::is_array) => {
                lists.drain(..).flat_map(items).collect()
            }
            // The `llm` crate's builders.
            ("new", [name]) if owner == "FunctionBuilder" => {
                json!({"name": name, "description": "", "parameters": [], "required": []})
            }
            ("new", [name]) if owner == "ParamBuilder" => json!({"name": name, "type": "string"}),
            ("param", [tool, param]) if tool["parameters"].is_array() => {
                add(&mut tool["parameters"], "push", std::slice::from_mut(param));
                tool.take()
            }
            ("new" | "default" | "builder", []) if is_a_tool => json!({"name": UNKNOWN}),
            ("new" | "builder", [name @ Value::String(_)]) if is_a_tool => json!({"name": name}),
            ("new", [name @ Value::String(_), description @ Value::String(_)]) if is_a_tool => {
                json!({"name": name, "description": description})
            }
            ("new" | "collect", [inner]) => inner.take(),
            ("new" | "new_with_raw", parts) if owner.contains("Tool") => {
                positional_tool(parts).unwrap_or_else(unknown)
            }
            (_, [inner]) | ("expect" | "unwrap_or" | "unwrap_or_else", [inner, _])
                if converts(name) || name.starts_with("unwrap_or") && !inner.is_null() =>
            {
                inner.take()
            }
            ("unwrap_or", [_, fallback]) => fallback.take(),
            ("from_str", [Value::String(json)]) => {
                serde_json::from_str(json).unwrap_or_else(|_| unknown())
            }
            ("trim", [Value::String(text)]) => text.trim().into(),
            ("is_empty", [Value::Array(items)]) => items.is_empty().into(),
            ("is_empty", [Value::Object(fields)]) => fields.is_empty().into(),
            ("is_empty", [Value::String(text)]) if text != UNKNOWN => text.is_empty().into(),
            ("is_some" | "is_none", [value]) if value != UNKNOWN => {
                (value.is_null() == (name == "is_none")).into()
            }
            ("contains", [Value::Array(items), item]) if item != UNKNOWN => {
                items.contains(item).into()
            }
            ("get" | "get_mut", [object, Value::String(key)]) => member(object, key),
            ("join", [Value::Array(items), Value::String(separator)]) => items
                .iter()
                .map(|item| item.as_str().unwrap_or(UNKNOWN))
                .collect::<Vec<_>>()
                .join(separator)
                .into(),
            (
                "push" | "push_str" | "insert" | "extend" | "append" | "extend_from_slice",
                [_, added @ ..],
            ) => {
                self.slot(&arguments[0]).into_iter().for_each(|target| add(target, name, added));
                Value::Null
            }
            ("remove" | "shift_remove" | "swap_remove", [Value::Object(_), Value::String(key)]) => {
                let object = self.slot(&arguments[0]).and_then(Value::as_object_mut);
                object.and_then(|object| object.remove(key)).unwrap_or_default()
            }
            // A builder of another crate: `.with_title("..")`, `.annotate(..)`, `.read_only(true)`.
            (_, [Value::Object(fields), value])
                if matches!(expr.kind, Kind::Method { .. })
                    && (fields.contains_key("name") || value.is_boolean()) =>
            {
                let key = match name {
                    "annotate" => "annotations",
                    "json_schema" => "parameters",
                    "type_of" => "type",
                    _ => name.trim_start_matches("with_"),
                };
                fields.insert(key.to_owned(), value.take());
                values.swap_remove(0)
            }
            _ => unknown(),
        }
    }

    pub(super) fn macro_call(&mut self, name: &str, arguments: &'a [Expr]) -> Value {
        let shown = |value: Value| match value {
            Value::String(text) => text,
            Value::Number(_) | Value::Bool(_) => value.to_string(),
            _ => UNKNOWN.to_owned(),
        };
        match (name, arguments) {
            ("concat", parts) => {
                parts.iter().map(|part| shown(self.eval(part))).collect::<String>().into()
            }
            ("include_str", [path]) => path
                .text()
                .and_then(|path| crate::source::read_text(path.as_ref()).ok())
                .map_or_else(unknown, Value::from),
            ("object" | "json", [only]) => self.eval(only),
            ("format", [template, rest @ ..]) => {
                let (mut positional, mut named) = (Vec::new(), Vec::new());
                for argument in rest {
                    match &argument.kind {
                        Kind::Assign(label, value) => named.push((
                            label.path().map_or("", |path| path.last()),
                            shown(self.eval(value)),
                        )),
                        _ => positional.push(shown(self.eval(argument))),
                    }
                }
                format(template.text().unwrap_or(UNKNOWN), positional, &named).into()
            }
            _ => unknown(),
        }
    }
}

fn add(target: &mut Value, method: &str, added: &mut [Value]) {
    match (target, added) {
        (Value::Array(items), [item]) if method == "push" => items.push(item.take()),
        (Value::Array(list), [more]) => list.extend(items(more.take())),
        (Value::Object(fields), [key, value]) => {
            _ = fields.insert(key.as_str().unwrap_or(UNKNOWN).to_owned(), value.take())
        }
        (Value::Object(fields), [more]) => match as_map(more.take()) {
            Value::Object(more) => fields.extend(more),
            _ => _ = fields.insert(UNKNOWN.to_owned(), unknown()),
        },
        (Value::String(text), [more]) => text.push_str(more.as_str().unwrap_or(UNKNOWN)),
        (other, _) => *other = unknown(),
    }
}

/// Fills in `{}` and `{name}`. Any other placeholder is unknown.
fn format(template: &str, positional: Vec<String>, named: &[(&str, String)]) -> String {
    let (mut text, mut rest, mut positional) = (String::new(), template, positional.into_iter());
    while let Some(index) = rest.find(['{', '}']) {
        text.push_str(&rest[..index]);
        rest = &rest[index..];
        if rest.starts_with("{{") || rest.starts_with("}}") {
            text.push_str(&rest[..1]);
            rest = &rest[2..];
            continue;
        }
        let (placeholder, after) = rest[1..].split_once('}').unwrap_or((UNKNOWN, ""));
        let value = if placeholder.is_empty() {
            positional.next()
        } else {
            named.iter().find(|(name, _)| *name == placeholder).map(|(_, value)| value.clone())
        };
        text.push_str(value.as_deref().unwrap_or(UNKNOWN));
        rest = after;
    }
    text + rest
}
