//! A cheap first look at a client's message, which builds no JSON tree.
//!
//! rmcp parses a whole message several times over. So the arguments of a call are taken out as
//! text, for the call path to parse once. The rest of the message, its "envelope", goes to rmcp
//! only if it is small.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use rmcp::ErrorData;
use rmcp::model::{ErrorCode, RequestId, ServerJsonRpcMessage};
use serde::Deserialize;
use serde_json::json;
use serde_json::value::RawValue;

use crate::footprint::{self, footprint};
use crate::registry::Ticket;
use crate::{Error, ErrorKind};

/// The most memory that a message may take once parsed, apart from its arguments.
pub(super) const LARGEST_ENVELOPE: usize = 1 << 20;
/// The most bytes in the name of a method or a tool, since rmcp quotes a name whole in its errors.
const LONGEST_NAME: usize = 1 << 10;
/// How many bytes at each end of an unreadable message are searched for its id.
pub(super) const KEPT_END: usize = 256;
/// The error code for a busy server, from the range that JSON-RPC leaves to servers.
const BUSY: ErrorCode = ErrorCode(-32000);

/// What a transport attaches to a request that it has admitted.
#[derive(Clone)]
pub(super) struct Admitted {
    pub ticket: Arc<Ticket>,
    /// The arguments of a call, as the client wrote them.
    pub arguments: Option<Arc<str>>,
}

/// The few fields of a message that a transport needs, borrowed from its text.
pub(super) struct Outline<'a> {
    text: &'a [u8],
    /// Whether the client may expect an answer. A message that cannot be read counts as a request.
    pub is_request: bool,
    id: Option<&'a RawValue>,
    pub method: Cow<'a, str>,
    /// The tool's name, if this is a `tools/call`.
    pub tool: Option<Cow<'a, str>>,
    pub arguments: Option<&'a str>,
}

#[derive(Deserialize)]
struct Fields<'a> {
    #[serde(borrow)]
    id: Option<&'a RawValue>,
    #[serde(borrow, default)]
    method: Cow<'a, str>,
    #[serde(borrow)]
    params: Option<Params<'a>>,
}

#[derive(Deserialize)]
struct Params<'a> {
    #[serde(borrow, default)]
    name: Cow<'a, str>,
    #[serde(borrow)]
    arguments: Option<&'a RawValue>,
}

impl<'a> Outline<'a> {
    /// Reads the outline. A malformed message gets a blank one, and the full parser explains later.
    pub fn of(text: &'a [u8]) -> Outline<'a> {
        let blank = Outline {
            text,
            is_request: true,
            id: None,
            method: "".into(),
            tool: None,
            arguments: None,
        };
        let Ok(Fields { id, method, params }) = serde_json::from_slice(text) else { return blank };
        let call = params.filter(|_| method == "tools/call");
        Outline {
            is_request: id.is_some() && !method.is_empty(),
            arguments: call.as_ref().and_then(|call| call.arguments).map(RawValue::get),
            tool: call.map(|call| call.name),
            id,
            method,
            ..blank
        }
    }

    /// The name under which the request counts against the server's load: its tool, or else its
    /// method.
    pub fn name(&self) -> &str {
        self.tool.as_ref().unwrap_or(&self.method)
    }

    pub fn id(&self) -> Option<RequestId> {
        match self.id {
            Some(id) if id.get().len() <= KEPT_END => serde_json::from_str(id.get()).ok(),
            _ => id_at_an_end(self.text),
        }
    }

    /// The position of the arguments in the text, of which they are a slice.
    fn place_of_arguments(&self) -> Option<Range<usize>> {
        let arguments = self.arguments?;
        let start = arguments.as_ptr().addr() - self.text.as_ptr().addr();
        Some(start..start + arguments.len())
    }

    /// The message with `arguments` in place of its own. Fails if the result is still too large.
    pub fn envelope(&self, arguments: &str) -> Result<Vec<u8>, Error> {
        let pieces = match self.place_of_arguments() {
            Some(place) => {
                [&self.text[..place.start], arguments.as_bytes(), &self.text[place.end..]]
            }
            None => [self.text, &[], &[]],
        };
        if self.name().len() > LONGEST_NAME {
            return Err(over_limit("the name in the message", LONGEST_NAME));
        }
        let length: usize = pieces.iter().map(|piece| piece.len()).sum();
        if length > LARGEST_ENVELOPE
            || pieces.map(footprint).iter().sum::<usize>() > LARGEST_ENVELOPE
        {
            return Err(over_limit(
                "the message, apart from well-formed arguments,",
                LARGEST_ENVELOPE,
            ));
        }
        Ok(pieces.concat())
    }

    /// Roughly how many bytes the request takes while it is in flight. Arguments that are over a
    /// limit are never parsed, so they count only as text.
    pub fn weight(&self, most_argument_bytes: usize) -> usize {
        let will_be_parsed = self.arguments.map_or(0, str::len) <= most_argument_bytes;
        let tree = will_be_parsed.then(|| footprint(self.text));
        let tree = tree.filter(|tree| {
            *tree <= footprint::largest(most_argument_bytes).saturating_add(LARGEST_ENVELOPE)
        });
        self.text.len() + tree.unwrap_or(0)
    }
}

pub(super) fn over_limit(what: &str, limit: usize) -> Error {
    Error::new(ErrorKind::LimitExceeded, format!("{what} is over the limit of {limit} bytes"))
}

/// The JSON-RPC error for a request that was not admitted.
pub(super) fn refusal(error: &Error, id: Option<RequestId>) -> ServerJsonRpcMessage {
    let data = match error.retry_after() {
        Some(wait) => {
            ErrorData::new(BUSY, error.to_string(), Some(json!({"retryAfterMs": wait.as_millis()})))
        }
        None => ErrorData::invalid_request(error.to_string(), None),
    };
    ServerJsonRpcMessage::error(data, id)
}

/// Finds the id of a message that cannot be parsed whole. Clients write the id either before
/// `params` or last of all.
pub(super) fn id_at_an_end(text: &[u8]) -> Option<RequestId> {
    let ends = [&text[..text.len().min(KEPT_END)], &text[text.len().saturating_sub(KEPT_END)..]];
    let [head, tail] = ends.map(String::from_utf8_lossy);
    let first = || {
        let before = head.split("\"params\"").next()?.trim_end().strip_suffix(',')?;
        id_in(&format!("{before}}}"))
    };
    let last = || {
        tail.match_indices(',').find_map(|(comma, _)| id_in(&format!("{{{}", &tail[comma + 1..])))
    };
    first().or_else(last)
}

fn id_in(object: &str) -> Option<RequestId> {
    RequestId::deserialize(serde_json::from_str::<serde_json::Value>(object).ok()?.get("id")?).ok()
}
