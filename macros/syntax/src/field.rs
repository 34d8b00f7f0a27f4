//! Parses `#[param]` and `#[returns]`, each of which describes one value of the arguments or the
//! reply.

use proc_macro2::{Span, TokenStream};
use syn::ext::IdentExt;
use syn::parse::{ParseStream, Parser};
use syn::{Expr, GenericArgument, Ident, LitStr, Pat, PatType, PathArguments, Token, Type};

use crate::keys::{Keys, starts_with_key};
use crate::pattern::is_constant;
use crate::{Allow, Attr, Errors, Json, Text, value};

const JSON_TYPES: &[&str] = &["string", "integer", "number", "boolean", "array", "object", "null"];

/// Where a field's schema comes from.
#[derive(Clone)]
pub enum Shape {
    Rust(Box<Type>),
    JsonType(&'static str),
    Schema(Text),
    Unstated,
}

/// One parameter, or one field of the reply.
#[derive(Clone)]
pub struct Field {
    pub span: Span,
    /// The `cfg` predicates that the field depends on.
    pub conditions: Vec<TokenStream>,
    /// `None` for `#[param(..T)]`, and for a `returns` that describes the whole reply.
    pub name: Option<Text>,
    pub shape: Shape,
    pub description: Option<Text>,
    /// The doc comment of the argument that the attribute is on.
    pub docs: Vec<Expr>,
    pub required: Option<bool>,
    pub nullable: Option<bool>,
    pub default: Option<Json>,
    pub min: Option<Json>,
    pub max: Option<Json>,
    pub values: Option<Json>,
    pub aliases: Vec<Text>,
    pub format: Option<Text>,
    pub pattern: Option<Text>,
    pub hidden: bool,
    pub compressed: bool,
    pub allow: Vec<Allow>,
}

/// What an attribute has before its keys: `name: T`, `..T`, a bare type, or nothing.
enum Head {
    Named(Text, Box<Type>),
    /// `..T`, or `..` on an argument.
    Spread(Option<Box<Type>>),
    Type(Box<Type>),
    Absent,
}

impl Field {
    /// Parses a `#[param]` below an `#[action]`.
    pub(crate) fn param(attr: &Attr, errors: &mut Errors) -> Option<Field> {
        let (head, mut keys) = errors.keep(parse(attr, false))?;
        if keys.flag("skip").is_some() {
            errors.at(attr.span(), "`skip` goes on an argument: `#[param(skip)] request_id: u64`");
            return None;
        }
        let flattens = matches!(head, Head::Spread(_));
        let field = Field::with_param_keys(attr, head, keys, flattens, errors);
        let unstated = matches!(field.shape, Shape::Unstated);
        let complaint = match &field.name {
            None if flattens && unstated => "name the struct to flatten: `#[param(..SearchArgs)]`",
            None if !flattens => "this parameter needs a name: `#[param(limit: u32, \"…\")]`",
            Some(_) if unstated && errors.is_empty() => {
                "this parameter needs a type: add `type = \"string\"`, or write `#[param(limit: u32)]`"
            }
            _ => return Some(field),
        };
        errors.at(field.span, complaint);
        None
    }

    /// Parses a `#[param]` on an argument, which supplies the default name and type. Returns `None`
    /// for `#[param(skip)]`.
    pub(crate) fn argument(attr: &Attr, argument: &PatType, errors: &mut Errors) -> Option<Field> {
        let (head, mut keys) = errors.keep(parse(attr, false))?;
        if keys.flag("skip") == Some(true) {
            keys.finish(errors);
            return None;
        }
        let flattens = matches!(head, Head::Spread(_));
        let mut field = Field::with_param_keys(attr, head, keys, flattens, errors);
        match field.shape {
            Shape::Unstated => field.shape = Shape::Rust(argument.ty.clone()),
            Shape::Rust(_) => {}
            _ => field.follow_option(&argument.ty),
        }
        if field.name.is_none() && !flattens {
            let Pat::Ident(binding) = &*argument.pat else {
                errors.on(
                    &argument.pat,
                    "this pattern has no name; add `name = \"…\"` to its `param`",
                );
                return None;
            };
            // A leading underscore only tells rustc that the handler ignores the value.
            let name = binding.ident.unraw().to_string();
            field.name =
                Some(Text::new(name.strip_prefix('_').unwrap_or(&name), binding.ident.span()));
        }
        Some(field)
    }

    /// Makes the field optional if the argument is an `Option`, and nullable if it is a double one.
    /// This is for a hand-written schema, which says neither.
    pub(crate) fn follow_option(&mut self, ty: &Type) {
        let Some(payload) = option_payload(ty) else { return };
        self.required.get_or_insert(false);
        if option_payload(payload).is_some() {
            self.nullable.get_or_insert(true);
        }
    }

    pub(crate) fn returns(attr: &Attr, errors: &mut Errors) -> Option<Field> {
        let (head, mut keys) = errors.keep(parse(attr, true))?;
        let field = Field::with_common_keys(attr, head, &mut keys, errors);
        keys.finish(errors);
        Some(field)
    }

    fn with_param_keys(
        attr: &Attr,
        head: Head,
        mut keys: Keys,
        flattens: bool,
        errors: &mut Errors,
    ) -> Field {
        let mut field = Field::new(attr);
        if let (true, Head::Spread(ty)) = (flattens, &head) {
            field.shape = ty.clone().map_or(Shape::Unstated, Shape::Rust);
        } else {
            field = Field::with_common_keys(attr, head, &mut keys, errors);
            field.nullable = keys.flag("nullable");
            field.default = keys.value("default", Json::parse);
            field.aliases = keys.list("aliases", Text::parse).unwrap_or_default();
        }
        field.hidden = keys.flag("hidden").unwrap_or(false);
        field.allow = keys.list("allow", value::rule).unwrap_or_default();
        keys.finish(errors);
        field
    }

