//! Where a request may be. These only choose what the interpreter follows or doubts. Which object
//! holds the arguments is then settled by the keys that are read from it.

/// Whether a variable's name says that it holds the arguments.
pub fn names_the_arguments(name: &str) -> bool {
    name.split('_').any(is_a_key_of_arguments)
}

/// Whether an envelope may keep the arguments under this key.
pub fn is_a_key_of_arguments(key: &str) -> bool {
    matches!(key, "args" | "arguments" | "params" | "parameters" | "input" | "payload")
}

/// Whether a struct with these fields is a call, with the arguments in one of them.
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

/// Whether a match with this many arms for texts is more likely a dispatch than a choice of options.
pub fn may_be_a_dispatch(arms: usize) -> bool {
    arms >= 3
}

/// `age_days` and `age`, or `max_rows` and `maxRows`.
pub fn is_respelling(key: &str, other: &str) -> bool {
    let [key, other] = [key, other].map(|key| key.replace(['_', '-'], "").to_lowercase());
    key.starts_with(&other) || other.starts_with(&key)
}

/// A list cannot hide a parameter, so hosts mark the keys that they add themselves.
pub fn is_added_by_the_host(key: &str) -> bool {
    key.starts_with('_')
}

/// How many calls above a dispatcher an outer layer may read or add a key.
pub const OUTER_LAYERS: usize = 3;
