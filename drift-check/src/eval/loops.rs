//! Evaluates loops. A loop over known items is unrolled, and any other is taken to run any number
//! of times.

use std::mem;

use super::Evaluator;
use super::collection::Entry;
use super::value::Value;
use crate::ir::{Expr, Jump, Pat};

impl<'a> Evaluator<'_, 'a> {
    pub(super) fn for_loop(
        &mut self,
        pattern: &'a Pat,
        items: &'a Expr,
        body: &'a Expr,
    ) -> Value<'a> {
        let list = self.eval(items);
        if list.is_never() {
            return list;
        }
        let outer = self.take_jumps();
        let returned_before = self.frame().returned.contents().has_parts;
        let (mut may_have_ended, mut value) = (false, Value::Null);
        for entry in self.items(&list, items.at) {
            let round = self.conditionally_if(may_have_ended, |this| {
                this.for_entry(&entry, |this, item| {
                    this.bind(pattern, item, items.at);
                    this.eval(body)
                })
            });
            let (has_broken, has_continued) = self.take_jumps();
            may_have_ended |= has_broken;
            if entry.is_certain && round.is_never() && !has_continued {
                value = if may_have_ended { Value::Null } else { Value::Never };
                break;
            }
        }
        // Keys tried in turn stand in for the first: `for key in keys { if let Some(value) =
        // args.get(key) { return value } }`.
        let returned = self.frame().returned.clone();
        if let (false, Some(&(first, _))) = (returned_before, returned.parts().first()) {
            self.note_fallbacks(first, &returned, items.at);
        }
        self.restore_jumps(outer);
        value
    }

    /// Runs the body of a loop, or the closure of an iterator, for one entry of a list.
    pub(super) fn for_entry(
        &mut self,
        entry: &Entry<'a>,
        mut round: impl FnMut(&mut Self, Value<'a>) -> Value<'a>,
    ) -> Value<'a> {
        if entry.is_certain {
            return round(self, entry.value.clone());
        }
        self.repeatedly(|this| round(this, entry.value.clone()))
    }

    pub(super) fn endless_loop(&mut self, body: &'a Expr) -> Value<'a> {
        let outer = self.take_jumps();
        self.repeatedly(|this| this.eval(body));
        self.restore_jumps(outer);
        Value::Unknown
    }

    pub(super) fn jump(&mut self, jump: Jump, value: Option<&'a Expr>) -> Value<'a> {
        if let Some(expr) = value {
            let value = self.eval(expr);
            self.escape(&value, expr.at, "it is the value of a loop");
        }
        let frame = self.frame();
        frame.may_have_broken |= jump != Jump::Continue;
        frame.may_have_continued |= jump != Jump::Break;
        // The label may be a block's, after which control goes on, so a labelled jump is not taken
        // to diverge.
        if jump == Jump::Labelled { Value::Unknown } else { Value::Never }
    }

    /// Takes and clears the flags that say whether a `break`, and a `continue`, may have run.
    pub(super) fn take_jumps(&mut self) -> (bool, bool) {
        let frame = self.frame();
        (mem::take(&mut frame.may_have_broken), mem::take(&mut frame.may_have_continued))
    }

    pub(super) fn restore_jumps(&mut self, jumps: (bool, bool)) {
        let frame = self.frame();
        (frame.may_have_broken, frame.may_have_continued) = jumps;
    }
}
