//! Decides which of the reached sites belong to the same dispatcher as the main one.
//!
//! A function often tests one name in several places, and only some of them dispatch. The rest pick
//! labels, permissions or timeouts.

use std::cmp::Reverse;
use std::collections::HashSet;

use super::reach::{Reach, Reached};
use crate::frontends::outcome::works;
use crate::frontends::site::{Form, Site};
use crate::frontends::{Branch, Finder, Key, Name, diverges, is_stub};
use crate::guess;

#[derive(Clone, Copy, PartialEq)]
pub enum Member {
    No,
    /// The site looks like more of the dispatcher, but neither its place nor its names prove it.
    Guessed,
    Yes,
}

impl Member {
    fn only_if(is_one: bool) -> Member {
        if is_one { Member::Yes } else { Member::No }
    }
}

pub fn members<'a>(
    finder: &Finder<'_, 'a>,
    reach: &Reach<'a>,
    main: usize,
    key: &Key,
) -> Vec<Member> {
    let count = reach.sites.len();
    let mut joiner = Joiner {
        finder,
        reach,
        main: &reach.sites[main],
        key,
        members: vec![Member::No; count],
        holds_a_member: vec![false; count],
        taken: HashSet::new(),
    };
    joiner.accept(main, Member::Yes);
    let is_possible = |index: &usize| *index != main && joiner.is_possible(&reach.sites[*index]);
    let mut others: Vec<_> = (0..count).filter(is_possible).collect();
    others.sort_by_cached_key(|&index| Reverse(finder.fit(&reach.sites[index].site).score));
    // Repeat until nothing changes: a site may qualify only through an enclosing one that comes
    // later in this order.
    loop {
        let before = others.len();
        others.retain(|&index| {
            let member = joiner.judge(index);
            joiner.accept(index, member);
            member == Member::No
        });
        if others.len() == before {
            return joiner.members;
        }
    }
}

struct Joiner<'j, 'p, 'a> {
    finder: &'j Finder<'p, 'a>,
    reach: &'j Reach<'a>,
    main: &'j Reached<'a>,
    key: &'j Key,
    members: Vec<Member>,
    holds_a_member: Vec<bool>,
    /// The names that the members serve, each with its qualifiers.
    taken: HashSet<(&'j Name, &'j [String])>,
}

