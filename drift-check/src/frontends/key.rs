//! Identifies the value that a match or a condition tests, so that two tests of the same name can
//! be recognised.

use crate::ir::{Expr, Kind, LocalId};
use crate::models::{self, Function, Lookup, Method, OptionMethod, TextMethod};
use crate::resolve::{FunctionId, Program};

const DEEPEST: usize = 64;

/// A value, as a path from a variable: `request.params["name"]` is `request` and the steps `params`
/// and `name`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Key {
    pub root: Root,
    /// Fields, accessors and map keys, from the root on.
    pub steps: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Root {
    Input(usize),
    Local(LocalId),
    /// Something else, such as the result of a call or the key of a table.
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Case {
    Lower,
    Upper,
}

impl Case {
    fn of(method: &str) -> Option<Case> {
        match models::method(method)? {
            Method::Text(TextMethod::Lowercase) => Some(Case::Lower),
            Method::Text(TextMethod::Uppercase) => Some(Case::Upper),
            _ => None,
        }
    }

    pub fn apply(self, text: &str) -> String {
        if self == Case::Lower { text.to_lowercase() } else { text.to_uppercase() }
    }
}

/// A key, and the case that it has been converted to, if any.
pub type Folded = (Key, Option<Case>);

impl Key {
    pub const OTHER: Key = Key { root: Root::Other, steps: Vec::new() };

    pub fn of<'a>(program: &Program<'a>, expr: &'a Expr, within: FunctionId) -> Option<Folded> {
        Tracer { program, within }.trace(expr, DEEPEST)
    }

    pub fn then(mut self, steps: impl IntoIterator<Item = impl Into<String>>) -> Key {
        self.steps.extend(steps.into_iter().map(Into::into));
        self
    }

    pub fn starts_with(&self, other: &Key) -> bool {
        self.root == other.root && self.steps.starts_with(&other.steps)
    }

    /// Whether one of the two keys is inside the other, or they are equal.
    pub(super) fn overlaps(&self, other: &Key) -> bool {
        self.starts_with(other) || other.starts_with(self)
    }
}

struct Tracer<'p, 'a> {
    program: &'p Program<'a>,
    within: FunctionId,
}

impl<'a> Tracer<'_, 'a> {
    fn trace(&self, expr: &'a Expr, fuel: usize) -> Option<Folded> {
        let fuel = fuel.checked_sub(1)?;
        let step =
            |base, name: String| self.trace(base, fuel).map(|(key, _)| (key.then([name]), None));
        let text = |expr: &'a Expr| match &expr.kind {
            Kind::Literal(value) if value.is_number() => Some(value.to_string()),
            _ => self.program.text(expr, self.within),
        };
        match &expr.kind {
            Kind::Local(local) => {
                let origin = self.program.origin(self.within, *local);
                let input = origin
                    .input
                    .map(|index| (Key { root: Root::Input(index), steps: Vec::new() }, None));
                let source = input.or_else(|| self.trace(origin.value?, fuel));
                let own = (
                    Key { root: Root::Local(*local), steps: Vec::new() },
                    origin.value.and_then(folding),
                );
                Some(
                    source
                        .map_or(own, |(key, case)| (key.then(origin.steps.iter().copied()), case)),
                )
            }
            Kind::Try(inner) | Kind::Lend(inner) => self.trace(inner, fuel),
            Kind::Field(base, name) => step(base, name.clone()),
            Kind::Index(base, index) => step(base, text(index)?),
            Kind::Block(steps) => self.trace(steps.last()?, fuel),
            // A match that only unwraps: `match name { Some(name) => name, None => return .. }`.
            Kind::Match(matched) => {
                let mut arms = matched.arms.iter().filter(|arm| !models::diverges(&arm.body));
                let only = arms.next().filter(|_| arms.next().is_none())?;
                self.trace(&only.body, fuel)
            }
            Kind::Method { name, arguments, .. } => match (models::method(name), &arguments[..]) {
                (_, [base, ..]) if models::keeps_text(name) => self.trace(base, fuel),
                (_, [base]) if Case::of(name).is_some() => {
                    self.trace(base, fuel).map(|(key, _)| (key, Case::of(name)))
                }
                (
                    Some(Method::Option(OptionMethod::Map | OptionMethod::AndThen)),
                    [base, convert],
                ) => {
                    let (key, case) = self.trace(base, fuel)?;
                    let looked_up = convert_key(convert).and_then(text);
                    Some((key.then(looked_up), folding(convert).or(case)))
                }
                (_, [base]) => step(base, name.clone()),
                (_, [base, key]) => step(base, text(key)?),
                _ => None,
            },
            Kind::Call { arguments, .. } => match &arguments[..] {
                [inner] if converts(expr) => self.trace(inner, fuel),
                // A helper that looks a key up: `text(args, "op")`.
                [base, key] => step(base, text(key)?),
                _ => None,
            },
            _ => None,
        }
    }
}

/// Whether the call only wraps its argument, or gives it in another type.
pub(super) fn converts(call: &Expr) -> bool {
    match &call.kind {
        Kind::Method { name, .. } => models::keeps_text(name),
        _ => matches!(models::called_function(call), Some(Function::Same | Function::Wrap)),
    }
}

/// The object and the key of `object[key]` or `object.get(key)`.
pub(super) fn lookup(expr: &Expr) -> Option<(&Expr, &Expr)> {
    match &expr.kind {
        Kind::Index(object, key) => Some((object, key)),
        Kind::Method { name, arguments, .. } => match (models::method(name)?, &arguments[..]) {
            (Method::Lookup(Lookup::Get), [object, key]) => Some((object, key)),
            _ => None,
        },
        _ => None,
    }
}

/// The key in `|map| map.get("key")`.
fn convert_key(convert: &Expr) -> Option<&Expr> {
    let mut found = None;
    convert.walk(&mut |expr| found = lookup(expr).map(|(_, key)| key).or(found));
    found
}

/// The case that a conversion leaves a string in, as with `.map(str::to_lowercase)`.
pub(super) fn folding(convert: &Expr) -> Option<Case> {
    match &convert.kind {
        Kind::Closure { body, .. } => folding(body.tail()),
        Kind::Path(path) => Case::of(path.last()),
        Kind::Method { name, arguments, .. } if models::keeps_text(name) => folding(&arguments[0]),
        Kind::Method { name, .. } => Case::of(name),
        _ => None,
    }
}
