//! Enums whose variants have no fields, and the strings that select them.

use super::Evaluator;
use super::Purpose;
use super::collection::Tag;
use super::trace::Node;
use super::value::{Conversion, Form, Value};
use crate::ir::Kind;
use crate::resolve::{FunctionId, TypeId};
use crate::shape::{Side, Tagging};

impl<'a> Evaluator<'_, 'a> {
    /// The index of the variant that `text` is converted to, if that is certain.
    pub fn variant_selected_by(
        &mut self,
        text: &str,
        ty: TypeId,
        conversion: Conversion,
    ) -> Option<usize> {
        if let (Conversion::Parse, &[parser]) =
            (conversion, &self.program.members(ty, "from_str")[..])
        {
            let Value::Record(record) = self.run_for_constant(parser, &[text.into()], None) else {
                return None;
            };
            return if let Tag::Variant(_, index) = record.tag { Some(index) } else { None };
        }
        let names = |index| match conversion {
            Conversion::Parse => self.shapes.strum_names(ty, index),
            Conversion::Serde if self.shapes.tagging(ty) == Tagging::External => {
                self.shapes.variant_names(ty, index, Side::Read)
            }
            Conversion::Serde | Conversion::Into => Vec::new(),
        };
        (0..self.program.ty(ty).variants().len())
            .find(|&index| names(index).iter().any(|name| name == text))
    }

    /// The strings that may select a variant: its serde and strum names, and the patterns of the enum's
    /// `from_str`. [`Evaluator::variant_selected_by`] says which do.
    pub fn possible_names(&self, ty: TypeId, variant: usize) -> Vec<String> {
        let mut names = [
            self.shapes.variant_names(ty, variant, Side::Read),
            self.shapes.strum_names(ty, variant),
        ]
        .concat();
        for parser in self.program.members(ty, "from_str") {
            self.program.function(parser).ir.body.walk(&mut |expr| {
                let Kind::Match(matched) = &expr.kind else { return };
                let patterns = matched
                    .arms
                    .iter()
                    .flat_map(|arm| &arm.choices)
                    .flat_map(|choice| &choice.name);
                names.extend(patterns.filter_map(|name| self.program.text(name, parser)));
            });
        }
        names
    }

    pub(super) fn is_unit_enum(&self, ty: TypeId) -> bool {
        let variants = self.program.ty(ty).variants();
        !variants.is_empty() && variants.iter().all(|variant| variant.fields.is_empty())
    }

    /// The result of parsing a part to `ty`. For such an enum it stays the part, in place of the
    /// `variants` that the parser may give, so that a later `unwrap_or(Mode::Fast)` is seen as the
    /// part's default. A reply needs the variants, to know its shape.
    pub(super) fn as_parsed(&self, node: Node, ty: TypeId, variants: Value<'a>) -> Value<'a> {
        let stays_the_part =
            self.is_unit_enum(ty) && self.run.purpose != Purpose::Reply && !variants.always_fails();
        if stays_the_part { Value::Part(node, Form::Parsed(ty)) } else { variants }
    }

    /// The part and the type, if a call is `Type::from_str(part)`.
    pub(super) fn parsed_by_call(
        &self,
        functions: &[FunctionId],
        arguments: &[Value<'a>],
    ) -> Option<(Node, TypeId)> {
        let (&[function], &[Value::Part(node, Form::Plain(_))]) = (functions, arguments) else {
            return None;
        };
        let function = self.program.function(function);
        let is_from_str = function.implements.is_some_and(|path| path.last() == "FromStr");
        Some((node, function.owner.filter(|_| is_from_str)?))
    }
}
