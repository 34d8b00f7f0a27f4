//! Collects the sites of a function, and of the functions that it passes its inputs to, each as
//! seen from the first.

use std::collections::HashSet;
use std::rc::Rc;

use crate::cfg::Cfg;
use crate::frontends::key::Folded;
use crate::frontends::site::{Call, Context, Enclosing, Site};
use crate::frontends::{Branch, Case, Finder, Key, Label, Name, Root};
use crate::guess;
use crate::resolve::FunctionId;

/// How many calls deep a dispatch may be split.
const DEEPEST: usize = 4;
/// The budget for calls and branches that are visited again. First visits are not counted, so the
/// work is linear in the program however its functions call each other.
const MOST_REPEATS: usize = 100_000;

/// A site, as seen from the dispatcher.
pub struct Reached<'a> {
    pub site: Rc<Site<'a>>,
    pub view: View,
}

/// What the way from the dispatcher adds to a site or a call.
#[derive(Clone, Default)]
pub struct View {
    /// The position of each call on the way, and then that of the site or call itself.
    pub order: Vec<usize>,
    /// The site's key in terms of the dispatcher's variables. `None` if it does not come from one
    /// of them.
    pub key: Option<Key>,
    pub case: Option<Case>,
    /// The enclosing branches. Their sites are indices into [`Reach::sites`].
    pub inside: Vec<Enclosing>,
    pub cfg: Cfg,
    pub is_conditional: bool,
    pub qualifiers: Vec<String>,
    /// What `strip_prefix` took off the name on the way.
    pub prefix: String,
}

impl View {
    /// Whether the site is in another function than the dispatcher.
    pub fn is_elsewhere(&self) -> bool {
        self.order.len() > 1
    }
}

/// Which calls are worth following.
pub enum Focus {
    /// Any call, because the dispatcher's key is not known yet.
    Anything,
    /// The calls that are given this key, or something that holds it.
    Name(Key),
    Nothing,
}

pub struct Reach<'a> {
    pub sites: Vec<Reached<'a>>,
    /// Whether the budget ran out, and a function with sites was skipped for that reason.
    pub is_cut_short: bool,
}

impl<'a> Reach<'a> {
    pub fn from(finder: &Finder<'_, 'a>, function: FunctionId, focus: Focus) -> Reach<'a> {
        let mut search = Search {
            finder,
            focus,
            stack: vec![function],
            visited: HashSet::new(),
            visits: HashSet::new(),
            repeats: 0,
            reach: Reach { sites: Vec::new(), is_cut_short: false },
        };
        search.visit(function, None, &View::default());
        search.reach
    }

    pub fn branch(&self, at: Enclosing) -> &Branch<'a> {
        &self.sites[at.site].site.branches[at.branch]
    }
}

/// The key that each input of a callee has in the dispatcher.
type Inputs = Vec<Option<Folded>>;

struct Search<'s, 'p, 'a> {
    finder: &'s Finder<'p, 'a>,
    focus: Focus,
    stack: Vec<FunctionId>,
    visited: HashSet<FunctionId>,
    visits: HashSet<Visit>,
    repeats: usize,
    reach: Reach<'a>,
}

/// What identifies a visit. Two visits that agree in all of this would find the same sites.
#[derive(PartialEq, Eq, Hash)]
struct Visit {
    function: FunctionId,
    inputs: Inputs,
    depth: usize,
    inside: Option<Enclosing>,
    qualifiers: Vec<String>,
}

/// One function on the way.
struct Frame<'f> {
    function: FunctionId,
    /// The keys of the function's inputs. `None` in the dispatcher itself.
    inputs: Option<&'f Inputs>,
    outer: &'f View,
    /// The index in [`Reach::sites`] of the function's first site.
    first_site: usize,
}

impl Frame<'_> {
    fn view(&self, order: usize, context: &Context) -> View {
        let own =
            context.inside.iter().map(|at| Enclosing { site: self.first_site + at.site, ..*at });
        View {
            order: [&self.outer.order[..], &[order]].concat(),
            inside: self.outer.inside.iter().copied().chain(own).collect(),
            cfg: self.outer.cfg.and(&context.cfg),
            is_conditional: self.outer.is_conditional || context.is_conditional,
            qualifiers: [&self.outer.qualifiers[..], &context.qualifiers].concat(),
            ..View::default()
        }
    }

    /// A key of this function, in terms of the dispatcher.
    fn translate(&self, (key, case): Folded) -> Option<Folded> {
        let Some(inputs) = self.inputs else { return Some((key, case)) };
        let Root::Input(index) = key.root else { return None };
        let (outer, folded) = inputs.get(index)?.clone()?;
        Some((outer.then(key.steps), case.or(folded)))
    }
}

