//! Logs what the code uses in place of a part that is missing: a constant, a variant or another key.

use std::rc::Rc;

use super::Evaluator;
use super::collection::Tag;
use super::trace::{Fact, Node, VariantFallback};
use super::value::{Conversion, Form, Value};
use crate::guess;
use crate::source::Span;

impl<'a> Evaluator<'_, 'a> {
    /// Evaluates `first.unwrap_or(fallback)` and its like, once `first` has been unwrapped.
    pub(super) fn fall_back(
        &mut self,
        first: Value<'a>,
        fallback: Value<'a>,
        at: Span,
    ) -> Value<'a> {
        if let (Some((node, _)), Value::Unknown) = (first.sole_part(), &fallback) {
            self.log(node, at, Fact::FallsBackToUnknown);
        }
        let preferred = first.parts().first().map(|&(node, _)| node);
        let value = first.or(fallback);
        preferred.into_iter().for_each(|node| self.note_fallbacks(node, &value, at));
        value
    }

    /// Logs `unwrap_or_default()` on a part that is, or may turn out to be, converted to an enum.
    /// Returns whether the value was such a part.
    pub(super) fn note_default_variant(&mut self, present: &Value<'a>, at: Span) -> bool {
        let Some((node, form)) = present.sole_part() else { return false };
        let (conversion, ty) = match form {
            Form::Pending(Conversion::Parse) => (Conversion::Parse, None),
            Form::Parsed(ty) => (Conversion::Parse, Some(ty)),
            Form::Decoded(ty) if self.is_unit_enum(ty) => (Conversion::Serde, Some(ty)),
            _ => return false,
        };
        self.log(
            node,
            at,
            Fact::FallsBackToVariant(VariantFallback { conversion, ty, variant: None }),
        );
        true
    }

    /// Calls `function` on the value inside an `Option`, as `map` does. The part is there by then, so
    /// the `0` of `.map(|v| v.as_u64().unwrap_or(0))` replaces a bad value, and is no default.
    pub(super) fn apply_to_present(
        &mut self,
        function: &Value<'a>,
        present: &Value<'a>,
        at: Span,
    ) -> Value<'a> {
        let first_event = self.run.log.events.len();
        let result = self.apply(function, vec![present.clone()], at);
        self.run.log.retract(first_event, |event| {
            event.fact.is_a_fallback()
                && present.parts().iter().any(|&(node, _)| node == event.node)
        });
        result
    }

    /// Logs the fallbacks of `first`, given `value`, which is `first` whenever that is sent.
    ///
    /// Another key of the same object stands in for it, as in `args.get("a").or(args.get("b"))`. A
    /// constant or a variant is its default, if that is the only other alternative.
    pub(super) fn note_fallbacks(&mut self, first: Node, value: &Value<'a>, at: Span) {
        let bare = value.bare();
        if let [Value::Part(node, form), fallback] | [fallback, Value::Part(node, form)] =
            bare.options()
            && *node == first
            && let Some(fact) = fact_for(fallback, *form)
        {
            self.log(first, at, fact);
        }
        let nodes: Vec<_> = value.parts().into_iter().map(|(node, _)| node).collect();
        let Some((object, _)) = self.tree.key(first).filter(|_| nodes.contains(&first)) else {
            return;
        };
        for other in nodes {
            if other != first && self.tree.key(other).is_some_and(|(parent, _)| parent == object) {
                self.log(other, at, Fact::StandsInFor(first));
            }
        }
    }

    /// Logs other spellings of `first`: the keys that were read since `first_event`, because
    /// `first` was missing, and that look like it. A key that looks different is a parameter of its
    /// own.
    pub(super) fn note_respellings(&mut self, first: Node, first_event: usize) {
        let Some((object, key)) = self.tree.key(first) else { return };
        let is_alike = |node| {
            node != first
                && self.tree.key(node).is_some_and(|(parent, other)| {
                    parent == object && guess::inputs::is_respelling(key, other)
                })
        };
        let reads =
            self.run.log.events[first_event..].iter().filter(|event| event.fact == Fact::Read);
        let alike: Vec<_> =
            reads.map(|event| (event.node, event.at)).filter(|&(node, _)| is_alike(node)).collect();
        alike.into_iter().for_each(|(node, at)| self.log(node, at, Fact::StandsInFor(first)));
    }
}

/// The fact for a part in this form that falls back to `fallback`, if that is a constant or a variant.
fn fact_for(fallback: &Value, form: Form) -> Option<Fact> {
    let Value::Record(record) = fallback else {
        return fallback.as_json().map(|json| Fact::FallsBackTo(Rc::new(json)));
    };
    let Tag::Variant(ty, index) = record.tag else { return None };
    let conversion = match form {
        // Both sides of a fallback have one type, so the variant tells what the part is converted to.
        Form::Pending(conversion) => conversion,
        Form::Parsed(own) if own == ty => Conversion::Parse,
        Form::Decoded(own) if own == ty => Conversion::Serde,
        _ => return None,
    };
    let fallback = VariantFallback { conversion, ty: Some(ty), variant: Some(index) };
    record.fields.is_empty().then_some(Fact::FallsBackToVariant(fallback))
}
