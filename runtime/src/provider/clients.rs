//! What users have seen go wrong between a list of tools and a model, though the list is valid.
//!
//! These faults depend on the client, the model or the version, so lint only warns of them.

/// The limits on the way to one provider. Each text names who has the limit, to open a message.
pub(crate) struct Clients {
    pub prefixes: &'static [Prefix],
    /// Who cuts a tool's description, and after how many UTF-16 units.
    pub cuts_descriptions: Option<(&'static str, usize)>,
    pub needs_items: Option<&'static str>,
    /// Who sends the value of a parameter with no type as a string.
    pub needs_types: Option<&'static str>,
    /// Who refuses a `pattern` that looks around or names a Unicode property.
    pub needs_simple_patterns: Option<&'static str>,
    /// Who refuses an `enum` that has no type, or holds anything but strings that are not empty.
    pub needs_simple_enums: Option<&'static str>,
    /// Whether an export gives up a constraint for these limits. It does not where they hold for
    /// only some of the format's readers.
    pub justify_a_loss: bool,
}

impl Clients {
    pub const NONE: Clients = Clients {
        prefixes: &[],
        cuts_descriptions: None,
        needs_items: None,
        needs_types: None,
        needs_simple_patterns: None,
        needs_simple_enums: None,
        justify_a_loss: false,
    };
}

/// How a client joins the names of a server and a tool, and how long the whole may be.
pub(crate) struct Prefix {
    pub client: &'static str,
    pub before: &'static str,
    pub between: &'static str,
    pub longest: usize,
}
