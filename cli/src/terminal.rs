//! All the command's output. Data goes to stdout and messages to stderr, in colour only on a
//! terminal.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};

use anstyle::{AnsiColor, Style};

pub const BAD: Style = AnsiColor::Red.on_default().bold();
pub const DOUBTFUL: Style = AnsiColor::Yellow.on_default().bold();
pub const FINE: Style = AnsiColor::Green.on_default().bold();

/// Formats one line as `label: text`, with the label in colour and the text escaped.
pub fn line(style: Style, label: &str, text: impl Display) -> String {
    format!("{style}{label}{style:#}: {}\n", escaped(text))
}

/// Escapes control characters, so that text from a catalog or a server cannot send escape sequences
/// to the terminal.
pub fn escaped(text: impl Display) -> String {
    let escape = |letter: char| {
        if letter.is_control() { letter.escape_default().to_string() } else { letter.to_string() }
    };
    text.to_string().chars().map(escape).collect()
}

/// Writes text to stdout exactly as it is, for another program to read.
pub fn data(text: &str) -> Result<(), String> {
    check_written(io::stdout().write_all(text.as_bytes()))
}

/// Writes a report's lines to stdout. Their colours are stripped unless it is a terminal.
pub fn report(lines: impl IntoIterator<Item = String>) -> Result<(), String> {
    check_written(anstream::stdout().write_all(lines.into_iter().collect::<String>().as_bytes()))
}

/// Writes a warning to stderr.
pub fn warn(text: impl Display) {
    tell([line(DOUBTFUL, "warning", text)]);
}

/// Replaces the progress line on stderr, if that is a terminal. An empty text clears it.
pub fn progress(text: &str) {
    /// Moves the cursor to the start of the line, and erases the line.
    const CLEAR_LINE: &str = "\r\x1b[K";
    if io::stderr().is_terminal() {
        _ = write!(io::stderr(), "{CLEAR_LINE}{}", escaped(text));
    }
}

/// Writes lines to stderr. Their colours are stripped unless it is a terminal.
pub fn tell(lines: impl IntoIterator<Item = String>) {
    // If stderr is closed, there is nowhere to report that either.
    _ = anstream::stderr().write_all(lines.into_iter().collect::<String>().as_bytes());
}

/// Turns a failed write into a message. A broken pipe is not a failure: it only means that the
/// reader, such as `head`, has seen enough.
fn check_written(written: io::Result<()>) -> Result<(), String> {
    written.or_else(|error| {
        if error.kind() == io::ErrorKind::BrokenPipe {
            Ok(())
        } else {
            Err(format!("cannot write the output: {error}"))
        }
    })
}
