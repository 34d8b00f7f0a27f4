//! Method calls: those of serde_json, maps, `Option`, `Result` and iterators by their meaning.

use super::value::{Form, Shape, Value};
use super::{Fact, Need, Run, Step};
use crate::ir::{Expr, Type};
use crate::resolve::is_json_enum;
use crate::source::Span;

const KEEP_VALUE: &[&str] = &[
    "as_deref",
    "as_deref_mut",
    "as_mut",
    "as_ref",
    "as_slice",
    "borrow",
    "borrow_mut",
    "boxed",
    "clone",
    "cloned",
    "collect",
    "context",
    "copied",
    "flatten",
    "inspect_err",
    "instrument",
    "into",
    "into_deserializer",
    "into_inner",
    "into_owned",
    "map_err",
    "ok",
    "ok_or",
    "ok_or_else",
    "to_owned",
    "to_vec",
    "trim",
    "with_context",
    "as_bytes",
];
const TAKE_A_VALUE: &[&str] = &["eq", "ne", "map_or", "ok_or", "or", "then_some", "unwrap_or"];
const ONLY_LOOK: &[&str] = &["is_some", "is_ok", "is_err", "len", "count"];

impl<'a> Run<'_, 'a> {
    pub(super) fn method(
        &mut self,
        expr: &'a Expr,
        name: &str,
        turbofish: &'a [Type],
        arguments: &'a [Expr],
    ) -> Value<'a> {
        self.note_context_keys(expr, arguments);
        let values: Vec<_> = arguments.iter().map(|argument| self.eval(argument)).collect();
        let within = self.frame().function;
        let is_of_interest = values.iter().any(|value| {
            !matches!(value.shape, Shape::Unknown | Shape::Number) || !value.needs.is_empty()
        });
        if !is_of_interest && self.trace.has_arrived {
            return Value::unknown();
        }
        self.with_key_at(expr, |this| {
            let callees = this.program.callees(expr, within);
            // A program's own `get` or `as_str` counts only on a receiver that is known to be its own.
            let own_type = || this.program.type_of(&arguments[0], within);
            let is_a_json_method = |ty| is_json_enum(this.program.ty(ty));
            let known = if callees.is_empty() || own_type().is_none_or(is_a_json_method) {
                this.known_method(name, turbofish, &values, expr.at)
            } else {
                None
            };
            known.unwrap_or_else(|| match callees.is_empty() {
                true => this.unseen_method(name, &values, expr.at),
                false => this.call_ours(&callees, turbofish, within, values, expr.at),
            })
        })
    }

    fn unseen_method(&mut self, name: &str, values: &[Value<'a>], at: Span) -> Value<'a> {
        match values {
            // It may be an accessor of another crate's envelope, as in `request.arguments()`.
            [receiver] => {
                self.lose_sight_of(receiver, at);
                let raw = receiver.parts().into_iter().filter(|(_, form)| form.is_whole());
                raw.for_each(|(node, _)| {
                    self.log(node, at, Fact::Opaque(format!("`{name}` is called on it")))
                });
                self.convert(receiver.opened(), |this, node, form| match form {
                    Form::Raw => {
                        Value::part(this.tree.child(node, Step::Field(name.to_owned())), Form::Raw)
                    }
                    _ => Value::unknown(),
                })
                .without_constants()
            }
            _ => self.call_unseen(&format!("`{name}`"), values, at),
        }
    }

    /// `None` if the method is not one whose meaning is known for this receiver.
    pub(super) fn known_method(
        &mut self,
        name: &str,
        turbofish: &'a [Type],
        values: &[Value<'a>],
        at: Span,
    ) -> Option<Value<'a>> {
        let (receiver, rest) = values.split_first()?;
        let is_followed = !receiver.parts().is_empty()
            || receiver.options().iter().any(|option| matches!(option, Shape::Record(_)));
        // `store.find(args)` and `tools.inspect(args)` only share their names with adapters.
        let is_given_json = |value: &Value| {
            value
                .options()
                .iter()
                .any(|option| matches!(option, Shape::Part(_, form) if form.is_whole()))
        };
        if !is_followed && rest.iter().any(is_given_json) && !TAKE_A_VALUE.contains(&name) {
            return None;
        }
        Some(match (name, rest) {
            _ if KEEP_VALUE.contains(&name) => {
                // What builds an error may show the arguments, but reads no parameter for the call.
                rest.iter().for_each(|argument| argument.forget_closure());
                receiver.clone()
            }
            ("is_some" | "is_none", []) if let Some(is_some) = receiver.is_some() => {
                Shape::Flag(is_some == (name == "is_some")).into()
            }
            ("then" | "map" | "and_then", [function])
                if matches!(receiver.shape, Shape::Flag(false)) && name == "then"
                    || receiver.is_some() == Some(false) =>
            {
                function.forget_closure();
                Value::unknown()
            }
            ("starts_with" | "ends_with" | "strip_prefix" | "contains", [_])
                if let Some((node, Form::Plain { .. })) = receiver.sole_part() =>
            {
                self.log(node, at, Fact::Searched);
                Value::unknown()
            }
            (_, []) if ONLY_LOOK.contains(&name) => Value::unknown(),
            ("take", []) => receiver.clone(),
            ("then_some", [value]) => value.opened().without_constants(),
            ("unwrap" | "expect", _) => {
                self.demand(&receiver.needs);
                receiver.opened()
            }
            ("transpose", []) => receiver.opened().needing(
                receiver.needs.iter().copied().filter(|need| !matches!(need, Need::Present(_))),
            ),
            ("to_string", []) => {
                self.accept_any_type(receiver, at);
                receiver.clone()
            }
            ("is_none" | "is_null" | "is_empty", []) => match receiver.sole_part() {
                Some((node, form))
                    if !matches!(form, Form::Plain { has_default: true, .. })
                        && (name != "is_empty" || receiver.needs.is_empty()) =>
                {
                    Shape::IsMissing(node).into()
                }
                _ => Value::unknown(),
            },
            ("unwrap_or_default", []) => receiver.opened(),
            ("unwrap_or" | "unwrap_or_else" | "or" | "or_else", [fallback]) => {
                self.fall_back(receiver, fallback, at)
            }
            (
                "map" | "and_then" | "filter_map" | "flat_map" | "find_map" | "then" | "for_each"
                | "try_for_each",
                [function],
            ) => self.adapt(receiver, function, at),
            ("filter" | "find" | "inspect" | "take_while" | "skip_while", [function]) => {
                self.adapt(receiver, function, at);
                receiver.clone()
            }
            (
                "is_some_and" | "is_none_or" | "is_ok_and" | "any" | "all" | "position",
                [function],
            ) => {
                self.adapt(receiver, function, at);
                Value::unknown()
            }
            ("map_or" | "map_or_else", [fallback, function]) => {
                let mapped = self.adapt(receiver, function, at);
                self.fall_back(&mapped, fallback, at)
            }
            ("eq" | "ne" | "eq_ignore_ascii_case", [other]) => {
                self.compare(receiver, other, name.len() > 2, at);
                self.compare(other, receiver, name.len() > 2, at);
                Value::unknown()
            }
            ("contains", [other]) if matches!(receiver.shape, Shape::Record(_)) => {
                let listed = Value::any_of(self.items(receiver, at));
                self.compare(other, &listed, false, at);
                Value::unknown()
            }
            ("as_str", []) if receiver.texts().is_some() => receiver.clone(),
            _ if is_followed => return self.json_method(name, turbofish, receiver, rest, at),
            _ => return None,
        })
    }

    fn json_method(
        &mut self,
        name: &str,
        turbofish: &'a [Type],
        receiver: &Value<'a>,
        rest: &[Value<'a>],
        at: Span,
    ) -> Option<Value<'a>> {
        let json_type = match name.trim_end_matches("_mut").split_once('_') {
            Some(("as" | "is", "str" | "string")) => Some(("string", Form::PLAIN)),
            Some(("as" | "is", "bool" | "boolean")) => Some(("boolean", Form::PLAIN)),
            Some(("as" | "is", "i64" | "u64")) => Some(("integer", Form::PLAIN)),
            Some(("as" | "is", "f64" | "number")) => Some(("number", Form::PLAIN)),
            Some(("as" | "is", "array")) => Some(("array", Form::Items)),
            Some(("as" | "is", "object")) => Some(("object", Form::Raw)),
            _ => None,
        };
        if let (Some((json, converted)), []) = (json_type, rest) {
            let value = self.convert(receiver.clone(), |this, node, form| {
                if form.is_whole() {
                    this.undecoded.retain(|(undecoded, _)| *undecoded != node);
                    this.log(node, at, Fact::TakenAs(Some(json)));
                }
                Value::part(node, if form.is_whole() { converted } else { form })
            });
            return Some(if name.starts_with("as") { value } else { Value::unknown() });
        }
        Some(match (name, rest) {
            (
                "get" | "get_mut" | "remove" | "swap_remove" | "shift_remove" | "remove_entry"
                | "get_key_value",
                [key],
            ) => self.get(receiver, key, at),
            // `RawValue::get`
            ("get", []) => receiver.clone(),
            ("contains_key", [key]) => {
                self.get(receiver, key, at);
                Value::unknown()
            }
            ("pointer" | "pointer_mut", [pointer]) => match &pointer.shape {
                Shape::Text(pointer) => pointer
                    .split('/')
                    .skip(1)
                    .fold(receiver.clone(), |object, key| self.get(&object, &Value::text(key), at)),
                _ => self.get(receiver, pointer, at),
            },
            ("insert" | "entry", [key, value @ ..]) => {
                self.write(receiver, key, value.first().unwrap_or(&Value::unknown()), at);
                Value::unknown()
            }
            // To read a value by one of these is to compute a key, which is noted then.
            ("keys", []) => Value::unknown(),
            ("iter" | "into_iter" | "iter_mut" | "values" | "values_mut", []) => {
                self.convert(receiver.clone(), |this, node, form| {
                    this.items(&Value::part(node, form), at);
                    Value::part(node, if form.is_whole() { Form::Items } else { form })
                })
            }
            ("first" | "last" | "next", []) => Value::any_of(self.items(receiver, at)),
            ("to_lowercase" | "to_uppercase" | "to_ascii_lowercase" | "to_ascii_uppercase", []) => {
                self.convert(receiver.clone(), |_, node, form| {
                    Value::part(
                        node,
                        Form::Plain {
                            ignores_case: true,
                            has_default: matches!(form, Form::Plain { has_default: true, .. }),
                        },
                    )
                })
                .without_constants()
            }
            ("parse" | "try_into", []) => {
                let parsed = self.convert(receiver.clone(), |this, node, form| match form {
                    Form::Plain { ignores_case, .. } => {
                        Value::part(node, Form::Parsed { ignores_case })
                            .needing([Need::Converts(node)])
                    }
                    Form::Raw => {
                        this.undecoded.push((node, at));
                        Value::part(node, Form::Deserialized).needing([Need::Converts(node)])
                    }
                    _ => Value::unknown(),
                });
                let within = self.frame().function;
                turbofish.iter().take(1).fold(parsed.without_constants(), |parsed, ty| {
                    self.coerce(parsed, ty, self.program.place(within, ty.at), within)
                })
            }
            _ => return None,
        })
    }

    /// Calls a function on the value in an `Option`, or on each item of a list.
    fn adapt(&mut self, receiver: &Value<'a>, function: &Value<'a>, at: Span) -> Value<'a> {
        let is_list = receiver.options().iter().any(|option| match option {
            Shape::Record(fields) => {
                fields.iter().all(|(_, item)| matches!(item.shape, Shape::Text(_)))
                    && fields.first().is_some_and(|(name, _)| name == "0")
            }
            other => matches!(other, Shape::Part(_, Form::Items)),
        });
        // `as_array().map(|list| ..)` is given the list, and `iter().map(|item| ..)` an item.
        // Both are raw, so to give each the item would lose only the type of the list.
        let inputs = if is_list { self.items(receiver, at) } else { vec![receiver.opened()] };
        let results: Vec<_> =
            inputs.into_iter().map(|input| self.apply(function, vec![input], at)).collect();
        // `["hue", "tint"].iter().find_map(|key| args.get(key))`
        let result =
            if results.len() > 1 { self.alternatives(results, at) } else { Value::any_of(results) };
        result.without_constants().needing(receiver.needs.clone())
    }

    fn fall_back(&mut self, first: &Value<'a>, fallback: &Value<'a>, at: Span) -> Value<'a> {
        if first.is_some() == Some(true) {
            fallback.forget_closure();
            return first.clone();
        }
        let second = match fallback.shape {
            Shape::Closure(_) => {
                self.conditionally(None, |this| this.apply(fallback, Vec::new(), at))
            }
            _ => fallback.opened(),
        };
        if !second.parts().is_empty() || first.parts().is_empty() {
            return self.alternatives(vec![first.opened(), second], at).without_constants();
        }
        let has_default =
            second.texts().is_none_or(|texts| texts.iter().any(|text| !text.is_empty()));
        self.convert(first.opened(), |_, node, form| match form {
            Form::Plain { ignores_case, .. } => {
                Value::part(node, Form::Plain { ignores_case, has_default })
            }
            _ => Value::part(node, form),
        })
    }

    /// The first that is there. Keys of one object are then spellings of one parameter.
    pub(super) fn alternatives(&mut self, values: Vec<Value<'a>>, at: Span) -> Value<'a> {
        let either = Value::any_of(values.iter().map(Value::opened));
        let nodes: Vec<_> = either
            .options()
            .iter()
            .filter_map(|option| if let Shape::Part(node, _) = option { Some(*node) } else { None })
            .collect();
        let first_read = || {
            self.trace
                .events
                .iter()
                .find(|event| event.fact == Fact::Read && nodes.contains(&event.node))
                .map(|event| event.node)
        };
        if let Some(first) = (nodes.len() > 1).then(first_read).flatten() {
            let object = |node| self.tree.key(node).map(|(object, _)| object);
            let others: Vec<_> = nodes
                .into_iter()
                .filter(|&other| other != first && object(other) == object(first))
                .collect();
            others.into_iter().for_each(|other| self.log(other, at, Fact::StandsInFor(first)));
        }
        either
    }
}
