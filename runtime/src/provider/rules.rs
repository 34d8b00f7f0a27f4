//! The terms in which a provider's rules are written down. Export and lint both read them.

use super::clients::Clients;

/// How sure it is that a provider refuses something.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Refusal {
    /// Its documentation or SDK says so, or users have seen it.
    Known,
    /// The sources are silent, dated or at odds. Export takes the safe form if there is one, and
    /// lint only warns.
    Unconfirmed,
    /// It is one of the limits of [`Clients`]. Lint only warns.
    ByAClient,
}

/// The most of something. A provider may have both a known limit and a lower, unconfirmed one.
pub(crate) type Limits = &'static [(usize, Refusal)];

pub(crate) struct Rules {
    /// What a tool's name may hold besides ASCII letters, digits and `_`.
    pub name_marks: &'static str,
    pub name_may_start_with_any: bool,
    pub name_length: Limits,
    /// The same for a parameter's name, which may be 64 long.
    pub key_marks: Option<(&'static str, Refusal)>,
    pub description_length: Limits,
    pub tool_count: Limits,
    pub may_be_empty: bool,
    /// Whether a definition has an output schema.
    pub takes_output: bool,
    /// `None` if tools cannot be deferred.
    pub deferred_count: Option<Limits>,
    pub loose: Dialect,
    pub strict: Option<Dialect>,
    pub clients: Clients,
}

impl Rules {
    /// A tool's name, with `_` for what the provider forbids.
    pub fn spell(&self, name: &str) -> String {
        let is_forbidden =
            |letter: char| !letter.is_ascii_alphanumeric() && !self.name_marks.contains(letter);
        let mut name = name.replace(is_forbidden, "_");
        if !self.name_may_start_with_any
            && !name.starts_with(|letter: char| letter.is_ascii_alphabetic() || letter == '_')
        {
            name.insert(0, '_');
        }
        name
    }

    pub const OPEN: Rules = Rules {
        name_marks: "-",
        name_may_start_with_any: true,
        name_length: &[(128, Refusal::Known)],
        key_marks: None,
        description_length: &[],
        tool_count: &[],
        may_be_empty: true,
        takes_output: false,
        deferred_count: None,
        loose: Dialect::ANY,
        strict: None,
        clients: Clients::NONE,
    };
}

/// The part of JSON Schema that a provider takes.
pub(crate) struct Dialect {
    /// The keywords that it takes besides `type`, `description`, `properties`, `required` and
    /// `items`. `None` stands for all.
    pub keywords: Option<&'static [&'static str]>,
    /// Of the other keywords, those that it is known to refuse.
    pub refused: &'static [&'static str],
    pub formats: Option<&'static [&'static str]>,
    /// Whether it refuses `anyOf` and its like at the root.
    pub root_union: Option<Refusal>,
    /// Whether the root must spell out `properties`.
    pub needs_properties: bool,
    pub takes_type_lists: bool,
    /// Whether a schema may have other keywords beside `anyOf`.
    pub takes_keywords_beside_unions: bool,
    pub takes_enum_value: fn(&serde_json::Value) -> bool,
    /// Whether `pattern` may look around, refer back or test for a word's edge.
    pub takes_any_pattern: bool,
    pub most_min_items: Option<u64>,
    pub recursion: Recursion,
    /// Whether every value needs a type, and every object a closed list of properties.
    pub is_closed: bool,
    /// Whether every property must be required, so that an optional one has to take `null`.
    pub requires_all: bool,
    pub budgets: &'static [Budget],
}

impl Dialect {
    pub const ANY: Dialect = Dialect {
        keywords: None,
        refused: &[],
        formats: None,
        root_union: None,
        needs_properties: false,
        takes_type_lists: true,
        takes_keywords_beside_unions: true,
        takes_enum_value: |_| true,
        takes_any_pattern: true,
        most_min_items: None,
        recursion: Recursion::Any,
        is_closed: false,
        requires_all: false,
        budgets: &[],
    };

    pub fn takes(&self, keyword: &str) -> bool {
        matches!(keyword, "type" | "description" | "properties" | "required" | "items")
            || self.keywords.is_none_or(|keywords| keywords.contains(&keyword))
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Recursion {
    Any,
    /// Only through a property that is not required, or a list.
    Optional,
    Refused,
}

pub(crate) struct Budget {
    pub of: Measure,
    pub most: usize,
    pub refusal: Refusal,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Measure {
    StrictTools,
    OptionalParameters,
    Unions,
    Properties,
    Levels,
    EnumValues,
    /// Of the names of properties and definitions, and of `enum` and `const` values.
    Characters,
    /// Of one `enum` of over 250 values.
    LongEnumCharacters,
}

impl Measure {
    pub fn is_per_request(self) -> bool {
        matches!(self, Measure::StrictTools | Measure::OptionalParameters | Measure::Unions)
    }

    pub fn noun(self) -> &'static str {
        match self {
            Measure::StrictTools => "strict tools in a request",
            Measure::OptionalParameters => "optional parameters in a request",
            Measure::Unions => "parameters of several types in a request",
            Measure::Properties => "properties in a schema",
            Measure::Levels => "levels in a schema",
            Measure::EnumValues => "enum values in a schema",
            Measure::Characters => "characters of names and values in a schema",
            Measure::LongEnumCharacters => "characters in an enum of over 250 values",
        }
    }
}
