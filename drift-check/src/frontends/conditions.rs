//! The names that a condition or a pattern tests for.

use super::key::{Folded, folding};
use super::{Key, Label, Name};
use crate::ir::{Arm, BinaryOp, Expr, Kind, Match, Pat};
use crate::resolve::{FunctionId, Program};

pub struct Test {
    pub key: Folded,
    pub labels: Vec<Label>,
    /// Whether the condition needs more than the name.
    pub is_guarded: bool,
}

#[derive(Clone, Copy)]
pub struct Reader<'p, 'a> {
    pub program: &'p Program<'a>,
    pub function: FunctionId,
}

impl<'a> Reader<'_, 'a> {
    pub fn key(self, expr: &'a Expr) -> Option<Folded> {
        Key::of(self.program, expr, self.function)
    }

    /// The part of the scrutinee that holds the name.
    pub fn scrutinee_key(self, matched: &'a Match) -> Folded {
        let (mut part, mut position) = (&matched.scrutinee, &matched.position[..]);
        while let (Kind::Tuple(parts), [index, rest @ ..]) = (&part.kind, position) {
            let Some(inner) = index.parse().ok().and_then(|index: usize| parts.get(index)) else {
                break;
            };
            (part, position) = (inner, rest);
        }
        self.key(part).map_or((Key::OTHER, folding(part)), |(key, case)| (key.then(position), case))
    }

    pub fn pattern_labels(self, arm: &'a Arm) -> Vec<Label> {
        let label = |choice: &'a crate::ir::Choice| {
            Some(Label {
                qualifiers: choice.qualifiers.clone(),
                ..self.label(choice.name.as_ref()?)?
            })
        };
        arm.choices.iter().filter_map(label).collect()
    }

    pub fn label(self, expr: &'a Expr) -> Option<Label> {
        let expr = if let Some(("Some", [inner])) = expr.call() { inner } else { expr };
        let is_variable_or_variant =
            expr.path().is_some_and(|path| path.last().contains(char::is_lowercase));
        let name =
            if is_variable_or_variant { None } else { Name::of(self.program, expr, self.function) };
        Some(Label::new(name?, expr.at))
    }

    pub fn test(self, condition: &'a Expr) -> Option<Test> {
        let exact = |key, labels| Some(Test { key: self.key(key)?, labels, is_guarded: false });
        let prefix = |key, prefix: &'a Expr| {
            let name = Name::Prefix(self.program.text(prefix, self.function)?);
            exact(key, vec![Label::new(name, prefix.at)])
        };
        let equal = |a, b| {
            self.label(b)
                .and_then(|label| exact(a, vec![label]))
                .or_else(|| self.label(a).and_then(|label| exact(b, vec![label])))
        };
        match &condition.kind {
            Kind::Binary(BinaryOp::Equal, left, right) => equal(left, right),
            Kind::Binary(BinaryOp::And, left, right) => self
                .test(left)
                .or_else(|| self.test(right))
                .map(|test| Test { is_guarded: true, ..test }),
            Kind::Binary(BinaryOp::Or, left, right) => {
                let (mut left, right) = (self.test(left)?, self.test(right)?);
                left.labels.extend(right.labels);
                left.is_guarded |= right.is_guarded;
                (left.key == right.key).then_some(left)
            }
            // `matches!(name, "a" | "b")`
            Kind::Match(matched) => {
                let arm = matched.arms.first().filter(
                    |arm| matches!(&arm.body.kind, Kind::Literal(value) if **value == true),
                )?;
                let labels = Some(self.pattern_labels(arm)).filter(|labels| !labels.is_empty())?;
                Some(Test {
                    key: self.scrutinee_key(matched),
                    labels,
                    is_guarded: arm.guard.is_some(),
                })
            }
            Kind::Let { pattern, value: Some(value), .. } => match (value.call(), &value.kind) {
                (Some(("strip_prefix", [key, start])), _) => prefix(key, start),
                // `cast::<Poke>(request)` takes its name from the type.
                (_, Kind::Call { callee, .. })
                    if callee.path().is_some_and(|path| !path.arguments.is_empty()) =>
                {
                    let label = Label::new(Name::Unreadable, value.at);
                    Some(Test { key: (Key::OTHER, None), labels: vec![label], is_guarded: true })
                }
                _ => exact(value, Some(self.values(pattern)).filter(|labels| !labels.is_empty())?),
            },
            _ => match condition.call()? {
                ("eq" | "eq_ignore_ascii_case", [left, right]) => equal(left, right),
                ("starts_with", [key, start]) => prefix(key, start),
                ("contains", [list, key]) => {
                    let label = |name| Label::new(Name::Text(name), list.at);
                    exact(
                        key,
                        self.program.texts(list, self.function)?.into_iter().map(label).collect(),
                    )
                }
                _ => None,
            },
        }
    }

    fn values(self, pattern: &'a Pat) -> Vec<Label> {
        match pattern {
            Pat::Value(value) => self.label(value).into_iter().collect(),
            Pat::Or(cases) => cases.iter().flat_map(|case| self.values(case)).collect(),
            Pat::Fields { fields, .. } if fields.len() == 1 => self.values(&fields[0].1),
            _ => Vec::new(),
        }
    }
}
