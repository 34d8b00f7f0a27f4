//! Finds the action names in the patterns of a `match`.

use std::collections::HashSet;

use syn::{Arm, Expr, ExprPath, Lit, Member, Pat, Path};

use crate::Text;

/// One alternative of a pattern. `(Kind::Read, Some("tide"))` has the name `tide` and the qualifier
/// `Read`.
pub struct Choice {
    pub name: Option<Text>,
    pub qualifiers: Vec<String>,
}

/// The names that the arms of one `match` stand for.
pub struct MatchNames {
    /// The tuple indices and field names that lead from the matched value to the name.
    pub position: Vec<String>,
    /// The alternatives of each arm.
    pub arms: Vec<Vec<Choice>>,
}

/// The most alternatives kept for one pattern. Or-patterns in a tuple multiply.
const MOST_CHOICES: usize = 4096;

/// A part of a pattern that matches one value: a string or a constant, or else an enum variant.
#[derive(Clone)]
enum Leaf {
    Name(Text),
    Variant(String),
}

/// The leaves of one alternative, each with its path inside the pattern.
type Alternative = Vec<(Vec<String>, Leaf)>;

impl MatchNames {
    pub fn of(matched: &Expr, arms: &[Arm]) -> MatchNames {
        let arms: Vec<_> = arms.iter().map(|arm| alternatives(&arm.pat, &[])).collect();
        let position = name_position(matched, &arms);
        let choice = |leaves: Alternative| {
            let mut choice = Choice { name: None, qualifiers: Vec::new() };
            for (place, leaf) in leaves {
                match leaf {
                    Leaf::Name(name) if place == position => choice.name = Some(name),
                    Leaf::Name(text) => choice.qualifiers.push(match &*text.0 {
                        Expr::Path(constant) => last_word(&constant.path),
                        _ => text.spelling(),
                    }),
                    Leaf::Variant(variant) => choice.qualifiers.push(variant),
                }
            }
            choice
        };
        let arms = arms.into_iter().map(|arm| arm.into_iter().map(choice).collect()).collect();
        MatchNames { position, arms }
    }

    /// The distinct names of one arm, in order.
    pub fn names(&self, arm: usize) -> Vec<Text> {
        let mut seen = HashSet::new();
        let names = self.arms[arm].iter().filter_map(|choice| choice.name.clone());
        names.filter(|name| seen.insert(name.spelling())).collect()
    }
}

/// Chooses which part of the matched value is the action's name. In a tuple it is the element that
/// is called `name`, `tool` or `tool_name`. Otherwise, as in `("EXEC", "ping")`, it is the part
/// with the most distinct values, and on a tie the last.
fn name_position(matched: &Expr, arms: &[Vec<Alternative>]) -> Vec<String> {
    let mut columns: Vec<(&Vec<String>, HashSet<String>)> = Vec::new();
    for (place, leaf) in arms.iter().flatten().flatten() {
        let Leaf::Name(name) = leaf else { continue };
        match columns.iter_mut().find(|(column, _)| *column == place) {
            Some((_, names)) => _ = names.insert(name.spelling()),
            None => columns.push((place, HashSet::from([name.spelling()]))),
        }
    }
    let is_named = |place: &[String]| match (matched, place) {
        (Expr::Tuple(tuple), [index]) => index
            .parse()
            .ok()
            .and_then(|index| tuple.elems.get(index))
            .is_some_and(is_called_a_name),
        _ => false,
    };
    let best = columns.into_iter().max_by_key(|(place, names)| (is_named(place), names.len()));
    best.map(|(place, _)| place.clone()).unwrap_or_default()
}

fn is_called_a_name(value: &Expr) -> bool {
    let word = match value {
        Expr::MethodCall(call) if call.args.is_empty() => return is_called_a_name(&call.receiver),
        Expr::Field(syn::ExprField { member: Member::Named(field), .. }) => field.to_string(),
        Expr::Path(path) => last_word(&path.path),
        _ => return false,
    };
    matches!(word.as_str(), "name" | "tool" | "tool_name")
}

/// Expands the or-patterns in `pattern`, which is at the path `place`.
fn alternatives(pattern: &Pat, place: &[String]) -> Vec<Alternative> {
    let leaf = |leaf| vec![vec![(place.to_vec(), leaf)]];
    let path_leaf = |path: ExprPath| match is_constant(&path.path) {
        true => leaf(Leaf::Name(Expr::Path(path).into())),
        false => leaf(Leaf::Variant(last_word(&path.path))),
    };
    match pattern {
        Pat::Lit(literal) => match &literal.lit {
            Lit::Str(text) => leaf(Leaf::Name(Text::new(&text.value(), text.span()))),
            Lit::ByteStr(bytes) => {
                leaf(Leaf::Name(Text::new(&String::from_utf8_lossy(&bytes.value()), bytes.span())))
            }
            _ => vec![Vec::new()],
        },
        Pat::Path(path) => path_leaf(path.clone()),
        Pat::Ident(binding) => match &binding.subpat {
            Some((_, inner)) => alternatives(inner, place),
            None if binding.ident.to_string().starts_with(char::is_uppercase) => {
                path_leaf(ExprPath {
                    attrs: Vec::new(),
                    qself: None,
                    path: binding.ident.clone().into(),
                })
            }
            None => vec![Vec::new()],
        },
        Pat::Guard(guarded) => alternatives(&guarded.pat, place),
        Pat::Paren(paren) => alternatives(&paren.pat, place),
        Pat::Reference(reference) => alternatives(&reference.pat, place),
        Pat::Or(or) => or.cases.iter().flat_map(|case| alternatives(case, place)).collect(),
        // `Some("x")` and `Ok("x")` match the same name as `"x"`.
        Pat::TupleStruct(variant) if variant.elems.len() == 1 => {
            alternatives(&variant.elems[0], place)
        }
        Pat::TupleStruct(syn::PatTupleStruct { elems, .. })
        | Pat::Tuple(syn::PatTuple { elems, .. })
        | Pat::Slice(syn::PatSlice { elems, .. }) => {
            product(elems.iter().enumerate().map(|(index, part)| (index.to_string(), part)), place)
        }
        Pat::Struct(record) => {
            let fields = record.fields.iter().map(|field| match &field.member {
                Member::Named(name) => (name.to_string(), &*field.pat),
                Member::Unnamed(index) => (index.index.to_string(), &*field.pat),
            });
            product(fields, place)
        }
        _ => vec![Vec::new()],
    }
}

/// Every combination of one alternative from each part.
fn product<'a>(
    parts: impl Iterator<Item = (String, &'a Pat)>,
    place: &[String],
) -> Vec<Alternative> {
    parts.fold(vec![Vec::new()], |so_far, (step, part)| {
        let next = alternatives(part, &[place, &[step]].concat());
        let pairs = so_far
            .iter()
            .flat_map(|left| next.iter().map(move |right| [&left[..], right].concat()));
        pairs.take(MOST_CHOICES).collect()
    })
}

fn last_word(path: &Path) -> String {
    path.segments.last().map(|segment| segment.ident.to_string()).unwrap_or_default()
}

/// Whether the path names a constant, by Rust's naming convention. A macro cannot resolve it.
pub(crate) fn is_constant(path: &Path) -> bool {
    !last_word(path).contains(char::is_lowercase)
}
