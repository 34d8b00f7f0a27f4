//! Turns one descriptor into its entry in the catalog.

use std::collections::HashSet;

use serde_json::{Value, json};

use super::descriptor::{Descriptor, Field, MakeSchema, Shape};
use super::docs;
use super::fields::{ObjectSchema, SchemaCache};
use crate::catalog::{Foreign, Kind, ReturnField};
use crate::{Action, Binding, ToolSchema};

/// Builds the action for `descriptor`, or says what is wrong with its annotation.
pub(super) fn describe(
    descriptor: &Descriptor,
    prefix: Option<&str>,
    cache: &SchemaCache,
) -> Result<Action, String> {
    let mut names =
        [&descriptor.name].into_iter().chain(descriptor.aliases).chain(&descriptor.namespace);
    if names.any(|name| name.trim().is_empty()) {
        return Err("a name, alias or namespace is empty".to_owned());
    }
    let summary = descriptor.summary.map_or_else(|| docs::summary(descriptor.docs), str::to_owned);
    let mut binding = Binding {
        action: descriptor.name.to_owned(),
        aliases: owned(descriptor.aliases),
        msg_type: descriptor
            .msg_type
            .filter(|name| *name != Binding::DEFAULT_MSG_TYPE)
            .map(str::to_owned),
        target: descriptor.target,
        routing_params: owned(descriptor.routing),
        ..Binding::default()
    };
    Ok(Action {
        schema: ToolSchema {
            name: join([prefix, descriptor.namespace, Some(descriptor.name)], "_"),
            description: join([Some(&summary), descriptor.why], "\n\n"),
            input_schema: input_schema(descriptor, &mut binding, cache)?,
        },
        output_schema: match descriptor.entry.and_then(|entry| entry.result()) {
            Some(result) => result_schema(result, descriptor.returns, &mut binding, cache)?,
            None => output_schema(descriptor.returns, &mut binding, cache)?,
        },
        kind: if descriptor.entry.is_some() { Kind::Tool } else { Kind::Action },
        title: descriptor.title.map(str::to_owned),
        why: descriptor.why.map(str::to_owned),
        category: descriptor.category,
        destructive: descriptor.destructive,
        idempotent: descriptor.idempotent,
        open_world: descriptor.open_world,
        tags: owned(descriptor.tags),
        required_scopes: owned(descriptor.required_scopes),
        scopes: descriptor.scopes.map_or_else(Action::default_scopes, owned),
        timeout_ms: descriptor.timeout_ms,
        retries: descriptor.retries.unwrap_or(0),
        approval: descriptor.approval,
        closed: descriptor.closed,
        allow: owned(descriptor.allow),
        mcp_extras: Value::Null,
        foreign: Foreign::default(),
        binding,
    })
}

/// Builds the advertised input schema. What a model is not shown, such as aliases and hidden
/// parameters, is recorded in `binding`.
fn input_schema(
    descriptor: &Descriptor,
    binding: &mut Binding,
    cache: &SchemaCache,
) -> Result<Value, String> {
    let mut advertised = descriptor.input_schema.map_or_else(
        || Ok(ObjectSchema::input(cache)),
        |text| ObjectSchema::written(text, cache),
    )?;
    if descriptor.closed && descriptor.entry.is_some() {
        advertised.close_structs();
    }
    let mut hidden = None;
    let mut names = advertised.names();
    for param in descriptor.params {
        let schema = if param.hidden {
            hidden.get_or_insert_with(|| ObjectSchema::input(cache))
        } else {
            &mut advertised
        };
        for name in schema.add(param)? {
            if param.compressed {
                binding.compressed_params.push(name.clone());
            }
            for (table, list) in [
                (&mut binding.param_aliases, param.aliases),
                (&mut binding.param_allow, param.allow),
            ] {
                table.extend((!list.is_empty()).then(|| (name.clone(), owned(list))));
            }
            names.push(name);
        }
        names.extend(owned(param.aliases));
        binding.rust_types.readers.extend(param.reader().map(|reader| (param.name, reader)));
    }
    if let Some(name) = names.iter().find(|name| binding.routing_params.contains(name)) {
        return Err(format!("`{name}` is a routing parameter, which the catalog adds by itself"));
    }
    check_distinct(names.iter().chain(&binding.routing_params))?;
    for name in descriptor.routing {
        advertised.insert(name, Binding::routing_schema(name), true)?;
    }
    if descriptor.closed {
        advertised.close();
    }
    let (schema, marks) = advertised.finish();
    let (hidden_schema, hidden_marks) = hidden.map(ObjectSchema::finish).unwrap_or_default();
    binding.hidden_schema = hidden_schema;
    binding.nullable = marks.nullable;
    binding.rust_types.numbers = [marks.numbers, hidden_marks.numbers].concat();
    Ok(schema)
}

/// The output schema of a `#[tool]`: that of its return type, unless `#[returns]` gives one. It is
/// `null` for text and `()`, which need none.
fn result_schema(
    result: MakeSchema,
    returns: &[Field],
    binding: &mut Binding,
    cache: &SchemaCache,
) -> Result<Value, String> {
    let description = match returns {
        [] => None,
        [Field { name: None, shape: Shape::Unstated, description, .. }] => *description,
        _ => return output_schema(returns, binding, cache),
    };
    let whole = Field { shape: Shape::Rust(result), description, ..Field::UNSET };
    let schema = output_schema(&[whole], binding, cache)?;
    let says_nothing =
        schema == json!({}) || schema["type"] == "string" || schema["type"] == "null";
    Ok(if says_nothing { Value::Null } else { schema })
}

/// The output schema that `#[returns]` attributes declare, or `null` if there are none.
fn output_schema(
    returns: &[Field],
    binding: &mut Binding,
    cache: &SchemaCache,
) -> Result<Value, String> {
    if returns.is_empty() {
        return Ok(Value::Null);
    }
    let mut schema = ObjectSchema::output(cache);
    for field in returns {
        match field.name {
            Some(name) => {
                schema.add(field)?;
                binding
                    .returns
                    .push(ReturnField { name: name.to_owned(), compressed: field.compressed });
            }
            None => schema.describe_whole(field, returns.len() > 1)?,
        }
    }
    check_distinct(binding.returns.iter().map(|field| &field.name))?;
    Ok(schema.finish().0)
}

/// Fails if a name is empty or repeated.
fn check_distinct<'a>(names: impl Iterator<Item = &'a String>) -> Result<(), String> {
    let mut seen = HashSet::new();
    for name in names {
        if name.trim().is_empty() {
            return Err("the name of a parameter or result field is empty".to_owned());
        } else if !seen.insert(name) {
            return Err(format!("`{name}` is declared twice"));
        }
    }
    Ok(())
}

fn owned(texts: &[&str]) -> Vec<String> {
    texts.iter().map(|&text| text.to_owned()).collect()
}

/// Joins the parts that are present and not empty.
fn join<const N: usize>(parts: [Option<&str>; N], separator: &str) -> String {
    parts.into_iter().flatten().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(separator)
}
