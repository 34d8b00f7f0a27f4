//! The shape that a derive gives a struct or an enum.

use serde_json::Value;

use super::foreign::tuple;
use super::instance::Scope;
use super::{Shapes, Typed};
use crate::ir::{
    self, Body, Codec, Container, FieldLayout, Limits, Omission, Side, Style, Tagging,
    VariantLayout,
};
use crate::resolve::TypeInfo;
use crate::shape::merge::{merged_fields, merged_rest};
use crate::shape::{Bounds, Field, Kind, Object, Presence, Rest, Shape, constant};

/// One derive on one type.
pub struct Derive<'d, 'p, 'a> {
    pub shapes: &'d Shapes<'p, 'a>,
    pub info: &'d TypeInfo<'a>,
    pub container: &'a Container,
    pub scope: &'d Scope<'a>,
    pub side: Side,
}

impl Derive<'_, '_, '_> {
    pub fn of_struct(&self, fields: &[ir::Field], body: &Body) -> Typed {
        let mut typed = self.body(fields, body);
        if let (Tagging::Internal(key), Side::Write) = (&self.container.tagging, self.side) {
            let name = Kind::Text(Some([self.container.name.clone()].into()));
            typed.shape =
                self.with_tag(Field::new(key, name.into(), Presence::Required), &typed.shape);
        }
        if !matches!(body.style, Style::Transparent(_)) {
            typed.presence = Presence::Required;
        }
        Typed { shape: described(typed.shape, &self.container.description), ..typed }
    }

    pub fn of_enum(&self, variants: &[ir::Variant], layouts: &[VariantLayout]) -> Shape {
        let kept = variants.iter().zip(layouts).filter(|(_, layout)| !layout.is_skipped);
        let options = kept.map(|(variant, layout)| {
            described(self.tagged(layout, self.payload(variant, layout)), &layout.description)
        });
        let shape = Shape::one_of(options);
        let meaning = |layout: &VariantLayout| {
            let text = layout.description.as_ref().filter(|_| !layout.is_skipped)?;
            Some(format!("- {}: {}", layout.names[0], text.replace('\n', " ")))
        };
        let meanings = layouts.iter().filter_map(meaning).collect::<Vec<_>>().join("\n");
        let has_meanings = matches!(shape.kind, Kind::Text(_)) && !meanings.is_empty();
        Shape {
            description: self.container.description.clone(),
            meanings: has_meanings.then(|| meanings.into()),
            ..shape
        }
    }

    pub fn payload(&self, variant: &ir::Variant, layout: &VariantLayout) -> Typed {
        if layout.is_custom {
            Typed::default()
        } else if is_unit(layout) {
            Typed { shape: Kind::Null.into(), presence: Presence::Optional }
        } else {
            self.body(&variant.fields, &layout.body)
        }
    }

    fn tagged(&self, layout: &VariantLayout, payload: Typed) -> Shape {
        // A schema lists no aliases.
        let names = if self.side == Side::Schema { &layout.names[..1] } else { &layout.names[..] };
        let name = Shape::from(Kind::Text((!layout.is_other).then(|| names.into())));
        let tag = |key: &String| Field::new(key, name.clone(), Presence::Required);
        match &self.container.tagging {
            Tagging::Internal(key) | Tagging::Adjacent(key, _) if layout.is_untagged => {
                if self.side == Side::Read {
                    with_any_tag(key, &payload.shape)
                } else {
                    payload.shape
                }
            }
            Tagging::Untagged => payload.shape,
            Tagging::External if layout.is_untagged => payload.shape,
            Tagging::External if is_unit(layout) => name,
            Tagging::External => {
                let field = Field::new(&names[0], payload.shape, Presence::Required);
                let field = Field { aliases: names[1..].to_vec(), ..field };
                Object { fields: vec![field], rest: Rest::Denied }.into()
            }
            Tagging::Internal(key) => self.with_tag(tag(key), &payload.shape),
            Tagging::Adjacent(key, content) => {
                let presence =
                    if self.side == Side::Read { payload.presence } else { Presence::Required };
                let content =
                    (!is_unit(layout)).then(|| Field::new(content, payload.shape, presence));
                Object {
                    fields: [tag(key)].into_iter().chain(content).collect(),
                    rest: self.rest(),
                }
                .into()
            }
        }
    }

    /// The payload's object with the tag added as its first field.
    fn with_tag(&self, tag: Field, payload: &Shape) -> Shape {
        let mut object = match payload.kind {
            Kind::Null => Object::default(),
            _ => self.keys_of(payload),
        };
        object.fields.retain(|field| field.name != tag.name);
        object.fields.insert(0, tag);
        object.into()
    }

    fn body(&self, fields: &[ir::Field], body: &Body) -> Typed {
        let kept = fields.iter().zip(&body.fields).filter(|(_, layout)| !layout.is_skipped);
        match body.style {
            Style::Unit => Typed::required(Kind::Null),
            Style::Named => Typed::required(self.object(kept)),
            _ if body.fields.iter().any(|layout| layout.is_conditional) => Typed::default(),
            Style::Newtype => self.value(&fields[0], &body.fields[0]),
            Style::Transparent(index) => self.value(&fields[index], &body.fields[index]),
            Style::Tuple => {
                let items = kept.map(|(field, layout)| self.value(field, layout).shape);
                let mut shape = tuple(items.collect());
                if body.fields.iter().any(|layout| !matches!(layout.omission, Omission::Unstated)) {
                    shape.length.minimum = None;
                }
                Typed::required(shape)
            }
        }
    }

    fn object<'f>(&self, kept: impl Iterator<Item = (&'f ir::Field, &'f FieldLayout)>) -> Object {
        let (mut fields, mut rests) = (Vec::new(), vec![self.rest()]);
        for (field, layout) in kept {
            if layout.is_flattened {
                let inner = self.flattened(field, layout);
                fields.extend(inner.fields);
                // A flattened type's `deny_unknown_fields` has no effect, so only the outermost
                // type can deny a key.
                rests.extend(Some(inner.rest).filter(|rest| !matches!(rest, Rest::Ignored)));
            } else {
                fields.push(self.field(field, layout));
            }
        }
        // Under different `cfg`s, two fields may have one key.
        Object { fields: merged_fields(&fields, 1), rest: merged_rest(&rests) }
    }

    fn rest(&self) -> Rest {
        if self.container.denies_unknown_fields { Rest::Denied } else { Rest::Ignored }
    }

    fn flattened(&self, field: &ir::Field, layout: &FieldLayout) -> Object {
        let typed = self.value(field, layout);
        let mut object = match typed.shape.kind {
            Kind::Null => Object::default(),
            _ => self.keys_of(&typed.shape),
        };
        let is_skippable = matches!(layout.omission, Omission::Other) && self.side == Side::Write;
        for inner in &mut object.fields {
            // A tag has no Rust field of its own, so it points to the flattened field.
            inner.at.get_or_insert(field.at);
            if layout.is_conditional {
                (inner.presence, inner.is_certain) = (Presence::Unknown, false);
            } else if typed.presence == Presence::Optional || is_skippable {
                inner.presence = Presence::Optional;
            }
        }
        object
    }

    /// The keys that a flattened value adds to the object around it.
    fn keys_of(&self, shape: &Shape) -> Object {
        if matches!(shape.kind, Kind::Any) {
            return Object { fields: Vec::new(), rest: Rest::Values(Kind::Any.into()) };
        }
        let mut object = shape.object().map(|object| Object::clone(&object)).unwrap_or_default();
        if !shape.options().iter().all(|option| matches!(option.kind, Kind::Object(_))) {
            let owner = &self.info.ir.name;
            object.rest =
                Rest::Unknown(format!("`{owner}` holds a type whose keys cannot be read"));
            object.fields.iter_mut().for_each(|field| field.presence = Presence::Unknown);
        }
        object
    }

    fn field(&self, field: &ir::Field, layout: &FieldLayout) -> Field {
        let Typed { mut shape, presence } = self.value(field, layout);
        shape.default = self.default(field, layout);
        shape.is_nullable &= !matches!(layout.omission, Omission::IfNone | Omission::Never);
        let presence = match layout.omission {
            _ if layout.is_conditional => Presence::Unknown,
            Omission::Unstated if self.side != Side::Write => presence,
            Omission::Unstated | Omission::Never => Presence::Required,
            _ => Presence::Optional,
        };
        Field {
            name: layout.names[0].clone(),
            aliases: layout.names[1..].to_vec(),
            shape,
            presence,
            at: Some(field.at),
            is_certain: !layout.is_conditional,
        }
    }

    fn value(&self, field: &ir::Field, layout: &FieldLayout) -> Typed {
        let Typed { shape, presence } = match &layout.codec {
            Codec::Own => self.shapes.typed(&field.ty, self.scope, self.side),
            Codec::Like(other) => self.shapes.typed(other, self.scope, self.side),
            Codec::Custom if self.side == Side::Schema => Typed::default(),
            // serde never calls a `deserialize_with` function for a missing key, so even an
            // `Option` is required.
            Codec::Custom => Typed::required(Kind::Unknown),
        };
        // serde does not enforce the limits that are written for schemars.
        let within = |own: Bounds, limits: Limits| match self.side {
            Side::Schema => own.and(Bounds { minimum: limits.min, maximum: limits.max }),
            _ => own,
        };
        let shape = Shape {
            bounds: within(shape.bounds, layout.notes.range),
            length: within(shape.length, layout.notes.length),
            ..described(shape, &layout.notes.description)
        };
        Typed { shape, presence }
    }

    fn default(&self, field: &ir::Field, layout: &FieldLayout) -> Option<Value> {
        let program = self.shapes.program;
        match &layout.omission {
            // The default is a Rust value, and with a custom codec we cannot tell which JSON stands
            // for it.
            _ if !matches!(layout.codec, Codec::Own) => None,
            Omission::TypeDefault => {
                self.shapes.type_default(self.shapes.instance(&field.ty, self.scope))
            }
            Omission::Function(path) => match program.functions_at(path, self.scope.place)[..] {
                [id] => constant(program, &program.function(id).ir.body, id),
                _ => None,
            },
            _ => None,
        }
    }
}

