//! A tagged enum that is a list of tools: each variant is one, and schemars derives its schema.
//! The match that runs them is read by `enums`.

use super::{Finder, Name};
use crate::guess;
use crate::ir::Layout;
use crate::lists::Tool;
use crate::resolve::TypeId;
use crate::shape::{Kind, Object, Partial, Shape, Side, Tagging};

impl<'a> Finder<'_, 'a> {
    /// The tools of each such enum, unless another list already has one of them.
    pub(super) fn tagged_enum_tools(&self) -> Vec<Tool<'a>> {
        let is_listed = |tool: &Tool| self.hints.names.contains(&Name::Text(tool.name.clone()));
        let lists = self.program.types().filter_map(|(ty, _)| self.variants_as_tools(ty));
        lists.filter(|tools| !tools.iter().any(is_listed)).flatten().collect()
    }

    fn variants_as_tools(&self, ty: TypeId) -> Option<Vec<Tool<'a>>> {
        let info = self.program.ty(ty);
        let Layout::Enum(container, layouts) = info.ir.layout(Side::Read)? else { return None };
        let is_a_call = match &container.tagging {
            Tagging::Internal(tag) => guess::members::tags_a_tool_call(tag, None),
            Tagging::Adjacent(tag, content) => guess::members::tags_a_tool_call(tag, Some(content)),
            Tagging::External | Tagging::Untagged => false,
        };
        let first_field =
            info.variants().iter().flat_map(|own| &own.fields).next().filter(|_| is_a_call)?;
        let mut tools = Vec::new();
        for (index, (variant, layout)) in info.variants().iter().zip(layouts).enumerate() {
            let Some(name) = self.shapes.variant_names(ty, index, Side::Read).into_iter().next()
            else {
                continue;
            };
            let shape = self.derived_payload(ty, index)?;
            // Without a doc comment the description is unknown, and not empty, since it may come
            // from a method or a file.
            let description = layout.description.clone().or(shape.description.clone());
            let tool = Tool::from_parts(
                &name,
                description.map_or(Partial::Unknown, Partial::Text),
                shape.to_schema(),
            )?;
            tools.push(Tool { at: variant.fields.first().unwrap_or(first_field).at, ..tool });
        }
        Some(tools)
    }

    /// The schema shape of a variant's payload. `None` if schemars derives nothing for it.
    fn derived_payload(&self, ty: TypeId, index: usize) -> Option<Shape> {
        let info = self.program.ty(ty);
        let shape = match &info.variants()[index].fields[..] {
            [] => Shape::from(Kind::Null),
            _ if info.derives("JsonSchema") => self.shapes.of_payload(ty, index, Side::Schema),
            [only] if only.is_positional() => {
                let payload = self.program.named_type(&only.ty, info.place)?;
                self.program
                    .ty(payload)
                    .derives("JsonSchema")
                    .then(|| self.shapes.of_named(payload, Side::Schema))?
            }
            _ => return None,
        };
        Some(if matches!(shape.kind, Kind::Null) { Object::default().into() } else { shape })
    }
}
