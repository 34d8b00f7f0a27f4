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
#[derive(Clone, Debug, PartialEq)]
pub struct Output {
    pub(crate) parts: Vec<Part>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Part {
    Text(String),
    Json(Value),
    Image { media_type: String, base64: String },
}

impl Output {
    /// Text.
    pub fn text(text: impl Into<String>) -> Output {
        Output { parts: vec![Part::Text(text.into())] }
    }

    /// A JSON value. Formats that cannot carry it as such get its text.
    pub fn json(value: Value) -> Output {
        Output { parts: vec![Part::Json(value)] }
    }

    /// An image of a type such as `image/png`, already in base64.
    pub fn image(media_type: impl Into<String>, base64: impl Into<String>) -> Output {
        Output { parts: vec![Part::Image { media_type: media_type.into(), base64: base64.into() }] }
    }

    /// This output, then another.
    #[must_use]
    pub fn and(mut self, next: Output) -> Output {
        self.parts.extend(next.parts);
        self
    }

    /// The value, if the output is one JSON value and nothing else.
    pub fn as_json(&self) -> Option<&Value> {
        if let [Part::Json(value)] = &self.parts[..] { Some(value) } else { None }
    }

    pub(crate) fn image_urls(&self) -> impl Iterator<Item = String> {
        self.parts.iter().filter_map(|part| {
            if let Part::Image { media_type, base64 } = part {
                Some(format!("data:{media_type};base64,{base64}"))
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
            Part::Image { media_type, .. } => write!(formatter, "[{media_type}]"),
        }
    }
}

impl fmt::Display for Output {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.parts.iter().map(Part::to_string).collect::<Vec<_>>().join("\n"))
    }
}
