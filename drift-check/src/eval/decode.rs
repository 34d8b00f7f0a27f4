//! Deserialization: what happens when a part of the request is converted to a Rust type.
//!
//! The type is often named only after the conversion, as in `let args: Args = from_value(json)?`.
//! So a conversion first makes the part `Pending`, and `coerce` finishes it wherever a type is
//! written: on a `let`, a parameter or a field.

use serde_json::Number;

use super::Evaluator;
use super::collection::Tag;
use super::trace::{Fact, Node, Phase, Root, Step};
use super::value::{Conversion, Form, Source, Value};
use crate::ir::Type;
use crate::resolve::{Place, TypeId, is_json};
use crate::shape::{Field, JsonType, Member, Presence, Rest, Shape, Side, Tagging};
use crate::source::Span;

/// How many levels of nested objects are followed. Recursive types would otherwise give an endless
/// tree.
const DEEPEST: usize = 4;

impl<'a> Evaluator<'_, 'a> {
    /// Starts a conversion to a type that is not known yet.
    pub(super) fn convert(&mut self, value: &Value<'a>, how: Conversion, at: Span) -> Value<'a> {
        value.map(|option| match (option, how) {
            (Value::Present(inner), _) => self.convert(inner, how, at),
            (&Value::Part(node, form), _) => self.convert_part(node, form, how, at),
            (Value::Text(_, Source::Probe), Conversion::Parse)
                if self.run.assumed.parsed_as.is_some() =>
            {
                let ty = self.run.assumed.parsed_as;
                ty.map_or(Value::Unknown, |ty| self.parse_as(option.clone(), ty, at))
            }
            (Value::Text(..) | Value::Absent | Value::Null, Conversion::Serde)
                if self.is_refused_by_serde(option) =>
            {
                Value::Failed
            }
            (Value::Text(text, Source::Code), Conversion::Serde) => {
                serde_json::from_str(text).map_or(Value::Unknown, |json| Value::from_json(&json))
            }
            (Value::List(text), Conversion::Serde)
                if option.is_text()
                    && text.entries.len() == 1
                    && self.run.purpose.follows_constants() =>
            {
                text.entries[0].value.clone()
            }
            // While a tool list is built, converting JSON to an SDK's type keeps its meaning.
            (_, Conversion::Serde | Conversion::Into) if self.run.purpose.follows_constants() => {
                option.clone()
            }
            (
                Value::Text(..) | Value::Number(_) | Value::Bool(_) | Value::Failed,
                Conversion::Into,
            ) => option.clone(),
            (_, Conversion::Into)
                if option.always_fails()
                    || option.is_json(None).is_some() && !option.contents().has_keys =>
            {
                option.clone()
            }
            (other, _) => {
                self.escape(other, at, "it is wrapped in another value and converted");
                Value::made_from([other])
            }
        })
    }

    /// Whether `value` is the probed value, and serde is known to refuse it.
    fn is_refused_by_serde(&self, value: &Value<'a>) -> bool {
        let assumed = &self.run.assumed;
        assumed
            .refused
            .iter()
            .any(|node| assumed.values.get(node).is_some_and(|probed| probed == value))
    }

    fn convert_part(&mut self, mut node: Node, form: Form, how: Conversion, at: Span) -> Value<'a> {
        match (how, form) {
            (Conversion::Into, Form::Plain(_) | Form::Items | Form::Pending(_)) => {
                return Value::Part(node, form);
            }
            (_, Form::Decoded(_) | Form::DecodedItems(_) | Form::Parsed(_)) => {
                return self.opaque_operation(&[Value::Part(node, form)], at);
            }
            (Conversion::Serde, Form::Plain(_)) => {
                self.log(node, at, Fact::Used);
                node = self.tree.child(node, Step::Parsed);
            }
            _ => {}
        }
        match how {
            Conversion::Serde => self.log(node, at, Fact::Deserialized),
            Conversion::Parse => self.log(node, at, Fact::Used),
            Conversion::Into => {}
        }
        if how == Conversion::Serde && self.run.assumed.refused.contains(&node) {
            self.run.log.is_run_specific = true;
            return Value::Failed;
        }
        Value::Part(node, Form::Pending(how))
    }

    /// Gives a value its written type, which finishes any pending conversion in it.
    pub(super) fn coerce(&mut self, value: Value<'a>, ty: &'a Type, place: Place) -> Value<'a> {
        let mut is_pending = false;
        value.for_each_part(&mut |_, form| is_pending |= matches!(form, Form::Pending(_)));
        if !is_pending {
            return value;
        }
        let (inner, place) = self.program.unwrapped(ty, place);
        let (inner, place) = self.substituted(inner, place);
        let (inner, place) = self.program.unwrapped(inner.0, place);
        if let Some(ours) =
            self.program.named_type(inner, place).filter(|_| !is_json(self.program, inner, place))
        {
            return self.coerce_to_ours(&value, ours, ty.at);
        }
        let generics = &self.program.function(self.function()).ir.generics;
        if matches!(inner.last(), "_" | "()" | "Result")
            || inner.segments.first().is_some_and(|first| generics.contains(first))
        {
            return value;
        }
        self.finish(&value, &mut |this, node, how| match (how, this.form_of(inner, place)) {
            (Conversion::Serde, form) => {
                this.decode(
                    node,
                    None,
                    &this.shapes.of_type(inner, place, Side::Read),
                    inner.last(),
                    ty.at,
                );
                Value::Part(node, form)
            }
            (_, form @ (Form::Raw | Form::Fields)) => Value::Part(node, form),
            (Conversion::Parse, _) => Value::Unknown,
            (Conversion::Into, _) => this.call_unseen(
                &format!("`{}`", inner.last()),
                &[Value::Part(node, Form::Raw)],
                ty.at,
            ),
        })
    }

    pub(super) fn coerce_to_ours(&mut self, value: &Value<'a>, ty: TypeId, at: Span) -> Value<'a> {
        self.finish(value, &mut |this, node, how| match how {
            Conversion::Serde => {
                // For the enum that is dispatched on, only the action's own variant counts, and it
                // is decoded when its arm is reached.
                let is_dispatched_on = this
                    .run
                    .course
                    .as_ref()
                    .and_then(|course| course.variant)
                    .is_some_and(|(own, _)| own == ty);
                this.run.log.is_run_specific |= is_dispatched_on;
                let shape = if is_dispatched_on {
                    crate::shape::Kind::Any.into()
                } else {
                    this.shapes.of_named(ty, Side::Read)
                };
                this.decode(node, Some(ty), &shape, &this.program.ty(ty).ir.name, at);
                Value::Part(node, Form::Decoded(ty))
            }
            Conversion::Parse => {
                this.log(node, at, Fact::ParsedAs(ty));
                let variants =
                    this.parse_as(Value::Part(node, Form::Plain(Some(JsonType::String))), ty, at);
                // With other alternatives, a default was applied to the string before it was parsed.
                if value.sole_part().is_some() {
                    this.as_parsed(node, ty, variants)
                } else {
                    variants
                }
            }
            Conversion::Into => {
                let json = Value::Part(node, Form::Raw);
                match [this.program.members(ty, "try_from"), this.program.members(ty, "from")]
                    .concat()[..]
                {
                    [only] => this.call_ours(&[only], &[], vec![json], at),
                    _ => {
                        this.call_unseen(&format!("`{}`", this.program.ty(ty).ir.name), &[json], at)
                    }
                }
            }
        })
    }

    fn finish(
        &mut self,
        value: &Value<'a>,
        finish: &mut dyn FnMut(&mut Self, Node, Conversion) -> Value<'a>,
    ) -> Value<'a> {
        value.map(|option| match option {
            Value::Present(inner) => self.finish(inner, finish).wrapped(),
            // The code has already dealt with a failed conversion, before the type was named, so
            // only the success is kept.
            &Value::Part(node, Form::Pending(how)) => finish(self, node, how).opened().or_unknown(),
            other => other.clone(),
        })
    }

    /// Evaluates `text.parse::<Type>()`, by the program's `FromStr` or by strum's.
    fn parse_as(&mut self, text: Value<'a>, ty: TypeId, at: Span) -> Value<'a> {
        if let [parser] = self.program.members(ty, "from_str")[..] {
            return self.call_ours(&[parser], &[], vec![text], at);
        }
        let variants = 0..self.program.ty(ty).variants().len();
        let is_lenient = self.shapes.strum_takes_any(ty)
            || variants.clone().any(|index| self.shapes.strum_ignores_case(ty, index));
        let names: Vec<_> = variants.flat_map(|index| self.shapes.strum_names(ty, index)).collect();
        let answers: Vec<_> =
            names.iter().map(|name| self.compare(&text, &Value::text(name), at).truth()).collect();
        let is_refused =
            !is_lenient && !names.is_empty() && super::patterns::any(answers) == Some(false);
        if is_refused { Value::Failed } else { Value::Unknown }
    }

    /// Logs all that serde does to read `node` as a type of this shape.
    fn decode(&mut self, node: Node, ty: Option<TypeId>, shape: &Shape, name: &str, at: Span) {
        self.log(node, at, Fact::Decoded(ty));
        if shape.is_unknown() {
            let why = match ty {
                Some(_) => format!("`{name}` is not read by a plain derive of `Deserialize`"),
                None => format!("it is deserialized to `{name}`, which is not in this source"),
            };
            self.log(node, at, Fact::Escapes(why.into()));
        }
        self.decode_inside(node, shape, node, at, DEEPEST);
    }

    fn decode_inside(&mut self, node: Node, shape: &Shape, whole: Node, at: Span, depth: usize) {
        self.run.steps += 1;
        match shape.json_types() {
            _ if matches!(shape.kind, crate::shape::Kind::Any) => return,
            Some(types) if depth > 0 => {
                types.into_iter().for_each(|json| self.log(node, at, Fact::TakenAs(Some(json))))
            }
            _ => {
                self.log(node, at, Fact::TakenAs(None));
                return self.log(node, at, Fact::Escapes("its type cannot be read whole".into()));
            }
        }
        if let Some(texts) = shape.texts() {
            texts.into_iter().for_each(|text| self.log(node, at, Fact::Compared(text.into())));
            self.log(node, at, Fact::ListedBy(whole));
        }
        if let Some(most) = shape.bounds.maximum.and_then(Number::from_f64) {
            self.log(node, at, Fact::CappedBy(whole, most));
        }
        if let Some(items) = shape.items() {
            let item = self.tree.child(node, Step::Item);
            self.decode_inside(item, &items, whole, at, depth);
        }
        let Some(object) = shape.object().filter(|_| !self.is_out_of_budget()) else { return };
        match &object.rest {
            Rest::Unknown(why) => self.log(node, at, Fact::Escapes(why.as_str().into())),
            Rest::Values(values) => {
                // A map that is the whole target, as in `from_value::<HashMap<..>>`, does not
                // escape: its keys are logged when they are looked up.
                if depth < DEEPEST || !object.fields.is_empty() {
                    self.log(node, at, Fact::Escapes("its keys go into a map".into()));
                }
                let value = self.tree.child(node, Step::Item);
                values
                    .json_types()
                    .into_iter()
                    .flatten()
                    .for_each(|json| self.log(value, at, Fact::TakenAs(Some(json))));
            }
            _ => {}
        }
        object.fields.iter().for_each(|field| self.decode_field(node, field, whole, at, depth - 1));
    }

    fn decode_field(&mut self, object: Node, field: &Field, whole: Node, at: Span, depth: usize) {
        let (at, main) = (
            field.at.unwrap_or(at),
            self.tree.child(object, Step::Key(field.name.as_str().into())),
        );
        for name in field.names() {
            let node = self.tree.child(object, Step::Key(name.as_str().into()));
            self.log(node, at, if field.is_certain { Fact::Read } else { Fact::MayBeRead });
            self.log(node, at, if node == main { Fact::Filled } else { Fact::StandsInFor(main) });
            self.decode_inside(node, &field.shape, whole, at, depth);
        }
        field
            .shape
            .default
            .iter()
            .for_each(|default| self.log(main, at, Fact::FallsBackTo(default.clone().into())));
        match field.presence {
            Presence::Required if field.aliases.is_empty() => {
                self.log(main, at, Fact::DemandedBy(whole))
            }
            Presence::Required => {}
            _ => self.log(main, at, Fact::Carried),
        }
    }

    /// The form that a part has once it is deserialized to this type.
    fn form_of(&self, ty: &'a Type, place: Place) -> Form {
        let (ty, place) = self.program.unwrapped(ty, place);
        let item = ty.arguments.first().map(|item| self.program.unwrapped(item, place));
        if is_json(self.program, ty, place) {
            return Form::Raw;
        } else if let Some(ours) = self.program.named_type(ty, place) {
            return Form::Decoded(ours);
        }
        match (self.shapes.of_type(ty, place, Side::Read).json_types().as_deref(), item) {
            (Some([JsonType::Array]), Some((item, place)))
                if is_json(self.program, item, place) =>
            {
                Form::Items
            }
            (Some([JsonType::Array]), Some((item, place))) => {
                let ours = self.program.named_type(item, place);
                ours.map_or(Form::Plain(Some(JsonType::Array)), Form::DecodedItems)
            }
            (Some([JsonType::Object]), _) => Form::Fields,
            (Some(&[json]), _) => Form::Plain(Some(json)),
            _ => Form::Plain(None),
        }
    }

    /// A field of a struct, or of a variant, that serde has filled from `object`.
    pub(super) fn decoded_field(
        &mut self,
        object: Node,
        ty: TypeId,
        variant: Option<usize>,
        name: &str,
        at: Span,
    ) -> Value<'a> {
        let whole = Value::Part(object, Form::Decoded(ty));
        let Some((written, place)) =
            self.field_type(variant.map_or(Tag::Struct(ty), |index| Tag::Variant(ty, index)), name)
        else {
            // `.0` opens another crate's wrapper, such as `Parameters`. Any other field is reached
            // through a `Deref` that we do not follow.
            return if name == "0" { whole } else { self.opaque_operation(&[whole], at) };
        };
        let object = variant.map_or(object, |index| self.payload_node(object, ty, index, at));
        let node = match self.shapes.member(ty, variant, name, Side::Read) {
            Member::Key(key) => self.tree.child(object, Step::Key(key.into())),
            Member::Inline => object,
            Member::Skipped => return Value::Unknown,
            Member::Unknown => return self.opaque_operation(&[whole], at),
        };
        self.log(node, at, Fact::Accessed);
        let part = Value::Part(node, self.form_of(written, place));
        let is_left_out = self.run.assumed.values.get(&node) == Some(&Value::Absent);
        if is_left_out
            && written.last() == "Option"
            && self.shapes.of_named(ty, Side::Read).has_no_default_for(self.tree.key(node))
        {
            self.run.log.is_run_specific = true;
            return Value::Absent;
        }
        if is_left_out { part } else { self.as_assumed(part) }
    }

    /// The part of the request that holds a variant's fields, which depends on how the enum is
    /// tagged.
    fn payload_node(&mut self, object: Node, ty: TypeId, variant: usize, at: Span) -> Node {
        let key = match self.shapes.tagging(ty) {
            _ if self.is_own_variant(object) => None,
            Tagging::Adjacent(_, content) => Some(content),
            Tagging::External => {
                self.shapes.variant_names(ty, variant, Side::Read).into_iter().next()
            }
            Tagging::Internal(_) | Tagging::Untagged => None,
        };
        let node = key.map_or(object, |key| self.tree.child(object, Step::Key(key.into())));
        self.log(node, at, Fact::Accessed);
        node
    }

    fn is_own_variant(&self, node: Node) -> bool {
        *self.tree.step(node) == Step::Root(Root::Variant)
    }

    /// Logs a match on a deserialized enum, which uses the enum's tag.
    pub(super) fn match_decoded_variant(&mut self, object: Node, ty: TypeId, at: Span) {
        self.log(object, at, Fact::Tested);
        if let Tagging::Internal(tag) | Tagging::Adjacent(tag, _) = self.shapes.tagging(ty) {
            let tag = self.tree.child(object, Step::Key(tag.into()));
            self.log(tag, at, Fact::Accessed);
        }
    }

    /// The value that the action's arm matches, where serde has deserialized the whole call to an
    /// enum with the arguments in this variant.
    pub(super) fn decode_own_variant(
        &mut self,
        ty: TypeId,
        variant: usize,
        at: Span,
    ) -> Option<Value<'a>> {
        let info = self.program.ty(ty);
        if info.derives("EnumString")
            || info.variants().iter().all(|variant| variant.fields.is_empty())
        {
            return None;
        }
        let (node, shape) =
            (self.tree.root(Root::Variant), self.shapes.of_payload(ty, variant, Side::Read));
        let outer = std::mem::replace(&mut self.run.phase, Phase::Arm);
        let payload = info.variants()[variant].fields.first().map_or(at, |field| field.at);
        // A variant that holds raw JSON leaves the reading to its arm.
        let is_raw = matches!(shape.kind, crate::shape::Kind::Any);
        self.decode(node, Some(ty).filter(|_| !is_raw), &shape, &info.ir.name, payload);
        (self.run.phase, self.run.has_json) = (outer, true);
        self.run.is_refused |= !is_raw && self.run.assumed.refused.contains(&node);
        Some(Value::Part(node, Form::Decoded(ty)))
    }
}

impl Shape {
    fn has_no_default_for(&self, key: Option<(Node, &str)>) -> bool {
        let object = self.object();
        let mut fields = object.iter().flat_map(|object| &object.fields);
        key.is_some_and(|(_, key)| {
            fields.any(|field| field.name == key && field.shape.default.is_none())
        })
    }
}
