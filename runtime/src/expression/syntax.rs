//! The syntax tree of an expression.
//!
//! A run of operators such as `a + b + c` is one node with a list, so only real nesting makes the
//! tree deep, and the limit on nesting bounds the recursion.

use num_bigint::BigInt;

use super::builtins::Builtin;
use super::operator::{Comparison, Operator};

pub(super) enum Expr {
    None,
    Bool(bool),
    Int(BigInt),
    Float(f64),
    Str(String),
    /// A parameter, by its position among the arguments.
    Param(usize),
    List(Vec<Expr>),
    Tuple(Vec<Expr>),
    Set(Vec<Expr>),
    /// Keys and values, alternating.
    Dict(Vec<Expr>),
    Negate(Box<Expr>),
    Not(Box<Expr>),
    And(Vec<Expr>),
    Or(Vec<Expr>),
    Arithmetic(Box<Expr>, Vec<(Operator, Expr)>),
    Compare(Box<Expr>, Vec<(Comparison, Expr)>),
    /// The condition, then the two branches.
    If(Box<[Expr; 3]>),
    Subscripts(Box<Expr>, Vec<Subscript>),
    Call(Builtin, Vec<Expr>),
}

pub(super) enum Subscript {
    Index(Expr),
    /// Start, stop and step.
    Slice(Box<[Expr; 3]>),
}
