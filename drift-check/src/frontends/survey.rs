//! Every place in one function that branches on a name, and every call that might lead to another.

use std::rc::Rc;

use super::conditions::Reader;
use super::key::Folded;
use super::{Branch, Case, Key, Label, Name, declines, enums, rejects, tables};
use crate::cfg::Cfg;
use crate::ir::{Arm, Expr, Kind, Match, Pat};
use crate::resolve::{FunctionId, Program, TypeId};

#[derive(Default)]
pub struct Survey<'a> {
    pub sites: Vec<Rc<Site<'a>>>,
    pub calls: Vec<Call<'a>>,
}

pub struct Site<'a> {
    /// Where it comes in the function, among sites and calls.
    pub order: usize,
    pub form: Form,
    pub key: Key,
    pub case: Option<Case>,
    pub branches: Vec<Branch<'a>>,
    pub context: Rc<Context>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    Match,
    If,
    Enum(TypeId),
    Table,
}

pub struct Call<'a> {
    pub order: usize,
    pub expr: &'a Expr,
    pub context: Rc<Context>,
}

#[derive(Clone, Default)]
pub struct Context {
    /// The branches around, outermost first, as indices of a site and of a branch in it.
    pub inside: Vec<(usize, usize)>,
    pub cfg: Cfg,
    /// Whether some condition that is no test of a name lies on the way.
    pub is_conditional: bool,
    /// What the patterns on the way demand.
    pub qualifiers: Vec<String>,
}

impl<'a> Survey<'a> {
    pub fn of(program: &Program<'a>, function: FunctionId) -> Survey<'a> {
        let about = program.function(function);
        let mut walk = Walk {
            reader: Reader { program, function },
            survey: Survey::default(),
            entries: Vec::new(),
        };
        let context = Rc::new(Context { cfg: about.cfg.clone(), ..Context::default() });
        walk.expr(&about.ir.body, &context);
        if !walk.entries.is_empty() {
            let branches = std::mem::take(&mut walk.entries);
            walk.add_site(Form::Table, (Key::OTHER, None), branches, &context);
        }
        walk.survey
    }
}

struct Walk<'p, 'a> {
    reader: Reader<'p, 'a>,
    survey: Survey<'a>,
    entries: Vec<Branch<'a>>,
}

impl<'a> Walk<'_, 'a> {
    fn order(&self) -> usize {
        self.survey.sites.len() + self.survey.calls.len()
    }

    fn expr(&mut self, expr: &'a Expr, context: &Rc<Context>) {
        for (label, handler) in tables::entries(self.reader, expr) {
            self.entries.push(Branch {
                at: label.at,
                labels: vec![label],
                is_guarded: context.is_conditional || !context.inside.is_empty(),
                ..self.branch(handler, None, context)
            });
        }
        match &expr.kind {
            Kind::Match(matched) => self.matched(matched, context),
            Kind::If { .. } => self.chain(expr, context),
            Kind::Conditional(cfg, inner) => self.expr(
                inner,
                &Rc::new(Context { cfg: context.cfg.and(cfg), ..(**context).clone() }),
            ),
            kind => {
                expr.for_each_child(&mut |child| self.expr(child, context));
                if matches!(kind, Kind::Call { .. } | Kind::Method { .. })
                    || expr.path().is_some_and(|path| !path.last().contains(char::is_lowercase))
                {
                    self.survey.calls.push(Call {
                        order: self.order(),
                        expr,
                        context: Rc::clone(context),
                    });
                }
            }
        }
    }

