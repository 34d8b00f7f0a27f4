//! Parses the rules of a `macro_rules!` definition.

use proc_macro2::{Delimiter, TokenStream};
use syn::buffer::TokenBuffer;

use super::token::{Leaf, Locate, Origin, Token};

pub struct Definition {
    pub name: String,
    /// The crate that `$crate` means.
    pub krate: usize,
    /// The rules. Empty if they cannot be parsed or depend on a `cfg`, so that no call matches.
    pub rules: Vec<Rule>,
    /// Whether the definition is under a `cfg`.
    pub is_conditional: bool,
    /// How many local variables are in scope where the macro is defined.
    pub visible_locals: usize,
}

pub struct Rule {
    pub matcher: Vec<Part>,
    pub template: Vec<Part>,
}

pub enum Part {
    Leaf(Leaf, Origin),
    Group(Delimiter, Vec<Part>, Origin),
    /// `$name`, or in a matcher `$name:fragment`.
    Variable {
        name: String,
        fragment: String,
        origin: Origin,
    },
    Repetition(Repetition),
}

pub struct Repetition {
    pub parts: Vec<Part>,
    pub separator: Option<(Leaf, Origin)>,
    pub times: Times,
    /// The variables in `parts`, at any depth, in order.
    pub variables: Vec<String>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Times {
    Any,
    AtLeastOnce,
    AtMostOnce,
}

#[derive(Clone, Copy, PartialEq)]
enum Side {
    Matcher,
    Template,
}

impl Definition {
    pub fn new(name: String, krate: usize, body: TokenStream, locate: Locate) -> Definition {
        let tokens = Token::read_all(TokenBuffer::new2(body).begin(), locate);
        let written = tokens.split(|token| token.is_punct(";")).filter(|rule| !rule.is_empty());
        let rules = written.map(rule).collect::<Option<_>>().unwrap_or_default();
        Definition { name, krate, rules, is_conditional: false, visible_locals: 0 }
    }

    /// A definition without rules, for a name that has several when we cannot tell which one a call
    /// means.
    pub fn ambiguous(&self) -> Definition {
        Definition { name: self.name.clone(), rules: Vec::new(), ..*self }
    }

    /// Every identifier in the macro's templates.
    pub fn words(&self) -> Vec<&str> {
        let mut words = Vec::new();
        let mut pending: Vec<_> = self.rules.iter().flat_map(|rule| &rule.template).collect();
        while let Some(part) = pending.pop() {
            match part {
                Part::Leaf(Leaf::Ident(word), _) => words.push(word.as_str()),
                Part::Group(_, parts, _) | Part::Repetition(Repetition { parts, .. }) => {
                    pending.extend(parts);
                }
                Part::Leaf(..) | Part::Variable { .. } => {}
            }
        }
        words
    }
}

fn rule(tokens: &[Token]) -> Option<Rule> {
    let [Token::Group(_, matcher, _), _arrow, Token::Group(_, template, _)] = tokens else {
        return None;
    };
    Some(Rule {
        matcher: parts(matcher, Side::Matcher)?,
        template: parts(template, Side::Template)?,
    })
}

fn parts(mut tokens: &[Token], side: Side) -> Option<Vec<Part>> {
    let mut all = Vec::new();
    while !tokens.is_empty() {
        let (next, rest) = part(tokens, side)?;
        all.push(next);
        tokens = rest;
    }
    Some(all)
}

fn part(tokens: &[Token], side: Side) -> Option<(Part, &[Token])> {
    match tokens {
        [dollar, Token::Leaf(Leaf::Ident(name), origin), rest @ ..] if dollar.is_punct("$") => {
            let (fragment, rest) = match (side, rest) {
                (Side::Template, _) => (String::new(), rest),
                (Side::Matcher, [_colon, Token::Leaf(Leaf::Ident(fragment), _), rest @ ..]) => {
                    (fragment.clone(), rest)
                }
                (Side::Matcher, _) => return None,
            };
            Some((Part::Variable { name: name.clone(), fragment, origin: *origin }, rest))
        }
        [dollar, Token::Group(Delimiter::Parenthesis, inside, _), rest @ ..]
            if dollar.is_punct("$") =>
        {
            repetition(parts(inside, side)?, rest)
        }
        [Token::Group(delimiter, inside, origin), rest @ ..] => {
            Some((Part::Group(*delimiter, parts(inside, side)?, *origin), rest))
        }
        [Token::Leaf(leaf, origin), rest @ ..] => Some((Part::Leaf(leaf.clone(), *origin), rest)),
        [] => None,
    }
}

/// Reads the separator and the operator that follow `$(parts)`.
fn repetition(parts: Vec<Part>, tokens: &[Token]) -> Option<(Part, &[Token])> {
    let (separator, operator, rest) = match tokens {
        [operator, rest @ ..] if times(operator).is_some() => (None, operator, rest),
        [Token::Leaf(leaf, origin), operator, rest @ ..] => {
            (Some((leaf.clone(), *origin)), operator, rest)
        }
        _ => return None,
    };
    let repetition =
        Repetition { variables: variables(&parts), parts, separator, times: times(operator)? };
    Some((Part::Repetition(repetition), rest))
}

fn times(operator: &Token) -> Option<Times> {
    let all = [("*", Times::Any), ("+", Times::AtLeastOnce), ("?", Times::AtMostOnce)];
    all.into_iter().find(|(punct, _)| operator.is_punct(punct)).map(|(_, times)| times)
}

fn variables(parts: &[Part]) -> Vec<String> {
    let within = |part: &Part| match part {
        Part::Leaf(..) => Vec::new(),
        Part::Group(_, inside, _) => variables(inside),
        Part::Variable { name, .. } => vec![name.clone()],
        Part::Repetition(repetition) => repetition.variables.clone(),
    };
    parts.iter().flat_map(within).collect()
}
