//! Steers a run to the arm of one action, and past the branches for other names.

use std::rc::Rc;

use foldhash::HashMap;

use super::Evaluator;
use super::trace::{Fact, Phase};
use super::value::{ByAddress, Form, Source, Value};
use crate::ir::{Expr, Kind, Match};
use crate::models;
use crate::resolve::{FunctionId, TypeId};
use crate::source::Span;

/// What a branch tests the action's name for.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Selector {
    Name(String),
    Prefix(String),
    Variant(TypeId, usize),
    /// A name that cannot be read.
    Unknown,
}

/// A branch that depends on the action's name.
pub struct NameBranch {
    /// The names or variants that select the branch. Empty for a catch-all.
    pub selectors: Vec<Selector>,
    /// Whether a name that it selects is sure to take the branch, as it is not if there is a guard.
    pub is_sure: bool,
    /// Whether the branch is one action's arm, which no other action's run should enter.
    pub is_exclusive: bool,
}

/// A dispatcher's branches on the name, keyed by their bodies.
pub type NameBranches<'a> = HashMap<ByAddress<'a, Expr>, NameBranch>;

/// An arm that a run is steered to.
#[derive(Clone, Copy)]
pub struct Goal<'a> {
    pub function: FunctionId,
    pub body: &'a Expr,
}

/// The plan of a run: the action that it is for, where it starts, and the arms that it is steered
/// through.
pub struct Course<'a> {
    pub name: Option<Rc<str>>,
    pub selectors: Vec<Selector>,
    pub arm: Goal<'a>,
    /// The arm that turns the name into the variant that `arm` matches.
    pub parser: Option<Goal<'a>>,
    /// The variant into which serde puts the arguments.
    pub variant: Option<(TypeId, usize)>,
    pub start: super::Start<'a>,
}

impl<'a> Course<'a> {
    fn goals(&self) -> impl Iterator<Item = Goal<'a>> {
        [self.arm].into_iter().chain(self.parser)
    }

    fn is_selected_by(&self, selector: &Selector) -> Option<bool> {
        match selector {
            Selector::Prefix(prefix) => Some(
                self.selectors.contains(selector)
                    || self.name.as_ref().is_some_and(|name| name.starts_with(prefix.as_str())),
            ),
            Selector::Unknown => None,
            exact => Some(self.selectors.contains(exact)),
        }
    }
}

/// One side of an `if` or `match`: its condition, the side's index, and the body of the side that
/// encloses it.
#[derive(Clone, Copy)]
pub struct Fork<'a> {
    condition: ByAddress<'a, Expr>,
    side: usize,
    around: Option<ByAddress<'a, Expr>>,
}

/// The forks of one function, keyed by the body of each side.
pub type Forks<'a> = HashMap<ByAddress<'a, Expr>, Fork<'a>>;

