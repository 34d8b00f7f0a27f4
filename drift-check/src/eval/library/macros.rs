//! Evaluates macro calls that were not expanded.

use crate::eval::Evaluator;
use crate::eval::value::Value;
use crate::ir::{Expr, Kind};
use crate::models::{self, Macro};
use crate::source::{Span, read_text};

impl<'a> Evaluator<'_, 'a> {
    pub(in crate::eval) fn macro_call(
        &mut self,
        name: &str,
        arguments: &'a [Expr],
        at: Span,
    ) -> Value<'a> {
        match (models::macro_named(name), arguments) {
            (Some(Macro::Json), [value]) => {
                let value = self.value(value);
                self.serialized(&value, at)
            }
            (Some(Macro::DeriveSchema), [ty]) => match ty.path() {
                Some(ty) => self.derived_schema(self.substituted(ty, self.place(ty.at))),
                None => Value::Unknown,
            },
            (Some(Macro::IncludeText), [path]) => {
                let text = path
                    .text()
                    .filter(|_| self.run.purpose.follows_constants())
                    .and_then(|path| read_text(path.as_ref()).ok());
                text.map_or(Value::Unknown, |text| Value::text(&text))
            }
            (Some(Macro::Concat), _) => {
                let pieces = arguments.iter().map(|piece| self.value(piece)).collect();
                self.joined(pieces, at)
            }
            (Some(Macro::Format), [template, rest @ ..]) => self.format(template, rest, at),
            (Some(kind @ (Macro::Ensure | Macro::Assert)), [condition, rest @ ..]) => {
                let holds = self.value(condition);
                self.consume(&holds, at);
                self.conditionally(|this| this.show(rest, at));
                if kind == Macro::Ensure && holds.truth() != Some(true) {
                    self.return_with(Value::Failed);
                }
                if holds.truth() == Some(false) { Value::Never } else { Value::Null }
            }
            (Some(kind @ (Macro::Show | Macro::MakeError | Macro::Bail | Macro::Panic)), _) => {
                self.show(arguments, at);
                match kind {
                    Macro::Bail => self.return_with(Value::Failed),
                    Macro::Panic => Value::Never,
                    _ => Value::Unknown,
                }
            }
            _ => self.unseen_macro(name, arguments, at),
        }
    }

    /// Evaluates the arguments of a macro that prints or logs. Printing a whole struct or object
    /// does not count as using each field.
    fn show(&mut self, arguments: &'a [Expr], at: Span) {
        for argument in arguments {
            let value = self.value(unlabelled(argument));
            self.log_parts(&value, at, crate::eval::trace::Fact::Tested);
        }
    }

    fn format(&mut self, template: &'a Expr, arguments: &'a [Expr], at: Span) -> Value<'a> {
        let (mut positional, mut named) = (Vec::new(), Vec::new());
        for argument in arguments {
            let value = self.value(unlabelled(argument));
            match &argument.kind {
                _ if value.is_never() => return value,
                Kind::Assign(label, _) => named.push((self.label(label), value)),
                _ => positional.push(value),
            }
        }
        let mut unused: Vec<_> =
            positional.iter().chain(named.iter().map(|(_, value)| value)).cloned().collect();
        let (mut pieces, mut next) = (Vec::new(), positional.into_iter());
        for piece in split_template(template.text().unwrap_or("{?}")) {
            pieces.push(match piece {
                Piece::Text(text) => Value::text(text),
                Piece::Placeholder("") => next.next().unwrap_or_default(),
                Piece::Placeholder(name) => match named.iter().find(|(label, _)| *label == name) {
                    Some((_, value)) => value.clone(),
                    // The placeholder has a width, a `?` or a position, so it may show any
                    // argument, in a form that is not worked out.
                    None => Value::any_of(std::mem::take(&mut unused)).or(Value::Unknown),
                },
            });
            if matches!(piece, Piece::Placeholder(name) if name.starts_with(':')) {
                next.next();
            }
        }
        self.joined(pieces, at)
    }

    fn label(&self, label: &'a Expr) -> &'a str {
        match &label.kind {
            Kind::Local(local) => &self.program.function(self.function()).ir.locals[local.0],
            _ => label.path().map_or("", |path| path.last()),
        }
    }

    fn unseen_macro(&mut self, name: &str, arguments: &'a [Expr], at: Span) -> Value<'a> {
        let values: Vec<_> =
            arguments.iter().map(|argument| self.lend(unlabelled(argument))).collect();
        if !matches!(models::macro_named(name), Some(Macro::Call)) {
            // An unknown macro may hold a `return`.
            self.return_with(Value::Unknown);
        }
        self.call_unseen(&format!("the macro `{name}!`"), &values, at)
    }
}

/// The value of a macro's argument. `name = value` there is a label, and assigns nothing.
fn unlabelled(argument: &Expr) -> &Expr {
    if let Kind::Assign(_, value) = &argument.kind { value } else { argument }
}

#[derive(Clone, Copy)]
enum Piece<'t> {
    Text(&'t str),
    Placeholder(&'t str),
}

fn split_template(mut rest: &str) -> Vec<Piece<'_>> {
    let mut pieces = Vec::new();
    while let Some(index) = rest.find(['{', '}']) {
        let (text, brace) = rest.split_at(index);
        pieces.push(Piece::Text(text));
        if brace.starts_with("{{") || brace.starts_with("}}") {
            pieces.push(Piece::Text(&brace[..1]));
            rest = &brace[2..];
        } else {
            let (placeholder, after) = brace[1..].split_once('}').unwrap_or(("?", ""));
            pieces.push(Piece::Placeholder(placeholder));
            rest = after;
        }
    }
    pieces.push(Piece::Text(rest));
    pieces
}
