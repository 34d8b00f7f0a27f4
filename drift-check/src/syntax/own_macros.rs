//! Defines and expands the `macro_rules!` macros whose source is among the crates that we read.

use std::mem;
use std::sync::Arc;

use syn::parse::ParseStream;
use syn::{Ident, Macro, Token};

use super::Lower;
use super::expand::{Call, Definition};
use super::item::name;
use crate::cfg::Cfg;
use crate::ir::{Expr, Kind};

/// Parses as many of `T` as there are.
pub(super) fn sequence<T: syn::parse::Parse>(input: ParseStream) -> syn::Result<Vec<T>> {
    let mut all = Vec::new();
    while !input.is_empty() {
        all.push(input.parse()?);
    }
    Ok(all)
}

/// Parses an expression and an optional semicolon, which rustc allows at the end of a macro in
/// expression position.
fn lone_expression(input: ParseStream) -> syn::Result<syn::Expr> {
    let expr = input.parse()?;
    input.parse::<Option<Token![;]>>()?;
    Ok(expr)
}

impl Lower<'_> {
    /// Runs `lower` on code that only builds with `cfg` have. A macro defined there may have
    /// another definition in other builds.
    pub(super) fn under_cfg<T>(&mut self, cfg: &Cfg, lower: impl FnOnce(&mut Self) -> T) -> T {
        let is_conditional = self.is_conditional || !cfg.is_always();
        let outer = mem::replace(&mut self.is_conditional, is_conditional);
        let lowered = lower(self);
        self.is_conditional = outer;
        lowered
    }

    pub(super) fn define_macro(&mut self, ident: &Ident, rules: &Macro) {
        let locate = |span| self.expander.borrow().origin(self.file.id, span);
        let definition = Definition {
            is_conditional: self.is_conditional,
            visible_locals: self.body.in_scope.len(),
            ..Definition::new(name(ident), self.loader.linked.own, rules.tokens.clone(), &locate)
        };
        self.macros.define(Arc::new(definition));
    }

    pub(super) fn definition_of(&self, call: &Macro) -> Option<Arc<Definition>> {
        let path: Vec<_> = call.path.segments.iter().map(|segment| name(&segment.ident)).collect();
        self.macros.resolve(&path, &self.loader.linked)
    }

    /// Expands a call, and parses the result. `None` if we lack the macro's definition, or if
    /// expanding or parsing fails.
    pub(super) fn expand<T>(
        &self,
        call: &Macro,
        parser: fn(ParseStream) -> syn::Result<T>,
    ) -> Option<T> {
        let definition = &*self.definition_of(call)?;
        let krate = self.loader.linked.name_of(definition.krate);
        let call = Call { syntax: call, definition, file: self.file.id, krate };
        let tokens = self.expander.borrow_mut().expand(&call)?;
        super::edition::parse(parser, tokens, self.loader.package.edition).ok()
    }

    pub(super) fn macro_call(&mut self, call: &Macro) -> Expr {
        match self.expand(call, lone_expression) {
            Some(expr) => self.expr(&expr),
            None => self.unexpanded_call(call),
        }
    }

    pub(super) fn unexpanded_call(&mut self, call: &Macro) -> Expr {
        match self.definition_of(call) {
            Some(definition) => self.opaque_own_call(call, &definition),
            None => self.foreign_call(call),
        }
    }

    /// Lowers a call that could not be expanded. It may do anything with its arguments, and with
    /// the variables that its definition can see. The name is qualified, so that it is not taken
    /// for a well-known macro.
    fn opaque_own_call(&mut self, call: &Macro, definition: &Definition) -> Expr {
        let at = self.path(&call.path).at;
        let words = definition.words();
        let visible = self.body.in_scope.iter().take(definition.visible_locals).map(|&(id, _)| id);
        let captured = visible
            .filter(|id| words.is_empty() || words.contains(&self.body.locals[id.0].as_str()))
            .map(|id| Expr { kind: Kind::Local(id), at });
        let mut arguments: Vec<_> = captured.collect();
        arguments.splice(..0, self.macro_arguments(call));
        let name = format!("{}::{}", self.loader.linked.name_of(definition.krate), definition.name);
        Expr { kind: Kind::Macro { name, arguments }, at }
    }

    /// The arms with the macros in their patterns expanded, so that the names in them can be read.
    /// `None` if no pattern has a macro.
    pub(super) fn expanded_arms(&self, arms: &[syn::Arm]) -> Option<Vec<syn::Arm>> {
        arms.iter().any(|arm| has_macro(&arm.pat)).then(|| {
            let mut arms = arms.to_vec();
            arms.iter_mut().for_each(|arm| self.expand_within(&mut arm.pat));
            arms
        })
    }

    fn expand_within(&self, pattern: &mut syn::Pat) {
        use syn::Pat;
        match pattern {
            Pat::Macro(call) => {
                if let Some(expanded) = self.pattern_macro(&call.mac) {
                    *pattern = expanded;
                    self.expand_within(pattern);
                }
            }
            Pat::Guard(syn::PatGuard { pat, .. })
            | Pat::Paren(syn::PatParen { pat, .. })
            | Pat::Reference(syn::PatReference { pat, .. })
            | Pat::Ident(syn::PatIdent { subpat: Some((_, pat)), .. }) => self.expand_within(pat),
            Pat::Or(or) => or.cases.iter_mut().for_each(|case| self.expand_within(case)),
            Pat::Tuple(syn::PatTuple { elems, .. })
            | Pat::Slice(syn::PatSlice { elems, .. })
            | Pat::TupleStruct(syn::PatTupleStruct { elems, .. }) => {
                elems.iter_mut().for_each(|part| self.expand_within(part));
            }
            _ => {}
        }
    }

    pub(super) fn pattern_macro(&self, call: &Macro) -> Option<syn::Pat> {
        self.expand(call, syn::Pat::parse_multi_with_leading_vert).or_else(|| {
            let lit = syn::Lit::Str(self.constant_text(call)?);
            Some(syn::Pat::Lit(syn::PatLit { attrs: Vec::new(), lit }))
        })
    }
}

fn has_macro(pattern: &syn::Pat) -> bool {
    use syn::Pat;
    match pattern {
        Pat::Macro(_) => true,
        Pat::Guard(syn::PatGuard { pat, .. })
        | Pat::Paren(syn::PatParen { pat, .. })
        | Pat::Reference(syn::PatReference { pat, .. })
        | Pat::Ident(syn::PatIdent { subpat: Some((_, pat)), .. }) => has_macro(pat),
        Pat::Or(or) => or.cases.iter().any(has_macro),
        Pat::Tuple(syn::PatTuple { elems, .. })
        | Pat::Slice(syn::PatSlice { elems, .. })
        | Pat::TupleStruct(syn::PatTupleStruct { elems, .. }) => elems.iter().any(has_macro),
        _ => false,
    }
}
