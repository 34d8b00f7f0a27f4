use futures_util::future::BoxFuture;
use serde_json::Value;

use super::cut::{cut_json, cut_text, fair_share, how_many_fit, length_of};
use super::{Middleware, Next};
use crate::output::Part;
use crate::registry::Promise;
use crate::{Call, Error, ErrorKind, Output, Tool};

const LEAST_LIMIT: usize = 1 << 10;
/// The most bytes in the note that tells of a cut, and in the list of losses within it.
const NOTE: usize = 400;
const LOSSES: usize = 200;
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
    /// At most this many bytes of text and JSON, the note included. The least is 1 KiB.
    pub fn new(bytes: usize) -> ResultLimit {
        ResultLimit { bytes: bytes.max(LEAST_LIMIT), image_bytes: 5 << 20 }
    }

    /// Sets how many bytes of base64 the images of one result may have. Those past it are left
    /// out. The default is 5 MiB.
    #[must_use]
    pub fn with_image_bytes(self, bytes: usize) -> ResultLimit {
        ResultLimit { image_bytes: bytes, ..self }
    }

    fn fits(&self, parts: &[Part]) -> bool {
        text_bytes(parts) <= self.bytes
            && parts.iter().map(image_length).sum::<usize>() <= self.image_bytes
    }

    /// `None` if the output cannot be made to fit and still keep the promise.
    fn cut(&self, output: Output, promise: Option<Promise>) -> Option<Output> {
        let mut losses = Vec::new();
        let mut parts = plain_parts(output, &mut losses);
        self.leave_out_images(&mut parts, &mut losses);
        if let Some(promise) = promise {
            read_promised_json(&mut parts, promise);
        }
        cut_parts(&mut parts, self.bytes - NOTE, &mut losses);
        if promise.is_some_and(|promise| !is_kept(promise, &parts)) {
            return None;
        }
        // JSON that came as text may fit once it has lost its indentation.
        if !losses.is_empty() {
            let mut losses = losses.join("; ");
            cut_text(&mut losses, LOSSES);
            let note = format!("This result was cut: {losses}. For the rest, {ADVICE}.");
            add_note(&mut parts, note, promise);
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
        self.cut(output, Promise::of(tool)).ok_or_else(|| {
            let message = format!(
                "`{name}` ran, but its result of {whole} bytes is over the limit of {limit}, and cannot be cut to a valid one; {ADVICE}"
            );
            Error::new(ErrorKind::LimitExceeded, message)
        })
    }

    fn failure(&self, error: Error) -> Error {
        let (kind, wait) = (error.kind(), error.retry_after());
        let mut text = error.to_string();
        if text.len() <= self.bytes && error.output().is_none_or(|said| self.fits(said.parts())) {
            return error;
        }
        cut_text(&mut text, self.bytes);
        let cut = match self.cut(error.into_output(), None) {
            Some(output) => Error::with_output(kind, output),
            None => Error::new(kind, text),
        };
        wait.into_iter().fold(cut, Error::with_retry_after)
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

/// The length of a part as a model reads it, where an image stands as its type in brackets.
fn text_length(part: &Part) -> usize {
    match part {
        Part::Text(text) => text.len(),
        Part::Json(value) => length_of(value),
        Part::Image(_) => part.to_string().len(),
    }
}

/// There is a line break between parts.
fn text_bytes(parts: &[Part]) -> usize {
    parts.iter().map(text_length).sum::<usize>() + parts.len().saturating_sub(1)
}

fn image_length(part: &Part) -> usize {
    if let Part::Image(image) = part { image.base64.len() } else { 0 }
}

/// A finished MCP result may hold sounds and resources, which are of no use once they are cut.
fn plain_parts(output: Output, losses: &mut Vec<String>) -> Vec<Part> {
    let Some(finished) = output.finished() else { return output.into_parts() };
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

/// A handler may give the JSON that its schema promises as text, which must not be cut as text.
fn read_promised_json(parts: &mut [Part], promise: Promise) {
    for part in parts {
        if let Part::Text(text) = part
            && let reading = promise.reading_of(text)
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

/// A client takes the first JSON for the structured result, or else a text.
fn is_kept(promise: Promise, parts: &[Part]) -> bool {
    let as_json = |part: &Part| match part {
        Part::Json(value) => Some(promise.admits(value)),
        _ => None,
    };
    let as_text =
        |part: &Part| matches!(part, Part::Text(text) if promise.admits(&text.as_str().into()));
    parts.iter().find_map(as_json).unwrap_or_else(|| parts.iter().any(as_text))
}

/// Some clients show a model only the structured result, so the note goes inside that if it can.
fn add_note(parts: &mut Vec<Part>, note: String, promise: Option<Promise>) {
    if let [Part::Json(Value::Object(fields))] = &parts[..]
        && !fields.contains_key(NOTE_KEY)
    {
        let mut noted = Value::Object(fields.clone());
        noted[NOTE_KEY] = note.as_str().into();
        if promise.is_none_or(|promise| promise.admits(&noted)) {
            parts[0] = Part::Json(noted);
            return;
        }
    }
    parts.push(Part::Text(note));
}
