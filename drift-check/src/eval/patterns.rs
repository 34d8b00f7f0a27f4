//! Matching values against patterns.

use super::control::Taken;
use super::value::{Form, Shape, Value};
use super::{Fact, Run};
use crate::ir::{Pat, Path};
use crate::resolve::FunctionId;
use crate::source::Span;

impl<'a> Run<'_, 'a> {
    /// Rules out what a constant cannot match. That is how a shared handler is told apart by the
    /// literal that each arm passes it.
    pub(super) fn fits(&mut self, pattern: &'a Pat, value: &Value<'a>) -> Taken {
        let sure = |is_equal| if is_equal { Taken::Always } else { Taken::Never };
        match (pattern, &value.shape) {
            _ if pattern.is_irrefutable() => Taken::Always,
            (Pat::Value(expected), Shape::Text(_) | Shape::Flag(_)) => {
                match (self.eval(expected).shape, &value.shape) {
                    (Shape::Text(expected), Shape::Text(text)) => sure(expected == *text),
                    (Shape::Flag(expected), Shape::Flag(flag)) => sure(expected == *flag),
                    _ => Taken::Maybe,
                }
            }
            (Pat::Fields { path: Some(path), fields }, shape)
                if matches!(path.last(), "Some" | "None") =>
            {
                match (shape, &fields[..]) {
                    (Shape::Named(none, _), _) if none.last() == "None" => sure(fields.is_empty()),
                    (Shape::Text(_) | Shape::Flag(_), [(_, inner)]) => self.fits(inner, value),
                    (Shape::Text(_) | Shape::Flag(_), _) => Taken::Never,
                    _ => Taken::Maybe,
                }
            }
            (Pat::Fields { path: Some(path), .. }, Shape::Named(own, within)) => {
                let function = self.frame().function;
                self.is_same_variant((path, function), (own, *within)).map_or(Taken::Maybe, sure)
            }
            (Pat::Value(_), Shape::Either(options))
                if options
                    .iter()
                    .all(|option| self.fits(pattern, &option.clone().into()) == Taken::Never) =>
            {
                Taken::Never
            }
            (Pat::Or(cases), _) => {
                let fits: Vec<_> = cases.iter().map(|case| self.fits(case, value)).collect();
                [Taken::Always, Taken::Maybe]
                    .into_iter()
                    .find(|best| fits.contains(best))
                    .unwrap_or(Taken::Never)
            }
            _ => Taken::Maybe,
        }
    }

    pub(super) fn is_same_variant(
        &self,
        a: (&Path, FunctionId),
        b: (&Path, FunctionId),
    ) -> Option<bool> {
        let variant = |(path, within): (&Path, FunctionId)| {
            self.program.variant_at(path, self.program.place(within, path.at))
        };
        Some(variant(a)? == variant(b)?)
    }

    pub(super) fn bind(&mut self, pattern: &'a Pat, value: Value<'a>, at: Span) {
        match pattern {
            Pat::Bind(local, inner) => {
                inner.iter().for_each(|inner| self.bind(inner, value.clone(), at));
                let is_unknown = value.parts().is_empty()
                    && !matches!(value.shape, Shape::Closure(_) | Shape::Text(_));
                let value =
                    match self.program.function(self.frame().function).ir.mutable.contains(local) {
                        _ if is_unknown && let Some(request) = self.adopt_local(*local) => request,
                        true if value.parts().is_empty()
                            && !matches!(value.shape, Shape::Closure(_)) =>
                        {
                            Value::unknown()
                        }
                        true => value.without_constants(),
                        false => value,
                    };
                if let Some(variable) = self.frame().variables.borrow_mut().get_mut(local.0) {
                    *variable = value;
                }
            }
            Pat::Typed(inner, ty) => {
                let function = self.frame().function;
                let value = self.coerce(value, ty, self.program.place(function, ty.at), function);
                self.bind(inner, value, at);
            }
            Pat::Value(expected) => {
                let (at, expected) = (expected.at, self.eval(expected));
                self.compare(&value, &expected, false, at);
            }
            Pat::Or(cases) => {
                cases.iter().rev().for_each(|case| self.bind(case, value.clone(), at))
            }
            Pat::Fields { path, fields } => {
                let name = path.as_ref().map_or("", |path| path.last());
                let is_json_variant = path
                    .as_ref()
                    .is_some_and(|path| path.owner().ends_with("Value") || path.owner() == "Json");
                let inner = match name {
                    "Some" | "Ok" => Some(value.opened()),
                    "None" | "Err" => Some(Value::unknown()),
                    _ if is_json_variant => Some(self.json_variant(&value, name, at)),
                    _ => None,
                };
                let function = self.frame().function;
                let value = match path.as_ref().filter(|_| inner.is_none()) {
                    Some(path) => {
                        self.coerce(value, path, self.program.place(function, path.at), function)
                    }
                    None => value,
                };
                for (name, field) in fields {
                    // `Json(args)` and `Parameters(args)` only wrap.
                    let is_wrapper = path.is_some()
                        && fields.len() == 1
                        && name == "0"
                        && matches!(value.shape, Shape::Part(_, Form::Raw | Form::Deserialized));
                    let part = inner.clone().unwrap_or_else(|| {
                        if is_wrapper { value.opened() } else { self.field(&value, name) }
                    });
                    self.bind(field, part, at);
                }
            }
            Pat::Wild | Pat::Unreadable => {}
        }
    }

    fn json_variant(&mut self, value: &Value<'a>, variant: &str, at: Span) -> Value<'a> {
        let (json, form) = match variant {
            "String" => ("string", Form::PLAIN),
            "Bool" => ("boolean", Form::PLAIN),
            "Number" => ("number", Form::PLAIN),
            "Array" => ("array", Form::Items),
            "Object" => ("object", Form::Raw),
            _ => return Value::unknown(),
        };
        let converted = value.parts().into_iter().map(|(node, _)| {
            self.log(node, at, Fact::TakenAs(Some(json)));
            Value::part(node, form)
        });
        Value::any_of(converted.collect::<Vec<_>>())
    }
}
