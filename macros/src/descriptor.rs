//! The static description of an action, as tokens. Keys that are unset cost no tokens.

use crewmaster_syntax::{Action, Field, Json, Rule, Shape};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::visit_mut::VisitMut;
use syn::{Lifetime, Type};

/// The path of the support module.
pub fn private(action: &Action) -> TokenStream {
    match &action.shared.krate {
        Some(path) => quote!(#path::__private),
        None => quote!(::crewmaster::__private),
    }
}

/// A tool's descriptor has an `entry`, by which a registry calls it.
pub fn register(action: &Action, entry: Option<TokenStream>) -> TokenStream {
    let Action { name, shared, .. } = action;
    let private = private(action);
    let field = |field| self::field(field, &private);
    let variant = |ty: &str, word: &str| {
        let name = format!("{}{}", word[..1].to_uppercase(), &word[1..]);
        let (ty, name) = (Ident::new(ty, Span::call_site()), Ident::new(&name, Span::call_site()));
        quote!(#private::#ty::#name)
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
    fields.list("allow", shared.allow.iter().copied().map(Rule::id));
    fields.list("params", action.params.iter().map(field));
    fields.list("returns", action.returns.iter().map(field));
    fields.option("entry", &entry);
    let marker = entry.is_none().then(|| {
        fields.set("item_path", quote!(::core::any::type_name::<__CrewmasterHere>));
        quote!(
            enum __CrewmasterHere {}
        )
    });

    let Fields(fields) = fields;
    let line = quote_spanned!(action.span=> line!());
    quote! {
        const _: () = {
            #marker
            #private::submit!(#private::Descriptor {
                bundle: ::core::env!("CARGO_PKG_NAME"),
                version: ::core::env!("CARGO_PKG_VERSION"),
                module: ::core::module_path!(),
                file: ::core::file!(),
                line: ::core::#line,
                name: #name,
                #fields
                ..#private::Descriptor::UNSET
            });
        };
    }
}

fn field(field: &Field, private: &TokenStream) -> TokenStream {
    let json = |json: &Option<Json>| {
        json.as_ref().map(|Json { expr, literal }| {
            match literal.as_ref().map(ToString::to_string) {
                Some(text) => quote!(#private::Json::Text(#text)),
                None => quote!(#private::Json::Computed(|| #private::to_value(&(#expr)))),
            }
        })
    };
    let shape = match &field.shape {
        Shape::Rust(ty) => {
            let ty = with_lifetimes(ty, "'static");
            quote!(Rust(#private::schema_of::<#ty>))
        }
        Shape::JsonType(name) => quote!(JsonType(#name)),
        Shape::Schema(text) => quote!(Schema(#text)),
        Shape::Unstated => quote!(Unstated),
    };
    let mut fields = Fields::default();
    fields.option("name", &field.name);
    fields.option("description", &field.description);
    fields.list("docs", &field.docs);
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
    fields.list("allow", field.allow.iter().copied().map(Rule::id));

    let (Fields(fields), conditions) = (fields, &field.conditions);
    quote! {
        #(#[cfg(#conditions)])*
        #private::Field { shape: #private::Shape::#shape, #fields ..#private::Field::UNSET }
    }
}

/// The fields of a struct literal.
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
            self.set(name, quote!(::core::option::Option::Some(#value)));
        }
    }

    fn list(&mut self, name: &str, items: impl IntoIterator<Item = impl ToTokens>) {
        let items: Vec<_> = items.into_iter().collect();
        if !items.is_empty() {
            self.set(name, quote!(&[#(#items),*]));
        }
    }
}

/// A static cannot name the function's lifetimes, and a schema does not depend on them.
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
