//! Works out the advice for an arm that has no annotation, and the changes that carry it out.

use std::collections::{HashMap, HashSet};

use crewmaster_syntax::nearest;

use crate::contracts::{Action, Holder, Link, Reads, Wiring};
use crate::frontends::{Dispatcher, Name, Route};
use crate::resolve::FunctionId;
use crate::source::Span;
use crate::spelling::{self, Attribute, Change, Needs, Place, Places};
use crate::verdict::Claim;

/// A misspelling is looked for among this many actions with no arm, so that the search stays linear.
const MOST_ORPHANS: usize = 32;

pub struct Adviser<'w, 'a> {
    wiring: &'w Wiring<'w, 'a>,
    places: Places<'w, 'a>,
    /// The routes with no action, by the index of their dispatcher and the place of their arm.
    arms: HashMap<(usize, Span), Vec<(&'w Route<'a>, &'w Reads)>>,
    /// The arms with no action that take each name.
    arms_of_name: HashMap<&'w Name, HashSet<Span>>,
    /// The names of the actions that no arm takes.
    orphans: Vec<&'w str>,
    /// The crates whose annotations are under `cfg_attr`, where a bare one may not always build.
    conditional: HashSet<usize>,
}

impl<'w, 'a> Adviser<'w, 'a> {
    pub fn new(wiring: &'w Wiring<'w, 'a>) -> Adviser<'w, 'a> {
        let (mut arms, mut arms_of_name) =
            (HashMap::<_, Vec<_>>::new(), HashMap::<_, HashSet<_>>::new());
        for (index, dispatcher) in wiring.dispatchers.iter().enumerate() {
            let all = dispatcher.routes.iter().zip(&wiring.links[index]).zip(&wiring.reads[index]);
            for ((route, link), reads) in all {
                if matches!(link, Link::Undescribed(None)) && route.unreachable.is_none() {
                    arms.entry((index, route.branch.at)).or_default().push((route, reads));
                    arms_of_name.entry(&route.label.name).or_default().insert(route.branch.at);
                }
            }
        }
        let actions = &wiring.actions.all;
        let orphans = (actions.iter().zip(wiring.routes_by_action()))
            .filter(|(action, routes)| action.holder != Holder::Tool && routes.is_empty())
            .filter_map(|(action, _)| action.name.text());
        let conditional = (actions.iter())
            .filter(|action| action.annotation.is_some_and(|it| !it.cfg.is_always()))
            .map(|action| wiring.program.function(action.function).krate);
        Adviser {
            wiring,
            places: Places::new(wiring),
            arms,
            arms_of_name,
            orphans: orphans.take(MOST_ORPHANS).collect(),
            conditional: conditional.collect(),
        }
    }

    /// Adds help and a fix to the claim. `dispatcher` is an index, and `reached` is the action
    /// whose handler the arm calls.
    pub fn advise(
        &self,
        dispatcher: usize,
        route: &Route,
        reached: Option<&Action>,
        claim: Claim,
    ) -> Claim {
        let name = &route.label.name;
        if let Some(action) = reached {
            return advise_on_other_name(name, action, claim);
        }
        let hide = how_to_hide(name);
        let Some((place, attributes)) = self.annotation(dispatcher, route) else {
            let annotation = format!("#[crewmaster::action(name = {})]", quoted(name));
            let what = if route.branch.arm.is_some() { "the arm" } else { "its handler" };
            return claim.help(format!("annotate {what} with `{annotation}`, {hide}"));
        };
        let (own, mut changes) = (route.branch.function, Vec::new());
        let help = match place.handler {
            Some(handler) => format!("annotate `{}`", self.wiring.function_name(handler)),
            None if self.is_marked(own) => "annotate the arm".to_owned(),
            None => {
                let mark = || vec![Attribute::new("crewmaster::dispatch", Vec::new())];
                let head = |id| self.wiring.program.function(id).ir.head;
                let unmarked = self.to_mark_with(own).into_iter();
                changes.extend(unmarked.map(|id| Change::Annotate(head(id), mark())));
                let function = self.wiring.function_name(own);
                format!("mark `{function}` with `#[crewmaster::dispatch]` and annotate the arm")
            }
        };
        changes.push(Change::Annotate(place.at, attributes));
        let claim = claim.help(format!("{help}, {hide}"));
        if self.is_safe(dispatcher, route) { claim.fix(changes) } else { claim.suggest(changes) }
    }

