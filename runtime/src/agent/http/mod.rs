//! Thin clients for two providers' APIs.

mod anthropic;
mod openai;
mod transport;

use std::fmt;
use std::sync::OnceLock;
use std::time::Duration;

use futures_util::future::BoxFuture;
use futures_util::stream::{self, BoxStream};
use futures_util::{StreamExt, TryFutureExt, TryStreamExt};
use serde_json::{Value, json};

use super::{Delta, Message, Model, Reply, Request};
use crate::schema::Object;
use crate::{Error, ErrorKind, Format};

/// A model behind Anthropic's Messages API, or behind any server of OpenAI's Chat Completions, such
/// as Ollama, llama.cpp or vLLM. Its key shows in no log and no error.
///
/// ```
/// use crewmaster::agent::{Agent, HttpModel};
///
/// let local = HttpModel::openai("qwen3").base_url("http://localhost:11434/v1");
/// let agent = Agent::new(local.parameter("temperature", 0));
/// ```
#[derive(Clone)]
#[must_use]
pub struct HttpModel {
    api: &'static Api,
    base_url: String,
    key: String,
    timeout: Duration,
    parameters: Object,
    client: OnceLock<Result<reqwest::Client, Error>>,
}

/// What differs between the providers. A stream is put together as the reply that it stands for,
/// so that both ways of asking share the rest.
struct Api {
    format: Format,
    base_url: &'static str,
    path: &'static str,
    /// The header that carries the key, and what goes before it.
    key_header: (&'static str, &'static str),
    headers: &'static [(&'static str, &'static str)],
    /// Adds the system prompt and any defaults to a request's body.
    complete_body: fn(&mut Value, &str),
    /// A reply from elsewhere, as this provider's assistant message.
    message: fn(&Reply) -> Value,
    /// Adds one event to the reply so far, and gives any new text.
    absorb: fn(&mut Value, &Value) -> Result<String, Error>,
    /// Why the reply stopped, once it has.
    stop_reason: fn(&Value) -> &Value,
    read: fn(Value) -> Result<Reply, Error>,
}

impl HttpModel {
    /// A model of this name at Anthropic. It may write 4,096 tokens, unless `max_tokens` is set.
    pub fn anthropic(model: impl Into<String>) -> HttpModel {
        HttpModel::new(&anthropic::API).parameter("model", model.into())
    }

    /// A model of this name at OpenAI, or at another [`base_url`](HttpModel::base_url).
    pub fn openai(model: impl Into<String>) -> HttpModel {
        HttpModel::new(&openai::API).parameter("model", model.into())
    }

    fn new(api: &'static Api) -> HttpModel {
        HttpModel {
            api,
            base_url: api.base_url.to_owned(),
            key: String::new(),
            timeout: Duration::from_secs(300),
            parameters: Object::new(),
            client: OnceLock::new(),
        }
    }

    /// Sets the API key. Without one, none is sent.
    pub fn key(self, key: impl AsRef<str>) -> HttpModel {
        HttpModel { key: key.as_ref().trim().to_owned(), ..self }
    }

    /// Sets the address, as the provider's own SDK takes it: with `/v1` for OpenAI, and without for Anthropic.
    pub fn base_url(self, url: impl Into<String>) -> HttpModel {
        HttpModel { base_url: url.into(), client: OnceLock::new(), ..self }
    }

    /// Sets how long the server may stay silent. The default is five minutes.
    pub fn timeout(self, timeout: Duration) -> HttpModel {
        HttpModel { timeout, client: OnceLock::new(), ..self }
    }

    /// Sets a field of every request, such as `max_tokens` or `temperature`.
    pub fn parameter(mut self, name: impl Into<String>, value: impl Into<Value>) -> HttpModel {
        self.parameters.insert(name.into(), value.into());
        self
    }

