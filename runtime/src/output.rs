//! [`Output`], the result of a tool.

use std::fmt;

use serde_json::Value;

/// What a tool returns: text, JSON, an image, or a sequence of those.
///
/// It displays as the text that a model would read.
///
/// ```
/// use crewmaster::Output;
///
/// let output = Output::text("The gauge:").and(Output::json(serde_json::json!({"bar": 2})));
/// assert_eq!(output.to_string(), "The gauge:\n{\"bar\":2}");
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Output(Content);

/// How an output is stored. A single part, the usual case, needs no `Vec`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
enum Content {
    #[default]
    Empty,
    One(Part),
    Several(Vec<Part>),
    /// A complete MCP result, which an MCP client gets unchanged, and its parts for other callers.
    Mcp(Box<(Value, Vec<Part>)>),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Part {
    Text(String),
    Json(Value),
    Image(Box<Image>),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Image {
    pub media_type: String,
    pub base64: String,
}

impl Output {
    /// An output that is plain text.
    pub fn text(text: impl Into<String>) -> Output {
        Output::of(Part::Text(text.into()))
    }

    /// An output that is a JSON value. A provider that cannot take JSON gets it as text.
    pub fn json(value: Value) -> Output {
        Output::of(Part::Json(value))
    }

    /// An output that is an image of a type such as `image/png`, already encoded in base64.
    pub fn image(media_type: impl Into<String>, base64: impl Into<String>) -> Output {
        Output::of(Part::Image(Box::new(Image {
            media_type: media_type.into(),
            base64: base64.into(),
        })))
    }

    fn of(part: Part) -> Output {
        Output(Content::One(part))
    }

    pub(crate) fn parts(&self) -> &[Part] {
        match &self.0 {
            Content::Empty => &[],
            Content::One(part) => std::slice::from_ref(part),
            Content::Several(parts) => parts,
            Content::Mcp(finished) => &finished.1,
        }
    }

    pub(crate) fn into_parts(self) -> Vec<Part> {
        match self.0 {
            Content::Empty => Vec::new(),
            Content::One(part) => vec![part],
            Content::Several(parts) => parts,
            Content::Mcp(finished) => finished.1,
        }
    }

    /// The complete MCP result, if the output was made by [`Output::mcp`].
    pub(crate) fn as_mcp(&self) -> Option<&Value> {
        if let Content::Mcp(finished) = &self.0 { Some(&finished.0) } else { None }
    }

    pub(crate) fn from_mcp(result: Value, parts: Vec<Part>) -> Output {
        Output(Content::Mcp(Box::new((result, parts))))
    }

    /// Appends the parts of `next` to this output.
    #[must_use]
    pub fn and(self, next: Output) -> Output {
        let mut parts = self.into_parts();
        parts.extend(next.into_parts());
        Output::from_parts(parts)
    }

    pub(crate) fn from_parts(mut parts: Vec<Part>) -> Output {
        match parts.len() {
            0 | 1 => parts.pop().map(Output::of).unwrap_or_default(),
            _ => Output(Content::Several(parts)),
        }
    }

    /// The value, if the output is one JSON value and nothing else.
    pub fn as_json(&self) -> Option<&Value> {
        if let [Part::Json(value)] = self.parts() { Some(value) } else { None }
    }

    /// The text, if the output is one text and nothing else.
    pub fn as_text(&self) -> Option<&str> {
        if let [Part::Text(text)] = self.parts() { Some(text) } else { None }
    }

    /// The text that a model would read. This is `to_string`, but it avoids copying a lone text.
    pub fn into_text(self) -> String {
        match self.0 {
            Content::One(Part::Text(text)) => text,
            Content::One(Part::Json(value)) => serde_json::to_string(&value).unwrap_or_default(),
            _ => self.to_string(),
        }
    }

    /// Each image as a `data:` URL.
    pub(crate) fn image_urls(&self) -> impl Iterator<Item = String> {
        self.parts().iter().filter_map(|part| {
            if let Part::Image(image) = part {
                Some(format!("data:{};base64,{}", image.media_type, image.base64))
            } else {
                None
            }
        })
    }
}

impl fmt::Display for Part {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Part::Text(text) => formatter.write_str(text),
            Part::Json(value) => write!(formatter, "{value}"),
            Part::Image(image) => write!(formatter, "[{}]", image.media_type),
        }
    }
}

impl fmt::Display for Output {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter
            .write_str(&self.parts().iter().map(Part::to_string).collect::<Vec<_>>().join("\n"))
    }
}