    /// The attributes for an arm, and their place. The arm's first name becomes the action's, and
    /// the others its aliases.
    fn annotation(&self, dispatcher: usize, route: &Route) -> Option<(Place, Vec<Attribute>)> {
        let group = self.arms.get(&(dispatcher, route.branch.at))?;
        let names = group.iter().map(|(route, _)| route.label.name.text());
        let mut names: Vec<_> = names.collect::<Option<_>>()?;
        names.dedup();
        let needs = Needs {
            needs_schema: self.places.needs_schema(group),
            has_other_names: route.branch.labels.len() > group.len(),
            ..Needs::default()
        };
        let envelope = Vec::from_iter(self.wiring.envelope(&self.wiring.dispatchers[dispatcher]));
        let attributes =
            spelling::action(names[0], &names[1..], None, group[0].1, &envelope, &needs);
        let place = self.places.of(group, attributes.iter().any(Attribute::declares_params))?;
        Some((place, attributes))
    }

    /// Whether `fix` may add the annotation unasked. It may not if the name could be a misspelling
    /// of an action's, or if the annotation might not build.
    fn is_safe(&self, dispatcher: usize, route: &Route) -> bool {
        let (program, function) = (self.wiring.program, route.branch.function);
        let is_new = |name: &Name| {
            self.arms_of_name[name].len() == 1
                && name.text().is_some_and(|it| nearest(it, self.orphans.iter().copied()).is_none())
        };
        let mut needs = program.package_of(function).dependencies.iter();
        self.arms[&(dispatcher, route.branch.at)].iter().all(|(it, _)| is_new(&it.label.name))
            && !self.conditional.contains(&program.function(function).krate)
            && !needs.any(|needs| needs.package() == "crewmaster" && needs.key != "crewmaster")
    }

    /// The functions to mark along with this one. Once a package has one `#[dispatch]`, only marked
    /// functions count there, so all its dispatchers need one.
    fn to_mark_with(&self, function: FunctionId) -> Vec<FunctionId> {
        let package = |id| &self.wiring.program.package_of(id).folder;
        let is_beside =
            |it: &&Dispatcher| !it.is_registry && package(it.function) == package(function);
        let beside = self.wiring.dispatchers.iter().filter(is_beside).map(|it| it.function);
        let all = beside.chain([function]);
        all.filter(|&id| !self.is_marked(id) && self.places.can_be_marked(id)).collect()
    }

    fn is_marked(&self, function: FunctionId) -> bool {
        self.wiring.program.function(function).ir.mark.is_some()
    }
}

/// The advice for an arm that leads to the handler of an action with another name.
fn advise_on_other_name(name: &Name, action: &Action, claim: Claim) -> Claim {
    let own = &action.name;
    let whole_name = action.namespace.as_ref().map(|namespace| format!("{namespace}_{own}"));
    if whole_name.is_some() && whole_name.as_deref() == name.text() {
        return claim.help(format!(
            "an arm takes the action's own name, `{own}`; \
             to match on the whole name, put it in `name` and drop `namespace`"
        ));
    }
    claim.see(action.at, format!("it leads to `{own}`")).help(format!(
        "give the arm and the action one name, add `aliases = [{}]` to the action, {}",
        quoted(name),
        how_to_hide(name)
    ))
}

/// The name as an attribute would give it.
fn quoted(name: &Name) -> String {
    match name {
        Name::Foreign(path) => path.clone(),
        _ => format!("{:?}", name.text().unwrap_or("…")),
    }
}

fn how_to_hide(name: &Name) -> String {
    let (how, entry) = match name {
        Name::Text(text) | Name::Prefix(text) => ("with", format!("{text:?}")),
        Name::Foreign(path) => ("with", path.clone()),
        Name::Unreadable => ("by putting a word of its pattern in", "..".to_owned()),
    };
    format!("or hide it {how} `#[crewmaster::dispatch(ignore = [{entry}])]`")
}
