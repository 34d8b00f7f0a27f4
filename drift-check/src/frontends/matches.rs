//! The frontend for `match` and `if` chains. Its walk over a function also hands matches on enums
//! and the entries of tables to their own frontends.

use std::rc::Rc;

use super::conditions::Reader;
use super::key::Folded;
use super::site::{Call, Context, Enclosing, Form, Site, Survey};
use super::tables::Tables;
use super::{Branch, Finder, Key, Label, Name, declines, enums, protocol};
use crate::ir::{Arm, Expr, Kind, Match, Pat};
use crate::resolve::FunctionId;

pub fn survey<'a>(finder: &Finder<'_, 'a>, function: FunctionId) -> Survey<'a> {
    let about = finder.program.function(function);
    let mut walk = Walk {
        finder,
        reader: Reader { program: finder.program, function },
        survey: Survey::default(),
        tables: Tables::default(),
    };
    let context = Rc::new(Context { cfg: about.cfg.clone(), ..Context::default() });
    walk.expr(&about.ir.body, &context);
    for (maker, entries) in std::mem::take(&mut walk.tables).finish() {
        walk.add_site(Form::Table(maker), (Key::OTHER, None), entries, &context);
    }
    walk.survey
}

struct Walk<'w, 'p, 'a> {
    finder: &'w Finder<'p, 'a>,
    reader: Reader<'w, 'a>,
    survey: Survey<'a>,
    tables: Tables<'a>,
}

impl<'a> Walk<'_, '_, 'a> {
    fn order(&self) -> usize {
        self.survey.sites.len() + self.survey.calls.len()
    }

    fn expr(&mut self, expr: &'a Expr, context: &Rc<Context>) {
        match &expr.kind {
            Kind::Match(matched) => self.matched(matched, context),
            Kind::If { .. } => self.chain(expr, context),
            Kind::Conditional(cfg, inner) => {
                let context = Context { cfg: context.cfg.and(cfg), ..(**context).clone() };
                self.expr(inner, &Rc::new(context));
            }
            kind => {
                expr.for_each_child(&mut |child| self.expr(child, context));
                self.note_entries(expr, context);
                // A constant or static is noted as a call, since it may hold a table.
                let is_a_constant =
                    expr.path().is_some_and(|path| !path.last().contains(char::is_lowercase));
                if is_a_constant || matches!(kind, Kind::Call { .. } | Kind::Method { .. }) {
                    let call = Call { order: self.order(), expr, context: Rc::clone(context) };
                    self.survey.calls.push(call);
                }
            }
        }
    }

    fn note_entries(&mut self, expr: &'a Expr, context: &Context) {
        for entry in self.finder.entries(expr, self.reader.function) {
            // A name repeated in its own arm, as in `"brew" => timed("brew", || ..)`, is no entry
            // of a table.
            let is_in_its_own_arm = context.inside.iter().any(|around| {
                let labels = &self.survey.sites[around.site].branches[around.branch].labels;
                labels.iter().any(|label| label.name == entry.label.name)
            });
            if !is_in_its_own_arm {
                self.tables.add(entry, context);
            }
        }
    }

    fn arm_branch(&self, arm: &'a Arm, context: &Context) -> Branch<'a> {
        Branch {
            at: arm.at,
            arm: Some(arm),
            is_guarded: arm.guard.is_some(),
            ..Branch::new(self.reader.function, &arm.body, context.cfg.and(&arm.cfg))
        }
    }

    fn matched(&mut self, matched: &'a Match, context: &Rc<Context>) {
        self.expr(&matched.scrutinee, context);
        let mut branches: Vec<_> =
            matched.arms.iter().map(|arm| self.arm_branch(arm, context)).collect();
        let key = self.read_labels(matched, &mut branches);
        let on_enum = enums::read_variants(self.reader, &mut branches);
        let form = match (&key, on_enum) {
            (None, Some(ty)) => Form::Enum(ty),
            (None, None) if !branches.iter().any(Branch::is_annotated) => {
                for branch in &branches {
                    self.expr(branch.body, &Rc::new(enter(context, branch, true)));
                }
                return;
            }
            _ => {
                branches.iter_mut().for_each(|branch| self.label_if_unreadable(branch));
                Form::Match
            }
        };
        let key = key.unwrap_or_else(|| self.reader.scrutinee_key(matched));
        self.add_site(form, key, branches, context);
    }

    /// Gives each branch the names of its pattern or its guard, and returns what they test.
    fn read_labels(&self, matched: &'a Match, branches: &mut [Branch<'a>]) -> Option<Folded> {
        let (mut has_named_pattern, mut guarded_key) = (false, None);
        for (branch, arm) in branches.iter_mut().zip(&matched.arms) {
            branch.labels = self.reader.pattern_labels(arm);
            if !branch.labels.is_empty() {
                has_named_pattern = true;
            } else if let Some(test) = arm.guard.as_ref().and_then(|guard| self.reader.test(guard))
            {
                (branch.labels, branch.is_guarded) = (test.labels, test.is_guarded);
                guarded_key.get_or_insert(test.key);
            }
        }
        if has_named_pattern { Some(self.reader.scrutinee_key(matched)) } else { guarded_key }
    }

