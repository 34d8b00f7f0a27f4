//! `#[serde(alias)]`, which no schema shows. When a key or a word is unknown to the schema, we ask
//! the parameter's Rust type what it stands for, and then put that name in its place.

use std::collections::HashSet;

use serde_json::{Value, json};

use super::budget::Budget;
use super::outline::{Id, Outline};
use crate::place::{Place, Step};
use crate::rust_types::Reader;

/// A name that no field or variant has, to learn how a type treats unknown ones.
const NONSENSE: &str = "\0";

/// The steps that one inquiry is charged, beside any reading of the whole arguments.
const INQUIRY: usize = 100;

/// Where a name stands in a value.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Role {
    Key,
    /// It is the value itself.
    Word,
    /// It is the value under this key.
    Tag(String),
}

pub(super) struct Alias {
    node: Id,
    role: Role,
    word: String,
    name: String,
}

impl Alias {
    /// Renames it in a value for the subschema `node`. A key stays if its name is given as well.
    pub fn resolve(&self, node: Id, value: &mut Value) {
        let word = match (&self.role, value) {
            _ if node != self.node => None,
            (Role::Key, Value::Object(fields)) if !fields.contains_key(&self.name) => {
                let renamed = fields.remove(&self.word).map(|field| (self.name.clone(), field));
                return fields.extend(renamed);
            }
            (Role::Key, _) => None,
            (Role::Word, value) => Some(value),
            (Role::Tag(key), value) => value.get_mut(key),
        };
        if let Some(word) = word.filter(|word| **word == self.word) {
            *word = self.name.as_str().into();
        }
    }
}

/// The aliases that one call has been found to use.
pub(super) struct Aliases<'a> {
    outline: &'a Outline,
    readers: &'a [(Option<&'static str>, Reader)],
    pub found: Vec<Alias>,
    asked: HashSet<(Id, Role, String)>,
    /// The size of the arguments, all of which a type may read before it answers.
    size: usize,
    budget: Budget,
}

impl<'a> Aliases<'a> {
    pub fn new(
        outline: &'a Outline,
        readers: &'a [(Option<&'static str>, Reader)],
        size: usize,
    ) -> Aliases<'a> {
        let budget = Budget::new(outline, size);
        Aliases { outline, readers, found: Vec::new(), asked: HashSet::new(), size, budget }
    }

    /// Finds out whether `word`, in the value at `place` in `arguments`, is an alias.
    pub fn inquire(&mut self, arguments: &Value, place: &Place, node: Id, role: Role, word: &str) {
        if self.readers.is_empty()
            || self.budget.spend(0).is_err()
            || !self.asked.insert((node, role.clone(), word.to_owned()))
            || self.budget.spend(INQUIRY + word.len()).is_err()
        {
            return;
        }
        let mut path = place.steps();
        if let Role::Tag(key) = &role {
            path.push(Step::Key(key));
        }
        let names = self.names(node, &role);
        let name = self.readers.iter().find_map(|&(param, reader)| {
            let (value, path) = within(param, arguments, &path)?;
            match role {
                Role::Key => name_of(word, &names, |key| reader.identify_key(value, path, key))
                    .or_else(|| self.name_by_complaint(reader, value, path, word, &names)),
                _ => name_of(word, &names, |word| reader.identify_variant(value, path, word)),
            }
        });
        if let Some(name) = name.filter(|name| *name != word) {
            self.found.push(Alias { node, role, word: word.to_owned(), name: name.to_owned() });
        }
    }

    /// For a key in a place where the type cannot be watched, such as an internally tagged enum.
    fn name_by_complaint(
        &mut self,
        reader: Reader,
        value: &Value,
        path: &[Step],
        key: &str,
        names: &[&'a str],
    ) -> Option<&'a str> {
        let path = [path, &[Step::Key(key)]].concat();
        for sample in Step::follow(&path, value).into_iter().chain(&stand_ins()) {
            self.budget.spend(self.size).ok()?;
            if let Some(field) = reader.name_field(value, &path, sample) {
                return names.iter().copied().find(|name| *name == field);
            }
        }
        None
    }

    /// An unknown name may be asked about again, since its value may have been renamed by now.
    pub fn forget_questions(&mut self) {
        self.asked.clear();
        let known = self.found.iter();
        self.asked.extend(known.map(|alias| (alias.node, alias.role.clone(), alias.word.clone())));
    }

    /// The names that the schema has for this role.
    fn names(&self, node: Id, role: &Role) -> Vec<&'a str> {
        let outline = self.outline;
        let family = outline.family(node).into_iter();
        let mut names: Vec<_> = match role {
            Role::Key => {
                family.flat_map(|node| node.properties.keys()).map(String::as_str).collect()
            }
            Role::Word => family.filter_map(|node| node.listed()).flat_map(words).collect(),
            Role::Tag(key) => {
                let tags = family.filter_map(|node| outline[*node.properties.get(key)?].listed());
                tags.flat_map(words).collect()
            }
        };
        names.sort_unstable();
        names.dedup();
        names
    }
}

/// A parameter's own value, and the rest of a path that goes through it. A flattened one has all.
fn within<'v, 'p>(
    param: Option<&str>,
    arguments: &'v Value,
    path: &'p [Step<'p>],
) -> Option<(&'v Value, &'p [Step<'p>])> {
    match (param, path) {
        (None, _) => Some((arguments, path)),
        (Some(param), [Step::Key(key), rest @ ..]) if param == *key => {
            Some((&arguments[param], rest))
        }
        _ => None,
    }
}

fn words(values: &[Value]) -> impl Iterator<Item = &str> {
    values.iter().filter_map(Value::as_str)
}

/// The one of `names` that has the same identity as `word`.
fn name_of<'n>(
    word: &str,
    names: &[&'n str],
    identify: impl Fn(&str) -> Option<u64>,
) -> Option<&'n str> {
    let identity = identify(word).filter(|identity| identify(NONSENSE) != Some(*identity))?;
    names.iter().copied().find(|name| identify(name) == Some(identity))
}

/// Values that the field under an alias might read. What was given may itself need repair, which
/// it has not had, since the schema does not know its key.
fn stand_ins() -> [Value; 6] {
    [json!([]), json!({}), Value::Null, json!(1), json!(""), json!(true)]
}
