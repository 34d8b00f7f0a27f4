//! Lowers blocks and their statements.

use syn::{Attribute, Stmt};

use super::Lower;
use super::item::{cfg, is_import, non_doc_attrs};
use crate::cfg::Cfg;
use crate::ir::{Expr, Item, Kind};
use crate::source::Span;

#[derive(Default)]
struct Contents {
    items: Vec<Item>,
    steps: Vec<Expr>,
}

impl Lower<'_> {
    pub(super) fn scoped<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.body.in_scope.len();
        let lowered = lower(self);
        self.body.in_scope.truncate(outer);
        lowered
    }

    pub(super) fn block(&mut self, block: &syn::Block) -> Expr {
        self.block_of(&block.stmts, self.span(block.brace_token.span.join()))
    }

    fn block_of(&mut self, statements: &[Stmt], mut at: Span) -> Expr {
        let first_token = self.expander.get_mut().tokens_written();
        let outer_macros = self.macros.clone();
        let mut contents = Contents::default();
        self.scoped(|this| this.statements(statements, &Cfg::default(), &mut contents));
        self.macros = outer_macros;
        at.expanded.enclose(first_token..self.expander.get_mut().tokens_written());
        if !contents.items.is_empty() {
            self.body.blocks.push((at, contents.items));
        }
        Expr { kind: Kind::Block(contents.steps), at }
    }

    /// Lowers statements into `out`. `outer` is the `cfg` of the macro call that wrote them, if
    /// any.
    fn statements(&mut self, statements: &[Stmt], outer: &Cfg, out: &mut Contents) {
        let is_import =
            |statement: &&Stmt| matches!(statement, Stmt::Item(item) if is_import(item));
        let imports = statements.iter().filter(is_import);
        for statement in imports.chain(statements.iter().filter(|other| !is_import(other))) {
            if let Some(cfg) = cfg(&non_doc_attrs(attributes(statement))) {
                self.statement(statement, &outer.and(&cfg), out);
            }
        }
    }

    fn statement(&mut self, statement: &Stmt, cfg: &Cfg, out: &mut Contents) {
        let step = match statement {
            Stmt::Item(item) => return out.items.extend(self.item(item, cfg)),
            Stmt::Macro(syn::StmtMacro { mac: call, .. })
            | Stmt::Expr(syn::Expr::Macro(syn::ExprMacro { mac: call, .. }), _) => {
                match self.expand(call, syn::Block::parse_within) {
                    Some(statements) => return self.statements(&statements, cfg, out),
                    None => self.unexpanded_call(call),
                }
            }
            Stmt::Expr(expr, _) => self.expr(expr),
            Stmt::Local(local) => self.let_statement(local),
        };
        out.steps.push(if cfg.is_always() {
            step
        } else {
            Expr { at: step.at, kind: Kind::Conditional(cfg.clone(), Box::new(step)) }
        });
    }

    fn let_statement(&mut self, local: &syn::Local) -> Expr {
        let init = local.init.as_ref();
        let value = init.map(|init| Box::new(self.matched_by([&local.pat], &init.expr)));
        let otherwise = init.and_then(|init| init.diverge.as_ref());
        let otherwise = otherwise.map(|(_, block)| Box::new(self.expr(block)));
        let kind = Kind::Let { pattern: Box::new(self.pattern(&local.pat)), value, otherwise };
        Expr { kind, at: self.span(local.let_token.span) }
    }
}

/// The attributes of a statement that is not an item.
fn attributes(statement: &Stmt) -> &[Attribute] {
    match statement {
        Stmt::Local(syn::Local { attrs, .. })
        | Stmt::Macro(syn::StmtMacro { attrs, .. })
        | Stmt::Expr(
            syn::Expr::Block(syn::ExprBlock { attrs, .. })
            | syn::Expr::If(syn::ExprIf { attrs, .. })
            | syn::Expr::Match(syn::ExprMatch { attrs, .. })
            | syn::Expr::Return(syn::ExprReturn { attrs, .. })
            | syn::Expr::Call(syn::ExprCall { attrs, .. })
            | syn::Expr::Macro(syn::ExprMacro { attrs, .. })
            | syn::Expr::MethodCall(syn::ExprMethodCall { attrs, .. }),
            _,
        ) => attrs,
        _ => &[],
    }
}
