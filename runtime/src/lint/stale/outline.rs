//! Reads a Markdown document as a tree of blocks, each under its heading or list item.

use super::sentence::is_among;
use crate::markdown;

/// The depth of an unindented block. Headings have the depths 1 to 6.
const FIRST_ITEM_DEPTH: usize = 7;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Shape {
    Heading,
    Item,
    Paragraph,
    Row,
}

pub(super) struct Block<'t> {
    pub shape: Shape,
    /// The block's text, without the marks of a heading or a list item.
    pub text: &'t str,
    pub parent: Option<usize>,
    /// Blocks in the same series are the items of one list, the rows of one table, or the headings
    /// of one level in one section.
    pub series: Series,
    /// The text that introduces the series: a table's header, or else the text before it.
    pub label: &'t str,
}

/// A series is identified by its shape, its parent, and a number that tells two runs apart.
pub(super) type Series = (Shape, Option<usize>, usize);

/// Splits a document into blocks. Code is left out, and so are sections such as a changelog, which
/// may rightly name what no longer exists.
pub(super) fn blocks(document: &str) -> Vec<Block<'_>> {
    let lines: Vec<_> = markdown::lines(document).collect();
    let mut blocks: Vec<Block> = Vec::new();
    // The depth and the index of each heading and item that the next block may be under.
    let mut open: Vec<(usize, usize)> = Vec::new();
    // The start of the last block, if the next line may continue it.
    let mut unfinished = None;
    let (mut table, mut history) = (None, None);
    let (mut lead, mut lead_number) = ("", 0);
    for (number, line) in lines.iter().enumerate() {
        let (text, end) = (line.text.trim(), line.offset + line.text.trim_end().len());
        if line.is_code || text.is_empty() || text.starts_with("<!--") {
            (unfinished, table) = (None, None);
            continue;
        } else if markdown::is_table_rule(text) {
            continue;
        } else if text.contains('|')
            && lines.get(number + 1).is_some_and(|next| markdown::is_table_rule(next.text))
        {
            (unfinished, table) = (None, Some((number, text)));
            continue;
        }
        table = table.filter(|_| text.contains('|'));
        let indent = line.text.len() - line.text.trim_start().len();
        let (shape, text, depth) = match (table, heading(text), markdown::item(text)) {
            (Some(_), ..) => (Shape::Row, text, FIRST_ITEM_DEPTH + indent),
            (_, Some((level, title)), _) => (Shape::Heading, title, level),
            (.., Some(item)) => (Shape::Item, item, FIRST_ITEM_DEPTH + indent),
            _ => (Shape::Paragraph, text, FIRST_ITEM_DEPTH + indent),
        };
        if shape == Shape::Heading && history.is_none_or(|level| depth <= level) {
            history = is_history(text).then_some(depth);
        }
        if history.is_some() {
            continue;
        } else if let (Shape::Paragraph, Some(start), Some(last)) =
            (shape, unfinished, blocks.last_mut())
        {
            last.text = &document[start..end];
            continue;
        }
        unfinished = matches!(shape, Shape::Paragraph | Shape::Item).then_some(end - text.len());
        open.truncate(open.partition_point(|(outer, _)| *outer < depth));
        let parent = open.last().map(|(_, index)| *index);
        let outer = parent.map_or("", |parent| blocks[parent].text);
        let is_nested = parent.is_some_and(|parent| blocks[parent].shape == Shape::Item);
        let (run, label) = match (shape, table) {
            (_, Some(header)) => header,
            (Shape::Item, _) if !is_nested => (lead_number, lead),
            _ => (depth, outer),
        };
        if shape == Shape::Heading || shape == Shape::Paragraph && !is_nested {
            (lead, lead_number) = (text, number);
        }
        open.extend(matches!(shape, Shape::Heading | Shape::Item).then_some((depth, blocks.len())));
        blocks.push(Block { shape, text, parent, series: (shape, parent, run), label });
    }
    blocks
}

fn heading(line: &str) -> Option<(usize, &str)> {
    let title = line.trim_start_matches('#');
    let level = line.len() - title.len();
    ((1..FIRST_ITEM_DEPTH).contains(&level) && title.starts_with(char::is_whitespace))
        .then(|| (level, title.trim_start()))
}

fn is_history(title: &str) -> bool {
    mentions(
        title,
        "changelog changes migration migrating upgrading deprecated renamed removed roadmap planned todo",
    )
}

/// Whether the text has any of `words`, which are separated by spaces.
pub(super) fn mentions(text: &str, words: &str) -> bool {
    text.split(|mark: char| !mark.is_alphanumeric() && mark != '_')
        .any(|word| is_among(word, words))
}
