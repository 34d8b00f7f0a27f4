//! Finds what is wrong with a value, in one walk. In each union it follows only the option that the
//! value was meant for, so the faults are few and to the point.

use jsonschema::ValidationError;
use serde_json::Value;

use super::aliases::{Aliases, Role};
use super::budget::{Budget, Exhausted};
use super::choice::{Choice, Likeness, is_alike};
use super::fault::{Fault, MOST_FAULTS, quote};
use super::json::size;
use super::outline::{Id, Node, Outline, Union};
use super::wording::{self, expected};
use crate::place::Place;
use crate::schema::Object;

/// One walk over the arguments. It also notices aliases, since they show up as faults.
pub(super) struct Explain<'a, 'o> {
    pub outline: &'a Outline,
    pub arguments: &'a Value,
    /// jsonschema's verdict. In valid arguments, the walk only looks for misspelt keys.
    pub is_valid: bool,
    pub refuses_near_keys: bool,
    pub aliases: &'a mut Aliases<'o>,
    pub budget: &'a mut Budget,
    pub faults: Vec<Fault>,
}

impl Explain<'_, '_> {
    pub fn run(mut self) -> Vec<Fault> {
        // If the budget runs out, the faults found until then are still worth reporting.
        _ = self.visit(Outline::ROOT, self.arguments, &Place::Root);
        self.faults
    }

    /// Records a fault, and ends the walk once there are more than a message can list.
    fn add(&mut self, place: &Place, message: String) -> Result<(), Exhausted> {
        let fault = Fault::new(place, message);
        if !self.faults.contains(&fault) {
            self.faults.push(fault);
        }
        if self.faults.len() > MOST_FAULTS { Err(Exhausted) } else { Ok(()) }
    }

    /// Records that `value` is not what the subschema expects, and asks whether it is an alias.
    fn mismatch(&mut self, id: Id, value: &Value, place: &Place) -> Result<(), Exhausted> {
        if let Value::String(word) = value {
            self.aliases.inquire(self.arguments, place, id, Role::Word, word);
        }
        self.add(place, format!("expected {}, got {}", expected(self.outline, id), quote(value)))
    }

    fn fits(&mut self, id: Id, value: &Value) -> Result<bool, Exhausted> {
        self.budget.spend(size(value)).map(|()| self.outline.fits(id, value))
    }

    fn visit(&mut self, id: Id, value: &Value, place: &Place) -> Result<(), Exhausted> {
        self.budget.enter()?;
        let (node, known_faults) = (&self.outline[id], self.faults.len());
        self.own_keywords(id, value, place)?;
        match value {
            Value::Object(fields) => self.fields(id, fields, place)?,
            Value::Array(items) => {
                for (index, item) in items.iter().enumerate() {
                    let Some(schema) = node.item(index) else { break };
                    self.visit(schema, item, &place.index(index))?;
                }
            }
            _ => {}
        }
        for &part in &node.parts {
            self.visit(part, value, place)?;
        }
        for union in &node.unions {
            self.union(id, union, value, place)?;
        }
        if !self.is_valid {
            self.condition(node, value, place)?;
            if self.faults.len() == known_faults {
                self.opaque_keywords(id, value, place)?;
            }
        }
        self.budget.leave();
        Ok(())
    }

    /// Checks the keywords that hold no subschema, such as `type` and `minimum`.
    fn own_keywords(&mut self, id: Id, value: &Value, place: &Place) -> Result<(), Exhausted> {
        let node = &self.outline[id];
        let Some(validator) = (!self.is_valid).then(|| node.own_validator()).flatten() else {
            return Ok(());
        };
        if validator.is_valid(value) {
            return Ok(());
        }
        let errors: Vec<ValidationError> = validator.iter_errors(value).collect();
        errors.iter().try_for_each(|error| match wording::is_described(error.kind().keyword()) {
            true => self.mismatch(id, value, place),
            false => self.add(place, error.masked_with(quote(value)).to_string()),
        })
    }

    fn fields(&mut self, id: Id, fields: &Object, place: &Place) -> Result<(), Exhausted> {
        let (outline, node) = (self.outline, &self.outline[id]);
        for name in node.required.iter().filter(|name| !fields.contains_key(*name)) {
            let wanted = node.properties.get(name).map(|&property| expected(outline, property));
            let wanted = wanted.as_deref().unwrap_or("a value");
            self.add(&place.key(name), format!("is required; expected {wanted}"))?;
        }
        for (key, field) in fields {
            self.budget.spend(1)?;
            if !node.describes(key) {
                self.undescribed_key(id, key, fields, place)?;
                if outline.is_closed(node) {
                    continue;
                }
            }
            for schema in node.field(key) {
                self.visit(schema, field, &place.key(key))?;
            }
        }
        Ok(())
    }

