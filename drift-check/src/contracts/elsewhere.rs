//! Queries for code outside the lists and the arms that uses a tool's name.
//!
//! A missing arm or entry is proven only if every use of the name is explained: it is the list's
//! own entry, the arm itself, or only picks a label, a flag or a constant.

use std::cell::{OnceCell, RefCell};
use std::collections::{HashMap, HashSet};

use super::mentions::{Mention, Mentions, Role};
use super::{Action, Actions, Holder, gaps, reach};
use crate::frontends::{Dispatcher, Name, Route, declines, works};
use crate::ir::{Expr, Kind, Type};
use crate::resolve::{FunctionId, Program};
use crate::source::Span;

pub struct Elsewhere<'w, 'a> {
    program: &'w Program<'a>,
    actions: &'w Actions<'a>,
    dispatchers: &'w [Dispatcher<'a>],
    /// Where the routes spell their names.
    labels: HashSet<Span>,
    dispatched: HashSet<&'w Name>,
    /// The functions that hold entries of a list.
    listing: HashSet<FunctionId>,
    /// The index of mentions. It takes a walk over the whole program, so it is built only when a
    /// claim needs it.
    mentions: OnceCell<Mentions<'a>>,
    gaps: OnceCell<Vec<(FunctionId, Span)>>,
    /// For each function asked about, the functions that it passes on or stores.
    passed_on: RefCell<HashMap<FunctionId, HashSet<FunctionId>>>,
}

