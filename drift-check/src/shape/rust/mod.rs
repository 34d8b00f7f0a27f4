//! The shapes of Rust types, as serde reads and writes them and as schemars describes them.
//!
//! A shape gives the form that serde would write. Its readers take a few more, which no caller is
//! told of: an array for a struct, and `{"name": null}` for a variant without fields.

mod derived;
mod foreign;
mod instance;
mod strum;

use std::cell::{Cell, RefCell};
use std::collections::HashMap;

use self::derived::Derive;
use self::instance::{Head, InstanceId, Instances, Scope};
use super::{Kind, Presence, Shape};
use crate::ir::{self, Body, Codec, Layout, Side, Style, Tagging, TypeShape};
use crate::resolve::{Place, Program, TypeId};

/// The deepest that types may nest before the inner ones are left unknown.
const DEEPEST: usize = 96;

pub struct Shapes<'p, 'a> {
    program: &'p Program<'a>,
    instances: RefCell<Instances>,
    /// The shapes worked out so far. An entry is unknown while it is in progress, which cuts a
    /// recursive type.
    known: RefCell<HashMap<(InstanceId, Side), Typed>>,
    depth: Cell<usize>,
}

/// Where a Rust field lies in the JSON of its type.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Member {
    Key(String),
    /// The field has no key of its own: it is a newtype's, `transparent` or `flatten`.
    Inline,
    Skipped,
    Unknown,
}

/// A type's shape, and whether a field of that type may be missing when it has no default.
#[derive(Clone, Default)]
struct Typed {
    shape: Shape,
    presence: Presence,
}

impl Typed {
    fn required(shape: impl Into<Shape>) -> Typed {
        Typed { shape: shape.into(), presence: Presence::Required }
    }
}

impl<'p, 'a> Shapes<'p, 'a> {
    pub fn new(program: &'p Program<'a>) -> Shapes<'p, 'a> {
        Shapes {
            program,
            instances: RefCell::default(),
            known: RefCell::default(),
            depth: 0.into(),
        }
    }

    pub fn program(&self) -> &'p Program<'a> {
        self.program
    }

    pub fn of_type(&self, ty: &'a ir::Type, place: Place, side: Side) -> Shape {
        self.typed(ty, &Scope::at(place), side).shape
    }

    /// Whether a field of this type may be missing: an `Option` may, under any alias.
    pub fn presence(&self, ty: &'a ir::Type, place: Place, side: Side) -> Presence {
        self.typed(ty, &Scope::at(place), side).presence
    }

    /// The shape of one of the program's types. If it is generic, its arguments are unknown.
    pub fn of_named(&self, id: TypeId, side: Side) -> Shape {
        let instance = self.instances.borrow_mut().intern(Head::Ours(id), Vec::new());
        self.of_instance(instance, side).shape
    }

    /// What one variant holds, without its tag. It is `Null` for a variant without fields.
    pub fn of_payload(&self, id: TypeId, variant: usize, side: Side) -> Shape {
        let info = self.program.ty(id);
        let Some(Layout::Enum(container, layouts)) = info.ir.layout(side) else {
            return Shape::default();
        };
        let derive = Derive { shapes: self, info, container, scope: &self.scope(id, &[]), side };
        let both = info.variants().get(variant).zip(layouts.get(variant));
        both.map(|(variant, layout)| derive.payload(variant, layout).shape).unwrap_or_default()
    }

    /// How an enum is tagged, according to the first side that it derives. `External` if it derives
    /// none.
    pub fn tagging(&self, id: TypeId) -> Tagging {
        let of_side = |side| match self.program.ty(id).ir.layout(side)? {
            Layout::Enum(container, _) => Some(container.tagging.clone()),
            _ => None,
        };
        Side::ALL.into_iter().find_map(of_side).unwrap_or_default()
    }

    /// The name that serde gives a variant, and then its aliases. Empty if no name selects it.
    pub fn variant_names(&self, id: TypeId, variant: usize, side: Side) -> Vec<String> {
        let Some(Layout::Enum(_, variants)) = self.program.ty(id).ir.layout(side) else {
            return Vec::new();
        };
        let named = variants
            .get(variant)
            .filter(|layout| !layout.is_skipped && !layout.is_untagged && !layout.is_other);
        named.map(|layout| layout.names.clone()).unwrap_or_default()
    }

