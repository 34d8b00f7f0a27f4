//! Finds where each local variable of a function gets its value.

use super::{FunctionId, Program};
use crate::ir::{Expr, Kind, LocalId, Pat, Type};

/// How a local variable is bound.
#[derive(Clone, Default)]
pub struct Origin<'a> {
    /// The index of the function's parameter that binds the variable, if one does.
    pub input: Option<usize>,
    /// The expression that the variable's pattern was matched against.
    pub value: Option<&'a Expr>,
    /// The fields that lead from that parameter or expression to the variable: `["name"]` in
    /// `let Call { name, .. } = call`.
    pub steps: Vec<&'a str>,
    pub ty: Option<&'a Type>,
    /// Whether the variable is declared as `let x;`, to be assigned later.
    pub is_uninitialised: bool,
    /// Whether any expression uses the variable.
    pub is_mentioned: bool,
}

impl<'a> Program<'a> {
    pub fn origin(&self, function: FunctionId, local: LocalId) -> &Origin<'a> {
        let function = self.function(function);
        let origins = function.origins.get_or_init(|| {
            let mut origins = vec![Origin::default(); function.ir.locals.len()];
            for (index, input) in function.ir.inputs.iter().enumerate() {
                bind(
                    &input.pattern,
                    Origin { input: Some(index), ty: Some(&input.ty), ..Origin::default() },
                    &mut origins,
                );
            }
            let from = |value| Origin { value, ..Origin::default() };
            function.ir.body.walk(&mut |expr| match &expr.kind {
                Kind::Let { pattern, value, .. } => bind(
                    pattern,
                    Origin { is_uninitialised: value.is_none(), ..from(value.as_deref()) },
                    &mut origins,
                ),
                Kind::Match(matched) => matched.arms.iter().for_each(|arm| {
                    bind(&arm.pattern, from(Some(&matched.scrutinee)), &mut origins)
                }),
                Kind::Closure { inputs, .. } => {
                    inputs.iter().for_each(|input| bind(input, from(None), &mut origins))
                }
                Kind::Local(local) => origins[local.0].is_mentioned = true,
                _ => {}
            });
            origins
        });
        &origins[local.0]
    }
}

fn bind<'a>(pattern: &'a Pat, origin: Origin<'a>, origins: &mut [Origin<'a>]) {
    match pattern {
        Pat::Bind(local, inner) => {
            inner.iter().for_each(|inner| bind(inner, origin.clone(), origins));
            origins[local.0] = origin;
        }
        Pat::Typed(inner, ty) => bind(inner, Origin { ty: Some(ty), ..origin }, origins),
        Pat::Or(cases) => cases.iter().take(1).for_each(|case| bind(case, origin.clone(), origins)),
        // `Some(x)`, `Ok(x)` and `Value::String(x)` only unwrap, so `x` has the origin of the
        // whole.
        Pat::Fields { path: Some(path), fields }
            if fields.len() == 1 && matches!(path.last(), "Some" | "Ok" | "String") =>
        {
            bind(&fields[0].1, origin, origins);
        }
        Pat::Fields { fields, .. } => {
            for (name, field) in fields {
                let part = match origin.value.map(|value| &value.kind) {
                    Some(Kind::Tuple(parts)) if origin.steps.is_empty() => {
                        name.parse().ok().and_then(|index: usize| parts.get(index))
                    }
                    _ => None,
                };
                let steps =
                    if part.is_some() { Vec::new() } else { [&origin.steps[..], &[name]].concat() };
                bind(
                    field,
                    Origin {
                        input: origin.input,
                        value: part.or(origin.value),
                        steps,
                        ty: None,
                        ..origin
                    },
                    origins,
                );
            }
        }
        Pat::Wild | Pat::Value(_) | Pat::Unreadable => {}
    }
}
