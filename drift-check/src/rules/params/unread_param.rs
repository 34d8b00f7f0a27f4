use crewmaster_syntax::Rule;

use super::Subject;
use crate::contracts::DeclaredParam;
use crate::source::Span;
use crate::verdict::{Claim, Definition, Doubt, Level, Verdict};

pub const DEFINITION: Definition = Definition {
    rule: Rule::UnreadParam,
    level: Level::Error,
    meaning: "A parameter is described, but never read, or is read and never used.",
    fix: "Use it, or remove it from the description.",
};

/// Also records which parameters could be compared at all.
pub fn check(subject: &Subject, verdict: &mut Verdict) -> Vec<Claim> {
    let action = subject.action;
    let unread: Vec<_> = subject.unread().collect();
    let is_by_name = subject.reads().any(|reads| reads.is_by_name);
    let doubt = open_world(subject, !unread.is_empty())
        .or_else(|| lost_arguments(subject).filter(|_| !is_by_name && !unread.is_empty()));
    for param in &action.declared.params {
        let mut reads = subject.reads_of(param).peekable();
        let is_proven = if reads.peek().is_some() {
            reads.all(|read| read.is_fully_probed)
        } else {
            doubt.is_none() && is_by_name
        };
        verdict.record_param(action, &param.name, is_proven);
    }
    match doubt {
        Some(doubt) => vec![
            Claim::open_question(action.at, "", doubt)
                .see(action.at, "described here")
                .steps([subject.arm_step()]),
        ],
        // Arguments that come by position have no names to check.
        None => {
            unread.into_iter().filter(|_| is_by_name).map(|param| claim(subject, param)).collect()
        }
    }
}

fn claim(subject: &Subject, param: &DeclaredParam) -> Claim {
    let (name, key) = (&subject.action.name, &param.name);
    let claim = match subject.reads_of(param).find(|read| read.is_ignored) {
        Some(field) => {
            let claim = Claim::new(
                &DEFINITION,
                param.at,
                format!("`{name}` describes `{key}`, which it never uses"),
            );
            let claim = if field.at == param.at {
                claim
            } else {
                claim.see(field.at, "serde fills this field, and no code looks at it")
            };
            subject.about(claim, field).help("use it, or remove it")
        }
        None => {
            let claim = Claim::new(
                &DEFINITION,
                param.at,
                format!("`{name}` describes `{key}`, which it never reads"),
            );
            claim
                .steps([subject.arm_step(), (param.at, what_is_read(subject))])
                .help("read it, or remove it from the description")
        }
    };
    claim.param(key).allow(&param.allow).doubt(doubt_about(subject, param))
}

fn what_is_read(subject: &Subject) -> String {
    const MOST_SHOWN: usize = 12;
    let reads = subject.reads().flat_map(|reads| reads.params.iter());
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
    let &at = subject.reads().find_map(|reads| reads.read_elsewhere.get(key))?;
    let question = format!("whether `{}` reads `{key}`", subject.action.name);
    Some(
        Doubt::new(at, "this reads that key, from something that may be the arguments", remedy)
            .asking(question)
            .param(key),
    )
}

/// Why the keys that the routes are seen to read may not be all.
fn open_world(subject: &Subject, has_unread: bool) -> Option<Doubt> {
    // What goes out of sight before the match, to a log or a queue, matters only if the arm seems not
    // to read the arguments at all. After the match, it matters for what the arm has left unread.
    let reads_nothing = subject
        .reads()
        .all(|reads| !reads.params.iter().any(|read| read.is_own) && reads.handlers.is_empty());
    let inside = subject.reads().find_map(|reads| reads.open.clone());
    let before =
        || subject.reads().find_map(|reads| reads.open_before.clone()).filter(|_| reads_nothing);
    let after = || subject.reads().find_map(|reads| reads.open_after.clone());
    let elsewhere = || Some((served_elsewhere(subject)?, "other code takes its name".into()));
    let (at, why) =
        inside.or_else(|| has_unread.then(|| before().or_else(after).or_else(elsewhere))?)?;
    let remedy = "check them by hand, then allow `unchecked` for this action";
    Some(
        Doubt::new(at, &*why, remedy)
            .asking(format!("which parameters `{}` reads", subject.action.name)),
    )
}

fn lost_arguments(subject: &Subject) -> Option<Doubt> {
    let remedy = "mark the function that has both the name and the arguments, or allow `unchecked` for this action";
    let doubt = Doubt::new(subject.action.at, "no arguments reach its arm", remedy);
    (!subject.reads().any(|reads| reads.is_by_position))
        .then(|| doubt.asking(format!("how `{}` gets its arguments", subject.action.name)))
}

/// Where other code takes the name, if this dispatcher only turns it down.
fn served_elsewhere(subject: &Subject) -> Option<Span> {
    let Subject { wiring, dispatcher, action, .. } = subject;
    if !subject.reads().all(|reads| reads.always_fails) {
        return None;
    }
    let others = wiring.dispatchers.iter().filter(|other| other.function != dispatcher.function);
    let other =
        others.flat_map(|other| &other.routes).find(|route| action.has_name(&route.label.name));
    other.map(|route| route.label.at).or_else(|| wiring.elsewhere.answers(&action.name))
}
