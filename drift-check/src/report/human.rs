//! Renders a finding for the terminal, in rustc's style.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use annotate_snippets::{AnnotationKind, Element, Group, Level, Origin, Patch, Renderer, Snippet};

use super::Finding;
use crate::edits::Edit;
use crate::source::{File, Sources, Span};
use crate::verdict::Statement;

/// A longer line is not shown, as the renderer would go through all of it for each finding on it.
pub(super) const LONGEST_LINE: usize = 1000;

/// The source that a finding shows. It is rendered only if the report is printed as text.
#[derive(Clone, Debug)]
pub(super) struct Snippets {
    pub primary: Note,
    pub related: Vec<Note>,
}

#[derive(Clone)]
pub(super) struct Note {
    pub file: Arc<File>,
    pub at: Span,
    pub text: String,
}

/// The whole lines that a span touches, and the span's bytes in them.
struct Excerpt<'n> {
    lines: &'n str,
    marked: Range<usize>,
}

impl Snippets {
    pub fn new(statement: &Statement, sources: &Sources) -> Snippets {
        let note =
            |at: Span, text: &str| Note { file: sources.file(at.file), at, text: text.to_owned() };
        Snippets {
            primary: note(statement.at, &statement.label),
            related: statement.related.iter().map(|(at, text)| note(*at, text)).collect(),
        }
    }

    /// Joins two findings' snippets: this one's primary place, and then the other's places,
    /// labelled with `message`.
    pub fn beside(&self, other: &Snippets, message: &str) -> Snippets {
        let first = Note { text: message.to_owned(), ..other.primary.clone() };
        let mut related: Vec<_> = [first].into_iter().chain(other.related.clone()).collect();
        related.retain(|note| note.at != self.primary.at);
        Snippets { primary: self.primary.clone(), related }
    }
}

impl Note {
    /// The lines to show. `None` if they are too long.
    fn excerpt(&self) -> Option<Excerpt<'_>> {
        if self.at.start.1.max(self.at.end.1) as usize > LONGEST_LINE {
            return None;
        }
        let (start, marked) = (self.file.offset((self.at.start.0, 0)), self.file.range(self.at));
        let rest = &self.file.text[marked.end..];
        let length = match rest.bytes().take(LONGEST_LINE).position(|byte| byte == b'\n') {
            Some(length) => length + 1,
            None if rest.len() <= LONGEST_LINE => rest.len(),
            None => return None,
        };
        let lines = &self.file.text[start..marked.end + length];
        Some(Excerpt { lines, marked: marked.start - start..marked.end - start })
    }

    fn snippet<'n, T: Clone>(&'n self, lines: &'n str) -> Snippet<'n, T> {
        Snippet::source(lines).line_start(self.at.start.0 as usize).path(&self.file.name)
    }

    fn annotated(&self, kind: AnnotationKind) -> Element<'_> {
        let Some(Excerpt { lines, marked }) = self.excerpt() else {
            let (line, column) = (self.at.start.0 as usize, self.at.start.1 as usize + 1);
            return Origin::path(&self.file.name).line(line).char_column(column).into();
        };
        let label = Some(printable(&self.text)).filter(|label| !label.is_empty());
        self.snippet(lines).annotation(kind.span(marked).label(label)).into()
    }
}

/// An edit as a patch to show. `None` if its lines are too long.
fn patch(Edit { file, range, text }: &Edit) -> Option<Element<'_>> {
    let (first, last) = (file.position(range.start).0, file.position(range.end).0);
    let (start, end) = (file.offset((first, 0)), file.offset((last + 1, 0)));
    let patch = Patch::new(range.start - start..range.end - start, text.replace('\r', ""));
    let snippet = Snippet::source(&file.text[start..end]).line_start(first as usize);
    let is_short = (end - start).saturating_sub(range.len()) <= LONGEST_LINE;
    is_short.then(|| snippet.path(&file.name).patch(patch).into())
}

impl fmt::Debug for Note {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}:{}: {:?}", self.file.name, self.at.start.0, self.text)
    }
}

pub(super) fn render(finding: &Finding, renderer: &Renderer) -> String {
    let Snippets { primary, related } = &finding.snippets;
    let level = if finding.is_error { Level::ERROR } else { Level::WARNING };
    let main = Group::with_title(level.primary_title(&finding.message).id(finding.rule))
        .element(primary.annotated(AnnotationKind::Primary))
        .elements(related.iter().map(|note| note.annotated(AnnotationKind::Context)));
    let help = printable(&finding.help);
    let edits = finding.fix.iter().filter(|fix| fix.is_safe).flat_map(|fix| &fix.edits);
    let patches: Vec<_> = edits.filter_map(patch).collect();
    let groups = match patches.is_empty() {
        true => vec![main.element(Level::HELP.message(&help))],
        false => vec![main, Level::HELP.secondary_title(&help).elements(patches)],
    };
    renderer.render(&groups)
}

/// Replaces control characters. Names come from the source, and must not bring terminal escapes
/// with them.
pub fn printable(text: &str) -> String {
    text.replace(char::is_control, "\u{fffd}")
}
