//! Measures fitted schemas against the size limits of strict modes.

use std::collections::HashMap;

use serde_json::Value;

use super::objections::{Objections, Remedy};
use crate::provider::rules::{Budget, Measure};
use crate::schema::{Object, child_place, for_each_child, strings, types};

/// The running total of each measure, over the tools added so far.
#[derive(Default)]
pub(super) struct Spending(HashMap<Measure, usize>);

impl Spending {
    /// Adds one tool's fitted schema to the totals. For each budget that this exceeds, it adds an
    /// objection at the place where the total first goes over.
    pub fn add(&mut self, schema: &Value, budgets: &[Budget], objections: &mut Objections) {
        if budgets.is_empty() {
            return;
        }
        self.0.retain(|measure, _| measure.is_per_request());
        let mut spend = |measure: Measure, amount: usize, place: &str| {
            let total = self.0.entry(measure).or_default();
            let is_a_maximum = matches!(measure, Measure::Levels | Measure::LongEnumCharacters);
            let before = std::mem::replace(
                total,
                if is_a_maximum { amount.max(*total) } else { *total + amount },
            );
            for budget in budgets.iter().filter(|budget| {
                budget.of == measure && before <= budget.most && *total > budget.most
            }) {
                objections.add(
                    place,
                    format!("over {} {}; the budget runs out here", budget.most, measure.noun()),
                    budget.refusal,
                    Remedy::None,
                );
            }
        };
        spend(Measure::StrictTools, 1, "");
        measure(&mut schema.clone(), "", 0, &mut spend);
    }
}

/// Walks `schema`, and reports each amount to `spend` with its place. `level` is the nesting depth
/// of the parent.
fn measure(
    schema: &mut Value,
    place: &str,
    level: usize,
    spend: &mut impl FnMut(Measure, usize, &str),
) {
    let Value::Object(fields) = schema else { return };
    let level =
        level + usize::from(fields.contains_key("properties") || fields.contains_key("items"));
    spend(Measure::Levels, level, place);
    spend(
        Measure::Unions,
        usize::from(fields.contains_key("anyOf") || types(fields).len() > 1),
        place,
    );
    let length = |value: &Value| value.as_str().map_or(0, |text| text.chars().count());
    let values = fields.get("enum").and_then(Value::as_array).map_or(&[][..], Vec::as_slice);
    let characters = values.iter().chain(fields.get("const")).map(length).sum();
    spend(Measure::EnumValues, values.len(), place);
    spend(Measure::Characters, characters, place);
    spend(Measure::LongEnumCharacters, if values.len() > 250 { characters } else { 0 }, place);
    let required: Object =
        strings(fields, "required").map(|name| (name.to_owned(), Value::Null)).collect();
    for_each_child(fields, |keyword, name, child| {
        let place = child_place(place, keyword, name);
        if let ("properties" | "$defs", Some(name)) = (keyword, name) {
            spend(Measure::Characters, name.chars().count(), &place);
            spend(Measure::Properties, usize::from(keyword == "properties"), &place);
            spend(
                Measure::OptionalParameters,
                usize::from(keyword == "properties" && !required.contains_key(name)),
                &place,
            );
        }
        measure(child, &place, if keyword == "$defs" { 0 } else { level }, spend);
    });
}