impl<'j, 'a> Joiner<'j, '_, 'a> {
    fn accept(&mut self, index: usize, member: Member) {
        if member == Member::No {
            return;
        }
        let Reached { site, view } = &self.reach.sites[index];
        self.members[index] = member;
        view.inside.iter().for_each(|around| self.holds_a_member[around.site] = true);
        let serving = site.branches.iter().filter(|branch| !is_stub(branch.body));
        let labels = serving.flat_map(|branch| &branch.labels);
        self.taken.extend(labels.map(|label| (&label.name, &view.qualifiers[..])));
    }

    fn is_same_key(&self, Reached { site, view }: &Reached<'a>) -> bool {
        let main = &self.main.site;
        let is_alike = site.form == main.form || site.is_table() && main.is_table();
        view.key.as_ref() == Some(self.key) && (*self.key != Key::OTHER || is_alike)
    }

    fn is_possible(&self, reached: &Reached<'a>) -> bool {
        // A site in the arm of another MCP method is out, though `prompts/get` has a `name` too.
        let is_for_another_method = reached.view.inside.iter().any(|own| {
            self.reach.sites[own.site].site.is_protocol
                && self.main.view.inside.iter().any(|main| main.site == own.site && main != own)
        });
        !is_for_another_method && (self.is_same_key(reached) || !reached.view.is_elsewhere())
    }

    fn judge(&self, index: usize) -> Member {
        let reached @ Reached { site, view } = &self.reach.sites[index];
        let inside = view.inside.iter().filter(|at| self.members[at.site] != Member::No);
        let around: Vec<_> = inside.map(|&at| self.reach.branch(at)).collect();
        let is_in_named_arm = around.iter().any(|branch| !branch.is_catch_all());
        let is_same_key = self.is_same_key(reached);
        if site.branches.iter().any(Branch::is_annotated)
            || self.finder.fit(site).agrees && (is_same_key || !is_in_named_arm)
        {
            Member::Yes
        } else if !is_same_key || matches!(site.form, Form::Enum(_)) {
            Member::No
        } else if site.is_table() {
            let is_related =
                site.form == self.main.site.form || self.finder.fit(site).has_described_name;
            Member::only_if(is_related && self.is_mostly_new(reached))
        } else if is_in_named_arm {
            // Inside a named arm, a site dispatches only if the arm hands names over to it. In the
            // same function, it usually just tells the names of an or-pattern apart.
            let is_handed_names = view.is_elsewhere() && site.form == Form::Match
                || around.iter().flat_map(|arm| &arm.labels).any(|label| !label.name.is_exact());
            Member::only_if(is_handed_names && !self.working(site).is_empty())
        } else if self.holds_a_member[index] || self.is_early_return(reached) {
            Member::Yes
        } else if self.is_mostly_new(reached) {
            self.judge_new_names(reached, !around.is_empty())
        } else {
            Member::No
        }
    }

    /// Judges a site on the dispatcher's key whose names no member takes.
    fn judge_new_names(&self, reached: &Reached<'a>, is_in_catch_all: bool) -> Member {
        let (Reached { site, view }, main) = (reached, self.main);
        let working = self.working(site);
        let is_later = view.order > main.view.order;
        let is_own_match = site.form == Form::Match && !view.is_elsewhere();
        let is_the_rest =
            is_own_match && is_later && (main.site.form == Form::If || main.view.is_elsewhere());
        if !working.is_empty() && (is_in_catch_all || is_the_rest) {
            return Member::Yes;
        }
        let with_calls =
            working.iter().filter(|arm| !self.finder.calls(site, arm).is_empty()).count();
        let uses_arguments = working.iter().any(|arm| self.finder.uses_arguments(site, arm));
        // After the dispatch, code that calls no handlers only adds to the reply.
        let only_adds_to_reply = is_later && !guess::is_most(with_calls, working.len());
        let is_alternative = view.is_conditional
            && site.form == Form::Match
            && (!only_adds_to_reply || uses_arguments);
        let ends_the_call = !view.is_elsewhere() && self.ends_the_call(site);
        if !ends_the_call
            && (working.is_empty()
                || !is_alternative && (only_adds_to_reply || !view.is_elsewhere()))
        {
            return Member::No;
        }
        let serves_described_names = self.finder.fit(site).has_described_name
            && (uses_arguments || ends_the_call || !only_adds_to_reply && with_calls > 0);
        if serves_described_names || ends_the_call && is_own_match {
            Member::Yes
        } else {
            Member::Guessed
        }
    }

    /// Whether the site serves a name before the main match, as in
    /// `if name == "wake" { return wake() }`.
    fn is_early_return(&self, Reached { site, view }: &Reached<'a>) -> bool {
        site.form == Form::If
            && !view.is_elsewhere()
            && !view.is_conditional
            && site.branches.first().is_some_and(|branch| !branch.is_guarded)
            && self.ends_the_call(site)
    }

    fn ends_the_call(&self, site: &Site<'a>) -> bool {
        site.named_branches().any(|branch| diverges(branch.body) && !self.finder.refuses(branch))
    }

    fn working<'s>(&self, site: &'s Site<'a>) -> Vec<&'s Branch<'a>> {
        site.named_branches().filter(|arm| works(arm.body) && !self.finder.refuses(arm)).collect()
    }

    fn is_mostly_new(&self, Reached { site, view }: &Reached<'a>) -> bool {
        let labels: Vec<_> = site.branches.iter().flat_map(|branch| &branch.labels).collect();
        let is_new = |name| !self.taken.contains(&(name, &view.qualifiers[..]));
        guess::is_most(labels.iter().filter(|label| is_new(&label.name)).count(), labels.len())
    }
}