impl<'a> Evaluator<'_, 'a> {
    /// For each `if` and `match` around the course's goals, the side that leads to them.
    pub(super) fn way_to_goals(
        &mut self,
        course: &Course<'a>,
    ) -> HashMap<ByAddress<'a, Expr>, usize> {
        let mut way = HashMap::default();
        for goal in course.goals() {
            let forks = self.forks.entry(goal.function).or_insert_with(|| {
                let mut forks = Forks::default();
                find_forks(&self.program.function(goal.function).ir.body, None, &mut forks);
                forks
            });
            let first = forks.get(&ByAddress(goal.body));
            let outwards = std::iter::successors(first, |fork| forks.get(&fork.around?));
            way.extend(outwards.map(|fork| (fork.condition, fork.side)));
        }
        way
    }

    fn side_to_goal(&mut self, condition: &'a Expr) -> Option<usize> {
        self.run.way.get(&ByAddress(condition)).copied().filter(|_| self.run.phase != Phase::Arm)
    }

    pub(super) fn leads_to_arm(&mut self, function: FunctionId) -> bool {
        let is_part = self.arm_functions.contains(&function);
        self.run.log.is_run_specific |= is_part;
        is_part && !self.run.has_arrived
    }

    /// Whether the current action takes the branch with this body, if its name decides that.
    pub(super) fn takes(&mut self, body: &'a Expr) -> Option<bool> {
        let (branch, course) =
            (self.name_branches.get(&ByAddress(body))?, self.run.course.as_ref()?);
        self.run.log.is_run_specific = true;
        if branch.selectors.is_empty() {
            // A catch-all cannot be reached once the name has been served.
            return (self.run.phase == Phase::After).then_some(false);
        } else if branch.is_exclusive && self.run.phase != Phase::Arm {
            return Some(false);
        }
        let is_selected = super::patterns::any(
            branch.selectors.iter().map(|selector| course.is_selected_by(selector)),
        )?;
        (!is_selected || branch.is_sure).then_some(is_selected)
    }

    /// Like `takes`, for an `if` whose condition logged the events from `first_event` on.
    pub(super) fn takes_if(
        &mut self,
        condition: &'a Expr,
        then: &'a Expr,
        first_event: usize,
    ) -> Option<bool> {
        if self.name_branches.contains_key(&ByAddress(then)) {
            let events = &self.run.log.events[first_event..];
            if let Some(event) = events.iter().find(|event| matches!(event.fact, Fact::Compared(_)))
            {
                self.found_name(&Value::Part(event.node, Form::Raw), event.at);
            }
        }
        self.side_to_goal(condition).map(|side| side == 0).or_else(|| self.takes(then))
    }

    /// Runs only the arm that leads to a goal. `None` if this match is not on the way to one.
    pub(super) fn steer_through(
        &mut self,
        matched: &'a Match,
        scrutinee: &Value<'a>,
        at: Span,
    ) -> Option<Value<'a>> {
        let side = self.side_to_goal(&matched.scrutinee);
        let arm = matched.arms.get(side.unwrap_or(0))?;
        let is_on_the_name = self
            .name_branches
            .get(&ByAddress(&arm.body))
            .is_some_and(|branch| !matches!(branch.selectors[..], [Selector::Variant(..), ..]));
        if is_on_the_name {
            let name = matched
                .position
                .iter()
                .fold(scrutinee.clone(), |value, step| self.field(&value, step, at));
            self.found_name(&name, at);
        }
        side?;
        let mut value = self.as_assumed(scrutinee.clone());
        if is_on_the_name && matched.position.is_empty() && !value.depends_on_name() {
            value = self.learn_name(&matched.scrutinee).unwrap_or(value);
        }
        let value = self.payload_for(&arm.body, arm.at).unwrap_or(value);
        self.bind(&arm.pattern, value, at);
        arm.guard.iter().for_each(|guard| _ = self.eval(guard));
        Some(self.body(&arm.body))
    }

    fn name_in_hand(&self) -> Option<Value<'a>> {
        Some(Value::Text(self.run.course.as_ref()?.name.clone()?, Source::Name))
    }

    /// Logs that a part selects the action, and assumes from here on that it holds the action's
    /// name.
    fn found_name(&mut self, name: &Value<'a>, at: Span) {
        for (node, _) in name.parts() {
            self.log(node, at, Fact::IsName);
            self.name_in_hand().into_iter().for_each(|name| self.assume(node, name));
        }
    }

    /// Gives the action's name to the variable that the dispatcher matches on, even if its value
    /// came from code that we cannot see.
    fn learn_name(&mut self, mut scrutinee: &'a Expr) -> Option<Value<'a>> {
        while let Some((_, [receiver, ..])) =
            scrutinee.call().filter(|(name, _)| models::keeps_text(name))
        {
            scrutinee = receiver;
        }
        let (Kind::Local(local), scope) = (&scrutinee.kind, self.scope_index()) else {
            return Some(Value::NameDependent);
        };
        let name = self.name_in_hand()?;
        self.run.scopes[scope].variables[local.0].value = name.clone();
        Some(name)
    }

    fn payload_for(&mut self, body: &'a Expr, at: Span) -> Option<Value<'a>> {
        let course =
            self.run.course.clone().filter(|course| std::ptr::eq(course.arm.body, body))?;
        match course.variant {
            Some((ty, variant)) => self.decode_own_variant(ty, variant, at),
            None => self.run.payload.take(),
        }
    }

    /// Runs one side of a branch, which may be a goal.
    pub(super) fn body(&mut self, body: &'a Expr) -> Value<'a> {
        self.perhaps_as_goal(body, |this| this.eval(body))
    }

    /// Whether a statement is a guard such as `if name != "brew" { return .. }`, so that the
    /// statements after it are the arm.
    pub(super) fn guards_the_arm(&self, step: &'a Expr) -> bool {
        let is_the_arm = |course: &Rc<Course>| std::ptr::eq(course.arm.body, step);
        self.run.phase != Phase::Arm && self.run.course.as_ref().is_some_and(is_the_arm)
    }

    /// Calls `run`. If `body` is one of the course's goals, it does so in [`Phase::Arm`], and
    /// records the outcome.
    pub(super) fn perhaps_as_goal(
        &mut self,
        body: &'a Expr,
        run: impl FnOnce(&mut Self) -> Value<'a>,
    ) -> Value<'a> {
        let course = self.run.course.as_ref().filter(|_| self.run.phase != Phase::Arm);
        let Some(course) =
            course.filter(|course| course.goals().any(|goal| std::ptr::eq(goal.body, body)))
        else {
            return run(self);
        };
        let is_last = std::ptr::eq(course.arm.body, body);
        let earlier = (
            std::mem::replace(&mut self.frame().returned, Value::Never),
            self.take_jumps(),
            self.run.name_condition.take(),
        );
        self.enter_phase(Phase::Arm);
        let value = run(self);
        let has_jumped = self.take_jumps() != (false, false);
        let returned = self.frame().returned.clone();
        if is_last {
            let left_the_loop = if has_jumped { Value::Unknown } else { Value::Never };
            self.arrive(Value::any_of([value.clone(), returned.clone(), left_the_loop]), body.at);
        } else {
            self.parsed(value.clone().or(returned.clone()));
        }
        let frame = self.frame();
        (frame.returned, frame.has_name_dependent_exit) = (earlier.0.or(returned), false);
        self.restore_jumps(earlier.1);
        self.run.name_condition = earlier.2;
        value
    }

    pub(super) fn enter_phase(&mut self, phase: Phase) {
        (self.run.phase, self.run.arm_depth) = (phase, self.run.frames.len());
        self.run.arm_undecided = self.run.undecided;
        self.forget_summaries_of_run();
    }

    /// Records that the arm has ended with this result.
    pub(super) fn arrive(&mut self, result: Value<'a>, at: Span) {
        let result = self.load(&result);
        for option in result.options().iter().filter(|option| !option.always_fails()) {
            match option.bare() {
                Value::Part(request, Form::Raw) if self.tree.parent(request).is_none() => {
                    self.log(request, at, Fact::Returned)
                }
                _ => self.escape(option, at, "it is returned whole"),
            }
        }
        self.run.outcome = Some(self.run.outcome.take().unwrap_or(Value::Never).or(result));
        self.run.has_arrived = true;
        self.enter_phase(Phase::After);
    }

    /// Records that the parser's arm has ended. If it always fails, no other arm runs, so that is
    /// the action's outcome.
    fn parsed(&mut self, result: Value<'a>) {
        if result.always_fails() {
            (self.run.outcome, self.run.has_arrived) = (Some(result), true);
            return self.enter_phase(Phase::After);
        }
        self.run.payload = Some(result.opened().bare());
        self.enter_phase(Phase::Before);
    }

    /// Whether this call, in the run of a dispatcher's caller, is the dispatch. If so, it logs the
    /// parts that are handed over.
    pub(super) fn is_dispatch(&mut self, callee: &str, arguments: &[Value<'a>], at: Span) -> bool {
        let is_dispatch = self.run.dispatchers.contains(callee);
        if is_dispatch {
            let unfollowed = self.tree.root(super::Root::Elsewhere);
            self.log(unfollowed, at, Fact::Dispatched);
            self.run.log.is_run_specific = true;
            arguments
                .iter()
                .for_each(|argument| self.log_whole_parts(argument, at, &Fact::Dispatched));
        }
        is_dispatch
    }
}

fn find_forks<'a>(expr: &'a Expr, around: Option<ByAddress<'a, Expr>>, forks: &mut Forks<'a>) {
    let (condition, sides): (&Expr, Vec<&Expr>) = match &expr.kind {
        Kind::Match(matched) => {
            (&matched.scrutinee, matched.arms.iter().map(|arm| &arm.body).collect())
        }
        Kind::If { condition, then, otherwise } => {
            (condition, [&**then].into_iter().chain(otherwise.as_deref()).collect())
        }
        _ => return expr.for_each_child(&mut |child| find_forks(child, around, forks)),
    };
    find_forks(condition, around, forks);
    for (side, body) in sides.into_iter().enumerate() {
        forks.insert(ByAddress(body), Fork { condition: ByAddress(condition), side, around });
        find_forks(body, Some(ByAddress(body)), forks);
    }
}
