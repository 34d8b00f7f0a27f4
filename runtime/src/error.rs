use std::time::Duration;
use std::{fmt, io};

use crate::Output;

/// The most bytes of a text that may quote its input.
#[cfg(feature = "registry")]
const LONGEST_TEXT: usize = 4 << 10;

/// Every failure in this crate. Its text names the cause, and [`kind`](Error::kind) sorts it.
#[derive(Clone, PartialEq, Eq)]
pub struct Error(Box<Inner>);

#[derive(Clone, PartialEq, Eq)]
struct Inner {
    kind: ErrorKind,
    message: String,
    output: Option<Output>,
    retry_after: Option<Duration>,
}

/// What went wrong, for code that handles failures differently.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A definition is not valid, or cannot be expressed in the chosen format.
    Validation,
    /// No tool has that name.
    NotFound,
    /// The tool is only a description.
    NoHandler,
    /// The arguments do not fit the tool's schema, so the handler did not run.
    InvalidArguments,
    /// The context does not allow it.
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
    /// A name refers to something that is not there.
    ResolutionFailure,
    /// A connection or a stream failed.
    Transport,
    /// Nothing in the mesh runs at that address.
    NoDestination,
    /// The model refused the request, or its reply cannot be used.
    Model,
    /// A model, a node or a tool cannot answer now, but may later.
    Unavailable,
    /// The tool has not run, since an MCP client is to ask its user and then call again. Only
    /// middleware and records see this.
    AwaitingApproval,
}

impl Error {
    /// An error for a handler to return. It keeps its kind on the way to the caller.
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Error {
        Error(Box::new(Inner { kind, message: message.into(), output: None, retry_after: None }))
    }

    /// A failure with more to say than text.
    pub fn with_output(kind: ErrorKind, output: Output) -> Error {
        Error::new(kind, output.to_string()).carrying(output)
    }

    pub(crate) fn carrying(mut self, output: Output) -> Error {
        self.0.output = Some(output);
        self
    }

    /// Adds how long to wait before trying again.
    #[must_use]
    pub fn with_retry_after(mut self, wait: Duration) -> Error {
        self.0.retry_after = Some(wait);
        self
    }

    #[cfg(any(feature = "mesh", feature = "models", feature = "skills"))]
    pub(crate) fn map_message(mut self, change: impl FnOnce(&str) -> String) -> Error {
        self.0.message = change(&self.0.message);
        self
    }

    /// Cuts a text that is too long to be of use to a model.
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

    /// Fails with all the faults, one to a line, if there are any.
    pub(crate) fn refuse(faults: Vec<String>) -> Result<(), Error> {
        if faults.is_empty() { Ok(()) } else { Err(Error::validation(faults.join("\n"))) }
    }

    /// What went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// What the tool said of its failure, if that was more than text.
    pub fn output(&self) -> Option<&Output> {
        self.0.output.as_ref()
    }

    /// How long the other side asked us to wait before trying again.
    pub fn retry_after(&self) -> Option<Duration> {
        self.0.retry_after
    }

    /// All that a caller should be told.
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

// `unwrap` and a `main` that returns this error print `Debug`, so it has to be readable.
impl fmt::Debug for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{:?}: {}", self.0.kind, self.0.message)
    }
}

impl std::error::Error for Error {}

/// So that `?` works in a handler that returns an `io::Result`.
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
