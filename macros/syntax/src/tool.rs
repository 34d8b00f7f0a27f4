//! Parses `#[tool]`: an action whose signature gives its parameters and says how to call it.

use proc_macro2::{Span, TokenStream};
use quote::ToTokens;
use syn::{FnArg, GenericParam, Pat, PatType, Receiver, ReceiverKind, ReturnType, Signature, Type};
use syn::{Safety, parse_quote_spanned, spanned::Spanned};

use crate::field::outline;
use crate::{Action, Attr, Defaults, Errors, Field, Kind, Shape, Text, check, option_payload};

pub struct Tool {
    pub action: Action,
    /// One entry for each argument except `&self`.
    pub arguments: Vec<Argument>,
}

pub struct Argument {
    /// The `cfg` predicates that the argument depends on.
    pub conditions: Vec<TokenStream>,
    pub ty: Type,
    pub source: Source,
}

/// Where an argument's value comes from: the call's context, one parameter, or the parameters that
/// are left over.
pub enum Source {
    Context,
    Param(Text),
    Flattened,
}

impl Tool {
    /// Parses the `#[tool]` in `attr`. `attrs` are the function's other attributes.
    pub fn parse(
        attr: &Attr,
        attrs: &[Attr],
        signature: &Signature,
        outer: &Defaults,
        errors: &mut Errors,
    ) -> Option<Tool> {
        let mut action = Action::parse(attr, &[Text::of(&signature.ident)], true, outer, errors)?;
        action.shared.closed.get_or_insert(true);
        action.docs = Attr::docs(attrs);
        let mut above = Vec::new();
        for attr in attrs {
            match attr.kind() {
                Kind::Param => above.extend(Field::param(attr, errors)),
                Kind::Returns => action.returns.extend(Field::returns(attr, errors)),
                Kind::Action => errors.on(
                    attr.meta.path(),
                    "a function is a `tool` or an `action`, not both; remove one",
                ),
                _ => {}
            }
        }
        let mut arguments = Vec::new();
        for input in &signature.inputs {
            match input {
                FnArg::Receiver(receiver) => shared_receiver(receiver, errors),
                FnArg::Typed(typed) => {
                    arguments.extend(argument(typed, &mut above, &mut action, errors));
                }
            }
        }
        for param in above {
            errors
                .at(param.span, "no argument has this name; a tool's parameters are its arguments");
        }
        if callable(signature, errors) {
            check::action(&action, errors);
            nameable_result(&signature.output, errors);
        }
        Some(Tool { action, arguments })
    }

    /// The type that the function returns on success, unless that is text or names a type
    /// parameter.
    pub fn concrete_result<'a>(&self, signature: &'a Signature) -> Option<&'a Type> {
        let ReturnType::Type(_, ty) = &signature.output else { return None };
        let words = check::leading_words(success_type(ty).to_token_stream());
        let is_generic = words.iter().any(|word| self.action.generics.contains(word));
        (!is_generic && !is_text(ty)).then(|| success_type(ty))
    }
}

