//! Reads the client's messages, one to a line.
//!
//! This replaces rmcp's own reader, which silently drops duplicate keys, and never answers a
//! request that it cannot parse, such as one whose arguments nest too deeply.

use std::sync::Arc;

use rmcp::ErrorData;
use rmcp::model::{
    CallToolRequest, CallToolRequestParams, ClientJsonRpcMessage, ClientRequest, GetExtensions,
    RequestId, RequestMetaObject, ServerJsonRpcMessage,
};
use serde::Deserialize;
use serde::de::IgnoredAny;
use tokio::io::AsyncBufReadExt;

use super::outbox::Outbox;
use super::streams::Input;
use crate::mcp::Server;
use crate::mcp::message::{Admitted, KEPT_END, Outline, id_at_an_end, over_limit, refusal};
use crate::mcp::work::Work;

pub(super) struct Inbox {
    pub input: Input,
    pub outbox: Arc<Outbox>,
    pub server: Arc<Server>,
    pub work: Arc<Work>,
}

enum Line {
    Whole(Vec<u8>),
    /// Only the two ends of a line that is too long, in which its id may be.
    Cut(Vec<u8>),
}

/// What to do with a line: pass it to rmcp, answer it with an error, or ignore it.
enum Step {
    Deliver(ClientJsonRpcMessage),
    Answer(ServerJsonRpcMessage),
    Skip,
}

impl Inbox {
    /// The next message for rmcp. Nothing is read while the client has too much output left to
    /// read.
    pub async fn next(&mut self) -> Option<ClientJsonRpcMessage> {
        loop {
            self.outbox.room().await.ok()?;
            let step = match self.next_line().await? {
                Line::Whole(line) => admit_line(&line, &self.server, &self.work).await,
                Line::Cut(ends) => {
                    let error = over_limit("the message", self.server.largest_message());
                    Step::Answer(refusal(&error, id_at_an_end(ends.trim_ascii())))
                }
            };
            match step {
                Step::Deliver(message) => return Some(message),
                Step::Answer(answer) => self.outbox.push(&answer).ok()?,
                Step::Skip => {}
            }
        }
    }

    async fn next_line(&mut self) -> Option<Line> {
        let (mut line, mut is_cut) = (Vec::new(), false);
        loop {
            let available = self.input.fill_buf().await.ok()?;
            let end = available.iter().position(|byte| *byte == b'\n');
            let taken = end.map_or(available.len(), |end| end + 1);
            line.extend_from_slice(&available[..taken]);
            self.input.consume(taken);
            is_cut |= line.len() > self.server.largest_message();
            if is_cut {
                line.drain(KEPT_END..line.len() - KEPT_END);
            }
            if end.is_some() || taken == 0 {
                let kind = if is_cut { Line::Cut } else { Line::Whole };
                return (!line.is_empty()).then(|| kind(line));
            }
        }
    }
}

/// Parses a line and, if it is a request, waits for room for it.
async fn admit_line(line: &[u8], server: &Server, work: &Work) -> Step {
    let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii();
    let outline = Outline::of(line);
    let envelope = match outline.envelope("{}") {
        Ok(envelope) => envelope,
        Err(error) if outline.is_request => return Step::Answer(refusal(&error, outline.id())),
        Err(_) => return Step::Skip,
    };
    let mut message =
        match plain_call(&envelope).map_or_else(|| serde_json::from_slice(&envelope), Ok) {
            Ok(message) => message,
            Err(error) => return unreadable(&envelope, &error),
        };
    if let ClientJsonRpcMessage::Request(request) = &mut message {
        work.load.keep_pace(outline.name()).await;
        let ticket =
            match work.admit(outline.name(), outline.weight(server.most_argument_bytes())).await {
                Ok(ticket) => ticket,
                Err(error) => return Step::Answer(refusal(&error, Some(request.id.clone()))),
            };
        let admitted = Admitted { ticket, arguments: outline.arguments.map(Arc::from) };
        request.request.extensions_mut().insert(admitted);
    }
    Step::Deliver(message)
}

/// Parses a plain `tools/call`, the commonest message, in one pass. rmcp would try each kind of
/// message in turn.
fn plain_call(envelope: &[u8]) -> Option<ClientJsonRpcMessage> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Message<'a> {
        jsonrpc: &'a str,
        id: RequestId,
        method: &'a str,
        params: Params,
    }
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Params {
        name: String,
        #[serde(rename = "arguments")]
        _arguments: Option<IgnoredAny>,
        #[serde(rename = "_meta")]
        meta: Option<RequestMetaObject>,
    }
    let Message { jsonrpc: "2.0", id, method: "tools/call", params } =
        serde_json::from_slice(envelope).ok()?
    else {
        return None;
    };
    let mut request = CallToolRequest::new(CallToolRequestParams::new(params.name));
    params.meta.map(|meta| request.extensions.insert(meta));
    Some(ClientJsonRpcMessage::request(ClientRequest::CallToolRequest(request), id))
}

/// Answers a line that cannot be parsed with an error, unless it is blank or expects no answer.
fn unreadable(line: &[u8], error: &serde_json::Error) -> Step {
    #[derive(Deserialize)]
    struct Envelope {
        id: Option<RequestId>,
        method: Option<IgnoredAny>,
    }
    let why = format!("{:.1000}", error.to_string());
    let (data, id) = match serde_json::from_slice(line) {
        Ok(Envelope { id: Some(id), method: Some(_) }) => {
            (ErrorData::invalid_request(why, None), Some(id))
        }
        Err(_) if !line.is_empty() => (ErrorData::parse_error(why, None), id_at_an_end(line)),
        _ => return Step::Skip,
    };
    Step::Answer(ServerJsonRpcMessage::error(data, id))
}
