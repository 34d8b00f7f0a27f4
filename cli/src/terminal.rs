//! Data goes to stdout and messages to stderr, in colour only on a terminal.

use std::fmt::Display;
use std::io::{self, Write};

use anstyle::{AnsiColor, Style};

pub const BAD: Style = AnsiColor::Red.on_default().bold();
pub const DOUBTFUL: Style = AnsiColor::Yellow.on_default().bold();
pub const FINE: Style = AnsiColor::Green.on_default().bold();

/// `label: text`.
pub fn line(style: Style, label: &str, text: impl Display) -> String {
    format!("{style}{label}{style:#}: {}\n", inert(text))
}

/// Text from a catalog gets no say over the terminal.
pub fn inert(text: impl Display) -> String {
    let escape = |letter: char| {
        if letter.is_control() { letter.escape_default().to_string() } else { letter.to_string() }
    };
    text.to_string().chars().map(escape).collect()
}

pub fn data(text: &str) -> Result<(), String> {
    finish(io::stdout().write_all(text.as_bytes()))
}

pub fn report(lines: impl IntoIterator<Item = String>) -> Result<(), String> {
    finish(anstream::stdout().write_all(lines.into_iter().collect::<String>().as_bytes()))
}

pub fn warn(text: impl Display) {
    tell([line(DOUBTFUL, "warning", text)]);
}

pub fn tell(lines: impl IntoIterator<Item = String>) {
    // If stderr is closed, there is no one left to tell.
    _ = anstream::stderr().write_all(lines.into_iter().collect::<String>().as_bytes());
}

/// A reader that has seen enough, as `head` has, is no failure.
fn finish(written: io::Result<()>) -> Result<(), String> {
    written.or_else(|error| {
        if error.kind() == io::ErrorKind::BrokenPipe {
            Ok(())
        } else {
            Err(format!("cannot write the output: {error}"))
        }
    })
}
