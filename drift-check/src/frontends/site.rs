//! Sites: the places that branch on a name, whether by a match, an `if` chain or a table. This file
//! has the queries that work on all of them.

use std::collections::HashSet;
use std::rc::Rc;

use super::outcome::works;
use super::{Branch, Case, Finder, Key, Label, Name, Route, Unreachable, protocol};
use crate::cfg::Cfg;
use crate::guess::Guess;
use crate::guess::sites::Arm;
use crate::ir::{Expr, Kind};
use crate::resolve::{FunctionId, TypeId};

/// The sites of one function, and the calls that might lead to those of another.
#[derive(Default)]
pub struct Survey<'a> {
    pub sites: Vec<Rc<Site<'a>>>,
    pub calls: Vec<Call<'a>>,
}

pub struct Site<'a> {
    pub function: FunctionId,
    /// The site's position in its function, among the sites and calls.
    pub order: usize,
    pub form: Form<'a>,
    pub key: Key,
    pub case: Option<Case>,
    pub branches: Vec<Branch<'a>>,
    pub context: Rc<Context>,
    /// Whether the site matches on MCP's methods, and so encloses the tools or has them among its
    /// arms.
    pub is_protocol: bool,
}

pub type SiteId = (FunctionId, usize);

#[derive(Clone, Copy, PartialEq)]
pub enum Form<'a> {
    Match,
    If,
    Enum(TypeId),
    /// A table, with the name of the method, function or struct that makes each entry.
    Table(&'a str),
}

pub struct Call<'a> {
    pub order: usize,
    pub expr: &'a Expr,
    pub context: Rc<Context>,
}

/// What lies on the way from the top of a function to a site or a call.
#[derive(Clone, Default)]
pub struct Context {
    /// The enclosing branches, outermost first.
    pub inside: Vec<Enclosing>,
    pub cfg: Cfg,
    /// Whether the way passes a condition that is not a test of a name.
    pub is_conditional: bool,
    /// What else the enclosing patterns require, such as a message type.
    pub qualifiers: Vec<String>,
}

/// The index of a site, and of a branch in it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Enclosing {
    pub site: usize,
    pub branch: usize,
}

/// A name that leads to a branch, and where it comes from.
#[derive(Clone)]
pub struct Naming<'a> {
    pub label: Label,
    pub parser: Option<Branch<'a>>,
    pub derived: Option<(TypeId, usize)>,
}

/// How well a site fits the described actions.
#[derive(Clone, Copy, Default)]
pub struct Fit {
    pub score: usize,
    /// Whether some branch is annotated, or calls the handler of its own name.
    pub agrees: bool,
    /// Whether some branch takes a described name.
    pub has_described_name: bool,
}

impl<'a> Site<'a> {
    pub fn id(&self) -> SiteId {
        (self.function, self.order)
    }

    pub fn is_table(&self) -> bool {
        matches!(self.form, Form::Table(_))
    }

    pub fn named_branches(&self) -> impl Iterator<Item = &Branch<'a>> {
        self.branches.iter().filter(|branch| !branch.is_catch_all())
    }

    pub fn catch_alls(&self) -> impl Iterator<Item = &Branch<'a>> {
        self.branches.iter().filter(|branch| branch.is_catch_all())
    }
}

