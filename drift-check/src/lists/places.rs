//! Binding and changing the evaluator's variables.

use super::UNKNOWN;
use super::evaluate::{Evaluator, member};
use crate::ir::{Expr, Kind, Pat};
use serde_json::{Map, Value};

impl<'a> Evaluator<'_, 'a> {
    /// Whether the value matches, if that can be told.
    pub(super) fn bind(&mut self, pattern: &'a Pat, value: Value) -> Option<bool> {
        let is_known = value != UNKNOWN;
        match pattern {
            Pat::Wild => Some(true),
            Pat::Bind(local, _) => {
                self.frame().variables[local.0] = value;
                Some(true)
            }
            Pat::Typed(inner, _) => self.bind(inner, value),
            Pat::Value(expected) => Some(self.eval(expected))
                .filter(|expected| is_known && expected != UNKNOWN)
                .map(|expected| expected == value),
            Pat::Or(cases) => cases
                .iter()
                .map(|case| self.bind(case, value.clone()))
                .try_fold(false, |any, fits| Some(any | fits?)),
            Pat::Fields { path: Some(path), fields }
                if matches!(path.last(), "Some" | "Ok" | "Object" | "Array" | "None") =>
            {
                let fits = value.is_null() == (path.last() == "None");
                fields.iter().for_each(|(_, inner)| _ = self.bind(inner, value.clone()));
                is_known.then_some(fits)
            }
            Pat::Fields { path: Some(path), fields } if fields.is_empty() => value
                .as_str()
                .filter(|_| is_known)
                .map(|name| self.variant_name(path).is_some_and(|own| own == name)),
            Pat::Fields { fields, .. } => {
                let fits: Vec<_> = fields
                    .iter()
                    .map(|(name, inner)| self.bind(inner, member(&value, name)))
                    .collect();
                fits.into_iter().try_fold(true, |all, fits| Some(all & fits?)).filter(|_| is_known)
            }
            Pat::Unreadable => None,
        }
    }

    /// The variable, field or entry that an expression names.
    pub(super) fn slot(&mut self, place: &'a Expr) -> Option<&mut Value> {
        let (base, key) = match (&place.kind, place.call()) {
            (Kind::Local(local), _) => {
                let function = self.frame().function;
                // What is changed through `let part = whole.as_object_mut()` is changed in the whole.
                let borrowed = self.program.origin(function, *local).value.filter(|value| {
                    value.any(|part| part.call().is_some_and(|(name, _)| name.ends_with("_mut")))
                });
                return match borrowed {
                    Some(whole) => self.slot(whole),
                    None => Some(&mut self.frame().variables[local.0]),
                };
            }
            (Kind::Lend(inner), _) => return self.slot(inner),
            (Kind::Field(base, name), _) => (&**base, name.clone()),
            (Kind::Index(base, key), _) => {
                (&**base, self.eval(key).as_str().unwrap_or(UNKNOWN).to_owned())
            }
            (_, Some(("get_mut" | "entry", [base, key]))) => {
                (base, self.eval(key).as_str().unwrap_or(UNKNOWN).to_owned())
            }
            (Kind::Method { arguments, .. }, _) => return self.slot(&arguments[0]),
            _ => return None,
        };
        let object = self.slot(base)?;
        if object.is_null() {
            *object = Map::new().into();
        }
        let key = object
            .as_object()?
            .keys()
            .find(|own| super::plain(own) == super::plain(&key))
            .cloned()
            .unwrap_or(key);
        Some(object.as_object_mut()?.entry(key).or_insert(Value::Null))
    }

    pub(super) fn store(&mut self, target: &'a Expr, value: Value) {
        if let Some(slot) = self.slot(target) {
            *slot = value;
        }
    }
}
