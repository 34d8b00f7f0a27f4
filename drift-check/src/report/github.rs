//! Writes a report as workflow commands, which GitHub shows on the lines of a pull request.

use super::{Finding, Report, level};

impl Report {
    pub(crate) fn github(&self) -> String {
        let command = |finding: &Finding| {
            let file =
                escape(&self.path_from_here(finding)).replace(':', "%3A").replace(',', "%2C");
            let (place, message) = (
                &finding.location,
                escape(&format!("{}\nhelp: {}", finding.message, finding.help)),
            );
            format!(
                "::{} file={file},line={},col={},title={}::{message}\n",
                level(finding.is_error),
                place.line,
                place.column,
                finding.rule
            )
        };
        self.findings.iter().map(command).chain([self.summary(&self.findings)]).collect()
    }
}

/// Escapes text for a workflow command. A line break in a name would otherwise start a command of
/// its own.
fn escape(text: &str) -> String {
    text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")
}
