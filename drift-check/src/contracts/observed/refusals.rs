//! Finds which values of a parameter the code refuses. Each answer is proven by a probe.

use serde_json::Number;

use super::observer::{Holder, Observer};
use super::read::{Limits, Read, Texts};
use crate::contracts::{DeclaredParam, ITEMS};
use crate::eval::{Fact, Node, Sent, Step};
use crate::guess;
use crate::shape::{Bounds, JsonType};
use crate::source::Span;

/// A string that no code lists among a parameter's values.
const UNLISTED: &str = "\u{0}";

/// One parameter of one route, under probe.
struct Subject<'s, 'o, 'p, 'a> {
    observer: &'s mut Observer<'o, 'p, 'a>,
    holder: Holder,
    is_out_of_budget: bool,
}

impl Observer<'_, '_, '_> {
    pub(super) fn probe(
        &mut self,
        read: &mut Read,
        node: Node,
        holder: Holder,
        described: Option<&DeclaredParam>,
    ) {
        let length = self.evaluator.tree.child(node, Step::Length);
        let mut subject = Subject { observer: self, holder, is_out_of_budget: false };
        read.is_required = read.name != ITEMS
            && subject.observer.may_notice_absence(node)
            && subject.is_refused(node, Sent::Nothing) == Some(true);
        if !read.texts.compared.is_empty() {
            subject.probe_texts(read, node, described.and_then(|param| param.shape.texts()));
        }
        if let Some(shape) = described.map(|param| &param.shape) {
            let takes_fractions =
                shape.json_types().is_none_or(|types| types != [JsonType::Integer])
                    && read.types.iter().any(|&(json, _)| json == JsonType::Number);
            read.limits = subject.probe_numbers(node, shape.bounds, takes_fractions);
            read.length = subject.probe_numbers(length, shape.length, false);
        }
        // The code may look for a retired key only to refuse calls that still send it.
        if described.is_none()
            && !read.is_required
            && read.texts.compared.is_empty()
            && read.types.is_empty()
            && !subject.observer.has(node, &Fact::Used)
        {
            read.is_unwanted |= subject.is_refused(node, Sent::Text(UNLISTED)) == Some(true);
        }
        read.is_unprobed = subject.is_out_of_budget;
    }
}

impl Subject<'_, '_, '_, '_> {
    fn is_refused(&mut self, node: Node, sent: Sent) -> Option<bool> {
        let Observer { prober, evaluator, .. } = self.observer;
        let answer = prober.is_refused(evaluator, self.holder.arguments, node, sent);
        self.is_out_of_budget |= answer.is_none();
        answer
    }

    fn probe_texts(&mut self, read: &mut Read, node: Node, described: Option<Vec<String>>) {
        let texts = &mut read.texts;
        texts.refuses_others = self.is_refused(node, Sent::Text(UNLISTED)) == Some(true);
        let Some(described) = described else { return };
        let is_compared = |value: &&String| texts.compared.iter().any(|(text, _)| text == *value);
        let refused = described.iter().filter(|value| {
            !is_compared(value) && self.is_refused(node, Sent::Text(value)) == Some(true)
        });
        texts.refused = refused.cloned().collect();

        // A compared string counts as a value of this parameter if the code refuses all others, or
        // tests it together with a described one.
        let is_beside_a_described = |at: Span| {
            texts.compared.iter().any(|(text, own)| *own == at && described.contains(text))
        };
        let is_a_default = |text: &str| read.defaults.iter().any(|(default, _)| default == text);
        let mut unlisted = texts.compared.clone();
        unlisted.retain(|(text, at)| {
            !described.contains(text)
                && !text.is_empty()
                && !is_a_default(text)
                && (texts.refuses_others || is_beside_a_described(*at))
        });
        unlisted.retain(|(text, _)| {
            !self.is_an_alias(node, text, texts, &described)
                && self.is_refused(node, Sent::Text(text)) == Some(false)
        });
        texts.unlisted = unlisted;
    }

    /// Whether the text is another spelling of a described one, or of an unlisted one that comes before it.
    fn is_an_alias(&self, node: Node, text: &str, texts: &Texts, described: &[String]) -> bool {
        let is_by_serde = || {
            self.observer
                .prober
                .events_of(node)
                .any(|event| matches!(event.fact, Fact::ListedBy(_)))
        };
        texts.main_spelling(text) != text
            || described
                .iter()
                .any(|own| texts.are_synonyms(own, text) || guess::inputs::is_respelling(own, text))
            || is_by_serde() && self.observer.evaluator.shapes().is_an_alias_of_a_variant(text)
    }

    /// Probes the numbers around each one that the code tests for, and the described bounds.
    fn probe_numbers(&mut self, node: Node, described: Bounds, takes_fractions: bool) -> Limits {
        let (mut limits, mut tests) = (Limits::default(), Vec::new());
        let by_number = |a: &(f64, Span), b: &(f64, Span)| a.0.total_cmp(&b.0);
        // Of several limits, the tighter may hold on some paths only, so the loosest is kept.
        for event in self.observer.prober.events_of(node) {
            let placed = |number: &Number| Some((number.as_f64()?, event.at));
            match &event.fact {
                Fact::ComparedWith(number) => tests.extend(placed(number)),
                // Every integer type has a largest value, which matters only if the description
                // promises more.
                Fact::CappedBy(_, most) if described.maximum > most.as_f64() => {
                    tests.extend(placed(most))
                }
                Fact::RaisedTo(number) => {
                    limits.raised_to =
                        limits.raised_to.into_iter().chain(placed(number)).min_by(by_number)
                }
                Fact::LoweredTo(number) => {
                    limits.lowered_to =
                        limits.lowered_to.into_iter().chain(placed(number)).max_by(by_number)
                }
                _ => continue,
            }
            limits.is_tested = true;
        }
        let Some(&(_, first_test)) = tests.first() else { return limits };
        let step = if takes_fractions { 0.5 } else { 1.0 };
        let near = tests.iter().flat_map(|&(number, at)| {
            [number - step, number, number + step].map(|near| (near, at))
        });
        let ends =
            described.minimum.into_iter().chain(described.maximum).map(|end| (end, first_test));
        let is_described = |number: f64| {
            described.minimum.is_none_or(|least| least <= number)
                && described.maximum.is_none_or(|most| number <= most)
        };
        let mut tries: Vec<_> =
            near.chain(ends).filter(|&(number, _)| is_described(number)).collect();
        tries.sort_by(by_number);
        tries.dedup_by_key(|(number, _)| *number);
        let refused: Vec<_> =
            tries.iter().map(|&(number, _)| self.refuses_number(node, number)).collect();
        if let Some((lowest, highest)) = refused
            .iter()
            .position(|refused| !refused)
            .zip(refused.iter().rposition(|refused| !refused))
        {
            limits.refuses_low = lowest.checked_sub(1).map(|index| tries[index]);
            limits.refuses_high = tries.get(highest + 1).copied();
        }
        limits
    }

    fn refuses_number(&mut self, node: Node, number: f64) -> bool {
        let is_whole = number.fract() == 0.0 && number.abs() < i64::MAX as f64;
        let number =
            if is_whole { Some(Number::from(number as i64)) } else { Number::from_f64(number) };
        number.is_some_and(|number| self.is_refused(node, Sent::Number(&number)) == Some(true))
    }
}
