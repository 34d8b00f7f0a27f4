//! Word lists and thresholds for comparing names. Each can only break a tie or raise a doubt.

/// How many wrappers may stand between an arm and its handler.
pub const MOST_WRAPPERS: usize = 3;

/// With more candidates than this, no spelling is suggested, because the search is quadratic.
pub const MOST_SUGGESTIONS: usize = 200;

/// Calls that leave a name as it is, as `"brew".to_string()` does.
pub const CONVERSIONS: &[&str] = &[
    "Borrowed",
    "Ok",
    "Some",
    "as_str",
    "clone",
    "format",
    "from",
    "into",
    "to_owned",
    "to_string",
];

/// Methods that compare their receiver with their argument.
pub const COMPARISONS: &[&str] = &["contains", "eq", "eq_ignore_ascii_case"];

/// Methods that test how a name begins.
pub const PREFIX_TESTS: &[&str] = &["starts_with", "strip_prefix"];

/// Methods whose argument is a key to look up, or a message.
pub const LOOKUPS: &[&str] =
    &["contains_key", "context", "ends_with", "expect", "get", "get_mut", "ok_or", "remove"];

/// Methods that add to a list.
pub const ADDITIONS: &[&str] = &["append", "chain", "extend", "extend_from_slice", "push"];

/// Macros that only put their arguments in a message.
pub const MESSAGE_MACROS: &[&str] = &[
    "anyhow",
    "assert",
    "assert_eq",
    "bail",
    "debug",
    "eprint",
    "eprintln",
    "error",
    "format",
    "info",
    "panic",
    "print",
    "println",
    "trace",
    "warn",
    "write",
    "writeln",
];

/// The JSON Schema keywords whose strings describe a parameter, and so are never the name of a
/// tool.
pub const SCHEMA_KEYWORDS: &[&str] = &["default", "enum", "examples", "required", "type"];

/// Attributes that neither register an item nor call it.
pub const INERT_ATTRIBUTES: &[&str] = &[
    "allow",
    "cfg",
    "cold",
    "deny",
    "deprecated",
    "derive",
    "expect",
    "inline",
    "instrument",
    "must_use",
    "rustfmt",
    "serde",
    "track_caller",
    "warn",
];

/// Derives that do not register their type.
pub const INERT_DERIVES: &[&str] = &[
    "Clone",
    "Copy",
    "Debug",
    "Default",
    "Deserialize",
    "Eq",
    "Hash",
    "JsonSchema",
    "PartialEq",
    "Serialize",
];

/// The MCP method that asks for the list of tools.
pub const LIST_REQUEST: &str = "tools/list";

/// The trait methods by which MCP's SDKs ask for the list, and call a tool.
pub const LIST_AND_CALL_METHODS: &[(&str, &str)] =
    &[("list_tools", "call_tool"), ("handle_list_tools_request", "handle_call_tool_request")];

/// Whether so many of a dispatcher's names are missing that its real list may be another one.
pub fn is_mostly_unlisted(unlisted: usize, arms: usize) -> bool {
    unlisted == arms || unlisted > 3 && unlisted * 3 > arms * 2
}

/// Whether so few of a list's names have an arm that the list may belong to another dispatcher.
pub fn is_mostly_unserved(served: usize, listed: usize) -> bool {
    listed > 2 && served * 3 <= listed
}

/// Whether a dispatcher takes enough of a list's names to prefer that list to another.
pub fn is_mostly_served(served: usize, listed: usize) -> bool {
    served * 2 > listed
}

/// Whether a dispatcher shares so few of its names with another that they are two servers.
pub fn is_another_server(shared: usize, arms: usize) -> bool {
    shared * 4 <= arms * 3
}

/// Whether so many arms differ from an entry in spelling alone that some code converts the name.
pub fn is_respelled_throughout(respelled: usize, listed: usize) -> bool {
    respelled > 1 && respelled * 2 > listed
}
