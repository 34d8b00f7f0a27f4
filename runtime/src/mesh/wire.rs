//! Messages and replies as they travel on the bus. `docs/mesh-protocol.md` describes them.

use std::hash::{BuildHasher, RandomState};
use std::time::{Duration, SystemTime};

use futures_util::StreamExt;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};

use super::{Bus, Destination};
use crate::schema::Object;
use crate::{Binding, Error, ErrorKind, Output};

pub(super) const GET_MANIFEST: &str = "getcapabilities";
pub(super) const GET_INVENTORY: &str = "getcapabilityinventory";
/// The default time allowed for an inventory.
pub(super) const DEADLINE: Duration = Duration::from_secs(12);
const LARGEST_REPLY: usize = 256 << 20;
/// The start of each packet of a reply that is split, as in `PART 2/5`.
const PART: &str = "PART ";

/// The error kinds that survive the trip from a node. Any other arrives as `Handler`, so that a
/// node's own `Transport` error, say, is not taken for a failure to reach that node.
const KINDS: [ErrorKind; 7] = [
    ErrorKind::Timeout,
    ErrorKind::NotFound,
    ErrorKind::InvalidArguments,
    ErrorKind::PermissionDenied,
    ErrorKind::Panic,
    ErrorKind::LimitExceeded,
    ErrorKind::Unavailable,
];

pub(super) fn unique_id() -> String {
    format!("{:016x}", RandomState::new().hash_one(std::process::id()))
}

pub(super) fn unix_time() -> Duration {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
}

#[derive(Default, Serialize, Deserialize)]
#[serde(expecting = "a message")]
pub(super) struct Message {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub msg_type: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub destination: Option<Destination>,
    pub action: String,
    /// The tool's name, to choose between two tools that have the same action.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool: Option<String>,
    #[serde(default)]
    pub params: Object,
    /// Whether the caller's context is read-only. The node checks this too, since the caller's idea
    /// of the tool's category may be out of date.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub read_only: bool,
    /// How long the sender will wait.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timeout_ms: Option<u64>,
    /// When the sender stops waiting, in Unix milliseconds by its own clock. Unlike the timeout,
    /// this accounts for the time in transit.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub deadline_ms: Option<u64>,
}

impl Message {
    pub fn msg_type(&self) -> &str {
        self.msg_type.as_deref().unwrap_or(Binding::DEFAULT_MSG_TYPE)
    }

    /// How long the sender will still wait, if its clock is behind ours by at most `skew`.
    pub fn time_left(&self, skew: Duration) -> Option<Duration> {
        let left = |deadline| {
            Duration::from_millis(deadline).saturating_add(skew).saturating_sub(unix_time())
        };
        self.deadline_ms
            .map(left)
            .into_iter()
            .chain(self.timeout_ms.map(Duration::from_millis))
            .min()
    }

    pub fn inventory(scope: &str, include_services: bool) -> Message {
        let params = Object::from_iter([
            ("scope".to_owned(), scope.into()),
            ("include_services".to_owned(), include_services.into()),
        ]);
        Message { action: GET_INVENTORY.to_owned(), params, ..Message::default() }
    }
}

#[derive(Default, Serialize, Deserialize)]
#[serde(expecting = "a reply")]
pub(super) struct Reply {
    ok: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    kind: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none", deserialize_with = "even_null")]
    result: Option<Box<RawValue>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    text: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    mcp: Option<serde_json::Value>,
}

/// Reads `"result": null` as a result that is present. By default serde would read it as absent.
fn even_null<'de, D: serde::Deserializer<'de>>(
    source: D,
) -> Result<Option<Box<RawValue>>, D::Error> {
    Box::deserialize(source).map(Some)
}

pub(super) fn malformed(why: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Transport, format!("the reply is malformed: {why}"))
}

/// Like `malformed`, and keeps the parser's error as the source.
fn unreadable(error: serde_json::Error) -> Error {
    malformed(&error).with_source(error)
}

impl Reply {
    pub fn json(result: &impl Serialize) -> Reply {
        Reply { ok: true, result: to_raw_value(result).ok(), ..Reply::default() }
    }

    pub fn of(output: &Output) -> Reply {
        match (output.as_json(), output.as_text()) {
            (Some(json), _) if output.as_mcp().is_none() => Reply::json(json),
            (_, Some(text)) if output.as_mcp().is_none() => {
                Reply { ok: true, text: Some(text.to_owned()), ..Reply::default() }
            }
            _ => Reply {
                ok: true,
                mcp: (*output != Output::default()).then(|| output.to_mcp()),
                ..Reply::default()
            },
        }
    }

