//! Works out what an action replies to a valid call, and whether it changes a file on the way.

use std::rc::Rc;

use super::collection::{ListKind, Record, Tag};
use super::state::Assumptions;
use super::steering::Course;
use super::trace::{Event, Fact, Node, Phase, Root, Step};
use super::value::{Form, Value};
use super::{Evaluator, Purpose};
use crate::ir::TypeShape;
use crate::models;
use crate::resolve::FunctionId;
use crate::shape::{Field, JsonType, Kind, Object, Presence, Rest, Shape, Side};
use crate::source::Span;

/// How many levels of a reply are given a shape.
const DEEPEST: usize = 8;

pub struct Answer {
    /// The replies that are not marked as failures. Empty if the run was cut short.
    pub replies: Vec<Reply>,
    pub events: Vec<Event>,
}

pub enum Reply {
    /// The shapes of the reply and of each thing nested in it as a payload, outermost first: an MCP
    /// result, its text, and the JSON in that text.
    Layers(Vec<Shape>),
    /// The request is sent back, with whatever has been set on it.
    Request,
}

impl<'a> Evaluator<'_, 'a> {
    /// Runs an action for a call in which the parts in `present` are sent.
    pub fn answer(
        &mut self,
        course: &Rc<Course<'a>>,
        name: Option<Node>,
        present: Vec<Node>,
    ) -> Answer {
        let mut assumed = name.map(|node| Assumptions::of_name(node, course)).unwrap_or_default();
        assumed.present.extend(present);
        let trace = self.run_course(course, Purpose::Reply, assumed);
        let outcome =
            self.run.outcome.take().filter(|_| trace.is_complete).unwrap_or(Value::Never).bare();
        let successes = outcome
            .options()
            .iter()
            .filter(|option| !option.always_fails() && **option != Value::Absent);
        self.run.steps = 0;
        let reply = |option: &Value<'a>| match option {
            Value::Part(node, Form::Raw) if self.tree.parent(*node).is_none() => Reply::Request,
            other => {
                let written = self.in_frame(0, |this| this.serialized(other, Span::default()));
                let layers = std::iter::successors(Some(written), |layer| layer.carried());
                Reply::Layers(
                    layers.take(DEEPEST).map(|layer| self.shape_of(&layer, DEEPEST)).collect(),
                )
            }
        };
        Answer { replies: successes.map(reply).collect(), events: trace.events }
    }

    fn shape_of(&self, value: &Value<'a>, depth: usize) -> Shape {
        let nullable = |json: JsonType| Shape { is_nullable: true, ..json.into() };
        match value {
            _ if depth == 0 => Shape::default(),
            Value::Null | Value::Absent => Kind::Null.into(),
            Value::Bool(_) => JsonType::Boolean.into(),
            Value::Number(number) => {
                if number.is_f64() { JsonType::Number } else { JsonType::Integer }.into()
            }
            _ if value.is_text() => JsonType::String.into(),
            Value::Present(inner) => self.shape_of(inner, depth),
            Value::Either(options) => {
                let options = options.iter().filter(|option| **option != Value::Failed);
                Shape::one_of(options.map(|option| self.shape_of(option, depth)))
            }
            Value::Part(node, Form::Plain(Some(json)))
                if self.run.assumed.present.contains(node) && *json != JsonType::Integer =>
            {
                (*json).into()
            }
            Value::Part(node, _) if *self.tree.step(*node) == Step::Length => {
                JsonType::Integer.into()
            }
            // The IR drops casts, so an integer may have become a float, or the other way round.
            Value::Part(_, Form::Plain(Some(JsonType::Integer | JsonType::Number))) => {
                nullable(JsonType::Number)
            }
            Value::Part(_, Form::Plain(Some(json))) => nullable(*json),
            Value::List(list) if list.entries.is_empty() => Shape::array(Shape::default()),
            Value::List(list) => Shape::array(Shape::one_of(
                list.entries.iter().map(|entry| self.shape_of(&entry.value, depth - 1)),
            )),
            Value::Record(record) if record.tag == Tag::Map => self.object_of(record, depth).into(),
            _ => Shape::default(),
        }
    }

    /// The shape of a JSON object. If it was serialized from a struct, the struct's type fills in
    /// what the values do not tell.
    fn object_of(&self, record: &Record<'a>, depth: usize) -> Object {
        let typed =
            record.written_from.and_then(|ty| self.shapes.of_named(ty, Side::Write).object());
        let unknown = || Object {
            fields: Vec::new(),
            rest: Rest::Unknown("other keys may be put in it".to_owned()),
        };
        let mut object = match typed {
            Some(typed) => Object::clone(&typed),
            None if record.is_open => unknown(),
            None => Object::default(),
        };
        let typed_fields = object.fields.len();
        for (key, entry) in &record.fields {
            let presence = if entry.is_certain { Presence::Required } else { Presence::Optional };
            let known = Field::new(&**key, self.shape_of(&entry.value, depth - 1), presence);
            match object.fields[..typed_fields].iter_mut().find(|field| field.name == **key) {
                Some(field) if field.shape.json_types().is_some() => field.presence = presence,
                Some(field) => *field = known,
                None => object.fields.push(known),
            }
        }
        object
    }

    /// The result of a function that is not entered, as far as its return type says. Only replies
    /// need this.
    pub(super) fn typed_result(&self, function: FunctionId) -> Option<Value<'a>> {
        let output = self
            .program
            .function(function)
            .ir
            .output
            .as_ref()
            .filter(|_| self.run.purpose == Purpose::Reply)?;
        let (inner, place) =
            self.program.unwrapped(output, self.program.place(function, output.at));
        let is_a_struct = |&ty: &_| {
            matches!(self.program.ty(ty).ir.shape, TypeShape::Struct(_))
                && inner.arguments.is_empty()
        };
        let record = Value::from(Record::opaque(Tag::Struct(
            self.program.named_type(inner, place).filter(is_a_struct)?,
        )));
        Some(match output.last() {
            _ if std::ptr::eq(inner, output) => record,
            "Result" if output.arguments.first().is_some_and(|ok| std::ptr::eq(ok, inner)) => {
                record.or(Value::Failed)
            }
            _ => record.or(Value::Failed).or(Value::Absent),
        })
    }

    /// Whether every call that succeeds passes through the current point.
    pub(super) fn is_on_every_path(&self) -> bool {
        let frames =
            &self.run.frames[self.run.arm_depth.saturating_sub(1).min(self.run.frames.len())..];
        self.run.phase == Phase::Arm
            && self.run.undecided <= self.run.arm_undecided
            && frames.iter().all(|frame| frame.returned.always_fails())
    }

    pub(super) fn change_file(&mut self, function: &str, at: Span) {
        let unfollowed = self.tree.root(Root::Elsewhere);
        self.log(unfollowed, at, Fact::ChangesFile(function.into()));
    }

    /// Notes a field that is set outside the arm, unless it belongs to JSON-RPC's envelope, as `id`
    /// does, and so is no part of the result.
    pub(super) fn note_field_outside_arm(
        &mut self,
        record: &Record<'a>,
        key: &Rc<str>,
        value: &Value<'a>,
        at: Span,
    ) {
        if !record.fields.contains_key(models::ENVELOPE_KEY) {
            self.note_key_outside_arm(key, value, at);
        }
    }

    /// Notes a key that code around the arm sets. It may be added to the reply, or wrap it.
    pub(super) fn note_key_outside_arm(&mut self, key: &Rc<str>, value: &Value<'a>, at: Span) {
        // A key whose value is a schema is skipped: the tool list may be built nearby, and it names
        // every field of the result.
        let is_a_schema =
            matches!(value, Value::Record(record) if record.fields.contains_key("type"));
        if !is_a_schema && (self.run.phase == Phase::After || !self.run.dispatchers.is_empty()) {
            let unfollowed = self.tree.root(Root::Elsewhere);
            let node = self.tree.child(unfollowed, Step::Key(Rc::clone(key)));
            self.run.log.is_run_specific = true;
            self.log(node, at, Fact::Built);
        }
    }
}

impl<'a> Value<'a> {
    /// The payload inside a wrapper, such as the JSON in a string or the `content` of an MCP
    /// result.
    fn carried(&self) -> Option<Value<'a>> {
        let inner = match self {
            Value::Text(text, _) => {
                return serde_json::from_str::<serde_json::Value>(text)
                    .ok()
                    .filter(|json| !json.is_string())
                    .map(|json| Value::from_json(&json));
            }
            Value::List(text) if text.kind == ListKind::Pieces => {
                let is_json = matches!(&text.entries[..], [only] if only.value.options().iter().all(|option| matches!(option, Value::Record(_) | Value::List(_))));
                return Some(if is_json { text.entries[0].value.clone() } else { Value::Unknown });
            }
            Value::Record(record) => {
                models::payload_keys().find_map(|key| record.fields.get(key))?.value.clone()
            }
            _ => return None,
        };
        Some(match &inner {
            // MCP's `content` is a list of items, of which one holds the result.
            Value::List(items) if items.kind == ListKind::Items => match &items.entries[..] {
                [only] => only.value.clone(),
                _ => Value::Unknown,
            },
            _ => inner,
        })
    }
}
