//! Rules about parameters. Here a false error costs more than a miss.

use std::collections::HashSet;

use crewmaster_syntax::{Rule, nearest};

use crate::contracts::Action;
use crate::contracts::{DeclaredParam, Read, Reads};
use crate::contracts::{Link, Wiring};
use crate::frontends::{Dispatcher, Route, declines, rejects};
use crate::source::Span;
use crate::verdict::{Claim, Definition, Doubt, Level, Verdict};

pub const UNDECLARED_PARAM: Definition = Definition {
    rule: Rule::UndeclaredParam,
    level: Level::Error,
    meaning: "A parameter is read, but not described.",
    fix: "Describe it, with `hidden` to keep it from the model.",
};

pub const UNREAD_PARAM: Definition = Definition {
    rule: Rule::UnreadParam,
    level: Level::Error,
    meaning: "A parameter is described, but never read.",
    fix: "Read it, or remove it from the description.",
};

pub const PARAM_TYPE: Definition = Definition {
    rule: Rule::ParamType,
    level: Level::Error,
    meaning: "A parameter is read as another type than the described one.",
    fix: "Describe the type that is read.",
};

pub const PARAM_VALUES: Definition = Definition {
    rule: Rule::ParamValues,
    level: Level::Error,
    meaning: "The code refuses an advertised value.",
    fix: "Handle the value, or stop advertising it.",
};

pub const PARAM_REQUIRED: Definition = Definition {
    rule: Rule::ParamRequired,
    level: Level::Warning,
    meaning: "A parameter is described as optional, but the call fails without it.",
    fix: "Require it, or give it a default in the code.",
};

/// An action, and what each of its routes in one dispatcher reads.
struct Subject<'s, 'a> {
    action: &'s Action<'a>,
    routes: Vec<&'s Reads>,
    /// The keys that no action has to declare.
    exempt: &'s HashSet<String>,
    /// The keys that any action of the dispatcher declares.
    known: &'s HashSet<&'s String>,
}

pub fn check(wiring: &Wiring, verdict: &mut Verdict) {
    for ((dispatcher, links), reads) in
        wiring.dispatchers.iter().zip(&wiring.links).zip(&wiring.reads)
    {
        let mut routes = vec![Vec::new(); wiring.actions.all.len()];
        for ((route, link), reads) in dispatcher.routes.iter().zip(links).zip(reads) {
            // A miswired or unreachable arm has been reported, and what it reads says nothing more.
            let (Link::Serves(_) | Link::Unverified(_), None) = (link, &route.unreachable) else {
                continue;
            };
            link.takes().iter().for_each(|&action| routes[action].push(reads));
        }
        let served: Vec<_> = wiring
            .actions
            .all
            .iter()
            .zip(routes)
            .filter(|(_, routes)| !routes.is_empty())
            .collect();
        let mut exempt = wiring.envelope(dispatcher);
        let unclaimed = common_keys(&served, &exempt);
        exempt.extend(unclaimed.iter().map(|read| read.name.clone()));
        // A hand-written list has no way to call a key part of the envelope.
        let is_annotated = served.iter().any(|(action, _)| action.annotation.is_some());
        let mut own: Vec<_> = unclaimed
            .into_iter()
            .filter(|_| is_annotated)
            .map(|read| undeclared_common(wiring, dispatcher, read))
            .collect();
        let known = served.iter().flat_map(|(action, _)| &action.declared.params);
        let known = known.flat_map(DeclaredParam::names).collect();
        for (action, routes) in served {
            let subject = Subject { action, routes, exempt: &exempt, known: &known };
            let served_at =
                subject.unread().next().and_then(|_| served_elsewhere(wiring, dispatcher, action));
            let doubt = subject.doubt(served_at);
            for param in &action.declared.params {
                let is_proven = subject.reads_of(param).next().is_some()
                    || doubt.is_none()
                        && subject.is_by_name()
                        && subject.asked_for(param).is_none();
                verdict.record_param(action, &param.name, is_proven);
            }
            let found = [subject.undeclared(), subject.unread_claims(doubt), subject.mismatches()];
            own.extend(found.into_iter().flatten().map(|claim| claim.action(action)));
        }
        verdict.extend(own.into_iter().map(|claim| claim.dispatcher(wiring.program, dispatcher)));
    }
}

/// Where other code takes the name, if this dispatcher only turns it down.
fn served_elsewhere(wiring: &Wiring, dispatcher: &Dispatcher, action: &Action) -> Option<Span> {
    let is_for_it = |route: &&Route| action.has_name(&route.label.name);
    let is_placeholder = |route: &Route| {
        declines(route.branch.body)
            || route.calls.iter().any(|&id| rejects(&wiring.program.function(id).ir.body))
    };
    let others = wiring.dispatchers.iter().filter(|other| other.function != dispatcher.function);
    let other = || Some(others.flat_map(|other| &other.routes).find(is_for_it)?.label.at);
    let is_turned_down = dispatcher.routes.iter().filter(is_for_it).all(is_placeholder);
    is_turned_down.then(|| other().or_else(|| wiring.elsewhere.answers(&action.name)))?
}

