//! Lowers the `select!` of tokio and of futures to a chain of `if let`.

use syn::parse::{Parse, ParseStream};
use syn::{Ident, Macro, Token};

use super::Lower;
use super::own_macros::sequence;
use crate::ir::{BinaryOp, Expr, Kind};

/// The most branches that are lowered, which is tokio's own limit. It bounds recursion, as each
/// branch nests the next.
const MOST_BRANCHES: usize = 64;

/// `pattern = future, if precondition => handler`, or `else => handler`.
struct Branch {
    awaited: Option<(syn::Pat, syn::Expr)>,
    precondition: Option<syn::Expr>,
    arrow: Token![=>],
    handler: syn::Expr,
}

impl Parse for Branch {
    fn parse(input: ParseStream) -> syn::Result<Branch> {
        let (mut awaited, mut precondition) = (None, None);
        if input.peek2(Token![=>]) {
            input.parse::<proc_macro2::TokenTree>()?;
        } else {
            let pattern = syn::Pat::parse_multi_with_leading_vert(input)?;
            input.parse::<Token![=]>()?;
            awaited = Some((pattern, input.parse()?));
        }
        if input.parse::<Option<Token![,]>>()?.is_some() {
            input.parse::<Token![if]>()?;
            precondition = Some(input.parse()?);
        }
        let arrow = input.parse()?;
        let handler = syn::Expr::parse_with_earlier_boundary_rule(input)?;
        input.parse::<Option<Token![,]>>()?;
        Ok(Branch { awaited, precondition, arrow, handler })
    }
}

fn branches(input: ParseStream) -> syn::Result<Vec<Branch>> {
    // Skip a leading `biased;`.
    if input.peek(Ident) && input.peek2(Token![;]) {
        input.parse::<Ident>()?;
        input.parse::<Token![;]>()?;
    }
    sequence(input)
}

impl Lower<'_> {
    pub(super) fn select(&mut self, call: &Macro) -> Option<Expr> {
        let branches = call.parse_body_with(branches).ok()?;
        (branches.len() <= MOST_BRANCHES).then(|| self.select_among(&branches))?
    }

    fn select_among(&mut self, branches: &[Branch]) -> Option<Expr> {
        let (branch, others) = branches.split_first()?;
        let at = self.span(branch.arrow.spans[0]);
        let boxed = |kind| Box::new(Expr { kind, at });
        // The condition has an unknown part because any future may finish first, even after a
        // branch whose pattern matches everything.
        let mut condition = boxed(Kind::Other(self.exprs(&branch.precondition)));
        let (condition, then) = self.scoped(|this| {
            if let Some((pattern, future)) = &branch.awaited {
                let value = Some(Box::new(this.expr(future)));
                let pattern = Box::new(this.pattern(pattern));
                let matched = boxed(Kind::Let { pattern, value, otherwise: None });
                condition = boxed(Kind::Binary(BinaryOp::And, matched, condition));
            }
            (condition, Box::new(this.expr(&branch.handler)))
        });
        let otherwise = self.select_among(others).map(Box::new);
        Some(Expr { kind: Kind::If { condition, then, otherwise }, at })
    }
}
