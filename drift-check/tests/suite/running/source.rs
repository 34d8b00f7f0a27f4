//! The source of one server, as it is being written.

use fastrand::Rng;
use serde_json::{Value, json};

pub struct Source {
    pub rng: Rng,
    items: String,
    names_given: usize,
}

impl Source {
    pub fn new(rng: Rng) -> Source {
        Source { rng, items: String::new(), names_given: 0 }
    }

    pub fn pick(&mut self, options: &[&str]) -> String {
        self.rng.choice(options).unwrap().to_string()
    }

    /// Adds an item in which `NAME` stands for a new name, and gives that name.
    pub fn add(&mut self, stem: &str, item: &str) -> String {
        self.names_given += 1;
        let name = format!("{stem}{}", self.names_given);
        self.items += &(item.replace("NAME", &name) + "\n");
        name
    }

    /// The whole server, whose tool `work` has these schemas and this body.
    pub fn finish(self, mut tool: Value, body: &str) -> String {
        tool["name"] = "work".into();
        tool["description"] = "Does the work.".into();
        let ping =
            json!({"name": "ping", "description": "Answers.", "inputSchema": {"type": "object"}});
        format!(
            r#"use serde::{{Deserialize, Serialize}};
use serde_json::{{Map, Value, json}};
pub fn tools() -> Value {{ json!([{tool}, {ping}]) }}
pub fn call(name: &str, args: &Value) -> Result<Value, String> {{
    match name {{
        "work" => work(args),
        "ping" => Ok(json!("pong")),
        other => Err(format!("unknown tool {{other}}")),
    }}
}}
fn work(args: &Value) -> Result<Value, String> {{
    {body}
}}
{}"#,
            self.items
        )
    }
}
