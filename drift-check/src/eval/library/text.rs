//! Evaluates the methods of strings.

use std::rc::Rc;

use crate::eval::Evaluator;
use crate::eval::collection::{Entry, List, ListKind, Tag};
use crate::eval::state::Written;
use crate::eval::trace::Fact;
use crate::eval::value::{Conversion, Form, Source, Value};
use crate::models::TextMethod;
use crate::source::Span;

/// The longest string that is tracked. One that doubles at each step would fill the memory long
/// before the steps ran out.
const LONGEST: usize = 1 << 20;
/// The most pieces kept of a partly known string. Later ones are dropped, unless they hold
/// something that is followed.
const MOST_PIECES: usize = 64;

impl<'a> Evaluator<'_, 'a> {
    pub(super) fn text_method(
        &mut self,
        method: TextMethod,
        types: &[Written<'a>],
        receiver: &Value<'a>,
        rest: &[Value<'a>],
        at: Span,
    ) -> Option<Value<'a>> {
        let (text, rest): (_, Vec<_>) =
            (self.load(receiver), rest.iter().map(|argument| self.load(argument)).collect());
        if let (TextMethod::Replace, Value::Borrowed(slot), [_]) = (method, receiver, &rest[..]) {
            // A `replace` with one argument is `Option::replace`, which changes its receiver.
            self.invalidate(slot);
        }
        Some(match (method, &rest[..]) {
            (TextMethod::ToString, []) => text.map(|option| self.displayed(option, at)),
            (TextMethod::Trim, []) => self.edited(&text, |text| text.trim().to_owned(), at),
            (TextMethod::Lowercase, []) => self.edited(&text, str::to_lowercase, at),
            (TextMethod::Uppercase, []) => self.edited(&text, str::to_uppercase, at),
            (TextMethod::EqualsIgnoringCase, [other]) => {
                let [text, other] =
                    [&text, other].map(|side| self.edited(side, str::to_lowercase, at));
                self.compare(&text, &other, at)
            }
            (TextMethod::Parse, []) => {
                let parsed = self.convert(&text, Conversion::Parse, at);
                types
                    .iter()
                    .take(1)
                    .fold(parsed, |parsed, (ty, place)| self.coerce(parsed, ty.0, *place))
            }
            (TextMethod::Join, [separator]) => self.join(&text, separator, at)?,
            _ if rest.iter().any(|argument| {
                argument.contents().has_keys || argument.contents().has_closures
            }) =>
            {
                return None;
            }
            _ => searched(method, &text, &rest)
                .unwrap_or_else(|| self.opaque_operation(&[vec![text], rest].concat(), at)),
        })
    }

    /// Evaluates an edit such as `trim` or `to_lowercase`. A part of the request stays the same
    /// part, so that later comparisons count for it.
    fn edited(&mut self, text: &Value<'a>, edit: impl Fn(&str) -> String, at: Span) -> Value<'a> {
        text.map(|option| match option {
            Value::Text(text, source) => Value::Text(edit(text).into(), *source),
            Value::Part(_, Form::Plain(_) | Form::Raw) => option.clone(),
            other => self.opaque_operation(std::slice::from_ref(other), at),
        })
    }

    /// Evaluates `to_string`.
    fn displayed(&mut self, value: &Value<'a>, at: Span) -> Value<'a> {
        if let Value::Record(record) = value
            && let Tag::Variant(ty, index) = record.tag
            && !record.contents.has_parts
        {
            let text = self.shapes.strum_display(ty, index);
            return text.map_or(Value::Unknown, |text| Value::text(&text));
        }
        match value {
            Value::Number(number) => Value::text(&number.to_string()),
            Value::Bool(flag) => Value::text(&flag.to_string()),
            Value::Part(node, Form::Raw) => {
                self.log(*node, at, Fact::TakenAs(None));
                value.clone()
            }
            Value::Part(_, Form::Plain(Some(crate::shape::JsonType::String))) => value.clone(),
            Value::Record(record) if record.tag == Tag::Map => json_as_text(value),
            _ if value.is_text() => value.clone(),
            _ => self.joined(vec![value.clone()], at),
        }
    }

    fn join(&mut self, list: &Value<'a>, separator: &Value<'a>, at: Span) -> Option<Value<'a>> {
        let Value::List(list) = list else { return None };
        let items = list.entries.iter().map(|entry| {
            if entry.is_certain {
                entry.value.clone()
            } else {
                entry.value.clone().or(Value::Unknown)
            }
        });
        let pieces = items.flat_map(|item| [separator.clone(), item]).skip(1).collect();
        Some(self.joined(pieces, at))
    }

    /// Concatenates pieces into one string. JSON of the request among them stays followed, since
    /// the string may be sent on.
    pub(in crate::eval) fn joined(&mut self, pieces: Vec<Value<'a>>, at: Span) -> Value<'a> {
        let mut kept: Vec<Value<'a>> = Vec::new();
        let (mut run, mut source) = (None::<String>, Source::Code);
        for piece in pieces.iter().flat_map(split_pieces) {
            if let Some(text) = spelling(&piece)
                .filter(|text| run.as_ref().map_or(0, String::len) + text.len() <= LONGEST)
            {
                run.get_or_insert_default().push_str(&text);
                source = if let Value::Text(_, own @ (Source::Name | Source::Probe)) = piece {
                    own
                } else {
                    source
                };
                continue;
            }
            kept.extend(run.take().map(|text| Value::Text(text.into(), source)));
            kept.push(self.unknown_piece(&piece, at));
        }
        let last = run.map(|text| {
            self.run.steps += text.len() / 256;
            Value::Text(text.into(), source)
        });
        if kept.is_empty() {
            return last.unwrap_or_else(|| Value::text(""));
        }
        kept.extend(last);
        let is_telling = |(index, piece): &(usize, Value)| {
            *index < MOST_PIECES || piece.contents().is_followed()
        };
        let kept =
            kept.into_iter().enumerate().filter(is_telling).map(|(_, piece)| Entry::certain(piece));
        let text: Value = List::new(ListKind::Pieces, kept).into();
        if pieces.iter().any(Value::depends_on_name) && !text.always_fails() {
            text.or(Value::NameDependent)
        } else {
            text
        }
    }

    fn unknown_piece(&mut self, piece: &Value<'a>, at: Span) -> Value<'a> {
        self.consume(piece, at);
        let mut json = Vec::new();
        self.visit(piece, &mut |this, leaf| {
            if let Value::Part(node, form) = leaf
                && form.is_whole()
            {
                this.log(*node, at, Fact::TakenAs(None));
                json.push(leaf.clone());
            }
        });
        Value::any_of(json).or(Value::Unknown)
    }
}

/// JSON serialized to a string. It may be parsed again, or sent as the reply, so the JSON is kept
/// as the string's only piece.
pub(super) fn json_as_text<'a>(json: &Value<'a>) -> Value<'a> {
    json.map(|option| match option {
        Value::Part(_, form) if form.is_whole() => option.clone(),
        _ => List::new(ListKind::Pieces, [Entry::certain(option.clone())]).into(),
    })
}

fn split_pieces<'a>(text: &Value<'a>) -> Vec<Value<'a>> {
    match text {
        Value::List(list) if list.kind == ListKind::Pieces => {
            list.entries.iter().map(|entry| entry.value.clone()).collect()
        }
        other => vec![other.clone()],
    }
}