    /// Labels an arm as `Unreadable` if it selects some names in a way that we cannot read, so that
    /// it is not taken for a catch-all.
    fn label_if_unreadable(&self, branch: &mut Branch<'a>) {
        let Some(arm) = branch.arm.filter(|_| branch.labels.is_empty()) else { return };
        let is_selective = matches!(arm.pattern, Pat::Unreadable)
            || arm.guard.is_some() && !self.finder.refuses(branch);
        // When the last named arm is deleted, its annotation is left on the catch-all that refuses
        // other names. That arm stays a catch-all.
        let is_the_refusal = || {
            arm.pattern.is_irrefutable()
                && declines(self.finder.program, branch.function, branch.body)
        };
        if is_selective || branch.is_annotated() && !is_the_refusal() {
            branch.labels.push(Label::new(Name::Unreadable, arm.at));
        }
    }

    /// Walks an `if`. A chain of `if .. else if ..` that tests one key becomes one site.
    fn chain(&mut self, first: &'a Expr, context: &Rc<Context>) {
        let function = self.reader.function;
        let (mut key, mut branches, mut rest) = (None, Vec::new(), Some(first));
        while let Some(Kind::If { condition, then, otherwise }) = rest.map(|expr| &expr.kind) {
            let test = self.reader.test(condition);
            let test = match (test, &key) {
                (Some(test), None) => test,
                (Some(test), Some(key)) if test.key == *key => test,
                (None, None) => {
                    return self.plain_if(condition, then, otherwise.as_deref(), context);
                }
                (_, Some(_)) => break,
            };
            // `matches!(name, ..)` is this site's test, and no site of its own.
            if !matches!(condition.kind, Kind::Match(_)) {
                self.expr(condition, context);
            }
            branches.push(Branch {
                at: test.labels.first().map_or(condition.at, |label| label.at),
                labels: test.labels,
                is_guarded: test.is_guarded,
                ..Branch::new(function, then, context.cfg.clone())
            });
            (key, rest) = (Some(test.key), otherwise.as_deref());
        }
        branches.extend(rest.map(|body| Branch::new(function, body, context.cfg.clone())));
        if let Some(key) = key {
            self.add_site(Form::If, key, branches, context);
        }
    }

    fn plain_if(
        &mut self,
        condition: &'a Expr,
        then: &'a Expr,
        otherwise: Option<&'a Expr>,
        context: &Rc<Context>,
    ) {
        // The condition always runs, so a call in it is unconditional: `if let Some(reply) =
        // route(name) { return reply }`.
        self.expr(condition, context);
        let inner = Rc::new(Context { is_conditional: true, ..(**context).clone() });
        [then].into_iter().chain(otherwise).for_each(|part| self.expr(part, &inner));
    }

    fn add_site(
        &mut self,
        form: Form<'a>,
        (key, case): Folded,
        branches: Vec<Branch<'a>>,
        context: &Rc<Context>,
    ) {
        let mut names = branches.iter().flat_map(|branch| &branch.labels);
        let site = Rc::new(Site {
            function: self.reader.function,
            order: self.order(),
            is_protocol: names
                .any(|label| label.name.text().is_some_and(protocol::is_distinctive_method)),
            form,
            key,
            case,
            branches,
            context: Rc::clone(context),
        });
        let index = self.survey.sites.len();
        self.survey.sites.push(Rc::clone(&site));
        // A table's entries are skipped, as the walk has already been through them.
        for (position, branch) in site.branches.iter().enumerate().filter(|_| !site.is_table()) {
            let mut inner = enter(context, branch, branch.is_guarded);
            inner.inside.push(Enclosing { site: index, branch: position });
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
    let choices = branch.arm.iter().flat_map(|arm| &arm.choices);
    inner.qualifiers.extend(choices.flat_map(|choice| &choice.qualifiers).cloned());
    inner
}
