//! How a Rust type looks in JSON, by serde's rules, and how strum names its variants.

use super::{Place, Program, TypeId};
use crate::ir::{Field, Options, Type, TypeShape, Variant};
use crate::source::Span;

/// Flattened structs may hold each other, in source that does not compile.
const DEEPEST: usize = 16;

/// The JSON that a type accepts.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct WireType {
    /// A JSON Schema type; `None` if it takes anything, or if we cannot tell.
    pub json: Option<&'static str>,
    /// The only strings that it takes, or that its items take.
    pub values: Option<Vec<String>>,
    pub is_optional: bool,
}

#[derive(Clone)]
pub struct WireField<'a> {
    pub field: &'a Field,
    pub name: String,
    pub aliases: Vec<String>,
    pub ty: WireType,
    pub at: Span,
}

/// The keys that deserializing a type reads.
#[derive(Default)]
pub struct Decoded<'a> {
    pub fields: Vec<WireField<'a>>,
    /// Why it may read others too.
    pub open: Option<String>,
}

impl<'a> Program<'a> {
    pub fn wire_type(&self, ty: &'a Type, place: Place) -> WireType {
        self.wire_type_within(ty, place, DEEPEST)
    }

    pub fn wire_type_of(&self, id: TypeId) -> WireType {
        self.own_wire_type(id, DEEPEST)
    }

    fn own_wire_type(&self, id: TypeId, fuel: usize) -> WireType {
        let info = self.ty(id);
        let is_derived = (info.derives("Deserialize") || info.derives("JsonSchema"))
            && !is_converted(&info.ir.options);
        match &info.ir.shape {
            TypeShape::Struct(fields) if is_derived => match &fields[..] {
                [only] if only.is_positional() || info.ir.options.has("serde.transparent") => {
                    self.wire_type_within(&only.ty, info.place, fuel)
                }
                _ if fields.iter().any(Field::is_positional) => plain("array"),
                _ => plain("object"),
            },
            TypeShape::Enum(variants)
                if is_derived && is_plain_enum(&info.ir.options, variants) =>
            {
                let takes_any = variants.iter().any(|variant| variant.options.has("serde.other"));
                let names =
                    variants.iter().flat_map(|variant| serde_names(&info.ir.options, variant));
                WireType { values: (!takes_any).then(|| names.collect()), ..plain("string") }
            }
            _ => WireType::default(),
        }
    }

    fn wire_type_within(&self, ty: &'a Type, place: Place, fuel: usize) -> WireType {
        let Some(fuel) = fuel.checked_sub(1) else { return WireType::default() };
        let (ty, place) = self.unalias(ty, place);
        let inner = || {
            ty.arguments
                .first()
                .map(|inner| self.wire_type_within(inner, place, fuel))
                .unwrap_or_default()
        };
        if let Some(id) = self.named_type(ty, place) {
            return self.own_wire_type(id, fuel);
        }
        match ty.last() {
            "Option" => WireType { is_optional: true, ..inner() },
            "Box" | "Arc" | "Rc" | "Cow" => inner(),
            "String" | "str" | "char" | "PathBuf" | "Path" | "Uuid" | "Url" | "DateTime"
            | "NaiveDate" => plain("string"),
            "bool" => plain("boolean"),
            "f32" | "f64" => plain("number"),
            "i8" | "i16" | "i32" | "i64" | "i128" | "isize" | "u8" | "u16" | "u32" | "u64"
            | "u128" | "usize" => plain("integer"),
            "Vec" | "VecDeque" | "HashSet" | "BTreeSet" | "[]" => {
                WireType { values: inner().values, ..plain("array") }
            }
            "HashMap" | "BTreeMap" | "IndexMap" | "Map" => plain("object"),
            _ => WireType::default(),
        }
    }

