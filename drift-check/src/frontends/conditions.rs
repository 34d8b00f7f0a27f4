//! Reads which names a condition or a pattern tests for.

use super::key::{Folded, folding};
use super::{Key, Label, Name};
use crate::ir::{Arm, BinaryOp, Expr, Kind, Match, Pat};
use crate::models::{self, Method, TextMethod};
use crate::resolve::{FunctionId, Program};

pub struct Test {
    pub key: Folded,
    pub labels: Vec<Label>,
    /// Whether the condition tests more than the name, as `name == "a" && is_admin` does.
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

    /// The label that a name is compared with. Unlike a pattern, a comparison may call a function
    /// for it: `name == Brew::name()`.
    fn compared_label(self, expr: &'a Expr) -> Option<Label> {
        self.label(expr).or_else(|| {
            let (Kind::Call { .. }, (_, [])) = (&expr.kind, expr.call()?) else { return None };
            let [callee] = self.program.callees(expr, self.function)[..] else { return None };
            let name = self.program.text(self.program.function(callee).ir.body.tail(), callee)?;
            Some(Label::new(Name::Text(name), expr.at))
        })
    }

    pub fn test(self, condition: &'a Expr) -> Option<Test> {
        match &condition.kind {
            Kind::Binary(BinaryOp::Equal, left, right) => self.equality(left, right),
            Kind::Binary(BinaryOp::And, left, right) => {
                let test = self.test(left).or_else(|| self.test(right))?;
                Some(Test { is_guarded: true, ..test })
            }
            Kind::Binary(BinaryOp::Or, left, right) => {
                let (mut left, right) = (self.test(left)?, self.test(right)?);
                left.labels.extend(right.labels);
                left.is_guarded |= right.is_guarded;
                (left.key == right.key).then_some(left)
            }
            Kind::Match(matched) => self.matches_macro(matched),
            Kind::Let { pattern, value: Some(value), .. } => self.if_let(pattern, value),
            _ => self.method_test(condition),
        }
    }

    /// Reads `matches!(name, "a" | "b")`, which was lowered to a `match`.
    fn matches_macro(self, matched: &'a Match) -> Option<Test> {
        let is_true =
            |arm: &&Arm| matches!(&arm.body.kind, Kind::Literal(value) if **value == true);
        let arm = matched.arms.first().filter(is_true)?;
        let labels = Some(self.pattern_labels(arm)).filter(|labels| !labels.is_empty())?;
        Some(Test { key: self.scrutinee_key(matched), labels, is_guarded: arm.guard.is_some() })
    }

    fn if_let(self, pattern: &'a Pat, value: &'a Expr) -> Option<Test> {
        let call = value.call().map(|(name, arguments)| (models::method(name), arguments));
        match (call, &value.kind) {
            (Some((Some(Method::Text(TextMethod::StripPrefix)), [key, start])), _) => {
                self.prefix(key, start)
            }
            // In `if let Some(..) = cast::<Poke>(request)`, the name comes from the type, so it
            // cannot be read.
            (_, Kind::Call { callee, .. })
                if callee.path().is_some_and(|path| !path.arguments.is_empty()) =>
            {
                let label = Label::new(Name::Unreadable, value.at);
                Some(Test { key: (Key::OTHER, None), labels: vec![label], is_guarded: true })
            }
            _ => self.one_of(value, self.values(pattern)),
        }
    }

    fn method_test(self, call: &'a Expr) -> Option<Test> {
        let (name, [receiver, argument]) = call.call()? else { return None };
        match models::method(name)? {
            Method::Equals(true) | Method::Text(TextMethod::EqualsIgnoringCase) => {
                self.equality(receiver, argument)
            }
            Method::Text(TextMethod::StartsWith) => self.prefix(receiver, argument),
            Method::Contains => {
                let names = self.program.texts(receiver, self.function)?.into_iter();
                let labels = names.map(|name| Label::new(Name::Text(name), receiver.at));
                self.one_of(argument, labels.collect())
            }
            _ => None,
        }
    }

    pub fn equality(self, left: &'a Expr, right: &'a Expr) -> Option<Test> {
        let test = |key, name| self.one_of(key, vec![self.compared_label(name)?]);
        test(left, right).or_else(|| test(right, left))
    }

    fn prefix(self, key: &'a Expr, start: &'a Expr) -> Option<Test> {
        let name = Name::Prefix(self.program.text(start, self.function)?);
        self.one_of(key, vec![Label::new(name, start.at)])
    }

    fn one_of(self, key: &'a Expr, labels: Vec<Label>) -> Option<Test> {
        let key = (!labels.is_empty()).then(|| self.key(key))??;
        Some(Test { key, labels, is_guarded: false })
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
