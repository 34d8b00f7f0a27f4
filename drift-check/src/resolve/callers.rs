//! An index of the functions that use each function, so that a query needs no walk over the whole
//! program.

use std::cell::RefCell;

use foldhash::{HashMap, HashSet};

use super::{FunctionId, Program};
use crate::ir::{Expr, Kind, Pat};

/// Where each name is mentioned. A name's mentions are resolved when it is first asked about.
#[derive(Default)]
pub(super) struct Uses<'a> {
    mentions: HashMap<&'a str, Vec<(FunctionId, Mention<'a>)>>,
    /// The other names that `use .. as ..` gives to a name.
    renames: HashMap<&'a str, Vec<&'a str>>,
    resolved_names: RefCell<HashSet<&'a str>>,
    /// For each function, the functions that use it, and whether each use is a call.
    users: RefCell<HashMap<FunctionId, Vec<(FunctionId, bool)>>>,
}

#[derive(Clone, Copy)]
enum Mention<'a> {
    Call(&'a Expr),
    Value(&'a Expr),
    /// A mention in a pattern or a struct literal, which cannot be a function.
    Other,
}

impl<'a> Program<'a> {
    /// The functions that call one of `callees`, in source order. The callees themselves are left
    /// out.
    pub fn callers(&self, callees: &[FunctionId]) -> Vec<FunctionId> {
        self.users_that(callees, |is_call| is_call)
    }

    /// Like `callers`, but naming a function as a value counts too.
    pub fn users(&self, used: &[FunctionId]) -> Vec<FunctionId> {
        self.users_that(used, |_| true)
    }

    /// The functions that mention one of the names as a method or at the end of a path, whatever it
    /// resolves to.
    pub fn mentioners(&self, names: impl IntoIterator<Item = &'a str>) -> Vec<FunctionId> {
        let uses = self.uses();
        let mentions = names.into_iter().flat_map(|name| uses.mentions_of(name));
        in_order(mentions.map(|&(function, _)| function).collect())
    }

    fn users_that(&self, used: &[FunctionId], counts: impl Fn(bool) -> bool) -> Vec<FunctionId> {
        used.iter().for_each(|&id| self.resolve_mentions(&self.function(id).ir.name));
        let (users, own) = (self.uses().users.borrow(), used.iter().collect::<HashSet<_>>());
        let all = used.iter().filter_map(|id| users.get(id)).flatten();
        let others = all.filter(|(user, is_call)| counts(*is_call) && !own.contains(user));
        in_order(others.map(|&(user, _)| user).collect())
    }

    fn resolve_mentions(&self, name: &'a str) {
        let uses = self.uses();
        if !uses.resolved_names.borrow_mut().insert(name) {
            return;
        }
        for &(user, mention) in uses.mentions_of(name) {
            let (Mention::Call(expr) | Mention::Value(expr)) = mention else { continue };
            for used in self.callees(expr, user) {
                let is_call = matches!(mention, Mention::Call(_));
                uses.users.borrow_mut().entry(used).or_default().push((user, is_call));
            }
        }
    }

    fn uses(&self) -> &Uses<'a> {
        self.uses.get_or_init(|| {
            let mut uses = Uses::default();
            self.functions().for_each(|(id, function)| uses.add_expr(id, &function.ir.body));
            for (&name, paths) in self.scopes.iter().flat_map(|scope| &scope.imports) {
                let originals = paths.iter().filter_map(|&path| path.last());
                for original in originals.filter(|&original| original != name) {
                    uses.renames.entry(original).or_default().push(name);
                }
            }
            for names in uses.renames.values_mut() {
                *names = in_order(std::mem::take(names));
            }
            uses
        })
    }
}

impl<'a> Uses<'a> {
    fn mentions_of(&self, name: &'a str) -> impl Iterator<Item = &(FunctionId, Mention<'a>)> {
        let spellings = self.renames.get(name).into_iter().flatten().copied().chain([name]);
        spellings.filter_map(|spelling| self.mentions.get(spelling)).flatten()
    }

    fn add(&mut self, name: &'a str, function: FunctionId, mention: Mention<'a>) {
        self.mentions.entry(name).or_default().push((function, mention));
    }

    fn add_expr(&mut self, function: FunctionId, expr: &'a Expr) {
        match &expr.kind {
            Kind::Call { callee, arguments } => {
                if let Some(path) = callee.path() {
                    self.add(path.last(), function, Mention::Call(expr));
                    return arguments.iter().for_each(|argument| self.add_expr(function, argument));
                }
            }
            Kind::Method { name, .. } => self.add(name, function, Mention::Call(expr)),
            Kind::Path(path) => self.add(path.last(), function, Mention::Value(expr)),
            Kind::Struct { path, .. } => self.add(path.last(), function, Mention::Other),
            Kind::Match(matched) => {
                matched.arms.iter().for_each(|arm| self.add_pattern(function, &arm.pattern));
            }
            _ => {}
        }
        expr.for_each_child(&mut |child| self.add_expr(function, child));
    }

    fn add_pattern(&mut self, function: FunctionId, pattern: &'a Pat) {
        match pattern {
            Pat::Value(value) => self.add_expr(function, value),
            Pat::Bind(_, Some(inner)) | Pat::Typed(inner, _) => self.add_pattern(function, inner),
            Pat::Or(cases) => cases.iter().for_each(|case| self.add_pattern(function, case)),
            Pat::Fields { path, fields } => {
                path.iter().for_each(|path| self.add(path.last(), function, Mention::Other));
                fields.iter().for_each(|(_, field)| self.add_pattern(function, field));
            }
            _ => {}
        }
    }
}

fn in_order<T: Ord>(mut items: Vec<T>) -> Vec<T> {
    items.sort_unstable();
    items.dedup();
    items
}
