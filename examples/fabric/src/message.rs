//! The envelope that every handler takes.

use serde_json::Value;

/// What a handler returns: the fields of its answer, or an error message.
pub type Reply = Result<Value, String>;

pub struct Message {
    action: String,
    params: Value,
}

impl Message {
    pub fn new(action: &str, params: Value) -> Message {
        Message { action: action.to_owned(), params }
    }

    pub fn action(&self) -> &str {
        &self.action
    }

    pub fn text(&self, key: &str) -> Option<&str> {
        self.params.get(key)?.as_str()
    }

    pub fn required_text(&self, key: &str) -> Result<&str, String> {
        self.text(key).ok_or_else(|| format!("`{key}` is missing"))
    }

    pub fn count(&self, key: &str) -> Option<u64> {
        self.params.get(key)?.as_u64()
    }
}
