//! Parses `#[capabilities]` and `#[dispatch]`, which set defaults for the actions inside them.

use proc_macro2::TokenStream;
use syn::parse::Parser;
use syn::punctuated::Punctuated;
use syn::{GenericParam, Generics, Ident, Token};

use crate::keys::Keys;
use crate::{Errors, Marker, Shared, Text, check};

/// Everything that an action inherits from the items around it.
#[derive(Clone, Default)]
pub struct Defaults {
    pub shared: Shared,
    /// The summary of the namespace.
    pub summary: Option<Text>,
    /// Type and const parameters in scope, which a link-time descriptor cannot name.
    pub generics: Vec<Ident>,
    /// Whether there is a `#[capabilities]` or `#[dispatch]` around the action.
    pub in_block: bool,
}

impl Defaults {
    /// The defaults inside `#[capabilities(arguments)]`.
    pub fn capabilities(&self, arguments: TokenStream, errors: &mut Errors) -> Defaults {
        let mut keys = Keys::of(arguments, errors);
        let summary = keys.text("summary");
        let shared = Shared::take(&mut keys);
        check::namespace(&shared, errors);
        let inner = self.clone().with_markers(&keys).enter(shared, summary);
        keys.finish(errors);
        inner
    }

    /// The defaults that enclosing blocks have appended, as markers, to these attribute arguments.
    pub fn handed_to(arguments: TokenStream) -> Defaults {
        Defaults::default().with_markers(&Keys::of(arguments, &mut Errors::default()))
    }

    /// The type of the enclosing impl block, if `#[capabilities]` has appended it to these
    /// arguments.
    pub fn owner(arguments: TokenStream) -> Option<syn::Type> {
        let keys = Keys::of(arguments, &mut Errors::default());
        syn::parse2(keys.markers(Marker::Owner).next()?).ok()
    }

    pub fn with_generics(mut self, generics: &Generics) -> Defaults {
        self.generics.extend(generics.params.iter().filter_map(|param| match param {
            GenericParam::Type(param) => Some(param.ident.clone()),
            GenericParam::Const(param) => Some(param.ident.clone()),
            GenericParam::Lifetime(_) => None,
        }));
        self
    }

    /// Applies the markers that enclosing blocks have appended to `keys`.
    pub(crate) fn with_markers(mut self, keys: &Keys) -> Defaults {
        for block in keys.markers(Marker::Block) {
            // The block's own macro reports its errors, so they are dropped here.
            let mut keys = Keys::of(block, &mut Errors::default());
            self = self.enter(Shared::take(&mut keys), keys.text("summary"));
        }
        for generics in keys.markers(Marker::Generics) {
            let names = Punctuated::<Ident, Token![,]>::parse_terminated.parse2(generics);
            self.generics.extend(names.unwrap_or_default());
        }
        self
    }

    /// The defaults inside a block that sets `shared` and `summary`. A summary is inherited only
    /// within the same namespace.
    pub(crate) fn enter(self, shared: Shared, summary: Option<Text>) -> Defaults {
        let namespace = |shared: &Shared| shared.namespace.as_ref().map(Text::spelling);
        let same_namespace =
            shared.namespace.is_none() || namespace(&shared) == namespace(&self.shared);
        Defaults {
            summary: summary.or(self.summary.filter(|_| same_namespace)),
            shared: shared.or(self.shared),
            generics: self.generics,
            in_block: true,
        }
    }
}

/// A parsed `#[dispatch(..)]`.
pub struct Dispatch {
    pub ignore: Vec<Text>,
    pub envelope: Vec<Text>,
    /// The `msg_type` written on this attribute, as opposed to an inherited one.
    pub msg_type: Option<Text>,
    pub defaults: Defaults,
}

impl Dispatch {
    pub fn parse(arguments: TokenStream, outer: &Defaults, errors: &mut Errors) -> Dispatch {
        let mut keys = Keys::of(arguments, errors);
        let shared = Shared::take(&mut keys);
        check::namespace(&shared, errors);
        let dispatch = Dispatch {
            ignore: keys.list("ignore", Text::parse).unwrap_or_default(),
            envelope: keys.list("envelope", Text::parse).unwrap_or_default(),
            msg_type: shared.msg_type.clone(),
            defaults: outer.clone().with_markers(&keys).enter(shared, None),
        };
        keys.finish(errors);
        dispatch
    }
}
