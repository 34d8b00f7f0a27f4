//! `adopt`: writes the annotations that are missing.

mod additions;
mod left_alone;
mod replies;

use std::collections::{BTreeSet, HashMap, HashSet};

pub use self::additions::notes_on_additions;
pub use self::left_alone::leave_alone;
pub use self::replies::Replies;
use crate::contracts::{Link, Reads, Wiring};
use crate::edits::Rewrites;
use crate::frontends::{Dispatcher, Name, Route};
use crate::lists::Tool;
use crate::resolve::{FunctionId, Program};
use crate::source::Span;
use crate::spelling::{
    self, Attribute, Change, Editor, Entry, Fidelity, Needs, Place, Places, literal,
};

#[derive(Default)]
pub struct Plan {
    pub rewrites: Rewrites,
    pub annotated: usize,
    /// What is left for a person to do or decide.
    pub notes: Vec<String>,
    /// The manifests of the edited packages that lack the dependency.
    pub manifests: BTreeSet<String>,
}

/// Plans the annotations to add. `wiring` is that of the existing annotations, `tools` is the
/// hand-written list, and `entries` gives the index of the tool for each name in a pattern.
/// `replies` is empty unless results are to be described from the code.
pub fn plan(
    wiring: &Wiring,
    tools: &[Tool],
    entries: HashMap<Span, usize>,
    replies: Replies,
    fidelity: Fidelity,
) -> Plan {
    let mut planner = Planner {
        wiring,
        program: wiring.program,
        tools,
        entries,
        replies,
        plan: Plan::default(),
        described: HashSet::new(),
        fidelity,
        places: Places::new(wiring),
        changes: Vec::new(),
    };
    for ((dispatcher, links), reads) in
        wiring.dispatchers.iter().zip(&wiring.links).zip(&wiring.reads)
    {
        planner.dispatcher(dispatcher, links, reads);
    }
    planner.add_returns();
    let dispatched: HashSet<_> =
        wiring.routes().filter_map(|(_, route, _)| route.label.name.text()).collect();
    let mut owners = HashMap::new();
    let place = |dispatcher: &Dispatcher| wiring.program.function(dispatcher.function);
    let shared = wiring.routes().find(|(dispatcher, route, _)| {
        owners
            .insert((place(dispatcher).krate, &route.label.name), dispatcher.function)
            .is_some_and(|owner| owner != dispatcher.function)
    });
    let advice = |(_, route, _): (_, &Route, _)| {
        format!(
            "two dispatchers serve `{}`; give the actions of one a `namespace`",
            route.label.name
        )
    };
    planner.plan.notes.extend(shared.filter(|_| planner.plan.annotated > 0).map(advice));
    let orphans = tools.iter().filter(|tool| !dispatched.contains(tool.name.as_str()));
    planner.plan.notes.extend(
        orphans
            .map(|tool| format!("`{}` is in the catalog, but has no arm to annotate", tool.name)),
    );
    let edits = Editor::new(wiring.program.sources).edits(&planner.changes);
    Plan { rewrites: Rewrites::new(edits.expect("each place is open")), ..planner.plan }
}

/// A note on each name whose arm fits several entries that differ. `listed` is the list's wiring.
pub fn notes_on_rivals(listed: &Wiring, tools: &[Tool]) -> BTreeSet<String> {
    let differ = |entries: &[usize]| {
        entries.windows(2).any(|two| tools[two[0]].schema != tools[two[1]].schema)
    };
    let disputed = listed.routes().filter(|(_, _, link)| differ(link.takes()));
    let note = |name| {
        format!("`{name}` has several entries with different schemas; the first is annotated")
    };
    disputed.map(|(_, route, _)| note(&route.label.name)).collect()
}

fn is_partly_computed(tool: &Tool) -> bool {
    tool.description.is_none()
        || tool.schema.exact().is_none()
        || tool.output_schema.exact().is_none()
}

struct Planner<'p, 'a> {
    wiring: &'p Wiring<'p, 'a>,
    program: &'p Program<'a>,
    tools: &'p [Tool<'p>],
    entries: HashMap<Span, usize>,
    replies: Replies,
    plan: Plan,
    /// The names that have been given an annotation in the current dispatcher, and under which `cfg`.
    described: HashSet<(String, String)>,
    fidelity: Fidelity,
    places: Places<'p, 'a>,
    changes: Vec<Change>,
}

/// The keys for a `dispatch` attribute.
#[derive(Default)]
struct Mark {
    ignore: Vec<String>,
    envelope: Vec<String>,
}

