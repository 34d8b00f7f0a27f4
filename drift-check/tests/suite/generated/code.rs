//! The source that is being written, and the names in it.

use fastrand::Rng;

/// What every handler returns.
pub const OUTCOME: &str = "Result<Value, String>";

const FUNCTIONS: [&str; 12] = [
    "step", "work", "invalid", "reject", "error", "unknown", "preview", "describe", "get", "label",
    "execute", "log",
];
const TYPES: [&str; 7] = ["Part", "Reply", "Error", "ToolCall", "JsonValue", "Args", "Config"];
const VARIABLES: [&str; 8] =
    ["args", "params", "input", "data", "result", "reply", "config", "tool_name"];

pub struct Code {
    pub rng: Rng,
    /// Whether the way from the request to the handlers is `async`.
    pub is_async: bool,
    macros: String,
    items: Vec<String>,
    names_given: usize,
}

impl Code {
    pub fn new(rng: Rng, is_async: bool) -> Code {
        Code { rng, is_async, macros: String::new(), items: Vec::new(), names_given: 0 }
    }

    /// Adds an item, unless it is there already, so that shared helpers can be asked for freely.
    pub fn add(&mut self, item: impl Into<String>) {
        let item = item.into();
        if !self.items.contains(&item) {
            self.items.push(item);
        }
    }

    /// Adds a macro, which must come before its uses.
    pub fn add_macro(&mut self, definition: &str) {
        self.macros.extend([definition, "\n"]);
    }

    /// The items, in an order that tells nothing.
    pub fn finish(mut self) -> String {
        self.rng.shuffle(&mut self.items);
        self.macros + &self.items.join("\n")
    }

    pub fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        *self.rng.choice(options).unwrap()
    }

    pub fn one_in(&mut self, times: u8) -> bool {
        self.rng.u8(..times) == 0
    }

    /// A name that nothing else has, and that may well mislead.
    pub fn function_name(&mut self) -> String {
        self.names_given += 1;
        format!("{}_{}", self.pick(&FUNCTIONS), self.names_given)
    }

    pub fn type_name(&mut self) -> String {
        self.names_given += 1;
        format!("{}{}", self.pick(&TYPES), self.names_given)
    }

    /// A name for a variable that holds the arguments.
    pub fn variable_name(&mut self) -> &'static str {
        self.pick(&VARIABLES)
    }

    /// The keyword for a function on the way to the handlers, and what follows a call to it.
    pub fn fn_and_await(&self) -> (&'static str, &'static str) {
        if self.is_async { ("async fn", ".await") } else { ("fn", "") }
    }
}

/// The text for each of `items`, with `separator` between them.
pub fn join<T>(
    items: impl IntoIterator<Item = T>,
    separator: &str,
    text: impl FnMut(T) -> String,
) -> String {
    items.into_iter().map(text).collect::<Vec<_>>().join(separator)
}

pub fn capitalised(word: &str) -> String {
    word[..1].to_uppercase() + &word[1..]
}
