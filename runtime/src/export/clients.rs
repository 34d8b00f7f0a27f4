//! Checks a tool against the limits of [`Clients`], and rewrites what has a safe form.

use serde_json::Value;

use super::fitter::{Fitter, move_into_description};
use super::objections::{Objections, Remedy};
use super::patterns::{self, Construct};
use crate::provider::clients::{Clients, Prefix};
use crate::schema::{self, Object, child_place};

/// Objects if the name is too long once a client has put the server's name before it. If `server`
/// is not known, the shortest possible name is assumed.
pub(super) fn check_name(
    name: &str,
    server: Option<&str>,
    clients: &Clients,
    objections: &mut Objections,
) {
    let room = |prefix: &Prefix| {
        let server = server.map_or(1, |server| server.chars().count());
        prefix.longest.saturating_sub(prefix.before.len() + server + prefix.between.len())
    };
    let limits: Vec<_> = clients
        .prefixes
        .iter()
        .filter(|prefix| name.len() > room(prefix))
        .map(|prefix| format!("{} in {}", room(prefix), prefix.client))
        .collect();
    if !limits.is_empty() {
        let server = match server {
            Some(server) => format!("the server name `{server}`"),
            None => "even a server name of one letter".to_owned(),
        };
        let (length, limits) = (name.len(), limits.join(" and "));
        let what =
            format!("its name has {length} characters, but {server} leaves room for {limits}");
        objections.of_a_client("", what, Remedy::None);
    }
}

/// Objects if a client would truncate the description.
pub(super) fn check_description(description: &str, clients: &Clients, objections: &mut Objections) {
    let Some((client, most)) = clients.cuts_descriptions else { return };
    let length = description.encode_utf16().count();
    if length > most {
        let what = format!("{client} cuts a description at {most} characters; this has {length}");
        objections.of_a_client("", what, Remedy::None);
    }
}

impl Fitter<'_, '_, '_> {
    /// Checks one subschema against the limits of the clients.
    pub fn suit_clients(&mut self, fields: &mut Object, place: &str) {
        // Strict mode has its own rule for an array without `items`.
        if let Some(client) = self.clients.needs_items.filter(|_| !self.dialect.is_closed)
            && schema::spell_out_items(fields)
        {
            let what = format!("{client} refuses an array with no schema for `items`");
            self.objections.of_a_client(place, what, Remedy::Respelling);
        }
        if let Some(client) = self.clients.needs_types {
            self.untyped_properties(fields, place, client);
        }
        if let Some(client) = self.clients.needs_simple_patterns
            && let Some(pattern) = fields.get("pattern").and_then(Value::as_str)
            && let Some(construct) =
                patterns::find(pattern, &[Construct::Lookaround, Construct::UnicodeProperty])
        {
            let what = format!("{client} refuses {} in a `pattern`", construct.noun());
            self.object_to_keyword(fields, "pattern", place, what);
        }
        if let Some(client) = self.clients.needs_simple_enums {
            self.enum_values(fields, place, client);
        }
    }

    fn untyped_properties(&mut self, fields: &Object, place: &str, client: &str) {
        let has_no_type = |property: &Value| {
            let keywords = ["type", "enum", "const", "anyOf", "oneOf", "allOf", "$ref", "not"];
            *property != false && keywords.iter().all(|keyword| property.get(keyword).is_none())
        };
        // Only a top-level parameter is sent as a string. Values inside one keep their type.
        let parameters = fields.get("properties").filter(|_| place.is_empty());
        for (name, property) in parameters.and_then(Value::as_object).into_iter().flatten() {
            if has_no_type(property) {
                self.objections.of_a_client(
                    &child_place(place, "properties", Some(name)),
                    format!("{client} sends any value of a parameter with no type as a string"),
                    Remedy::None,
                );
            }
        }
    }

    fn enum_values(&mut self, fields: &mut Object, place: &str, client: &str) {
        let Some(Value::Array(values)) = fields.get("enum") else { return };
        let has_empty = values.iter().any(|value| value == "");
        if let Some(other) = values.iter().find(|value| !value.is_string()).filter(|_| !has_empty) {
            let what =
                format!("{client} refuses {other} in an `enum`, where it takes only strings");
            return self.objections.of_a_client(place, what, Remedy::None);
        }
        if !fields.contains_key("type") && values.iter().all(Value::is_string) {
            fields.insert("type".to_owned(), "string".into());
            let what = format!("{client} refuses an `enum` with no type");
            self.objections.of_a_client(place, what, Remedy::Respelling);
        }
        if has_empty {
            self.object_to_keyword(
                fields,
                "enum",
                place,
                format!("{client} refuses \"\" in an `enum`"),
            );
        }
    }

    /// Objects to `keyword`, and moves it into the description if these clients justify the loss.
    fn object_to_keyword(&mut self, fields: &mut Object, keyword: &str, place: &str, what: String) {
        let remedy = match self.clients.justify_a_loss {
            true => move_into_description(fields, keyword),
            false => None,
        };
        self.objections.of_a_client(place, what, remedy.unwrap_or(Remedy::None));
    }
}
