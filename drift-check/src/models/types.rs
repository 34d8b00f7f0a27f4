//! How the types of std and of well-known crates look in JSON.

use std::fmt;

/// A type of JSON Schema other than `null`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum JsonType {
    String,
    Integer,
    Number,
    Boolean,
    Array,
    Object,
}

impl JsonType {
    pub const ALL: [JsonType; 6] =
        [Self::String, Self::Integer, Self::Number, Self::Boolean, Self::Array, Self::Object];

    pub fn name(self) -> &'static str {
        match self {
            Self::String => "string",
            Self::Integer => "integer",
            Self::Number => "number",
            Self::Boolean => "boolean",
            Self::Array => "array",
            Self::Object => "object",
        }
    }

    /// Looks a type up by its name, ignoring case, since Gemini's schemas say `STRING`.
    pub fn from_name(name: &str) -> Option<JsonType> {
        Self::ALL.into_iter().find(|ty| ty.name().eq_ignore_ascii_case(name))
    }
}

impl fmt::Display for JsonType {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// What serde makes of a type from a crate that is not read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ForeignType {
    Boolean,
    Integer {
        is_signed: bool,
        bits: u8,
    },
    /// An integer that is not zero.
    NonZero {
        is_signed: bool,
    },
    Float,
    /// Any string.
    Text,
    /// A string in a format of its own, such as a URL.
    Formatted,
    Null,
    Option,
    /// A wrapper such as `Box<T>`, which has the JSON of `T`.
    Wrapper,
    /// An array whose items have the first type argument.
    List,
    Tuple,
    /// An object whose values have the second type argument.
    Map,
    /// An object with any values.
    JsonObject,
    /// Any JSON.
    Json,
    /// A type whose JSON varies, or depends on features. All we know is that it is not an `Option`.
    Varied,
}

const STD: &[&str] = &["std", "core", "alloc"];

/// The crates that export the types, the types' names, and what they are.
const TYPES: &[(&[&str], &[&str], ForeignType)] = {
    use ForeignType::*;
    &[
        (STD, &["bool", "AtomicBool"], Boolean),
        (STD, &["f32", "f64"], Float),
        (STD, &["String", "str", "PathBuf", "Path"], Text),
        (STD, &["char", "IpAddr", "Ipv4Addr", "Ipv6Addr", "SocketAddr"], Formatted),
        (STD, &["PhantomData"], Null),
        (STD, &["Option"], Option),
        (STD, &["Box", "Rc", "Arc", "Cow", "Cell", "RefCell", "Mutex", "RwLock"], Wrapper),
        (STD, &["Vec", "VecDeque", "LinkedList", "BinaryHeap", "HashSet", "BTreeSet", "[]"], List),
        (STD, &["()"], Tuple),
        (STD, &["HashMap", "BTreeMap"], Map),
        (STD, &["Duration", "SystemTime", "Range", "RangeInclusive", "Result"], Varied),
        (&["serde"], &["IgnoredAny"], Json),
        (&["serde_json"], &["Value", "RawValue"], Json),
        (&["serde_json"], &["Map"], JsonObject),
        (&["serde_json"], &["Number"], Float),
        (&["rmcp"], &["JsonObject"], JsonObject),
        (&["rmcp"], &["Parameters"], Wrapper),
        (&["indexmap"], &["IndexMap"], Map),
        (&["indexmap"], &["IndexSet"], List),
        (&["hashbrown", "ahash", "rustc_hash"], &["HashMap", "AHashMap", "FxHashMap"], Map),
        (&["hashbrown", "ahash", "rustc_hash"], &["HashSet", "AHashSet", "FxHashSet"], List),
        (&["camino"], &["Utf8PathBuf", "Utf8Path"], Text),
        (&["smol_str", "compact_str"], &["SmolStr", "CompactString"], Text),
        (&["url", "reqwest"], &["Url"], Formatted),
        (&["chrono"], &["DateTime", "NaiveDate", "NaiveDateTime", "NaiveTime"], Formatted),
        (&["uuid"], &["Uuid"], Varied),
        (&["rust_decimal", "bigdecimal"], &["Decimal", "BigDecimal"], Varied),
    ]
};

impl ForeignType {
    /// Looks a type up by its full path, or by its bare name if it came from the prelude or a glob
    /// import.
    pub fn at(path: &[String]) -> Option<ForeignType> {
        let (name, modules) = path.split_last()?;
        // Any segment may name the crate, since one crate may re-export another:
        // `rmcp::serde_json::Value`.
        let is_from = |crates: &[&str]| {
            modules.is_empty() || modules.iter().any(|module| crates.contains(&module.as_str()))
        };
        let listed = TYPES
            .iter()
            .find(|(crates, names, _)| names.contains(&name.as_str()) && is_from(crates));
        listed.map(|&(_, _, ty)| ty).or_else(|| integer(name).filter(|_| is_from(STD)))
    }
}

fn integer(name: &str) -> Option<ForeignType> {
    let non_zero = name.strip_prefix("NonZero").map(str::to_ascii_lowercase);
    let (sign, width) = non_zero.as_deref().unwrap_or(name).split_at_checked(1)?;
    let is_signed = match sign {
        "i" => true,
        "u" => false,
        _ => return None,
    };
    let bits = match width {
        "8" | "16" | "32" | "64" | "128" => width.parse().ok()?,
        "size" => 64,
        _ => return None,
    };
    Some(match non_zero {
        Some(_) => ForeignType::NonZero { is_signed },
        None => ForeignType::Integer { is_signed, bits },
    })
}
