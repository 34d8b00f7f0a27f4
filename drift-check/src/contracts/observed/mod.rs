//! Works out what the code of each route does with its arguments, from the interpreter's traces.

mod answers;
mod arguments;
mod course;
mod defaults;
mod observer;
mod outer_layers;
mod read;
mod refusals;
mod tools;

use std::collections::HashMap;
use std::rc::Rc;

use self::answers::Answers;
use self::observer::Observer;
use self::outer_layers::OuterLayers;
pub use self::read::{Certainty, Ignored, Keys, Read};
use super::{Declared, DeclaredParam};
use crate::eval::{Course, Evaluator, Fact, Node, Phase, Root, Trace, Tree};
use crate::frontends::{Dispatcher, Route};
use crate::ir::Kind;
use crate::resolve::{FunctionId, Program};
use crate::shape::JsonType;
use crate::source::Span;

/// Where and why the arguments escape, so that the code may read more keys than we saw.
pub type Opening = (Span, Rc<str>);

/// What one route does with its arguments, or with one object inside them.
#[derive(Default)]
pub struct Reads {
    pub params: Keys,
    /// Where the arguments escape in the arm.
    pub open: Option<Opening>,
    /// Where they escape before the arm, in code that runs for every name.
    pub open_before: Option<Opening>,
    /// Where they escape after the arm.
    pub open_after: Option<Opening>,
    /// The keys that are read from objects which may or may not be the arguments.
    pub read_elsewhere: HashMap<String, Span>,
    /// Whether an object that holds the arguments was found.
    pub is_by_name: bool,
    /// Whether nothing proves that object to be the arguments, rather than some other JSON.
    pub is_object_a_guess: bool,
    /// Whether the arm has no such object, but passes other variables on.
    pub is_by_position: bool,
    /// Whether the arm fails for every call.
    pub always_fails: bool,
    /// The functions that the arm hands the arguments to.
    pub handlers: Vec<FunctionId>,
    /// The replies and effects. Empty unless the action describes a result or is read-only.
    pub answers: Answers,
}