/// Whether serde treats the variant as a unit, as it also does when the only unnamed field is
/// skipped.
fn is_unit(variant: &VariantLayout) -> bool {
    let Body { style, fields } = &variant.body;
    !variant.is_custom
        && (*style == Style::Unit || *style == Style::Newtype && fields[0].is_skipped)
}

/// Adds an optional tag of any value to the payload of an untagged variant, which serde tries
/// whenever the tag names no other variant.
fn with_any_tag(key: &str, payload: &Shape) -> Shape {
    let Some(object) = payload.object() else { return payload.clone() };
    let is_settled =
        matches!(object.rest, Rest::Denied) || object.fields.iter().any(|field| field.name == key);
    if is_settled {
        return payload.clone();
    }
    let tag = Field::new(key, Kind::Any.into(), Presence::Optional);
    let tagged = |option: &Shape| match &option.kind {
        Kind::Object(object) => {
            let fields = object.fields.iter().chain([&tag]).cloned().collect();
            Object { fields, rest: object.rest.clone() }.into()
        }
        _ => option.clone(),
    };
    Shape {
        is_nullable: payload.is_nullable,
        ..Shape::one_of(payload.options().iter().map(tagged))
    }
}

fn described(shape: Shape, description: &Option<String>) -> Shape {
    Shape { description: description.clone().or(shape.description), ..shape }
}