    fn branch(&self, body: &'a Expr, arm: Option<&'a Arm>, context: &Context) -> Branch<'a> {
        Branch {
            function: self.reader.function,
            at: arm.map_or(body.at, |arm| arm.at),
            body,
            arm,
            labels: Vec::new(),
            variants: Vec::new(),
            cfg: arm.map_or_else(|| context.cfg.clone(), |arm| context.cfg.and(&arm.cfg)),
            is_guarded: arm.is_some_and(|arm| arm.guard.is_some()),
        }
    }

    fn matched(&mut self, matched: &'a Match, context: &Rc<Context>) {
        self.expr(&matched.scrutinee, context);
        let mut branches: Vec<_> =
            matched.arms.iter().map(|arm| self.branch(&arm.body, Some(arm), context)).collect();
        let mut key = None;
        for (branch, arm) in branches.iter_mut().zip(&matched.arms) {
            branch.labels = self.reader.pattern_labels(arm);
            if !branch.labels.is_empty() {
                key = Some(self.reader.scrutinee_key(matched));
            } else if let Some(test) = arm.guard.as_ref().and_then(|guard| self.reader.test(guard))
            {
                (branch.labels, branch.is_guarded) = (test.labels, test.is_guarded);
                key.get_or_insert(test.key);
            }
        }
        let on_enum = enums::read_variants(self.reader, &mut branches).filter(|_| key.is_none());
        if let Some(ty) = on_enum {
            return self.add_site(
                Form::Enum(ty),
                self.reader.scrutinee_key(matched),
                branches,
                context,
            );
        } else if key.is_none() && matched.arms.iter().all(|arm| arm.annotations.is_empty()) {
            return branches
                .iter()
                .for_each(|branch| self.expr(branch.body, &Rc::new(enter(context, branch, true))));
        }
        for (branch, arm) in
            branches.iter_mut().zip(&matched.arms).filter(|(branch, _)| branch.labels.is_empty())
        {
            let is_selective = arm.guard.is_some() && !rejects(&arm.body)
                || matches!(arm.pattern, Pat::Unreadable);
            // When the last arm is deleted, its annotation falls on the one that refuses all else.
            let is_the_refusal = arm.pattern.is_irrefutable() && declines(&arm.body);
            if is_selective || !arm.annotations.is_empty() && !is_the_refusal {
                branch.labels.push(Label {
                    name: Name::Unreadable,
                    at: arm.at,
                    qualifiers: Vec::new(),
                });
            }
        }
        self.add_site(
            Form::Match,
            key.unwrap_or_else(|| self.reader.scrutinee_key(matched)),
            branches,
            context,
        );
    }

    /// `if .. else if ..` on one key is one site.
    fn chain(&mut self, first: &'a Expr, context: &Rc<Context>) {
        let (mut key, mut branches, mut rest) = (None, Vec::new(), Some(first));
        while let Some(Kind::If { condition, then, otherwise }) = rest.map(|expr| &expr.kind) {
            let test = self
                .reader
                .test(condition)
                .filter(|test| key.as_ref().is_none_or(|key| *key == test.key));
            if test.is_none() && key.is_some() {
                break;
            } else if test.is_none() || !matches!(condition.kind, Kind::Match(_)) {
                self.expr(condition, context);
            }
            let Some(test) = test else {
                let inner = Rc::new(Context { is_conditional: true, ..(**context).clone() });
                // `if let Some(reply) = route(name) { return reply }` has its call in the condition.
                return [then]
                    .into_iter()
                    .chain(otherwise)
                    .for_each(|part| self.expr(part, &inner));
            };
            let at = test.labels.first().map_or(condition.at, |label| label.at);
            branches.push(Branch {
                at,
                labels: test.labels,
                is_guarded: test.is_guarded,
                ..self.branch(then, None, context)
            });
            (key, rest) = (Some(test.key), otherwise.as_deref());
        }
        branches.extend(rest.map(|otherwise| self.branch(otherwise, None, context)));
        if let Some(key) = key {
            self.add_site(Form::If, key, branches, context);
        }
    }

    fn add_site(
        &mut self,
        form: Form,
        (key, case): Folded,
        branches: Vec<Branch<'a>>,
        context: &Rc<Context>,
    ) {
        let site = Rc::new(Site {
            order: self.order(),
            form,
            key,
            case,
            branches,
            context: Rc::clone(context),
        });
        let index = self.survey.sites.len();
        self.survey.sites.push(Rc::clone(&site));
        for (position, branch) in site.branches.iter().enumerate().filter(|_| form != Form::Table) {
            let mut inner = enter(context, branch, branch.is_guarded);
            inner.inside.push((index, position));
            self.expr(branch.body, &Rc::new(inner));
        }
    }
}

fn enter(context: &Context, branch: &Branch, is_conditional: bool) -> Context {
    let mut inner = Context {
        cfg: branch.cfg.clone(),
        is_conditional: context.is_conditional || is_conditional,
        ..context.clone()
    };
    inner.qualifiers.extend(
        branch.arm.iter().flat_map(|arm| &arm.choices).flat_map(|choice| choice.qualifiers.clone()),
    );
    inner
}
