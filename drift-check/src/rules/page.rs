//! Each rule's section of `docs/rules.md`, which is built into the command.

use crate::verdict::{Definition, Level};

const PAGE: &str = include_str!("../../rules.md");

/// The rule's section in Markdown, without its heading. Links to other pages are reduced to their
/// text.
pub fn page(definition: &Definition) -> String {
    let (text, heading) = (PAGE.replace('\r', ""), format!("{}\n", definition.rule.id()));
    match text.split("\n## ").find_map(|section| section.strip_prefix(&heading)) {
        Some(section) => without_links(section.trim()).replace(",standalone_crate", ""),
        // `rules.md` is a symbolic link, so a checkout without those, as git makes on Windows, has
        // no page here.
        None => format!("{}\n\n**Fix:** {}", definition.meaning, definition.fix),
    }
}

pub fn level(definition: &Definition) -> &'static str {
    if definition.level == Level::Error { "error" } else { "warning" }
}

fn without_links(mut markdown: &str) -> String {
    let mut plain = String::new();
    while let Some((before, after)) = markdown.split_once(".md)")
        && let Some((text, _)) = before.rsplit_once("](")
        && let Some((start, label)) = text.rsplit_once('[')
    {
        plain.extend([start, label]);
        markdown = after;
    }
    plain + markdown
}