    /// Whether `text` is a `#[serde(alias)]` of a variant of any enum in the program.
    pub fn is_an_alias_of_a_variant(&self, text: &str) -> bool {
        self.program.type_definitions().any(|(_, definition)| match definition.layout(Side::Read) {
            Some(ir::Layout::Enum(_, variants)) => variants
                .iter()
                .flat_map(|variant| variant.names.iter().skip(1))
                .any(|alias| alias == text),
            _ => false,
        })
    }

    /// The strings that select a variant: strum's if the enum derives `EnumString`, or else serde's.
    pub fn selecting_names(&self, id: TypeId, variant: usize) -> Vec<String> {
        if self.program.ty(id).derives("EnumString") {
            self.strum_names(id, variant)
        } else {
            self.variant_names(id, variant, Side::Read)
        }
    }

    /// Where a field lies in its owner's JSON. `field` is a name, or an index in a tuple. For a
    /// variant, the place is relative to its payload.
    pub fn member(&self, id: TypeId, variant: Option<usize>, field: &str, side: Side) -> Member {
        let Some((fields, body)) = self.body(id, variant, side) else { return Member::Unknown };
        let Some(index) = fields.iter().position(|own| own.name == field) else {
            return Member::Unknown;
        };
        let layout = &body.fields[index];
        let is_custom = !matches!(layout.codec, Codec::Own);
        match body.style {
            Style::Transparent(kept) if kept != index => Member::Skipped,
            _ if layout.is_skipped => Member::Skipped,
            Style::Named if !layout.is_flattened => Member::Key(layout.names[0].clone()),
            Style::Tuple | Style::Unit => Member::Unknown,
            _ if is_custom => Member::Unknown,
            Style::Named | Style::Newtype | Style::Transparent(_) => Member::Inline,
        }
    }

    fn body(
        &self,
        id: TypeId,
        variant: Option<usize>,
        side: Side,
    ) -> Option<(&'a [ir::Field], &'a Body)> {
        let ty = self.program.ty(id).ir;
        match (&ty.shape, ty.layout(side)?, variant) {
            (TypeShape::Struct(fields), Layout::Struct(_, body), None) => Some((fields, body)),
            (TypeShape::Enum(variants), Layout::Enum(_, layouts), Some(index)) => {
                let layout = layouts.get(index).filter(|layout| !layout.is_custom)?;
                Some((&variants[index].fields, &layout.body))
            }
            _ => None,
        }
    }

    fn typed(&self, ty: &ir::Type, scope: &Scope, side: Side) -> Typed {
        self.of_instance(self.instance(ty, scope), side)
    }

    fn of_instance(&self, instance: InstanceId, side: Side) -> Typed {
        if let Some(known) = self.known.borrow().get(&(instance, side)) {
            return known.clone();
        } else if self.depth.get() == DEEPEST {
            return Typed::default();
        }
        self.depth.set(self.depth.get() + 1);
        let (head, arguments) = self.instances.borrow().get(instance);
        let typed = match head {
            Head::Ours(id) => {
                self.known.borrow_mut().insert((instance, side), Typed::default());
                self.ours(id, &arguments, side)
            }
            Head::Foreign(ty) => self.foreign(ty, &arguments, side),
            Head::Unknown => Typed::default(),
        };
        self.depth.set(self.depth.get() - 1);
        // A wrapper is not cached: an `Option<Node>` first met inside `Node` holds the cut, unknown
        // `Node`, which must not be reused.
        if matches!(head, Head::Ours(_)) || arguments.len() > 1 {
            self.known.borrow_mut().insert((instance, side), typed.clone());
        }
        typed
    }

    fn ours(&self, id: TypeId, arguments: &[InstanceId], side: Side) -> Typed {
        let (info, scope) = (self.program.ty(id), &self.scope(id, arguments));
        let derive = |container| Derive { shapes: self, info, container, scope, side };
        match (&info.ir.shape, info.ir.layout(side)) {
            (TypeShape::Alias(other), _) | (_, Some(Layout::Like(other))) => {
                self.typed(other, scope, side)
            }
            (_, Some(Layout::Text)) => Typed::required(Kind::Text(None)),
            (_, Some(Layout::Integer)) => Typed::required(Kind::Integer),
            (TypeShape::Struct(fields), Some(Layout::Struct(container, body))) => {
                derive(container).of_struct(fields, body)
            }
            (TypeShape::Enum(variants), Some(Layout::Enum(container, layouts))) => {
                Typed::required(derive(container).of_enum(variants, layouts))
            }
            _ => Typed::default(),
        }
    }
}
