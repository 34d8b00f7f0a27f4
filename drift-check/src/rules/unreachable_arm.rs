//! `unreachable-arm`: an earlier branch takes the arm's name, or case folding rules the name out.

use crewmaster_syntax::Rule;

use super::arm_step;
use crate::contracts::Wiring;
use crate::frontends::{Case, Route, Unreachable};
use crate::verdict::{Claim, Definition, Level, Verdict};

pub const DEFINITION: Definition = Definition {
    rule: Rule::UnreachableArm,
    level: Level::Error,
    meaning: "An arm can never be reached.",
    fix: "Remove it, move it, or respell its name.",
};

pub fn check(wiring: &Wiring, verdict: &mut Verdict) {
    for (dispatcher, route, link) in wiring.routes() {
        let Some(cause) = &route.unreachable else { continue };
        let name = &route.label.name;
        let message = format!("the arm for `{name}` can never be reached");
        let mut claim = Claim::new(&DEFINITION, route.label.at, message)
            .name(name)
            .dispatcher(wiring.program, dispatcher)
            .steps([arm_step(wiring, dispatcher, route)]);
        for &action in link.takes() {
            claim = claim.allow(&wiring.actions.all[action].allow);
        }
        verdict.judge(with_cause(claim, route, cause));
    }
}

fn with_cause(claim: Claim, route: &Route, cause: &Unreachable) -> Claim {
    match *cause {
        Unreachable::TakenBy(earlier) => {
            let why = "this takes the name first";
            let claim = claim.see(earlier, why).steps([(earlier, why.to_owned())]);
            claim.help("remove one of the two, or change their order")
        }
        Unreachable::Folded(case) => {
            let folded = if case == Case::Lower { "lower" } else { "upper" };
            let why = format!("the name is in {folded} case by now");
            let claim = claim.label(&why).steps([(route.label.at, why)]);
            claim.help(format!("write {:?}", case.apply(&route.label.name.to_string())))
        }
    }
}