impl<'p, 'a> Planner<'p, 'a> {
    fn dispatcher(&mut self, dispatcher: &'p Dispatcher<'a>, links: &[Link], reads: &'p [Reads]) {
        let all = dispatcher.routes.iter().zip(links).zip(reads);
        let missing: Vec<_> = all
            .filter(|((route, link), _)| {
                matches!(link, Link::Undescribed(None)) && route.unreachable.is_none()
            })
            .map(|((route, _), reads)| (route, reads))
            .collect();
        let mut mark = Mark { envelope: self.envelope(dispatcher, reads), ..Mark::default() };
        let (mut marked, mut hidden) = (BTreeSet::new(), Vec::new());
        let annotated_before = self.plan.annotated;
        self.described.clear();
        for group in missing.chunk_by(|(a, _), (b, _)| a.branch.at == b.branch.at) {
            let (route, _) = group[0];
            let lines = self.attributes(group, &mark.envelope);
            let has_params = lines.iter().any(Attribute::declares_params);
            match self.places.of(group, has_params).filter(|_| !lines.is_empty()) {
                Some(Place { at, handler }) => {
                    marked.extend(handler.is_none().then_some(route.branch.function));
                    self.plan.annotated += lines.iter().filter(|line| line.is_action()).count();
                    self.insert(route.branch.function, at, lines);
                }
                None if lines.is_empty()
                    && group.iter().all(|(route, _)| self.is_described(route)) => {}
                None if lines.is_empty() => hidden.extend(group.iter().map(|&(route, _)| route)),
                // Such a tool is not put in `ignore`, where it would drop out of the catalog
                // unnoticed.
                None => group.iter().for_each(|(route, _)| {
                    self.note(route, "has no line of its own to annotate; move its code to a function, and run adopt again")
                }),
            }
        }
        // A function without actions is not marked: the check would have nothing to go by, and take
        // any match in it for the dispatch.
        let has_actions = self.plan.annotated > annotated_before
            || links.iter().any(|link| !link.takes().is_empty());
        let is_marked = has_actions && !dispatcher.is_registry;
        let can_hide = is_marked && self.places.can_be_marked(dispatcher.function);
        hidden.into_iter().for_each(|route| self.hide(route, can_hide, &mut mark));
        self.note_shared_names(&missing);
        if !missing.is_empty() && is_marked {
            marked.remove(&dispatcher.function);
            marked.into_iter().for_each(|part| self.mark(part, &Mark::default()));
            self.mark(dispatcher.function, &mark);
        }
    }

    fn note_shared_names(&mut self, routes: &[(&Route, &Reads)]) {
        let mut entries = HashMap::new();
        for (route, _) in routes {
            let entry = self.entries.get(&route.label.at);
            if *entries.entry(self.key(route)).or_insert(entry) != entry {
                let name = &route.label.name;
                self.plan
                    .notes
                    .push(format!("two tools are named `{name}`; only the first is annotated"));
            }
        }
    }

    fn key(&self, route: &Route) -> (String, String) {
        (route.label.name.to_string(), route.cfg.to_string())
    }

    fn is_described(&self, route: &Route) -> bool {
        self.described.contains(&self.key(route))
    }

