//! The sites of a function and of those that it hands its inputs to, each as seen from the first.

use std::collections::HashMap;
use std::rc::Rc;

use super::survey::{Call, Context, Form, Site};
use super::{Case, Finder, Key, Label, Name, Root};
use crate::cfg::Cfg;
use crate::resolve::FunctionId;

/// How many calls deep a dispatch may be split.
const DEEPEST: usize = 4;
const MOST_SITES: usize = 4096;
/// A site that scores this much is the dispatch itself, and not a protocol's match around it.
const SURE_SCORE: usize = 64;

/// A site, as seen from the dispatcher.
pub(super) struct Reached<'a> {
    pub site: Rc<Site<'a>>,
    pub view: View,
}

/// What the way from the dispatcher adds to a site or a call.
#[derive(Clone, Default)]
pub(super) struct View {
    pub order: Vec<usize>,
    pub key: Option<Key>,
    pub case: Option<Case>,
    /// The branches around, as indices of a reached site and of a branch in it.
    pub inside: Vec<(usize, usize)>,
    pub cfg: Cfg,
    pub is_conditional: bool,
    pub qualifiers: Vec<String>,
    /// What `strip_prefix` took off the name on the way.
    pub prefix: String,
}

/// The keys that a callee's inputs have in the dispatcher. `None` in the dispatcher itself.
pub(super) type Inputs = Option<Vec<Option<(Key, Option<Case>)>>>;

impl<'a> Finder<'_, 'a> {
    pub(super) fn reach(
        &self,
        function: FunctionId,
        inputs: &Inputs,
        outer: &View,
        stack: &mut Vec<FunctionId>,
        reached: &mut Vec<Reached<'a>>,
    ) {
        let survey = self.survey(function);
        let first = reached.len();
        let view = |order: usize, context: &Context, key: Option<(Key, Option<Case>)>| View {
            order: [&outer.order[..], &[order]].concat(),
            case: key.as_ref().and_then(|(_, case)| *case),
            key: key.map(|(key, _)| key),
            inside: outer
                .inside
                .iter()
                .copied()
                .chain(context.inside.iter().map(|&(site, branch)| (first + site, branch)))
                .collect(),
            cfg: outer.cfg.and(&context.cfg),
            is_conditional: outer.is_conditional || context.is_conditional,
            qualifiers: [&outer.qualifiers[..], &context.qualifiers].concat(),
            prefix: String::new(),
        };
        let translate = |(key, case): (Key, Option<Case>)| match (inputs, key.root) {
            (None, _) => Some((key, case)),
            (Some(inputs), Root::Input(index)) => inputs
                .get(index)?
                .clone()
                .map(|(outer, folded)| (outer.then(key.steps), case.or(folded))),
            _ => None,
        };
        for site in &survey.sites {
            let key = translate((site.key.clone(), site.case))
                .or((site.form == Form::Table).then_some((Key::OTHER, None)));
            let mut view = view(site.order, &site.context, key);
            for &(outer, branch) in &view.inside {
                let (outer_key, labels) =
                    (&reached[outer].view.key, &reached[outer].site.branches[branch].labels);
                if let [Label { name: Name::Prefix(prefix), .. }] = &labels[..]
                    && view.key == outer_key.clone().map(|key| key.then([prefix]))
                {
                    (view.key, view.prefix) = (outer_key.clone(), prefix.clone());
                }
            }
            reached.push(Reached { site: Rc::clone(site), view });
        }
        // Asked for each call in each arm, and the answer takes a walk of all the arms.
        let mut is_wrapper = HashMap::new();
        for Call { order, expr, context } in
            survey.calls.iter().filter(|_| stack.len() <= DEEPEST).collect::<Vec<_>>()
        {
            let view = view(*order, context, None);
            let arguments = expr.call().map_or(&[][..], |(_, arguments)| arguments);
            let keys = || {
                arguments
                    .iter()
                    .map(|argument| Key::of(self.program, argument, function).and_then(&translate))
                    .collect::<Vec<_>>()
            };
            // An arm for one name has arrived. An arm for several may hand the name on.
            let mut around = view.inside.iter().map(|&(site, branch)| {
                (site, &reached[site], &reached[site].site.branches[branch])
            });
            let is_worth_following = around.all(|(site, found, branch)| match &branch.labels[..] {
                [] => branch.variants.is_empty(),
                [only] if only.name.is_exact() => {
                    stack.len() == 1
                        && *is_wrapper.entry(site).or_insert_with(|| {
                            !self.agrees(&found.site) && self.score(&found.site) < SURE_SCORE
                        })
                }
                labels => keys().iter().flatten().any(|(key, _)| {
                    found.view.key.as_ref().is_some_and(|matched| {
                        matched.starts_with(key)
                            || matches!(labels, [Label { name: Name::Prefix(prefix), .. }] if *key == matched.clone().then([prefix]))
                    })
                }),
            });
            for callee in
                if is_worth_following { self.program.callees(expr, function) } else { Vec::new() }
            {
                let about = self.program.function(callee);
                let stands_alone = !about.ir.annotations.is_empty() && about.ir.mark.is_none();
                let keys = keys();
                if !stands_alone
                    && !stack.contains(&callee)
                    && (about.is_constant || keys.iter().any(Option::is_some))
                    && reached.len() < MOST_SITES
                {
                    stack.push(callee);
                    self.reach(callee, &Some(keys), &view, stack, reached);
                    stack.pop();
                }
            }
        }
    }
}
