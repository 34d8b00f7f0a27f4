//! Repairs values to fit their schema, such as `"3"` where an integer is wanted. A repair is made
//! only if it is unambiguous and loses nothing.

use std::mem::{replace, take};

use serde_json::Value;

use super::aliases::Alias;
use super::budget::{Budget, Exhausted};
use super::choice::{Likeness, is_same_but_for_case};
use super::fault::{Fault, MOST_FAULTS, quote};
use super::json::{Strict, size};
use super::numbers::{self, Literals, TAKES_DIGITS};
use super::outline::{Id, Node, Outline};
use super::wording::expected;
use super::{Policy, text};
use crate::footprint;
use crate::place::Place;
use crate::schema::Object;

pub(super) struct Repair<'a> {
    pub outline: &'a Outline,
    pub literals: &'a Literals<'a>,
    pub aliases: &'a [Alias],
    /// Whether values may be converted. If not, the walk only resolves aliases and writes `1.0` as
    /// `1` where an integer is wanted.
    pub may_convert: bool,
    pub budget: &'a mut Budget,
    pub room: &'a mut Room,
    pub faults: Vec<Fault>,
}

/// The bytes of memory that repairs may still use, beyond the arguments themselves.
pub(super) struct Room {
    /// For JSON that is parsed out of strings, as `footprint` counts it.
    unquoted: usize,
    /// For the copies on which union options are tried, counted by their size as text.
    copies: usize,
}

impl Room {
    pub fn new(size: usize, policy: Policy) -> Room {
        Room { unquoted: footprint::largest(policy.most_bytes), copies: size + (64 << 10) }
    }
}

/// A value as one option of a union repairs it, with the faults found on the way.
type Reading = (Value, Vec<Fault>);

