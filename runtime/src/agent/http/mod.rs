//! Thin clients for Anthropic's and OpenAI's APIs.

mod anthropic;
mod append_only;
mod openai;
mod responses;
mod transport;

use std::fmt;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use futures_util::future::BoxFuture;
use futures_util::stream::{self, BoxStream};
use futures_util::{StreamExt, TryFutureExt, TryStreamExt};
use serde_json::{Value, json};

use self::transport::EventStream;
use super::prefix::Prefix;
use super::{Delta, Message, Model, Reply, Request, Usage};
use crate::schema::Object;
use crate::{Error, ErrorKind, Format};

/// A model behind Anthropic's Messages API, OpenAI's Responses API, or any server with a Chat
/// Completions API, such as Ollama, llama.cpp or vLLM. Its key appears in no log and no error.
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
    headers: Vec<(String, String)>,
    is_append_only: Option<bool>,
    client: OnceLock<Result<reqwest::Client, Error>>,
}

/// What differs between the providers' APIs. The events of a stream are assembled into the JSON of
/// a whole reply, so streamed and whole replies are read by the same code.
struct Api {
    format: Format,
    base_url: &'static str,
    path: &'static str,
    /// The header that carries the key, and the text before the key in it.
    key_header: (&'static str, &'static str),
    headers: &'static [(&'static str, &'static str)],
    /// Puts the system prompt and the messages into a request's body.
    complete_body: fn(&mut Value, &str, Vec<Value>),
    /// Writes a reply that did not come from this API as its assistant message, or list of items.
    message: fn(&Reply) -> Value,
    /// Adds one stream event to the reply so far, and returns any new text.
    absorb: fn(&mut Value, &Value) -> Result<String, Error>,
    /// The reason that the reply stopped, which is null until it has.
    stop_reason: fn(&Value) -> &Value,
    /// Reads a whole reply.
    read: fn(Value) -> Result<Reply, Error>,
}

impl HttpModel {
    /// The model of this name at Anthropic. It may write 4,096 tokens, unless the
    /// [parameter](HttpModel::parameter) `max_tokens` is set.
    pub fn anthropic(model: impl Into<String>) -> HttpModel {
        HttpModel::new(&anthropic::API).parameter("model", model.into())
    }

    /// The model of this name on a Chat Completions server, which is OpenAI's unless a
    /// [`base_url`](HttpModel::base_url) is set. OpenAI's reasoning models need
    /// [`openai_responses`](HttpModel::openai_responses) to use tools.
    pub fn openai(model: impl Into<String>) -> HttpModel {
        HttpModel::new(&openai::API)
            .parameter("model", model.into())
            .parameter("stream_options", json!({"include_usage": true}))
    }

    /// The model of this name behind OpenAI's Responses API. The server is asked to store nothing,
    /// so the model's reasoning arrives encrypted and is sent back with each request.
    pub fn openai_responses(model: impl Into<String>) -> HttpModel {
        HttpModel::new(&responses::API)
            .parameter("model", model.into())
            .parameter("store", false)
            .parameter("include", json!(["reasoning.encrypted_content"]))
    }

    fn new(api: &'static Api) -> HttpModel {
        HttpModel {
            api,
            base_url: api.base_url.to_owned(),
            key: String::new(),
            timeout: Duration::from_secs(300),
            parameters: Object::new(),
            headers: Vec::new(),
            is_append_only: None,
            client: OnceLock::new(),
        }
    }

    /// Sets the API key. Without one, none is sent.
    pub fn key(self, key: impl AsRef<str>) -> HttpModel {
        HttpModel { key: key.as_ref().trim().to_owned(), ..self }
    }

    /// Sets the base URL, in the form that the provider's own SDK takes: with `/v1` for OpenAI, and
    /// without it for Anthropic.
    pub fn base_url(self, url: impl Into<String>) -> HttpModel {
        HttpModel { base_url: url.into(), client: OnceLock::new(), ..self }
    }

    /// Sets the timeout for connecting, and for each read. The default is five minutes.
    pub fn timeout(self, timeout: Duration) -> HttpModel {
        HttpModel { timeout, client: OnceLock::new(), ..self }
    }