impl<'w, 'a> Elsewhere<'w, 'a> {
    pub(super) fn new(
        program: &'w Program<'a>,
        actions: &'w Actions<'a>,
        dispatchers: &'w [Dispatcher<'a>],
    ) -> Elsewhere<'w, 'a> {
        let routes = || dispatchers.iter().flat_map(|dispatcher| &dispatcher.routes);
        let entries = actions.all.iter().filter(|action| action.definition.is_some());
        Elsewhere {
            program,
            actions,
            dispatchers,
            labels: routes().map(|route| route.label.at).collect(),
            dispatched: routes().map(|route| &route.label.name).collect(),
            listing: entries.map(|entry| entry.function).collect(),
            mentions: OnceCell::new(),
            gaps: OnceCell::new(),
            passed_on: RefCell::default(),
        }
    }

    /// Where code may add `key` to the `properties` of a finished schema, as it would to give every
    /// tool one more parameter.
    pub fn adds_property(&self, key: &str) -> Option<Span> {
        let opens_properties = |expr: &Expr| {
            let keys = match &expr.kind {
                Kind::Index(_, key) => std::slice::from_ref(&**key),
                _ => expr.call().map_or(&[][..], |(_, arguments)| arguments),
            };
            keys.iter()
                .filter_map(Expr::text)
                .any(|key| key.rsplit('/').next() == Some("properties"))
        };
        let is_added = |mention: &&Mention<'a>| {
            let body = mention.function.map(|id| &self.program.function(id).ir.body);
            matches!(mention.role, Role::Value)
                && body.is_some_and(|body| body.any(opens_properties))
        };
        self.mentions(key).iter().find(is_added).map(|mention| mention.at)
    }

    /// Where the name is turned into one that has an arm: `"ls" => "list"`.
    pub fn renames(&self, name: &Name) -> Option<Span> {
        let gives_another = |mention: &&Mention<'a>| {
            let (Role::Selects(Some(branch)), Some(id)) = (mention.role, mention.function) else {
                return false;
            };
            Name::of(self.program, result_of(branch), id)
                .is_some_and(|new| new != *name && self.dispatched.contains(&new))
        };
        self.others(name).find(gives_another).map(|mention| mention.at)
    }

    /// Where other code picks the name out, and may serve it.
    pub fn answers(&self, name: &Name) -> Option<Span> {
        let serves = |mention: &&Mention<'a>| match mention.role {
            Role::Selects(branch) => self.may_work(mention, branch),
            _ => false,
        };
        self.others(name).find(serves).map(|mention| mention.at)
    }

    /// Where other code picks out all names that begin as this one does, and may serve them.
    pub fn answers_by_prefix(&self, name: &Name) -> Option<Span> {
        let text = name.text()?;
        let separators = text.match_indices(|letter: char| !letter.is_alphanumeric());
        let prefixes = separators.filter(|&(at, _)| at > 0).map(|(at, it)| &text[..at + it.len()]);
        let serves = |mention: &&Mention<'a>| match mention.role {
            Role::Prefix(branch) => self.may_work(mention, branch),
            _ => false,
        };
        let mentions = prefixes.flat_map(|prefix| self.mentions(prefix));
        mentions.filter(|it| !self.labels.contains(&it.at)).find(serves).map(|it| it.at)
    }

    /// Where the action's name is stored or passed on, as it would be to register a handler.
    pub fn may_register(&self, action: &Action<'a>, name: &Name) -> Option<Span> {
        let is_beside_its_handler = |mention: &&Mention| match (action.handler(), mention.function)
        {
            (Some(handler), Some(id)) => self.names_as_a_value(id, handler),
            _ => action.holder == Holder::List || matches!(mention.role, Role::Opaque),
        };
        // If the entry does not spell its name, one of the uses, such as a table's row, supplies
        // it, and that use is skipped.
        let is_computed = action.definition.is_some_and(|definition| {
            !definition.any(|it| Name::of(self.program, it, action.function).as_ref() == Some(name))
        });
        let mut uses = self
            .others(name)
            .filter(|mention| match mention.role {
                Role::Value | Role::Opaque => true,
                Role::Json => is_computed,
                _ => false,
            })
            .filter(|mention| mention.at != action.at && self.is_with(mention, action.function))
            .filter(is_beside_its_handler);
        uses.nth(usize::from(is_computed)).map(|mention| mention.at)
    }

    /// Where code that was not read as a list may define the tool that `route` serves.
    pub fn may_define(&self, route: &Route<'a>) -> Option<Span> {
        let mut in_arm = HashSet::new();
        route.branch.body.walk(&mut |expr| _ = in_arm.insert(expr.at));
        let may_define = |mention: &&Mention| {
            let is_in_a_list = mention.function.is_some_and(|id| self.listing.contains(&id));
            let is_its_own = mention.function.is_some_and(|id| self.belongs_to(id, route));
            match mention.role {
                Role::Selects(Some(branch)) => is_in_a_list && works(branch),
                Role::Value | Role::Json => is_in_a_list || !is_its_own,
                Role::Opaque => true,
                _ => false,
            }
        };
        self.others(&route.label.name)
            .filter(|it| !in_arm.contains(&it.at) && self.is_with(it, route.branch.function))
            .find(may_define)
            .map(|mention| mention.at)
    }

    /// Where a list of the route's program gets entries that were not read.
    pub fn gap_in_list(&self, route: &Route) -> Option<Span> {
        let krate = |id| self.program.function(id).krate;
        let mut gaps = self.gaps.get_or_init(|| gaps::find(self.program, self.actions)).iter();
        let own = krate(route.branch.function);
        gaps.find(|&&(list, _)| self.program.share_a_program(krate(list), own)).map(|&(_, at)| at)
    }

    /// Whether the function is the route's handler, or a method of the enum that it matches.
    fn belongs_to(&self, id: FunctionId, route: &Route) -> bool {
        let owner = self.program.function(id).owner;
        route.calls.contains(&id) || route.branch.variants.iter().any(|&(ty, _)| Some(ty) == owner)
    }

    pub(super) fn mentions(&self, text: &str) -> &[Mention<'a>] {
        let index = self.mentions.get_or_init(|| {
            let entries = self.actions.all.iter().filter_map(|action| action.definition);
            Mentions::new(self.program, &entries.map(std::ptr::from_ref).collect())
        });
        index.of(text)
    }

    /// The mentions of a name, other than the labels of routes.
    fn others(&self, name: &Name) -> impl Iterator<Item = &Mention<'a>> {
        let mentions = name.text().map_or(&[][..], |text| self.mentions(text));
        mentions.iter().filter(|mention| !self.labels.contains(&mention.at))
    }

    /// Whether the mention and the function can be in one program.
    fn is_with(&self, mention: &Mention, function: FunctionId) -> bool {
        self.program.share_a_program(mention.krate, self.program.function(function).krate)
    }

    /// Whether a branch does more than pick a label, a flag or a constant.
    fn may_work(&self, mention: &Mention, branch: Option<&'a Expr>) -> bool {
        let Some(id) = mention.function.filter(|&id| !self.only_describes(id)) else {
            return false;
        };
        let Some(branch) = branch else { return true };
        let is_function = |callee: &FunctionId| !self.program.function(*callee).is_constant;
        let picks_a_handler = || self.program.named_in(branch, id).iter().any(is_function);
        !declines(self.program, id, branch) && (works(branch) || picks_a_handler())
    }

    /// Whether the function returns a boolean or a string, which no dispatcher replies with, so
    /// that it can only describe a call.
    fn only_describes(&self, id: FunctionId) -> bool {
        let kind = |id| self.program.function(id).ir.output.as_ref().map(without_option);
        let is_reply = || self.dispatchers.iter().any(|other| kind(other.function) == kind(id));
        matches!(kind(id), Some("bool" | "str" | "String")) && !is_reply()
    }

    /// Whether `user` passes the handler on or stores it, as opposed to calling it.
    fn names_as_a_value(&self, user: FunctionId, handler: FunctionId) -> bool {
        let mut passed_on = self.passed_on.borrow_mut();
        passed_on
            .entry(user)
            .or_insert_with(|| reach::passed_on(self.program, user))
            .contains(&handler)
    }
}

fn without_option(ty: &Type) -> &str {
    ty.arguments.first().filter(|_| ty.last() == "Option").unwrap_or(ty).last()
}

/// The value that a branch yields, returns or assigns. For a tuple, its first element.
fn result_of(branch: &Expr) -> &Expr {
    let result = branch.tail();
    match (&result.kind, result.call()) {
        (Kind::Return(Some(inner)) | Kind::Assign(_, inner), _) => result_of(inner),
        (Kind::Tuple(parts), _) => parts.first().unwrap_or(result),
        (_, Some(("Some" | "Ok", [inner]))) => result_of(inner),
        _ => result,
    }
}