    /// The keys of a struct, or of one variant of an enum, or else of all its variants.
    pub fn decode(&self, id: TypeId, variant: Option<usize>) -> Decoded<'a> {
        let mut decoded = Decoded::default();
        self.decode_into(&mut decoded, id, variant, false, DEEPEST);
        decoded
    }

    fn decode_into(
        &self,
        decoded: &mut Decoded<'a>,
        id: TypeId,
        chosen: Option<usize>,
        is_optional: bool,
        fuel: usize,
    ) {
        let info = self.ty(id);
        let options = &info.ir.options;
        let is_derived = info.derives("Deserialize") || info.derives("JsonSchema");
        if !is_derived || is_converted(options) || fuel == 0 {
            decoded.open =
                Some(format!("`{}` is not read by a plain derive of `Deserialize`", info.ir.name));
            return;
        }
        let is_optional = is_optional || options.has("serde.default");
        let groups: Vec<(&'a [Field], Option<&str>, bool)> = match &info.ir.shape {
            TypeShape::Struct(fields) => {
                vec![(fields, options.get("serde.rename_all"), is_optional)]
            }
            TypeShape::Enum(variants) => {
                let wanted = variants
                    .iter()
                    .enumerate()
                    .filter(|(index, _)| chosen.is_none_or(|chosen| chosen == *index));
                let style = |variant: &'a Variant| {
                    variant
                        .options
                        .get("serde.rename_all")
                        .or(options.get("serde.rename_all_fields"))
                };
                wanted
                    .map(|(_, variant)| {
                        (&variant.fields[..], style(variant), is_optional || chosen.is_none())
                    })
                    .collect()
            }
            _ => Vec::new(),
        };
        for (fields, style, is_optional) in groups {
            for field in fields.iter().filter(|field| {
                !field.options.has("serde.skip") && !field.options.has("serde.skip_deserializing")
            }) {
                let mut ty = self.wire_type(&field.ty, info.place);
                ty.is_optional |= is_optional || field.options.has("serde.default");
                if field.options.has("serde.flatten")
                    || field.is_positional()
                    || options.has("serde.transparent")
                {
                    let (inner, place) = self.unwrapped(&field.ty, info.place);
                    match self.named_type(inner, place) {
                        Some(inner) => {
                            self.decode_tag(decoded, inner, field, ty.is_optional);
                            self.decode_into(decoded, inner, None, ty.is_optional, fuel - 1)
                        }
                        // A variant that holds raw JSON is read further in its arm.
                        None if chosen.is_some()
                            && field.is_positional()
                            && inner.last() == "Value" => {}
                        None => {
                            decoded.open = Some(format!(
                                "`{}` holds a `{}`, whose keys are not in this source",
                                info.ir.name,
                                inner.last()
                            ))
                        }
                    }
                    continue;
                }
                if field.options.has("serde.with") || field.options.has("serde.deserialize_with") {
                    ty = WireType { is_optional: ty.is_optional, ..WireType::default() };
                }
                let name = field
                    .options
                    .get("serde.rename")
                    .map_or_else(|| restyle(&field.name, style), str::to_owned);
                let aliases = field.options.all("serde.alias").map(str::to_owned).collect();
                decoded.fields.push(WireField { field, name, aliases, ty, at: field.at });
            }
        }
    }

    /// An enum that lies flat in another type adds the key that picks its variant.
    fn decode_tag(
        &self,
        decoded: &mut Decoded<'a>,
        id: TypeId,
        field: &'a Field,
        is_optional: bool,
    ) {
        let info = self.ty(id);
        let options = &info.ir.options;
        match options.get("serde.tag") {
            _ if info.variants().is_empty() || options.has("serde.untagged") => {}
            Some(tag) if !options.has("serde.content") => {
                let variants = info.variants();
                let takes_any = variants.iter().any(|variant| {
                    variant.options.has("serde.other") || variant.options.has("serde.untagged")
                });
                let names = variants.iter().flat_map(|variant| serde_names(options, variant));
                let ty = WireType {
                    values: (!takes_any).then(|| names.collect()),
                    is_optional,
                    ..plain("string")
                };
                decoded.fields.push(WireField {
                    field,
                    name: tag.to_owned(),
                    aliases: Vec::new(),
                    ty,
                    at: field.at,
                });
            }
            _ => {
                decoded.open = Some(format!(
                    "it holds the enum `{}`, whose fields lie one level down",
                    info.ir.name
                ))
            }
        }
    }

    /// The strings that select a variant, by strum's derive or else by serde's.
    pub fn variant_names(&self, id: TypeId, index: usize) -> Vec<String> {
        let info = self.ty(id);
        let (options, variant) = (&info.ir.options, &info.variants()[index]);
        if info.derives("EnumString") {
            strum_names(options, variant)
        } else if info.derives("Deserialize")
            && !options.has("serde.untagged")
            && !is_converted(options)
        {
            serde_names(options, variant)
        } else {
            Vec::new()
        }
    }
}

