//! Keeps a table of the tools up to date inside a user's README.

use super::markdown::text;
use crate::markdown::{self, Line};
use crate::schema::{self, strings};
use crate::{Action, Catalog, Error};

const START: &str = "<!-- crewmaster:start -->";
const END: &str = "<!-- crewmaster:end -->";

impl Catalog {
    /// Returns the document with a current table of the tools between its lines
    /// `<!-- crewmaster:start -->` and `<!-- crewmaster:end -->`.
    ///
    /// Everything else stays as it is. So does a table that differs only in a formatter's padding,
    /// so a test can compare the result with the document.
    ///
    /// ```
    /// let catalog = crewmaster::Catalog::read(br#"[{"name": "ping", "description": "Say hello."}]"#)?;
    /// let readme = catalog.update_markdown("<!-- crewmaster:start -->\n<!-- crewmaster:end -->\n")?;
    /// assert!(readme.contains("| `ping` | Say hello. |"));
    /// assert_eq!(catalog.update_markdown(&readme)?, readme);
    /// # Ok::<(), crewmaster::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Fails unless the document has each of the two lines exactly once, in that order. Lines in
    /// fenced code do not count.
    pub fn update_markdown(&self, document: &str) -> Result<String, Error> {
        let (start, end) = (marker(document, START)?, marker(document, END)?);
        if end.offset < start.offset {
            return Err(Error::validation(format!("`{END}` comes before `{START}`")));
        }
        let header = ["| Tool | Description | Required | Optional |", "|---|---|---|---|"];
        let rows = header.map(str::to_owned).into_iter().chain(self.actions().map(row));
        // The blank lines keep the table apart from the markers.
        let newline = &start.text[start.text.trim_end_matches(['\r', '\n']).len()..];
        let table =
            format!("{newline}{}{newline}{newline}", rows.collect::<Vec<_>>().join(newline));
        let (before, rest) = document.split_at(start.offset + start.text.len());
        let (old, after) = rest.split_at(end.offset - before.len());
        Ok([before, if unpadded(old).eq(unpadded(&table)) { old } else { &table }, after].concat())
    }
}

/// The one line that is `marker`, ignoring white space.
fn marker<'t>(document: &'t str, marker: &str) -> Result<Line<'t>, Error> {
    let is_marker = |line: &Line| {
        let letters = |text| {
            str::chars(text).filter(|letter| !letter.is_whitespace() && *letter != '\u{feff}')
        };
        !line.is_code && letters(line.text).eq(letters(marker))
    };
    let mut found = markdown::lines(document).zip(1_usize..).filter(|(line, _)| is_marker(line));
    match (found.next(), found.next()) {
        (Some((line, _)), None) => Ok(line),
        (Some((_, first)), Some((_, second))) => {
            Err(Error::validation(format!("`{marker}` is on both line {first} and line {second}")))
        }
        (None, _) => Err(Error::validation(format!(
            "there is no line `{marker}`; put the two lines `{START}` and `{END}` where the table belongs"
        ))),
    }
}

/// The cells of each row of a table, so that two tables can be compared without their padding.
fn unpadded(table: &str) -> impl Iterator<Item = Vec<&str>> {
    let rows = markdown::lines(table).map(|line| line.text).filter(|row| !row.trim().is_empty());
    rows.map(|row| if markdown::is_table_rule(row) { Vec::new() } else { markdown::cells(row) })
}

fn row(action: &Action) -> String {
    let lines = action.description().trim().lines().take_while(|line| !line.trim().is_empty());
    let summary = lines.flat_map(str::split_whitespace).collect::<Vec<_>>().join(" ");
    let schema = schema::plain(action.input_schema());
    let required: std::collections::HashSet<_> =
        schema.as_object().into_iter().flat_map(|fields| strings(fields, "required")).collect();
    let mut names: Vec<_> = schema["properties"]
        .as_object()
        .into_iter()
        .flat_map(|properties| properties.keys())
        .collect();
    names.sort();
    let [required, optional] = [true, false].map(|is_required| {
        let names = names.iter().filter(|name| required.contains(name.as_str()) == is_required);
        names.map(|name| code(name)).collect::<Vec<_>>().join(", ")
    });
    format!("| {} | {} | {required} | {optional} |", code(action.name()), text(&summary))
}

/// A name as a code span, or as escaped text if it could break out of the span or the cell.
fn code(name: &str) -> String {
    let is_unsafe = |letter: char| matches!(letter, '`' | '|' | '\\') || letter.is_control();
    if name.is_empty() || name.contains(is_unsafe) { text(name) } else { format!("`{name}`") }
}
