//! The shapes of the types that `models` knows.

use serde_json::{Value, json};

use super::instance::{Head, InstanceId};
use super::{Shapes, Typed};
use crate::ir::Side;
use crate::models::types::ForeignType;
use crate::shape::constant::{default_variant, unit_variant};
use crate::shape::{Bounds, Kind, Object, Presence, Rest, Shape};

impl Shapes<'_, '_> {
    pub(super) fn foreign(&self, ty: ForeignType, arguments: &[InstanceId], side: Side) -> Typed {
        let argument = |index: usize| {
            arguments.get(index).map(|&id| self.of_instance(id, side)).unwrap_or_default()
        };
        Typed::required(match ty {
            ForeignType::Wrapper => return argument(0),
            ForeignType::Option => {
                let shape = Shape { is_nullable: true, ..argument(0).shape };
                return Typed { shape, presence: Presence::Optional };
            }
            ForeignType::Boolean => Kind::Boolean.into(),
            ForeignType::Integer { is_signed, bits } => {
                Shape { bounds: integer_bounds(is_signed, bits, side), ..Kind::Integer.into() }
            }
            ForeignType::NonZero { is_signed } => Shape {
                bounds: Bounds { minimum: (!is_signed).then_some(1.0), maximum: None },
                ..Kind::Integer.into()
            },
            ForeignType::Float => Kind::Number.into(),
            ForeignType::Text | ForeignType::Formatted => Kind::Text(None).into(),
            ForeignType::Null => Kind::Null.into(),
            ForeignType::Tuple if arguments.is_empty() => Kind::Null.into(),
            ForeignType::Tuple => tuple((0..arguments.len()).map(|i| argument(i).shape).collect()),
            ForeignType::List => Shape::array(argument(0).shape),
            ForeignType::Map => map(argument(1).shape),
            ForeignType::JsonObject => map(Kind::Any.into()),
            ForeignType::Json => Kind::Any.into(),
            ForeignType::Varied => Shape::default(),
        })
    }

    /// The JSON of `T::default()`, for the types where that is known.
    pub(super) fn type_default(&self, instance: InstanceId) -> Option<Value> {
        let ty = match self.instances.borrow().get(instance).0 {
            Head::Foreign(ty) => ty,
            Head::Ours(id) => {
                return unit_variant(self.program, id, default_variant(self.program, id)?);
            }
            Head::Unknown => return None,
        };
        match ty {
            ForeignType::Boolean => Some(json!(false)),
            ForeignType::Integer { .. } => Some(json!(0)),
            ForeignType::Float => Some(json!(0.0)),
            ForeignType::Text => Some(json!("")),
            ForeignType::Map | ForeignType::JsonObject => Some(json!({})),
            _ => None,
        }
    }
}

pub(super) fn tuple(items: Vec<Shape>) -> Shape {
    let count = Some(items.len() as f64);
    Shape {
        length: Bounds { minimum: count, maximum: count },
        ..Shape::array(Shape::one_of(items))
    }
}

fn map(values: Shape) -> Shape {
    Object { fields: Vec::new(), rest: Rest::Values(values) }.into()
}

/// The range of an integer type. schemars states the whole range only up to 16 bits, and for wider
/// types just the minimum of the unsigned ones.
fn integer_bounds(is_signed: bool, bits: u8, side: Side) -> Bounds {
    let size = 2_f64.powi(i32::from(bits) - i32::from(is_signed));
    let is_stated = side != Side::Schema || bits <= 16;
    Bounds {
        minimum: if is_signed { is_stated.then_some(-size) } else { Some(0.0) },
        maximum: is_stated.then_some(size - 1.0),
    }
}
