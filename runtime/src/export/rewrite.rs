//! Rewrites the keywords that a dialect lacks in terms of those that it has.

use serde_json::{Value, json};

use super::fitter::Fitter;
use super::objections::Remedy;
use crate::provider::rules::Refusal::{self, Known, Unconfirmed};
use crate::schema::{self, Object, types};

impl Fitter<'_, '_, '_> {
    /// Applies every rewrite to one subschema. A dialect that takes all keywords needs none.
    pub fn rewrite(&mut self, fields: &mut Object, place: &str, is_root: bool) {
        if self.dialect.keywords.is_none() {
            return;
        }
        self.merge_all_of(fields, place, self.refusal_of("allOf"));
        self.one_of(fields, place);
        self.tuple(fields, place);
        if !self.dialect.takes("const")
            && let Some(only) = fields.remove("const")
        {
            self.respelled(place, "`const`", Unconfirmed);
            fields.insert("enum".to_owned(), json!([only]));
        }
        if self.dialect.is_closed
            && !fields.contains_key("type")
            && fields.contains_key("properties")
        {
            self.respelled(place, "`properties` without a type", Unconfirmed);
            fields.insert("type".to_owned(), "object".into());
        }
        self.type_list(fields, place);
        if !is_root {
            self.union_with_siblings(fields, place);
        }
    }

    /// Merges the parts of an `allOf` into their parent, unless they clash.
    pub fn merge_all_of(&mut self, fields: &mut Object, place: &str, refusal: Refusal) {
        let Some(Value::Array(parts)) = fields.get("allOf").cloned() else { return };
        let mut merged = fields.clone();
        merged.remove("allOf");
        parts.into_iter().for_each(|part| schema::conjoin(&mut merged, part));
        if !merged.contains_key("allOf") {
            self.respelled(place, "`allOf`", refusal);
            *fields = merged;
        }
    }

    /// Turns `oneOf` into `anyOf`. That loses nothing if no value can fit two options.
    fn one_of(&mut self, fields: &mut Object, place: &str) {
        if fields.contains_key("anyOf") || self.dialect.takes("oneOf") {
            return;
        }
        let Some(options) = fields.remove("oneOf") else { return };
        if options.as_array().is_some_and(|options| schema::are_disjoint(options)) {
            self.respelled(place, "`oneOf`", self.refusal_of("oneOf"));
        } else {
            schema::append_description(fields, "(Exactly one of the options must fit.)");
            self.objections.add(
                place,
                "`oneOf`",
                self.refusal_of("oneOf"),
                Remedy::Loss("it becomes `anyOf`, and the description says the rest".to_owned()),
            );
        }
        fields.insert("anyOf".to_owned(), options);
    }

    /// Turns a tuple's `prefixItems` into `items`, with a union of the positions if they differ.
    fn tuple(&mut self, fields: &mut Object, place: &str) {
        let Some(Value::Array(positions)) = fields.get("prefixItems").cloned() else { return };
        let is_fixed = fields
            .get("maxItems")
            .and_then(Value::as_u64)
            .is_some_and(|most| most <= positions.len() as u64);
        let mut options = Vec::new();
        let rest = match fields.remove("items") {
            Some(Value::Bool(false)) => {
                fields.entry("maxItems").or_insert(positions.len().into());
                None
            }
            rest => (!is_fixed).then(|| rest.unwrap_or(json!({}))),
        };
        positions
            .into_iter()
            .chain(rest)
            .for_each(|option| options.extend((!options.contains(&option)).then_some(option)));
        let items = if let [only] = &options[..] {
            fields.remove("prefixItems");
            self.respelled(place, "`prefixItems`", self.refusal_of("prefixItems"));
            only.clone()
        } else {
            self.demote(fields, "prefixItems", place, self.refusal_of("prefixItems"));
            json!({"anyOf": options})
        };
        fields.insert("items".to_owned(), items);
    }

    /// Turns a list of types into an `anyOf` with one option for each type.
    fn type_list(&mut self, fields: &mut Object, place: &str) {
        if self.dialect.takes_type_lists
            || !fields.get("type").is_some_and(Value::is_array)
            || fields.contains_key("anyOf")
        {
            return;
        }
        self.respelled(place, "a list of types", Unconfirmed);
        let names: Vec<_> = types(fields).into_iter().map(str::to_owned).collect();
        let option = |name: &String| {
            let mut option = Object::from_iter([("type".to_owned(), name.as_str().into())]);
            let own = fields.iter().filter(|(keyword, _)| {
                name != "null" && !is_kept_outside(keyword) && *keyword != "type"
            });
            option.extend(own.map(|(keyword, value)| (keyword.clone(), value.clone())));
            if let Some(Value::Array(values)) = fields.get("enum") {
                let values: Vec<_> =
                    values.iter().filter(|value| schema::has_type(value, name)).cloned().collect();
                option.extend((name != "null").then(|| ("enum".to_owned(), values.clone().into())));
                values.first()?;
            }
            Some(Value::from(option))
        };
        let options: Vec<_> = names.iter().filter_map(option).collect();
        fields.retain(|keyword, _| is_kept_outside(keyword));
        fields.insert("anyOf".to_owned(), options.into());
    }

    /// Copies the keywords beside an `anyOf` into each of its options. In strict mode each option
    /// is closed, so it has to list the shared properties itself.
    fn union_with_siblings(&mut self, fields: &mut Object, place: &str) {
        let siblings: Object = fields
            .iter()
            .filter(|(keyword, _)| !is_kept_outside(keyword) && *keyword != "anyOf")
            .map(|(keyword, value)| (keyword.clone(), value.clone()))
            .collect();
        let Some(Value::Array(options)) =
            fields.get_mut("anyOf").filter(|_| self.dialect.is_closed && !siblings.is_empty())
        else {
            return;
        };
        // Copying multiplies the size at each level of nested unions, so give up on one that is
        // large or deep.
        if options.len() > 1
            && Value::from(siblings.clone()).to_string().len() * options.len() > 1 << 16
            || place.matches(['.', '[']).count() > 6
        {
            return self.demote(fields, "anyOf", place, Known);
        }
        options
            .iter_mut()
            .filter_map(Value::as_object_mut)
            .for_each(|option| schema::conjoin(option, siblings.clone().into()));
        fields.retain(|keyword, _| !siblings.contains_key(keyword));
        self.respelled(
            place,
            "other keywords beside `anyOf`",
            if self.dialect.takes_keywords_beside_unions { Unconfirmed } else { Known },
        );
    }
}

/// Whether the keyword stays on a union itself, and is not copied into its options.
fn is_kept_outside(keyword: &str) -> bool {
    schema::is_annotation(keyword) || keyword == "$defs"
}