    /// Sets a field of every request, such as `temperature`. A null leaves the field out. Any
    /// `tools`, such as the provider's own, are offered beside the agent's.
    pub fn parameter(mut self, name: impl Into<String>, value: impl Into<Value>) -> HttpModel {
        self.parameters.insert(name.into(), value.into());
        self
    }

    /// Sets a header of every request, such as `anthropic-beta`, and replaces any of that name. If
    /// the name contains `auth`, `cookie`, `key`, `secret` or `token`, the value is hidden in
    /// errors.
    pub fn header(mut self, name: impl Into<String>, value: impl Into<String>) -> HttpModel {
        self.headers.push((name.into().to_ascii_lowercase(), value.into()));
        self
    }

    /// Sets whether each request to the Messages API only appends to the one before, as Claude's
    /// extended thinking requires. The default is yes at Anthropic's own address. Elsewhere it is
    /// no until a reply has signed thinking, since other servers may not support `defer_loading`.
    /// The other APIs ignore this.
    pub fn append_only(self, is_on: bool) -> HttpModel {
        HttpModel { is_append_only: Some(is_on), ..self }
    }

    /// What this request will show Claude: the last prefix extended if that is wanted and possible,
    /// and otherwise a new one. `None` for the other APIs, or if `append_only` is off.
    fn prefix(&self, request: &Request, tools: &[Value], turns: &[Vec<Value>]) -> Option<Prefix> {
        if self.api.format != Format::Anthropic || self.is_append_only == Some(false) {
            return None;
        }
        let must_append = self.is_append_only == Some(true)
            || self.base_url.trim_end_matches('/') == self.api.base_url
            || append_only::has_bound_thinking(turns);
        let continued = must_append.then(|| Prefix::continued(request, tools, turns)).flatten();
        Some(continued.unwrap_or_else(|| Prefix::new(request, tools, turns)))
    }

    /// The body of a request, and the prefix that the reply's thinking will be bound to.
    fn body(
        &self,
        request: &Request,
        is_streamed: bool,
    ) -> Result<(Value, Option<Arc<Prefix>>), Error> {
        let mut fields = self.parameters.clone();
        fields.retain(|name, value| !value.is_null() && (is_streamed || name != "stream_options"));
        let mut tools = fields.remove("tools").map(into_list).unwrap_or_default();
        if !request.tools().is_empty() {
            tools.extend(into_list(request.tools().export(self.api.format)?.into_value()));
        }
        let mut turns: Vec<_> =
            request.messages().iter().map(|message| self.turn(message)).collect();
        let prefix = self.prefix(request, &tools, &turns);
        if let Some(prefix) = &prefix {
            tools = prefix.tools();
            prefix.rewrite(&mut turns);
        }
        let mut body = Value::Object(fields);
        body["stream"] = is_streamed.into();
        if !tools.is_empty() {
            body["tools"] = tools.into();
        }
        (self.api.complete_body)(
            &mut body,
            request.system(),
            turns.into_iter().flatten().collect(),
        );
        Ok((body, prefix.map(Arc::new)))
    }

    /// Converts one of our messages into the provider's. It may become several.
    fn turn(&self, message: &Message) -> Vec<Value> {
        let format = self.api.format;
        match message {
            Message::User(text) => vec![json!({"role": "user", "content": text})],
            Message::Assistant(reply) => into_list(
                reply.original(format).cloned().unwrap_or_else(|| (self.api.message)(reply)),
            ),
            Message::Results(results) => format.tool_results(
                results.iter().map(|(call, result)| (call, result.as_ref().cloned())),
            ),
        }
    }

    fn read(&self, body: Value, prefix: Option<Arc<Prefix>>) -> Result<Reply, Error> {
        let mut reply = (self.api.read)(refuse_error(body)?)?;
        reply.prefix = prefix;
        Ok(reply)
    }

