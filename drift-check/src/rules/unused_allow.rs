//! `unused-allow`: an entry of `allow`, `ignore` or `envelope` silences nothing.

use std::collections::{BTreeMap, HashSet};

use crewmaster_syntax::Rule;

use crate::contracts::{Wiring, used_ignores};
use crate::frontends::Name;
use crate::ir::{Allow, Expr};
use crate::resolve::FunctionId;
use crate::source::Span;
use crate::spelling::Change;
use crate::verdict::{Claim, Definition, Level, Verdict};

pub const DEFINITION: Definition = Definition {
    rule: Rule::UnusedAllow,
    level: Level::Warning,
    meaning: "An entry of `allow`, `ignore` or `envelope` silences nothing.",
    fix: "Remove it, so that it cannot hide drift later.",
};

/// What these rules find in a library depends on which of its users are checked with it, so an
/// `allow` for one may be needed elsewhere.
const RULES_ACROSS_CRATES: [Rule; 2] = [Rule::UnlinkedCrate, Rule::DuplicateAction];

/// Must run after all other rules, once it is known what each `allow` has silenced.
pub fn check<'a>(wiring: &Wiring<'_, 'a>, verdict: &mut Verdict) {
    // An entry may apply in many places, as on a block or in a macro. One use is enough.
    let mut claims = BTreeMap::new();
    for (function, list, beside) in allow_lists(wiring) {
        let krate = &wiring.program.crates[wiring.program.function(function).krate];
        let is_unused = |allow: &&Allow| {
            let is_for_users = krate.library.is_some() && RULES_ACROSS_CRATES.contains(&allow.rule);
            allow.rule != DEFINITION.rule && !is_for_users && !verdict.has_used(allow)
        };
        for allow in list.iter().filter(is_unused) {
            let name = allow.rule.id().replace('-', "_");
            let claim = claim(allow.at, "allow", &name, "the rule finds nothing here");
            claims.entry(allow.at.as_written()).or_insert(claim.allow(list).allow(beside));
        }
    }
    let (ignored, exempted) = (used_ignores(wiring), used_envelope_keys(wiring));
    let mut used = HashSet::new();
    for (function, mark) in wiring.dispatchers.iter().flat_map(|it| wiring.marks(it)) {
        let mut judge = |key, entries: &'a [Expr], uses: &HashSet<_>, why| {
            for entry in entries {
                let Some(name) = Name::of(wiring.program, entry, function) else { continue };
                let claim = claim(entry.at, key, &name.to_string(), why).allow(&mark.allow);
                claims.entry(entry.at.as_written()).or_insert(claim);
                used.extend(uses.contains(&(function, name)).then(|| entry.at.as_written()));
            }
        };
        judge("ignore", &mark.ignore, &ignored, "no arm without an action has this name");
        judge("envelope", &mark.envelope, &exempted, "no action reads this key undescribed");
    }
    verdict.extend(claims.into_iter().filter(|(at, _)| !used.contains(at)).map(|(_, it)| it));
}

fn claim(at: Span, key: &str, entry: &str, why: &str) -> Claim {
    Claim::new(&DEFINITION, at, format!("`{entry}` in `{key}` silences nothing"))
        .label(why)
        .help("remove it")
        .fix(vec![Change::RemoveItem(at)])
        .steps([(at, why.to_owned())])
}

/// Each `allow` list, with the function that it is on, and the list of the action around it.
fn allow_lists<'w>(wiring: &'w Wiring) -> Vec<(FunctionId, &'w [Allow], &'w [Allow])> {
    let mut lists = Vec::new();
    for action in wiring.actions.checked() {
        let params = action.annotation.iter().flat_map(|annotation| &annotation.params);
        let own = [&action.allow].into_iter().chain(params.map(|param| &param.allow));
        lists.extend(own.map(|list| (action.function, &list[..], &action.allow[..])));
    }
    let marks = wiring.dispatchers.iter().flat_map(|dispatcher| wiring.marks(dispatcher));
    lists.extend(marks.map(|(function, mark)| (function, &mark.allow[..], &[][..])));
    lists
}

/// The keys that some route reads and its action does not describe, with each marked function
/// whose `envelope` would cover them.
fn used_envelope_keys(wiring: &Wiring) -> HashSet<(FunctionId, Name)> {
    let mut used = HashSet::new();
    for (index, dispatcher) in wiring.dispatchers.iter().enumerate() {
        let mut keys = wiring.envelope(dispatcher);
        let routes = || wiring.links[index].iter().zip(&wiring.reads[index]);
        let is_described = |key: &str, actions: &[usize]| {
            actions.iter().any(|&action| wiring.actions.all[action].declared.get(key).is_some())
        };
        keys.retain(|key| {
            routes()
                .any(|(link, reads)| reads.get(key).is_some() && !is_described(key, link.takes()))
        });
        for (function, _) in wiring.marks(dispatcher) {
            used.extend(keys.iter().map(|key| (function, Name::Text(key.clone()))));
        }
    }
    used
}
