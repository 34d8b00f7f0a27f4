//! Works out which JSON values the code falls back to when a parameter is missing.

use serde_json::Value;

use super::observer::Observer;
use super::read::Read;
use crate::contracts::DeclaredParam;
use crate::eval::{Conversion, Fact, Node, VariantFallback};
use crate::resolve::TypeId;
use crate::shape::default_variant;

impl Observer<'_, '_, '_> {
    pub(super) fn add_defaults(
        &mut self,
        read: &mut Read,
        node: Node,
        described: Option<&DeclaredParam>,
    ) {
        let events: Vec<_> = self.prober.events_of(node).collect();
        for event in events.iter().filter(|event| event.fact.is_a_fallback()) {
            let default = match &event.fact {
                Fact::FallsBackTo(constant) => Some(Value::clone(constant)),
                Fact::FallsBackToVariant(fallback) => described
                    .and_then(|param| self.text_for(*fallback, node, param))
                    .map(Value::from),
                _ => None,
            };
            match default {
                Some(default) => read.defaults.push((default, event.at)),
                None => _ = read.unknown_default.get_or_insert(event.at),
            }
        }
        // If other code unwraps the value too, it has its own fallback, which may be the advertised
        // default.
        let is_a_fallback = |at| read.defaults.iter().any(|(_, own)| own.contains(at));
        if events.iter().any(|event| event.fact == Fact::Unwrapped && !is_a_fallback(event.at)) {
            read.defaults.clear();
        }
    }

    /// A string that a caller could send to get the fallback's variant: the advertised default, if
    /// that selects it. Another is given only if the advertised one surely selects another variant.
    fn text_for(
        &mut self,
        fallback: VariantFallback,
        node: Node,
        param: &DeclaredParam,
    ) -> Option<String> {
        let advertised = param.shape.default.as_ref()?.as_str()?;
        let (ty, variant) = self.variant_of(fallback, node)?;
        let others = self.evaluator.possible_names(ty, variant);
        let mut selected_by =
            |text: &str| self.evaluator.variant_selected_by(text, ty, fallback.conversion);
        if selected_by(advertised)? == variant {
            return Some(advertised.to_owned());
        }
        let mut known = param.shape.texts().into_iter().flatten().chain(others);
        known.find(|text| selected_by(text) == Some(variant))
    }

    /// The enum and the variant's index, with what the fallback itself did not name filled in.
    fn variant_of(&self, fallback: VariantFallback, node: Node) -> Option<(TypeId, usize)> {
        let mut parsed_as = self.prober.events_of(node).filter_map(|event| match event.fact {
            Fact::ParsedAs(ty) => Some(ty),
            _ => None,
        });
        let only_type = parsed_as.next().filter(|&first| parsed_as.all(|other| other == first));
        let ty = fallback.ty.or(only_type)?;
        // Outside a struct's field, `from_value::<Option<Mode>>(..).unwrap_or_default()` gives `None`.
        let is_the_enums =
            fallback.conversion == Conversion::Parse || self.has(node, &Fact::Filled);
        let default = || default_variant(self.program, ty).filter(|_| is_the_enums);
        Some((ty, fallback.variant.or_else(default)?))
    }
}
