//! [`Error`], the one error type of this crate.

use std::cell::Cell;
use std::error::Error as StdError;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;
use std::{fmt, io};

use crate::Output;

/// The most bytes in an error's message, which may quote a caller's input.
#[cfg(feature = "registry")]
const LONGEST_TEXT: usize = 4 << 10;

/// Any failure in this crate. Its message names the cause, and [`kind`](Error::kind) classifies it.
///
/// An error that was made from another one, such as an I/O, JSON, HTTP or NATS error, returns that
/// from [`source`](StdError::source). The source stays in this process: a model or a
/// remote caller gets only the message and the output. It is ignored by `==`.
#[derive(Clone, PartialEq, Eq)]
pub struct Error(Box<Inner>);

#[derive(Clone, PartialEq, Eq)]
struct Inner {
    kind: ErrorKind,
    message: String,
    output: Option<Output>,
    retry_after: Option<Duration>,
    source: Source,
}

/// The error that an [`Error`] was made from, in a form that keeps `Error` cloneable, comparable and
/// unwind safe. We only ever read it, so a panic cannot leave it half changed.
#[derive(Clone, Default)]
struct Source(Option<Arc<AssertUnwindSafe<Box<dyn StdError + Send + Sync>>>>);

impl PartialEq for Source {
    fn eq(&self, _: &Source) -> bool {
        true
    }
}

impl Eq for Source {}

thread_local! {
    /// Whether `without_sources` is running on this thread.
    static HIDES_SOURCES: Cell<bool> = const { Cell::new(false) };
}

/// What went wrong, for code that handles failures differently.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A definition is not valid, or cannot be expressed in the chosen format.
    Validation,
    /// No tool has that name.
    NotFound,
    /// The tool is only a description, and cannot be called.
    NoHandler,
    /// The arguments do not fit the tool's schema, so the handler did not run.
    InvalidArguments,
    /// The context does not allow the call.
    PermissionDenied,
    /// The handler failed.
    Handler,
    /// The handler panicked.
    Panic,
    /// No answer came in time.
    Timeout,
    /// Something is larger, deeper or longer than allowed.
    LimitExceeded,
    /// No skill has that name.
    SkillNotFound,
    /// A resource, a sandbox, or a tool or skill that a skill names is not there.
    ResolutionFailure,
    /// A connection or a stream failed.
    Transport,
    /// Nothing in the mesh runs at that address.
    NoDestination,
    /// The model refused the request, or its reply cannot be used.
    Model,
    /// A model, a node or a tool cannot answer now, but may later.
    Unavailable,
    /// The tool has not run, because an MCP client must first ask its user and then call again.
    /// Only middleware and the record of calls see this kind.
    AwaitingApproval,
}

impl Error {
    /// Makes an error. If a handler returns it, the caller gets it with the same kind.
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Error {
        let (message, source) = (message.into(), Source::default());
        Error(Box::new(Inner { kind, message, output: None, retry_after: None, source }))
    }

    /// Makes an error that has JSON or images as well as text. Its message is the output's text.
    pub fn with_output(kind: ErrorKind, output: Output) -> Error {
        Error::new(kind, output.to_string()).carrying(output)
    }

    /// Attaches an output, and keeps the message.
    pub(crate) fn carrying(mut self, output: Output) -> Error {
        self.0.output = Some(output);
        self
    }

    /// Sets how long the caller should wait before trying again.
    #[must_use]
    pub fn with_retry_after(mut self, wait: Duration) -> Error {
        self.0.retry_after = Some(wait);
        self
    }

    /// Keeps the error that caused this one, for the host to read through
    /// [`source`](StdError::source). The message does not change, so a model is not shown the cause.
    ///
    /// ```
    /// use std::error::Error as _;
    /// use crewmaster::{Error, ErrorKind};
    ///
    /// let cause = std::io::Error::other("disk 3 is full");
    /// let error = Error::new(ErrorKind::Handler, "cannot save the note").with_source(cause);
    /// assert_eq!(error.to_string(), "cannot save the note");
    /// assert!(error.source().is_some_and(|source| source.is::<std::io::Error>()));
    /// ```
    #[must_use]
    pub fn with_source(mut self, source: impl Into<Box<dyn StdError + Send + Sync>>) -> Error {
        self.0.source = Source(Some(Arc::new(AssertUnwindSafe(source.into()))));
        self
    }