    /// Sends a streaming request, and yields each piece of text and then the whole reply.
    async fn deltas(
        &self,
        request: &Request,
    ) -> Result<BoxStream<'_, Result<Delta, Error>>, Error> {
        let (body, prefix) = self.body(request, true)?;
        let events = self.events(&body).await?;
        let step = async |state: Option<(EventStream, Value, Option<Arc<Prefix>>)>| {
            let Some((mut events, mut reply, prefix)) = state else { return Ok(None) };
            while let Some(event) = events.try_next().await? {
                let text = (self.api.absorb)(&mut reply, &refuse_error(event)?)?;
                if !text.is_empty() {
                    return Ok(Some((Delta::Text(text), Some((events, reply, prefix)))));
                }
            }
            if (self.api.stop_reason)(&reply).is_null() {
                return Err(Error::new(
                    ErrorKind::Unavailable,
                    "the stream ended before the reply did",
                ));
            }
            Ok(Some((Delta::Done(self.read(reply, prefix)?), None)))
        };
        Ok(stream::try_unfold(Some((events, json!({}), prefix)), step).boxed())
    }

    /// Hides the key and the secret headers in an error, since a server may quote a key that it
    /// refuses.
    fn without_key(&self, error: Error) -> Error {
        const SECRET: [&str; 5] = ["auth", "cookie", "key", "secret", "token"];
        let headers =
            self.headers.iter().filter(|(name, _)| SECRET.iter().any(|word| name.contains(word)));
        // The secret is what follows a scheme such as `Bearer`.
        let secrets = headers.filter_map(|(_, value)| value.split_whitespace().next_back());
        secrets
            .chain([self.key.as_str()])
            .filter(|secret| !secret.is_empty())
            .fold(error, |error, secret| error.redacted(|text| text.replace(secret, "[key]")))
    }
}

impl Model for HttpModel {
    fn complete<'a>(&'a self, request: &'a Request) -> BoxFuture<'a, Result<Reply, Error>> {
        let reply = async {
            let (body, prefix) = self.body(request, false)?;
            self.read(self.whole(&body).await?, prefix)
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

/// Fails if the reply or event holds an error. One can come with status 200, or in mid-stream.
fn refuse_error(reply: Value) -> Result<Value, Error> {
    const TRANSIENT: [&str; 6] = [
        "overloaded_error",
        "api_error",
        "rate_limit_error",
        "rate_limit_exceeded",
        "timeout_error",
        "server_error",
    ];
    // OpenRouter may put the error in the choice, and in a Responses stream it is the whole event.
    let stated = [&reply["error"], &reply["choices"][0]["error"]];
    let error = match stated.iter().copied().find(|error| !error.is_null()) {
        Some(error) => error,
        None if reply["type"] == "error" => &reply,
        None => return Ok(reply),
    };
    let is_transient =
        TRANSIENT.iter().any(|kind| error["type"] == *kind || error["code"] == *kind)
            || error["code"].as_u64().is_some_and(transport::is_transient);
    Err(transport::failure(is_transient, format!("the model failed: {error}")))
}

fn malformed(why: impl fmt::Display) -> Error {
    Error::new(ErrorKind::Model, format!("the model's reply is malformed: {why}"))
}

fn refused(why: &str) -> Error {
    Error::new(ErrorKind::Model, format!("the model refused: {why}"))
}

/// Builds the reply. Its calls are left out if it was cut off, since they may be incomplete.
fn finish(
    format: Format,
    body: &Value,
    text: String,
    is_cut_off: bool,
    usage: Option<Usage>,
) -> Result<Reply, Error> {
    let reply = usage.into_iter().fold(Reply::new(text), Reply::with_usage);
    if is_cut_off {
        return Ok(reply.cut_off());
    }
    let calls = format
        .tool_calls(body)
        .map_err(|error| Error::new(ErrorKind::Model, error.to_string()).with_source(error))?;
    Ok(calls.into_iter().fold(reply, Reply::with_call))
}

/// Reads the token counts of either OpenAI API, which differ only in the names `input` and
/// `output`.
fn openai_usage(usage: &Value, input: &str, output: &str) -> Option<Usage> {
    let cached = usage[format!("{input}_details")]["cached_tokens"].as_u64().unwrap_or(0);
    Some(Usage::new(usage[input].as_u64()?, usage[output].as_u64()?).with_cached_tokens(cached))
}

fn into_list(value: Value) -> Vec<Value> {
    match value {
        Value::Array(items) => items,
        one => vec![one],
    }
}

/// Pushes onto a JSON list, and creates the list if it is missing.
fn push(list: &mut Value, item: Value) {
    match list {
        Value::Array(items) => items.push(item),
        other => *other = json!([item]),
    }
}

/// Appends to a JSON string, and creates the string if it is missing.
fn append(text: &mut Value, piece: &str) {
    match text {
        Value::String(text) => text.push_str(piece),
        other => *other = piece.into(),
    }
}
