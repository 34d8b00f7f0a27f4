//! [`ExportOptions`]: a format, and how to export or lint for it.

use crate::Format;

/// A [`Format`] with the options for an export. A bare `Format` converts into one.
///
/// ```
/// use crewmaster::Format;
///
/// let strict = Format::OpenAi.strict();
/// let searched = Format::Anthropic.deferred(["ping"]);
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct ExportOptions {
    pub(crate) format: Format,
    pub(crate) is_strict: bool,
    /// The tools that stay visible if the rest are deferred, or `None` if none is deferred.
    pub(crate) visible: Option<Vec<String>>,
    pub(crate) server_name: Option<String>,
}

impl From<Format> for ExportOptions {
    fn from(format: Format) -> ExportOptions {
        ExportOptions { format, is_strict: false, visible: None, server_name: None }
    }
}

impl ExportOptions {
    /// Asks the provider to guarantee that a model's arguments match each schema. This has no
    /// effect in a format without a [strict mode](Format::has_strict_mode).
    #[must_use]
    pub fn strict(self) -> ExportOptions {
        ExportOptions { is_strict: self.format.has_strict_mode(), ..self }
    }

    /// Hides all but the named tools until the model searches for them, and adds the provider's
    /// search tool. Only Anthropic and OpenAI Responses support this; any other export fails.
    #[must_use]
    pub fn deferred<S: Into<String>>(self, visible: impl IntoIterator<Item = S>) -> ExportOptions {
        ExportOptions { visible: Some(visible.into_iter().map(Into::into).collect()), ..self }
    }

    /// Sets the name that users give the MCP server. Clients put it before each tool's name, so
    /// [`Catalog::lint`](crate::Catalog::lint) checks that the two together are not too long. It affects only lint, and
    /// only for MCP.
    #[must_use]
    pub fn server_name(self, name: impl Into<String>) -> ExportOptions {
        ExportOptions { server_name: Some(name.into()), ..self }
    }
}

impl Format {
    /// This format in [strict mode](ExportOptions::strict).
    #[must_use]
    pub fn strict(self) -> ExportOptions {
        ExportOptions::from(self).strict()
    }

    /// This format with all but the named tools [deferred](ExportOptions::deferred).
    #[must_use]
    pub fn deferred<S: Into<String>>(self, visible: impl IntoIterator<Item = S>) -> ExportOptions {
        ExportOptions::from(self).deferred(visible)
    }
}
