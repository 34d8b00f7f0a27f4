//! Heuristics for which input of a function holds a request's arguments.
//!
//! They only choose what the interpreter follows or doubts. Which object really holds the arguments
//! is settled later, by the keys that the code reads from it.

/// Whether a variable's name says that it holds the arguments.
pub fn names_the_arguments(name: &str) -> bool {
    name.split('_').any(is_a_key_of_arguments)
}

/// Whether an envelope may keep the arguments under this key.
pub fn is_a_key_of_arguments(key: &str) -> bool {
    matches!(key, "args" | "arguments" | "params" | "parameters" | "input" | "payload")
}

/// Whether a struct with these fields is an envelope: a whole call, with the arguments in one
/// field. `holds_json` says whether any field is JSON.
pub fn is_an_envelope(fields: &[&str], holds_json: bool) -> bool {
    let names_a_call = |field: &&str| matches!(*field, "name" | "tool" | "tool_name" | "call_id");
    fields.iter().any(|field| matches!(*field, "args" | "arguments" | "params"))
        || holds_json
            && fields.iter().any(names_a_call)
            && fields.iter().any(|field| is_a_key_of_arguments(field))
}

/// Whether a type of another crate, of which only the name is known, may hold the arguments.
pub fn may_hold_arguments(type_name: &str) -> bool {
    const WORDS: &[&str] = &[
        "Message", "Msg", "Request", "Event", "Call", "Envelope", "Args", "Params", "Input",
        "ToolUse",
    ];
    matches!(type_name, "str" | "String") || WORDS.iter().any(|word| type_name.contains(word))
}

/// Whether a match with this many string arms is more likely to dispatch tools than to choose among
/// the values of an option.
pub fn may_be_a_dispatch(arms: usize) -> bool {
    arms >= 3
}

/// Whether two keys look like spellings of one parameter, as `age_days` and `age` or `max_rows` and
/// `maxRows` do.
pub fn is_respelling(key: &str, other: &str) -> bool {
    let [key, other] = [key, other].map(super::normalised);
    key.starts_with(&other) || other.starts_with(&key)
}

/// Whether the host probably adds this key itself. A hand-written list cannot hide a parameter, so
/// by convention such keys start with `_`.
pub fn is_added_by_the_host(key: &str) -> bool {
    key.starts_with('_')
}

/// How many calls above a dispatcher an outer layer may read or add a key.
pub const OUTER_LAYERS: usize = 3;
