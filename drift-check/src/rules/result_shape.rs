//! `result-shape`: compares the shape of each reply with the described result.

use std::collections::BTreeSet;
use std::rc::Rc;

use crewmaster_syntax::{Rule, nearest};

use super::served::{self, Served};
use crate::contracts::{Holder, Wiring};
use crate::shape::{Field, JsonType, Kind, Object, Presence, Rest, Shape};
use crate::source::Span;
use crate::verdict::{Claim, Definition, Doubt, Level, Misspelling, Verdict};

pub const DEFINITION: Definition = Definition {
    rule: Rule::ResultShape,
    level: Level::Error,
    meaning: "A reply does not have the described shape.",
    fix: "Reply with what is described, or describe what is replied.",
};

/// The budget for one result. Shapes share their parts, so a walk down two of them may take far
/// more steps than either has parts.
const MOST_COMPARISONS: usize = 10_000;

pub fn check(wiring: &Wiring, verdict: &mut Verdict) {
    for served in served::by_dispatcher(wiring).iter().flatten() {
        let Some(described) = &served.action.declared.result else { continue };
        // A `#[tool]` cannot drift here: the macro derives its result's schema from the function's
        // own type.
        if served.action.holder == Holder::Tool {
            continue;
        }
        let results: Vec<_> =
            served.reads.iter().flat_map(|reads| &reads.answers.results).cloned().collect();
        let mut comparison =
            Comparison { served, claims: Vec::new(), is_proven: !results.is_empty(), steps: 0 };
        comparison.compare(described, &results, "", served.action.at);
        verdict.record_result(served.action, comparison.is_proven);
        verdict.extend(comparison.claims.into_iter().map(|claim| served.about(claim)));
    }
}

struct Comparison<'c, 'a> {
    served: &'c Served<'c, 'a>,
    claims: Vec<Claim>,
    /// Whether every part has been seen either to agree or to differ.
    is_proven: bool,
    steps: usize,
}

impl Comparison<'_, '_> {
    /// Compares what is described at `path` with what each reply has there.
    fn compare(&mut self, described: &Shape, replies: &[Shape], path: &str, at: Span) {
        self.steps += 1;
        let options: Vec<_> = replies
            .iter()
            .flat_map(Shape::options)
            .filter(|option| !matches!(option.kind, Kind::Null))
            .collect();
        let Some(types) = described.json_types().filter(|_| self.steps < MOST_COMPARISONS) else {
            self.is_proven &= matches!(described.kind, Kind::Any);
            return;
        };
        self.is_proven &= described.is_nullable || !replies.iter().any(|reply| reply.is_nullable);
        self.is_proven &= described.texts().is_none();
        let fits: Vec<_> = options.iter().map(|option| fits(option, &types)).collect();
        self.is_proven &= !fits.contains(&None);
        if let Some(misfit) = fits.iter().position(|fits| *fits == Some(false)) {
            // If only some replies have another type, they may be error messages that are not
            // marked as failures.
            let is_mild = path.is_empty() && fits.iter().any(|fits| *fits != Some(false));
            self.wrong_type(&types, options[misfit], path, at, is_mild);
        }
        let has_unknown = options.iter().any(|option| option.json_types().is_none());
        match &described.kind {
            Kind::Array(items) => {
                let replied: Vec<_> = options.iter().filter_map(|option| option.items()).collect();
                self.compare(items, &replied, &format!("{path}[]"), at);
            }
            Kind::Object(object) => {
                let replied: Vec<_> = options.iter().filter_map(|option| option.object()).collect();
                self.compare_objects(object, &replied, has_unknown, path, at);
            }
            // We cannot tell which alternative a reply is meant to be, so objects and arrays inside
            // stay unproven.
            Kind::OneOf(_) => {
                self.is_proven &= described.object().is_none() && described.items().is_none()
            }
            _ => {}
        }
    }

    fn compare_objects(
        &mut self,
        described: &Object,
        replies: &[Rc<Object>],
        has_unknown: bool,
        path: &str,
        at: Span,
    ) {
        let path_to =
            |key: &str| if path.is_empty() { key.to_owned() } else { format!("{path}.{key}") };
        let fields = replies
            .iter()
            .flat_map(|reply| &reply.fields)
            .filter(|field| field.presence != Presence::Unknown || field.shape.is_unknown());
        let extras: BTreeSet<_> = fields
            .filter(|field| described.field(&field.name).is_none())
            .map(|field| field.name.as_str())
            .collect();
        let is_any_open = replies.iter().any(|reply| is_open(reply));
        for field in described.fields.iter().filter(|field| field.is_certain) {
            let (path, at) =
                (path_to(&field.name), field.at.filter(|_| path.is_empty()).unwrap_or(at));
            let found: Vec<_> =
                replies.iter().filter_map(|reply| reply.field(&field.name)).collect();
            self.is_proven &= found.len() == replies.len() || !is_any_open;
            if field.presence == Presence::Required {
                self.require(field, replies, has_unknown, &extras, &path, at);
            }
            let shapes: Vec<_> = found.iter().map(|field| field.shape.clone()).collect();
            self.compare(&field.shape, &shapes, &path, at);
        }
        match described.rest {
            Rest::Denied => extras.iter().for_each(|key| self.forbidden(&path_to(key), at)),
            Rest::Ignored => return,
            Rest::Values(_) | Rest::Unknown(_) => self.is_proven = false,
        }
        self.is_proven &= !is_any_open;
    }

