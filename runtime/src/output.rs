use std::fmt;

use serde_json::{Value, json};

use crate::{Error, ErrorKind};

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
pub struct Output {
    pub(crate) parts: Vec<Part>,
    /// The MCP result that the parts were read from. An MCP client gets it as it is.
    finished: Option<Box<Value>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Part {
    Text(String),
    Json(Value),
    Image { media_type: String, base64: String },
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
        Output::of(Part::Image { media_type: media_type.into(), base64: base64.into() })
    }

    fn of(part: Part) -> Output {
        Output { parts: vec![part], finished: None }
    }

    /// A finished result of MCP's `tools/call`. An MCP client gets it unchanged, and any other
    /// caller its content.
    ///
    /// # Errors
    ///
    /// As [`Handler`](ErrorKind::Handler), if the result says `isError` or has no `content` list.
    pub fn mcp(result: Value) -> Result<Output, Error> {
        let Some(content) = result["content"].as_array() else {
            return Err(Error::new(ErrorKind::Handler, "the MCP result has no `content` list"));
        };
        let structured = result.get("structuredContent");
        let part = |block: &Value| {
            let field = |key: &str| block[key].as_str().map(str::to_owned);
            match (block["type"].as_str(), field("text"), field("mimeType").zip(field("data"))) {
                (Some("text"), Some(text), _) => structured
                    .filter(|value| {
                        serde_json::from_str(&text).is_ok_and(|read: Value| read == **value)
                    })
                    .map_or(Part::Text(text), |value| Part::Json(value.clone())),
                (Some("image"), _, Some((media_type, base64))) => {
                    Part::Image { media_type, base64 }
                }
                _ => Part::Json(block.clone()),
            }
        };
        let mut parts: Vec<_> = content.iter().map(part).collect();
        let unsaid = structured.map(|value| Part::Json(value.clone()));
        parts.extend(unsaid.filter(|part| !parts.contains(part)));
        let is_error = result["isError"] == true;
        let output = Output { parts, finished: Some(Box::new(result)) };
        if is_error { Err(Error::with_output(ErrorKind::Handler, output)) } else { Ok(output) }
    }

    /// The parts, or else the finished MCP result.
    #[cfg(feature = "mcp")]
    pub(crate) fn into_parts(self) -> Result<Vec<Part>, Value> {
        self.finished.map_or(Ok(self.parts), |finished| Err(*finished))
    }

    /// As the result of MCP's `tools/call`, without `isError`.
    pub(crate) fn to_mcp(&self) -> Value {
        if let Some(finished) = &self.finished {
            return (**finished).clone();
        }
        let block = |part: &Part| match part {
            Part::Image { media_type, base64 } => {
                json!({"type": "image", "mimeType": media_type, "data": base64})
            }
            text => json!({"type": "text", "text": text.to_string()}),
        };
        let mut result = json!({"content": self.parts.iter().map(block).collect::<Value>()});
        if let Some(value) = self.as_json() {
            result["structuredContent"] = value.clone();
        }
        result
    }

    /// This output, then another.
    #[must_use]
    pub fn and(mut self, next: Output) -> Output {
        self.parts.extend(next.parts);
        Output { parts: self.parts, finished: None }
    }

    /// The value, if the output is one JSON value and nothing else.
    pub fn as_json(&self) -> Option<&Value> {
        if let [Part::Json(value)] = &self.parts[..] { Some(value) } else { None }
    }

    /// The text, if the output is one text and nothing else.
    pub fn as_text(&self) -> Option<&str> {
        if let [Part::Text(text)] = &self.parts[..] { Some(text) } else { None }
    }

    /// The text that a model would read. It is `to_string`, without a copy.
    pub fn into_text(mut self) -> String {
        match &mut self.parts[..] {
            [Part::Text(text)] => std::mem::take(text),
            [Part::Json(value)] => serde_json::to_string(value).unwrap_or_default(),
            _ => self.to_string(),
        }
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
