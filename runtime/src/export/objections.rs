//! What a provider does not accept in a catalog, and what an export does about it.

use crate::Format;
use crate::provider::rules::{Limits, Refusal};

/// Something in the catalog that the provider does not accept as it stands.
pub(crate) struct Objection<'a> {
    /// The tool's name, or empty if the objection is to the list as a whole.
    pub tool: &'a str,
    /// The path in the tool's schema, or empty for the tool as a whole.
    pub place: String,
    /// The offending thing, as a noun phrase that can follow "the provider refuses".
    pub what: String,
    /// `None` if the provider would not refuse it, but has no way to express it.
    pub refusal: Option<Refusal>,
    pub remedy: Remedy,
}

/// What an export does about an objection.
pub(crate) enum Remedy {
    /// The export says the same thing in another way.
    Respelling,
    /// The export says less. The text tells how.
    Loss(String),
    /// The export can do nothing about it.
    None,
}

impl Objection<'_> {
    /// The objection as a sentence, without the tool's name.
    pub fn message(&self, format: Format) -> String {
        let place =
            if self.place.is_empty() { String::new() } else { format!("at `{}`, ", self.place) };
        let subject = match self.refusal {
            Some(Refusal::Known) => format!("{format} refuses "),
            Some(Refusal::Unconfirmed) => format!("{format} may refuse "),
            Some(Refusal::ByAClient) => String::new(),
            None => format!("{format} cannot express "),
        };
        let remedy = match &self.remedy {
            Remedy::Respelling => "; export mends this".to_owned(),
            Remedy::Loss(how) => format!("; in an export, {how}"),
            Remedy::None => String::new(),
        };
        format!("{place}{subject}{}{remedy}", self.what)
    }
}

/// Adds the objections to one tool to the list for the whole catalog.
pub(super) struct Objections<'o, 'a> {
    pub tool: &'a str,
    pub all: &'o mut Vec<Objection<'a>>,
}

impl Objections<'_, '_> {
    pub fn add(
        &mut self,
        place: &str,
        what: impl Into<String>,
        refusal: impl Into<Option<Refusal>>,
        remedy: Remedy,
    ) {
        self.all.push(Objection {
            tool: self.tool,
            place: place.to_owned(),
            what: what.into(),
            refusal: refusal.into(),
            remedy,
        });
    }

    /// Adds an objection from a client. `what` is a whole clause, which names the client.
    pub fn of_a_client(&mut self, place: &str, what: String, remedy: Remedy) {
        self.add(place, what, Refusal::ByAClient, remedy);
    }

    /// Objects to the first of `limits` for which `is_over` is true.
    pub fn limit(
        &mut self,
        limits: Limits,
        is_over: impl Fn(usize) -> bool,
        what: impl Fn(usize) -> String,
    ) {
        if let Some(&(most, refusal)) = limits.iter().find(|(most, _)| is_over(*most)) {
            self.add("", what(most), refusal, Remedy::None);
        }
    }
}
