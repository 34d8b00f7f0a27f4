//! `cfg` predicates, compared by meaning rather than by spelling.

use std::collections::BTreeMap;
use std::fmt;

use proc_macro2::{TokenStream, TokenTree};

use crate::graph::transitive_closure;

/// Predicates are compared by trying every configuration, and each atom doubles their number.
const MOST_ATOMS: usize = 12;

#[derive(Clone, Debug, PartialEq, Eq)]
enum Predicate {
    /// `unix`, or `feature = "x"` with its value unquoted.
    Atom(String, Option<String>),
    Not(Box<Predicate>),
    All(Vec<Predicate>),
    Any(Vec<Predicate>),
}

/// The conditions under which something is compiled. The default is "always".
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Cfg(Vec<Predicate>);

/// A package's `[features]`.
pub type Features = BTreeMap<String, Vec<String>>;

impl Cfg {
    pub fn parse(predicates: impl IntoIterator<Item = TokenStream>) -> Cfg {
        Cfg(predicates.into_iter().flat_map(list).collect())
    }

    pub fn and(&self, other: &Cfg) -> Cfg {
        let mut both = self.0.clone();
        both.extend(other.0.iter().filter(|predicate| !self.0.contains(predicate)).cloned());
        Cfg(both)
    }

    pub fn any_of<'a>(options: impl IntoIterator<Item = &'a Cfg>) -> Cfg {
        Cfg(vec![Predicate::Any(
            options.into_iter().map(|option| Predicate::All(option.0.clone())).collect(),
        )])
    }

    pub fn negated(&self) -> Cfg {
        Cfg(vec![Predicate::Not(Box::new(Predicate::All(self.0.clone())))])
    }

    pub fn is_always(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether only test and doctest builds satisfy the conditions.
    pub fn is_test_only(&self) -> bool {
        let not = |name: &str| Predicate::Not(Box::new(Predicate::Atom(name.to_owned(), None)));
        !self.is_always()
            && !self.overlaps(&Cfg(vec![not("test"), not("doctest")]), &Features::new())
    }

    pub fn implies(&self, other: &Cfg, features: &Features) -> bool {
        other.0.iter().all(|predicate| self.0.contains(predicate))
            || !self.overlaps(&other.negated(), features)
    }

    /// Whether some build satisfies both sets of conditions. With too many atoms to try, the answer
    /// is yes.
    pub fn overlaps(&self, other: &Cfg, features: &Features) -> bool {
        let both = Predicate::All(self.and(other).0);
        let mut atoms = Vec::new();
        both.atoms(&mut atoms);
        atoms.len() > MOST_ATOMS
            || (0..1_usize << atoms.len()).any(|bits| {
                let holds = |atom: &Predicate| {
                    atoms
                        .iter()
                        .position(|known| *known == atom)
                        .is_some_and(|bit| bits >> bit & 1 == 1)
                };
                let is_possible = atoms.iter().filter(|on| holds(on)).all(|on| {
                    atoms.iter().all(|other| {
                        if holds(other) {
                            !on.excludes(other)
                        } else {
                            !on.enables(other, features)
                        }
                    })
                });
                is_possible && both.holds(&holds)
            })
    }
}

impl Predicate {
    fn atoms<'a>(&'a self, atoms: &mut Vec<&'a Predicate>) {
        match self {
            Predicate::Atom(..) if atoms.contains(&self) => {}
            Predicate::Atom(..) => atoms.push(self),
            Predicate::Not(inner) => inner.atoms(atoms),
            Predicate::All(parts) | Predicate::Any(parts) => {
                parts.iter().for_each(|part| part.atoms(atoms))
            }
        }
    }

    fn holds(&self, atom: &dyn Fn(&Predicate) -> bool) -> bool {
        match self {
            Predicate::Atom(..) => atom(self),
            Predicate::Not(inner) => !inner.holds(atom),
            Predicate::All(parts) => parts.iter().all(|part| part.holds(atom)),
            Predicate::Any(parts) => parts.iter().any(|part| part.holds(atom)),
        }
    }

    fn excludes(&self, other: &Predicate) -> bool {
        let (Predicate::Atom(key, value), Predicate::Atom(other_key, other_value)) = (self, other)
        else {
            return false;
        };
        let has_one_value =
            matches!(key.as_str(), "target_os" | "target_arch" | "target_env" | "target_vendor");
        has_one_value && key == other_key && value != other_value
            || key == "unix" && other_key == "windows"
    }

    fn enables(&self, other: &Predicate, features: &Features) -> bool {
        let (Some(from), Some(to)) = (self.feature(), other.feature()) else { return false };
        transitive_closure(vec![from], |feature| features.get(feature).into_iter().flatten())
            .contains(&to)
    }

    fn feature(&self) -> Option<&String> {
        match self {
            Predicate::Atom(key, name) if key == "feature" => name.as_ref(),
            _ => None,
        }
    }
}

fn list(tokens: TokenStream) -> Vec<Predicate> {
    let tokens: Vec<_> = tokens.into_iter().collect();
    let entries =
        tokens.split(|token| matches!(token, TokenTree::Punct(punct) if punct.as_char() == ','));
    let predicate = |entry: &[TokenTree]| {
        let word = entry.first()?.to_string();
        Some(match (word.as_str(), entry.last()?) {
            ("not", TokenTree::Group(group)) => {
                Predicate::Not(Box::new(list(group.stream()).pop()?))
            }
            ("all", TokenTree::Group(group)) => Predicate::All(list(group.stream())),
            ("any", TokenTree::Group(group)) => Predicate::Any(list(group.stream())),
            ("true", _) => Predicate::All(Vec::new()),
            ("false", _) => Predicate::Any(Vec::new()),
            (_, TokenTree::Literal(value)) => {
                Predicate::Atom(word, Some(value.to_string().trim_matches('"').to_owned()))
            }
            _ => Predicate::Atom(word, None),
        })
    };
    entries.filter_map(predicate).collect()
}

impl fmt::Display for Predicate {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let (word, parts) = match self {
            Predicate::Atom(key, None) => return formatter.write_str(key),
            Predicate::Atom(key, Some(value)) => return write!(formatter, "{key} = \"{value}\""),
            Predicate::Not(inner) => return write!(formatter, "not({inner})"),
            Predicate::All(parts) | Predicate::Any(parts) if parts.len() == 1 => {
                return parts[0].fmt(formatter);
            }
            Predicate::All(parts) => ("all", parts),
            Predicate::Any(parts) => ("any", parts),
        };
        write!(
            formatter,
            "{word}({})",
            parts.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ")
        )
    }
}

impl fmt::Display for Cfg {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        Predicate::All(self.0.clone()).fmt(formatter)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cfg(text: &str) -> Cfg {
        Cfg::parse([text.parse().unwrap()])
    }

    #[test]
    fn predicates_are_compared_by_meaning() {
        let features = Features::from([("full".to_owned(), vec!["steam".to_owned()])]);
        assert!(
            cfg(r#"all(unix, feature = "a")"#)
                .implies(&cfg(r#"not(any(not(feature = "a"), windows))"#), &features)
        );
        assert!(cfg(r#"feature = "full""#).implies(&cfg(r#"feature = "steam""#), &features));
        assert!(!cfg(r#"feature = "steam""#).implies(&cfg(r#"feature = "full""#), &features));
        assert!(!cfg(r#"target_os = "linux""#).overlaps(&cfg(r#"target_os = "macos""#), &features));
        assert!(cfg("all(test, unix)").is_test_only());
        assert!(!cfg(r#"any(test, feature = "mock")"#).is_test_only());
    }
}
