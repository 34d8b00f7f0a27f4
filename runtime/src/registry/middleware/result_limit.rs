//! [`ResultLimit`], which truncates results that are too large for a model.

use futures_util::future::BoxFuture;
use serde_json::Value;

use super::cut::{cut_json, cut_text, fair_share, how_many_fit, length_of};
use super::{Middleware, Next};
use crate::output::Part;
use crate::registry::OutputValidator;
use crate::{Call, Error, ErrorKind, Output, Tool};

/// The smallest limit, which leaves room for the note and some of the result.
const LEAST_LIMIT: usize = 1 << 10;
/// The bytes reserved for the note that says what was cut.
const NOTE_BYTES: usize = 400;
/// The bytes of that note which may list the losses.
const LOSSES_BYTES: usize = 200;
/// The key under which a JSON object holds the note.
const NOTE_KEY: &str = "_cut";
const ADVICE: &str = "ask for less at a time, with a filter, a range or a page";

/// [`Middleware`] that keeps results to a size that a model can read.
///
/// Text loses its end. JSON loses the ends of its longest lists and strings, and stays valid for the
/// tool's output schema. A note says what is missing: under the key `_cut` of an object whose schema
/// allows that, and otherwise as a text after the result. A result that cannot be cut fails as
/// [`LimitExceeded`](ErrorKind::LimitExceeded), with advice. The text of a failure is cut too.
///
/// ```
/// use crewmaster::{Registry, ResultLimit};
///
/// let registry = Registry::new().with_middleware(ResultLimit::new(64 << 10));
/// ```
#[derive(Clone, Copy, Debug)]
pub struct ResultLimit {
    bytes: usize,
    image_bytes: usize,
}

impl ResultLimit {
    /// Limits a result to this many bytes of text and JSON, including the note. A limit under 1 KiB
    /// counts as 1 KiB.
    pub fn new(bytes: usize) -> ResultLimit {
        ResultLimit { bytes: bytes.max(LEAST_LIMIT), image_bytes: 5 << 20 }
    }

    /// Sets how many bytes of base64 the images in one result may have together. Images that do not
    /// fit are left out. The default is 5 MiB.
    #[must_use]
    pub fn with_image_bytes(self, bytes: usize) -> ResultLimit {
        ResultLimit { image_bytes: bytes, ..self }
    }

    fn fits(&self, parts: &[Part]) -> bool {
        text_bytes(parts) <= self.bytes
            && parts.iter().map(image_length).sum::<usize>() <= self.image_bytes
    }

    /// Cuts the output to the limits. `None` if it cannot fit and still match the output schema.
    fn cut(&self, output: Output, schema: Option<OutputValidator>) -> Option<Output> {
        let mut losses = Vec::new();
        let mut parts = plain_parts(output, &mut losses);
        self.leave_out_images(&mut parts, &mut losses);
        if let Some(schema) = schema {
            parse_json_text(&mut parts, schema);
        }
        cut_parts(&mut parts, self.bytes - NOTE_BYTES, &mut losses);
        if schema.is_some_and(|schema| !matches_schema(schema, &parts)) {
            return None;
        }
        // There may be no losses: JSON that came as text can fit once its indentation is gone.
        if !losses.is_empty() {
            let mut losses = losses.join("; ");
            cut_text(&mut losses, LOSSES_BYTES);
            let note = format!("This result was cut: {losses}. For the rest, {ADVICE}.");
            add_note(&mut parts, note, schema);
        }
        self.fits(&parts).then(|| Output::from_parts(parts))
    }

    fn leave_out_images(&self, parts: &mut Vec<Part>, losses: &mut Vec<String>) {
        let (before, mut room) = (parts.len(), self.image_bytes);
        parts.retain(|part| room.checked_sub(image_length(part)).map(|left| room = left).is_some());
        if parts.len() < before {
            losses.push(format!("it lacks {} of its images", before - parts.len()));
        }
    }

    fn success(&self, output: Output, tool: &Tool) -> Result<Output, Error> {
        if self.fits(output.parts()) {
            return Ok(output);
        }
        let (name, whole, limit) = (tool.name(), text_bytes(output.parts()), self.bytes);
        self.cut(output, OutputValidator::of(tool)).ok_or_else(|| {
            let message = format!(
                "`{name}` ran, but its result of {whole} bytes is over the limit of {limit}, and cannot be cut to a valid one; {ADVICE}"
            );
            Error::new(ErrorKind::LimitExceeded, message)
        })
    }

