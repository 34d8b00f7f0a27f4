//! Keeps credentials out of errors, even when a server repeats them in its own messages.

use std::cmp::Reverse;
use std::path::Path;
use std::process::Command;

use reqwest::Url;
use serde_json::Value;

/// The shortest text that is hidden. A shorter one, such as `true` or `v1`, is more likely a
/// setting, and hiding it would garble errors.
const SHORTEST: usize = 6;
/// The shortest segment of a URL's path that is hidden. A shorter one is more likely a word than a
/// key.
const SHORTEST_SEGMENT: usize = 16;

/// The texts to hide. The longest is first, so that one which contains another is hidden whole.
#[derive(Default)]
pub(super) struct Secrets(Vec<String>);

impl Secrets {
    fn add(&mut self, text: &str) {
        if text.len() >= SHORTEST {
            self.0.push(text.to_owned());
            self.0.sort_by_key(|secret| Reverse(secret.len()));
        }
    }

    /// Adds the values of the command's environment variables, except for existing paths. A path is
    /// not a credential, and a model needs to see it in a tool's error.
    pub fn add_environment(&mut self, command: &Command) {
        let values = command.get_envs().filter_map(|(_, value)| value?.to_str());
        let is_path = |value: &str| Path::new(value).is_absolute() && Path::new(value).exists();
        values.filter(|value| !is_path(value)).for_each(|value| self.add(value));
    }

    /// Adds a header's value, and also its token without a scheme such as `Bearer`.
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

    /// Hides the secrets in every string of a JSON value.
    pub fn hide_in(&self, value: &mut Value) {
        match value {
            Value::String(text) => *text = self.hide(std::mem::take(text)),
            Value::Array(items) => items.iter_mut().for_each(|item| self.hide_in(item)),
            Value::Object(fields) => fields.values_mut().for_each(|field| self.hide_in(field)),
            _ => {}
        }
    }
}
