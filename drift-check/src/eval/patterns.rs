//! Matching values against patterns.

use super::Evaluator;
use super::collection::Tag;
use super::paths::Target;
use super::state::Variable;
use super::trace::Fact;
use super::value::{Form, Value};
use crate::ir::{Pat, Path};
use crate::models;
use crate::shape::JsonType;
use crate::source::Span;

/// What the path of a pattern stands for.
#[derive(Clone, Copy)]
enum Case {
    /// `Some` or `Ok`.
    Present,
    /// `None` or `Err`.
    Missing,
    /// A variant of `serde_json::Value`; `None` for `Null`.
    Json(Option<JsonType>),
    Ours(Tag),
    /// A tuple, a slice, or a type of another crate.
    Other,
}

impl<'a> Evaluator<'_, 'a> {
    fn case(&mut self, path: Option<&'a Path>) -> Case {
        let Some(path) = path else { return Case::Other };
        match self.resolve(path, self.function()) {
            Target::Foreign { owner, name } => match &*name {
                "Some" | "Ok" => Case::Present,
                "None" | "Err" => Case::Missing,
                "Null" => Case::Json(None),
                _ if owner.ends_with("Value") => {
                    models::json_variant(&name).map_or(Case::Other, |json| Case::Json(Some(json)))
                }
                _ => Case::Other,
            },
            Target::Constructor(tag) => Case::Ours(tag),
            _ => Case::Other,
        }
    }

    /// Whether the value matches, if that can be told. It logs nothing, and binds nothing.
    pub(super) fn fits(&mut self, pattern: &'a Pat, value: &Value<'a>) -> Option<bool> {
        let value = self.load(value);
        let mut answers = value.options().iter().map(|option| self.option_fits(pattern, option));
        let first = answers.next()??;
        answers.all(|other| other == Some(first)).then_some(first)
    }

    pub(super) fn is_our_variant(&mut self, pattern: &'a Pat) -> bool {
        let path = match pattern {
            Pat::Fields { path, .. } => path.as_ref(),
            Pat::Value(value) => value.path(),
            _ => None,
        };
        matches!(self.case(path), Case::Ours(Tag::Variant(..)))
    }

    /// Whether a pattern names a variant of one of the program's enums, at any depth.
    pub(super) fn tests_our_variant(&mut self, pattern: &'a Pat) -> bool {
        self.is_our_variant(pattern)
            || match pattern {
                Pat::Bind(_, Some(inner)) | Pat::Typed(inner, _) => self.tests_our_variant(inner),
                Pat::Or(cases) => cases.iter().any(|case| self.tests_our_variant(case)),
                Pat::Fields { fields, .. } => {
                    fields.iter().any(|(_, field)| self.tests_our_variant(field))
                }
                _ => false,
            }
    }

    fn option_fits(&mut self, pattern: &'a Pat, value: &Value<'a>) -> Option<bool> {
        self.run.steps += 1;
        match pattern {
            Pat::Wild | Pat::Bind(_, None) => Some(true),
            Pat::Bind(_, Some(inner)) | Pat::Typed(inner, _) => self.option_fits(inner, value),
            Pat::Unreadable => None,
            Pat::Value(expected) => self.value(expected).equals(value),
            Pat::Or(cases) => any(cases.iter().map(|case| self.option_fits(case, value))),
            Pat::Fields { path, fields } => match self.case(path.as_ref()) {
                Case::Missing => self.presence(value).map(|is_present| !is_present),
                Case::Present => {
                    let (is_present, inner) = (self.presence(value), value.opened());
                    let inside = fields.iter().filter(|_| is_present != Some(false));
                    all([is_present]
                        .into_iter()
                        .chain(inside.map(|(_, field)| self.fits(field, &inner))))
                }
                Case::Json(json) => {
                    let is_of_type = value.is_json(json);
                    all([is_of_type]
                        .into_iter()
                        .chain(fields.iter().map(|(_, field)| self.fits(field, value))))
                }
                case => self.fields_fit(case, path.is_some(), fields, value),
            },
        }
    }

    fn fields_fit(
        &mut self,
        case: Case,
        has_path: bool,
        fields: &'a [(String, Pat)],
        value: &Value<'a>,
    ) -> Option<bool> {
        let is_this_case = match (case, value) {
            (Case::Ours(tag @ Tag::Variant(..)), Value::Record(record))
                if record.ty().is_some() =>
            {
                Some(record.tag == tag)
            }
            (Case::Ours(Tag::Struct(_)), _) => Some(true),
            (_, Value::List(list))
                if !has_path && list.is_exact() && list.entries.len() == fields.len() =>
            {
                Some(true)
            }
            _ => None,
        };
        let is_built =
            is_this_case == Some(true) && matches!(value, Value::Record(_) | Value::List(_));
        let field_fits = |(name, field): &'a (String, Pat)| {
            let part =
                if is_built { self.field(value, name, Span::default()) } else { Value::Unknown };
            self.fits(field, &part)
        };
        all([is_this_case].into_iter().chain(fields.iter().map(field_fits)))
    }

    /// Binds the pattern's variables to their pieces of the value, and logs what the pattern tests.
    pub(super) fn bind(&mut self, pattern: &'a Pat, value: Value<'a>, at: Span) {
        match pattern {
            Pat::Wild => self.log_parts(&value, at, Fact::Dropped),
            Pat::Unreadable => self.consume(&value, at),
            Pat::Bind(local, inner) => {
                inner.iter().for_each(|inner| self.bind(inner, value.clone(), at));
                if value.contents().has_parts
                    && !self.program.origin(self.function(), *local).is_mentioned
                {
                    self.log_parts(&value, at, Fact::Dropped);
                }
                let value = self.request_in(*local, &value).unwrap_or(value);
                let (scope, undecided) = (self.scope_index(), self.run.undecided);
                self.run.scopes[scope].variables[local.0] = Variable { value, undecided };
            }
            Pat::Typed(inner, ty) => {
                let value = self.coerce(value, ty, self.place(ty.at));
                self.bind(inner, value, at);
            }
            Pat::Value(expected) => {
                let expected = self.value(expected);
                self.compare(&value, &expected, at);
            }
            Pat::Or(cases) => self.bind_cases(cases, &value, at),
            Pat::Fields { path, fields } => self.bind_fields(path.as_ref(), fields, value, at),
        }
    }

    /// Binds an or-pattern. Each variable may get its value from any case that can match.
    fn bind_cases(&mut self, cases: &'a [Pat], value: &Value<'a>, at: Span) {
        let (scope, mut locals) = (self.scope_index(), Vec::new());
        cases.iter().take(1).for_each(|case| bound_by(case, &mut locals));
        self.note_synonyms(cases, value, at);
        let mut joined = vec![Value::Never; locals.len()];
        for case in cases {
            if self.fits(case, value) != Some(false) {
                self.bind(case, value.clone(), at);
                for (&local, joined) in locals.iter().zip(&mut joined) {
                    *joined =
                        joined.clone().or(self.run.scopes[scope].variables[local].value.clone());
                }
            }
        }
        for (local, joined) in locals.into_iter().zip(joined) {
            self.run.scopes[scope].variables[local].value = joined.or_unknown();
        }
    }

    fn note_synonyms(&mut self, cases: &'a [Pat], value: &Value<'a>, at: Span) {
        let mut texts = cases.iter().filter_map(literal);
        let Some(first) = texts.next() else { return };
        texts.for_each(|other| {
            self.log_parts(value, at, Fact::Synonyms(first.into(), other.into()))
        });
    }

    fn bind_fields(
        &mut self,
        path: Option<&'a Path>,
        fields: &'a [(String, Pat)],
        value: Value<'a>,
        at: Span,
    ) {
        let case = self.case(path);

        if let Some(inner) = self.unwrap_case(case, path, &value, at) {
            return fields
                .iter()
                .for_each(|(_, field)| self.bind(field, inner.clone().or_unknown(), at));
        }
        let value = match case {
            Case::Ours(tag) => self.as_case(&value, tag, at),
            _ => value,
        };
        let is_slice = |option: &Value| matches!(option, Value::List(list) if list.entries.len() != fields.len());
        if path.is_none() && value.options().iter().any(is_slice) {
            // The IR does not keep the `..` of a slice pattern, so each binding may be any item.
            let item = Value::any_of(self.items(&value, at).into_iter().map(|entry| entry.value))
                .or(Value::Unknown);
            return fields.iter().for_each(|(_, field)| self.bind(field, item.clone(), at));
        }
        for (name, field) in fields.iter().filter(|(_, field)| !matches!(field, Pat::Wild)) {
            let part = value.map(|option| match (option, case) {
                (&Value::Part(node, Form::Decoded(ty)), Case::Ours(Tag::Variant(_, variant))) => {
                    self.decoded_field(node, ty, Some(variant), name, at)
                }
                _ => self.field(option, name, at),
            });
            self.bind(field, part.or_unknown(), at);
        }
    }

    /// The value inside a pattern that only unwraps, such as `Some(x)` or `Value::String(x)`, whose
    /// test it logs. `None` for a pattern with fields of its own.
    fn unwrap_case(
        &mut self,
        case: Case,
        path: Option<&'a Path>,
        value: &Value<'a>,
        at: Span,
    ) -> Option<Value<'a>> {
        match case {
            Case::Present => {
                self.log_parts(value, at, Fact::Tested);
                let (present, missing) = self.open(value);
                // A part that has been given its default and put in a `Some` can no longer be missing.
                if !missing.is_never() {
                    self.log_parts(value, at, Fact::Unwrapped);
                }
                Some(present)
            }
            Case::Missing => {
                self.log_parts(value, at, Fact::Tested);
                Some(Value::Unknown)
            }
            Case::Json(Some(json)) => {
                self.log_parts(value, at, Fact::Tested);
                Some(self.as_json_type(value, json, at).opened())
            }
            Case::Json(None) => {
                self.log_parts(value, at, Fact::Tested);
                None
            }
            // Another crate's `Json(args)` or `Parameters(args)` is only a wrapper around the
            // value.
            Case::Other
                if path.is_some_and(|path| {
                    models::function(path.owner(), path.last()) == Some(models::Function::Same)
                }) =>
            {
                Some(value.clone())
            }
            Case::Ours(_) | Case::Other => None,
        }
    }

    /// Narrows a value to the alternatives that can be this struct or variant.
    fn as_case(&mut self, value: &Value<'a>, tag: Tag, at: Span) -> Value<'a> {
        let (Tag::Struct(ty) | Tag::Variant(ty, _)) = tag else { return value.clone() };
        self.coerce_to_ours(value, ty, at).map(|option| match option {
            Value::Record(record) if record.ty() == Some(ty) && record.tag != tag => Value::Never,
            Value::Part(node, _) if matches!(tag, Tag::Variant(..)) => {
                self.match_decoded_variant(*node, ty, at);
                option.clone()
            }
            _ => option.clone(),
        })
    }
}

