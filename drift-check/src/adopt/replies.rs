//! `adopt --returns`: describes the results that no list and no annotation describes.

use std::collections::HashMap;

use super::Planner;
use crate::contracts::{Action, Declared, Holder, Link, Reads, Wiring};
use crate::frontends::Route;
use crate::shape::{Kind, Shape};
use crate::source::Span;
use crate::spelling::{self, Attribute};

/// What each route replies to a valid call, keyed by the spans of its name and its branch.
#[derive(Default)]
pub struct Replies(HashMap<(Span, Span), Vec<Shape>>);

impl Replies {
    /// Follows the replies of every route. Replies are followed only where a result is described,
    /// so each route is given a result that allows anything.
    pub fn of(wiring: &Wiring) -> Replies {
        let open_ended = |link: &Link| {
            let action = link.takes().first().map(|&action| &wiring.actions.all[action]);
            let mut declared = action.map_or_else(Declared::default, |it| it.declared.clone());
            declared.result = Some(Kind::Any.into());
            declared
        };
        let mut replies = Replies::default();
        for (dispatcher, links) in wiring.dispatchers.iter().zip(&wiring.links) {
            let declared: Vec<_> = links.iter().map(open_ended).collect();
            let declared: Vec<_> = declared.iter().map(|one| vec![one]).collect();
            let reads = Reads::of(wiring.program, dispatcher, &declared);
            for (route, reads) in dispatcher.routes.iter().zip(reads) {
                replies.0.insert((route.label.at, route.branch.at), reads.answers.results);
            }
        }
        replies
    }

    /// The `returns` attributes that hold for all of the routes.
    pub(super) fn attributes<'r, 'a: 'r>(
        &self,
        routes: impl IntoIterator<Item = &'r Route<'a>>,
    ) -> Vec<Attribute> {
        let mut shapes = Vec::new();
        for route in routes {
            match self.0.get(&(route.label.at, route.branch.at)) {
                Some(replies) if !replies.is_empty() => shapes.extend_from_slice(replies),
                _ => return Vec::new(),
            }
        }
        spelling::returns_from_replies(&shapes)
    }
}

impl Planner<'_, '_> {
    /// Adds `returns` to the annotations that are there already and have none.
    pub(super) fn add_returns(&mut self) {
        let wiring = self.wiring;
        for (action, routes) in wiring.actions.all.iter().zip(wiring.routes_by_action()) {
            let Some(at) = self.place_for_returns(action) else { continue };
            let lines = self.replies.attributes(routes.into_iter().map(|(route, _)| route));
            if !lines.is_empty() {
                self.plan.annotated += 1;
                self.insert(action.function, at, lines);
            }
        }
    }

    /// Where a `returns` for the action can go. A new attribute goes below all others, so the
    /// action must be the last one there.
    fn place_for_returns(&self, action: &Action) -> Option<Span> {
        let annotation = action.annotation.filter(|_| action.is_checked)?;
        let at = match action.holder {
            Holder::Handler(handler) => self.program.function(handler).ir.head,
            Holder::Arm(_, at) => at,
            Holder::Tool | Holder::List => return None,
        };
        let &last = self.wiring.actions.held_by(action.holder).last()?;
        let is_last = self.wiring.actions.all[last].at == action.at;
        // Under `cfg_attr`, a bare `returns` would be left without its action in some builds.
        let is_open = annotation.returns.is_empty() && annotation.cfg.is_always();
        (is_last && is_open && self.places.can_insert_above(at)).then_some(at)
    }
}
