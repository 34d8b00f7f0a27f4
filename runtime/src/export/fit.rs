//! The walk that fits a schema to a provider's dialect, and records each change as an objection.

use serde_json::{Value, json};

use super::fitter::Fitter;
use super::objections::{Objections, Remedy};
use super::patterns::{self, Construct};
use crate::provider::clients::Clients;
use crate::provider::rules::Refusal::{Known, Unconfirmed};
use crate::provider::rules::{Dialect, Recursion, Rules};
use crate::schema::{self, BOUNDS, Object, child_place, for_each_child, strings, types};

/// The longest parameter name, for the providers that restrict these names.
const LONGEST_KEY: usize = 64;

/// Returns `original` as the dialect accepts it. `place` is the path of its root in messages.
pub(super) fn fit(
    original: &Value,
    place: &str,
    rules: &Rules,
    dialect: &Dialect,
    clients: &Clients,
    objections: &mut Objections,
) -> Value {
    let mut schema = schema::plain(original);
    let definitions = schema["$defs"]
        .as_object()
        .into_iter()
        .flat_map(Object::keys)
        .map(|name| format!("#/$defs/{name}"))
        .collect();
    let mut fit = Fitter { rules, dialect, clients, objections, definitions };
    if schema::is_dated(original) {
        fit.respelled(place, "keywords of OpenAPI, or of a draft before 2020-12", Unconfirmed);
    }
    match &mut schema {
        Value::Object(root) => fit.root(root),
        _ => fit.refuse("", "an input schema that is no object"),
    }
    fit.schema(&mut schema, place, Position::Root);
    schema
}

/// Where a subschema stands, as far as the rules care.
#[derive(Clone, Copy, PartialEq)]
enum Position {
    Root,
    /// Inside a definition, and reached from it only through required properties.
    Required,
    Other,
}

