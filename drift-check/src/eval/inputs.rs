//! Which inputs of a function may hold the request. To follow its state too would be to run the
//! whole program.

use crate::frontends::{Key, Root};
use crate::ir::{LocalId, Pat};
use crate::resolve::{FunctionId, Program, holds_json, is_arguments_name, is_json};

/// For each input: `None` if it is not followed, else whether it is known to be JSON.
pub fn followed(program: &Program, function: FunctionId, key: Option<&Key>) -> Vec<Option<bool>> {
    let ir = program.function(function).ir;
    let likelihood = |(index, input): (usize, &crate::ir::Input)| {
        let ty = &ir.inputs[index].ty;
        let place = program.place(function, ty.at);
        let name =
            if let Pat::Bind(local, _) = input.pattern { ir.locals[local.0].as_str() } else { "" };
        let inner = program.unwrapped(ty, place).0.last();
        match key.filter(|key| key.root == Root::Input(index)) {
            _ if is_json(program, ty, place) => 3,
            Some(key) => 2 * usize::from(!key.steps.is_empty()),
            None if name == "self" || matches!(inner, "[]" | "Vec") => 0,
            None if holds_json(program, ty, place) || is_arguments_name(name) => 2,
            None => usize::from(
                inner.ends_with("Map")
                    || ["Message", "Msg", "Request", "Event", "Call", "Envelope"]
                        .iter()
                        .any(|word| inner.contains(word)),
            ),
        }
    };
    let likelihoods: Vec<_> = ir.inputs.iter().enumerate().map(likelihood).collect();
    let least = likelihoods.iter().copied().max().unwrap_or(0).clamp(1, 2);
    likelihoods
        .into_iter()
        .map(|likelihood| (likelihood >= least).then_some(likelihood == 3))
        .collect()
}

/// What a table hands to a handler. A tool may be its own arguments, deserialized before it is run.
pub fn of_table_handler(program: &Program, handler: FunctionId) -> Vec<Option<bool>> {
    let (function, inputs) = (program.function(handler), followed(program, handler, None));
    let is_its_arguments = function.ir.has_receiver
        && function.owner.is_some_and(|owner| {
            ["Deserialize", "JsonSchema"].iter().all(|derive| program.ty(owner).derives(derive))
        });
    if !is_its_arguments || inputs.contains(&Some(true)) {
        return inputs;
    }
    (0..inputs.len()).map(|index| (index == 0).then_some(false)).collect()
}

/// Whether the input is a struct of the parameters themselves, rather than JSON or a call with JSON in it.
pub fn is_typed(program: &Program, function: FunctionId, input: usize) -> bool {
    let ty = &program.function(function).ir.inputs[input].ty;
    let (ty, place) = program.unwrapped(ty, program.place(function, ty.at));
    let is_named_so =
        ["Args", "Params", "Input", "Self"].iter().any(|end| ty.last().ends_with(end));
    match program.named_type(ty, place) {
        Some(id) => {
            program.ty(id).derives("Deserialize")
                && (is_named_so || !holds_json(program, ty, place))
        }
        None => is_named_so && !ty.last().contains("Tool"),
    }
}

pub fn is_arguments_variable(program: &Program, function: FunctionId, local: LocalId) -> bool {
    let origin = program.origin(function, local);
    let is_typed_json =
        origin.ty.is_some_and(|ty| is_json(program, ty, program.place(function, ty.at)));
    origin.input.is_none()
        && (is_typed_json || is_arguments_name(&program.function(function).ir.locals[local.0]))
}
