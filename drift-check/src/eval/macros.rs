//! Macro calls.

use super::Run;
use super::value::{Form, Value};
use crate::ir::{Expr, Kind};
use crate::source::Span;

/// They show a value to a person, and read nothing from it.
const ONLY_SHOW: &[&str] = &[
    "anyhow",
    "assert",
    "assert_eq",
    "bail",
    "dbg",
    "debug",
    "debug_assert",
    "debug_span",
    "ensure",
    "eprint",
    "eprintln",
    "error",
    "event",
    "eyre",
    "info",
    "info_span",
    "log",
    "panic",
    "print",
    "println",
    "span",
    "todo",
    "trace",
    "unimplemented",
    "unreachable",
    "warn",
];

impl<'a> Run<'_, 'a> {
    pub(super) fn macro_call(&mut self, name: &str, arguments: &'a [Expr], at: Span) -> Value<'a> {
        if let ("json", [value]) = (name, arguments) {
            return self.stored(value);
        }
        // `name = value` in a macro is a label, and assigns nothing.
        let unlabelled = |argument: &'a Expr| {
            if let Kind::Assign(_, value) = &argument.kind { &**value } else { argument }
        };
        let mut values: Vec<_> =
            arguments.iter().map(|argument| self.eval(unlabelled(argument))).collect();
        if ONLY_SHOW.contains(&name) {
            return Value::unknown();
        } else if matches!(name, "format" | "concat") {
            values.iter().for_each(|value| self.accept_any_type(value, at));
            // JSON that is formatted may be sent on as text.
            let raw = values.iter().flat_map(Value::parts).filter(|(_, form)| *form == Form::Raw);
            return Value::any_of(
                raw.map(|(node, form)| Value::part(node, form)).chain([Value::unknown()]),
            );
        }
        // A macro that is defined inside a function can name the function's variables.
        let function = self.frame().function;
        let ir = self.program.function(function).ir;
        for definition in
            self.program.macros.iter().filter(|item| {
                item.is_definition && item.name == name && ir.body.at.contains(item.at)
            })
        {
            let variables = self.frame().variables.borrow().clone();
            values.extend(
                variables
                    .into_iter()
                    .zip(&ir.locals)
                    .filter(|(_, local)| definition.words.contains(local))
                    .map(|(value, _)| value),
            );
        }
        self.call_unseen(&format!("the macro `{name}!`"), &values, at)
    }
}
