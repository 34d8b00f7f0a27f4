//! The attributes of other crates, such as rmcp's `#[tool(name = "..")]`.

use super::Expr;
use crate::source::Span;

/// An attribute, or one of its arguments. The two have the same grammar, so they share a type.
pub struct Attribute {
    /// Empty for an argument that is a bare value, as in `#[route("/")]`.
    pub path: Vec<String>,
    pub at: Span,
    /// The value in `name = value`.
    pub value: Option<Expr>,
    /// The arguments in `name(..)`.
    pub arguments: Vec<Attribute>,
}

impl Attribute {
    /// The last segment of the path.
    pub fn name(&self) -> &str {
        self.path.last().map_or("", String::as_str)
    }

    pub fn argument(&self, name: &str) -> Option<&Attribute> {
        self.arguments.iter().find(|argument| argument.name() == name)
    }

    /// The value of the argument `name = value`.
    pub fn value_of(&self, name: &str) -> Option<&Expr> {
        self.argument(name)?.value.as_ref()
    }
}
