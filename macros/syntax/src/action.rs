//! Parses `#[action]`, and the `#[param]` and `#[returns]` attributes that belong to it.

use proc_macro2::{Span, TokenStream};
use syn::parse::Parser;
use syn::punctuated::Punctuated;
use syn::{Expr, FnArg, Signature, Token};

use crate::keys::Keys;
use crate::{Attr, Defaults, Errors, Field, Kind, Marker, Shared, Text, check, value};

/// One `#[action]`, or the description part of a `#[tool]`.
pub struct Action {
    pub span: Span,
    /// The predicates of a `cfg_attr` around the attribute.
    pub conditions: Vec<TokenStream>,
    pub name: Text,
    pub aliases: Vec<Text>,
    pub docs: Vec<Expr>,
    pub summary: Option<Text>,
    pub why: Option<Text>,
    pub title: Option<Text>,
    pub input_schema: Option<Text>,
    /// The keys that blocks can set, with the defaults of the enclosing blocks filled in.
    pub shared: Shared,
    pub namespace_summary: Option<Text>,
    pub params: Vec<Field>,
    pub returns: Vec<Field>,
    pub(crate) generics: Vec<syn::Ident>,
}

impl Action {
    /// The actions that `attrs` declare on a function.
    pub fn on_function(
        attrs: &[Attr],
        signature: &Signature,
        outer: &Defaults,
        errors: &mut Errors,
    ) -> Vec<Action> {
        if !attrs.iter().any(|attr| attr.kind().describes_action()) {
            return Vec::new();
        }
        let name = Text::of(&signature.ident);
        let outer = outer.clone().with_generics(&signature.generics);
        let mut actions = declared(attrs, &[name], &outer, errors);
        let from_arguments = argument_params(signature, errors);
        for action in &mut actions {
            let says_nothing = action.params.is_empty() && action.input_schema.is_none();
            match &from_arguments {
                Some(params) => action.params.extend(params.iter().cloned()),
                None if says_nothing && errors.is_empty() => {
                    check::undeclared_arguments(signature, errors)
                }
                None => {}
            }
            check::action(action, errors);
        }
        actions
    }

    /// The actions that `attrs` declare on an arm whose pattern holds `names`.
    pub fn on_arm(
        attrs: &[Attr],
        names: &[Text],
        outer: &Defaults,
        errors: &mut Errors,
    ) -> Vec<Action> {
        let actions = declared(attrs, names, outer, errors);
        actions.iter().for_each(|action| check::action(action, errors));
        actions
    }

    /// The names in the pattern of the arm that `#[dispatch]` moved this attribute from, if it did.
    pub fn arm_names(arguments: TokenStream) -> Option<Vec<Text>> {
        let names = Keys::of(arguments, &mut Errors::default()).markers(Marker::Arm).next()?;
        let names = Punctuated::<Expr, Token![,]>::parse_terminated.parse2(names).ok()?;
        Some(names.into_iter().map(Text::from).collect())
    }

    /// Parses the attribute's own keys. `names` are the default names, from the function or the
    /// arm. `is_sole` says that no other action is on the same item.
    pub(crate) fn parse(
        attr: &Attr,
        names: &[Text],
        is_sole: bool,
        outer: &Defaults,
        errors: &mut Errors,
    ) -> Option<Action> {
        let mut keys = Keys::of(errors.keep(attr.arguments())?, errors);
        let given_name = keys.text("name");
        let aliases = keys.list("aliases", Text::parse);
        let (summary, why, title) = (keys.text("summary"), keys.text("why"), keys.text("title"));
        let input_schema = keys.value("input_schema", value::schema);
        let own = Shared::take(&mut keys);
        check::namespace(&own, errors);
        let defaults = outer.clone().with_markers(&keys).enter(own, None);
        keys.finish(errors);

        let Some(name) = given_name.or_else(|| names.first().cloned()) else {
            errors.at(attr.span(), "this arm's pattern holds no name; add `name = \"…\"`");
            return None;
        };
        // The other names of an or-pattern become aliases, unless other actions on the arm may take
        // them.
        let others = || names.iter().filter(|other| other.spelling() != name.spelling()).cloned();
        let among_several = is_sole && names.len() > 1;
        Some(Action {
            span: attr.span(),
            conditions: attr.conditions.clone(),
            aliases: aliases.unwrap_or_else(|| others().filter(|_| among_several).collect()),
            name,
            docs: Vec::new(),
            summary,
            why,
            title,
            input_schema,
            shared: defaults.shared,
            namespace_summary: defaults.summary,
            params: Vec::new(),
            returns: Vec::new(),
            generics: defaults.generics,
        })
    }
}

/// Parses each `#[action]` in `attrs`, with the `#[param]`s and `#[returns]` below it.
fn declared(attrs: &[Attr], names: &[Text], outer: &Defaults, errors: &mut Errors) -> Vec<Action> {
    let is_sole = attrs.iter().filter(|attr| attr.kind() == Kind::Action).count() == 1;
    let mut actions: Vec<Option<Action>> = Vec::new();
    for attr in attrs {
        match (attr.kind(), actions.last_mut()) {
            (Kind::Action, _) => actions.push(Action::parse(attr, names, is_sole, outer, errors)),
            (Kind::Param, Some(Some(action))) => action.params.extend(Field::param(attr, errors)),
            (Kind::Returns, Some(Some(action))) => {
                action.returns.extend(Field::returns(attr, errors))
            }
            (Kind::Param | Kind::Returns, None) => errors.on(
                attr.meta.path(),
                "this belongs to no action; put `#[crewmaster::action]` above it",
            ),
            _ => {}
        }
    }
    let with_docs = |action| Action { docs: Attr::docs(attrs), ..action };
    actions.into_iter().flatten().map(with_docs).collect()
}

/// The parameters declared on a function's arguments, or `None` if no argument has a `#[param]`.
fn argument_params(signature: &Signature, errors: &mut Errors) -> Option<Vec<Field>> {
    let mut params = None;
    for argument in &signature.inputs {
        let attrs = Attr::flatten(match argument {
            FnArg::Receiver(receiver) => &receiver.attrs,
            FnArg::Typed(typed) => &typed.attrs,
        });
        for attr in attrs.iter().filter(|attr| attr.kind().describes_action()) {
            let params: &mut Vec<Field> = params.get_or_insert_default();
            let (Kind::Param, FnArg::Typed(typed)) = (attr.kind(), argument) else {
                errors.on(
                    attr.meta.path(),
                    "this attribute does not go here; move it above the function",
                );
                continue;
            };
            params.extend(Field::argument(attr, typed, errors).map(|mut param| {
                param.conditions.extend(attrs.iter().filter_map(Attr::cfg_predicate));
                Field { docs: Attr::docs(&attrs), ..param }
            }));
        }
    }
    params
}
