//! The general path, which handles any arguments: validate them with jsonschema, make the repairs
//! that are unambiguous, and validate again.

use serde_json::Value;

use super::aliases::Aliases;
use super::budget::Budget;
use super::explain::Explain;
use super::fault::{Fault, invalid, quote};
use super::json::{has_whole_float, measure};
use super::numbers::Literals;
use super::outline::Outline;
use super::repair::{Repair, Room};
use super::text::{self, Read};
use super::{Input, Parser, Policy};
use crate::Error;
use crate::place::Place;
use crate::schema::Object;

impl Parser {
    /// Parses, repairs and validates arguments. Defaults are not filled in.
    pub(super) fn parse(&self, input: Input, policy: Policy) -> Result<Object, Error> {
        let mut read = match input {
            Input::Text(text) => text::read(text, policy)?,
            Input::Value(value) => Read { value, text: None },
        };
        measure(&read.value, policy)?;
        if policy.repairs {
            read = read.unwrap_root(policy)?;
        }
        let Read { mut value, text } = read;
        let Value::Object(fields) = &mut value else {
            let message = format!("expected one JSON object, not {}", quote(&value));
            return Err(Fault::of_the_whole(message).into());
        };
        let mut faults = self.resolve_param_aliases(fields);
        faults.extend(
            self.review(&mut value, &Literals::of(text.as_deref(), policy), policy)?.faults,
        );
        match value {
            Value::Object(fields) if faults.is_empty() => Ok(fields),
            _ => Err(invalid(&faults)),
        }
    }

    /// Renames the keys declared with `#[param(aliases = ..)]`. It is a fault to give a parameter
    /// different values under two of its names.
    fn resolve_param_aliases(&self, fields: &mut Object) -> Vec<Fault> {
        let mut faults = Vec::new();
        for (alias, name) in &self.aliases {
            let Some(value) = fields.remove(alias) else { continue };
            match fields.get(name) {
                None => _ = fields.insert(name.clone(), value),
                Some(given) if *given == value => {}
                Some(_) => {
                    let message = format!("is another name for `{name}`; give only one of them");
                    faults.push(Fault::new(&Place::Root.key(alias), message));
                }
            }
        }
        faults
    }

    /// Repairs the arguments in place, and finds what is still wrong with them.
    pub(super) fn review(
        &self,
        arguments: &mut Value,
        literals: &Literals,
        policy: Policy,
    ) -> Result<Findings, Error> {
        let is_valid = self.validator.is_valid(arguments);
        let needs_repair = !is_valid || has_whole_float(arguments);
        if !needs_repair && !self.refuses_near_keys {
            return Ok(Findings::default());
        }
        let outline = self.outline.get_or_init(|| Outline::new(&self.schema));
        let size = measure(arguments, policy)?;
        let mut review = Review {
            parser: self,
            outline,
            arguments,
            size,
            is_valid,
            aliases: Aliases::new(outline, &self.readers, size),
            room: Room::new(size, policy),
            findings: Findings::default(),
        };
        if needs_repair {
            review.repair(literals, policy)?;
        }
        // A newly found alias uncovers a value that has not been repaired or explained yet.
        while review.explain() == NewAliases::Found {
            review.repair(literals, policy)?;
        }
        Ok(review.finish())
    }
}

/// Explains why jsonschema refused a value that is not a call's arguments, such as a tool's result.
#[cfg(any(feature = "mcp", feature = "testing"))]
pub(crate) fn faults_of(schema: &Value, value: &Value) -> String {
    let (outline, size) = (Outline::new(&crate::schema::plain(schema)), super::json::size(value));
    let explain = Explain {
        outline: &outline,
        arguments: value,
        is_valid: false,
        refuses_near_keys: false,
        aliases: &mut Aliases::new(&outline, &[], size),
        budget: &mut Budget::new(&outline, size),
        faults: Vec::new(),
    };
    let faults: Vec<_> = explain.run().iter().map(Fault::to_string).collect();
    if faults.is_empty() { "it does not fit".to_owned() } else { faults.join("; ") }
}

#[derive(Default)]
pub(super) struct Findings {
    pub faults: Vec<Fault>,
    /// The steps that repairing and explaining took, which tests check against the input's size.
    pub work: usize,
}

/// The state of repairing and explaining one call's arguments.
struct Review<'a> {
    parser: &'a Parser,
    outline: &'a Outline,
    arguments: &'a mut Value,
    size: usize,
    is_valid: bool,
    aliases: Aliases<'a>,
    room: Room,
    findings: Findings,
}

#[derive(PartialEq)]
enum NewAliases {
    Found,
    None,
}

impl Review<'_> {
    fn repair(&mut self, literals: &Literals, policy: Policy) -> Result<(), Error> {
        let mut budget = Budget::new(self.outline, self.size);
        let repair = Repair {
            outline: self.outline,
            literals,
            aliases: &self.aliases.found,
            may_convert: policy.repairs && (!self.is_valid || !self.aliases.found.is_empty()),
            budget: &mut budget,
            room: &mut self.room,
            faults: Vec::new(),
        };
        self.findings.faults = repair.run(self.arguments, policy.most_levels);
        self.findings.work += budget.spent;
        measure(self.arguments, policy)?;
        self.is_valid = self.parser.validator.is_valid(self.arguments);
        Ok(())
    }

    fn explain(&mut self) -> NewAliases {
        if self.is_valid && !self.parser.refuses_near_keys {
            return NewAliases::None;
        }
        let mut budget = Budget::new(self.outline, self.size);
        let known_aliases = self.aliases.found.len();
        self.aliases.forget_questions();
        let explain = Explain {
            outline: self.outline,
            arguments: self.arguments,
            is_valid: self.is_valid,
            refuses_near_keys: self.parser.refuses_near_keys,
            aliases: &mut self.aliases,
            budget: &mut budget,
            faults: Vec::new(),
        };
        add_at_new_places(&mut self.findings.faults, explain.run());
        self.findings.work += budget.spent;
        if self.aliases.found.len() > known_aliases { NewAliases::Found } else { NewAliases::None }
    }

    /// Makes sure that arguments which jsonschema refuses have a fault, even if the walk found
    /// none.
    fn finish(mut self) -> Findings {
        if !self.is_valid && self.findings.faults.is_empty() {
            self.findings.faults.push(Fault::of_the_whole("they do not fit the tool's schema"));
        }
        self.findings
    }
}

/// Adds the faults in `more`, except at places that already have one. A fault from repair is more
/// specific than one from the schema.
fn add_at_new_places(faults: &mut Vec<Fault>, mut more: Vec<Fault>) {
    more.retain(|new| faults.iter().all(|known| known.place != new.place));
    faults.append(&mut more);
}