    /// An error with the message "`what`: `cause`", and `cause` as its source.
    pub(crate) fn wrap(
        kind: ErrorKind,
        what: impl fmt::Display,
        cause: impl StdError + Send + Sync + 'static,
    ) -> Error {
        Error::new(kind, format!("{what}: {cause}")).with_source(cause)
    }

    /// Replaces what a caller is shown, and keeps the kind, the wait and the source.
    #[cfg(feature = "registry")]
    pub(crate) fn reworded(mut self, message: String, output: Option<Output>) -> Error {
        (self.0.message, self.0.output) = (message, output);
        self
    }

    /// Takes secrets out of the message with `hide`. A source cannot be edited, so it is dropped if
    /// `hide` finds a secret anywhere in its chain.
    #[cfg(any(feature = "mcp-client", feature = "models"))]
    pub(crate) fn redacted(mut self, hide: impl Fn(&str) -> String) -> Error {
        let has_secret = |cause: &(dyn StdError + 'static)| {
            [cause.to_string(), format!("{cause:?}")].iter().any(|text| hide(text) != *text)
        };
        if std::iter::successors(self.source(), |&cause| cause.source()).any(has_secret) {
            self.0.source = Source::default();
        }
        self.map_message(hide)
    }

    #[cfg(any(feature = "mcp-client", feature = "mesh", feature = "models", feature = "skills"))]
    pub(crate) fn map_message(mut self, change: impl FnOnce(&str) -> String) -> Error {
        self.0.message = change(&self.0.message);
        self
    }

    /// Truncates a message that is too long to be useful to a model.
    #[cfg(feature = "registry")]
    pub(crate) fn shortened(mut self) -> Error {
        const MARK: &str = "… (cut short)";
        let message = &mut self.0.message;
        if message.len() > LONGEST_TEXT {
            let kept = crate::clip::prefix(message, LONGEST_TEXT - MARK.len());
            *message = format!("{kept}{MARK}");
        }
        self
    }

    pub(crate) fn validation(message: impl Into<String>) -> Error {
        Error::new(ErrorKind::Validation, message)
    }

    /// Fails with a `Validation` error that lists `faults`, one to a line, unless there are none.
    pub(crate) fn refuse(faults: Vec<String>) -> Result<(), Error> {
        if faults.is_empty() { Ok(()) } else { Err(Error::validation(faults.join("\n"))) }
    }

    /// The kind of failure.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The output that came with the failure, if there was more than a message.
    pub fn output(&self) -> Option<&Output> {
        self.0.output.as_ref()
    }

    /// How long the other side asked us to wait before trying again.
    pub fn retry_after(&self) -> Option<Duration> {
        self.0.retry_after
    }

    /// Converts the error into what a caller should be shown: its output, or else its message.
    pub fn into_output(self) -> Output {
        let Inner { output, message, .. } = *self.0;
        output.unwrap_or_else(|| Output::text(message))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0.message)
    }
}

// `unwrap`, and a `main` that returns this error, print `Debug`. So it has to be readable.
impl fmt::Debug for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{:?}: {}", self.0.kind, self.0.message)
    }
}

impl StdError for Error {
    fn source(&self) -> Option<&(dyn StdError + 'static)> {
        let source = self.0.source.0.as_ref().filter(|_| !HIDES_SOURCES.get())?;
        Some(&*source.0)
    }
}

/// Runs `format` while every [`Error`] on this thread appears to have no source.
///
/// A handler may wrap our error in one that prints its whole chain, as anyhow's does. That text
/// goes to a model, which must not be shown the sources that we keep for the host.
#[cfg(feature = "registry")]
pub(crate) fn without_sources(format: impl FnOnce() -> String) -> String {
    /// Restores the flag, even if `format` panics.
    struct Restore(bool);
    impl Drop for Restore {
        fn drop(&mut self) {
            HIDES_SOURCES.set(self.0);
        }
    }
    let _restore = Restore(HIDES_SOURCES.replace(true));
    format()
}

/// The last error in a chain of sources, which is usually the most specific.
#[cfg(any(feature = "mcp-client", feature = "models"))]
pub(crate) fn root_cause(error: &dyn StdError) -> &dyn StdError {
    error.source().map_or(error, |source| root_cause(source))
}

/// Lets `?` work in a handler that returns an `io::Result`.
impl From<Error> for io::Error {
    fn from(error: Error) -> io::Error {
        let kind = match error.kind() {
            ErrorKind::PermissionDenied => io::ErrorKind::PermissionDenied,
            ErrorKind::Timeout => io::ErrorKind::TimedOut,
            _ => io::ErrorKind::Other,
        };
        io::Error::new(kind, error)
    }
}