    /// The attributes for the names of one arm.
    fn attributes(
        &mut self,
        group: &[(&Route<'a>, &Reads)],
        envelope: &[String],
    ) -> Vec<Attribute> {
        let mut names: Vec<_> = group
            .iter()
            .filter(|(route, _)| !self.is_described(route))
            .filter_map(|&(route, reads)| Some((route.label.name.text()?, route, reads)))
            .collect();
        names.dedup_by_key(|(name, ..)| *name);
        let listed = |route: &Route| {
            self.entries
                .get(&route.label.at)
                .map(|&entry| &self.tools[entry])
                .filter(|tool| route.label.name.text() == Some(&tool.name))
        };
        let (mut own, mut aliases): (Vec<_>, Vec<_>) =
            names.iter().partition(|(_, route, _)| listed(route).is_some());
        if self.tools.is_empty() && !aliases.is_empty() {
            own.push(aliases.remove(0));
        }
        let mut lines = Vec::new();
        for &&(name, route, reads) in &own {
            let aliases: Vec<_> =
                std::mem::take(&mut aliases).into_iter().map(|&(alias, ..)| alias).collect();
            let tool = listed(route);
            if tool.is_some_and(is_partly_computed) {
                self.plan.notes.push(format!("part of `{name}` is computed at run time; compare its annotation by hand, or pass --catalog"));
            }
            let spell =
                |needs: &Needs| spelling::action(name, &aliases, tool, reads, envelope, needs);
            lines.extend(spell(&self.needs(group, own.len() > 1, spell)));
            if tool.is_none_or(|tool| tool.output_schema.fields().is_none()) {
                let is_its_name = |route: &&Route| {
                    route.label.name.text().is_some_and(|own| own == name || aliases.contains(&own))
                };
                let routes = group.iter().map(|&(route, _)| route).filter(is_its_name);
                lines.extend(self.replies.attributes(routes));
            }
        }
        if !own.is_empty() {
            let keys: Vec<_> = names.iter().map(|(_, route, _)| self.key(route)).collect();
            self.described.extend(keys);
        }
        lines
    }

    /// What the place of an arm's annotation requires of it. The parameters decide the place, and the
    /// place decides how the summary is written, so `spell` is called for a draft.
    fn needs(
        &self,
        group: &[(&Route<'a>, &Reads)],
        is_shared: bool,
        spell: impl Fn(&Needs) -> Vec<Attribute>,
    ) -> Needs<'a> {
        let mut needs = Needs {
            fidelity: self.fidelity,
            docs: None,
            is_shared,
            needs_schema: self.places.needs_schema(group),
            has_other_names: group[0].0.branch.labels.len() > group.len(),
        };
        let has_params = spell(&needs).iter().any(Attribute::declares_params);
        let place = self.places.of(group, has_params || is_shared);
        if let Some(handler) = place.and_then(|place| place.handler) {
            let ir = self.program.function(handler).ir;
            needs.docs = ir.is_documented.then_some(&ir.docs);
            needs.is_shared |= self.places.is_shared(handler);
        }
        needs
    }

    /// The keys that are read for every name, and that are no action's parameter.
    fn envelope(&self, dispatcher: &Dispatcher<'a>, reads: &[Reads]) -> Vec<String> {
        let known = self.wiring.envelope(dispatcher);
        let common: BTreeSet<_> = reads
            .iter()
            .flat_map(|reads| reads.params.iter())
            .filter(|read| read.is_common && read.is_a_parameter())
            .map(|read| &read.name)
            .collect();
        let is_a_parameter = |key: &str| match self.tools {
            // Without a list, a key that at most half of the arms use is taken to be their
            // parameter.
            [] => (1..=reads.len() / 2).contains(
                &reads
                    .iter()
                    .filter(|reads| reads.get(key).is_some_and(|read| read.is_own))
                    .count(),
            ),
            tools => tools.iter().any(|tool| tool.schema["properties"].get(key).is_some()),
        };
        common
            .into_iter()
            .filter(|key| !known.contains(*key) && !is_a_parameter(key))
            .cloned()
            .collect()
    }

    fn hide(&mut self, route: &Route, can_hide: bool, mark: &mut Mark) {
        let name = &route.label.name;
        let file = self.program.sources.file(route.label.at.file);
        let entry = match name {
            Name::Text(text) | Name::Prefix(text) => literal::string(text),
            Name::Foreign(path) => path.clone(),
            Name::Unreadable => literal::string(
                file.text[file.range(route.label.at)].lines().next().unwrap_or_default(),
            ),
        };
        let why = match name {
            Name::Text(_) => "is dispatched, but not in the catalog",
            _ => "has no name in this source",
        };
        let outcome =
            if can_hide { "it is listed in `ignore`" } else { "describe or hide it by hand" };
        if !mark.ignore.contains(&entry) {
            self.note(route, &format!("{why}; {outcome}"));
            mark.ignore.push(entry);
        }
    }

    fn note(&mut self, route: &Route, text: &str) {
        let (name, at) = (&route.label.name, route.label.at);
        let file = &self.program.sources.file(at.file).name;
        self.plan.notes.push(format!("{file}:{}: `{name}` {text}", at.start.0));
    }

    fn mark(&mut self, function: FunctionId, mark: &Mark) {
        let ir = self.program.function(function).ir;
        let envelope: Vec<_> = mark.envelope.iter().map(|key| literal::string(key)).collect();
        let keys: Vec<_> = [("ignore", &mark.ignore), ("envelope", &envelope)]
            .into_iter()
            .filter(|(_, list)| !list.is_empty())
            .map(|(key, list)| Entry::List(key.to_owned(), list.clone()))
            .collect();
        if ir.mark.is_none() && self.places.can_be_marked(function) {
            self.insert(function, ir.head, vec![Attribute::new("crewmaster::dispatch", keys)]);
        } else if !keys.is_empty() {
            let user = if self.program.function(function).is_constant {
                "the function that uses "
            } else {
                ""
            };
            self.plan.notes.push(format!(
                "add `{}` to a `dispatch` attribute on {user}`{}`",
                keys.iter().map(Entry::to_string).collect::<Vec<_>>().join(", "),
                ir.name
            ));
        }
    }

    fn insert(&mut self, within: FunctionId, at: Span, lines: Vec<Attribute>) {
        let package = self.program.package_of(within);
        if !package.dependencies.iter().any(|needs| needs.key == "crewmaster" && !needs.is_dev) {
            self.plan.manifests.insert(package.folder.join("Cargo.toml").display().to_string());
        }
        self.changes.push(Change::Annotate(at, lines));
    }
}
