//! What happens when a part of the request meets a Rust type.

use super::value::{Form, Shape, Value};
use super::{Fact, Need, Node, Run, Step, is_json};
use crate::ir::{Path, Type, TypeShape};
use crate::resolve::{Def, FunctionId, Place, TypeId};
use crate::shape::{self, JsonType, Member, Presence, Rest, Shapes, Side, Tagging};
use crate::source::Span;

impl<'a> Run<'_, 'a> {
    /// Replaces each part that the value may be.
    pub(super) fn convert(
        &mut self,
        value: Value<'a>,
        mut convert: impl FnMut(&mut Self, Node, Form) -> Value<'a>,
    ) -> Value<'a> {
        let options = value.options().iter().map(|option| match *option {
            Shape::Part(node, form) => convert(self, node, form),
            _ => option.clone().into(),
        });
        Value::any_of(options.collect::<Vec<_>>()).needing(value.needs)
    }

    /// Finishes a conversion. Whether its failure fails the call was settled before the type was known.
    pub(super) fn complete(
        &mut self,
        value: Value<'a>,
        mut finish: impl FnMut(&mut Self, Node, Form) -> Value<'a>,
    ) -> Value<'a> {
        self.convert(value, |this, node, form| {
            let finished = finish(this, node, form);
            this.conversions.extend(finished.needs.iter().map(|&need| (node, need)));
            finished.opened()
        })
    }

    /// Tells a value that was deserialized or parsed which type it was to become.
    pub(super) fn coerce(
        &mut self,
        value: Value<'a>,
        ty: &'a Type,
        place: Place,
        within: FunctionId,
    ) -> Value<'a> {
        let is_waiting = |option: &Shape| {
            matches!(option, Shape::Part(_, Form::Deserialized | Form::Parsed { .. }))
        };
        if !value.options().iter().any(is_waiting) {
            return value;
        }
        let program = self.program;
        let (inner, inner_place) = program.unwrapped(ty, place);
        let ours = program
            .named_type(inner, inner_place)
            .or_else(|| program.variant_at(inner, inner_place).map(|(ty, _)| ty));
        let is_generic = inner.last().len() == 1
            || program
                .function(within)
                .ir
                .generics
                .iter()
                .any(|name| Some(name) == inner.segments.first());
        if ours.is_none() && (is_generic || matches!(inner.last(), "()" | "Result")) {
            return value;
        }
        self.complete(value, |this, node, form| match (form, ours) {
            (Form::Deserialized | Form::Parsed { .. }, Some(id)) => {
                this.take_as_ours(node, form, id, ty.at)
            }
            (Form::Deserialized, None) => {
                let at = this.settle(node).unwrap_or(ty.at);
                if is_json(program, inner, inner_place) || inner.last().ends_with("Map") {
                    return Value::part(node, Form::Raw);
                }
                let wire = Shapes::new(program).of_type(inner, inner_place, Side::Read);
                if wire.json_types().is_none() {
                    this.log(
                        node,
                        at,
                        Fact::Escapes(format!(
                            "it is deserialized to `{}`, which is not in this source",
                            inner.last()
                        )),
                    );
                }
                Value::part(node, Form::PLAIN).needing(this.take_as(node, &wire, at))
            }
            (Form::Parsed { .. }, None) => Value::unknown(),
            _ => Value::part(node, form),
        })
    }

    /// Where the part was deserialized, now that its type is known.
    fn settle(&mut self, node: Node) -> Option<Span> {
        let index = self.undecoded.iter().rposition(|(undecoded, _)| *undecoded == node)?;
        Some(self.undecoded.remove(index).1)
    }

    fn take_as(&mut self, node: Node, wire: &shape::Shape, at: Span) -> Option<Need> {
        let json = wire.json_types().filter(|types| types.len() == 1);
        self.log(node, at, Fact::TakenAs(json.map(|types| types[0].name())));
        self.list(node, &wire.texts().or_else(|| wire.items()?.texts())?, false, at)
    }

    fn list(&mut self, node: Node, texts: &[String], ignores_case: bool, at: Span) -> Option<Need> {
        texts.iter().for_each(|text| {
            self.log(node, at, Fact::Compared { text: text.clone(), ignores_case })
        });
        (!texts.is_empty()).then_some(Need::Listed(node, at))
    }

    pub(super) fn take_as_ours(
        &mut self,
        node: Node,
        form: Form,
        id: TypeId,
        at: Span,
    ) -> Value<'a> {
        let info = self.program.ty(id);
        let shapes = Shapes::new(self.program);
        if let Form::Parsed { ignores_case } = form {
            let parsers =
                [self.program.members(id, "from_str"), self.program.members(id, "try_from")]
                    .concat();
            let text = Value::part(node, Form::Plain { ignores_case, has_default: false });
            if let ([parser], false) = (&parsers[..], info.derives("EnumString")) {
                let within = self.frame().function;
                return self.call_ours(&[*parser], &[], within, vec![text], at);
            }
            let variants = 0..info.variants().len();
            let names = variants.clone().flat_map(|index| shapes.strum_names(id, index));
            let names: Vec<_> = names.filter(|_| !shapes.strum_takes_any(id)).collect();
            let any_case = variants.into_iter().any(|index| shapes.strum_ignores_case(id, index));
            return Value::unknown().needing(self.list(node, &names, ignores_case || any_case, at));
        } else if form != Form::Deserialized {
            return Value::part(node, form);
        }
        let at = self.settle(node).unwrap_or(at);
        if let ([convert], false) =
            (&self.program.members(id, "try_from")[..], info.derives("Deserialize"))
        {
            let within = self.frame().function;
            return self.call_ours(
                &[*convert],
                &[],
                within,
                vec![Value::part(node, Form::Raw)],
                at,
            );
        }
        let wire = shapes.of_named(id, Side::Read);
        let mut needs = Vec::from_iter(self.take_as(node, &wire, at));
        if wire.json_types().is_some_and(|types| !types.contains(&JsonType::Object)) {
            return Value::part(node, Form::PLAIN).needing(needs);
        }
        // The route's own variant is read when its arm is reached.
        let is_dispatched_on = self.route.derived.is_some_and(|(ty, _)| ty == id);
        match shapes.tagging(id) {
            _ if is_dispatched_on => {}
            Tagging::Internal(_) | Tagging::Untagged => {
                needs.extend(self.read_fields(node, &wire, at))
            }
            _ if info.variants().is_empty() => needs.extend(self.read_fields(node, &wire, at)),
            _ => self.log(
                node,
                at,
                Fact::Escapes(format!("it is deserialized to the enum `{}`", info.ir.name)),
            ),
        }
        Value::part(node, Form::Decoded(id)).needing(needs)
    }

    fn read_fields(&mut self, object: Node, wire: &shape::Shape, at: Span) -> Vec<Need> {
        let Some(decoded) = wire.object() else {
            if wire.is_unknown() {
                self.log(
                    object,
                    at,
                    Fact::Escapes(
                        "its type is not read by a plain derive of `Deserialize`".to_owned(),
                    ),
                );
            }
            return Vec::new();
        };
        match &decoded.rest {
            Rest::Unknown(why) => self.log(object, at, Fact::Escapes(why.clone())),
            Rest::Values(_) => {
                self.log(object, at, Fact::Escapes("its type holds a map".to_owned()))
            }
            Rest::Ignored | Rest::Denied => {}
        }
        let mut needs = Vec::new();
        for field in &decoded.fields {
            let (at, is_optional) = (field.at.unwrap_or(at), field.presence != Presence::Required);
            let nodes: Vec<_> = [&field.name]
                .into_iter()
                .chain(&field.aliases)
                .map(|name| self.tree.child(object, Step::Key(name.clone())))
                .collect();
            for &node in &nodes {
                self.log(node, at, Fact::Read);
                if is_optional {
                    self.log(node, at, Fact::Spare);
                }
                needs.extend(self.take_as(node, &field.shape, at));
            }
            nodes[1..].iter().for_each(|&alias| self.log(alias, at, Fact::StandsInFor(nodes[0])));
            needs.extend((!is_optional && nodes.len() == 1).then_some(Need::Present(nodes[0])));
        }
        needs
    }

    pub(super) fn decoded_field(&mut self, object: Node, id: TypeId, name: &str) -> Value<'a> {
        let program = self.program;
        let own = self.route.derived.filter(|(ty, _)| *ty == id).map(|(_, variant)| variant);
        let fields = match (&program.ty(id).ir.shape, own) {
            (TypeShape::Struct(fields), _) => fields.iter().collect(),
            (TypeShape::Enum(variants), Some(own)) => variants[own].fields.iter().collect(),
            (TypeShape::Enum(variants), None) => {
                variants.iter().flat_map(|variant| &variant.fields).collect()
            }
            _ => Vec::new(),
        };
        let Some(field) = fields.into_iter().find(|field| field.name == name) else {
            return Value::unknown();
        };
        // A flattened or positional field has no key of its own.
        let shapes = Shapes::new(program);
        let holder = program
            .ty(id)
            .variants()
            .iter()
            .position(|variant| variant.fields.iter().any(|own| std::ptr::eq(own, field)));
        let key = match shapes.member(id, holder, name, Side::Read) {
            Member::Key(key) => Some(key),
            _ => None,
        };
        let node = key.map_or(object, |key| self.tree.child(object, Step::Key(key)));
        self.log(node, field.at, Fact::Taken);
        let (inner, place) = program.unwrapped(&field.ty, program.ty(id).place);
        let form = match program.named_type(inner, place) {
            _ if is_json(program, inner, place) => Form::Raw,
            Some(inner)
                if program.ty(inner).variants().is_empty()
                    && shapes.of_named(inner, Side::Read).object().is_some() =>
            {
                Form::Decoded(inner)
            }
            _ => Form::PLAIN,
        };
        Value::part(node, form)
    }

    /// What the route's own arm matches: the parser's result, or the fields of a serde variant.
    pub(super) fn own_payload(&mut self, at: Span) -> Option<Value<'a>> {
        let Some((id, variant)) = self.route.derived else { return self.payload.take() };
        let info = self.program.ty(id);
        if info.derives("EnumString")
            || info.variants().iter().all(|variant| variant.fields.is_empty())
        {
            return None;
        }
        let object = self.tree.root(self.route.branch.function, "variant".to_owned());
        (self.trace.arguments, self.trace.has_json) = (Some(object), true);
        let outer = std::mem::replace(&mut self.phase, super::Phase::Arm);
        let payload = Shapes::new(self.program).of_payload(id, variant, Side::Read);
        let at = info.variants()[variant].fields.first().map_or(at, |field| field.at);
        let is_raw = matches!(&info.variants()[variant].fields[..], [only] if only.is_positional() && is_json(self.program, &only.ty, info.place));
        let needs = if is_raw { Vec::new() } else { self.read_fields(object, &payload, at) };
        self.trace.needs.extend(needs);
        self.phase = outer;
        Some(Value::part(object, Form::Decoded(id)))
    }

    /// A struct literal, or a call of a tuple struct or variant.
    pub(super) fn construct(
        &mut self,
        path: &'a Path,
        mut fields: Vec<(String, Value<'a>)>,
        at: Span,
    ) -> Value<'a> {
        if fields.iter().all(|(_, value)| matches!(value.shape, Shape::Unknown | Shape::Number)) {
            return Value::unknown();
        }
        let (program, within) = (self.program, self.frame().function);
        let declared =
            program.resolve(path, program.place(within, path.at)).into_iter().find_map(|def| {
                match def {
                    Def::Variant(id, index) => Some((id, &program.ty(id).variants()[index].fields)),
                    Def::Type(id) => {
                        if let TypeShape::Struct(fields) = &program.ty(id).ir.shape {
                            Some((id, fields))
                        } else {
                            None
                        }
                    }
                    _ => None,
                }
            });
        for (name, value) in &mut fields {
            self.run_uncalled(value, at);
            if let Some((id, field)) = declared.and_then(|(id, declared)| {
                Some((id, declared.iter().find(|field| field.name == *name)?))
            }) {
                *value = self.coerce(value.clone(), &field.ty, program.ty(id).place, within);
            }
            self.accept_any_type(value, at);
        }
        Shape::Record(fields.into()).into()
    }
}
