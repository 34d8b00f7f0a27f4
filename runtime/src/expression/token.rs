//! The tokens that the lexer gives the parser.

use num_bigint::BigInt;

pub(super) enum Token<'a> {
    Int(BigInt),
    Float(f64),
    Str(String),
    Name(&'a str),
    /// A keyword, an operator or a bracket.
    Symbol(&'a str),
}
