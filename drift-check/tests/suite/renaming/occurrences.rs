//! Finds the identifiers of a source file, and tells from the tokens around each what it is.
//!
//! It reads tokens and no syntax tree, because much of a case is inside macro calls. Fields,
//! variants, modules, macros and all that is inside an attribute are no occurrences.

use std::collections::HashSet;
use std::ops::Range;

use proc_macro2::{Delimiter, Group, Literal, TokenStream, TokenTree};

use super::tokens::{At, is_capitalised};

/// Words that no case defines: keywords, primitive types, and functions that are used bare.
const RESERVED: &str = "_ as async await break const continue crate dyn else enum extern false fn \
    for if impl in let loop match mod move mut pub ref return self Self static struct super trait \
    true type unsafe use where while bool char str u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 \
    isize f32 f64 main drop from_value from_str to_value";

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Namespace {
    /// Variables, free functions, types and constants.
    Free,
    /// Methods and associated functions.
    Member,
}

#[derive(Clone, Copy)]
pub enum Kind {
    Function,
    Variable,
    Type,
    Constant,
}

pub struct Occurrence {
    pub spelling: String,
    pub namespace: Namespace,
    pub range: Range<usize>,
    pub defines: Option<Kind>,
    /// Whether it is a field's name too, as in `Point { x }`.
    pub is_shorthand: bool,
    /// Whether an annotation or an import depends on this spelling.
    is_pinned: bool,
    /// The module that it is reached through, or the trait that it is a method of.
    owner: Option<String>,
}

/// What all the files of a project say about which names are the project's own.
#[derive(Default)]
pub struct Survey {
    own_traits_and_modules: HashSet<String>,
    named_in_attributes: HashSet<String>,
    found: Vec<Occurrence>,
}

/// What a pair of brackets holds.
#[derive(PartialEq)]
enum Inside {
    Code,
    /// The arguments of a macro that may take a format string.
    Formatting,
    /// The fields of a struct, in its definition, a literal or a pattern.
    Fields,
    Variants,
    Members {
        implemented: Option<String>,
    },
}

/// What the tokens since the end of the last item have said.
#[derive(Default)]
struct Header {
    /// The keyword that the next braces belong to.
    keyword: Option<String>,
    /// The trait of an `impl`.
    implemented: Option<String>,
    is_import: bool,
    /// An annotation takes the function's name for the action's.
    names_action: bool,
    is_tool: bool,
    is_param: bool,
}

impl Survey {
    /// The occurrences in `source`, in order. A file that is not Rust has none.
    pub fn read(&mut self, source: &str) -> Vec<Occurrence> {
        // `stringify!` could turn any identifier into a tool's name, and so could a macro that annotates.
        let annotates = source.contains("fn $") && source.contains("::action");
        let is_pinned = source.contains("stringify!") || annotates;
        self.walk(source.parse().unwrap_or_default(), &Inside::Code, is_pinned);
        std::mem::take(&mut self.found)
    }

    /// Whether another spelling would change the program's meaning.
    pub fn is_fixed(&self, occurrence: &Occurrence) -> bool {
        let is_own = |owner: &String| {
            self.own_traits_and_modules.contains(owner)
                || ["crate", "self", "super"].contains(&owner.as_str())
        };
        occurrence.is_pinned
            || self.named_in_attributes.contains(&occurrence.spelling)
            || !occurrence.owner.as_ref().is_none_or(is_own)
    }

    fn walk(&mut self, stream: TokenStream, inside: &Inside, is_pinned: bool) {
        let tokens: Vec<_> = stream.into_iter().collect();
        let mut header = Header::default();
        for (index, token) in tokens.iter().enumerate() {
            let at = At::new(&tokens, index);
            match token {
                TokenTree::Group(group) if at.is_attribute() => self.attribute(group, &mut header),
                TokenTree::Group(group) => self.group(group, at, &mut header, is_pinned),
                TokenTree::Ident(_) => {
                    self.note_keyword(at, &mut header);
                    let is_pinned = is_pinned
                        || header.is_import
                        || header.names_action && at.follows("fn")
                        || header.is_param && at.precedes(":");
                    self.found.extend(occurrence(at, inside, is_pinned));
                }
                TokenTree::Literal(text) if *inside == Inside::Formatting => self.captures(text),
                _ if at.is(";") || at.is("=>") => header = Header::default(),
                _ if at.is(",") => header.is_param = false,
                _ => {}
            }
        }
    }

    fn note_keyword(&mut self, at: At, header: &mut Header) {
        let word = at.text();
        match word.as_str() {
            "use" => header.is_import = true,
            "for" if header.keyword.as_deref() == Some("impl") => {
                header.implemented = Some(at.name_before_generics());
            }
            // A function pointer's type has no body.
            "fn" if at.precedes("(") => {}
            "fn" | "struct" | "enum" | "impl" | "trait" | "mod" | "if" | "while" | "match"
            | "for" => _ = header.keyword.get_or_insert(word),
            _ if at.follows("trait") || at.follows("mod") => {
                self.own_traits_and_modules.insert(word);
            }
            _ => {}
        }
    }

