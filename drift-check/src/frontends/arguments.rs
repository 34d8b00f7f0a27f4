//! A quick look at what code does with arguments, to tell a handler from a label.
//!
//! This is evidence for choosing a dispatcher. What a handler really reads is for `eval` to say.

use std::collections::HashSet;
use std::rc::Rc;

use super::key::lookup;
use super::site::Site;
use super::{Branch, Finder, Intake, Key, Name, Root};
use crate::guess::normalised;
use crate::ir::{Expr, Kind, Pat, Type};
use crate::models::{self, Function};
use crate::resolve::{FunctionId, TypeId, holds_json, is_json};
use crate::shape::Tagging;

/// The most callees of one function or arm that are examined.
const MOST_CALLEES: usize = 16;

/// The signs that a function or an arm handles a call's arguments.
#[derive(Default)]
pub struct Footprint {
    /// The keys that the code looks up in one of its inputs, as in `args["hue"]`.
    pub looked_up: HashSet<String>,
    /// Whether the code looks a key up in an input, or deserializes one.
    pub opens_an_input: bool,
    /// Every string that may be a key, and the field names of the types that may be deserialized.
    spelled: HashSet<String>,
    callees: Vec<FunctionId>,
}

impl<'a> Finder<'_, 'a> {
    pub(super) fn footprint(&self, function: FunctionId) -> Rc<Footprint> {
        self.footprints.get_or(function, || {
            let ir = self.program.function(function).ir;
            let mut footprint = self.footprint_of(&ir.body, function);
            for index in 0..ir.inputs.len() {
                let decoded = self.decoded_input(function, index);
                footprint.spelled.extend(decoded.iter().flat_map(|&ty| self.field_names(ty)));
            }
            Rc::new(footprint)
        })
    }

    fn footprint_of(&self, body: &'a Expr, function: FunctionId) -> Footprint {
        let (program, mut footprint) = (self.program, Footprint::default());
        let is_an_input = |expr| {
            let first = usize::from(program.function(function).ir.has_receiver);
            let key = Key::of(program, expr, function);
            matches!(key, Some((Key { root: Root::Input(index), .. }, _)) if index >= first)
        };
        body.walk(&mut |expr| {
            if let Some((object, key)) = lookup(expr)
                && let Some(key) = program.text(key, function).filter(|_| is_an_input(object))
            {
                footprint.opens_an_input = true;
                footprint.looked_up.insert(normalised(&key));
            } else if let Some((_, [source])) = expr.call() {
                footprint.opens_an_input |= deserializes(expr) && is_an_input(source);
            }
            let texts = possible_keys(expr).iter().filter_map(|key| program.text(key, function));
            footprint.spelled.extend(texts.map(|text| normalised(&text)));
            for ty in written_types(expr) {
                let decoded = self.program.deserializable(ty, program.place(function, ty.at));
                footprint.spelled.extend(decoded.iter().flat_map(|&ty| self.field_names(ty)));
            }
        });
        footprint.callees = self.callees_in(body, function);
        footprint.callees.truncate(MOST_CALLEES);
        footprint
    }

    /// How many of the keys are mentioned by the code, or by its callees up to two levels down.
    fn count_spelled(&self, own: &Footprint, keys: &HashSet<String>) -> usize {
        let near: Vec<_> = own.callees.iter().map(|&id| self.footprint(id)).collect();
        let far: Vec<_> =
            near.iter().flat_map(|own| &own.callees).map(|&id| self.footprint(id)).collect();
        let is_spelled = |key: String| {
            own.spelled.contains(&key)
                || near.iter().chain(&far).any(|other| other.spelled.contains(&key))
        };
        keys.iter().filter(|key| is_spelled(normalised(key))).count()
    }

    pub(super) fn keys_spelled_by(&self, function: FunctionId, keys: &HashSet<String>) -> usize {
        self.count_spelled(&self.footprint(function), keys)
    }

    /// How many of the name's parameters the branch seems to read, and how many there are.
    pub(super) fn described_keys(
        &self,
        site: &Site<'a>,
        branch: &Branch<'a>,
        name: &Name,
    ) -> (usize, usize) {
        let Some(keys) = self.hints.params.get(name).filter(|keys| !keys.is_empty()) else {
            return (0, 0);
        };
        let mut own = self.footprint_of(branch.body, branch.function);
        own.callees = self.calls(site, branch).iter().copied().take(MOST_CALLEES).collect();
        for &(ty, index) in &branch.variants {
            for field in &self.program.ty(ty).variants()[index].fields {
                let payload = self.program.deserializable(&field.ty, self.program.ty(ty).place);
                own.spelled.extend(payload.iter().flat_map(|&ty| self.field_names(ty)));
                own.spelled.insert(normalised(&field.name));
            }
        }
        (self.count_spelled(&own, keys), keys.len())
    }

    /// Whether the branch reads or passes on something that has keys.
    pub(super) fn uses_arguments(&self, site: &Site<'a>, branch: &Branch<'a>) -> bool {
        site.is_table()
            || branch.variants.iter().any(|&variant| self.carries_arguments(variant))
            || branch.body.any(|expr| self.is_use_of_arguments(expr, site))
    }

    fn is_use_of_arguments(&self, expr: &'a Expr, site: &Site<'a>) -> bool {
        let (program, function) = (self.program, site.function);
        if let Kind::Local(local) = expr.kind {
            // A closure that captures the arguments counts too:
            // `let text = |key| args[key].as_str();`.
            let closure = program
                .origin(function, local)
                .value
                .filter(|value| matches!(value.kind, Kind::Closure { .. }));
            return self.is_json_variable(expr, site)
                || closure
                    .is_some_and(|closure| closure.any(|part| self.is_json_variable(part, site)));
        }
        let is_held =
            |expr| Key::of(program, expr, function).is_some_and(|(key, _)| key != site.key);
        if let Some((object, key)) = lookup(expr) {
            return key.text().is_some() && is_held(object);
        }
        let Some((_, arguments)) = expr.call() else { return false };
        let takes_it = |callee: FunctionId, index: usize| {
            let ir = program.function(callee).ir;
            let is_receiver = index == 0 && ir.has_receiver;
            !is_receiver
                && (self.is_json_input(callee, index) || self.footprint(callee).opens_an_input)
        };
        let mut held = (0..arguments.len()).filter(|&index| is_held(&arguments[index]));
        held.any(|index| {
            deserializes(expr)
                || program.callees(expr, function).iter().any(|&id| takes_it(id, index))
        })
    }

    fn is_json_variable(&self, expr: &'a Expr, site: &Site<'a>) -> bool {
        let (program, function) = (self.program, site.function);
        let (Kind::Local(local), Some((key, _))) = (&expr.kind, Key::of(program, expr, function))
        else {
            return false;
        };
        let ir = program.function(function).ir;
        let ty = match key.root {
            Root::Input(0) if ir.has_receiver => None,
            Root::Input(index) => Some(&ir.inputs[index].ty),
            _ => program.origin(function, *local).ty,
        };
        // A `Result` is the outcome of a call, not its arguments.
        let ty = ty.filter(|ty| key != site.key && ty.last() != "Result");
        ty.is_some_and(|ty| holds_json(program, ty, program.place(function, ty.at)))
    }

    fn carries_arguments(&self, (ty, index): (TypeId, usize)) -> bool {
        let info = self.program.ty(ty);
        !info.variants()[index].fields.is_empty()
            && (matches!(self.shapes.tagging(ty), Tagging::Internal(_) | Tagging::Adjacent(..))
                || self.parser_uses_arguments(ty))
    }

    pub(super) fn is_json_input(&self, function: FunctionId, index: usize) -> bool {
        let written = self.input_type(function, index);
        written.is_some_and(|(ty, place)| ty.last() != "Result" && is_json(self.program, ty, place))
    }

    /// The type of an input, if it is one of ours that can be deserialized. That may be `self`.
    pub(super) fn decoded_input(&self, function: FunctionId, index: usize) -> Option<TypeId> {
        let (ty, place) = self.input_type(function, index)?;
        self.program.deserializable(ty, place)
    }

    /// How a table or a trait hands the arguments to a handler.
    pub(super) fn intake(&self, handler: FunctionId) -> Intake {
        let (program, ir) = (self.program, self.program.function(handler).ir);
        if (0..ir.inputs.len()).any(|index| self.is_json_input(handler, index)) {
            return Intake::Inferred;
        }
        // A configuration is deserializable too, so the input must also derive `JsonSchema` or be
        // an associated type.
        let is_the_arguments = |index: &usize| {
            let is_associated = ir.inputs[*index].ty.owner() == "Self";
            self.decoded_input(handler, *index)
                .is_some_and(|ty| is_associated || program.ty(ty).derives("JsonSchema"))
        };
        let mut decoded = (usize::from(ir.has_receiver)..ir.inputs.len()).filter(is_the_arguments);
        match (decoded.next(), decoded.next()) {
            (Some(input), None) => Intake::Decoded { input },
            (None, _)
                if ir.has_receiver
                    && is_the_arguments(&0)
                    && !self.footprint(handler).opens_an_input =>
            {
                Intake::Decoded { input: 0 }
            }
            _ => Intake::Inferred,
        }
    }

    /// Like `intake`, for a listed name. A type without a schema then counts as the arguments if it
    /// has a field for a described parameter.
    pub(super) fn intake_for(&self, handler: FunctionId, name: &Name) -> Intake {
        let (intake, ir) = (self.intake(handler), self.program.function(handler).ir);
        let inputs = usize::from(ir.has_receiver)..ir.inputs.len();
        let has_keys = |index| {
            self.input_type(handler, index)
                .is_some_and(|(ty, place)| holds_json(self.program, ty, place))
        };
        if intake != Intake::Inferred
            || inputs.clone().any(has_keys)
            || inputs.clone().any(|index| matches!(ir.inputs[index].ty.last(), "str" | "String"))
        {
            return intake;
        }
        let described: HashSet<_> =
            self.hints.params.get(name).into_iter().flatten().map(|key| normalised(key)).collect();
        let fits = |ty| self.field_names(ty).any(|field| described.contains(&field));
        let fitting = inputs.filter(|&index| self.decoded_input(handler, index).is_some_and(fits));
        match fitting.collect::<Vec<_>>()[..] {
            [input] => Intake::Decoded { input },
            _ => intake,
        }
    }

    fn field_names(&self, ty: TypeId) -> impl Iterator<Item = String> {
        self.program.ty(ty).fields().iter().map(|field| normalised(&field.name))
    }
}

fn deserializes(call: &Expr) -> bool {
    models::called_function(call) == Some(Function::Deserialize)
}

/// The subexpressions that may be keys being read. The keys of a `json!` are left out, since they
/// are written.
fn possible_keys(expr: &Expr) -> &[Expr] {
    match &expr.kind {
        Kind::Index(_, key) => std::slice::from_ref(key),
        Kind::Call { arguments, .. } | Kind::Method { arguments, .. } => arguments,
        _ => &[],
    }
}

fn written_types(expr: &Expr) -> &[Type] {
    match &expr.kind {
        Kind::Path(path) => &path.arguments,
        Kind::Method { turbofish, .. } => turbofish,
        Kind::Let { pattern, .. } => match &**pattern {
            Pat::Typed(_, ty) => std::slice::from_ref(ty),
            _ => &[],
        },
        _ => &[],
    }
}
