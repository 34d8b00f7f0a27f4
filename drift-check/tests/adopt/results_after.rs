// A server whose list describes one result of five. The end-to-end tests compile its adopted twin.

use serde_json::{Map, Value, json};

pub fn list() -> Value {
    let bare = json!({"type": "object", "properties": {}});
    json!([
        {
            "name": "tide",
            "description": "Tell the tide.",
            "inputSchema": bare,
            "outputSchema": {"type": "object", "required": ["metres"], "properties": {"metres": {"type": "number"}}}
        },
        {"name": "berths", "description": "List the berths.", "inputSchema": bare},
        {"name": "moor", "description": "Moor a boat.", "inputSchema": {"type": "object", "required": ["boat"], "properties": {
            "boat": {"type": "string", "description": "Its name."}
        }}},
        {"name": "forecast", "description": "Tell the weather.", "inputSchema": bare},
        {"name": "hail", "description": "Greet.", "inputSchema": bare}
    ])
}

pub fn serve(method: &str, params: &Value, free: &[u32]) -> Result<Value, String> {
    match method {
        "tools/list" => Ok(list()),
        "tools/call" => call(params["name"].as_str().unwrap_or(""), &params["arguments"], free),
        _ => Ok(Value::Null),
    }
}

#[crewmaster::dispatch]
fn call(name: &str, args: &Value, free: &[u32]) -> Result<Value, String> {
    match name {
        /// Tell the tide.
        #[crewmaster::action(name = "tide")]
        #[returns(schema = r#"{
            "type": "object",
            "properties": {"metres": {"type": "number"}},
            "required": ["metres"]
        }"#)]
        "tide" => Ok(json!({"metres": 2.5, "rising": true})),
        "berths" => berths(free),
        "moor" => moor(args, free),
        /// Tell the weather.
        #[crewmaster::action(name = "forecast")]
        #[returns(type: String)]
        #[returns("in-knots": i64)]
        #[returns(
            name = "gusts",
            schema = r#"{
                "type": "array",
                "items": {
                    "type": "object",
                    "properties": {"at": {"type": "integer"}, "knots": {"type": "number"}},
                    "required": ["at", "knots"]
                }
            }"#
        )]
        "forecast" => {
            let wind = json!({"type": "gale", "in-knots": 40, "gusts": [{"at": 3, "knots": 52.5}]});
            Ok(json!({"content": [{"type": "text", "text": wind.to_string()}]}))
        }
        /// Greet.
        #[crewmaster::action(name = "hail")]
        "hail" => Ok(json!({"content": [{"type": "text", "text": "ahoy"}]})),
        _ => Err(format!("no tool `{name}`")),
    }
}

#[derive(serde::Serialize)]
struct Berths {
    free: Vec<u32>,
    warden: Option<String>,
}

/// List the berths.
#[crewmaster::action(name = "berths")]
#[returns(free: Vec<i64>)]
#[returns(warden: Option<String>, required)]
fn berths(free: &[u32]) -> Result<Value, String> {
    let berths = Berths { free: free.to_vec(), warden: std::env::var("WARDEN").ok() };
    serde_json::to_value(berths).map_err(|error| error.to_string())
}

/// Moor a boat.
#[crewmaster::action(name = "moor")]
#[param(boat: String, "Its name.")]
#[returns(boat: String)]
#[returns(name = "berth", schema = r#"{}"#)]
#[returns(text: String, required = false)]
fn moor(args: &Value, free: &[u32]) -> Result<Value, String> {
    let berth = free.first().ok_or("the harbour is full")?;
    let mut reply = Map::new();
    reply.insert("boat".to_owned(), json!(args["boat"].as_str().ok_or("name the boat")?));
    reply.insert("berth".to_owned(), json!(berth));
    if free.len() == 1 {
        reply.insert("text".to_owned(), json!("That was the last one."));
    }
    Ok(Value::Object(reply))
}