    pub fn failure(error: &Error) -> Reply {
        let detail = error.output().map(Reply::of).unwrap_or_default();
        Reply {
            ok: false,
            kind: Some(format!("{:?}", error.kind())),
            error: Some(error.to_string()),
            ..detail
        }
    }

    fn into_output(self) -> Result<Output, Error> {
        let output = match (self.result, self.text, self.mcp) {
            (Some(json), ..) => {
                Some(Output::json(serde_json::from_str(json.get()).map_err(unreadable)?))
            }
            (_, Some(text), _) => Some(Output::text(text)),
            (.., mcp) => mcp.map(Output::mcp).transpose()?,
        };
        if self.ok {
            return Ok(output.unwrap_or_default());
        }
        let kind = KINDS
            .into_iter()
            .find(|kind| self.kind == Some(format!("{kind:?}")))
            .unwrap_or(ErrorKind::Handler);
        Err(output
            .into_iter()
            .fold(Error::new(kind, self.error.unwrap_or("it failed".to_owned())), Error::carrying))
    }

    pub fn read(bytes: &[u8]) -> Result<Output, Error> {
        serde_json::from_slice::<Reply>(bytes).map_err(unreadable)?.into_output()
    }

    /// Reads a reply's result as a `T`. Success takes one pass, since an inventory may be large.
    pub fn read_as<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, Error> {
        #[derive(Deserialize)]
        struct Success<T> {
            ok: bool,
            result: T,
        }
        match serde_json::from_slice(bytes) {
            Ok(Success { ok: true, result }) => Ok(result),
            other => Err(Reply::read(bytes)
                .err()
                .or(other.err().map(unreadable))
                .unwrap_or_else(|| malformed("it failed"))),
        }
    }

    /// Publishes the reply, split into as many packets as the bus needs.
    pub async fn send(&self, bus: &dyn Bus, subject: &str) -> Result<(), Error> {
        let mut bytes = to_bytes(self);
        if bytes.len() > LARGEST_REPLY {
            bytes = to_bytes(&Reply::failure(&too_big("reply", LARGEST_REPLY)));
        }
        if bytes.len() <= bus.max_payload() {
            return bus.publish(subject, bytes).await;
        }
        let parts = bytes.chunks(bus.max_payload().saturating_sub(32).max(1));
        let count = parts.len();
        for (index, part) in parts.enumerate() {
            bus.publish(
                subject,
                [format!("{PART}{}/{count}\n", index + 1).as_bytes(), part].concat(),
            )
            .await?;
        }
        Ok(())
    }
}

pub(super) fn to_bytes(value: &impl Serialize) -> Vec<u8> {
    serde_json::to_vec(value).expect("every key is a string")
}

fn too_big(what: &str, limit: usize) -> Error {
    Error::new(
        ErrorKind::LimitExceeded,
        format!("the {what} is too big: the limit is {limit} bytes"),
    )
}

/// Sends a message once, and returns the reply with its parts joined.
pub(super) async fn ask(
    bus: &dyn Bus,
    subject: &str,
    mut message: Message,
    timeout: Duration,
) -> Result<Vec<u8>, Error> {
    message.timeout_ms = timeout.as_millis().try_into().ok();
    message.deadline_ms = unix_time().saturating_add(timeout).as_millis().try_into().ok();
    let exchange = async {
        let payload = to_bytes(&message);
        if payload.len() > bus.max_payload() {
            return Err(too_big("message", bus.max_payload()));
        }
        let (mut replies, mut whole) = (bus.request(subject, payload).await?, Vec::new());
        for expected in 1.. {
            let packet = replies.next().await.ok_or_else(|| {
                Error::new(ErrorKind::NoDestination, "no such destination is running")
            })?;
            let Some(rest) = packet.payload.strip_prefix(format!("{PART}{expected}/").as_bytes())
            else {
                return if expected == 1 {
                    Ok(packet.payload)
                } else {
                    Err(malformed("a part is missing"))
                };
            };
            let end = rest
                .iter()
                .position(|byte| *byte == b'\n')
                .ok_or_else(|| malformed("a part has no heading"))?;
            whole.extend_from_slice(&rest[end + 1..]);
            if whole.len() > LARGEST_REPLY {
                return Err(too_big("reply", LARGEST_REPLY));
            } else if rest[..end] == *expected.to_string().as_bytes() {
                break;
            }
        }
        Ok(whole)
    };
    tokio::time::timeout(timeout, exchange).await.map_err(|_| no_answer(timeout))?
}

pub(super) fn no_answer(waited: Duration) -> Error {
    Error::new(ErrorKind::Timeout, format!("no answer came in {waited:.1?}"))
}