    fn body(&self, request: &Request, is_streamed: bool) -> Result<Value, Error> {
        let format = self.api.format;
        let wire = |message: &Message| match message {
            Message::User(text) => vec![json!({"role": "user", "content": text})],
            Message::Assistant(reply) => {
                vec![reply.original(format).cloned().unwrap_or_else(|| (self.api.message)(reply))]
            }
            Message::Results(results) => {
                format.tool_results(results.iter().map(|(call, result)| (call, result.clone())))
            }
        };
        let mut body = Value::Object(self.parameters.clone());
        body["messages"] = request.messages().iter().flat_map(wire).collect();
        body["stream"] = is_streamed.into();
        if !request.tools().is_empty() {
            body["tools"] = request.tools().export(format)?.into_value();
        }
        (self.api.complete_body)(&mut body, request.system());
        Ok(body)
    }

    async fn deltas(
        &self,
        request: &Request,
    ) -> Result<BoxStream<'_, Result<Delta, Error>>, Error> {
        let events = self.events(&self.body(request, true)?).await?;
        let step = async |state: Option<(BoxStream<'static, Result<Value, Error>>, Value)>| {
            let Some((mut events, mut reply)) = state else { return Ok(None) };
            while let Some(event) = events.try_next().await? {
                let text = (self.api.absorb)(&mut reply, &refuse_error(event)?)?;
                if !text.is_empty() {
                    return Ok(Some((Delta::Text(text), Some((events, reply)))));
                }
            }
            if (self.api.stop_reason)(&reply).is_null() {
                return Err(Error::new(
                    ErrorKind::Unavailable,
                    "the stream ended before the reply did",
                ));
            }
            Ok(Some((Delta::Done((self.api.read)(reply)?), None)))
        };
        Ok(stream::try_unfold(Some((events, json!({}))), step).boxed())
    }

    /// A server may quote the key that it refuses.
    fn without_key(&self, error: Error) -> Error {
        if self.key.is_empty() {
            error
        } else {
            error.map_message(|text| text.replace(&self.key, "[key]"))
        }
    }
}

impl Model for HttpModel {
    fn complete<'a>(&'a self, request: &'a Request) -> BoxFuture<'a, Result<Reply, Error>> {
        let reply = async {
            (self.api.read)(refuse_error(self.whole(&self.body(request, false)?).await?)?)
        };
        Box::pin(reply.map_err(|error| self.without_key(error)))
    }

    fn stream<'a>(&'a self, request: &'a Request) -> BoxStream<'a, Result<Delta, Error>> {
        self.deltas(request).try_flatten_stream().map_err(|error| self.without_key(error)).boxed()
    }
}

impl fmt::Debug for HttpModel {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter
            .debug_struct("HttpModel")
            .field("model", &self.parameters["model"])
            .finish_non_exhaustive()
    }
}

/// An error can come with status 200, and in the middle of a stream.
fn refuse_error(reply: Value) -> Result<Value, Error> {
    const TRANSIENT: [&str; 5] =
        ["overloaded_error", "api_error", "rate_limit_error", "timeout_error", "server_error"];
    let error = &reply["error"];
    if error.is_null() {
        return Ok(reply);
    }
    let is_transient = TRANSIENT.iter().any(|kind| error["type"] == *kind)
        || error["code"].as_u64().is_some_and(transport::is_transient);
    Err(transport::failure(is_transient, format!("the model failed: {error}")))
}

fn malformed(why: impl fmt::Display) -> Error {
    Error::new(ErrorKind::Model, format!("the model's reply is malformed: {why}"))
}

/// The reply with its calls, unless it stopped early.
fn finish(format: Format, body: &Value, text: String, is_cut_off: bool) -> Result<Reply, Error> {
    if is_cut_off {
        return Ok(Reply::new(text).cut_off());
    }
    let calls =
        format.tool_calls(body).map_err(|error| Error::new(ErrorKind::Model, error.to_string()))?;
    Ok(calls.into_iter().fold(Reply::new(text), Reply::with_call))
}

/// Adds a piece to a text that may not have begun.
fn append(text: &mut Value, piece: &str) {
    match text {
        Value::String(text) => text.push_str(piece),
        other => *other = piece.into(),
    }
}
