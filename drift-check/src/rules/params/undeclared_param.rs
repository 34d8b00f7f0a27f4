//! `undeclared-param`: the code reads a key that the action does not describe.

use std::collections::HashSet;

use crewmaster_syntax::{Rule, nearest};

use super::{Shared, Subject};
use crate::contracts::{Certainty, ITEMS, Read, Reads};
use crate::guess;
use crate::rules::served::Served;
use crate::spelling::{self, Change};
use crate::verdict::{Claim, Definition, Doubt, Level, Misspelling};

pub const DEFINITION: Definition = Definition {
    rule: Rule::UndeclaredParam,
    level: Level::Error,
    meaning: "A parameter is read, but not described.",
    fix: "Describe it, with `hidden` to keep it from the model.",
};

/// A misspelling is looked for among this many unread parameters, so that the search stays linear.
const MOST_CANDIDATES: usize = 32;

/// Reports the keys that are read for every name and that no action declares. Each is reported once
/// for the dispatcher, and is exempt from then on.
pub fn check_common(group: &[Served], shared: &mut Shared) -> Vec<Claim> {
    let routing: HashSet<_> =
        group.iter().flat_map(|served| &served.action.declared.routing).collect();
    let mut claims = Vec::new();
    for (served, dispatcher) in group.iter().filter_map(|served| Some((served, served.dispatcher?)))
    {
        let reads = served.reads.iter().flat_map(|reads| reads.params.iter());
        for read in reads.filter(|read| read.is_common && read.is_a_parameter()) {
            let key = &read.name;
            let is_new = !shared.declared.contains(key.as_str())
                && !routing.contains(key)
                && shared.exempt.insert(key.clone());
            // Only annotated code gets this claim, since a hand-written list has no way to declare
            // an envelope key.
            if is_new && served.action.annotation.is_some() {
                let function = served.wiring.function_name(dispatcher.function);
                let help = format!(
                    "describe it on the actions that take it, or write `#[crewmaster::dispatch(envelope = [{key:?}])]`"
                );
                let claim = Claim::new(
                    &DEFINITION,
                    read.at,
                    format!("`{function}` reads `{key}`, which no action describes"),
                );
                claims.push(
                    served.in_dispatcher(
                        claim.param(key).help(help).steps(read.steps.iter().cloned()),
                    ),
                );
            }
        }
    }
    claims
}

pub fn check(subject: &Subject, shared: &Shared) -> Vec<Claim> {
    let (action, mut seen) = (subject.served.action, HashSet::new());
    // Nothing is claimed inside an open object, where doubts only count as unproven, or for a
    // `#[tool]`, whose macro fills its inputs.
    if subject.is_nested() && subject.declared.open.is_some() || subject.served.dispatcher.is_none()
    {
        return Vec::new();
    }
    let is_known = |key: &String| {
        subject.declared.get(key).is_some()
            || subject.declared.routing.contains(key)
            || shared.exempt.contains(key)
            || action.annotation.is_none() && guess::inputs::is_added_by_the_host(key)
    };
    let has_unread = subject.unread().next().is_some();
    let is_undeclared = |read: &&Read| {
        (read.is_own || subject.is_nested())
 && read.name != ITEMS
            && (read.certainty == Certainty::Sure || read.certainty != Certainty::Possible && !subject.is_nested())
            && read.stands_in_for.is_none()
            && !read.is_unwanted
            && ![&read.name].into_iter().chain(&read.aliases).any(is_known)
            // Actions may share one struct or helper, and each use some of what it reads.
            && !(read.is_only_carried && (subject.is_nested() && !has_unread || shared.declared.contains(read.name.as_str())))
    };
    let unread: Vec<_> =
        subject.unread().take(MOST_CANDIDATES).map(|param| param.name.as_str()).collect();
    let mut claims = Vec::new();
    for reads in &subject.reads {
        let undeclared =
            reads.params.iter().filter(is_undeclared).filter(|read| seen.insert(&read.name));
        claims.extend(
            undeclared.map(|read| claim(subject, read, &unread).doubt(doubt(subject, reads, read))),
        );
    }
    claims
}

fn claim(subject: &Subject, read: &Read, unread: &[&str]) -> Claim {
    let (action, key) = (subject.served.action, &read.name);
    let intended = nearest(key, unread.iter().copied());
    let has_params = action.annotation.is_some_and(|annotation| annotation.input_schema.is_none());
    let param = spelling::param_from_read(read);
    let help = match intended {
        Some(other) => format!("`{other}` is described and never read; give the two one name"),
        None if subject.is_nested() => format!("add it to the description of `{}`", subject.path),
        None if has_params => format!("add `{param}`"),
        None => "add it to the tool's schema".to_owned(),
    };
    // No `param` is suggested for a misspelling, or for a value without effect, which would only
    // become an `unread-param`.
    let is_wanted = intended.is_none() && read.ignored.is_none();
    let change = (has_params && is_wanted).then_some(Change::AddParam(action.at, param));
    let path = subject.path_to(key);
    let misspelling = intended.map(|other| subject.path_to(other)).map(|other| Misspelling {
        message: format!("`{}` reads `{path}`; did you mean `{other}`?", action.name),
        other_rule: Rule::UnreadParam,
        other_param: other,
    });
    let claim = Claim::new(
        &DEFINITION,
        read.at,
        format!("`{}` reads `{path}`, which it does not describe", action.name),
    );
    subject
        .with_steps(claim, read)
        .param(&path)
        .label("read here")
        .see(action.at, "described here")
        .help(help)
        .fix(subject.if_annotated(change))
        .misspelling(misspelling)
}

fn doubt(subject: &Subject, reads: &Reads, read: &Read) -> Option<Doubt> {
    let (action, by_hand) =
        (subject.served.action, "check them by hand, then allow `unchecked` for this action");
    let which = |verb: &str| format!("which parameters `{}` {verb}", action.name);
    if let Some(why) = &subject.declared.open {
        let remedy = "write the schema out, or allow `unchecked` for this action";
        Some(Doubt::new(action.at, why, remedy).asking(which("describes")))
    } else if let Certainty::InDoubt(condition) = read.certainty {
        Some(
            Doubt::new(condition, "this branch may be for other actions only", by_hand)
                .asking(which("reads")),
        )
    } else if action.definition.is_some()
        && let Some(at) = subject.served.wiring.elsewhere.adds_property(&read.name)
    {
        let remedy = "save the server's own list, and pass it with `--catalog`";
        Some(Doubt::new(at, "this may add it to the schema", remedy).asking(which("describes")))
    } else {
        let why = "no described key is read from this object, so it may not be the arguments";
        reads.is_object_a_guess.then(|| Doubt::new(read.at, why, by_hand))
    }
}