/// Parses one argument, and adds its parameter to `action`. `above` has the `#[param]`s written
/// above the function, of which it takes the one with the argument's name.
fn argument(
    typed: &PatType,
    above: &mut Vec<Field>,
    action: &mut Action,
    errors: &mut Errors,
) -> Option<Argument> {
    let attrs = Attr::flatten(&typed.attrs);
    let conditions: Vec<_> = attrs.iter().filter_map(Attr::cfg_predicate).collect();
    let own = attrs.iter().find(|attr| attr.kind() == Kind::Param);
    let ty = (*typed.ty).clone();
    let is_context = own.is_none() && outline(&ty).is_some_and(|(name, _)| name == "Context");
    match reference(&ty) {
        Some(borrow) if borrow.mutability.is_some() => {
            let advice = "take it by value, or by `&`";
            errors.on(
                &ty,
                format!("a tool cannot take `&mut`, as no one would see the change; {advice}"),
            );
            return None;
        }
        Some(_) if is_context => return Some(Argument { conditions, ty, source: Source::Context }),
        None if is_context => {
            errors.on(&ty, "take the context by reference: `&Context`; if this is a parameter, mark it `#[param]`");
            return None;
        }
        _ => {}
    }

    let name = match &*typed.pat {
        Pat::Ident(binding) => Some(Text::of(&binding.ident).spelling()),
        _ => None,
    };
    let is_its_own = |param: &Field| param.name.as_ref().map(Text::spelling) == name;
    let bare =
        || Attr { conditions: Vec::new(), meta: parse_quote_spanned!(typed.pat.span()=> param) };
    let before = errors.count();
    let mut param = match (own, above.iter().position(is_its_own)) {
        (Some(own), _) => Field::argument(own, typed, errors),
        (None, Some(index)) if name.is_some() => Some(above.remove(index)),
        (None, _) => Field::argument(&bare(), typed, errors),
    }
    .or_else(|| {
        let advice = "pass the value through `&self`, or as an extension of `&Context`";
        if errors.count() == before {
            errors.on(
                &typed.pat,
                format!("a tool cannot `skip` an argument, as nothing would supply it; {advice}"),
            );
        }
        None
    })?;
    let may_be_absent = param.hidden || param.required == Some(false);
    if may_be_absent && param.default.is_none() && option_payload(&ty).is_none() {
        errors.on(&ty, "a caller may leave this out; make it an `Option`, or give it a `default`");
    }
    if !matches!(param.shape, Shape::Rust(_)) {
        param.follow_option(&ty);
    }
    param.conditions.extend(conditions.iter().cloned());
    param.docs = Attr::docs(&attrs);
    let source = param.name.clone().map_or(Source::Flattened, Source::Param);
    if action.input_schema.is_none() || own.is_some() {
        action.params.push(param);
    }
    Some(Argument { conditions, ty, source })
}

/// The reference that `ty` is, if it is one.
pub fn reference(ty: &Type) -> Option<&syn::TypeReference> {
    match ty {
        Type::Group(group) => reference(&group.elem),
        Type::Reference(reference) => Some(reference),
        _ => None,
    }
}

/// Whether `ty` is written as a string, or as a `Result` of one.
pub fn is_text(ty: &Type) -> bool {
    match outline(ty) {
        Some((name, Some(inner))) => name == "Result" && is_text(inner),
        Some((name, None)) => name == "String" || name == "str",
        None => false,
    }
}

/// `T` if `ty` is written as `Result<T, ..>`, and otherwise `ty`.
fn success_type(ty: &Type) -> &Type {
    match outline(ty) {
        Some((name, Some(inner))) if name == "Result" => inner,
        _ => ty,
    }
}

/// Reports any receiver but `&self`.
fn shared_receiver(receiver: &Receiver, errors: &mut Errors) {
    let message = match receiver.kind {
        ReceiverKind::Reference(_, _, None) => return,
        ReceiverKind::Reference(..) => {
            "a tool cannot take `&mut self`, since calls run at the same time\n\
             take `&self` and keep what changes in a `Mutex`\n\
             or make this an `action`, and hand your dispatcher to `Registry::mount_mut`"
        }
        _ => "a tool is called many times, so it has to borrow its value; write `&self`",
    };
    errors.on(receiver, message);
}

/// Reports what keeps a registry from calling the function, and returns whether it can.
fn callable(signature: &Signature, errors: &mut Errors) -> bool {
    let before = errors.count();
    for param in &signature.generics.params {
        if !matches!(param, GenericParam::Lifetime(_)) {
            errors
                .on(param, "a tool cannot be generic, as it has one schema; write a concrete type");
        }
    }
    if let Safety::Unsafe(keyword) = &signature.safety {
        errors.on(keyword, "a tool cannot be `unsafe`, as a model chooses its arguments; wrap it in a safe function");
    }
    errors.count() == before
}

/// Reports a return type that the generated code could not name.
fn nameable_result(output: &ReturnType, errors: &mut Errors) {
    let words = check::leading_words(output.to_token_stream());
    let has = |name: &str| words.iter().find(|word| *word == name).map(|word| word.span());
    let complaint: Option<(Span, &str)> = match (has("Future"), has("impl"), has("Self")) {
        (Some(span), ..) => Some((span, "write `async fn`, and return the future's value")),
        (_, Some(span), _) => {
            Some((span, "name the type, since the result's schema comes from it"))
        }
        (.., Some(span)) => Some((span, "write the name of the type in place of `Self`")),
        _ => None,
    };
    if let Some((span, advice)) = complaint {
        errors.at(span, format!("a tool cannot return this; {advice}"));
    }
}