    fn failure(&self, error: Error) -> Error {
        let mut text = error.to_string();
        if text.len() <= self.bytes && error.output().is_none_or(|said| self.fits(said.parts())) {
            return error;
        }
        cut_text(&mut text, self.bytes);
        match self.cut(error.clone().into_output(), None) {
            Some(output) => error.reworded(output.to_string(), Some(output)),
            None => error.reworded(text, None),
        }
    }
}

impl Middleware for ResultLimit {
    fn call(&self, call: Call, next: Next) -> BoxFuture<'_, Result<Output, Error>> {
        Box::pin(async move {
            let tool = call.tool().clone();
            let output = next.run(call).await.map_err(|error| self.failure(error))?;
            self.success(output, &tool)
        })
    }
}

/// The length of a part as text, in which an image is only its type in brackets.
fn text_length(part: &Part) -> usize {
    match part {
        Part::Text(text) => text.len(),
        Part::Json(value) => length_of(value),
        Part::Image(_) => part.to_string().len(),
    }
}

/// The length of the parts as text, with a line break between each two.
fn text_bytes(parts: &[Part]) -> usize {
    parts.iter().map(text_length).sum::<usize>() + parts.len().saturating_sub(1)
}

fn image_length(part: &Part) -> usize {
    if let Part::Image(image) = part { image.base64.len() } else { 0 }
}

/// The text, JSON and images of an output. The audio and resources in a complete MCP result are
/// dropped, since they are useless once cut.
fn plain_parts(output: Output, losses: &mut Vec<String>) -> Vec<Part> {
    let Some(finished) = output.as_mcp() else { return output.into_parts() };
    let is_plain = |part: &&Part| match part {
        Part::Json(value) => finished.get("structuredContent") == Some(value),
        _ => true,
    };
    let parts: Vec<_> = output.parts().iter().filter(is_plain).cloned().collect();
    let others = output.parts().len() - parts.len();
    if others > 0 {
        losses.push(format!("it lacks {others} of its sounds and resources"));
    }
    parts
}

/// Parses text that holds the JSON which the output schema describes. Cutting it as text would
/// leave it invalid.
fn parse_json_text(parts: &mut [Part], schema: OutputValidator) {
    for part in parts {
        if let Part::Text(text) = part
            && let reading = schema.reading_of(text)
            && !reading.is_string()
        {
            *part = Part::Json(reading);
        }
    }
}

fn cut_parts(parts: &mut Vec<Part>, room: usize, losses: &mut Vec<String>) {
    let share_of = |parts: &[Part]| {
        fair_share(parts.iter().map(text_length).collect(), room.checked_sub(parts.len())?)
    };
    let (all, share) = (parts.len(), share_of(parts));
    if share.is_none() && all > 1 {
        parts.truncate(how_many_fit(parts.iter().map(|part| text_length(part) + 1), room).max(1));
        losses.push(format!("it has the first {} of {all} parts", parts.len()));
    }
    let share = share.unwrap_or(room);
    for part in parts {
        match part {
            Part::Json(value) => cut_json(value, share, "", losses),
            Part::Text(text) if text.len() > share => {
                losses
                    .push(format!("the text has about the first {share} of {} bytes", text.len()));
                cut_text(text, share);
            }
            _ => {}
        }
    }
}

/// Whether the parts still match the output schema. The structured result is the first JSON part,
/// or failing that a text.
fn matches_schema(schema: OutputValidator, parts: &[Part]) -> bool {
    let as_json = |part: &Part| match part {
        Part::Json(value) => Some(schema.admits(value)),
        _ => None,
    };
    let as_text =
        |part: &Part| matches!(part, Part::Text(text) if schema.admits(&text.as_str().into()));
    parts.iter().find_map(as_json).unwrap_or_else(|| parts.iter().any(as_text))
}

/// Adds the note, inside the JSON object if the schema allows that, since some clients show a model
/// only the structured result.
fn add_note(parts: &mut Vec<Part>, note: String, schema: Option<OutputValidator>) {
    if let [Part::Json(Value::Object(fields))] = &parts[..]
        && !fields.contains_key(NOTE_KEY)
    {
        let mut noted = Value::Object(fields.clone());
        noted[NOTE_KEY] = note.as_str().into();
        if schema.is_none_or(|schema| schema.admits(&noted)) {
            parts[0] = Part::Json(noted);
            return;
        }
    }
    parts.push(Part::Text(note));
}
