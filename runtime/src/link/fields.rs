//! Gathers `param`s, or `returns`, into one object schema.

use schemars::SchemaGenerator;
use schemars::generate::SchemaSettings;
use serde_json::{Value, json};

use super::descriptor::{Field, MakeSchema, Shape};
use super::property;
use crate::schema::{self, Object};

pub(super) struct ObjectSchema {
    root: Object,
    /// One generator serves all fields, so that two recursive types never share a `$defs` name.
    generator: SchemaGenerator,
    closes_structs: bool,
}

impl ObjectSchema {
    pub fn input() -> ObjectSchema {
        ObjectSchema::new(settings().for_deserialize())
    }

    pub fn output() -> ObjectSchema {
        ObjectSchema::new(settings().for_serialize())
    }

    /// An input schema that the user wrote out.
    pub fn written(text: &str) -> Result<ObjectSchema, String> {
        Ok(ObjectSchema { root: parse(text)?, ..ObjectSchema::input() })
    }

    fn new(settings: SchemaSettings) -> ObjectSchema {
        let root = Object::from_iter([
            ("type".to_owned(), json!("object")),
            ("properties".to_owned(), json!({})),
        ]);
        ObjectSchema { root, generator: settings.into_generator(), closes_structs: false }
    }

    /// Adds a named field or a flattened struct, and returns the names that it brought.
    pub fn add(&mut self, field: &Field) -> Result<Vec<String>, String> {
        let Some(name) = field.name else { return self.flatten(field) };
        let (schema, is_option) =
            self.schema_of(field).map_err(|fault| format!("`{name}`: {fault}"))?;
        let is_required = field.required.unwrap_or(!is_option && field.default.is_none());
        self.insert(name, schema.into(), is_required && !field.hidden)?;
        Ok(vec![name.to_owned()])
    }

    /// Takes the schema of the whole from a `returns` that has no name.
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

    pub fn close(&mut self) {
        // A flattened map has already said what it takes.
        if !self.root.get("additionalProperties").is_some_and(Value::is_object) {
            self.root.insert("additionalProperties".to_owned(), false.into());
        }
    }

    /// Has the structs of the fields to come refuse unknown keys, which serde would drop in silence.
    pub fn close_structs(&mut self) {
        self.closes_structs = true;
    }

    pub fn finish(mut self) -> Value {
        let mut definitions = self.generator.take_definitions(false);
        definitions.values_mut().for_each(|definition| schema::tidy(definition, self.is_input()));
        if !definitions.is_empty() {
            self.root.insert("$defs".to_owned(), definitions.into());
            if self.closes_structs {
                schema::close_definitions(&mut self.root);
            }
        }
        schema::sorted(self.root.into())
    }

    fn is_input(&self) -> bool {
        self.generator.settings().contract.is_deserialize()
    }

    /// The field's schema, and whether its type is an `Option`.
    fn schema_of(&mut self, field: &Field) -> Result<(Object, bool), String> {
        let (mut schema, is_option) = match field.shape {
            Shape::Rust(holder) => self.generate(holder),
            Shape::JsonType(name) => (Object::from_iter([("type".to_owned(), name.into())]), false),
            Shape::Schema(text) => (parse(text)?, false),
            Shape::Unstated => (Object::new(), false),
        };
        property::apply_keys(field, &mut schema)?;
        Ok((schema, is_option))
    }

    fn generate(&mut self, holder: MakeSchema) -> (Object, bool) {
        let mut generated = holder(&mut self.generator).to_value();
        let is_option = match self.is_input() {
            true => generated.get("required").is_none(),
            // For output, schemars calls every field required.
            false => holder(&mut settings().into_generator()).get("required").is_none(),
        };
        let mut schema = generated["properties"]["value"].take();
        schema::tidy(&mut schema, self.is_input());
        if self.closes_structs {
            schema::close_structs(&mut schema);
        }
        let mut schema = schema.as_object_mut().map(std::mem::take).unwrap_or_default();
        if is_option && self.is_input() {
            schema::drop_null(&mut schema);
        }
        (schema, is_option)
    }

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
        // `required` keeps the order of the struct's fields.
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
