// A server with a hand-written list. The end-to-end tests compile its adopted twin.

use serde_json::{Value, json};

pub fn list() -> Value {
    json!([
        {
            "name": "brew",
            "description": "Brew a pot of \"coffee\", \\ or tea.\n  A long description is broken over lines,   and its spaces survive. 二杯。",
            "inputSchema": {"type": "object", "required": ["type", "cups"], "additionalProperties": false, "properties": {
                "cups": {"type": "integer", "description": "How many.", "minimum": 1, "default": 2},
                "type": {"type": "string", "description": "What kind.", "enum": ["drip", "press"]},
                "add-ins": {"type": "array", "description": "Extras.", "items": {"type": "string", "enum": ["milk"]}, "maxItems": 3},
                "heat": {"type": "number", "description": "Out of its own bounds.", "default": 120.5, "maximum": 100},
                "cup": {"description": "Any \"# cup.", "oneOf": [{"type": "string"}, {"const": "\"#"}]}
            }},
            "annotations": {"title": "Brew", "readOnlyHint": false, "destructiveHint": false}
        },
        {
            "name": "weigh",
            "description": "Weigh a bag.",
            "inputSchema": {"type": "object", "properties": {"bag": {"type": "object", "description": "The bag."}}},
            "annotations": {"readOnlyHint": true, "openWorldHint": false}
        },
        {"name": "status", "description": "Report.", "inputSchema": {"type": "object", "properties": {}}},
        {"name": "rinse", "description": "Rinse.", "inputSchema": {"type": "object", "required": []}}
    ])
}

pub fn serve(method: &str, params: &Value) -> Value {
    match method {
        "tools/list" => list(),
        "tools/call" => call(params["name"].as_str().unwrap_or(""), &params["arguments"]),
        _ => Value::Null,
    }
}

#[crewmaster::dispatch(ignore = ["debug"], envelope = ["trace"])]
fn call(name: &str, args: &Value) -> Value {
    let is_traced = args["trace"] == true;
    match name {
        "brew" | "boil" => brew(args),
        /// Weigh a bag.
        #[crewmaster::action(name = "weigh", category = "read", open_world = false)]
        #[param(
            name = "bag",
            type = "object",
            description = "The bag.",
            required = false
        )]
        #[param(name = "_caller", schema = "{}", hidden)]
        "weigh" => json!([args["bag"].is_object(), is_traced, args["_caller"]]),
        /// Report.
        #[crewmaster::action(name = "status")]
        "status" => status(name),
        "rinse" => rinse(),
        "debug" => json!(name),
        _ => Value::Null,
    }
}

/// For programmers.
#[inline]
#[crewmaster::action(
    name = "brew",
    aliases = ["boil"],
    summary = "Brew a pot of \"coffee\", \\ or tea.\n  A long description is broken over lines,   \
        and its spaces survive. 二杯。",
    title = "Brew",
    category = "write",
    destructive = false,
    closed
)]
#[param(type: String, "What kind.", values = ["drip", "press"])]
#[param(cups: i64, "How many.", default = 2, min = 1, required)]
#[param("add-ins": Option<Vec<String>>, "Extras.", max = 3, values = ["milk"])]
#[param(
    name = "heat",
    schema = r#"{"type": "number", "default": 120.5, "maximum": 100}"#,
    description = "Out of its own bounds.",
    required = false
)]
#[param(
    name = "cup",
    schema = r##"{"oneOf": [{"type": "string"}, {"const": "\"#"}]}"##,
    description = "Any \"# cup.",
    required = false
)]
fn brew(args: &Value) -> Value {
    json!(["cups", "type", "add-ins", "heat", "cup"].map(|key| args[key].clone()))
}

fn status(asked_as: &str) -> Value {
    json!(asked_as)
}

/// Rinse.
#[crewmaster::action(name = "rinse")]
fn rinse() -> Value {
    Value::Null
}
