//! Lowers expressions.

use crewmaster_syntax::MatchNames;
use serde_json::Value;
use syn::spanned::Spanned;
use syn::{BinOp, Lit, UnOp};

use super::Lower;
use super::arguments::ungrouped;
use super::item::{cfg, name, non_doc_attrs};
use super::pattern::member;
use crate::ir::{Arm, BinaryOp, Choice, Expr, Jump, Kind, Match};

impl Lower<'_> {
    fn boxed(&mut self, expr: &syn::Expr) -> Box<Expr> {
        Box::new(self.expr(expr))
    }

    pub(super) fn exprs<'s>(
        &mut self,
        exprs: impl IntoIterator<Item = &'s syn::Expr>,
    ) -> Vec<Expr> {
        exprs.into_iter().map(|expr| self.expr(expr)).collect()
    }

    pub(super) fn expr(&mut self, expr: &syn::Expr) -> Expr {
        use syn::Expr as E;
        let (kind, span) = match expr {
            E::Reference(reference) if reference.mutability.is_some() => {
                return lent(self.expr(&reference.expr));
            }
            E::Async(future) => {
                let block = Box::new(self.block(&future.block));
                return Expr { at: block.at, kind: Kind::Async(block) };
            }
            E::Await(syn::ExprAwait { base: inner, .. })
            | E::Cast(syn::ExprCast { expr: inner, .. })
            | E::Group(syn::ExprGroup { expr: inner, .. })
            | E::Paren(syn::ExprParen { expr: inner, .. })
            | E::Reference(syn::ExprReference { expr: inner, .. })
            | E::Unary(syn::ExprUnary { op: UnOp::Deref(_), expr: inner, .. }) => {
                return self.expr(inner);
            }
            E::Block(syn::ExprBlock { block, .. })
            | E::Const(syn::ExprConst { block, .. })
            | E::Unsafe(syn::ExprUnsafe { block, .. }) => return self.block(block),
            E::Lit(literal) => return self.literal(&literal.lit),
            E::Macro(call) => return self.macro_call(&call.mac),
            E::Path(path) => return self.variable_or_path(path),
            E::Call(call) => {
                let callee = self.boxed(&call.func);
                return Expr {
                    at: callee.at,
                    kind: Kind::Call { callee, arguments: self.exprs(&call.args) },
                };
            }
            E::Struct(literal) => return self.struct_literal(literal),
            // `name[..]` is the whole of `name`.
            E::Index(index)
                if matches!(
                    &*index.index,
                    E::Range(syn::ExprRange { start: None, end: None, .. })
                ) =>
            {
                return self.expr(&index.expr);
            }
            E::Index(index) => (
                Kind::Index(self.boxed(&index.expr), self.boxed(&index.index)),
                index.bracket_token.span.join(),
            ),
            E::MethodCall(call) => (self.method_call(call), call.method.span()),
            E::Field(field) => {
                (Kind::Field(self.boxed(&field.base), member(&field.member)), field.dot_token.span)
            }
            E::Try(tried) => (Kind::Try(self.boxed(&tried.expr)), tried.question_token.span),
            E::Unary(syn::ExprUnary { op: UnOp::Not(not), expr, .. }) => {
                (Kind::Not(self.boxed(expr)), not.span)
            }
            E::Unary(negation) => (self.negated(&negation.expr), negation.op.span()),
            E::Binary(binary) => {
                let (left, right) = (self.boxed(&binary.left), self.boxed(&binary.right));
                return Expr { at: left.at, kind: Kind::Binary(operator(binary.op), left, right) };
            }
            E::Assign(assign) => (
                Kind::Assign(self.boxed(&assign.left), self.boxed(&assign.right)),
                assign.eq_token.span,
            ),
            E::Tuple(tuple) => {
                (Kind::Tuple(self.exprs(&tuple.elems)), tuple.paren_token.span.join())
            }
            E::Array(array) => {
                (Kind::List(self.exprs(&array.elems)), array.bracket_token.span.join())
            }
            E::Repeat(repeat) => (Kind::Other(self.exprs([&*repeat.expr])), repeat.semi_token.span),
            E::Range(range) => (self.range(range), range.limits.span()),
            _ => self.control_flow(expr).unwrap_or_else(|| (Kind::Other(Vec::new()), expr.span())),
        };
        Expr { kind, at: self.span(span) }
    }

    /// Lowers an expression that branches, loops, jumps or binds, and gives the token to point at.
    /// `None` for any other.
    fn control_flow(&mut self, expr: &syn::Expr) -> Option<(Kind, proc_macro2::Span)> {
        use syn::Expr as E;
        Some(match expr {
            E::Let(test) => {
                let value = Some(Box::new(self.matched_by([&*test.pat], &test.expr)));
                (
                    Kind::Let {
                        pattern: Box::new(self.pattern(&test.pat)),
                        value,
                        otherwise: None,
                    },
                    test.let_token.span,
                )
            }
            E::If(branch) => {
                let (condition, then) = self.scoped(|this| {
                    (this.boxed(&branch.cond), Box::new(this.block(&branch.then_branch)))
                });
                let otherwise =
                    branch.else_branch.as_ref().map(|(_, otherwise)| self.boxed(otherwise));
                (Kind::If { condition, then, otherwise }, branch.if_token.span)
            }
            E::Match(matched) => {
                (self.matched(&matched.expr, &matched.arms), matched.match_token.span)
            }
            E::While(repeat) => {
                let (condition, then) = self
                    .scoped(|this| (this.boxed(&repeat.cond), Box::new(this.block(&repeat.body))));
                let round =
                    Expr { at: then.at, kind: Kind::If { condition, then, otherwise: None } };
                (Kind::Loop(Box::new(round)), repeat.while_token.span)
            }
            E::Loop(repeat) => {
                (Kind::Loop(Box::new(self.block(&repeat.body))), repeat.loop_token.span)
            }
            E::ForLoop(repeat) => {
                let items = self.boxed(&repeat.expr);
                let kind = self.scoped(|this| Kind::For {
                    pattern: Box::new(this.pattern(&repeat.pat)),
                    items,
                    body: Box::new(this.block(&repeat.body)),
                });
                (kind, repeat.for_token.span)
            }
            E::Closure(closure) => {
                let kind = self.scoped(|this| Kind::Closure {
                    inputs: closure.inputs.iter().map(|input| this.pattern(input)).collect(),
                    body: this.boxed(&closure.body),
                });
                (kind, closure.inputs_begin.span)
            }
            E::Return(exit) => (
                Kind::Return(exit.expr.as_ref().map(|value| self.boxed(value))),
                exit.return_token.span,
            ),
            E::Break(exit) => (
                Kind::Jump(
                    if exit.label.is_some() { Jump::Labelled } else { Jump::Break },
                    exit.expr.as_ref().map(|value| self.boxed(value)),
                ),
                exit.break_token.span,
            ),
            E::Continue(exit) => {
                let jump = if exit.label.is_some() { Jump::Labelled } else { Jump::Continue };
                (Kind::Jump(jump, None), exit.continue_token.span)
            }
            _ => return None,
        })
    }

    fn struct_literal(&mut self, literal: &syn::ExprStruct) -> Expr {
        let path = Box::new(self.path(&literal.path));
        let field = |field: &syn::FieldValue| (member(&field.member), self.expr(&field.expr));
        let fields = literal.fields.iter().map(field).collect();
        let rest = literal.rest.as_ref().map(|rest| self.boxed(rest));
        Expr { at: path.at, kind: Kind::Struct { path, fields, rest } }
    }

    fn method_call(&mut self, call: &syn::ExprMethodCall) -> Kind {
        let turbofish =
            call.turbofish.as_ref().map(|list| self.type_arguments(list)).unwrap_or_default();
        let arguments = self.exprs([&*call.receiver].into_iter().chain(&call.args));
        Kind::Method { name: name(&call.method), turbofish, arguments }
    }

    fn range(&mut self, range: &syn::ExprRange) -> Kind {
        let (Some(start), Some(end)) = (&range.start, &range.end) else {
            return Kind::Other(self.exprs(range.start.iter().chain(&range.end).map(|end| &**end)));
        };
        let is_inclusive = matches!(range.limits, syn::RangeLimits::Closed(_));
        Kind::Range { start: self.boxed(start), end: self.boxed(end), is_inclusive }
    }

    /// Lowers a value that is matched against `patterns`. A `ref mut` in one of them borrows the
    /// value, as `&mut value` would.
    pub(super) fn matched_by<'s>(
        &mut self,
        patterns: impl IntoIterator<Item = &'s syn::Pat>,
        value: &syn::Expr,
    ) -> Expr {
        let value = self.expr(value);
        if patterns.into_iter().any(borrows_mutably) { lent(value) } else { value }
    }

    fn variable_or_path(&self, path: &syn::ExprPath) -> Expr {
        let word = path.path.get_ident().filter(|_| path.qself.is_none());
        let path = self.qualified_path(path);
        let local = word.and_then(|word| self.local(path.last(), word.span()));
        Expr { at: path.at, kind: local.map_or_else(|| Kind::Path(Box::new(path)), Kind::Local) }
    }

    pub(super) fn literal(&self, literal: &Lit) -> Expr {
        let value: Option<Value> = match literal {
            Lit::Str(text) => Some(text.value().into()),
            Lit::ByteStr(bytes) => Some(String::from_utf8_lossy(&bytes.value()).into()),
            Lit::Char(letter) => Some(letter.value().to_string().into()),
            Lit::Bool(flag) => Some(flag.value.into()),
            Lit::Int(int) => int.base10_parse::<u64>().ok().map(Value::from),
            Lit::Float(float) => float.base10_parse::<f64>().ok().map(Value::from),
            _ => None,
        };
        Expr {
            kind: value.map_or(Kind::Other(Vec::new()), |value| Kind::Literal(Box::new(value))),
            at: self.span(literal.span()),
        }
    }

    fn negated(&mut self, operand: &syn::Expr) -> Kind {
        let operand = self.expr(operand);
        let negative = match &operand.kind {
            Kind::Literal(value) => value
                .as_i64()
                .map(|int| Value::from(-int))
                .or(value.as_f64().map(|float| Value::from(-float))),
            _ => None,
        };
        negative.map_or_else(|| Kind::Other(vec![operand]), |value| Kind::Literal(Box::new(value)))
    }

    pub(super) fn matched(&mut self, scrutinee: &syn::Expr, arms: &[syn::Arm]) -> Kind {
        let expanded = self.expanded_arms(arms);
        let arms = expanded.as_deref().unwrap_or(arms);
        let names = MatchNames::of(ungrouped(scrutinee), arms);
        let scrutinee = self.matched_by(arms.iter().map(|arm| &arm.pat), scrutinee);
        let arms = arms
            .iter()
            .enumerate()
            .filter_map(|(index, arm)| self.arm(arm, &names, index))
            .collect();
        Kind::Match(Box::new(Match { scrutinee, position: names.position, arms }))
    }

    fn arm(&mut self, arm: &syn::Arm, names: &MatchNames, index: usize) -> Option<Arm> {
        let cfg = cfg(&non_doc_attrs(&arm.attrs))?;
        let scope = if let syn::Expr::Block(body) = &*arm.body {
            body.block.brace_token.span.join()
        } else {
            arm.fat_arrow_token.spans[0]
        };
        let annotations = self.arm_annotations(&arm.attrs, self.span(scope), || names.names(index));
        let choices = names.arms[index].iter().map(|choice| Choice {
            name: choice.name.as_ref().map(|name| self.expr(&name.0)),
            qualifiers: choice.qualifiers.clone(),
        });
        let choices = choices.collect();
        Some(self.scoped(|this| Arm {
            at: this.span(arm.pat.span()),
            cfg,
            choices,
            pattern: this.pattern(&arm.pat),
            guard: if let syn::Pat::Guard(guarded) = &arm.pat {
                Some(this.expr(&guarded.guard))
            } else {
                None
            },
            body: this.expr(&arm.body),
            annotations,
        }))
    }
}

