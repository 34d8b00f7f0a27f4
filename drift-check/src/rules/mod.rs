//! The rules, one file for each, with its definition beside its check.
//!
//! A rule only makes claims, and says what it doubts. The verdict decides what becomes of them.

mod cfg_mismatch;
mod duplicate_action;
mod miswired_arm;
mod open_questions;
mod orphan_action;
mod page;
mod params;
mod read_only_writes;
mod respelled;
mod result_shape;
mod served;
mod unannotated_arm;
mod undescribed;
mod unlinked_crate;
mod unreachable_arm;
mod unregistered_tool;
mod unused_allow;

pub use self::page::{level, page};
use crate::contracts::{Origin, Wiring};
use crate::frontends::{Dispatcher, Route};
use crate::source::Span;
use crate::verdict::{Definition, Outcome, UNCHECKED, Verdict};

pub const DEFINITIONS: &[Definition] = &[
    unannotated_arm::DEFINITION,
    orphan_action::DEFINITION,
    miswired_arm::DEFINITION,
    duplicate_action::DEFINITION,
    unreachable_arm::DEFINITION,
    params::undeclared_param::DEFINITION,
    params::unread_param::DEFINITION,
    params::param_type::DEFINITION,
    params::param_values::DEFINITION,
    params::param_required::DEFINITION,
    params::param_default::DEFINITION,
    params::param_bounds::DEFINITION,
    params::unlisted_value::DEFINITION,
    result_shape::DEFINITION,
    read_only_writes::DEFINITION,
    unregistered_tool::DEFINITION,
    cfg_mismatch::DEFINITION,
    unlinked_crate::DEFINITION,
    undescribed::DEFINITION,
    unused_allow::DEFINITION,
    UNCHECKED,
];

/// The remedy for every doubt about whether the list in the source is the one that is served.
const SAVE_THE_LIST: &str = "save the server's own list of tools, and pass it with `--catalog`";

const CHECKS: &[fn(&Wiring, &mut Verdict)] = &[
    unannotated_arm::check,
    orphan_action::check,
    miswired_arm::check,
    duplicate_action::check,
    unreachable_arm::check,
    params::check,
    result_shape::check,
    read_only_writes::check,
    unregistered_tool::check,
    cfg_mismatch::check,
    unlinked_crate::check,
    undescribed::check,
    open_questions::check,
];

pub fn all(wiring: &Wiring) -> Outcome {
    let mut verdict = Verdict::new(wiring);
    // A list in the source that shares no name with any dispatcher is not theirs, so nothing is
    // compared.
    let is_paired = wiring.routes().any(|(_, _, link)| !link.takes().is_empty());
    if is_paired || wiring.actions.origin != Origin::Source {
        CHECKS.iter().for_each(|check| check(wiring, &mut verdict));
    }
    verdict.extend(open_questions::unread_source(wiring));
    if wiring.actions.origin != Origin::Annotations && !verdict.has_proven_a_name() {
        verdict.extend(open_questions::nothing_compared(wiring));
    }
    if wiring.actions.origin == Origin::Annotations {
        unused_allow::check(wiring, &mut verdict);
    }
    verdict.conclude(wiring)
}

/// The first step in the evidence for a claim about an arm.
fn arm_step(wiring: &Wiring, dispatcher: &Dispatcher, route: &Route) -> (Span, String) {
    let function = wiring.function_name(dispatcher.function);
    (route.label.at, format!("`{function}` takes `{}` here", route.label.name))
}

#[cfg(test)]
mod tests {
    use crewmaster_syntax::Rule;

    #[test]
    fn every_rule_is_defined_once() {
        let mut defined: Vec<_> = super::DEFINITIONS.iter().map(|it| it.rule).collect();
        defined.sort();
        assert_eq!(defined, Rule::ALL);
    }
}