impl Repair<'_> {
    pub fn run(mut self, arguments: &mut Value, levels: usize) -> Vec<Fault> {
        // If the budget runs out, the rest stays as it is, for the validator to judge.
        _ = self.visit(Outline::ROOT, arguments, &Place::Root, levels);
        self.faults
    }

    fn add(&mut self, place: &Place, message: String) {
        if self.faults.len() <= MOST_FAULTS {
            self.faults.push(Fault::new(place, message));
        }
    }

    fn fits(&mut self, id: Id, value: &Value) -> Result<bool, Exhausted> {
        self.budget.spend(size(value)).map(|()| self.outline.fits(id, value))
    }

    fn takes_type(&mut self, id: Id, value: &Value) -> Result<bool, Exhausted> {
        Ok(self.outline.likeness(id, value, self.budget)?.has_type)
    }

    /// Repairs `value` for the subschema `id`. `levels` is how much deeper the value may nest.
    fn visit(
        &mut self,
        id: Id,
        value: &mut Value,
        place: &Place,
        levels: usize,
    ) -> Result<(), Exhausted> {
        self.budget.enter()?;
        let node = &self.outline[id];
        if self.may_convert {
            self.convert(id, value, place, levels)?;
            correct_case(node, value);
        }
        self.aliases.iter().for_each(|alias| alias.resolve(id, value));
        self.make_integer(id, value, place);
        for &part in &node.parts {
            self.visit(part, value, place, levels)?;
        }
        let inside = levels.saturating_sub(1);
        match value {
            Value::Object(fields) => self.fields(node, fields, place, inside)?,
            Value::Array(items) => {
                for (index, item) in items.iter_mut().enumerate() {
                    let Some(schema) = node.item(index) else { break };
                    self.visit(schema, item, &place.index(index), inside)?;
                }
            }
            _ => {}
        }
        for union in &node.unions {
            self.union(&union.options, value, place, levels)?;
        }
        self.budget.leave();
        Ok(())
    }

    fn fields(
        &mut self,
        node: &Node,
        fields: &mut Object,
        place: &Place,
        levels: usize,
    ) -> Result<(), Exhausted> {
        // Strict modes make a model send `null` for a property that it means to leave out.
        for (name, &property) in &node.properties {
            let is_null = self.may_convert && fields.get(name).is_some_and(Value::is_null);
            if is_null && !node.requires(name) && !self.fits(property, &Value::Null)? {
                fields.retain(|key, _| key != name);
            }
        }
        for (key, field) in fields {
            self.budget.spend(1)?;
            for schema in node.field(key) {
                self.visit(schema, field, &place.key(key), levels)?;
            }
        }
        Ok(())
    }

    /// Repairs `value` for the option that it was meant for. If that is unclear, the value changes
    /// only if all the plausible options repair it in the same way.
    fn union(
        &mut self,
        options: &[Id],
        value: &mut Value,
        place: &Place,
        levels: usize,
    ) -> Result<(), Exhausted> {
        let choice = self.outline.choose(options, value, self.budget)?;
        // A scalar may yet be converted for an option of another type.
        let is_scalar = !value.is_object() && !value.is_array();
        match choice.options[..] {
            [only] if !is_scalar => return self.visit(only, value, place, levels),
            _ if !is_scalar && choice.likeness < Likeness::FULL => return Ok(()),
            _ => {}
        }
        let mut fitting = Vec::new();
        for &option in &choice.options {
            if self.fits(option, value)? {
                fitting.push(option);
            }
        }
        let takes_floats =
            |&option: &Id| self.outline[option].types.iter().any(|name| name == "number");
        let tried = match fitting[..] {
            [] if !self.may_convert => return Ok(()),
            [] if is_scalar => options,
            [] => &choice.options,
            _ if is_scalar && (!value.is_f64() || fitting.iter().any(takes_floats)) => {
                return Ok(());
            }
            _ => &fitting,
        };
        let may_convert = self.may_convert;
        self.may_convert &= fitting.is_empty();
        let reading = self.only_reading(tried, value, place, levels)?;
        self.may_convert = may_convert;
        if let Some((reading, faults)) = reading {
            *value = reading;
            self.faults
                .extend(faults.into_iter().take(MOST_FAULTS.saturating_sub(self.faults.len())));
        }
        Ok(())
    }

    /// Tries each option on a copy of `value`. Returns the repaired value only if all the options
    /// that accept it agree.
    fn only_reading(
        &mut self,
        options: &[Id],
        value: &Value,
        place: &Place,
        levels: usize,
    ) -> Result<Option<Reading>, Exhausted> {
        let (size, mut only) = (size(value), None);
        let room = self.room.copies.checked_sub(size).ok_or(Exhausted)?;
        let room = replace(&mut self.room.copies, room);
        for &option in options {
            self.budget.spend(size)?;
            let (mut copy, faults) = (value.clone(), take(&mut self.faults));
            let visited = self.visit(option, &mut copy, place, levels);
            let reading = (copy, replace(&mut self.faults, faults));
            visited?;
            if !self.fits(option, &reading.0)? {
                continue;
            } else if only.as_ref().is_some_and(|only| *only != reading) {
                only = None;
                break;
            }
            only = Some(reading);
        }
        self.room.copies = room;
        Ok(only)
    }

    /// If `value` is of the wrong type, parses a string as JSON or turns an integer into a string,
    /// provided that this gives the right type.
    fn convert(
        &mut self,
        id: Id,
        value: &mut Value,
        place: &Place,
        levels: usize,
    ) -> Result<(), Exhausted> {
        let is_convertible = value.is_string() || value.is_i64() || value.is_u64();
        if !is_convertible || self.takes_type(id, value)? {
            return Ok(());
        }
        let converted = match &*value {
            Value::String(text) => self.unquote(text, place, levels)?,
            integer => Some(integer.to_string().into()),
        };
        if let Some(converted) = converted
            && self.takes_type(id, &converted)?
        {
            *value = converted;
        }
        Ok(())
    }

    /// Parses the JSON inside a string. It is `None` if there is none, or parsing would lose
    /// digits.
    fn unquote(
        &mut self,
        text: &str,
        place: &Place,
        levels: usize,
    ) -> Result<Option<Value>, Exhausted> {
        self.budget.spend(text.len())?;
        let footprint = footprint::footprint(text.as_bytes());
        self.room.unquoted = self.room.unquoted.checked_sub(footprint).ok_or(Exhausted)?;
        let strict = Strict(levels);
        Ok(match strict.read(text).or_else(|_| strict.read(&text::mend(text))) {
            Ok(whole @ (Value::Array(_) | Value::Object(_))) => Some(whole),
            Ok(Value::String(_)) => None,
            Ok(number) if loses_digits(text, &number) => None,
            Ok(scalar) => (text.trim() == text).then_some(scalar),
            Err(error) => {
                if error.is_data() {
                    self.add(place, error.to_string());
                }
                None
            }
        })
    }

    /// Rewrites a float such as `1.0` as an integer where one is wanted, since JSON Schema accepts
    /// it and serde does not. It is a fault if the float may have lost digits.
    fn make_integer(&mut self, id: Id, value: &mut Value, place: &Place) {
        let Some(float) = whole_float(value) else { return };
        let node = &self.outline[id];
        if node.own.get(TAKES_DIGITS).is_some()
            && let Some(digits) = self.literals.at(place)
            && numbers::is_plain_digits(digits)
            && digits != "-0"
        {
            return *value = digits.into();
        }
        let has_type = |wanted: &str| node.types.iter().any(|name| name == wanted);
        if !has_type("integer") || has_type("number") {
            return;
        }
        let literal = self.literals.at(place);
        if let Some(integer) = numbers::exact_integer(float, literal) {
            return *value = integer.into();
        }
        let given = literal.map_or_else(|| quote(value), |literal| format!("{literal:.80}"));
        let advice = "in plain digits, and in a string if it is past 64 bits";
        let wanted = expected(self.outline, id);
        self.add(place, format!("expected {wanted}, {advice}; {given} cannot be read exactly"));
    }
}

fn whole_float(value: &Value) -> Option<f64> {
    value.as_f64().filter(|float| value.is_f64() && float.fract() == 0.0)
}

/// Whether parsing `literal` made a float of an integer, or rounded its fraction away.
fn loses_digits(literal: &str, read: &Value) -> bool {
    whole_float(read).is_some()
        && (!numbers::is_whole(literal) || numbers::is_plain_digits(literal) && literal != "-0")
}

/// Replaces a string by the listed value that differs from it only in case, if there is just one.
fn correct_case(node: &Node, value: &mut Value) {
    let (Some(listed), Some(given)) = (node.listed(), value.as_str()) else { return };
    let is_alike = |one: &&Value| one.as_str().is_some_and(|one| is_same_but_for_case(one, given));
    if let [only] = listed.iter().filter(is_alike).collect::<Vec<_>>()[..] {
        *value = only.clone();
    }
}