fn lent(place: Expr) -> Expr {
    Expr { at: place.at, kind: Kind::Lend(Box::new(place)) }
}

fn borrows_mutably(pattern: &syn::Pat) -> bool {
    match pattern {
        syn::Pat::Ident(binding) => binding.by_ref.is_some() && binding.mutability.is_some(),
        syn::Pat::TupleStruct(variant) => variant.elems.iter().any(borrows_mutably),
        syn::Pat::Struct(record) => record.fields.iter().any(|field| borrows_mutably(&field.pat)),
        _ => false,
    }
}

fn operator(op: BinOp) -> BinaryOp {
    match op {
        BinOp::Eq(_) => BinaryOp::Equal,
        BinOp::Ne(_) => BinaryOp::NotEqual,
        BinOp::And(_) => BinaryOp::And,
        BinOp::Or(_) => BinaryOp::Or,
        BinOp::Add(_) => BinaryOp::Add,
        BinOp::Sub(_) => BinaryOp::Subtract,
        BinOp::Mul(_) => BinaryOp::Multiply,
        BinOp::Lt(_) => BinaryOp::Less,
        BinOp::Le(_) => BinaryOp::LessOrEqual,
        BinOp::Gt(_) => BinaryOp::Greater,
        BinOp::Ge(_) => BinaryOp::GreaterOrEqual,
        BinOp::AddAssign(_)
        | BinOp::SubAssign(_)
        | BinOp::MulAssign(_)
        | BinOp::DivAssign(_)
        | BinOp::RemAssign(_)
        | BinOp::BitXorAssign(_)
        | BinOp::BitAndAssign(_)
        | BinOp::BitOrAssign(_)
        | BinOp::ShlAssign(_)
        | BinOp::ShrAssign(_) => BinaryOp::Update,
        _ => BinaryOp::Other,
    }
}
