//! `unread-param`: a described parameter is never read, or is read and never used.

use crewmaster_syntax::Rule;

use super::Subject;
use crate::contracts::{DeclaredParam, Ignored};
use crate::source::Span;
use crate::spelling::Change;
use crate::verdict::{Claim, Definition, Doubt, Level};

pub const DEFINITION: Definition = Definition {
    rule: Rule::UnreadParam,
    level: Level::Error,
    meaning: "A parameter is described, but never read, or is read and never used.",
    fix: "Use it, or remove it from the description.",
};

pub fn check(subject: &Subject) -> Vec<Claim> {
    let (action, mut unread) = (subject.served.action, subject.unread().collect::<Vec<_>>());
    // The macro fills each input of a `#[tool]`, so a missing read only means that we did not
    // follow that input.
    unread.retain(|param| {
        subject.served.dispatcher.is_some() || subject.reads_of(param).next().is_some()
    });
    match doubt(subject, !unread.is_empty()) {
        // Inside a parameter, a doubt is not reported. It only counts as unproven.
        Some(_) if subject.is_nested() => Vec::new(),
        Some(doubt) => vec![
            Claim::open_question(action.at, "", doubt)
                .see(action.at, "described here")
                .steps([subject.served.first_step()]),
        ],
        // Arguments that are passed by position have no names to check.
        None if !subject.reads.iter().any(|reads| reads.is_by_name) => Vec::new(),
        None => unread.into_iter().map(|param| claim(subject, param)).collect(),
    }
}

/// Why the routes may read more keys than we saw, if they may.
pub fn doubt(subject: &Subject, has_unread: bool) -> Option<Doubt> {
    let is_lost =
        has_unread && !subject.reads.iter().any(|reads| reads.is_by_name || reads.is_by_position);
    open_world(subject, has_unread).or_else(|| is_lost.then(|| lost_arguments(subject)))
}

fn claim(subject: &Subject, param: &DeclaredParam) -> Claim {
    let describes = subject.says("describes", param);
    let claim = match subject.reads_of(param).find_map(|read| Some((read, read.ignored?))) {
        Some((read, ignored)) => {
            let (at, fate) = match ignored {
                Ignored::InField(at) => (at, "serde fills this field, and no code looks at it"),
                Ignored::Dropped(at) => (at, "its value is dropped here"),
            };
            // A derived schema has no source of its own for the parameter, so point at the field.
            let place = if param.at == subject.served.action.at && !param.is_written_out {
                at
            } else {
                param.at
            };
            let claim = Claim::new(&DEFINITION, place, format!("{describes}, which it never uses"));
            let claim = if at == place { claim.label(fate) } else { claim.see(at, fate) };
            subject.with_steps(claim, read).help("use it, or remove it")
        }
        None => Claim::new(&DEFINITION, param.at, format!("{describes}, which it never reads"))
            .steps([subject.served.first_step(), (param.at, what_is_read(subject))])
            .help("read it, or remove it from the description")
            .suggest(subject.if_annotated(Some(Change::RemoveParam(param.at)))),
    };
    claim
        .param(&subject.path_to(&param.name))
        .allow(&param.allow)
        .doubt(doubt_about(subject, param))
}

fn what_is_read(subject: &Subject) -> String {
    const MOST_SHOWN: usize = 12;
    let reads = subject.reads.iter().flat_map(|reads| reads.params.iter());
    let keys: Vec<_> = reads.take(MOST_SHOWN).map(|read| format!("`{}`", read.name)).collect();
    let keys = if keys.is_empty() { "no key".to_owned() } else { keys.join(", ") };
    format!("the arguments never leave code that can be followed, which reads {keys}")
}

fn doubt_about(subject: &Subject, param: &DeclaredParam) -> Option<Doubt> {
    let (key, remedy) =
        (&param.name, "check it by hand, then allow `unchecked` for this parameter");
    if !param.is_certain {
        return Some(Doubt::new(
            param.at,
            "it is described only under a condition that cannot be told",
            remedy,
        ));
    }
    let &at = subject.served.reads.iter().find_map(|reads| reads.read_elsewhere.get(key))?;
    let question = format!("whether `{}` reads `{key}`", subject.served.action.name);
    Some(
        Doubt::new(at, "this reads that key, from something that may be the arguments", remedy)
            .asking(question)
            .param(&subject.path_to(key)),
    )
}

fn open_world(subject: &Subject, has_unread: bool) -> Option<Doubt> {
    // An escape before the match, as to a log or a queue, matters only if the arm seems not to read
    // the arguments at all. An escape after the match matters for what the arm has left unread.
    let reads_nothing = subject
        .reads
        .iter()
        .all(|reads| !reads.params.iter().any(|read| read.is_own) && reads.handlers.is_empty());
    let inside = subject.reads.iter().find_map(|reads| reads.open.clone());
    let before = || {
        subject.reads.iter().find_map(|reads| reads.open_before.clone()).filter(|_| reads_nothing)
    };
    let after = || subject.reads.iter().find_map(|reads| reads.open_after.clone());
    let elsewhere = || Some((served_elsewhere(subject)?, "other code takes its name".into()));
    let (at, why) =
        inside.or_else(|| has_unread.then(|| before().or_else(after).or_else(elsewhere))?)?;
    let remedy = "check them by hand, then allow `unchecked` for this action";
    Some(
        Doubt::new(at, &*why, remedy)
            .asking(format!("which parameters `{}` reads", subject.served.action.name)),
    )
}

fn lost_arguments(subject: &Subject) -> Doubt {
    let action = subject.served.action;
    let remedy = "mark the function that has both the name and the arguments, or allow `unchecked` for this action";
    Doubt::new(action.at, "no arguments reach its arm", remedy)
        .asking(format!("how `{}` gets its arguments", action.name))
}

/// Where other code takes the name, if this dispatcher only refuses it.
fn served_elsewhere(subject: &Subject) -> Option<Span> {
    let (wiring, dispatcher, action) =
        (subject.served.wiring, subject.served.dispatcher?, subject.served.action);
    if !subject.reads.iter().all(|reads| reads.always_fails) {
        return None;
    }
    let others = wiring.dispatchers.iter().filter(|other| other.function != dispatcher.function);
    let other =
        others.flat_map(|other| &other.routes).find(|route| action.has_name(&route.label.name));
    other.map(|route| route.label.at).or_else(|| wiring.elsewhere.answers(&action.name))
}
