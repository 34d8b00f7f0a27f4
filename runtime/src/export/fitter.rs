//! The state of fitting one schema, and the ways in which its steps record an objection.

use super::objections::{Objections, Remedy};
use crate::provider::clients::Clients;
use crate::provider::rules::Refusal::{self, Known, Unconfirmed};
use crate::provider::rules::{Dialect, Rules};
use crate::schema::{self, Object};

/// Fits one schema to a dialect. `fit` has the walk, and `rewrite` and `clients` some of its steps.
///
/// Its methods take a subschema's keywords as `fields`, and its path for messages as `place`.
pub(super) struct Fitter<'f, 'o, 'a> {
    pub rules: &'f Rules,
    pub dialect: &'f Dialect,
    pub clients: &'f Clients,
    pub objections: &'f mut Objections<'o, 'a>,
    /// The `$ref` of each definition that the schema has.
    pub definitions: Vec<String>,
}

impl Fitter<'_, '_, '_> {
    /// Records something that the provider refuses and that an export cannot mend.
    pub fn refuse(&mut self, place: &str, what: impl Into<String>) {
        self.objections.add(place, what, Known, Remedy::None);
    }

    /// Records something that the caller has rewritten with the same meaning.
    pub fn respelled(&mut self, place: &str, what: impl Into<String>, refusal: Refusal) {
        self.objections.add(place, what, refusal, Remedy::Respelling);
    }

    /// How sure it is that the provider refuses a keyword which the dialect does not list.
    pub fn refusal_of(&self, keyword: &str) -> Refusal {
        if self.dialect.refused.contains(&keyword) { Known } else { Unconfirmed }
    }

    /// Moves a keyword into the description, where the model can still read it, and records that.
    pub fn demote(&mut self, fields: &mut Object, keyword: &str, place: &str, refusal: Refusal) {
        if let Some(remedy) = move_into_description(fields, keyword) {
            self.objections.add(place, format!("`{keyword}` here"), refusal, remedy);
        }
    }
}

/// Moves a keyword into the description and returns the loss, or `None` if the keyword is absent.
pub(super) fn move_into_description(fields: &mut Object, keyword: &str) -> Option<Remedy> {
    let value = fields.remove(keyword)?;
    schema::append_description(fields, &format!("({keyword}: {value})"));
    Some(Remedy::Loss("it moves into the description".to_owned()))
}