fn plain(json: &'static str) -> WireType {
    WireType { json: Some(json), ..WireType::default() }
}

fn is_converted(options: &Options) -> bool {
    options.has("serde.from") || options.has("serde.try_from")
}

fn is_plain_enum(options: &Options, variants: &[Variant]) -> bool {
    !options.has("serde.tag")
        && !options.has("serde.untagged")
        && variants.iter().all(|variant| variant.fields.is_empty())
}

fn serde_names(options: &Options, variant: &Variant) -> Vec<String> {
    if ["serde.skip", "serde.skip_deserializing", "serde.other", "serde.untagged"]
        .iter()
        .any(|key| variant.options.has(key))
    {
        return Vec::new();
    }
    // Unlike strum, serde starts a word at every capital: `HTTPGet` is `h_t_t_p_get`.
    let name = match options.get("serde.rename_all") {
        None | Some("PascalCase") => variant.name.clone(),
        Some("lowercase") => variant.name.to_lowercase(),
        Some("UPPERCASE") => variant.name.to_uppercase(),
        style => restyle(&snake_case(&variant.name, |_, _| true), style),
    };
    let name = variant.options.get("serde.rename").map_or(name, str::to_owned);
    [name].into_iter().chain(variant.options.all("serde.alias").map(str::to_owned)).collect()
}

fn strum_names(options: &Options, variant: &Variant) -> Vec<String> {
    let written: Vec<_> = variant
        .options
        .all("strum.serialize")
        .chain(variant.options.all("strum.to_string"))
        .map(str::to_owned)
        .collect();
    if variant.options.has("strum.disabled") || variant.options.has("strum.default") {
        return Vec::new();
    } else if !written.is_empty() {
        return written;
    }
    let starts_word = |before: char, after: Option<char>| {
        !before.is_uppercase() || after.is_some_and(char::is_lowercase)
    };
    vec![match options.get("strum.serialize_all") {
        None => variant.name.clone(),
        Some("lowercase") => variant.name.to_lowercase(),
        Some("UPPERCASE") => variant.name.to_uppercase(),
        style => restyle(&snake_case(&variant.name, starts_word), style),
    }]
}

fn snake_case(pascal: &str, starts_word: impl Fn(char, Option<char>) -> bool) -> String {
    let letters: Vec<char> = pascal.chars().collect();
    let mut snake = String::new();
    for (index, letter) in letters.iter().enumerate() {
        if index > 0
            && letter.is_uppercase()
            && starts_word(letters[index - 1], letters.get(index + 1).copied())
        {
            snake.push('_');
        }
        snake.extend(letter.to_lowercase());
    }
    snake
}

fn restyle(snake: &str, style: Option<&str>) -> String {
    let capitalized = |word: &str| {
        word.chars()
            .take(1)
            .flat_map(char::to_uppercase)
            .chain(word.chars().skip(1))
            .collect::<String>()
    };
    let mut words = snake.split('_').filter(|word| !word.is_empty());
    match style {
        Some("camelCase" | "mixed_case") => {
            words.next().unwrap_or_default().to_owned()
                + &words.map(capitalized).collect::<String>()
        }
        Some("PascalCase") => words.map(capitalized).collect(),
        Some("kebab-case" | "kebab_case") => snake.replace('_', "-"),
        Some("UPPERCASE" | "SCREAMING_SNAKE_CASE" | "shouty_snake_case") => snake.to_uppercase(),
        Some("SCREAMING-KEBAB-CASE") => snake.replace('_', "-").to_uppercase(),
        _ => snake.to_owned(),
    }
}