    fn require(
        &mut self,
        field: &Field,
        replies: &[Rc<Object>],
        has_unknown: bool,
        extras: &BTreeSet<&str>,
        path: &str,
        at: Span,
    ) {
        let presence = |reply: &Rc<Object>| {
            reply
                .field(&field.name)
                .map(|own| own.presence)
                .or(is_open(reply).then_some(Presence::Unknown))
        };
        let presences: Vec<_> = replies.iter().map(presence).collect();
        self.is_proven &= !presences.contains(&Some(Presence::Unknown));
        if !presences.iter().any(|presence| matches!(presence, None | Some(Presence::Optional))) {
            return;
        }
        let is_never_there = !has_unknown && presences.iter().all(Option::is_none);
        let fault = if is_never_there { "which no reply has" } else { "which some replies lack" };
        let replied = nearest(&field.name, extras.iter().copied())
            .or(extras.iter().copied().find(|key| key.starts_with(&field.name)));
        let help = match replied {
            Some(other) => format!("the reply has `{other}`; give the two one name"),
            None if is_never_there => {
                "put it in the reply, or remove it from the description".to_owned()
            }
            None => "describe it as optional, or mark those replies as failures".to_owned(),
        };
        let elsewhere = self
            .served
            .reads
            .iter()
            .find_map(|reads| reads.answers.built_elsewhere.get(&field.name));
        let doubt = elsewhere.map(|&at| {
            Doubt::new(
                at,
                "code around the arm sets that key",
                "check it by hand, then allow `unchecked` for this action",
            )
        });
        self.is_proven &= doubt.is_none();
        let claim = self.claim(at, format!("promises `{path}` in its result, {fault}"), path);
        let misspelling = replied.map(|key| self.misspelling(path, &field.name, key));
        self.claims
            .push(claim.help(help).misspelling(misspelling).mild(!is_never_there).doubt(doubt));
    }

    /// The misspelling for a reply that has `replied` in place of `promised`, the last segment of
    /// `path`.
    fn misspelling(&self, path: &str, promised: &str, replied: &str) -> Misspelling {
        let other = format!("{}{replied}", path.strip_suffix(promised).unwrap_or_default());
        let action = &self.served.action.name;
        Misspelling {
            message: format!("`{action}` replies with `{other}`; did you mean `{path}`?"),
            other_rule: Rule::ResultShape,
            other_param: other,
        }
    }

    fn wrong_type(
        &mut self,
        described: &[JsonType],
        replied: &Shape,
        path: &str,
        at: Span,
        is_mild: bool,
    ) {
        let names = |types: &[JsonType]| {
            types.iter().map(|json| json.name()).collect::<Vec<_>>().join("` or `")
        };
        let subject = if path.is_empty() {
            "its result".to_owned()
        } else {
            format!("`{path}` in its result")
        };
        let (described, replied) =
            (names(described), names(&replied.json_types().unwrap_or_default()));
        let often = if is_mild { "at times " } else { "" };
        let claim = self.claim(
            at,
            format!("describes {subject} as `{described}`, but {often}replies with `{replied}`"),
            path,
        );
        self.claims.push(
            claim
                .help(format!("describe it as `{replied}`, or reply with `{described}`"))
                .mild(is_mild),
        );
    }

    fn forbidden(&mut self, path: &str, at: Span) {
        let claim =
            self.claim(at, format!("replies with `{path}`, which its closed result forbids"), path);
        self.claims.push(claim.help("describe it, or leave it out of the reply"));
    }

    fn claim(&self, at: Span, fault: String, path: &str) -> Claim {
        let (arm, _) = self.served.first_step();
        let claim = Claim::new(&DEFINITION, at, format!("`{}` {fault}", self.served.action.name));
        let claim = claim.see(arm, "it is answered here").steps([self.served.first_step()]);
        if path.is_empty() { claim } else { claim.param(path) }
    }
}

fn is_open(object: &Object) -> bool {
    matches!(object.rest, Rest::Unknown(_) | Rest::Values(_))
}

/// Whether a value of this shape is of one of the types, if that can be told.
fn fits(shape: &Shape, types: &[JsonType]) -> Option<bool> {
    match shape.json_types()?[..] {
        [json] if types.contains(&json) => Some(true),
        [JsonType::Integer] if types.contains(&JsonType::Number) => Some(true),
        // A number of unknown kind may well be an integer.
        [JsonType::Number] if types.contains(&JsonType::Integer) => None,
        _ => Some(false),
    }
}
