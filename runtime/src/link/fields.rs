//! Gathers the `#[param]`s, or the `#[returns]`, of an action into one object schema.

use std::cell::RefCell;
use std::collections::HashMap;

use schemars::SchemaGenerator;
use schemars::generate::{Contract, SchemaSettings};
use serde_json::{Value, json};

use super::descriptor::{Field, MakeSchema, Shape};
use super::marks::{self, Marks, NULLABLE};
use super::property;
use crate::rust_types::Reader;
use crate::schema::{self, Object};

/// The schema of each Rust type seen so far, and whether the type is an `Option`. Most parameters
/// share a few types, and generating a schema is slow.
#[derive(Default)]
pub(super) struct SchemaCache(RefCell<HashMap<Key, (Object, bool)>>);

/// The address of the type's `MakeSchema`, the address of its `Reader`, `is_input` and
/// `closes_structs`.
type Key = (usize, Option<usize>, bool, bool);

/// An object schema that is being built, one field at a time.
pub(super) struct ObjectSchema<'a> {
    root: Object,
    /// One generator serves all fields, so that two recursive types never share a `$defs` name.
    generator: Option<SchemaGenerator>,
    cache: &'a SchemaCache,
    is_input: bool,
    closes_structs: bool,
}

impl<'a> ObjectSchema<'a> {
    pub fn input(cache: &'a SchemaCache) -> ObjectSchema<'a> {
        let root = Object::from_iter([
            ("type".to_owned(), json!("object")),
            ("properties".to_owned(), json!({})),
        ]);
        ObjectSchema { root, generator: None, cache, is_input: true, closes_structs: false }
    }

    pub fn output(cache: &'a SchemaCache) -> ObjectSchema<'a> {
        ObjectSchema { is_input: false, ..ObjectSchema::input(cache) }
    }

    /// Starts from the schema that the user gave as `input_schema = ".."`.
    pub fn written(text: &str, cache: &'a SchemaCache) -> Result<ObjectSchema<'a>, String> {
        Ok(ObjectSchema { root: parse(text)?, ..ObjectSchema::input(cache) })
    }

    /// Adds a named field or a flattened struct, and returns the names of the new properties.
    pub fn add(&mut self, field: &Field) -> Result<Vec<String>, String> {
        let Some(name) = field.name else { return self.flatten(field) };
        let (schema, is_option) =
            self.schema_of(field).map_err(|fault| format!("`{name}`: {fault}"))?;
        let is_required = field.required.unwrap_or(!is_option && field.default.is_none());
        self.insert(name, schema.into(), is_required && !field.hidden)?;
        Ok(vec![name.to_owned()])
    }

    /// Applies a `#[returns]` that has no name, and so describes the whole reply.
    pub fn describe_whole(&mut self, field: &Field, has_named_fields: bool) -> Result<(), String> {
        let (schema, _) = self.schema_of(field)?;
        if !has_named_fields {
            self.root.clear();
        }
        self.root.extend(schema);
        Ok(())
    }

    pub fn insert(&mut self, name: &str, schema: Value, is_required: bool) -> Result<(), String> {
        let properties = self.root.entry("properties").or_insert(json!({}));
        let properties = properties.as_object_mut().ok_or("`properties` is not an object")?;
        properties.insert(name.to_owned(), schema);
        if is_required {
            let required = self.root.entry("required").or_insert(json!([]));
            required.as_array_mut().ok_or("`required` is not a list")?.push(name.into());
        }
        Ok(())
    }

    pub fn names(&self) -> Vec<String> {
        let properties = self.root.get("properties").and_then(Value::as_object);
        properties.into_iter().flat_map(Object::keys).cloned().collect()
    }

    /// Makes the schema refuse keys that it does not list.
    pub fn close(&mut self) {
        // A flattened map has already given a schema for the other keys.
        if !self.root.get("additionalProperties").is_some_and(Value::is_object) {
            self.root.insert("additionalProperties".to_owned(), false.into());
        }
    }

    /// Makes the structs in fields added from now on refuse unknown keys, which serde would
    /// silently drop.
    pub fn close_structs(&mut self) {
        self.closes_structs = true;
    }

    /// Adds the definitions of recursive types, and returns the schema and the marks taken from it.
    pub fn finish(mut self) -> (Value, Marks) {
        let mut definitions = self
            .generator
            .take()
            .map(|mut generator| generator.take_definitions(false))
            .unwrap_or_default();
        definitions.values_mut().for_each(|definition| schema::tidy(definition, self.is_input));
        if !definitions.is_empty() {
            self.root.insert("$defs".to_owned(), definitions.into());
            if self.closes_structs {
                schema::close_definitions(&mut self.root);
            }
        }
        let mut root = self.root.into();
        let marks = Marks::take(&mut root);
        (schema::sorted(root), marks)
    }

    /// The field's schema, and whether its type is an `Option`.
    fn schema_of(&mut self, field: &Field) -> Result<(Object, bool), String> {
        let (mut schema, is_option) = match field.shape {
            Shape::Rust(holder) => self.generate_cached(holder, field.reader()),
            Shape::JsonType(name) => (Object::from_iter([("type".to_owned(), name.into())]), false),
            Shape::Schema(text) => (parse(text)?, false),
            Shape::Unstated => (Object::new(), false),
        };
        property::apply_keys(field, &mut schema)?;
        match field.nullable {
            Some(true) => _ = schema.insert(NULLABLE.to_owned(), true.into()),
            Some(false) => _ = schema.remove(NULLABLE),
            None => {}
        }
        Ok((schema, is_option))
    }

    /// Like `generate`, through the cache.
    fn generate_cached(&mut self, holder: MakeSchema, reader: Option<Reader>) -> (Object, bool) {
        let key =
            (holder as usize, reader.map(Reader::address), self.is_input, self.closes_structs);
        if let Some(cached) = self.cache.0.borrow().get(&key) {
            return cached.clone();
        }
        let generated = self.generate(holder, reader);
        // A recursive type also adds to the generator's `$defs`, which a cached copy would lack.
        if self.generator.as_ref().is_none_or(|generator| generator.definitions().is_empty()) {
            self.cache.0.borrow_mut().insert(key, generated.clone());
        }
        generated
    }

    /// Generates and tidies the schema of a Rust type, and says whether the type is an `Option`.
    fn generate(&mut self, holder: MakeSchema, reader: Option<Reader>) -> (Object, bool) {
        let contract = if self.is_input { Contract::Deserialize } else { Contract::Serialize };
        let new = || settings().with(|settings| settings.contract = contract).into_generator();
        let generator = self.generator.get_or_insert_with(new);
        let mut generated = holder(generator).to_value();
        let is_option = match self.is_input {
            true => generated.get("required").is_none(),
            // In an output schema schemars calls every field required, so ask for the input one.
            false => holder(&mut settings().into_generator()).get("required").is_none(),
        };
        let mut schema = generated["properties"]["value"].take();
        if self.is_input {
            marks::mark(&mut schema, generator.definitions_mut(), reader);
        }
        schema::tidy(&mut schema, self.is_input);
        if self.closes_structs {
            schema::close_structs(&mut schema);
        }
        let mut schema = schema.as_object_mut().map(std::mem::take).unwrap_or_default();
        if is_option && self.is_input {
            schema::drop_null(&mut schema);
            schema.extend(generated.get(NULLABLE).map(|mark| (NULLABLE.to_owned(), mark.clone())));
        }
        (schema, is_option)
    }

    /// Adds each field of the struct in `#[param(..T)]` as a parameter, and returns their names.
    fn flatten(&mut self, field: &Field) -> Result<Vec<String>, String> {
        let (mut schema, is_option) = self.schema_of(field)?;
        let required: Vec<String> =
            schema::strings(&schema, "required").map(str::to_owned).collect();
        let is_union =
            ["anyOf", "oneOf", "allOf"].iter().any(|keyword| schema.contains_key(*keyword));
        let is_map = !schema.contains_key("properties")
            && schema.get("additionalProperties").is_some_and(Value::is_object);
        if is_union || is_map || schema::types(&schema) != ["object"] {
            return Err("`#[param(..T)]` needs a struct with named fields and no flattened enum, because \
                 providers refuse any other root; give the value a name instead: `#[param(input: T)]`"
                .to_owned());
        }
        // A flattened map takes the keys that no field names.
        let rest = schema.remove("additionalProperties").filter(Value::is_object);
        self.root.extend(rest.map(|rest| ("additionalProperties".to_owned(), rest)));
        let Some(Value::Object(mut properties)) = schema.remove("properties") else {
            return Ok(Vec::new());
        };
        let names = properties.keys().cloned().collect();
        // The required fields go first, so that `required` keeps the order of the struct.
        for name in required.iter().filter(|_| !is_option && !field.hidden) {
            properties.remove(name).map_or(Ok(()), |property| self.insert(name, property, true))?;
        }
        properties
            .into_iter()
            .try_for_each(|(name, property)| self.insert(&name, property, false))?;
        Ok(names)
    }
}

fn settings() -> SchemaSettings {
    SchemaSettings::draft2020_12().with(|settings| settings.inline_subschemas = true)
}

fn parse(text: &str) -> Result<Object, String> {
    serde_json::from_str(text).map_err(|error| format!("the schema is not a JSON object: {error}"))
}
