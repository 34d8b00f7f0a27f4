//! Functions that an attribute makes tools of.
//!
//! | Crate | Marks a tool by | Its parameters are |
//! |---|---|---|
//! | rmcp | `#[tool]` | the fields of `Parameters<T>` |
//! | rmcp 0.1 | `#[tool]` | the fields of a `#[tool(aggr)]` input, or each `#[tool(param)]` input |
//! | rig, turbomcp, mcp-attr and others | `#[rig_tool]`, `#[tool]`, `#[mcp_tool]` | its inputs that are data |
//! | poem-mcpserver | `#[Tools]` on the `impl` | its inputs |

use super::{Generated, Keys, find};
use crate::frontends::{Finder, Intake};
use crate::ir::{Attribute, Input, Pat};
use crate::resolve::FunctionId;
use crate::shape::{Field, Object, Partial, Rest, Shape, Side};

const ON_A_FUNCTION: &[&str] = &["tool", "rig_tool", "tool_macro", "mcp_tool"];
const ON_A_WHOLE_IMPL: &[&str] = &["Tools"];
/// In an impl with one of these attributes, an input is context unless it is marked or wrapped as
/// the arguments.
const ON_AN_RMCP_IMPL: &[&str] = &["tool_router", "tool"];
/// The attributes of an input that may rename it.
const ON_AN_INPUT: &[&str] = &["arg", "mcp"];

impl<'a> Finder<'_, 'a> {
    pub(super) fn of_function(&self, id: FunctionId) -> Option<Generated<'a>> {
        let ir = self.program.function(id).ir;
        let around = self.impls().around(id).map_or(&[][..], |block| block.attributes);
        let for_all = find(around, ON_A_WHOLE_IMPL).filter(|_| ir.has_receiver);
        let maker = find(&ir.attributes, ON_A_FUNCTION).or(for_all)?;
        let attribute = for_all.and(find(&ir.attributes, &["mcp"])).unwrap_or(maker);
        let (intake, derived) = self.parameters(id, find(around, ON_AN_RMCP_IMPL).is_some());
        let written = attribute.value_of("input_schema").map(|expr| self.value_of(expr, id));
        let docs: Vec<_> = ir.docs.lines().filter(|line| !line.is_empty()).collect();
        let keys = Keys { attribute, within: id };
        let mut tool =
            self.described(keys, &ir.name, &docs.join("\n"), written.unwrap_or(derived))?;
        if attribute.value_of("name").is_none() {
            tool.at = ir.at;
        }
        let mut route = self.generated_route(&tool, id, vec![id]);
        route.intake = intake;
        Some(Generated { tool, route, maker: maker.name(), may_have_an_arm: false })
    }

    /// How the function gets its arguments, and the schema that the macro derives for them.
    fn parameters(&self, id: FunctionId, is_rmcp: bool) -> (Intake, Partial) {
        let ir = self.program.function(id).ir;
        let inputs = ir.inputs.iter().enumerate().skip(usize::from(ir.has_receiver));
        let is_whole =
            |input: &Input| input.ty.last() == "Parameters" || is_marked(input, &["aggr", "req"]);
        if let Some((index, input)) = inputs.clone().find(|(_, input)| is_whole(input)) {
            let ty = input
                .ty
                .arguments
                .first()
                .filter(|_| input.ty.last() == "Parameters")
                .unwrap_or(&input.ty);
            let shape = self.shapes.of_type(ty, self.program.place(id, ty.at), Side::Schema);
            let schema =
                if shape.object().is_some() { shape.to_schema() } else { Partial::Unknown };
            return (Intake::Decoded { input: index }, schema);
        } else if is_rmcp
            && inputs.clone().any(|(index, input)| {
                self.is_json_input(id, index) && !is_marked(input, &["param"])
            })
        {
            return (Intake::Inferred, Shape::from(Object::default()).to_schema());
        }
        let (mut spread, mut object) = (Vec::new(), Object::default());
        for (index, input) in inputs.filter(|(_, input)| !is_rmcp || is_marked(input, &["param"])) {
            match self.parameter(id, input, is_rmcp) {
                Some(field) => {
                    spread.push((index, field.name.clone()));
                    object.fields.push(field);
                }
                None if input.is_mutable || input.ty.last().ends_with("Context") => {}
                None => {
                    object.rest =
                        Rest::Unknown("an input may be the context or a parameter".to_owned())
                }
            }
        }
        (Intake::Spread(spread), Shape::from(object).to_schema())
    }

    fn parameter(&self, id: FunctionId, input: &'a Input, is_surely_one: bool) -> Option<Field> {
        let (program, Pat::Bind(local, _)) = (self.program, &input.pattern) else { return None };
        let place = program.place(id, input.ty.at);
        let shape = self.shapes.of_type(&input.ty, place, Side::Schema);
        if shape.is_unknown() && !is_surely_one {
            return None;
        }
        let renamed = find(&input.attributes, ON_AN_INPUT).and_then(|own| {
            let bare = own.arguments.iter().find(|argument| argument.path.is_empty());
            program.text(own.value_of("name").or(bare.and_then(|own| own.value.as_ref()))?, id)
        });
        let name = renamed.unwrap_or_else(|| program.function(id).ir.locals[local.0].clone());
        let presence = self.shapes.presence(&input.ty, place, Side::Schema);
        Some(Field { at: Some(input.ty.at), ..Field::new(name, shape, presence) })
    }
}

/// Whether the input has `#[tool(word)]`, for one of the words.
fn is_marked(input: &Input, words: &[&str]) -> bool {
    let has_word =
        |attribute: &Attribute| words.iter().any(|word| attribute.argument(word).is_some());
    find(&input.attributes, &["tool"]).is_some_and(has_word)
}
