//! Reports as `unchecked` what cannot be compared at all, so that no rule has a claim to make about
//! it.

use std::collections::HashSet;

use super::arm_step;
use crate::contracts::{Link, Wiring};
use crate::frontends::{Dispatcher, Route};
use crate::source::Gap;
use crate::verdict::{Claim, Doubt, Verdict};

pub fn check(wiring: &Wiring, verdict: &mut Verdict) {
    for (dispatcher, route, link) in wiring.routes() {
        let claim = match *link {
            Link::Unverified(action) => unverified(wiring, route, action),
            Link::Unpaired(entry) => unpaired(wiring, route, entry),
            _ => continue,
        };
        let claim = claim.steps([arm_step(wiring, dispatcher, route)]);
        verdict.judge(claim.dispatcher(wiring.program, dispatcher));
    }
    verdict.extend(wiring.dispatchers.iter().filter_map(|it| fallback(wiring, it)));
}

/// The claim for a run that proved no name, which must not pass for a clean one.
pub fn nothing_compared(wiring: &Wiring) -> Option<Claim> {
    let dispatcher = wiring.dispatchers.first()?;
    let at = wiring.program.function(dispatcher.function).ir.at;
    let remedy = super::SAVE_THE_LIST;
    let doubt = match wiring.actions.all.first() {
        None => Doubt::new(at, "nothing was compared, as no list of tools was found", remedy),
        Some(entry) => Doubt::about_dispatcher(wiring, dispatcher).unwrap_or_else(|| {
            Doubt::new(
                entry.at,
                "nothing was compared, as no list is known to be this dispatcher's",
                remedy,
            )
        }),
    };
    Some(Claim::open_question(at, "whether anything has drifted", doubt).about_the_whole_run())
}

/// One question for each piece of unreadable source, even if two crates declare its module.
pub fn unread_source(wiring: &Wiring) -> Vec<Claim> {
    let mut seen = HashSet::new();
    let question = |gap: &Gap| {
        let doubt = Doubt::new(gap.at, &gap.reason, "mend the source, so that it builds");
        Claim::open_question(gap.at, "what this part of the source holds", doubt)
    };
    wiring.gaps.iter().filter(|gap| seen.insert(gap.at)).map(question).collect()
}

fn unverified(wiring: &Wiring, route: &Route, action: usize) -> Claim {
    let (action, at) = (&wiring.actions.all[action], route.label.at);
    let remedy = "use one constant in both places, or write `allow = [unchecked]` on the action";
    let doubt = Doubt::new(at, "one of the two names is not in this source", remedy);
    Claim::open_question(at, format!("whether this arm takes the name `{}`", action.name), doubt)
        .action(action)
        .see(action.at, "it leads to this action")
}

fn unpaired(wiring: &Wiring, route: &Route, entry: usize) -> Claim {
    let (name, at) = (&route.label.name, route.label.at);
    let doubt = Doubt::new(
        wiring.actions.all[entry].at,
        "the entry of that name seems to be another dispatcher's",
        "audit this server alone, with `--dispatch` and `--catalog`",
    );
    Claim::open_question(at, format!("which list describes this `{name}`"), doubt)
        .name(name)
        .settles(at, name)
}

fn fallback(wiring: &Wiring, dispatcher: &Dispatcher) -> Option<Claim> {
    let at = dispatcher.fallback?;
    let remedy = "check them by hand, then allow `unchecked` for the dispatcher";
    let doubt = Doubt::new(at, "names that no arm takes are handed on", remedy);
    let question =
        format!("which other names `{}` serves", wiring.function_name(dispatcher.function));
    Some(Claim::open_question(at, question, doubt).dispatcher(wiring.program, dispatcher))
}
