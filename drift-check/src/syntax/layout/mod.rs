//! Reads serde's attributes with serde_derive's own parser, so that the two cannot disagree.

mod input;
mod schemars;

use crewmaster_syntax::Attr;
use serde_derive_internals::attr::{self, Identifier, TagType};
use serde_derive_internals::name::{MultiName, Name};
use serde_derive_internals::{Ctxt, Derive, ast};
use syn::{Attribute, Ident};

use self::input::Input;
use super::Lower;
use super::item::{cfg, non_doc_attrs};
use super::type_def::{last_name, live_fields};
use crate::cfg::Cfg;
use crate::ir::{
    Body, Codec, Container, FieldLayout, Layout, Notes, Omission, Side, Style, Tagging,
    VariantLayout,
};

/// A struct or enum as it is written.
pub(super) struct Definition<'s> {
    pub ident: &'s Ident,
    pub attrs: &'s [Attribute],
    pub data: Data<'s>,
}

pub(super) enum Data<'s> {
    Struct(&'s syn::Fields),
    Enum(Vec<&'s syn::Variant>),
}

impl Lower<'_> {
    /// The JSON layout that one derive gives a type. `None` if the type lacks that derive, or if
    /// its attributes make the layout uncertain.
    pub(super) fn layout(
        &self,
        definition: &Definition,
        derives: &[(syn::Path, &Attr)],
        side: Side,
    ) -> Option<Layout> {
        for (path, attr) in derives {
            match (side, last_name(path).as_str()) {
                (Side::Read, "DeserializeFromStr") | (Side::Write, "SerializeDisplay") => {
                    return Some(Layout::Text);
                }
                (Side::Read, "Deserialize_repr")
                | (Side::Write, "Serialize_repr")
                | (Side::Schema, "JsonSchema_repr") => return Some(Layout::Integer),
                (Side::Read, "Deserialize") | (Side::Write, "Serialize") if !is_serdes(path) => {}
                (Side::Read, "Deserialize")
                | (Side::Write, "Serialize")
                | (Side::Schema, "JsonSchema") => {
                    let input = Input::new(definition, side, Cfg::parse(attr.conditions.clone()));
                    return self.derived_layout(definition, &input.build()?, derives, side);
                }
                _ => {}
            }
        }
        None
    }

    fn derived_layout(
        &self,
        definition: &Definition,
        input: &syn::DeriveInput,
        derives: &[(syn::Path, &Attr)],
        side: Side,
    ) -> Option<Layout> {
        let errors = Ctxt::new();
        let derive = if side == Side::Write { Derive::Serialize } else { Derive::Deserialize };
        let private = Ident::new("__private", proc_macro2::Span::call_site());
        let parsed = ast::Container::from_ast(&errors, input, derive, &private);
        errors.check().ok()?;
        let parsed = parsed?;
        let derives_default = derives.iter().any(|(path, _)| last_name(path) == "Default");
        Reader { lower: self, side, attrs: &parsed.attrs, derives_default }
            .layout(definition, &parsed.data)
    }
}

/// Whether a `Serialize` or `Deserialize` derive is serde's. rkyv and others have derives of the
/// same names.
fn is_serdes(derive: &syn::Path) -> bool {
    derive.segments.len() == 1
        || derive.segments.iter().any(|segment| segment.ident.to_string().starts_with("serde"))
}

/// Turns what serde_derive parsed into the layout of one side.
struct Reader<'r, 'l> {
    lower: &'r Lower<'l>,
    side: Side,
    attrs: &'r attr::Container,
    derives_default: bool,
}

impl Reader<'_, '_> {
    fn layout(&self, definition: &Definition, data: &ast::Data) -> Option<Layout> {
        // A `remote` derive generates functions for hand-written code to call, and no impl, so it
        // does not tell the type's layout.
        if self.attrs.remote().is_some() || !matches!(self.attrs.identifier(), Identifier::No) {
            return None;
        }
        match self.schema_codec(definition.attrs) {
            Codec::Own => {}
            Codec::Like(ty) => return Some(Layout::Like(ty)),
            Codec::Custom => return None,
        }
        let source = self.attrs.type_from().or(self.attrs.type_try_from());
        match (self.side, self.pick(source, self.attrs.type_into())) {
            // Whether schemars follows a conversion depends on its version.
            (Side::Schema, Some(_)) => return None,
            (_, Some(ty)) => return Some(Layout::Like(self.lower.ty(ty))),
            (_, None) => {}
        }
        let container = self.container(definition);
        match (data, &definition.data) {
            (ast::Data::Struct(style, fields), Data::Struct(written)) => {
                Some(Layout::Struct(container, self.body(*style, fields, written)))
            }
            (ast::Data::Enum(variants), Data::Enum(written)) => {
                let pairs = variants.iter().zip(written);
                let variants = pairs.map(|(variant, written)| self.variant(variant, written));
                Some(Layout::Enum(container, variants.collect()))
            }
            _ => None,
        }
    }

