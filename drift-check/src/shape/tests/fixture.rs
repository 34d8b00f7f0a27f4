//! Types that are both compiled with the real derives and read as source.
//!
//! A field whose JSON cannot be known has `custom` in its key, and takes only the text `7`.

#![allow(dead_code, non_camel_case_types, clippy::upper_case_acronyms)]

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap as Table};
use std::marker::PhantomData;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

#[derive(Deserialize, Serialize, JsonSchema)]
pub struct Plain {
    /// The first line.
    ///
    /// And a second.
    text: String,
    r#type: bool,
    small: u8,
    signed: i16,
    ratio: f64,
    maybe: Option<String>,
    boxed: Box<Option<bool>>,
    aliased: Maybe<bool>,
    list: Vec<Option<u8>>,
    table: Table<String, bool>,
    anything: Json,
    borrowed: Cow<'static, str>,
    #[cfg(any())]
    absent: bool,
}

type Maybe<T> = Option<T>;

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields, crate = "serde")]
pub struct Renamed {
    two_words: bool,
    x86_64: bool,
    _leading: bool,
    #[serde(rename = "as_written", alias = "other", alias = "another")]
    renamed: String,
    #[serde(rename(serialize = "out", deserialize = "in"))]
    both_ways: bool,
    #[serde(rename(serialize = "only_out"))]
    one_way: bool,
    #[cfg_attr(all(), serde(rename = "conditional"))]
    under_cfg_attr: bool,
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(rename_all(serialize = "SCREAMING-KEBAB-CASE", deserialize = "PascalCase"))]
pub struct TwoStyles {
    two_words: bool,
}

#[derive(Deserialize, Serialize, JsonSchema)]
pub struct Omitted {
    #[serde(default)]
    count: u8,
    #[serde(default = "ten")]
    limit: u8,
    #[serde(default = "Omitted::name")]
    name: String,
    #[serde(default)]
    style: Style,
    #[serde(default = "arm")]
    other_style: Style,
    #[serde(skip)]
    skipped: bool,
    #[serde(skip_deserializing)]
    only_written: bool,
    #[serde(skip_serializing)]
    only_read: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    sparse: Option<bool>,
}

const TEN: u8 = 10;

fn ten() -> u8 {
    TEN
}

fn arm() -> Style {
    Style::Arm64
}

impl Omitted {
    fn name() -> String {
        "anonymous".to_owned()
    }
}

#[derive(Default, Deserialize, Serialize, JsonSchema)]
#[serde(default)]
pub struct AllDefault {
    flag: bool,
    text: String,
}

#[derive(Default, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Style {
    #[default]
    X86_64,
    Arm64,
    HTTPGet,
    #[serde(skip)]
    Hidden,
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case", rename_all_fields = "kebab-case")]
pub enum External {
    HTTPGet,
    #[serde(rename = "written", alias = "also")]
    Renamed,
    Newtype(u8),
    Pair(bool, bool),
    Fields {
        two_words: bool,
    },
    #[serde(rename_all = "UPPERCASE", alias = "loud")]
    OwnStyle {
        two_words: bool,
    },
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(tag = "op", rename_all = "lowercase")]
pub enum Internal {
    Unit,
    Fields { two_words: bool },
    Wraps(AllDefault),
    Map(BTreeMap<String, bool>),
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(tag = "t", content = "c")]
pub enum Adjacent {
    Unit,
    Newtype(u8),
    Maybe(Option<bool>),
    Fields { flag: bool },
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(untagged)]
pub enum Untagged {
    Flag(bool),
    Many(Vec<String>),
    Fields { name: String },
    Nothing,
}

#[derive(Deserialize, Serialize)]
#[serde(tag = "op")]
pub enum WithOther {
    Known,
    #[serde(other)]
    Rest,
}

#[derive(Deserialize, Serialize)]
#[serde(tag = "op")]
pub enum WithFallback {
    Known {
        flag: bool,
    },
    #[serde(untagged)]
    Fallback {
        name: String,
    },
}

#[derive(Deserialize, Serialize, JsonSchema)]
pub struct Flat {
    own: bool,
    #[serde(flatten)]
    inner: TwoStyles,
    #[serde(flatten)]
    others: BTreeMap<String, String>,
}

#[derive(Deserialize, Serialize, JsonSchema)]
pub struct Wrappers {
    id: Id,
    newtype: Url,
    maybe: Transparent,
    page: Page<Style>,
    default_page: Page,
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(transparent)]
pub struct Id {
    #[serde(skip)]
    marker: PhantomData<String>,
    value: u8,
}

/// Named like a type that is a string.
#[derive(Deserialize, Serialize, JsonSchema)]
pub struct Url(bool);

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(transparent)]
pub struct Transparent(Option<u8>);

#[derive(Deserialize, Serialize, JsonSchema)]
pub struct Page<T = bool> {
    items: Vec<T>,
}

#[derive(Deserialize, Serialize)]
#[serde(tag = "kind", rename = "stamp")]
pub struct TaggedStruct {
    flag: bool,
}

#[derive(Deserialize, Serialize)]
pub struct Converted {
    through: Through,
    #[serde(deserialize_with = "seven")]
    custom: Option<u8>,
    #[serde(default, deserialize_with = "seven")]
    custom_with_default: Option<u8>,
    custom_newtype: Seven,
}

#[derive(Deserialize, Serialize)]
pub struct Seven(#[serde(deserialize_with = "seven")] Option<u8>);

fn seven<'de, D: serde::Deserializer<'de>>(input: D) -> Result<Option<u8>, D::Error> {
    String::deserialize(input)?.parse().map(Some).map_err(serde::de::Error::custom)
}

#[derive(Clone, Deserialize, Serialize)]
#[serde(from = "Option<String>", into = "bool")]
pub struct Through {
    length: usize,
}

impl From<Option<String>> for Through {
    fn from(text: Option<String>) -> Through {
        Through { length: text.unwrap_or_default().len() }
    }
}

impl From<Through> for bool {
    fn from(through: Through) -> bool {
        through.length > 0
    }
}

#[derive(Deserialize, JsonSchema)]
#[schemars(rename_all = "UPPERCASE")]
#[serde(rename_all = "camelCase")]
pub struct Overridden {
    /// For programmers.
    #[schemars(description = "For models.", range(min = 1, max = 50))]
    page_size: u32,
    #[schemars(length(min = 1, max = 8), rename = "label")]
    name: String,
    #[schemars(range(min = -0.5))]
    ratio: Option<f32>,
    #[schemars(skip)]
    hidden: bool,
    #[schemars(with = "Vec<String>")]
    stands_in: bool,
    #[schemars(required)]
    needed: Option<bool>,
}
