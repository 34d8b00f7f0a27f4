//! Generates the static descriptor of an action.
//!
//! An unset key generates no tokens, since build time grows with their number. In the generated
//! code, `__cm` is `crewmaster::__private`.

use crewmaster_syntax::{Action, Field, Json, Shape, is_plain_data};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::visit_mut::{self, VisitMut};
use syn::{Lifetime, Type, parse_quote};

/// The descriptor and its registration, in an anonymous constant. A `#[tool]` also passes the
/// `entry` by which a registry calls it.
pub fn register(action: &Action, entry: Option<TokenStream>) -> TokenStream {
    let items = items(action, entry);
    quote!(const _: () = { #items };)
}

/// The path to crewmaster, which `crate = ..` can override.
pub fn crate_path(action: &Action) -> TokenStream {
    action.shared.krate.as_ref().map_or_else(|| quote!(::crewmaster), ToTokens::to_token_stream)
}

/// The descriptor, as a static named `__CREWMASTER`, and its registration.
pub fn items(action: &Action, entry: Option<TokenStream>) -> TokenStream {
    let Action { name, shared, .. } = action;
    let krate = crate_path(action);
    let variant = |ty: &str, word: &str| {
        let name = format!("{}{}", word[..1].to_uppercase(), &word[1..]);
        let (ty, name) = (Ident::new(ty, Span::call_site()), Ident::new(&name, Span::call_site()));
        quote!(__cm::#ty::#name)
    };
    let mut fields = Fields::default();
    fields.list("aliases", &action.aliases);
    fields.list("docs", &action.docs);
    fields.option("summary", &action.summary);
    fields.option("why", &action.why);
    fields.option("title", &action.title);
    fields.option("input_schema", &action.input_schema);
    fields.option("namespace", &shared.namespace);
    fields.option("namespace_summary", &action.namespace_summary);
    fields.list("tags", shared.tags.iter().flatten());
    fields.list("required_scopes", shared.required_scopes.iter().flatten());
    fields.option("scopes", &shared.scopes.as_ref().map(|scopes| quote!(&[#(#scopes),*])));
    fields.option("category", &shared.category.map(|word| variant("Category", word)));
    fields.option("destructive", &shared.destructive);
    fields.option("idempotent", &shared.idempotent);
    fields.option("open_world", &shared.open_world);
    fields.option("timeout_ms", &shared.timeout_ms);
    fields.option("retries", &shared.retries);
    fields.flag("approval", shared.approval == Some(true));
    fields.flag("closed", shared.closed == Some(true));
    fields.option("msg_type", &shared.msg_type);
    fields.option("target", &shared.target.map(|word| variant("Target", word)));
    fields.list("routing", shared.routing_params());
    fields.list("allow", shared.allow.iter().map(|allow| allow.rule.id()));
    fields.list("params", action.params.iter().map(param));
    fields.list("returns", action.returns.iter().map(|returns| field(returns, Fields::default())));
    fields.option("entry", &entry);
    let marker = entry.is_none().then(|| {
        fields.set("item_path", quote!(::core::any::type_name::<__CrewmasterHere>));
        quote!(
            enum __CrewmasterHere {}
        )
    });

    let Fields(fields) = fields;
    let [bundle, version] =
        ["CARGO_PKG_NAME", "CARGO_PKG_VERSION"].map(|key| std::env::var(key).unwrap_or_default());
    let here = Span::call_site().located_at(action.span);
    let base = quote_spanned!(here=> __cm::Descriptor::here(#bundle, #version, __cm::module_path!(), #name));
    quote! {
        #marker
        use #krate::__private as __cm;
        static __CREWMASTER: __cm::Descriptor = __cm::Descriptor { #fields ..#base };
        __cm::submit!(__CREWMASTER);
    }
}

/// The `Field` for a parameter. Unless its type is plain data, it gets a `reader`, through which
/// the runtime asks the type about serde's aliases.
fn param(param: &Field) -> TokenStream {
    let mut fields = Fields::default();
    if let Shape::Rust(ty) = &param.shape
        && !is_plain_data(ty)
    {
        let ty = without_references(&with_lifetimes(ty, "'static"));
        fields.set("reader", quote!(__cm::Some(|| __cm::Readable::<#ty>::NEW.reader())));
    }
    fields.option("nullable", &param.nullable);
    field(param, fields)
}

/// The `Field` for a parameter or a result, with the `fields` that are already set.
fn field(field: &Field, mut fields: Fields) -> TokenStream {
    let json = |json: &Option<Json>| {
        json.as_ref().map(|Json { expr, literal }| {
            match literal.as_ref().map(ToString::to_string) {
                Some(text) => quote!(__cm::Json::Text(#text)),
                None => quote!(__cm::Json::Computed(|| __cm::to_value(&(#expr)))),
            }
        })
    };
    let base = match (&field.shape, &field.name) {
        (Shape::Rust(ty), Some(name)) => {
            let (ty, docs) = (with_lifetimes(ty, "'static"), &field.docs);
            quote!(__cm::typed::<#ty>(#name, &[#(#docs),*]))
        }
        (shape, name) => {
            fields.set("shape", self::shape(shape));
            fields.option("name", name);
            fields.list("docs", &field.docs);
            quote!(__cm::Field::UNSET)
        }
    };
    fields.option("description", &field.description);
    fields.option("required", &field.required);
    fields.option("default", &json(&field.default));
    fields.option("min", &json(&field.min));
    fields.option("max", &json(&field.max));
    fields.option("values", &json(&field.values));
    fields.list("aliases", &field.aliases);
    fields.option("format", &field.format);
    fields.option("pattern", &field.pattern);
    fields.flag("hidden", field.hidden);
    fields.flag("compressed", field.compressed);
    fields.list("allow", field.allow.iter().map(|allow| allow.rule.id()));

    let (Fields(fields), conditions) = (fields, &field.conditions);
    let whole = if fields.is_empty() { base } else { quote!(__cm::Field { #fields ..#base }) };
    quote!(#(#[cfg(#conditions)])* #whole)
}

fn shape(shape: &Shape) -> TokenStream {
    match shape {
        Shape::Rust(ty) => {
            let ty = with_lifetimes(ty, "'static");
            quote!(__cm::Shape::Rust(__cm::schema_of::<#ty>))
        }
        Shape::JsonType(name) => quote!(__cm::Shape::JsonType(#name)),
        Shape::Schema(text) => quote!(__cm::Shape::Schema(#text)),
        Shape::Unstated => quote!(__cm::Shape::Unstated),
    }
}

/// Builds the fields of a struct literal, leaving out those that are unset.
#[derive(Default)]
struct Fields(TokenStream);

impl Fields {
    fn set(&mut self, name: &str, value: TokenStream) {
        let name = Ident::new(name, Span::call_site());
        self.0.extend(quote!(#name: #value,));
    }

    fn flag(&mut self, name: &str, is_set: bool) {
        if is_set {
            self.set(name, quote!(true));
        }
    }

    fn option(&mut self, name: &str, value: &Option<impl ToTokens>) {
        if let Some(value) = value {
            self.set(name, quote!(__cm::Some(#value)));
        }
    }

    fn list(&mut self, name: &str, items: impl IntoIterator<Item = impl ToTokens>) {
        let items: Vec<_> = items.into_iter().collect();
        if !items.is_empty() {
            self.set(name, quote!(&[#(#items),*]));
        }
    }
}

/// `ty` with each `&T` replaced by `Box<T>`, which reads the same JSON and can be deserialized.
fn without_references(ty: &Type) -> Type {
    struct Own;
    impl VisitMut for Own {
        fn visit_type_mut(&mut self, ty: &mut Type) {
            visit_mut::visit_type_mut(self, ty);
            if let Type::Reference(syn::TypeReference { elem, .. }) = ty {
                *ty = parse_quote!(__cm::Box<#elem>);
            }
        }
    }
    let mut ty = ty.clone();
    Own.visit_type_mut(&mut ty);
    ty
}

/// `ty` with every lifetime replaced by `name`. A static cannot name the function's lifetimes, and
/// a schema does not depend on them.
pub fn with_lifetimes(ty: &Type, name: &'static str) -> Type {
    struct Erase(&'static str);
    impl VisitMut for Erase {
        fn visit_lifetime_mut(&mut self, lifetime: &mut Lifetime) {
            *lifetime = Lifetime::new(self.0, Span::call_site());
        }
    }
    let mut ty = ty.clone();
    Erase(name).visit_type_mut(&mut ty);
    ty
}