impl<'a> Finder<'_, 'a> {
    /// The names that lead to a branch. MCP's own methods are left out, unless they are described
    /// as tools.
    pub(super) fn names(&self, site: &Site<'a>, branch: &Branch<'a>) -> Vec<Naming<'a>> {
        let written = |label: &Label| Naming { label: label.clone(), parser: None, derived: None };
        let mut names = match site.form {
            Form::Enum(ty) => self.variant_namings(ty, branch),
            _ => branch.labels.iter().map(written).collect(),
        };
        names.retain(|Naming { label, .. }| {
            let is_a_method = label.name.text().is_some_and(protocol::is_method);
            !(site.is_protocol && is_a_method) || self.hints.names.contains(&label.name)
        });
        names
    }

    /// The functions that a branch calls or names, or that may run an entry of a table.
    pub(super) fn calls(&self, site: &Site<'a>, branch: &Branch<'a>) -> Rc<[FunctionId]> {
        if !site.is_table() {
            let find = || self.callees_in(branch.body, branch.function).into();
            return self.calls.get_or(branch.id(), find);
        }
        let stored = self.stored_handlers(branch.body, branch.function);
        if stored.is_empty() { self.callees_in(branch.body, branch.function) } else { stored }
            .into()
    }

    pub(super) fn callees_in(&self, body: &'a Expr, function: FunctionId) -> Vec<FunctionId> {
        let (mut callees, mut seen) = (self.program.named_in(body, function), HashSet::new());
        callees.retain(|&id| !self.program.function(id).is_constant && seen.insert(id));
        callees
    }

    /// The routes of one site, taken alone.
    pub(super) fn routes(&self, site: &Site<'a>) -> Vec<Route<'a>> {
        let features = &self.program.package_of(site.function).features;
        let (mut routes, mut wildcards) = (Vec::new(), Vec::<&Branch>::new());
        for branch in &site.branches {
            for naming in self.names(site, branch) {
                let mut route = self.route(site, branch, naming);
                let earlier = wildcards.iter().find(|wild| route.cfg.implies(&wild.cfg, features));
                route.unreachable = earlier.map(|wild| Unreachable::TakenBy(wild.at));
                routes.push(route);
            }
            let takes_all =
                |arm: &crate::ir::Arm| arm.pattern.is_irrefutable() && arm.guard.is_none();
            wildcards.extend(branch.arm.is_some_and(takes_all).then_some(branch));
        }
        if let Form::Enum(ty) = site.form {
            routes.extend(self.routes_left_to_parser(ty, site));
        }
        routes
    }

    fn route(&self, site: &Site<'a>, branch: &Branch<'a>, naming: Naming<'a>) -> Route<'a> {
        let Naming { label, parser, derived } = naming;
        let mut route = Route::new(label, branch.clone(), self.calls(site, branch).to_vec());
        if let Some(parser) = &parser {
            route.cfg = route.cfg.and(&parser.cfg);
        }
        if site.is_table() {
            self.complete_entry(&mut route);
        } else if site.is_protocol && !self.hints.names.contains(&route.label.name) {
            route.guess =
                Some(Guess::new("it stands among the protocol's methods, and may be one"));
        }
        Route { parser, derived, ..route }
    }

    pub(super) fn fit(&self, site: &Site<'a>) -> Fit {
        self.fits.get_or(site.id(), || {
            let mut fit = Fit::default();
            for branch in &site.branches {
                let names = self.names(site, branch);
                let arm = Arm {
                    uses_variables: branch.body.any(|expr| matches!(expr.kind, Kind::Local(_))),
                    is_described: names
                        .iter()
                        .any(|own| self.hints.names.contains(&own.label.name)),
                    agrees: branch.is_annotated() || self.calls_own_handler(site, branch, &names),
                };
                fit.agrees |= arm.agrees;
                fit.has_described_name |= arm.is_described;
                let counts = works(branch.body) || site.is_table() || branch.is_annotated();
                if counts && !names.is_empty() {
                    fit.score += arm.weight();
                }
            }
            fit
        })
    }

    fn calls_own_handler(&self, site: &Site<'a>, branch: &Branch<'a>, names: &[Naming]) -> bool {
        if self.hints.handlers.is_empty() || names.is_empty() {
            return false;
        }
        // A name that cannot be read may be that of any action.
        let may_be = |name: &Name, action: &Name| {
            name.covers(action) || matches!(name, Name::Foreign(_) | Name::Unreadable)
        };
        let calls = self.calls(site, branch);
        let mut actions = calls.iter().filter_map(|id| self.hints.handlers.get(id)).flatten();
        actions.any(|action| names.iter().any(|naming| may_be(&naming.label.name, action)))
    }

    /// Whether some branch for an exact name calls an annotated handler, even one that is described
    /// under another name.
    pub(super) fn calls_a_handler(&self, site: &Site<'a>) -> bool {
        site.branches.iter().any(|branch| {
            self.calls(site, branch).iter().any(|id| self.hints.handlers.contains_key(id))
                && self.names(site, branch).iter().any(|naming| naming.label.name.is_exact())
        })
    }
}
