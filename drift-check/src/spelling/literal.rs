//! Writes values as Rust literals, escaped so that no text can end its literal and become code.

use serde_json::{Map, Value};
use unicode_width::UnicodeWidthStr;

use super::style::Style;

pub fn string(text: &str) -> String {
    format!("{text:?}")
}

/// Writes `start` and then a string literal, continued with `\` after each line feed and wherever a
/// line is full. `indents` holds the indent of the first line, and that of the others.
pub(super) fn prose(start: &str, text: &str, indents: (&str, &str), style: &Style) -> String {
    // The columns to keep free for the `",` that ends the last line.
    const END: usize = 2;
    let mut source = format!("{start}\"");
    let mut room = style.room(&format!("{}{source}", indents.0));
    for (index, word) in text.split_inclusive([' ', '\n']).enumerate() {
        let quoted = string(word);
        let escaped = &quoted[1..quoted.len() - 1];
        let starts_a_line = source.ends_with("\\n") && word != "\n";
        // Never break before a space: a `\` at the end of a line swallows the spaces that start the
        // next.
        if index > 0 && word != " " && (starts_a_line || escaped.width() + END > room) {
            source += &format!("\\\n{}", indents.1);
            room = style.room(indents.1);
        }
        source += escaped;
        room = room.saturating_sub(escaped.width());
    }
    source + "\""
}

/// The name before the `:` of a `param` or a `returns`. It is quoted unless it is a plain word.
pub(super) fn field_name(name: &str) -> String {
    let is_word = name.starts_with(|letter: char| letter.is_ascii_alphabetic())
        && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
    if is_word { name.to_owned() } else { string(name) }
}

/// Source text that the attribute grammar reads back as the same JSON, if there is any.
pub fn value(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(string(text)),
        Value::Bool(_) | Value::Number(_) => Some(value.to_string()),
        Value::Array(items) => {
            let items = items.iter().map(self::value).collect::<Option<Vec<_>>>()?;
            Some(format!("[{}]", items.join(", ")))
        }
        Value::Null | Value::Object(_) => None,
    }
}

/// The items with commas between them, as many to a line as fit.
pub(super) fn filled(items: &[String], indent: &str, style: &Style) -> String {
    let mut lines: Vec<String> = Vec::new();
    for item in items {
        let has_room = |line: &&mut String| ", ,".len() + item.width() <= style.room(line);
        match lines.last_mut().filter(has_room) {
            Some(line) => *line += &format!(", {item}"),
            None => lines.push(format!("{indent}{item}")),
        }
    }
    lines.join(",\n")
}

/// Writes JSON text as a raw string, with as many `#` as it needs.
pub(super) fn raw(json: &str) -> String {
    let escape = |letter: char| match is_bidi_control(letter) {
        true => format!("\\u{:04x}", u32::from(letter)),
        false => letter.to_string(),
    };
    let text: String = json.chars().map(escape).collect();
    let hashes = |after: &str| after.len() - after.trim_start_matches('#').len();
    let fence = "#".repeat(text.split('"').skip(1).map(hashes).max().unwrap_or(0) + 1);
    if fence.len() > 255 { string(&text) } else { format!("r{fence}\"{text}\"{fence}") }
}

/// Whether a character changes the direction of text. rustc rejects those in source, unless they
/// are escaped.
pub(super) fn is_bidi_control(letter: char) -> bool {
    matches!(letter, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

pub(super) fn json_line(value: &Value) -> String {
    match value {
        Value::Array(items) => {
            format!("[{}]", items.iter().map(json_line).collect::<Vec<_>>().join(", "))
        }
        Value::Object(fields) => {
            let fields = in_reading_order(fields).map(|(key, value)| key + &json_line(value));
            format!("{{{}}}", fields.collect::<Vec<_>>().join(", "))
        }
        _ => value.to_string(),
    }
}

/// Writes JSON with a line for each field or item, and more for one that is too long for its line.
pub(super) fn json_lines(value: &Value, indent: &str, style: &Style) -> String {
    let inner = style.deeper(indent);
    let member = |(key, value): (String, &Value)| {
        let line = format!("{key}{}", json_line(value));
        match line.width() < style.room(&inner) {
            true => format!("{inner}{line}"),
            false => format!("{inner}{key}{}", json_lines(value, &inner, style)),
        }
    };
    match value {
        Value::Object(fields) if !fields.is_empty() => {
            let lines: Vec<_> = in_reading_order(fields).map(member).collect();
            format!("{{\n{}\n{indent}}}", lines.join(",\n"))
        }
        Value::Array(items) if items.iter().any(Value::is_object) => {
            let lines: Vec<_> = items.iter().map(|item| member((String::new(), item))).collect();
            format!("[\n{}\n{indent}]", lines.join(",\n"))
        }
        Value::Array(items) if !items.is_empty() => {
            let items: Vec<_> = items.iter().map(json_line).collect();
            format!("[\n{}\n{indent}]", filled(&items, &inner, style))
        }
        _ => value.to_string(),
    }
}

/// The fields, each key written as `"key": `. `type` and `description` come first, as people write
/// them.
fn in_reading_order(fields: &Map<String, Value>) -> impl Iterator<Item = (String, &Value)> {
    let mut fields: Vec<_> = fields.iter().collect();
    fields.sort_by_key(|&(key, _)| (key != "type", key != "description", key));
    fields.into_iter().map(|(key, value)| (format!("{}: ", Value::from(key.as_str())), value))
}
