//! The rules about parameters. Each is given one action at a time, with what its routes read, and then
//! each object and list inside its parameters in the same way.

pub mod param_bounds;
pub mod param_default;
pub mod param_required;
pub mod param_type;
pub mod param_values;
pub mod undeclared_param;
pub mod unlisted_value;
pub mod unread_param;

use std::collections::HashSet;

use super::served::{self, Served};
use crate::contracts::{Declared, DeclaredParam, ITEMS, Read, Reads, Wiring};
use crate::spelling::Change;
use crate::verdict::{Claim, Verdict};

/// What the rules look at: the arguments of an action, or an object or a list inside them.
pub struct Subject<'s, 'a> {
    served: &'s Served<'s, 'a>,
    /// Where the subject lies, as in `filter` or `lines[]`. Empty for the arguments themselves.
    path: String,
    declared: &'s Declared,
    /// What each of the action's routes reads from the subject.
    reads: Vec<&'s Reads>,
}

/// The keys that concern a whole dispatcher.
#[derive(Default)]
pub struct Shared<'s> {
    /// The keys that no action has to declare.
    exempt: HashSet<String>,
    /// The keys that any of the dispatcher's actions declares.
    declared: HashSet<&'s str>,
}

/// A rule that compares one described parameter with its reads, of which there is at least one.
type Comparison = fn(&Subject, &DeclaredParam, &[&Read]) -> Option<Claim>;

const COMPARISONS: &[Comparison] = &[
    param_type::check,
    param_values::check,
    param_required::check,
    param_default::check,
    param_bounds::check,
    unlisted_value::check,
];

pub fn check(wiring: &Wiring, verdict: &mut Verdict) {
    for group in served::by_dispatcher(wiring) {
        let declared = group
            .iter()
            .flat_map(|served| &served.action.declared.params)
            .flat_map(DeclaredParam::names);
        let exempt = group
            .first()
            .and_then(|served| served.dispatcher)
            .map(|dispatcher| wiring.envelope(dispatcher));
        let mut shared = Shared {
            exempt: exempt.unwrap_or_default(),
            declared: declared.map(String::as_str).collect(),
        };
        verdict.extend(undeclared_param::check_common(&group, &mut shared));
        for served in &group {
            let subject = Subject {
                served,
                path: String::new(),
                declared: &served.action.declared,
                reads: served.reads.clone(),
            };
            let mut claims = unread_param::check(&subject);
            subject.compare(&shared, &mut claims);
            for param in &subject.declared.params {
                verdict.record_param(served.action, &param.name, subject.is_proven(param));
            }
            verdict.extend(claims.into_iter().map(|claim| served.about(claim)));
        }
    }
}

impl<'s, 'a> Subject<'s, 'a> {
    fn compare(&self, shared: &Shared, claims: &mut Vec<Claim>) {
        claims.extend(undeclared_param::check(self, shared));
        for param in &self.declared.params {
            let reads: Vec<_> = self.reads_of(param).collect();
            let Some(first) = reads.first() else { continue };
            let found = COMPARISONS.iter().filter_map(|check| check(self, param, &reads));
            claims.extend(found.map(|claim| {
                self.with_steps(claim, first).param(&self.path_to(&param.name)).allow(&param.allow)
            }));
            self.inside(param, |inner| {
                claims.extend(unread_param::check(inner));
                inner.compare(&Shared::default(), claims);
            });
        }
    }

    /// Calls `look` on what is inside a parameter, if fields or items are described for it and
    /// every route reads it.
    fn inside<T>(&self, param: &DeclaredParam, look: impl FnOnce(&Subject) -> T) -> Option<T> {
        let reads = self
            .reads
            .iter()
            .map(|reads| reads.get(&param.name)?.inside.as_deref())
            .collect::<Option<_>>()?;
        Some(look(&Subject {
            served: self.served,
            path: self.path_to(&param.name),
            declared: &param.inside()?,
            reads,
        }))
    }

    /// Whether a parameter, and every field inside it, was compared to a definite answer.
    fn is_proven(&self, param: &DeclaredParam) -> bool {
        let mut reads = self.reads_of(param).peekable();
        if reads.peek().is_none() {
            return self.reads.iter().any(|reads| reads.is_by_name)
                && unread_param::doubt(self, true).is_none();
        }
        let is_inside_proven = |inner: &Subject| {
            inner.declared.params.iter().all(|field| {
                let is_plain_item = field.name == ITEMS && !field.has_fields();
                is_plain_item && inner.reads_of(field).next().is_none() || inner.is_proven(field)
            })
        };
        reads.all(|read| !read.is_unprobed)
            && self
                .inside(param, is_inside_proven)
                .unwrap_or(!param.has_fields() || self.is_ignored(param))
    }

    fn is_nested(&self) -> bool {
        !self.path.is_empty()
    }

    /// The change, if it can be made: the parameter must be an annotation's own, and not a field
    /// inside one.
    fn if_annotated(&self, change: Option<Change>) -> Vec<Change> {
        let is_annotated = self.served.action.annotation.is_some() && !self.is_nested();
        Vec::from_iter(change.filter(|_| is_annotated))
    }

    fn path_to(&self, key: &str) -> String {
        let separator = if self.is_nested() && key != ITEMS { "." } else { "" };
        format!("{}{separator}{key}", self.path)
    }

    fn reads_of(&self, param: &DeclaredParam) -> impl Iterator<Item = &'s Read> {
        self.reads.iter().flat_map(|reads| param.names().filter_map(|name| reads.get(name)))
    }

    /// Whether no route uses the parameter under its own name. Reading an alias is not enough,
    /// since a model sends the advertised name.
    fn is_ignored(&self, param: &DeclaredParam) -> bool {
        self.reads
            .iter()
            .all(|reads| reads.get(&param.name).is_none_or(|read| read.ignored.is_some()))
    }

    fn unread(&self) -> impl Iterator<Item = &'s DeclaredParam> {
        self.declared.params.iter().filter(|param| param.name != ITEMS && self.is_ignored(param))
    }

    /// Gives a claim the steps from the arm to the read.
    fn with_steps(&self, claim: Claim, read: &Read) -> Claim {
        claim.steps([self.served.first_step()]).steps(read.steps.iter().cloned())
    }

    /// The start of a message, such as "`paint` describes `hue`".
    fn says(&self, verb: &str, param: &DeclaredParam) -> String {
        format!("`{}` {verb} `{}`", self.served.action.name, self.path_to(&param.name))
    }
}

/// The values as a list in prose. `None` if there are none.
fn quoted<'v>(values: impl IntoIterator<Item = &'v String>) -> Option<String> {
    let values: Vec<_> = values.into_iter().map(|value| format!("`{value}`")).collect();
    (!values.is_empty()).then(|| values.join(", "))
}