    /// Handles a key that the subschema does not list. It is a fault if the object is closed, or if
    /// it looks like a misspelling of a key that is missing.
    fn undescribed_key(
        &mut self,
        id: Id,
        key: &str,
        fields: &Object,
        place: &Place,
    ) -> Result<(), Exhausted> {
        let (outline, node) = (self.outline, &self.outline[id]);
        // With a flattened enum, another subschema may list the key.
        let is_unknown_everywhere = !outline.names.contains(key);
        if !node.properties.is_empty() && (is_unknown_everywhere || !self.is_valid) {
            self.aliases.inquire(self.arguments, place, id, Role::Key, key);
        }
        if outline.is_closed(node) {
            return self.add(&place.key(key), wording::unknown(key, &[node]));
        }
        let is_map = node.others.is_some_and(|others| !outline[others].types.is_empty());
        if !self.refuses_near_keys || !is_unknown_everywhere || is_map {
            return Ok(());
        }
        let mut absent = node.properties.keys().filter(|name| !fields.contains_key(*name));
        match absent.find(|name| letters(name).eq(letters(key))) {
            Some(name) => self.add(&place.key(key), wording::meant(name)),
            None => Ok(()),
        }
    }

    fn union(
        &mut self,
        id: Id,
        union: &Union,
        value: &Value,
        place: &Place,
    ) -> Result<(), Exhausted> {
        let Choice { options, likeness } =
            self.outline.choose(&union.options, value, self.budget)?;
        if likeness < Likeness::FULL
            && let Value::Object(fields) = value
        {
            if let Some((key, tags)) = self.unknown_tag(id, fields) {
                return self.refuse_tag(id, key, tags, &fields[key], place);
            }
            for key in fields.keys().filter(|_| options.len() > 1).take(MOST_FAULTS) {
                self.aliases.inquire(self.arguments, place, id, Role::Key, key);
            }
        }
        match options[..] {
            [only] if likeness.has_type => self.visit(only, value, place),
            _ if self.is_valid => Ok(()),
            _ if likeness < Likeness::FULL => self.mismatch(id, value, place),
            _ => match self.count_fitting(&options, value)? {
                0 => self.mismatch(id, value, place),
                2.. if union.is_exclusive => self.add(
                    place,
                    format!("{} fits several options, but may fit only one", quote(value)),
                ),
                _ => Ok(()),
            },
        }
    }

    fn count_fitting(&mut self, options: &[Id], value: &Value) -> Result<usize, Exhausted> {
        options.iter().map(|&option| self.fits(option, value).map(usize::from)).sum()
    }

    /// Finds a key that several options use as their tag, and whose value matches none of them.
    /// Returns the key and the valid tags.
    fn unknown_tag<'f>(&self, id: Id, fields: &'f Object) -> Option<(&'f str, Vec<Value>)> {
        let family = self.outline.family(id);
        fields.iter().find_map(|(key, given)| {
            let properties = family.iter().filter_map(|node| node.properties.get(key));
            let lists: Option<Vec<_>> = properties.map(|&tag| self.outline[tag].listed()).collect();
            let mut tags = lists.filter(|lists| lists.len() > 1)?.concat();
            tags.dedup();
            (!tags.iter().any(|tag| is_alike(tag, given))).then_some((key.as_str(), tags))
        })
    }

    fn refuse_tag(
        &mut self,
        id: Id,
        key: &str,
        tags: Vec<Value>,
        given: &Value,
        place: &Place,
    ) -> Result<(), Exhausted> {
        if let Value::String(word) = given {
            self.aliases.inquire(self.arguments, place, id, Role::Tag(key.to_owned()), word);
        }
        let message = format!("expected one of {}, got {}", Value::from(tags), quote(given));
        self.add(&place.key(key), message)
    }

    /// Follows the branch of `if`, `then` and `else` that applies.
    fn condition(&mut self, node: &Node, value: &Value, place: &Place) -> Result<(), Exhausted> {
        let [Some(test), then, otherwise] = node.condition else { return Ok(()) };
        let branch = if self.fits(test, value)? { then } else { otherwise };
        branch.map_or(Ok(()), |branch| self.visit(branch, value, place))
    }

    /// Blames the keywords that the walk does not enter, such as `not`, for a value that is invalid
    /// although nothing else is wrong with it.
    fn opaque_keywords(&mut self, id: Id, value: &Value, place: &Place) -> Result<(), Exhausted> {
        let (opaque, known_faults) = (&self.outline[id].opaque, self.faults.len());
        if opaque.is_empty() || self.fits(id, value)? {
            return Ok(());
        }
        if opaque.get("unevaluatedProperties") == Some(&Value::Bool(false)) {
            let family = self.outline.family(id);
            for key in value.as_object().into_iter().flat_map(Object::keys) {
                if !family.iter().any(|node| node.describes(key)) {
                    self.add(&place.key(key), wording::unknown(key, &family))?;
                }
            }
        }
        if self.faults.len() > known_faults {
            return Ok(());
        }
        let demand = Value::from(opaque.clone());
        self.add(place, format!("{} does not meet {demand}", quote(value)))
    }
}

/// A name without its case and separators: `maxRows`, `max-rows` and `MAX_ROWS` have the same.
fn letters(name: &str) -> impl Iterator<Item = char> {
    name.chars().filter(|letter| !"_-. ".contains(*letter)).flat_map(char::to_lowercase)
}
