//! Rust source for values. Whatever the text holds, it stays text.

use serde_json::Value;

/// What is left of a line of 100 columns inside an impl and a match.
const WIDTH: usize = 88;
const INDENT: &str = "    ";

/// A string literal. With a `width`, a long one is broken after spaces, with `\`.
pub fn string(text: &str, width: usize) -> String {
    let (mut literal, mut length) = ("\"".to_owned(), 0);
    for word in text.split_inclusive(' ') {
        let quoted = format!("{word:?}");
        let escaped = &quoted[1..quoted.len() - 1];
        // A `\` at the end of a line swallows the spaces that start the next.
        if width > 0 && length > 0 && length + escaped.chars().count() > width && word != " " {
            literal.push_str(&format!("\\\n{INDENT}"));
            length = 0;
        }
        literal.push_str(escaped);
        length += escaped.chars().count();
    }
    literal + "\""
}

/// The name before the `:` of a `param` or a `returns`. It is quoted unless it is a plain word.
pub fn field_name(name: &str) -> String {
    let is_word = name.starts_with(|letter: char| letter.is_ascii_alphabetic())
        && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
    if is_word { name.to_owned() } else { string(name, 0) }
}

pub fn prose(text: &str) -> String {
    string(text, WIDTH - 16)
}

/// JSON in a raw string, with as many `#` as it takes.
pub fn json(value: &Value) -> String {
    let compact = value.to_string();
    let text = if compact.len() <= WIDTH - 16 { compact } else { format!("{value:#}") };
    // rustc refuses the characters that change the direction of text, and JSON may escape them.
    let is_bidi =
        |letter: char| matches!(letter, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let text: String = text
        .chars()
        .map(|letter| {
            if is_bidi(letter) {
                format!("\\u{:04x}", u32::from(letter))
            } else {
                letter.to_string()
            }
        })
        .collect();
    let longest = text
        .split('"')
        .skip(1)
        .map(|after| after.len() - after.trim_start_matches('#').len())
        .max()
        .unwrap_or(0);
    let fence = "#".repeat(longest + 1);
    if fence.len() > 255 { string(&text, 0) } else { format!("r{fence}\"{text}\"{fence}") }
}

/// A value that the grammar reads back as the same JSON, if there is one.
pub fn value(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(string(text, 0)),
        Value::Bool(_) | Value::Number(_) => Some(value.to_string()),
        Value::Array(items) => {
            Some(wrap("[", &items.iter().map(self::value).collect::<Option<Vec<_>>>()?, "]", true))
        }
        Value::Null | Value::Object(_) => None,
    }
}

pub fn list(key: &str, items: &[String]) -> String {
    format!("{key} = {}", wrap("[", items, "]", true))
}

pub fn attribute(name: &str, entries: &[String]) -> String {
    if entries.is_empty() {
        format!("#[{name}]")
    } else {
        wrap(&format!("#[{name}("), entries, ")]", false)
    }
}

/// On one line if it fits. Else an entry to a line, or as many as fit if `fill` is set.
fn wrap(open: &str, entries: &[String], close: &str, fill: bool) -> String {
    let line = format!("{open}{}{close}", entries.join(", "));
    // rustfmt breaks the arguments of an attribute at 70 columns, if it can parse them.
    let width = if fill || entries.first().is_some_and(|first| first.starts_with("name = ")) {
        open.len() + 70 + close.len()
    } else {
        WIDTH
    };
    if line.chars().count() <= width && !line.contains('\n') {
        return line;
    }
    let mut lines: Vec<String> = Vec::new();
    for entry in entries {
        match lines.last_mut().filter(|last| fill && last.len() + entry.len() < WIDTH - 16) {
            Some(last) => last.push_str(&format!(" {entry},")),
            None => lines.push(format!("{INDENT}{},", entry.replace('\n', &format!("\n{INDENT}")))),
        }
    }
    format!("{open}\n{}\n{close}", lines.join("\n"))
}
