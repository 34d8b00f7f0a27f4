//! Renders the catalog as one HTML page.

use super::{Row, effects, facts, heading, rows};
use crate::{Action, Catalog, Manifest};

impl Catalog {
    /// A self-contained HTML page on which to browse and filter the tools. It loads nothing, and
    /// the catalog's own text is escaped.
    ///
    /// ```
    /// let catalog = crewmaster::Catalog::read(br#"[{"name": "bold", "description": "Adds <b>."}]"#)?;
    /// assert!(catalog.to_html().contains("Adds &lt;b&gt;."));
    /// # Ok::<(), crewmaster::Error>(())
    /// ```
    pub fn to_html(&self) -> String {
        let (style, script) = (include_str!("page.css"), include_str!("page.js"));
        let sections: String = self.manifests().iter().map(section).collect();
        format!(
            r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<title>Tools</title>
<style>{style}</style>
<header>
<h1>Tools</h1>
<input type="search" aria-label="Filter tools" placeholder="Filter by name, text or effect" autofocus>
<output aria-live="polite"></output>
</header>
<main>
{sections}</main>
<script>{script}</script>
</html>
"#
        )
    }
}

/// `text` escaped and wrapped in `tag`, which may have attributes. Empty text gives nothing.
fn element(tag: &str, text: &str) -> String {
    let escaped = text
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('\0', "\u{fffd}");
    if text.is_empty() {
        String::new()
    } else {
        format!("<{tag}>{escaped}</{}>", tag.split(' ').next().unwrap_or(tag))
    }
}

fn section(manifest: &Manifest) -> String {
    let tools: String = manifest.actions().iter().map(|action| tool(manifest, action)).collect();
    format!(
        "<section>\n{}{}\n{tools}</section>\n",
        element("h2", &heading(manifest)),
        element("p", manifest.summary())
    )
}

fn tool(manifest: &Manifest, action: &Action) -> String {
    let badge = |effect: &String| match effect.as_str() {
        "read" | "search" => element(r#"b class="safe""#, effect),
        "destructive" | "needs approval" => element(r#"b class="risky""#, effect),
        _ => element("b", effect),
    };
    let badges: Vec<_> = effects(action).iter().map(badge).collect();
    let facts: Vec<_> = facts(manifest, action)
        .iter()
        .map(|(label, value)| {
            format!("<div>{} {}</div>", element("dt", label), element("dd", value))
        })
        .collect();
    format!(
        "<article>\n<h3>{} {} {}</h3>\n{}\n{}{}<dl>{}</dl>\n</article>\n",
        element("code", action.name()),
        element("small", action.title().unwrap_or_default()),
        badges.join(" "),
        element(r#"p dir="auto""#, action.description()),
        table("Parameters", &rows(action.input_schema())),
        table("Result", &action.output_schema().map(rows).unwrap_or_default()),
        facts.join(" "),
    )
}

fn table(caption: &str, rows: &[Row]) -> String {
    let line = |row: &Row| {
        let notes: Vec<_> = row.notes.iter().map(|note| element("code", note)).collect();
        let kind = format!("{}{}", row.kind, if row.is_required { "" } else { ", optional" });
        format!(
            "<tr><th scope=\"row\">{}</th> {} <td>{} {}</td></tr>\n",
            element("code", &row.place),
            element("td", &kind),
            element(r#"p dir="auto""#, &row.description),
            notes.join(" ")
        )
    };
    if rows.is_empty() {
        String::new()
    } else {
        format!(
            "<table aria-label=\"{caption}\">\n{}</table>\n",
            rows.iter().map(line).collect::<String>()
        )
    }
}
