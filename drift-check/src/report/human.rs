//! A finding as rustc would show it.

use std::ops::Range;
use std::sync::Arc;

use annotate_snippets::{AnnotationKind, Group, Level, Patch, Renderer, Snippet};

use crate::source::{File, Sources, Span};
use crate::verdict::{self, Finding};

/// The whole lines that a span touches. The renderer's time grows with the text that it is given.
struct Excerpt {
    file: Arc<File>,
    first_line: usize,
    lines: Range<usize>,
    marked: Range<usize>,
}

impl Excerpt {
    fn new(sources: &Sources, span: Span) -> Excerpt {
        let file = sources.file(span.file);
        let (start, marked) = (file.offset((span.start.0, 0)), file.range(span));
        let end = file.text[marked.end..]
            .find('\n')
            .map_or(file.text.len(), |length| marked.end + length + 1);
        Excerpt {
            first_line: span.start.0 as usize,
            lines: start..end,
            marked: marked.start - start..marked.end - start,
            file,
        }
    }

    fn snippet<T: Clone>(&self) -> Snippet<'_, T> {
        Snippet::source(&self.file.text[self.lines.clone()])
            .line_start(self.first_line)
            .path(&self.file.name)
    }
}

/// Plain, and in colour.
pub fn render(finding: &Finding, sources: &Sources) -> [String; 2] {
    let primary = Excerpt::new(sources, finding.statement.at);
    let related: Vec<_> = finding
        .statement
        .related
        .iter()
        .map(|(at, note)| (Excerpt::new(sources, *at), note))
        .collect();
    let fix =
        finding.statement.fix.as_ref().map(|(at, line)| (Excerpt::new(sources, *at), at, line));

    let level = if finding.level == verdict::Level::Error { Level::ERROR } else { Level::WARNING };
    let label = Some(finding.statement.label.as_str()).filter(|label| !label.is_empty());
    let main =
        Group::with_title(level.primary_title(&finding.statement.message).id(finding.rule.id()))
            .element(
                primary
                    .snippet()
                    .annotation(AnnotationKind::Primary.span(primary.marked.clone()).label(label)),
            )
            .elements(related.iter().map(|(excerpt, note)| {
                excerpt
                    .snippet()
                    .annotation(AnnotationKind::Context.span(excerpt.marked.clone()).label(*note))
            }));
    // Unlike a title, a message may hold styles, so names from the source must bring no escapes.
    let help = finding.statement.help.replace(char::is_control, "\u{fffd}");
    let groups = match &fix {
        None => vec![main.element(Level::HELP.message(&help))],
        Some((excerpt, at, line)) => {
            let before = excerpt.file.before(at.start);
            let patch = match before.trim().is_empty() {
                true => Patch::new(0..0, format!("{before}{line}\n")),
                false => Patch::new(excerpt.marked.start..excerpt.marked.start, format!("{line} ")),
            };
            vec![main, Level::HELP.secondary_title(&help).element(excerpt.snippet().patch(patch))]
        }
    };
    [Renderer::plain(), Renderer::styled()].map(|renderer| renderer.render(&groups))
}