impl Fitter<'_, '_, '_> {
    /// Applies the rules for the root of a schema, which has to be a plain object.
    fn root(&mut self, root: &mut Object) {
        self.root_union(root);
        if has_bare_parameters(root) {
            self.refuse("", "parameters that are not under `properties`");
        }
        if root.get("type").is_none_or(|name| name != "object") {
            match root.contains_key("type") && !types(root).contains(&"object") {
                true => self.refuse(
                    "",
                    format!(
                        "a schema whose root is of type {}; put the value under a property",
                        root["type"]
                    ),
                ),
                false => self.respelled(
                    "",
                    "a schema whose root does not say `\"type\": \"object\"`",
                    Known,
                ),
            }
            root.insert("type".to_owned(), "object".into());
        }
        if !root.contains_key("properties")
            && (self.dialect.needs_properties || self.dialect.is_closed)
        {
            self.respelled(
                "",
                "a schema with no `properties`",
                if self.dialect.needs_properties { Known } else { Unconfirmed },
            );
            root.insert("properties".to_owned(), json!({}));
        }
    }

    /// Removes the unions and the like from the root, if the dialect refuses them there.
    fn root_union(&mut self, root: &mut Object) {
        let Some(refusal) = self.dialect.root_union else { return };
        self.merge_all_of(root, "", refusal);
        for keyword in ["anyOf", "oneOf", "allOf", "enum", "not"] {
            let options = root.get(keyword).and_then(Value::as_array);
            // Dropping a union that brings its own properties would hide them from the model.
            if options
                .is_some_and(|options| options.iter().any(|option| adds_properties(option, root)))
            {
                let what =
                    format!("`{keyword}` at the root of a schema; put the choice under a property");
                self.objections.add("", what, refusal, Remedy::None);
            } else {
                self.demote(root, keyword, "", refusal);
            }
        }
    }

    /// Fits one subschema, and then its children.
    fn schema(&mut self, schema: &mut Value, place: &str, position: Position) {
        if *schema == true {
            self.respelled(place, "the schema `true`", Unconfirmed);
            *schema = json!({});
        }
        let Value::Object(fields) = schema else {
            if !schema.is_boolean() {
                self.refuse(place, format!("{schema} in the place of a schema"));
            } else if self.dialect.is_closed {
                self.refuse(place, "the schema `false` in strict mode");
            }
            return;
        };
        self.well_formed(fields, place);
        self.rewrite(fields, place, position == Position::Root);
        self.keywords(fields, place);
        self.suit_clients(fields, place);
        self.reference(fields, place, position);
        let optional = self.object(fields, place, position);
        if self.dialect.is_closed
            && !["type", "anyOf", "$ref", "enum", "const"]
                .iter()
                .any(|keyword| fields.contains_key(*keyword))
        {
            self.refuse(place, "a value of any type in strict mode; give it a type");
        } else if self.dialect.is_closed
            && types(fields).contains(&"array")
            && !fields.contains_key("items")
        {
            self.refuse(place, "a list of any items in strict mode; give them a type");
        }
        for_each_child(fields, |keyword, name, child| {
            let is_optional = keyword == "properties"
                && name.is_some_and(|name| optional.iter().any(|optional| optional == name));
            let is_always_present = keyword == "$defs"
                || keyword == "properties" && position == Position::Required && !is_optional;
            // A boolean under a keyword such as `additionalProperties` is a switch, which providers
            // accept, and not a schema to fit.
            if !child.is_boolean()
                || matches!(keyword, "properties" | "anyOf" | "prefixItems")
                || *child == true && keyword == "items"
            {
                self.schema(
                    child,
                    &child_place(place, keyword, name),
                    if is_always_present { Position::Required } else { Position::Other },
                );
            }
            if is_optional && self.dialect.requires_all {
                schema::allow_null(child);
            }
        });
    }

    /// Objects to keywords whose values are not valid JSON Schema.
    fn well_formed(&mut self, fields: &mut Object, place: &str) {
        if let Some(Value::Array(required)) = fields.get_mut("required") {
            let (count, mut seen) = (required.len(), std::collections::HashSet::new());
            required.retain(|name| seen.insert(name.to_string()));
            if required.len() < count {
                self.respelled(place, "a name that `required` has twice", Known);
            }
        }
        for (keyword, value) in fields
            .iter()
            .filter(|(keyword, value)| BOUNDS.contains(&keyword.as_str()) && !value.is_number())
        {
            self.refuse(place, format!("{value} as the value of `{keyword}`"));
        }
        let is_a_type = |name: &&str| {
            ["string", "integer", "number", "boolean", "array", "object", "null"].contains(name)
        };
        if fields.get("type").is_some()
            && (types(fields).is_empty() || !types(fields).iter().all(is_a_type))
        {
            self.refuse(
                place,
                format!("the type {}, which JSON Schema does not have", fields["type"]),
            );
        }
        for (keyword, is_right) in [
            ("properties", Value::is_object as fn(&Value) -> bool),
            ("required", Value::is_array),
            ("enum", Value::is_array),
            ("anyOf", Value::is_array),
            ("description", Value::is_string),
        ] {
            if let Some(value) = fields.get(keyword).filter(|value| !is_right(value)) {
                self.refuse(place, format!("{value} as the value of `{keyword}`"));
            }
        }
    }

    /// Removes the keywords that the dialect does not accept.
    fn keywords(&mut self, fields: &mut Object, place: &str) {
        let dialect = self.dialect;
        let objection = |(keyword, value): (&String, &Value)| {
            let is_taken = match keyword.as_str() {
                "$ref" | "$defs" => true,
                _ if !dialect.takes(keyword) => {
                    return Some((keyword.clone(), self.refusal_of(keyword)));
                }
                "format" => {
                    return dialect
                        .formats
                        .filter(|formats| !formats.iter().any(|format| value == format))
                        .map(|_| (keyword.clone(), Unconfirmed));
                }
                "pattern" => {
                    dialect.takes_any_pattern || !value.as_str().is_some_and(is_advanced_pattern)
                }
                "minItems" => {
                    dialect.most_min_items.is_none_or(|most| value.as_u64() <= Some(most))
                }
                "enum" => value.as_array().into_iter().flatten().all(dialect.takes_enum_value),
                "const" => (dialect.takes_enum_value)(value),
                _ => true,
            };
            (!is_taken).then(|| (keyword.clone(), Known))
        };
        let mut untaken: Vec<_> = fields.iter().filter_map(objection).collect();
        untaken.sort_by(|(a, _), (b, _)| a.cmp(b));
        for (keyword, refusal) in untaken {
            // These keywords only label the schema, so dropping them loses nothing. A title is kept
            // as the description if there is no other.
            if matches!(keyword.as_str(), "title" | "$id" | "$comment")
                && fields.contains_key("description") | (keyword != "title")
            {
                fields.remove(&keyword);
                self.respelled(place, format!("`{keyword}`"), refusal);
            } else {
                self.demote(fields, &keyword, place, refusal);
            }
        }
    }

    /// Checks a `$ref`. After inlining, only those to recursive types should remain.
    fn reference(&mut self, fields: &mut Object, place: &str, position: Position) {
        let Some(pointer) = fields.get("$ref").cloned() else { return };
        if !self.definitions.iter().any(|known| pointer == **known) {
            self.refuse(
                place,
                format!("the `$ref` {pointer}, which points to nothing in the schema"),
            );
        } else if self.dialect.recursion == Recursion::Refused {
            self.refuse(place, "a recursive type in strict mode");
        } else if self.dialect.recursion == Recursion::Optional && position == Position::Required {
            self.refuse(place, "recursion through a required property");
        } else if self.dialect.keywords.is_some() && fields.len() > 1 {
            self.respelled(place, "other keywords beside `$ref`", Known);
            fields.remove("$ref");
            let mut siblings: Vec<_> =
                fields.keys().filter(|keyword| !schema::is_annotation(keyword)).cloned().collect();
            siblings.sort();
            siblings.iter().for_each(|keyword| self.demote(fields, keyword, place, Known));
            fields.insert("anyOf".to_owned(), json!([{"$ref": pointer}]));
        }
    }

    /// Applies the rules for objects, and returns the names of the properties that were optional.
    fn object(&mut self, fields: &mut Object, place: &str, position: Position) -> Vec<String> {
        let mut names: Vec<_> = fields
            .get("properties")
            .and_then(Value::as_object)
            .into_iter()
            .flat_map(Object::keys)
            .cloned()
            .collect();
        names.sort();
        self.property_names(&names, place, position);
        let required: Vec<_> = strings(fields, "required").map(str::to_owned).collect();
        let optional: Vec<_> =
            names.iter().filter(|name| !required.contains(name)).cloned().collect();
        if !self.dialect.is_closed || !types(fields).contains(&"object") {
            return optional;
        }
        self.close(fields, place, names.is_empty() && position != Position::Root);
        if let Some(name) = required.iter().find(|name| !names.contains(name)) {
            self.refuse(
                place,
                format!("to require `{name}`, which is no property, in strict mode"),
            );
        }
        if self.dialect.requires_all && (!optional.is_empty() || !fields.contains_key("required")) {
            optional.iter().for_each(|name| {
                self.respelled(
                    &child_place(place, "properties", Some(name)),
                    "an optional property in strict mode",
                    Known,
                )
            });
            fields.insert("required".to_owned(), [required, optional.clone()].concat().into());
        }
        optional
    }

    /// Objects to each property name that the provider does not allow.
    fn property_names(&mut self, names: &[String], place: &str, position: Position) {
        let Some((marks, refusal)) = self.rules.key_marks else { return };
        let refusal = if position == Position::Root { refusal } else { Unconfirmed };
        let is_allowed = |letter: char| {
            letter.is_ascii_alphanumeric() || letter == '_' || marks.contains(letter)
        };
        for name in names {
            if !(1..=LONGEST_KEY).contains(&name.len()) || !name.chars().all(is_allowed) {
                let what = format!(
                    "this parameter name; use 1 to {LONGEST_KEY} of `a-z A-Z 0-9 _{marks}`"
                );
                let place = child_place(place, "properties", Some(name));
                self.objections.add(&place, what, refusal, Remedy::None);
            }
        }
    }

    /// Sets `"additionalProperties": false`, as strict mode demands. `is_free_form` says that the
    /// object is a value that lists no properties, so that closing it would leave nothing to send.
    fn close(&mut self, fields: &mut Object, place: &str, is_free_form: bool) {
        let others = fields.insert("additionalProperties".to_owned(), false.into());
        let is_map = matches!(&others, Some(Value::Object(schema)) if !schema.is_empty());
        match others {
            Some(Value::Bool(false)) => {}
            _ if is_free_form || is_map => {
                let what = "an object with keys of the caller's choice in strict mode; list its properties";
                self.refuse(place, what);
            }
            Some(_) => {
                let loss = Remedy::Loss("only those can be sent".to_owned());
                self.objections.add(
                    place,
                    "keys beyond the listed ones in strict mode",
                    Known,
                    loss,
                );
            }
            None => {
                let what = "an object without `\"additionalProperties\": false` in strict mode";
                self.respelled(place, what, Known);
            }
        }
    }
}

/// Whether an option of a union at the root has properties that the root does not list.
fn adds_properties(option: &Value, root: &Object) -> bool {
    let is_listed = |name: &String| {
        root.get("properties").is_some_and(|properties| properties.get(name).is_some())
    };
    option.get("$ref").is_some()
        || option["properties"]
            .as_object()
            .is_some_and(|properties| !properties.keys().all(is_listed))
}

/// Whether the root looks like a map of parameters to schemas, with no `properties` around it.
fn has_bare_parameters(root: &Object) -> bool {
    const HOLD_SCHEMAS: [&str; 8] = [
        "not",
        "additionalProperties",
        "if",
        "then",
        "else",
        "propertyNames",
        "$defs",
        "properties",
    ];
    let is_a_parameter = |(keyword, value): (&String, &Value)| {
        value.get("type").is_some() && !HOLD_SCHEMAS.contains(&keyword.as_str())
    };
    !root.contains_key("properties") && root.iter().any(is_a_parameter)
}

fn is_advanced_pattern(pattern: &str) -> bool {
    let advanced = [Construct::Lookaround, Construct::Backreference, Construct::WordEdge];
    patterns::find(pattern, &advanced).is_some()
}