/// The keys that are read for every name, and that no action declares.
fn common_keys<'r>(
    served: &[(&Action, Vec<&'r Reads>)],
    envelope: &HashSet<String>,
) -> Vec<&'r Read> {
    let mut seen: HashSet<&str> = envelope.iter().map(String::as_str).collect();
    for (action, _) in served {
        seen.extend(
            action
                .declared
                .params
                .iter()
                .flat_map(DeclaredParam::names)
                .chain(&action.declared.routing)
                .map(String::as_str),
        );
    }
    let reads = served.iter().flat_map(|(_, routes)| routes).flat_map(|reads| &reads.params);
    reads
        .filter(|read| {
            read.is_common
                && read.is_certain
                && read.stands_in_for.is_none()
                && seen.insert(&read.name)
        })
        .collect()
}

fn undeclared_common(wiring: &Wiring, dispatcher: &Dispatcher, read: &Read) -> Claim {
    let (key, function) = (&read.name, wiring.function_name(dispatcher.function));
    Claim::new(&UNDECLARED_PARAM, read.at, format!("`{function}` reads `{key}`, which no action describes"))
        .param(key)
        .help(format!("describe it on the actions that take it, or write `#[crewmaster::dispatch(envelope = [{key:?}])]`"))
}

impl Subject<'_, '_> {
    fn reads_of<'s>(&'s self, param: &'s DeclaredParam) -> impl Iterator<Item = &'s Read> {
        self.routes.iter().flat_map(|reads| param.names().filter_map(|name| reads.get(name)))
    }

    /// A model sends the advertised name, so to read an alias alone is not enough.
    fn unread(&self) -> impl Iterator<Item = &DeclaredParam> {
        self.action
            .declared
            .params
            .iter()
            .filter(|param| self.routes.iter().all(|reads| reads.get(&param.name).is_none()))
    }

    fn undeclared(&self) -> Vec<Claim> {
        let (name, declared) = (&self.action.name, &self.action.declared);
        let is_known = |key: &String| {
            declared.get(key).is_some()
                || declared.routing.contains(key)
                || self.exempt.contains(key)
                // A list cannot hide a parameter, so hosts mark those that they add themselves.
                || self.action.annotation.is_none() && key.starts_with('_')
        };
        let mut seen = HashSet::new();
        let mut claims = Vec::new();
        for reads in &self.routes {
            for read in reads
                .params
                .iter()
                .filter(|read| read.is_own && read.is_certain && read.stands_in_for.is_none())
            {
                let key = &read.name;
                // Actions may share one struct, and each use some of its fields.
                if reads.spellings(read).any(|spelling| is_known(&spelling.name))
                    || read.is_spare && self.known.contains(key)
                    || !seen.insert(key)
                {
                    continue;
                }
                let doubt = declared.open.as_ref().map(|why| {
                    let remedy = "write the schema out, or allow `unchecked` for this action";
                    Doubt::new(self.action.at, why.to_string(), remedy)
                        .asking(format!("which parameters `{name}` describes"))
                });
                let help = match nearest(key, self.unread().map(|param| param.name.as_str())) {
                    Some(other) => {
                        format!("`{other}` is described and never read; give the two one name")
                    }
                    None if self.action.annotation.is_some() => {
                        format!("add `{}`", crate::adopt::param_from_read(read, reads))
                    }
                    None => "add it to the tool's schema".to_owned(),
                };
                claims.push(
                    Claim::new(
                        &UNDECLARED_PARAM,
                        read.at,
                        format!("`{name}` reads `{key}`, which it does not describe"),
                    )
                    .param(key)
                    .label("read here")
                    .see(self.action.at, "described here")
                    .help(help)
                    .doubt(doubt),
                );
            }
        }
        claims
    }

    /// Why the keys that the routes are seen to read may not be all.
    fn doubt(&self, served_at: Option<Span>) -> Option<Doubt> {
        let name = &self.action.name;
        let unread: Vec<_> = self.unread().collect();
        // What goes out of sight before the match, to a log or a queue, matters only if the arm
        // seems not to read the arguments at all.
        let reads_nothing = self
            .routes
            .iter()
            .all(|reads| !reads.params.iter().any(|read| read.is_own) && reads.handlers.is_empty());
        let open_before = self
            .routes
            .iter()
            .find_map(|reads| reads.open_before.as_ref())
            .filter(|_| reads_nothing && !unread.is_empty());
        // After the match, they matter only for what the arm has left unread.
        let elsewhere = served_at.map(|at| (at, "other code takes its name".to_owned()));
        let open_after = (self.routes.iter().find_map(|reads| reads.open_after.as_ref()))
            .or(elsewhere.as_ref())
            .filter(|_| !unread.is_empty());
        let open = self.routes.iter().find_map(|reads| reads.open.as_ref());
        if let Some((at, why)) = open.or(open_before).or(open_after) {
            let remedy = "check them by hand, then allow `unchecked` for this action";
            return Some(
                Doubt::new(*at, why, remedy).asking(format!("which parameters `{name}` reads")),
            );
        }
        // Arguments that come by position have no names to check.
        let is_lost = !self.is_by_name()
            && !unread.is_empty()
            && !self.routes.iter().any(|reads| reads.is_by_position);
        let remedy = "mark the function that has both the name and the arguments, or allow `unchecked` for this action";
        is_lost.then(|| {
            Doubt::new(self.action.at, "no arguments reach its arm", remedy)
                .asking(format!("how `{name}` gets its arguments"))
        })
    }