    fn group(&mut self, group: &Group, at: At, header: &mut Header, is_pinned: bool) {
        let is_pinned = is_pinned || header.is_import;
        let is_pattern = at.precedes("=") || at.precedes("in");
        if group.delimiter() != Delimiter::Brace {
            let inside = if at.is_formatting_call() { Inside::Formatting } else { Inside::Code };
            // Every argument of a `#[tool]` is a parameter.
            return self.walk(group.stream(), &inside, is_pinned || header.is_tool);
        }
        if is_capitalised(&at.shift(-1).text()) && (is_pattern || header.keyword.is_none()) {
            return self.walk(group.stream(), &Inside::Fields, is_pinned);
        }
        let header = std::mem::take(header);
        let inside = match header.keyword.as_deref() {
            Some("struct") => Inside::Fields,
            Some("enum") => Inside::Variants,
            Some("impl" | "trait") => Inside::Members { implemented: header.implemented },
            _ => Inside::Code,
        };
        self.walk(group.stream(), &inside, is_pinned);
    }

    /// Attributes are never edited, so whatever they refer to keeps its name.
    fn attribute(&mut self, group: &Group, header: &mut Header) {
        let tokens: Vec<_> = group.stream().into_iter().collect();
        for (index, token) in tokens.iter().enumerate() {
            let at = At::new(&tokens, index);
            match token {
                TokenTree::Group(_) if at.follows("serde") || at.follows("dispatch") => {
                    self.named_in_attributes.extend(at.quoted_words());
                }
                TokenTree::Group(inner) => self.attribute(inner, header),
                _ if at.is("action") || at.is("tool") => {
                    header.names_action |= !at.shift(1).has_key("name");
                    header.is_tool |= at.is("tool");
                }
                _ if at.is("param") => header.is_param |= !at.shift(1).has_key("skip"),
                _ if is_capitalised(&at.text()) => _ = self.named_in_attributes.insert(at.text()),
                _ => {}
            }
        }
    }

    /// The variables that a format string names, as in `"{name:?}"`.
    fn captures(&mut self, literal: &Literal) {
        let text = literal.to_string().replace("{{", "  ");
        for (brace, _) in text.match_indices('{') {
            let Some((spelling, _)) = text[brace + 1..].split_once(['}', ':']) else { continue };
            let start = literal.span().byte_range().start + brace + 1;
            self.found.push(Occurrence {
                spelling: spelling.to_owned(),
                namespace: Namespace::Free,
                range: start..start + spelling.len(),
                defines: None,
                is_shorthand: false,
                is_pinned: false,
                owner: None,
            });
        }
    }
}

fn occurrence(at: At, inside: &Inside, is_pinned: bool) -> Option<Occurrence> {
    let spelling = at.text();
    if is_never_renamed(at, inside) {
        return None;
    }
    let qualifier = at.follows("::").then(|| at.shift(-3).text());
    let (namespace, owner) = match (inside, qualifier) {
        (Inside::Members { implemented }, _) if at.follows("fn") => {
            (Namespace::Member, implemented.clone())
        }
        _ if at.follows(".") => (Namespace::Member, None),
        (_, Some(module)) if module.starts_with(char::is_lowercase) => {
            (Namespace::Free, Some(module))
        }
        (_, Some(_)) => (Namespace::Member, None),
        (_, None) => (Namespace::Free, None),
    };
    let is_shorthand = *inside == Inside::Fields && at.starts_entry() && at.ends_entry();
    Some(Occurrence {
        is_pinned,
        spelling,
        namespace,
        range: at.range(),
        defines: defined_kind(at, inside),
        is_shorthand,
        owner,
    })
}

fn is_never_renamed(at: At, inside: &Inside) -> bool {
    let is_field = *inside == Inside::Fields && at.starts_entry() && at.precedes(":")
        || at.follows(".") && !at.is_called();
    let is_variant = *inside == Inside::Variants;
    let is_module =
        at.follows("mod") || at.precedes("::") && !at.is_called() && !is_capitalised(&at.text());
    let is_macro = at.precedes("!") || at.follows("!") && at.shift(-1).follows("macro_rules");
    let is_metavariable = at.follows("$") || at.follows(":") && at.shift(-2).follows("$");
    let is_reserved = RESERVED.split_whitespace().any(|word| at.is(word));
    is_field
        || is_variant
        || is_module
        || is_macro
        || is_metavariable
        || is_reserved
        || at.follows("'")
}

fn defined_kind(at: At, inside: &Inside) -> Option<Kind> {
    match at.shift(-1).text().as_str() {
        "fn" => Some(Kind::Function),
        // Associated types and constants belong to their trait.
        "type" | "const" if matches!(inside, Inside::Members { .. }) => None,
        "struct" | "enum" | "trait" | "type" => Some(Kind::Type),
        "const" | "static" if at.precedes(":") => Some(Kind::Constant),
        // What is bare, lowercase and not called is bound somewhere, as imports are pinned.
        _ if is_capitalised(&at.text()) || at.is_called() || at.follows("::") => None,
        _ => Some(Kind::Variable),
    }
}
