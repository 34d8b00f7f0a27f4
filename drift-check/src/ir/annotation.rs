//! crewmaster's attributes in the IR. Their text stays an expression, since it may name a constant
//! that has yet to be resolved.

use crewmaster_syntax::Rule;

use super::{Expr, Type};
use crate::cfg::Cfg;
use crate::source::Span;

/// An `#[action]` attribute, with the defaults of the enclosing `#[capabilities]` and `#[dispatch]`
/// filled in.
pub struct Annotation {
    pub at: Span,
    pub cfg: Cfg,
    pub name: Expr,
    pub aliases: Vec<Expr>,
    pub namespace: Option<Expr>,
    pub msg_type: Option<Expr>,
    pub routing: Vec<Expr>,
    pub is_described: bool,
    pub input_schema: Option<Expr>,
    pub params: Vec<Param>,
    pub returns: Vec<Param>,
    pub category: Option<&'static str>,
    pub is_closed: bool,
    pub allow: Vec<Allow>,
}

pub struct Param {
    pub at: Span,
    /// A span in the annotated body, so that the parameter's type can name items declared there.
    pub scope: Span,
    /// `None` for a flattened struct, and for a `returns` that describes the whole reply.
    pub name: Option<Expr>,
    pub aliases: Vec<Expr>,
    pub shape: ParamShape,
    pub required: Option<bool>,
    pub default: Option<Expr>,
    pub min: Option<Expr>,
    pub max: Option<Expr>,
    pub values: Option<Expr>,
    pub is_described: bool,
    pub is_hidden: bool,
    pub is_compressed: bool,
    pub allow: Vec<Allow>,
}

pub enum ParamShape {
    Rust(Type),
    JsonType(&'static str),
    Schema(Expr),
    Unstated,
}

/// One entry of an `allow` list.
#[derive(Clone, Copy)]
pub struct Allow {
    pub rule: Rule,
    pub at: Span,
}

/// A `#[dispatch]` attribute, which marks a function as a dispatcher.
pub struct Mark {
    pub ignore: Vec<Expr>,
    pub envelope: Vec<Expr>,
    pub namespace: Option<Expr>,
    pub msg_type: Option<Expr>,
    pub allow: Vec<Allow>,
}