fn spelling(piece: &Value) -> Option<Rc<str>> {
    match piece {
        Value::Text(text, _) => Some(Rc::clone(text)),
        Value::Number(number) => Some(number.to_string().into()),
        Value::Bool(flag) => Some(flag.to_string().into()),
        _ => None,
    }
}

/// Evaluates the methods that look for one known string in another.
fn searched<'a>(method: TextMethod, text: &Value<'a>, rest: &[Value<'a>]) -> Option<Value<'a>> {
    let Value::Text(text, source) = text else { return None };
    let remains =
        |text: Option<&str>| text.map_or(Value::Absent, |text| Value::Text(text.into(), *source));
    let patterns: Vec<&str> =
        rest.iter().map(|pattern| pattern.as_text().map(|text| &**text)).collect::<Option<_>>()?;
    Some(match (method, &patterns[..]) {
        (TextMethod::StartsWith, [start]) => Value::Bool(text.starts_with(start)),
        (TextMethod::EndsWith, [end]) => Value::Bool(text.ends_with(end)),
        (TextMethod::StripPrefix, [start]) => remains(text.strip_prefix(start)),
        (TextMethod::StripSuffix, [end]) => remains(text.strip_suffix(end)),
        (TextMethod::Replace, [old, new]) if text.len().saturating_mul(new.len()) <= LONGEST => {
            remains(Some(&text.replace(old, new)))
        }
        _ => return None,
    })
}