    fn is_by_name(&self) -> bool {
        self.routes.iter().any(|reads| reads.is_by_name)
    }

    fn asked_for(&self, param: &DeclaredParam) -> Option<Doubt> {
        let mut asked_for = self.routes.iter().flat_map(|reads| &reads.asked_for);
        let (key, at) = asked_for.find(|(key, _)| *key == param.name)?;
        let remedy = "check it by hand, then allow `unchecked` for this parameter";
        let question = format!("whether `{}` reads `{key}`", self.action.name);
        Some(Doubt::new(*at, "it gets it from other code", remedy).asking(question).param(key))
    }

    fn unread_claims(&self, doubt: Option<Doubt>) -> Vec<Claim> {
        if let Some(doubt) = doubt {
            let claim = Claim::open_question(self.action.at, "", doubt);
            return vec![claim.see(self.action.at, "described here")];
        }
        let claim = |param: &DeclaredParam| {
            let message =
                format!("`{}` describes `{}`, which it never reads", self.action.name, param.name);
            Claim::new(&UNREAD_PARAM, param.at, message)
                .param(&param.name)
                .help("read it, or remove it from the description")
                .allow(&param.allow)
                .doubt(self.asked_for(param))
        };
        self.unread().filter(|_| self.is_by_name()).map(claim).collect()
    }

    fn mismatches(&self) -> Vec<Claim> {
        let mut claims = Vec::new();
        for param in &self.action.declared.params {
            let reads: Vec<_> = self.reads_of(param).collect();
            let found = [
                self.wrong_type(param, &reads),
                self.refused_values(param, &reads),
                self.required(param, &reads),
            ];
            claims.extend(
                found
                    .into_iter()
                    .flatten()
                    .map(|claim| claim.param(&param.name).allow(&param.allow)),
            );
        }
        claims
    }

    fn wrong_type(&self, param: &DeclaredParam, reads: &[&Read]) -> Option<Claim> {
        let types: Vec<_> =
            param.shape.json_types().into_iter().flatten().map(|ty| ty.name()).collect();
        let taken: Vec<_> = reads.iter().flat_map(|read| &read.types).collect();
        let &&(first, at) = taken
            .first()
            .filter(|_| !types.is_empty() && reads.iter().all(|read| !read.types.is_empty()))?;
        let is_taken = |name: &str| taken.iter().any(|(json, _)| *json == name);
        if types.iter().any(|&json| is_taken(json) || json == "integer" && is_taken("number")) {
            return None;
        }
        let (name, key, described) = (&self.action.name, &param.name, types.join("` or `"));
        let is_only_narrower = types.iter().any(|&json| json == "number") && is_taken("integer");
        let claim = Claim::new(
            &PARAM_TYPE,
            at,
            format!("`{name}` describes `{key}` as `{described}`, but reads it as `{first}`"),
        )
        .see(param.at, "described here")
        .help(format!("describe it as `{first}`, or read it as `{described}`"));
        Some(claim.mild(is_only_narrower))
    }

    fn refused_values(&self, param: &DeclaredParam, reads: &[&Read]) -> Option<Claim> {
        let at = reads.iter().map(|read| read.refuses_others).reduce(|a, b| a.and(b))??;
        let compared: Vec<_> = reads.iter().flat_map(|read| &read.compared).collect();
        let is_taken = |value: &&String| {
            compared.iter().any(|(text, ignores_case)| {
                text == *value || *ignores_case && text.to_lowercase() == value.to_lowercase()
            })
        };
        let refused: Vec<_> = param
            .values()
            .iter()
            .filter(|value| !is_taken(value))
            .map(|value| format!("`{value}`"))
            .collect();
        let mut taken: Vec<_> = compared.iter().map(|(text, _)| format!("`{text}`")).collect();
        taken.sort();
        taken.dedup();
        let message = format!(
            "`{}` advertises {} for `{}`, which the code refuses",
            self.action.name,
            refused.join(", "),
            param.name
        );
        let claim = Claim::new(&PARAM_VALUES, at, message)
            .see(param.at, "advertised here")
            .help(format!("the code takes {}", taken.join(", ")));
        (!refused.is_empty()).then_some(claim)
    }

    fn required(&self, param: &DeclaredParam, reads: &[&Read]) -> Option<Claim> {
        let read = reads.first().filter(|_| {
            param.presence == crate::shape::Presence::Optional
                && reads.len() == self.routes.len()
                && reads.iter().all(|read| read.is_required)
        })?;
        let message = format!(
            "`{}` describes `{}` as optional, but fails without it",
            self.action.name, param.name
        );
        Some(
            Claim::new(&PARAM_REQUIRED, read.at, message)
                .see(param.at, "described here")
                .help("make it required, or fall back to a default in the code"),
        )
    }
}