/// The text of `"text"` or `Some("text")`.
fn literal(pattern: &Pat) -> Option<&str> {
    match pattern {
        Pat::Value(value) => value.text(),
        Pat::Fields { fields, .. } if fields.len() == 1 => literal(&fields[0].1),
        _ => None,
    }
}

fn bound_by(pattern: &Pat, locals: &mut Vec<usize>) {
    match pattern {
        Pat::Bind(local, inner) => {
            locals.push(local.0);
            inner.iter().for_each(|inner| bound_by(inner, locals));
        }
        Pat::Typed(inner, _) => bound_by(inner, locals),
        Pat::Or(cases) => cases.iter().take(1).for_each(|case| bound_by(case, locals)),
        Pat::Fields { fields, .. } => fields.iter().for_each(|(_, field)| bound_by(field, locals)),
        Pat::Wild | Pat::Value(_) | Pat::Unreadable => {}
    }
}

/// A three-valued "or", where `None` means "cannot tell".
pub(super) fn any(answers: impl IntoIterator<Item = Option<bool>>) -> Option<bool> {
    let mut result = Some(false);
    for answer in answers {
        match answer {
            Some(true) => return answer,
            Some(false) => {}
            None => result = None,
        }
    }
    result
}

pub(super) fn all(answers: impl IntoIterator<Item = Option<bool>>) -> Option<bool> {
    any(answers.into_iter().map(|answer| answer.map(|holds| !holds))).map(|fails| !fails)
}
