//! The one walk that fits a schema to a provider's dialect, and notes each thing that it changes.

use serde_json::{Value, json};

use super::patterns::{self, Construct};
use super::tools::{Objections, Remedy};
use crate::provider::clients::Clients;
use crate::provider::rules::Refusal::{self, Known, Unconfirmed};
use crate::provider::rules::{Dialect, Recursion, Rules};
use crate::schema::{self, Object, child_place, for_each_child, strings, types};

const LONGEST_KEY: usize = 64;

pub(super) struct Fit<'f, 'o, 'a> {
    rules: &'f Rules,
    pub dialect: &'f Dialect,
    pub clients: &'f Clients,
    pub objections: &'f mut Objections<'o, 'a>,
    definitions: Vec<String>,
}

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
    let mut fit = Fit { rules, dialect, clients, objections, definitions };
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

#[derive(Clone, Copy, PartialEq)]
enum Position {
    Root,
    /// Every instance of the definition around it has a value here.
    Inevitable,
    Other,
}

impl Fit<'_, '_, '_> {
    pub fn refuse(&mut self, place: &str, what: impl Into<String>) {
        self.objections.add(place, what, Known, Remedy::None);
    }

    pub fn respelled(&mut self, place: &str, what: impl Into<String>, refusal: Refusal) {
        self.objections.add(place, what, refusal, Remedy::Respelling);
    }

    pub fn refusal_of(&self, keyword: &str) -> Refusal {
        if self.dialect.refused.contains(&keyword) { Known } else { Unconfirmed }
    }

    /// Moves a keyword into the description, where the model can still read it.
    pub fn demote(&mut self, fields: &mut Object, keyword: &str, place: &str, refusal: Refusal) {
        if let Some(remedy) = move_into_description(fields, keyword) {
            self.objections.add(place, format!("`{keyword}` here"), refusal, remedy);
        }
    }

    fn root(&mut self, root: &mut Object) {
        if let Some(refusal) = self.dialect.root_union {
            self.merge_all_of(root, "", refusal);
            for keyword in ["anyOf", "oneOf", "allOf", "enum", "not"] {
                let is_declared = |name: &String| {
                    root.get("properties").is_some_and(|properties| properties.get(name).is_some())
                };
                let adds_properties = |option: &Value| {
                    option["properties"]
                        .as_object()
                        .is_some_and(|properties| !properties.keys().all(is_declared))
                        || option.get("$ref").is_some()
                };
                if root
                    .get(keyword)
                    .and_then(Value::as_array)
                    .is_some_and(|options| options.iter().any(adds_properties))
                {
                    self.objections.add(
                        "",
                        format!(
                            "`{keyword}` at the root of a schema; put the choice under a property"
                        ),
                        refusal,
                        Remedy::None,
                    );
                } else {
                    self.demote(root, keyword, "", refusal);
                }
            }
        }
        let is_a_property = |(keyword, value): (&String, &Value)| {
            value.get("type").is_some()
                && ![
                    "not",
                    "additionalProperties",
                    "if",
                    "then",
                    "else",
                    "propertyNames",
                    "$defs",
                    "properties",
                ]
                .contains(&keyword.as_str())
        };
        if !root.contains_key("properties") && root.iter().any(is_a_property) {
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
            let is_inevitable = keyword == "$defs"
                || keyword == "properties" && position == Position::Inevitable && !is_optional;
            // `additionalProperties: false` and its like are switches more than schemas.
            if !child.is_boolean()
                || matches!(keyword, "properties" | "anyOf" | "prefixItems")
                || *child == true && keyword == "items"
            {
                self.schema(
                    child,
                    &child_place(place, keyword, name),
                    if is_inevitable { Position::Inevitable } else { Position::Other },
                );
            }
            if is_optional && self.dialect.requires_all {
                schema::allow_null(child);
            }
        });
    }

    fn well_formed(&mut self, fields: &mut Object, place: &str) {
        if let Some(Value::Array(required)) = fields.get_mut("required") {
            let (count, mut seen) = (required.len(), std::collections::HashSet::new());
            required.retain(|name| seen.insert(name.to_string()));
            if required.len() < count {
                self.respelled(place, "a name that `required` has twice", Known);
            }
        }
        let is_a_bound = |keyword: &str| {
            [
                "minimum",
                "maximum",
                "exclusiveMinimum",
                "exclusiveMaximum",
                "multipleOf",
                "minLength",
                "maxLength",
                "minItems",
                "maxItems",
            ]
            .contains(&keyword)
        };
        for (keyword, value) in
            fields.iter().filter(|(keyword, value)| is_a_bound(keyword) && !value.is_number())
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
            // These label the schema, and say nothing of the value.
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

    fn reference(&mut self, fields: &mut Object, place: &str, position: Position) {
        let Some(pointer) = fields.get("$ref").cloned() else { return };
        if !self.definitions.iter().any(|known| pointer == **known) {
            self.refuse(
                place,
                format!("the `$ref` {pointer}, which points to nothing in the schema"),
            );
        } else if self.dialect.recursion == Recursion::Refused {
            self.refuse(place, "a recursive type in strict mode");
        } else if self.dialect.recursion == Recursion::Optional && position == Position::Inevitable
        {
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

    /// Returns the names of the properties that were optional.
    fn object(&mut self, fields: &mut Object, place: &str, position: Position) -> Vec<String> {
        let mut names: Vec<_> = fields
            .get("properties")
            .and_then(Value::as_object)
            .into_iter()
            .flat_map(Object::keys)
            .cloned()
            .collect();
        names.sort();
        if let Some((marks, refusal)) = self.rules.key_marks {
            let is_taken = |key: &&String| {
                (1..=LONGEST_KEY).contains(&key.len())
                    && key.chars().all(|letter| {
                        letter.is_ascii_alphanumeric() || letter == '_' || marks.contains(letter)
                    })
            };
            for key in names.iter().filter(|key| !is_taken(key)) {
                let what = format!(
                    "this parameter name; use 1 to {LONGEST_KEY} of `a-z A-Z 0-9 _{marks}`"
                );
                self.objections.add(
                    &child_place(place, "properties", Some(key)),
                    what,
                    if position == Position::Root { refusal } else { Unconfirmed },
                    Remedy::None,
                );
            }
        }
        let required: Vec<_> = strings(fields, "required").map(str::to_owned).collect();
        let optional: Vec<_> =
            names.iter().filter(|name| !required.contains(name)).cloned().collect();
        if !self.dialect.is_closed || !types(fields).contains(&"object") {
            return optional;
        }
        match fields.insert("additionalProperties".to_owned(), false.into()) {
            Some(Value::Bool(false)) => {}
            others
                if names.is_empty() && position != Position::Root
                    || others.as_ref().is_some_and(|others| {
                        others.as_object().is_some_and(|others| !others.is_empty())
                    }) =>
            {
                self.refuse(place, "an object with keys of the caller's choice in strict mode; list its properties");
            }
            Some(_) => self.objections.add(
                place,
                "keys beyond the listed ones in strict mode",
                Known,
                Remedy::Loss("only those can be sent".to_owned()),
            ),
            None => self.respelled(
                place,
                "an object without `\"additionalProperties\": false` in strict mode",
                Known,
            ),
        }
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
}

pub(super) fn move_into_description(fields: &mut Object, keyword: &str) -> Option<Remedy> {
    let value = fields.remove(keyword)?;
    schema::append_description(fields, &format!("({keyword}: {value})"));
    Some(Remedy::Loss("it moves into the description".to_owned()))
}

fn is_advanced_pattern(pattern: &str) -> bool {
    let advanced = [Construct::Lookaround, Construct::Backreference, Construct::WordEdge];
    patterns::find(pattern, &advanced).is_some()
}
