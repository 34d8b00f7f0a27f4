//! `cfg-mismatch`: an arm and its annotation exist under different conditions.

use crewmaster_syntax::Rule;

use crate::cfg::Cfg;
use crate::contracts::{Action, Link, Wiring};
use crate::frontends::Route;
use crate::verdict::{Claim, Definition, Level, Verdict};

pub const DEFINITION: Definition = Definition {
    rule: Rule::CfgMismatch,
    level: Level::Warning,
    meaning: "An arm and its annotation exist under different conditions.",
    fix: "Give both the same `cfg`, or move the annotation to the arm.",
};

pub fn check(wiring: &Wiring, verdict: &mut Verdict) {
    for (action, routes) in wiring.actions.all.iter().zip(wiring.routes_by_action()) {
        let (Some(annotation), Some((first, _))) = (action.annotation, routes.first()) else {
            continue;
        };
        // Conditions are compared only within a package, since two packages may mean different
        // things by one feature name.
        let package_of = |function| wiring.program.package_of(function);
        let is_in_one_package =
            std::ptr::eq(package_of(action.function), package_of(first.branch.function));
        if action.is_checked
            && is_in_one_package
            && !agree(wiring, action, &annotation.cfg, &routes)
        {
            verdict.judge(claim(action, first));
        }
    }
}

/// Whether the action and its arms exist in the same builds. `attribute` is the condition of a
/// `cfg_attr` around the annotation, which only says when crewmaster is enabled, and so is no
/// mismatch.
fn agree(wiring: &Wiring, action: &Action, attribute: &Cfg, routes: &[(&Route, &Link)]) -> bool {
    let features = &wiring.program.package_of(action.function).features;
    let namesakes = wiring.actions.named(&action.name).iter().map(|&it| &wiring.actions.all[it]);
    // If the action has versions for several platforms, they are taken to cover every build
    // together.
    let has_versions = namesakes.filter(|it| it.namespace == action.namespace).nth(1).is_some();
    let dispatched = Cfg::any_of(routes.iter().map(|(route, _)| &route.cfg));
    action.cfg.implies(&dispatched, features)
        && (has_versions || dispatched.and(attribute).implies(&action.cfg, features))
}

fn claim(action: &Action, route: &Route) -> Claim {
    let (name, dispatched, described) = (&action.name, when(&route.cfg), when(&action.cfg));
    let message = format!("`{name}` is dispatched {dispatched}, but described {described}");
    Claim::new(&DEFINITION, route.label.at, message)
        .action(action)
        .see(action.at, "described here")
        .help("give both the same `#[cfg]`, or move the annotation to the arm")
        .steps([
            (route.label.at, format!("the arm exists {dispatched}")),
            (action.at, format!("the annotation exists {described}")),
        ])
}

fn when(cfg: &Cfg) -> String {
    if cfg.is_always() { "always".to_owned() } else { format!("under `cfg({cfg})`") }
}
