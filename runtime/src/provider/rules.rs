//! The types in which a provider's rules are written as data. Export and lint both read them.

use super::clients::Clients;

/// How sure we are that a provider refuses something.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Refusal {
    /// The provider's documentation or SDK says so, or users have seen it happen.
    Known,
    /// The sources are silent, outdated or in conflict. Export uses the safe form if there is one,
    /// and lint only warns.
    Unconfirmed,
    /// The format allows it, but one of the [`Clients`] does not. Lint only warns.
    ByAClient,
}

/// Upper limits on one quantity, the highest first. A provider may have both a known limit and a
/// lower, unconfirmed one.
pub(crate) type Limits = &'static [(usize, Refusal)];

/// What a provider accepts in a list of tools.
pub(crate) struct Rules {
    /// The characters that a tool's name may have besides ASCII letters, digits and `_`.
    pub name_marks: &'static str,
    /// If false, a name must start with a letter or `_`.
    pub name_may_start_with_any: bool,
    pub name_length: Limits,
    /// The same for a parameter's name, which is then also limited to 64 characters. `None` allows
    /// any name.
    pub key_marks: Option<(&'static str, Refusal)>,
    pub description_length: Limits,
    pub tool_count: Limits,
    /// Whether the list may have no tools.
    pub may_be_empty: bool,
    /// Whether a definition has an output schema.
    pub takes_output: bool,
    /// The limits on deferred tools, or `None` if tools cannot be deferred.
    pub deferred_count: Option<Limits>,
    /// The schemas that are accepted outside strict mode.
    pub loose: Dialect,
    /// The schemas that are accepted in strict mode, if there is one.
    pub strict: Option<Dialect>,
    pub clients: Clients,
}

impl Rules {
    /// A tool's name with `_` in place of each character that the provider forbids.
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

    /// The most permissive rules, which each provider overrides in part.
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

/// The subset of JSON Schema that a provider accepts.
pub(crate) struct Dialect {
    /// The keywords that are accepted besides `type`, `description`, `properties`, `required` and
    /// `items`. `None` stands for all keywords.
    pub keywords: Option<&'static [&'static str]>,
    /// The keywords that are known to be refused. Any other unlisted keyword is unconfirmed.
    pub refused: &'static [&'static str],
    /// The accepted values of `format`. `None` stands for all.
    pub formats: Option<&'static [&'static str]>,
    /// Set if `anyOf`, `oneOf` and the like are refused at the root of a schema.
    pub root_union: Option<Refusal>,
    /// Whether the root must have `properties`, even if that is empty.
    pub needs_properties: bool,
    /// Whether `type` may be a list.
    pub takes_type_lists: bool,
    /// Whether a schema may have other keywords beside `anyOf`.
    pub takes_keywords_beside_unions: bool,
    pub takes_enum_value: fn(&serde_json::Value) -> bool,
    /// Whether a `pattern` may use lookarounds, backreferences and word boundaries.
    pub takes_any_pattern: bool,
    /// The highest accepted value of `minItems`.
    pub most_min_items: Option<u64>,
    pub recursion: Recursion,
    /// Whether every value needs a type, and every object a closed list of properties.
    pub is_closed: bool,
    /// Whether every property must be required, so that an optional one has to take `null`.
    pub requires_all: bool,
    pub budgets: &'static [Budget],
}

impl Dialect {
    /// All of JSON Schema.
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

/// Which recursive schemas a provider accepts.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Recursion {
    Any,
    /// Recursion is accepted only through a list, or a property that is not required.
    Optional,
    Refused,
}

/// A limit on the size of the schemas in strict mode.
pub(crate) struct Budget {
    pub of: Measure,
    pub most: usize,
    pub refusal: Refusal,
}

/// A quantity that a [`Budget`] limits.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Measure {
    StrictTools,
    OptionalParameters,
    Unions,
    Properties,
    Levels,
    EnumValues,
    /// The total length of property names, definition names, and `enum` and `const` values.
    Characters,
    /// The total length of the values of one `enum` that has over 250 of them.
    LongEnumCharacters,
}

impl Measure {
    /// Whether the quantity is summed over all the tools of a request, and not for each tool.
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
