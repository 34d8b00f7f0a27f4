//! Lays an attribute out over lines as rustfmt would, so that formatting changes nothing
//! afterwards.

use std::fmt;

use proc_macro2::{TokenStream, TokenTree};
use serde_json::Value;
use unicode_width::UnicodeWidthStr;

use super::literal;
use super::style::Style;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Attribute {
    pub path: String,
    pub entries: Vec<Entry>,
}

/// One comma-separated argument of an attribute.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Entry {
    /// Source that is written as it is.
    Code(String),
    /// A string that may be broken over lines, with its key if it has one.
    Prose(Option<&'static str>, String),
    Json(&'static str, Value),
    /// A key, and the source of each item.
    List(String, Vec<String>),
}

impl Attribute {
    pub fn new(path: &str, entries: Vec<Entry>) -> Attribute {
        Attribute { path: path.to_owned(), entries }
    }

    pub fn doc(text: &str) -> Attribute {
        Attribute::new("doc", vec![Entry::Prose(None, text.to_owned())])
    }

    pub fn is_doc(&self) -> bool {
        self.path == "doc"
    }

    pub fn is_action(&self) -> bool {
        self.path == "crewmaster::action"
    }

    /// Whether the attribute tells the macro what the parameters are.
    pub fn declares_params(&self) -> bool {
        let is_a_schema = |entry: &Entry| matches!(entry, Entry::Json("input_schema", _));
        self.path == "param" || self.entries.iter().any(is_a_schema)
    }

    /// The attribute's text, for a line that starts with `indent`. The first line comes without
    /// that indent.
    pub(super) fn laid_out(&self, indent: &str, style: &Style) -> String {
        if let (true, [Entry::Prose(_, text)]) = (self.is_doc(), &self.entries[..]) {
            let lines = text.split('\n').map(|line| format!("/// {line}").trim_end().to_owned());
            return lines.collect::<Vec<_>>().join(&format!("\n{indent}"));
        }
        let (line, arguments) = (self.to_string(), self.arguments());
        let (is_formatted, is_sole) = (self.is_formatted(), self.entries.len() == 1);
        let is_short = !is_formatted || is_sole || arguments.width() <= style.arguments_width();
        let fits = line.width() <= style.room(indent) && !line.contains('\n');
        if self.entries.is_empty() || fits && is_short {
            return line;
        }
        let (open, inner) = (format!("#[{}(", self.path), style.deeper(indent));
        // rustfmt keeps a sole multi-line entry next to the brackets, if its first line is short.
        if let [entry] = &self.entries[..] {
            let text = entry.broken(indent, style);
            let room = style.room(&format!("{indent}{open})]")).min(style.arguments_width());
            if text.split_once('\n').is_some_and(|(first, _)| first.width() <= room) {
                return format!("{open}{text})]");
            }
        }
        let lines: Vec<_> = self.entries.iter().map(|it| it.fitted(&inner, style)).collect();
        // No trailing comma, since rustfmt would remove it.
        format!("{open}\n{inner}{}\n{indent})]", lines.join(&format!(",\n{inner}")))
    }

    /// Whether rustfmt formats the attribute, as it does only if every entry is a meta item.
    pub(super) fn is_formatted(&self) -> bool {
        self.entries.iter().all(|entry| is_a_meta_item(&entry.to_string()))
    }

    pub(super) fn arguments(&self) -> String {
        self.entries.iter().map(Entry::to_string).collect::<Vec<_>>().join(", ")
    }
}

/// Writes the attribute on one line.
impl fmt::Display for Attribute {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self.entries.is_empty() {
            true => write!(formatter, "#[{}]", self.path),
            false => write!(formatter, "#[{}({})]", self.path, self.arguments()),
        }
    }
}

impl Entry {
    pub fn code(source: impl Into<String>) -> Entry {
        Entry::Code(source.into())
    }

    /// A key with a string that stays on one line.
    pub fn text(key: &str, text: &str) -> Entry {
        Entry::Code(format!("{key} = {}", literal::string(text)))
    }

    pub fn texts(key: &str, texts: impl IntoIterator<Item = impl AsRef<str>>) -> Entry {
        let items = texts.into_iter().map(|text| literal::string(text.as_ref()));
        Entry::List(key.to_owned(), items.collect())
    }

    /// The entry for a line of its own, broken over several if it would not fit with its comma.
    fn fitted(&self, indent: &str, style: &Style) -> String {
        let line = self.to_string();
        if line.width() < style.room(indent) { line } else { self.broken(indent, style) }
    }

    fn broken(&self, indent: &str, style: &Style) -> String {
        let inner = style.deeper(indent);
        match self {
            Entry::Code(source) => source.clone(),
            Entry::Prose(None, text) => literal::prose("", text, (indent, indent), style),
            Entry::Prose(Some(key), text) => {
                literal::prose(&format!("{key} = "), text, (indent, &inner), style)
            }
            Entry::Json(key, value) => {
                format!("{key} = {}", literal::raw(&literal::json_lines(value, indent, style)))
            }
            Entry::List(key, items) => {
                format!("{key} = [\n{}\n{indent}]", literal::filled(items, &inner, style))
            }
        }
    }
}

/// Writes the entry on one line.
impl fmt::Display for Entry {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Entry::Code(source) => formatter.write_str(source),
            Entry::Prose(None, text) => formatter.write_str(&literal::string(text)),
            Entry::Prose(Some(key), text) => write!(formatter, "{key} = {}", literal::string(text)),
            Entry::Json(key, value) => {
                write!(formatter, "{key} = {}", literal::raw(&literal::json_line(value)))
            }
            Entry::List(key, items) => write!(formatter, "{key} = [{}]", items.join(", ")),
        }
    }
}

/// Whether an entry is a meta item: a path, a literal or `key = literal`.
fn is_a_meta_item(entry: &str) -> bool {
    let tokens: Vec<_> = entry.parse::<TokenStream>().into_iter().flatten().collect();
    match &tokens[..] {
        [TokenTree::Literal(_)] => true,
        [TokenTree::Ident(_), TokenTree::Punct(sign), value] if sign.as_char() == '=' => {
            matches!(value, TokenTree::Literal(_))
                || matches!(value.to_string().as_str(), "true" | "false")
        }
        _ => syn::parse_str::<syn::Path>(entry).is_ok(),
    }
}
