//! `miswired-arm`: an arm calls another action's handler, or takes another type of message.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};

use crewmaster_syntax::Rule;

use super::arm_step;
use crate::contracts::{Action, Link, Wiring, reach};
use crate::frontends::{Dispatcher, Name, Route};
use crate::ir::Kind;
use crate::resolve::FunctionId;
use crate::source::Span;
use crate::verdict::{Claim, Definition, Doubt, Level, Verdict};

pub const DEFINITION: Definition = Definition {
    rule: Rule::MiswiredArm,
    level: Level::Error,
    meaning: "An arm leads to another action, or takes another type of message.",
    fix: "Call the right handler, or set `msg_type`.",
};

const WRITE_THE_TYPE: &str = "write the type of the value that the method is called on";

pub fn check(wiring: &Wiring, verdict: &mut Verdict) {
    let msg_types = wiring.actions.all.iter().filter_map(|action| action.msg_type.as_deref());
    let msg_types = msg_types.map(letters).collect();
    for (dispatcher, links) in wiring.dispatchers.iter().zip(&wiring.links) {
        let qualifiers = qualifiers(dispatcher, &msg_types);
        let surely_run = OnceCell::new();
        for (route, link) in dispatcher.routes.iter().zip(links) {
            let Some(&own) = link.takes().first() else { continue };
            let own = &wiring.actions.all[own];
            let claim = if let Link::Miswired { reached, .. } = link {
                let reached = reached.map(|other| &wiring.actions.all[other]);
                let surely_run = surely_run.get_or_init(|| {
                    dispatcher.routes.iter().flat_map(|it| surely_called(wiring, it)).collect()
                });
                let doubt = rests_on_a_name(wiring, route, own, reached, surely_run);
                Some(wrong_handler(wiring, dispatcher, route, own, reached).doubt(doubt))
            } else {
                wrong_msg_type(wiring, dispatcher, route, own, &qualifiers)
            };
            verdict.extend(claim.map(|claim| {
                let claim = claim.action(own).name(&route.label.name).settles(own.at, &own.name);
                claim.dispatcher(wiring.program, dispatcher)
            }));
        }
    }
}

fn wrong_handler(
    wiring: &Wiring,
    dispatcher: &Dispatcher,
    route: &Route,
    own: &Action,
    reached: Option<&Action>,
) -> Claim {
    let name = &route.label.name;
    let (at, fault) = match reached {
        Some(other) => (other.at, format!("leads to the handler of `{}`", other.name)),
        None => (own.at, "leaves its handler to another arm".to_owned()),
    };
    let help = match own.handler() {
        Some(id) => format!("call the `{}` that is described there", wiring.function_name(id)),
        None => "give each arm the annotation and the handler of its own name".to_owned(),
    };
    Claim::new(&DEFINITION, route.branch.at, format!("the arm for `{name}` {fault}"))
        .see(own.at, format!("`{name}` is described here"))
        .help(help)
        .steps([arm_step(wiring, dispatcher, route), (at, format!("the arm {fault}"))])
}

/// A doubt if the claim rests on a method call on a value of unknown type. Such a call is resolved
/// by its name alone, which proves nothing.
fn rests_on_a_name<'a>(
    wiring: &Wiring<'_, 'a>,
    route: &Route<'a>,
    own: &Action,
    reached: Option<&Action>,
    surely_run: &HashSet<FunctionId>,
) -> Option<Doubt> {
    if let Some(at) = own.handler().and_then(|handler| may_call(wiring, route, handler)) {
        let why = "it calls a method that may be its own handler";
        return Some(Doubt::new(at, why, WRITE_THE_TYPE));
    }
    let is_sure = match reached {
        Some(other) => other.handler().is_none_or(|id| surely_called(wiring, route).contains(&id)),
        None => own.handler().is_none_or(|id| surely_run.contains(&id)),
    };
    let why = "the handler is known only by the name of a method";
    (!is_sure).then(|| Doubt::new(route.branch.at, why, WRITE_THE_TYPE))
}

/// Where the arm calls a method of the handler's name, on a value of unknown type.
fn may_call<'a>(wiring: &Wiring<'_, 'a>, route: &Route<'a>, handler: FunctionId) -> Option<Span> {
    let (ir, mut found) = (wiring.program.function(handler).ir, None);
    route.branch.body.walk(&mut |expr| {
        if let Kind::Method { name, arguments, .. } = &expr.kind
            && ir.has_receiver
            && *name == ir.name
            && wiring.program.type_of(&arguments[0], route.branch.function).is_none()
        {
            found = Some(expr.at);
        }
    });
    found
}

fn surely_called<'a>(wiring: &Wiring<'_, 'a>, route: &Route<'a>) -> Vec<FunctionId> {
    let program = wiring.program;
    let called = match route.is_entry {
        true => route.calls.clone(),
        false => reach::sure_callees(program, route.branch.body, route.branch.function),
    };
    reach::through_wrappers(called, |id| match program.function(id).ir {
        ir if ir.annotations.is_empty() => reach::sure_callees(program, &ir.body, id),
        _ => Vec::new(),
    })
}

/// The message types under which each branch takes each name. An or-pattern may give several.
type Qualifiers<'d> = HashMap<(Span, &'d Name), Vec<&'d String>>;

/// The qualifiers of each route. They count as message types only if one of them is spelled as some
/// action's message type.
fn qualifiers<'d>(dispatcher: &'d Dispatcher, msg_types: &HashSet<String>) -> Qualifiers<'d> {
    let mut qualifiers = Qualifiers::new();
    let mut words = dispatcher.routes.iter().flat_map(|route| &route.label.qualifiers);
    if words.any(|word| msg_types.contains(&letters(word))) {
        for Route { branch, label, .. } in &dispatcher.routes {
            qualifiers.entry((branch.at, &label.name)).or_default().extend(&label.qualifiers);
        }
    }
    qualifiers
}

fn wrong_msg_type(
    wiring: &Wiring,
    dispatcher: &Dispatcher,
    route: &Route,
    action: &Action,
    qualifiers: &Qualifiers,
) -> Option<Claim> {
    let (name, described) = (&route.label.name, action.msg_type.as_ref()?);
    let mark = action.handler().and(wiring.program.function(dispatcher.function).ir.mark.as_ref());
    let of_dispatcher =
        mark.and_then(|mark| wiring.program.text(mark.msg_type.as_ref()?, dispatcher.function));
    let own = qualifiers.get(&(route.branch.at, name)).filter(|words| !words.is_empty());
    let taken = own.cloned().unwrap_or_else(|| of_dispatcher.iter().collect());
    if taken.iter().any(|word| letters(word) == letters(described)) {
        return None;
    }
    let actual = taken.last()?;
    let message =
        format!("`{name}` is described as a `{described}` message, but dispatched as `{actual}`");
    let help =
        format!("write `msg_type = {:?}` on the action, or move the arm", actual.to_uppercase());
    let description = (action.at, format!("described as `{described}`"));
    let claim = Claim::new(&DEFINITION, route.label.at, message).see(description.0, &description.1);
    Some(claim.help(help).steps([arm_step(wiring, dispatcher, route), description]))
}

/// Normalises a word, so that `KeepAlive` and `"KEEP_ALIVE"` compare equal.
fn letters(word: &str) -> String {
    word.chars().filter(|letter| letter.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}
