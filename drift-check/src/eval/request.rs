//! Logs what happens to the parts of the request: they are read, compared, used or written, or they
//! escape.

use std::rc::Rc;

use foldhash::HashMap;

use super::Evaluator;
use super::trace::{Fact, Node, Root, Step};
use super::value::{Conversion, Form, Value};
use crate::ir::Expr;
use crate::shape::JsonType;
use crate::source::Span;

impl<'a> Evaluator<'_, 'a> {
    pub(super) fn read(&mut self, object: Node, key: &Rc<str>, at: Span) -> Value<'a> {
        let node = self.tree.child(object, Step::Key(Rc::clone(key)));
        self.log(object, at, Fact::TakenAs(Some(JsonType::Object)));
        self.log(node, at, Fact::Read);
        self.as_assumed(Value::Part(node, Form::Raw))
    }

    /// Logs that `key` may be read from each part that the value can be.
    pub(super) fn may_read(&mut self, value: &Value<'a>, key: &Rc<str>, at: Span) {
        for (object, _) in value.parts().into_iter().filter(|(_, form)| form.is_whole()) {
            let node = self.tree.child(object, Step::Key(Rc::clone(key)));
            self.log(node, at, Fact::MayBeRead);
        }
    }

    /// Logs that `key` may be read from an object that is not followed. That object could be the
    /// arguments after all, so it would be wrong to say that the key is never read.
    pub(super) fn read_elsewhere(&mut self, key: &Rc<str>, at: Span) {
        let object = self.tree.root(Root::Elsewhere);
        self.may_read(&Value::Part(object, Form::Raw), key, at);
    }

    pub(super) fn field_of_part(
        &mut self,
        node: Node,
        form: Form,
        name: &str,
        at: Span,
    ) -> Value<'a> {
        if form == Form::Raw {
            return Value::Part(self.tree.child(node, Step::Field(name.into())), form);
        }
        self.escape(
            &Value::Part(node, form),
            at,
            "it is converted to a type that is not written here",
        );
        Value::Unknown
    }

    /// Replaces each part in the value with what the run assumes it to be.
    pub(super) fn as_assumed(&mut self, value: Value<'a>) -> Value<'a> {
        let mut is_assumed = false;
        value.for_each_part(&mut |node, _| {
            is_assumed |= self.run.assumed.values.contains_key(&node)
        });
        if !is_assumed {
            return value;
        }
        value.map(|option| match option {
            Value::Present(inner) => self.as_assumed((**inner).clone()).wrapped(),
            Value::Part(node, form @ (Form::Raw | Form::Plain(_))) => {
                let Some(assumed) = self.run.assumed.values.get(node) else {
                    return option.clone();
                };
                self.run.log.is_run_specific = true;
                match (assumed, form) {
                    (Value::NameDependent, _) => option.clone().or(Value::NameDependent),
                    (_, Form::Raw) | (Value::Text(..), Form::Plain(Some(JsonType::String)))
 | (Value::Number(_), Form::Plain(Some(JsonType::Integer | JsonType::Number))) => {
                        assumed.clone()
                    }
                    _ => option.clone(),
                }
            }
            _ => option.clone(),
        })
    }

    pub(super) fn assume(&mut self, node: Node, value: Value<'a>) {
        self.run.log.is_run_specific = true;
        if self.run.assumed.values.insert(node, value.clone()) != Some(value) {
            self.forget_summaries_of_run();
        }
    }

    /// Logs that the code sets a key of the request. What it sets may differ from one action to the
    /// next, so later reads depend on the name.
    pub(super) fn write(&mut self, object: Node, key: &Rc<str>, at: Span) {
        let node = self.tree.child(object, Step::Key(Rc::clone(key)));
        self.log(node, at, Fact::Written);
        self.assume(node, Value::NameDependent);
    }

    /// Logs a fact about each part that the value can be.
    pub(super) fn log_parts(&mut self, value: &Value<'a>, at: Span, fact: Fact) {
        value.for_each_part(&mut |node, _| self.log(node, at, fact.clone()));
    }

    /// Logs a fact about each part in the value, at any depth, from which keys may still be read.
    pub(super) fn log_whole_parts(&mut self, value: &Value<'a>, at: Span, fact: &Fact) {
        self.visit(value, &mut |this, leaf| match leaf {
            Value::Part(node, form) if form.is_whole() => this.log(*node, at, fact.clone()),
            _ => {}
        });
    }

    /// Visits the parts, closures and borrows in a value.
    pub(super) fn visit(
        &mut self,
        value: &Value<'a>,
        visit: &mut dyn FnMut(&mut Self, &Value<'a>),
    ) {
        self.run.steps += 1;
        match value {
            _ if !value.contents().is_followed() || self.is_out_of_budget() => {}
            Value::Present(inner) => self.visit(inner, visit),
            Value::Either(options) => options.iter().for_each(|option| self.visit(option, visit)),
            Value::List(list) => {
                list.entries.iter().for_each(|entry| self.visit(&entry.value, visit))
            }
            Value::Record(record) => {
                record.fields.values().for_each(|entry| self.visit(&entry.value, visit))
            }
            leaf => visit(self, leaf),
        }
    }

    /// Logs that the value is used in a way that reads no key from it.
    pub(super) fn consume(&mut self, value: &Value<'a>, at: Span) {
        self.visit(&self.load(value), &mut |this, leaf| {
            if let Value::Part(node, _) = leaf {
                this.log(*node, at, Fact::Used);
            }
        });
    }

    /// Logs that the value goes to code that we cannot see, which may read, call or change anything
    /// in it.
    pub(super) fn escape(&mut self, value: &Value<'a>, at: Span, why: &str) {
        self.visit(value, &mut |this, leaf| match leaf {
            Value::Part(node, form) => {
                this.log(*node, at, Fact::Used);
                if matches!(form, Form::Raw | Form::Pending(Conversion::Serde | Conversion::Into)) {
                    this.log(*node, at, Fact::TakenAs(None));
                }
                match form {
                    Form::Pending(Conversion::Serde) => this.log(
                        *node,
                        at,
                        Fact::Escapes(
                            "it is deserialized to a type that is not written here".into(),
                        ),
                    ),
                    _ if form.is_whole() => this.log(*node, at, Fact::Escapes(why.into())),
                    _ => {}
                }
            }
            Value::Borrowed(slot) => {
                let held = this.load(leaf);
                this.invalidate(slot);
                this.escape(&held, at, why);
            }
            closure => {
                let result = this.repeatedly(|this| this.apply(closure, Vec::new(), at));
                this.escape(&result, at, "it is returned from a closure");
            }
        });
    }

    /// Evaluates `left == right`, and logs what each part is compared with.
    pub(super) fn compare(&mut self, left: &Value<'a>, right: &Value<'a>, at: Span) -> Value<'a> {
        let (left, right) = (self.load(left), self.load(right));
        for (value, other) in [(&left, &right), (&right, &left)] {
            self.consume(value, at);
            for (node, form) in value.parts() {
                self.note_comparison(node, form, other, at);
            }
        }
        left.equals(&right).map_or_else(|| Value::made_from([&left, &right]), Value::Bool)
    }

    fn note_comparison(&mut self, node: Node, form: Form, with: &Value<'a>, at: Span) {
        let texts = with.bare().texts();
        with.as_number()
            .into_iter()
            .for_each(|number| self.log(node, at, Fact::ComparedWith(number.clone())));
        if form == Form::Raw {
            self.log(node, at, Fact::TakenAs(texts.as_ref().map(|_| JsonType::String)));
        }
        texts.into_iter().flatten().for_each(|text| self.log(node, at, Fact::Compared(text)));
    }

    /// Runs a call, and points its events at the literal keys among the arguments. For
    /// `required(args, "city")`, a finding should point at `"city"` and not into the helper.
    pub(super) fn pointing_at_keys(
        &mut self,
        arguments: &'a [Expr],
        call: impl FnOnce(&mut Self) -> Value<'a>,
    ) -> Value<'a> {
        let first_event = self.run.log.events.len();
        let value = call(self);
        let events = &mut self.run.log.events[first_event..];
        let literals = arguments.iter().filter(|_| !events.is_empty());
        let places: HashMap<_, _> =
            literals.filter_map(|argument| Some((argument.text()?, argument.at))).collect();
        for event in events.iter_mut().filter(|_| !places.is_empty()) {
            if let Some(&at) = self.tree.key(event.node).and_then(|(_, key)| places.get(key)) {
                (event.at, event.via) = (at, None);
            }
        }
        value
    }
}
