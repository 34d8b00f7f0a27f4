//! Fills in the template of the rule that matched.

use std::collections::HashMap;

use super::Budget;
use super::definition::{Part, Repetition};
use super::matcher::Binding;
use super::token::{self, Leaf, Origin, Token};

/// What each variable stands for, in the current round of each repetition.
pub type Variables<'b> = HashMap<&'b str, &'b Binding>;

pub struct Transcriber<'a> {
    /// What `$crate` becomes.
    pub krate: &'a str,
    /// Gives a token of the definition its origin in this expansion.
    pub relocate: &'a mut dyn FnMut(Origin) -> Origin,
    pub budget: &'a Budget,
}

impl Transcriber<'_> {
    pub fn parts(&mut self, parts: &[Part], variables: &Variables) -> Option<Vec<Token>> {
        let mut out = Vec::new();
        for part in parts {
            self.budget.spend(1)?;
            match part {
                Part::Leaf(leaf, origin) => out.push(self.leaf(leaf.clone(), *origin)?),
                Part::Group(delimiter, inside, origin) => {
                    let inside = self.parts(inside, variables)?;
                    out.push(Token::Group(*delimiter, inside, (self.relocate)(*origin)));
                }
                Part::Variable { name, origin, .. } => {
                    out.extend(self.variable(name, *origin, variables)?);
                }
                Part::Repetition(repetition) => out.extend(self.rounds(repetition, variables)?),
            }
        }
        Some(out)
    }

    fn leaf(&mut self, leaf: Leaf, origin: Origin) -> Option<Token> {
        self.budget.spend(leaf.cost())?;
        Some(Token::Leaf(leaf, (self.relocate)(origin)))
    }

    fn variable(
        &mut self,
        name: &str,
        origin: Origin,
        variables: &Variables,
    ) -> Option<Vec<Token>> {
        let leaves = match variables.get(name) {
            Some(Binding::Fragment(tokens)) => {
                self.budget.spend(token::cost(tokens))?;
                return Some(tokens.clone());
            }
            Some(Binding::Rounds(_)) => return None,
            None if name == "crate" => vec![Leaf::Ident(self.krate.to_owned())],
            // An unbound `$name` is kept, as it belongs to a macro that this one defines.
            None => vec![Leaf::Punct("$".to_owned()), Leaf::Ident(name.to_owned())],
        };
        leaves.into_iter().map(|leaf| self.leaf(leaf, origin)).collect()
    }

    fn rounds(&mut self, repetition: &Repetition, variables: &Variables) -> Option<Vec<Token>> {
        let repeating = |name: &String| match variables.get_key_value(name.as_str())? {
            (&name, &Binding::Rounds(rounds)) => Some((name, rounds)),
            (_, Binding::Fragment(_)) => None,
        };
        let columns: Vec<_> = repetition.variables.iter().filter_map(repeating).collect();
        let rounds = columns.first()?.1.len();
        if columns.iter().any(|(_, column)| column.len() != rounds) {
            return None;
        }
        let (mut current, mut out) = (variables.clone(), Vec::new());
        for round in 0..rounds {
            if let Some((separator, origin)) = repetition.separator.as_ref().filter(|_| round > 0) {
                out.push(self.leaf(separator.clone(), *origin)?);
            }
            current.extend(columns.iter().map(|(name, column)| (*name, &column[round])));
            out.extend(self.parts(&repetition.parts, &current)?);
        }
        Some(out)
    }
}
