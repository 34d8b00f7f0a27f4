//! Works out what one route replies to a valid call, and whether it changes a file on the way.

use std::collections::HashMap;
use std::rc::Rc;

use super::read::steps_to;
use crate::contracts::Declared;
use crate::eval::{Answer, Course, Evaluator, Fact, Node, Reply, Root, Step, Trace, Tree};
use crate::models;
use crate::resolve::Program;
use crate::shape::{Field, Kind, Object, Presence, Rest, Shape};
use crate::source::Span;

#[derive(Default)]
pub struct Answers {
    /// The result in each reply that is not marked as a failure.
    pub results: Vec<Shape>,
    /// The keys that code around the arm puts in some object, which may be the reply.
    pub built_elsewhere: HashMap<String, Span>,
    pub change: Option<FileChange>,
}

/// A call that changes a file, and that every successful call of the action makes.
pub struct FileChange {
    pub function: Rc<str>,
    pub at: Span,
    pub steps: Vec<(Span, String)>,
}

impl Answers {
    pub(super) fn of<'a>(
        program: &Program<'a>,
        evaluator: &mut Evaluator<'_, 'a>,
        (course, trace): (&Rc<Course<'a>>, &Trace),
        objects: &[Node],
        declared: &Declared,
    ) -> Answers {
        let required = declared.params.iter().filter(|param| param.presence == Presence::Required);
        let keys = required.flat_map(|param| {
            objects.iter().map(|&object| (object, Step::Key(param.name.as_str().into())))
        });
        let present = keys
            .map(|(object, key)| evaluator.tree.child(object, key))
            .chain(objects.iter().copied())
            .collect();
        let answer = evaluator.answer(course, trace.name, present);
        let result = |reply: &Reply| match reply {
            Reply::Layers(layers) => payload(layers, declared.result.as_ref()),
            Reply::Request => message(&evaluator.tree, &answer, declared),
        };
        let mut answers =
            Answers { results: answer.replies.iter().map(result).collect(), ..Answers::default() };
        for event in &answer.events {
            match (&event.fact, evaluator.tree.key(event.node)) {
                (Fact::Built, Some((_, key))) => {
                    _ = answers.built_elsewhere.insert(key.to_owned(), event.at)
                }
                (Fact::ChangesFile(function), _) if answers.change.is_none() => {
                    let steps = steps_to(program, event, format!("it calls `{function}`"));
                    answers.change =
                        Some(FileChange { function: Rc::clone(function), at: event.at, steps });
                }
                _ => {}
            }
        }
        answers
    }
}

/// Picks the layer of a reply that the description is about: the outermost that fits it at all, or
/// else the innermost. Envelopes are tried last, since one may share a key such as `type` with its
/// content.
fn payload(layers: &[Shape], described: Option<&Shape>) -> Shape {
    let (envelopes, contents): (Vec<_>, Vec<_>) = layers.iter().partition(|it| is_an_envelope(it));
    let found = match described {
        // With no described shape to compare with, an envelope is never taken for the result.
        Some(Shape { kind: Kind::Any, .. }) => {
            contents.into_iter().find(|layer| layer.object().is_some())
        }
        Some(described) => {
            let mut candidates = contents.into_iter().chain(envelopes);
            candidates.find(|layer| fits(layer, described)).or(layers.last())
        }
        None => layers.last(),
    };
    found.cloned().unwrap_or_default()
}

/// Whether the layer carries a result, and has none but the protocol's own keys.
fn is_an_envelope(layer: &Shape) -> bool {
    layer.object().is_some_and(|object| {
        models::payload_keys().any(|key| object.field(key).is_some())
            && object.fields.iter().all(|field| models::is_an_envelope_key(&field.name))
    })
}

/// Whether the layer has one of the described fields, or the described type if there are none.
fn fits(layer: &Shape, described: &Shape) -> bool {
    match described.object().filter(|object| !object.fields.is_empty()) {
        Some(described) => layer.object().is_some_and(|own| {
            own.fields.iter().any(|field| described.field(&field.name).is_some())
        }),
        None => (layer.json_types().zip(described.json_types()))
            .is_some_and(|(own, described)| own.iter().any(|json| described.contains(json))),
    }
}

/// The shape of a reply that is the request sent back: it has the keys that were set on it, and
/// those that it came with.
fn message(tree: &Tree, answer: &Answer, declared: &Declared) -> Shape {
    let (mut object, mut is_open) = (Object::default(), false);
    for event in answer.events.iter().filter(|event| *tree.root_of(event.node) != Root::Elsewhere) {
        match (&event.fact, tree.key(event.node)) {
            // The key may be set on some paths only, so its presence is unknown.
            (Fact::Written, Some((_, key))) => {
                object.fields.push(Field::new(key, Shape::default(), Presence::Unknown))
            }
            (Fact::Written, None) => is_open = true,
            (Fact::Escapes(_) | Fact::Opaque(_), None) => is_open = true,
            _ => {}
        }
    }
    if is_open || object.fields.is_empty() {
        object.rest = Rest::Unknown("other keys may be set on the message".to_owned());
    }
    let sent = declared.params.iter().map(|param| &param.name).chain(&declared.routing);
    object.fields.extend(sent.map(|key| Field::new(key, Shape::default(), Presence::Unknown)));
    object.into()
}
