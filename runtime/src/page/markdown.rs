//! Renders the catalog as Markdown.

use super::{Row, effects, facts, heading, rows};
use crate::{Action, Catalog, Manifest};

impl Catalog {
    /// A Markdown reference of the tools. The catalog's own text is escaped, so it shows as written.
    pub fn to_markdown(&self) -> String {
        let mut blocks = vec!["# Tools".to_owned()];
        for manifest in self.manifests() {
            let heading = heading(manifest);
            blocks.extend((!heading.is_empty()).then(|| format!("## {}", text(&heading))));
            blocks.push(text(manifest.summary()));
            blocks.extend(manifest.actions().iter().flat_map(|action| {
                tool(manifest, action, if heading.is_empty() { "##" } else { "###" })
            }));
        }
        blocks.retain(|block| !block.is_empty());
        blocks.join("\n\n") + "\n"
    }
}

fn tool(manifest: &Manifest, action: &Action, level: &str) -> Vec<String> {
    let effects =
        Some(("Effects", effects(action).join(", "))).filter(|(_, effects)| !effects.is_empty());
    let title = action.title().map(|title| ("Title", title.to_owned()));
    let facts: Vec<_> = title
        .into_iter()
        .chain(effects)
        .chain(facts(manifest, action))
        .map(|(label, value)| format!("- {label}: {}", text(&value)))
        .collect();
    let mut blocks = vec![format!("{level} {}", text(action.name()))];
    blocks.extend(action.description().split("\n\n").map(text));
    blocks.extend([
        table("Parameter", &rows(action.input_schema())),
        table("Result", &action.output_schema().map(rows).unwrap_or_default()),
        facts.join("\n"),
    ]);
    blocks
}

fn table(what: &str, rows: &[Row]) -> String {
    let line = |row: &Row| {
        let details: Vec<_> = [&row.description]
            .into_iter()
            .chain(&row.notes)
            .filter(|detail| !detail.is_empty())
            .map(|detail| text(detail))
            .collect();
        format!(
            "\n| {} | {} | {} | {} |",
            text(&row.place),
            text(&row.kind),
            if row.is_required { "yes" } else { "no" },
            details.join("<br>")
        )
    };
    if rows.is_empty() {
        String::new()
    } else {
        format!(
            "| {what} | Type | Required | Description |\n|---|---|---|---|{}",
            rows.iter().map(line).collect::<String>()
        )
    }
}

/// Escapes `raw` as one line of Markdown that renders as that text in a paragraph, a heading or a
/// table.
pub(super) fn text(raw: &str) -> String {
    let letters: Vec<_> = raw.trim().replace("\r\n", "\n").chars().collect();
    let mut escaped = String::new();
    for (index, &letter) in letters.iter().enumerate() {
        let is_inside_a_word = index > 0
            && letters[index - 1].is_alphanumeric()
            && letters.get(index + 1).is_some_and(|next| next.is_alphanumeric());
        let starts_a_list = || letters[..index].iter().all(char::is_ascii_digit);
        match letter {
            '\n' | '\r' => escaped.push_str("<br>"),
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            '&' => escaped.push_str("&amp;"),
            '_' if is_inside_a_word => escaped.push(letter),
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '#' | '~' | '$' => {
                escaped.extend(['\\', letter])
            }
            '-' | '+' | '.' | ')' | '=' if index < 10 && starts_a_list() => {
                escaped.extend(['\\', letter])
            }
            _ if letter.is_control() => escaped.push(' '),
            _ => escaped.push(letter),
        }
    }
    escaped
}
