//! Resolves calls to functions. A method call needs the receiver's type, which is inferred as far
//! as written types allow.

use super::{Def, FunctionId, Place, Program, TypeId};
use crate::guess;
use crate::ir::{Expr, Kind, Path, Type, TypeShape};
use crate::models::{self, diverges};

const DEEPEST: usize = 24;

#[derive(Clone, Copy)]
enum Inferred {
    Ours(TypeId),
    Foreign,
    Unknown,
}

impl<'a> Program<'a> {
    /// The functions that `expr` calls, or names as a value.
    pub fn callees(&self, expr: &'a Expr, within: FunctionId) -> Vec<FunctionId> {
        self.callees_within(expr, within, DEEPEST)
    }

    /// The functions and constants that `body` calls or names at any depth, with repeats.
    pub fn named_in(&self, body: &'a Expr, within: FunctionId) -> Vec<FunctionId> {
        let mut found = Vec::new();
        body.walk(&mut |expr| {
            if matches!(expr.kind, Kind::Path(_) | Kind::Method { .. }) {
                found.extend(self.callees(expr, within));
            }
        });
        found
    }

    /// The type, without its wrappers, if it is one of the program's and derives `Deserialize`.
    pub fn deserializable(&self, ty: &'a Type, place: Place) -> Option<TypeId> {
        let (ty, place) = self.unwrapped(ty, place);
        self.named_type(ty, place).filter(|&id| self.ty(id).derives("Deserialize"))
    }

    /// The struct or enum of the program that `expr` evaluates to, ignoring wrappers such as `Arc`.
    pub fn type_of(&self, expr: &'a Expr, within: FunctionId) -> Option<TypeId> {
        if let Inferred::Ours(id) = self.infer(expr, within, DEEPEST) { Some(id) } else { None }
    }

    /// The type inside `Option`, `Arc`, `Result` and their like.
    pub fn unwrapped(&self, mut ty: &'a Type, mut place: Place) -> (&'a Type, Place) {
        for _ in 0..DEEPEST {
            (ty, place) = self.unalias(ty, place);
            match ty.arguments.first() {
                Some(inner) if self.is_a_wrapper(ty, place) => ty = inner,
                _ => break,
            }
        }
        (ty, place)
    }

    /// Whether a type is a wrapper such as `Arc`. A struct of the program's never is, whatever its
    /// name, but an alias may stand for one.
    fn is_a_wrapper(&self, ty: &'a Type, place: Place) -> bool {
        match self.named_type(ty, place).map(|id| &self.ty(id).ir.shape) {
            Some(TypeShape::Alias(target)) => models::wraps(target.last()),
            Some(_) => false,
            None => models::wraps(ty.last()),
        }
    }

    /// Whether `method` is a trait's default method that some impl overrides.
    pub fn is_overridden(&self, method: FunctionId) -> bool {
        let about = self.function(method);
        let Some(owner) = about
            .owner
            .map(|ty| self.ty(ty).ir)
            .filter(|ty| matches!(ty.shape, TypeShape::Trait(_)))
        else {
            return false;
        };
        let mut namesakes = self.members_named(&about.ir.name).iter();
        namesakes.any(|&other| {
            self.function(other).implements.is_some_and(|path| path.last() == owner.name)
        })
    }

    fn callees_within(&self, expr: &'a Expr, within: FunctionId, fuel: usize) -> Vec<FunctionId> {
        match &expr.kind {
            Kind::Call { callee, .. } if callee.path().is_some() => {
                self.callees_within(callee, within, fuel)
            }
            Kind::Path(path) => self.functions_at(path, self.place(within, path.at)),
            Kind::Method { name, arguments, .. } => {
                let fits = |id: &FunctionId| {
                    self.links(self.function(within).krate, self.function(*id).krate)
                        && self.function(*id).ir.has_receiver
                        && self.function(*id).ir.inputs.len() == arguments.len()
                };
                let candidates: Vec<_> =
                    self.members_named(name).iter().copied().filter(fits).collect();
                if candidates.is_empty() {
                    return candidates;
                }
                match self.infer(&arguments[0], within, fuel) {
                    Inferred::Ours(owner) => {
                        let own: Vec<_> =
                            self.members(owner, name).into_iter().filter(fits).collect();
                        let derefs = self.ty(owner).traits.iter().any(|&(name, _)| name == "Deref");
                        if own.is_empty() && derefs { self.guess(name, candidates) } else { own }
                    }
                    // Only an extension trait can give another crate's type a method.
                    Inferred::Foreign => self.guess(
                        name,
                        candidates
                            .into_iter()
                            .filter(|&id| self.function(id).owner.is_none())
                            .collect(),
                    ),
                    Inferred::Unknown => self.guess(name, candidates),
                }
            }
            _ => Vec::new(),
        }
    }

