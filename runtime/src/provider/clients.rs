//! Limits that MCP clients and particular models put on tools which the provider's format allows.
//!
//! These are known from users' reports, and vary with the client, the model and the version. So
//! lint only warns of them.

/// The client limits that apply to one provider's format. Each `&str` is the name of the client
/// that has the limit, as it appears at the start of a message.
pub(crate) struct Clients {
    /// The clients that put the server's name before each tool's name.
    pub prefixes: &'static [Prefix],
    /// The client that truncates a tool's description, and after how many UTF-16 units.
    pub cuts_descriptions: Option<(&'static str, usize)>,
    /// The client that refuses an array with no `items`.
    pub needs_items: Option<&'static str>,
    /// The client that sends the value of an untyped parameter as a string.
    pub needs_types: Option<&'static str>,
    /// The client that refuses a `pattern` with a lookaround or a Unicode property.
    pub needs_simple_patterns: Option<&'static str>,
    /// The client that refuses an `enum` with no type, or with anything but non-empty strings.
    pub needs_simple_enums: Option<&'static str>,
    /// Whether an export should drop a constraint to satisfy these limits. It is false where they
    /// apply to only some of the format's consumers.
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
