use std::fmt;

use serde_json::Value;

/// What a tool gives back: text, JSON or an image, or several.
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

#[derive(Clone, Debug, Default, PartialEq, Eq)]
enum Content {
    #[default]
    Empty,
    One(Part),
    Several(Vec<Part>),
    /// A result that an MCP client gets as it is, and the parts that it holds.
    Finished(Box<(Value, Vec<Part>)>),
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
    /// Text.
    pub fn text(text: impl Into<String>) -> Output {
        Output::of(Part::Text(text.into()))
    }

    /// A JSON value. Formats that cannot carry it as such get its text.
    pub fn json(value: Value) -> Output {
        Output::of(Part::Json(value))
    }

    /// An image of a type such as `image/png`, already in base64.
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
            Content::Finished(finished) => &finished.1,
        }
    }

    pub(crate) fn into_parts(self) -> Vec<Part> {
        match self.0 {
            Content::Empty => Vec::new(),
            Content::One(part) => vec![part],
            Content::Several(parts) => parts,
            Content::Finished(finished) => finished.1,
        }
    }

    pub(crate) fn finished(&self) -> Option<&Value> {
        if let Content::Finished(finished) = &self.0 { Some(&finished.0) } else { None }
    }

    pub(crate) fn finished_as(result: Value, parts: Vec<Part>) -> Output {
        Output(Content::Finished(Box::new((result, parts))))
    }

    /// This output, then another.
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

    /// The text that a model would read. It is `to_string`, without a copy.
    pub fn into_text(self) -> String {
        match self.0 {
            Content::One(Part::Text(text)) => text,
            Content::One(Part::Json(value)) => serde_json::to_string(&value).unwrap_or_default(),
            _ => self.to_string(),
        }
    }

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