    /// Resolves a method by its name alone, which is allowed only if the name is uncommon and one
    /// type has it.
    fn guess(&self, name: &str, candidates: Vec<FunctionId>) -> Vec<FunctionId> {
        let has_one_owner = candidates
            .windows(2)
            .all(|pair| self.function(pair[0]).owner == self.function(pair[1]).owner);
        if has_one_owner && !guess::methods::is_common(name) { candidates } else { Vec::new() }
    }

    fn infer(&self, expr: &'a Expr, within: FunctionId, fuel: usize) -> Inferred {
        let Some(fuel) = fuel.checked_sub(1) else { return Inferred::Unknown };
        let place = self.place(within, expr.at);
        match &expr.kind {
            Kind::Local(local) => {
                let origin = self.origin(within, *local);
                let whole = match (origin.ty, origin.value) {
                    (Some(ty), _) => self.written(ty, self.place(within, ty.at), within),
                    (None, Some(value)) => self.infer(value, within, fuel),
                    (None, None) => Inferred::Unknown,
                };
                origin
                    .steps
                    .iter()
                    .filter(|_| origin.ty.is_none())
                    .fold(whole, |whole, step| self.field(whole, step, within))
            }
            Kind::Field(base, name) => self.field(self.infer(base, within, fuel), name, within),
            Kind::Try(inner) | Kind::Lend(inner) | Kind::Async(inner) => {
                self.infer(inner, within, fuel)
            }
            // A match with one arm that does not diverge has that arm's type: `match store {
            // Some(store) => store, None => return }`.
            Kind::Match(matched) => {
                let mut arms = matched.arms.iter().filter(|arm| !diverges(&arm.body));
                match (arms.next(), arms.next()) {
                    (Some(only), None) => self.infer(&only.body, within, fuel),
                    _ => Inferred::Unknown,
                }
            }
            Kind::Block(steps) => {
                steps.last().map_or(Inferred::Unknown, |last| self.infer(last, within, fuel))
            }
            Kind::Struct { path, .. } | Kind::Path(path) => {
                self.built_by(self.resolve(path, place))
            }
            Kind::Call { callee, arguments } => callee
                .path()
                .map_or(Inferred::Unknown, |path| self.infer_call(path, arguments, within, fuel)),
            Kind::Method { name, arguments, .. } if models::keeps_type(name) || name == "take" => {
                self.infer(&arguments[0], within, fuel)
            }
            Kind::Method { .. } => self.built_by(
                self.callees_within(expr, within, fuel).into_iter().map(Def::Function).collect(),
            ),
            _ => Inferred::Unknown,
        }
    }

    /// Infers the type of `path(arguments)`.
    fn infer_call(
        &self,
        path: &'a Path,
        arguments: &'a [Expr],
        within: FunctionId,
        fuel: usize,
    ) -> Inferred {
        let place = self.place(within, path.at);
        let is_a_wrapper = models::wraps(path.owner()) || matches!(path.last(), "Some" | "Ok");
        if let Some(inner) = arguments.first().filter(|_| is_a_wrapper) {
            return self.infer(inner, within, fuel);
        } else if let ("from_value" | "from_str" | "from_slice", [target]) =
            (path.last(), &path.arguments[..])
        {
            return self.written(target, place, within);
        }
        match (self.built_by(self.resolve(path, place)), path.segments.split_last()) {
            // A derived `default` or `from_str` is not in the source, so assume that
            // `Type::function()` returns a `Type`.
            (Inferred::Unknown, Some((_, owner @ [_, ..]))) => {
                let owner = Type { segments: owner.to_vec(), ..Type::default() };
                self.built_by(self.resolve(&owner, place))
            }
            (built, _) => built,
        }
    }

    fn built_by(&self, defs: Vec<Def>) -> Inferred {
        match defs.into_iter().find(|def| !matches!(def, Def::Module(_))) {
            Some(Def::Type(id) | Def::Variant(id, _)) => Inferred::Ours(id),
            Some(Def::Function(id)) => match &self.function(id).ir.output {
                Some(ty) => self.written(ty, self.place(id, ty.at), id),
                None => Inferred::Foreign,
            },
            _ => Inferred::Unknown,
        }
    }

    fn field(&self, base: Inferred, name: &str, within: FunctionId) -> Inferred {
        let Inferred::Ours(id) = base else { return Inferred::Unknown };
        let TypeShape::Struct(fields) = &self.ty(id).ir.shape else { return Inferred::Unknown };
        fields
            .iter()
            .find(|field| field.name == name)
            .map_or(Inferred::Unknown, |field| self.written(&field.ty, self.ty(id).place, within))
    }

    fn written(&self, ty: &'a Type, place: Place, within: FunctionId) -> Inferred {
        let (ty, place) = self.unwrapped(ty, place);
        let is_generic = ty.last().len() == 1
            || self.function(within).ir.generics.iter().any(|name| name == ty.last());
        match self.named_type(ty, place) {
            Some(id) => Inferred::Ours(id),
            None if is_generic || !ty.arguments.is_empty() && ty.last().ends_with("Guard") => {
                Inferred::Unknown
            }
            None => Inferred::Foreign,
        }
    }
}