    fn with_common_keys(attr: &Attr, head: Head, keys: &mut Keys, errors: &mut Errors) -> Field {
        let (head_name, rust_type) = match head {
            Head::Named(name, ty) => (Some(name), Some(ty)),
            Head::Type(ty) => (None, Some(ty)),
            Head::Spread(ty) => (None, ty),
            Head::Absent => (None, None),
        };
        let name = keys.text("name");
        if let (Some(_), Some(name)) = (&head_name, &name) {
            errors.on(name, "the name is given twice; remove `name = ..`");
        }
        let json_type = keys.value("type", |word| value::choice(&word, "JSON type", JSON_TYPES));
        let shapes = [
            rust_type.map(Shape::Rust),
            json_type.map(Shape::JsonType),
            keys.value("schema", value::schema).map(Shape::Schema),
        ];
        let mut shapes = shapes.into_iter().flatten();
        let shape = shapes.next().unwrap_or(Shape::Unstated);
        if shapes.next().is_some() {
            errors.at(
                attr.span(),
                "the type is given twice; keep one of a Rust type, `type` and `schema`",
            );
        }
        Field {
            name: head_name.or(name),
            shape,
            description: keys.text_or_positional("description"),
            required: keys.flag("required"),
            min: keys.value("min", Json::parse),
            max: keys.value("max", Json::parse),
            values: keys.value("values", Json::parse),
            format: keys.text("format"),
            pattern: keys.text("pattern"),
            compressed: keys.flag("compressed").unwrap_or(false),
            ..Field::new(attr)
        }
    }

    fn new(attr: &Attr) -> Field {
        Field {
            span: attr.span(),
            conditions: attr.conditions.clone(),
            name: None,
            shape: Shape::Unstated,
            description: None,
            docs: Vec::new(),
            required: None,
            nullable: None,
            default: None,
            min: None,
            max: None,
            values: None,
            aliases: Vec::new(),
            format: None,
            pattern: None,
            hidden: false,
            compressed: false,
            allow: Vec::new(),
        }
    }
}

fn parse(attr: &Attr, allow_bare_type: bool) -> syn::Result<(Head, Keys)> {
    let parser = |input: ParseStream| Ok((head(input, allow_bare_type)?, Keys::parse(input)?));
    parser.parse2(attr.arguments()?)
}

fn head(input: ParseStream, allow_bare_type: bool) -> syn::Result<Head> {
    let at_end = |input: ParseStream| input.is_empty() || input.peek(Token![,]);
    let head = if input.parse::<Option<Token![..]>>()?.is_some() {
        Head::Spread((!at_end(input)).then(|| input.parse()).transpose()?)
    } else if input.peek2(Token![:]) && !input.peek2(Token![::]) {
        let name = match input.parse::<Option<LitStr>>()? {
            Some(quoted) => Text::new(&quoted.value(), quoted.span()),
            None => Text::of(&Ident::parse_any(input)?),
        };
        input.parse::<Token![:]>()?;
        Head::Named(name, input.parse()?)
    } else if allow_bare_type && starts_with_type(input) {
        Head::Type(input.parse()?)
    } else {
        return Ok(Head::Absent);
    };
    match at_end(input) {
        true => Ok(head),
        false => Err(input.error("expected `,` after the type")),
    }
}

/// Whether a `#[returns]` starts with a type, as in `#[returns(Report)]`, and not with a constant
/// or a flag, as in `#[returns(DOC)]` and `#[returns(compressed)]`.
fn starts_with_type(input: ParseStream) -> bool {
    let ahead = input.fork();
    match ahead.parse::<Type>() {
        // An all-caps name is a constant, unless a description follows it. A single capital is a
        // type.
        Ok(Type::Path(ty))
            if is_constant(&ty.path)
                && ty.path.get_ident().is_none_or(|name| name.to_string().len() > 1) =>
        {
            ahead.parse::<Token![,]>().is_ok() && !ahead.is_empty() && !starts_with_key(&ahead)
        }
        Ok(Type::Path(ty)) => {
            let is_flag = ty.path.is_ident("compressed") || ty.path.is_ident("required");
            !is_flag && !ahead.peek(Token![=])
        }
        Ok(Type::Macro(_)) | Err(_) => false,
        Ok(_) => true,
    }
}

/// The last name in a type's path and its first type argument, behind any references.
pub(crate) fn outline(ty: &Type) -> Option<(String, Option<&Type>)> {
    match ty {
        Type::Group(group) => outline(&group.elem),
        Type::Paren(paren) => outline(&paren.elem),
        Type::Reference(reference) => outline(&reference.elem),
        Type::Path(ty) => {
            let last = ty.path.segments.last()?;
            let argument = match &last.arguments {
                PathArguments::AngleBracketed(list) => {
                    list.args.iter().find_map(|argument| match argument {
                        GenericArgument::Type(ty) => Some(ty),
                        _ => None,
                    })
                }
                _ => None,
            };
            Some((last.ident.to_string(), argument))
        }
        _ => None,
    }
}

/// `T`, if the type is written `Option<T>`.
pub fn option_payload(ty: &Type) -> Option<&Type> {
    outline(ty).filter(|(name, _)| name == "Option")?.1
}
