//! Reads just enough of Markdown to tell code from text, and to split a table's rows.

/// One line of a Markdown document.
pub(crate) struct Line<'t> {
    /// Where the line starts in the document, in bytes.
    pub offset: usize,
    /// The line, including its line break.
    pub text: &'t str,
    /// Whether the line is inside a fenced code block, or is one of its fences.
    pub is_code: bool,
}

pub(crate) fn lines(document: &str) -> impl Iterator<Item = Line<'_>> {
    let (mut offset, mut open) = (0, None::<&str>);
    std::iter::from_fn(move || {
        let rest = Some(&document[offset..]).filter(|rest| !rest.is_empty())?;
        let end = rest
            .find(['\r', '\n'])
            .map_or(rest.len(), |end| end + if rest[end..].starts_with("\r\n") { 2 } else { 1 });
        let (text, was_code) = (&rest[..end], open.is_some());
        open = match (open, fence(text)) {
            (None, Some((marks, _))) => Some(marks),
            (Some(opening), Some((marks, ""))) if marks.starts_with(opening) => None,
            _ => open,
        };
        let line = Line { offset, text, is_code: was_code || open.is_some() };
        offset += end;
        Some(line)
    })
}

/// If the line is a code fence, its run of backticks or tildes and the text after that.
fn fence(line: &str) -> Option<(&str, &str)> {
    let line = line.trim();
    let mark = line.chars().next().filter(|mark| matches!(mark, '`' | '~'))?;
    let (marks, after) = line.split_at(line.len() - line.trim_start_matches(mark).len());
    (marks.len() >= 3 && !after.contains('`')).then_some((marks, after))
}

/// The trimmed cells of a row of a table.
pub(crate) fn cells(row: &str) -> Vec<&str> {
    let row = row.trim();
    let (mut cells, mut start) = (Vec::new(), usize::from(row.starts_with('|')));
    for (bar, _) in
        row.match_indices('|').filter(|(bar, _)| *bar > 0 && !row[..*bar].ends_with('\\'))
    {
        cells.push(row[start..bar].trim());
        start = bar + 1;
    }
    cells.extend((start < row.len()).then(|| row[start..].trim()));
    cells
}

/// Whether this is the row of dashes under a table's header.
pub(crate) fn is_table_rule(row: &str) -> bool {
    row.contains('|')
        && row.contains('-')
        && row.chars().all(|mark| matches!(mark, '|' | '-' | ':') || mark.is_whitespace())
}

/// The text after the bullet or number, if the line is an item of a list.
pub(crate) fn item(line: &str) -> Option<&str> {
    let line = line.trim_start_matches([' ', '\t', '\u{a0}']);
    let after_number = line.trim_start_matches(|digit: char| digit.is_ascii_digit());
    let rest = match line.len() - after_number.len() {
        0 => line.strip_prefix(['-', '*', '+', '•'])?,
        _ => after_number.strip_prefix(['.', ')'])?,
    };
    rest.strip_prefix([' ', '\t', '\u{a0}'])
}