    /// Picks the value for this side. The schema side takes `read`, since a schema describes what
    /// is deserialized.
    fn pick<T>(&self, read: T, written: T) -> T {
        if self.side == Side::Write { written } else { read }
    }

    fn container(&self, definition: &Definition) -> Container {
        Container {
            tagging: match self.attrs.tag() {
                TagType::External => Tagging::External,
                TagType::Internal { tag } => Tagging::Internal(tag.clone()),
                TagType::Adjacent { tag, content } => {
                    Tagging::Adjacent(tag.clone(), content.clone())
                }
                TagType::None => Tagging::Untagged,
            },
            name: self.attrs.name().serialize_name().value.clone(),
            denies_unknown_fields: self.pick(self.attrs.deny_unknown_fields(), false),
            description: self.notes(definition.attrs).description,
        }
    }

    fn variant(&self, variant: &ast::Variant, written: &syn::Variant) -> VariantLayout {
        let attrs = &variant.attrs;
        let function = self.pick(attrs.deserialize_with(), attrs.serialize_with());
        VariantLayout {
            names: self.names(attrs.name(), attrs.aliases()),
            is_skipped: self.pick(attrs.skip_deserializing(), attrs.skip_serializing()),
            is_untagged: attrs.untagged() || matches!(self.attrs.tag(), TagType::None),
            is_other: self.side == Side::Read && attrs.other(),

            is_custom: !matches!(self.codec(function, &written.attrs), Codec::Own),
            description: self.notes(&written.attrs).description,
            body: self.body(variant.style, &variant.fields, &written.fields),
        }
    }

    fn body(&self, style: ast::Style, fields: &[ast::Field], written: &syn::Fields) -> Body {
        let style = match (style, fields.iter().position(|field| field.attrs.transparent())) {
            (_, Some(index)) => Style::Transparent(index),
            (ast::Style::Struct, _) => Style::Named,
            (ast::Style::Tuple, _) => Style::Tuple,
            (ast::Style::Newtype, _) => Style::Newtype,
            (ast::Style::Unit, _) => Style::Unit,
        };
        let pairs = fields.iter().zip(live_fields(written));
        let fields = pairs.map(|(field, written)| self.field(&field.attrs, &written.attrs));
        Body { style, fields: fields.collect() }
    }

    fn field(&self, attrs: &attr::Field, written: &[Attribute]) -> FieldLayout {
        let function = self.pick(attrs.deserialize_with(), attrs.serialize_with());
        FieldLayout {
            names: self.names(attrs.name(), attrs.aliases()),
            is_skipped: self.pick(attrs.skip_deserializing(), attrs.skip_serializing()),
            is_flattened: attrs.flatten(),
            is_conditional: !cfg(&non_doc_attrs(written)).is_some_and(|cfg| cfg.is_always()),
            codec: self.codec(function, written),
            omission: self.omission(attrs, written),
            notes: self.notes(written),
        }
    }

    fn names<'n>(
        &self,
        name: &MultiName,
        aliases: impl IntoIterator<Item = &'n Name>,
    ) -> Vec<String> {
        let name = self.pick(name.deserialize_name(), name.serialize_name());
        let aliases =
            aliases.into_iter().filter(|alias| self.side != Side::Write && *alias != name);
        [name.value.clone()].into_iter().chain(aliases.map(|alias| alias.value.clone())).collect()
    }

    fn omission(&self, attrs: &attr::Field, written: &[Attribute]) -> Omission {
        if self.side == Side::Write {
            return match attrs.skip_serializing_if() {
                None => Omission::Unstated,
                Some(test) if is_option_is_none(&test.path) => Omission::IfNone,
                Some(_) => Omission::Other,
            };
        }
        match (attrs.default(), self.attrs.default()) {
            (attr::Default::Default, _) => Omission::TypeDefault,
            (attr::Default::Path(function), _) => {
                Omission::Function(self.lower.qualified_path(function))
            }
            (_, attr::Default::Default) if self.derives_default => Omission::TypeDefault,
            (_, attr::Default::Default | attr::Default::Path(_)) => Omission::Other,
            _ if self.side == Side::Schema && schemars::is_required(written) => Omission::Never,
            _ => Omission::Unstated,
        }
    }

    fn codec(&self, function: Option<&syn::ExprPath>, written: &[Attribute]) -> Codec {
        match (self.side, function) {
            (Side::Schema, _) => self.schema_codec(written),
            (_, Some(_)) => Codec::Custom,
            (_, None) => Codec::Own,
        }
    }

    fn schema_codec(&self, written: &[Attribute]) -> Codec {
        if self.side == Side::Schema { schemars::codec(self.lower, written) } else { Codec::Own }
    }

    fn notes(&self, written: &[Attribute]) -> Notes {
        if self.side == Side::Schema { schemars::notes(written) } else { Notes::default() }
    }
}

fn is_option_is_none(test: &syn::Path) -> bool {
    test.segments.iter().rev().take(2).map(|segment| &segment.ident).eq(["is_none", "Option"])
}