impl<'a> Search<'_, '_, 'a> {
    fn visit(&mut self, function: FunctionId, inputs: Option<&Inputs>, outer: &View) {
        let survey = self.finder.survey(function);
        let frame = Frame { function, inputs, outer, first_site: self.reach.sites.len() };
        survey.sites.iter().for_each(|site| self.add(site, &frame));
        if self.stack.len() <= DEEPEST && !matches!(self.focus, Focus::Nothing) {
            survey.calls.iter().for_each(|call| self.follow(call, &frame));
        }
    }

    fn add(&mut self, site: &Rc<Site<'a>>, frame: &Frame) {
        let mut view = frame.view(site.order, &site.context);
        let key = frame.translate((site.key.clone(), site.case));
        (view.key, view.case) = key.map_or((None, None), |(key, case)| (Some(key), case));
        if site.is_table() {
            view.key = Some(Key::OTHER);
        }
        for &around in &view.inside {
            if let Some((whole, prefix)) = self.stripped_at(around)
                && view.key == Some(whole.clone().then([prefix]))
            {
                (view.key, view.prefix) = (Some(whole.clone()), prefix.to_owned());
            }
        }
        self.reach.sites.push(Reached { site: Rc::clone(site), view });
    }

    /// The key and the prefix of a branch such as `if let Some(rest) = name.strip_prefix("fs_")`.
    fn stripped_at(&self, at: Enclosing) -> Option<(&Key, &str)> {
        let [Label { name: Name::Prefix(prefix), .. }] = &self.reach.branch(at).labels[..] else {
            return None;
        };
        Some((self.reach.sites[at.site].view.key.as_ref()?, prefix))
    }

    fn follow(&mut self, call: &Call<'a>, frame: &Frame) {
        let program = self.finder.program;
        let arguments = call.expr.call().map_or(&[][..], |(_, arguments)| arguments);
        let key_of = |argument| frame.translate(Key::of(program, argument, frame.function)?);
        let inputs: Inputs = arguments.iter().map(key_of).collect();
        let is_given_something = inputs.iter().any(Option::is_some);
        let is_in_focus = match &self.focus {
            Focus::Name(name) => inputs.iter().flatten().any(|(key, _)| name.overlaps(key)),
            _ => is_given_something || call.expr.path().is_some(),
        };
        if !is_in_focus {
            return;
        }
        let view = frame.view(call.order, &call.context);
        if !view.inside.iter().all(|&around| self.may_hand_on(around, &inputs)) {
            return;
        }
        for callee in program.callees(call.expr, frame.function) {
            let about = program.function(callee);
            // A match in an annotated handler is on one of its parameters.
            let is_a_handler = !about.ir.annotations.is_empty() && about.ir.mark.is_none();
            if !is_a_handler
                && (is_given_something || about.is_constant)
                && self.admits(callee, &inputs, &view)
            {
                self.stack.push(callee);
                self.visit(callee, Some(&inputs), &view);
                self.stack.pop();
            }
        }
    }

    /// Whether a call inside the branch may lead to more of the dispatch.
    fn may_hand_on(&self, around: Enclosing, inputs: &Inputs) -> bool {
        let (Reached { site, view }, branch) =
            (&self.reach.sites[around.site], self.reach.branch(around));
        match &branch.labels[..] {
            [] => branch.variants.is_empty(),
            // An arm for one name is the end of the dispatch, unless its match is only a wrapper,
            // as one on a protocol's methods is.
            [only] if only.name.is_exact() => {
                let fit = self.finder.fit(site);
                self.stack.len() == 1 && !fit.agrees && guess::sites::may_be_a_wrapper(fit.score)
            }
            _ => {
                let rest =
                    self.stripped_at(around).map(|(whole, prefix)| whole.clone().then([prefix]));
                inputs.iter().flatten().any(|(key, _)| {
                    view.key.as_ref().is_some_and(|name| name.starts_with(key))
                        || rest.as_ref() == Some(key)
                })
            }
        }
    }

    /// Whether to visit a function: the visit must be new, not recursive, and within the budget.
    fn admits(&mut self, function: FunctionId, inputs: &Inputs, view: &View) -> bool {
        let survey = self.finder.survey(function);
        let is_a_repeat = !self.visited.insert(function);
        if self.stack.contains(&function) {
            return false;
        } else if is_a_repeat && self.repeats > MOST_REPEATS {
            self.reach.is_cut_short |=
                matches!(self.focus, Focus::Name(_)) && !survey.sites.is_empty();
            return false;
        }
        let is_new = self.visits.insert(Visit {
            function,
            inputs: inputs.clone(),
            depth: self.stack.len(),
            inside: view.inside.last().copied(),
            qualifiers: view.qualifiers.clone(),
        });
        if is_new && is_a_repeat {
            let branches: usize = survey.sites.iter().map(|site| site.branches.len()).sum();
            self.repeats += survey.calls.len() + branches;
        }
        is_new
    }
}
