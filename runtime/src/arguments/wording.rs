//! Describes what a schema expects, in words that let a model correct itself.

use serde_json::Value;

use super::outline::{Id, Node, Outline};
use crate::nearest::nearest;

/// Each constraint's keyword, and the words before and after its value.
const CONSTRAINTS: [(&str, &str, &str); 10] = [
    ("minimum", "at least ", ""),
    ("exclusiveMinimum", "over ", ""),
    ("maximum", "at most ", ""),
    ("exclusiveMaximum", "under ", ""),
    ("multipleOf", "a multiple of ", ""),
    ("minLength", "at least ", " characters"),
    ("maxLength", "at most ", " characters"),
    ("pattern", "matching ", ""),
    ("minItems", "at least ", " items"),
    ("maxItems", "at most ", " items"),
];
/// How many subschemas one description may visit. A recursive schema would otherwise never end.
const MOST_DESCRIBED: usize = 100;

/// Whether `expected` says what this keyword demands.
pub(super) fn is_described(keyword: &str) -> bool {
    matches!(keyword, "type" | "enum" | "const")
        || CONSTRAINTS.iter().any(|(own, ..)| *own == keyword)
}

/// Describes what a subschema accepts, such as `an integer (at least 0, at most 255)`.
pub(super) fn expected(outline: &Outline, id: Id) -> String {
    Wording { outline, left: MOST_DESCRIBED }.describe(id)
}

struct Wording<'a> {
    outline: &'a Outline,
    left: usize,
}

impl Wording<'_> {
    fn describe(&mut self, id: Id) -> String {
        let Some(left) = self.left.checked_sub(1) else { return "…".to_owned() };
        self.left = left;
        let outline = self.outline;
        let node = &outline[id];
        if let Some(union) = node.unions.first() {
            let options: Vec<_> = union.options.iter().map(|&id| self.describe(id)).collect();
            return options.join(", or ");
        }
        let types: Vec<_> = node.types.iter().map(|name| with_article(name)).collect();
        match (types.join(" or "), self.details(node).join(", "), node.parts.first()) {
            (types, details, part) if types.is_empty() && details.is_empty() => {
                part.map_or_else(|| "a value".to_owned(), |&part| self.describe(part))
            }
            (types, details, _) if types.is_empty() || details.is_empty() => types + &details,
            (types, details, _) => format!("{types} ({details})"),
        }
    }

    fn details(&mut self, node: &Node) -> Vec<String> {
        let outline = self.outline;
        let constraint = |(keyword, before, after): &(&str, &str, &str)| {
            Some(format!("{before}{}{after}", node.own.get(keyword)?))
        };
        let mut details: Vec<_> = CONSTRAINTS.iter().filter_map(constraint).collect();
        details.extend(node.own.get("enum").map(|values| format!("one of {values}")));
        details.extend(node.own.get("const").map(|only| format!("exactly {only}")));
        if let Some(items) = node.items.filter(|&items| !outline[items].types.is_empty()) {
            details.push(format!("each item {}", self.describe(items)));
        }
        for name in &node.required {
            let tag = node.properties.get(name).and_then(|&id| outline[id].own.get("const"));
            details.push(match tag {
                Some(tag) => format!("with `{name}` = {tag}"),
                None => format!("with `{name}`"),
            });
        }
        details
    }
}

fn with_article(json_type: &str) -> String {
    match json_type {
        "null" => json_type.to_owned(),
        "integer" | "array" | "object" => format!("an {json_type}"),
        _ => format!("a {json_type}"),
    }
}

/// The message for a key that none of the nodes describes.
pub(super) fn unknown(key: &str, nodes: &[&Node]) -> String {
    let known = nodes.iter().flat_map(|node| node.properties.keys());
    let known: Vec<_> = known.map(String::as_str).collect();
    let patterns = nodes.iter().flat_map(|node| &node.patterns);
    let patterns: Vec<_> = patterns.map(|pattern| pattern.text.as_str()).collect();
    match (nearest(key, known.iter().copied()).first(), &known[..], &patterns[..]) {
        (Some(near), ..) => meant(near),
        (_, [], []) => "is unknown; nothing is accepted here".to_owned(),
        (_, [], _) => format!("is unknown; a key has to match {}", Value::from(patterns)),
        _ => format!("is unknown; the known names are `{}`", known.join("`, `")),
    }
}

/// The message for an unknown key that is probably a misspelling of `name`.
pub(super) fn meant(name: &str) -> String {
    format!("is unknown; did you mean `{name}`?")
}