impl Reads {
    /// Observes each route of a dispatcher. `declared` holds the descriptions of the actions that
    /// each route serves.
    pub fn of<'a>(
        program: &Program<'a>,
        dispatcher: &Dispatcher<'a>,
        declared: &[Vec<&Declared>],
    ) -> Vec<Reads> {
        let described: Vec<Vec<_>> =
            declared.iter().map(|all| all.iter().flat_map(|one| &one.params).collect()).collect();
        let mut evaluator = course::evaluator(program, dispatcher);
        let courses: Vec<_> =
            dispatcher.routes.iter().map(|route| Rc::new(course::of(dispatcher, route))).collect();
        let traces = follow_all(&mut evaluator, &courses, &described);
        let objects = arguments::objects(&evaluator.tree, &traces, &described);
        // On a map of strings, `as_str` says nothing about the parameter's type.
        let is_json = traces.iter().any(shows_json);
        let mut all = Vec::new();
        for (index, route) in dispatcher.routes.iter().enumerate() {
            let run @ (_, trace) = (&courses[index], &traces[index]);
            let own = objects.of(&evaluator.tree, trace);
            let mut reads = Reads::around(&evaluator.tree, trace, &own);
            if !trace.is_complete {
                reads.open = Some((
                    route.branch.at,
                    "the code is too long or too indirect to follow".into(),
                ));
            }
            let open = reads.open.as_ref().or(reads.open_after.as_ref());
            reads.params = Observer::new(program, &mut evaluator, run, is_json).arguments(
                &own,
                &described[index],
                open,
            );
            reads.is_object_a_guess = own.iter().all(|object| objects.is_a_guess(*object));
            reads.is_by_position = !reads.is_by_name && passes_variables(program, route);
            if let Some(declared) =
                declared[index].iter().find(|one| one.result.is_some() || one.is_read_only)
            {
                reads.answers = Answers::of(program, &mut evaluator, run, &own, declared);
            }
            all.push(reads);
        }
        if all
            .iter()
            .zip(declared)
            .any(|(reads, declared)| declared.iter().any(|one| reads.may_differ_from(one)))
        {
            let layers = OuterLayers::of(program, dispatcher, &mut evaluator);
            all.iter_mut().zip(declared).for_each(|(reads, declared)| {
                declared.iter().for_each(|one| layers.add_to(reads, one))
            });
        }
        all
    }

    pub fn get(&self, key: &str) -> Option<&Read> {
        self.params.get(key)
    }

    /// Fills in everything but `params`: where the argument objects escape, and which handlers are
    /// given them.
    fn around(tree: &Tree, trace: &Trace, objects: &[Node]) -> Reads {
        let mut reads = Reads {
            is_by_name: !objects.is_empty() || trace.has_json,
            always_fails: trace.always_fails,
            ..Reads::default()
        };
        let holders = arguments::Holders::new(tree, trace, objects);
        for event in &trace.events {
            if let Some(why) = holders.escape_reason(event) {
                let slot = match event.phase {
                    _ if event.fact == Fact::Returned => &mut reads.open_after,
                    Phase::Before => &mut reads.open_before,
                    Phase::Arm => &mut reads.open,
                    Phase::After => &mut reads.open_after,
                };
                slot.get_or_insert((event.at, why));
            }
            let is_inside = || tree.lineage(event.node).any(|outer| objects.contains(&outer));
            match (&event.fact, tree.key(event.node)) {
                (Fact::HandedTo(handler), _) if holders.holds(event.node) => {
                    reads.handlers.push(*handler)
                }
                (fact, Some((_, key)))
                    if fact.is_a_read()
                        && !is_inside()
                        && (event.phase == Phase::Arm
                            || *tree.root_of(event.node) == Root::Elsewhere) =>
                {
                    reads.read_elsewhere.entry(key.to_owned()).or_insert(event.at);
                }
                _ => {}
            }
        }
        reads
    }

    /// Whether the reads differ from the description in a way that the dispatcher's callers could
    /// explain.
    fn may_differ_from(&self, declared: &Declared) -> bool {
        let is_used = |param: &DeclaredParam| {
            self.get(&param.name).is_some_and(|read| read.ignored.is_none())
        };
        let is_undeclared = |read: &Read| {
            read.is_own && read.is_a_parameter() && declared.get(&read.name).is_none()
        };
        !declared.params.iter().all(is_used)
            || self.params.iter().any(is_undeclared)
            || declared.result.is_some()
    }
}

/// Follows a request along each course.
///
/// A handler that serves several actions may find the name among the arguments, where a caller has
/// put it. Such a route is followed again, with the name in that place.
fn follow_all<'a>(
    evaluator: &mut Evaluator<'_, 'a>,
    courses: &[Rc<Course<'a>>],
    described: &[Vec<&DeclaredParam>],
) -> Vec<Trace> {
    let names = courses.iter().filter_map(|course| course.name.clone()).collect();
    let follow = |(course, described): (&Rc<Course<'a>>, &Vec<&DeclaredParam>)| {
        let trace = evaluator.follow(course, None);
        let holder = course.name.as_ref().and_then(|own| {
            arguments::holder_of_name(&evaluator.tree, &trace, own, &names, described)
        });
        holder.map_or(trace, |node| evaluator.follow(course, Some(node)))
    };
    courses.iter().zip(described).map(follow).collect()
}

fn shows_json(trace: &Trace) -> bool {
    let is_no_string = |json| !matches!(json, JsonType::String | JsonType::Object);
    trace.has_json
        || trace
            .events
            .iter()
            .any(|event| matches!(event.fact, Fact::TakenAs(Some(json)) if is_no_string(json)))
}

fn passes_variables(program: &Program, route: &Route) -> bool {
    let ir = program.function(route.branch.function).ir;
    route
        .branch
        .body
        .any(|expr| matches!(expr.kind, Kind::Local(local) if local.0 > 0 || !ir.has_receiver))
}
