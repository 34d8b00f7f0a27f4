//! Parses the values of keys.

use proc_macro2::{Span, TokenStream};
use quote::ToTokens;
use serde_json::{Number, Value};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Error, Expr, ExprLit, Ident, Lit, LitStr, UnOp};

use crate::nearest::suggest;
use crate::{Allow, Rule};

/// A string literal, or a constant expression that gives a `&'static str`.
#[derive(Clone)]
pub struct Text(pub Box<Expr>);

impl Text {
    pub fn new(text: &str, span: Span) -> Text {
        Text::from(Expr::Lit(ExprLit { attrs: Vec::new(), lit: Lit::Str(LitStr::new(text, span)) }))
    }

    pub(crate) fn of(word: &Ident) -> Text {
        Text::new(&word.unraw().to_string(), word.span())
    }

    pub(crate) fn parse(expr: Expr) -> syn::Result<Text> {
        match ungroup(&expr) {
            Expr::Lit(ExprLit { lit: Lit::Str(_), .. }) => Ok(Text::from(expr)),
            Expr::Lit(_) | Expr::Array(_) => {
                Err(Error::new_spanned(expr, "expected text: write a string literal or a constant"))
            }
            _ => Ok(Text::from(expr)),
        }
    }

    pub fn literal(&self) -> Option<String> {
        match ungroup(&self.0) {
            Expr::Lit(ExprLit { lit: Lit::Str(text), .. }) => Some(text.value()),
            _ => None,
        }
    }

    /// The literal's value, or else the expression as written. Two texts with the same spelling are
    /// equal, but the reverse need not hold.
    pub fn spelling(&self) -> String {
        self.literal().unwrap_or_else(|| self.0.to_token_stream().to_string())
    }

    pub fn span(&self) -> Span {
        self.0.span()
    }
}

impl From<Expr> for Text {
    fn from(expr: Expr) -> Text {
        Text(Box::new(expr))
    }
}

impl ToTokens for Text {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        self.0.to_tokens(tokens);
    }
}

/// Any serializable expression, with its value if it consists only of literals.
#[derive(Clone)]
pub struct Json {
    pub expr: Expr,
    pub literal: Option<Value>,
}

impl Json {
    pub(crate) fn parse(expr: Expr) -> syn::Result<Json> {
        Ok(Json { literal: literal(&expr), expr })
    }
}

/// The JSON value of an expression that consists only of literals.
fn literal(expr: &Expr) -> Option<Value> {
    let number = |lit: &Lit, sign: &str| {
        let digits = match lit {
            Lit::Int(int) => int.base10_digits().to_owned(),
            // Rust allows `1.`, and JSON does not.
            Lit::Float(float) => format!("{:?}", float.base10_parse::<f64>().ok()?),
            _ => return None,
        };
        format!("{sign}{digits}").parse::<Number>().ok().map(Value::Number)
    };
    match ungroup(expr) {
        Expr::Lit(ExprLit { lit, .. }) => match lit {
            Lit::Str(text) => Some(text.value().into()),
            Lit::Char(letter) => Some(letter.value().to_string().into()),
            Lit::Bool(flag) => Some(flag.value.into()),
            _ => number(lit, ""),
        },
        Expr::Unary(unary) => match (unary.op, ungroup(&unary.expr)) {
            (UnOp::Neg(_), Expr::Lit(ExprLit { lit, .. })) => number(lit, "-"),
            _ => None,
        },
        Expr::Array(array) => array.elems.iter().map(literal).collect(),
        Expr::Path(path) if path.path.is_ident("None") => Some(Value::Null),
        _ => None,
    }
}

/// Looks through the invisible group that `macro_rules!` puts around a fragment.
pub(crate) fn ungroup(expr: &Expr) -> &Expr {
    match expr {
        Expr::Group(group) => ungroup(&group.expr),
        _ => expr,
    }
}

/// Parses a string literal that must be one of `choices`. `what` names it in errors.
pub(crate) fn choice(
    expr: &Expr,
    what: &str,
    choices: &[&'static str],
) -> syn::Result<&'static str> {
    let Some(Value::String(word)) = literal(expr) else {
        let message =
            format!("write the {what} as a string literal: \"{}\"", choices.join("\", \""));
        return Err(Error::new_spanned(expr, message));
    };
    choices.iter().copied().find(|choice| *choice == word).ok_or_else(|| {
        Error::new_spanned(expr, format!("unknown {what} `{word}`; {}", suggest(&word, choices)))
    })
}

/// Parses the name of a drift-check rule, quoted or not, with `-` or `_`.
pub(crate) fn rule(expr: Expr) -> syn::Result<Allow> {
    match Rule::named(&Text::from(expr.clone()).spelling()) {
        Ok(rule) => Ok(Allow { rule, span: expr.span() }),
        Err(complaint) => Err(Error::new_spanned(expr, complaint)),
    }
}

/// Parses a non-negative integer or a constant.
pub(crate) fn count(expr: Expr) -> syn::Result<Expr> {
    match literal(&expr) {
        Some(value) if !value.is_u64() => {
            Err(Error::new_spanned(expr, "expected a whole number that is not negative"))
        }
        _ => Ok(expr),
    }
}

/// Parses text that holds a JSON Schema. A literal is checked now, and a constant at run time.
pub(crate) fn schema(expr: Expr) -> syn::Result<Text> {
    let text = Text::parse(expr)?;
    let example = r##"write an object, such as r#"{"type": "object"}"#"##;
    let message = match text.literal().map(|json| serde_json::from_str(&json)) {
        None | Some(Ok(Value::Object(_))) => return Ok(text),
        Some(Ok(_)) => format!("this JSON is not a schema; {example}"),
        Some(Err(error)) => format!("this schema is not JSON ({error}); {example}"),
    };
    Err(Error::new_spanned(text, message))
}
