//! Keeps credentials out of errors, even those in which a server repeats them.

use std::cmp::Reverse;
use std::path::Path;
use std::process::Command;

use reqwest::Url;
use serde_json::Value;

/// A shorter text, such as `true` or `v1`, is more likely a setting, and hiding it would garble errors.
const SHORTEST: usize = 6;
/// In the path of a URL, a shorter segment is more likely a word than a key.
const SHORTEST_SEGMENT: usize = 16;

/// The longest is first, so that one which holds another is hidden whole.
#[derive(Default)]
pub(super) struct Secrets(Vec<String>);

impl Secrets {
    fn add(&mut self, text: &str) {
        if text.len() >= SHORTEST {
            self.0.push(text.to_owned());
            self.0.sort_by_key(|secret| Reverse(secret.len()));
        }
    }

    /// A path is no credential, and a model needs to read it in a tool's error.
    pub fn add_environment(&mut self, command: &Command) {
        let values = command.get_envs().filter_map(|(_, value)| value?.to_str());
        let is_path = |value: &str| Path::new(value).is_absolute() && Path::new(value).exists();
        values.filter(|value| !is_path(value)).for_each(|value| self.add(value));
    }

    /// The token is hidden without its scheme too.
    pub fn add_header(&mut self, value: &str) {
        self.add(value.trim());
        self.add(value.split_whitespace().last().unwrap_or_default());
    }

    pub fn add_url(&mut self, url: &Url) {
        for part in [Some(url.username()), url.password(), url.query()].into_iter().flatten() {
            self.add(part);
        }
        url.query_pairs().for_each(|(_, value)| self.add(&value));
        let keys = url.path().split('/').filter(|segment| segment.len() >= SHORTEST_SEGMENT);
        keys.for_each(|key| self.add(key));
    }

    pub fn hide(&self, text: String) -> String {
        self.0.iter().fold(text, |text, secret| text.replace(secret, "[hidden]"))
    }

    pub fn hide_in(&self, value: &mut Value) {
        match value {
            Value::String(text) => *text = self.hide(std::mem::take(text)),
            Value::Array(items) => items.iter_mut().for_each(|item| self.hide_in(item)),
            Value::Object(fields) => fields.values_mut().for_each(|field| self.hide_in(field)),
            _ => {}
        }
    }
}
