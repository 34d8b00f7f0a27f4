//! Sends one POST request, and reads the response as JSON or as server-sent events.

use std::time::{Duration, SystemTime};

use futures_util::stream::{BoxStream, Stream};
use futures_util::{StreamExt, TryStreamExt, future};
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use reqwest::redirect::Policy;
use reqwest::{Client, Response, Url};
use serde_json::Value;
use sse_stream::SseStream;

use super::{HttpModel, malformed};
use crate::error::root_cause;
use crate::{Error, ErrorKind};

const LARGEST_REPLY: usize = 64 << 20;

pub(super) type EventStream = BoxStream<'static, Result<Value, Error>>;

impl HttpModel {
    pub(super) async fn whole(&self, body: &Value) -> Result<Value, Error> {
        serde_json::from_slice(&bytes(self.post(body).await?).await?).map_err(unreadable)
    }

    pub(super) async fn events(&self, body: &Value) -> Result<EventStream, Error> {
        let response = self.post(body).await?;
        if response
            .headers()
            .get("content-type")
            .is_some_and(|kind| kind.as_bytes().starts_with(b"application/json"))
        {
            super::refuse_error(
                serde_json::from_slice(&bytes(response).await?).map_err(unreadable)?,
            )?;
            return Err(malformed("it is not a stream"));
        }
        let events = SseStream::from_bytes_stream(chunks(response)).map_err(|error| match error {
            sse_stream::Error::Body(cause) => {
                cause.downcast().map_or_else(malformed, |own: Box<Error>| *own)
            }
            other => malformed(other),
        });
        let data = events
            .try_filter_map(|event| future::ok(event.data.filter(|data| !data.trim().is_empty())));
        let before_end = data.try_take_while(|data| future::ok(data.trim() != "[DONE]"));
        Ok(before_end
            .and_then(|data| future::ready(serde_json::from_str(&data).map_err(unreadable)))
            .boxed())
    }

    async fn post(&self, body: &Value) -> Result<Response, Error> {
        let url = format!("{}{}", self.base_url.trim_end_matches('/'), self.api.path);
        let url = Url::parse(&url).map_err(|error| {
            Error::wrap(ErrorKind::Validation, "the base URL is not valid", error)
        })?;
        let client = self.client.get_or_init(|| client(&url, self.timeout)).clone()?;
        let request = client.post(url).headers(self.header_map()?).body(body.to_string());
        let response = request.send().await.map_err(connection_error)?;
        let (status, headers) = (response.status(), response.headers().clone());
        if status.is_success() {
            return Ok(response);
        }
        let may_retry = headers
            .get("x-should-retry")
            .map_or(is_transient(status.as_u16().into()), |advice| advice == "true");
        let text = String::from_utf8_lossy(&bytes(response).await.unwrap_or_default()).into_owned();
        // Hide the key before the text is cut, or a part of it could remain.
        let error = self.without_key(failure(
            may_retry,
            format!("the model's server answered {status}: {text}"),
        ));
        let error = error.map_message(|text| format!("{text:.2000}"));
        Err(retry_after(&headers).into_iter().fold(error, Error::with_retry_after))
    }

    fn header_map(&self) -> Result<HeaderMap, Error> {
        let (key_name, scheme) = self.api.key_header;
        let key = format!("{scheme}{}", self.key);
        let all = [("content-type", "application/json")]
            .into_iter()
            .chain(self.api.headers.iter().copied())
            .chain((!self.key.is_empty()).then_some((key_name, key.as_str())))
            .chain(self.headers.iter().map(|(name, value)| (name.as_str(), value.trim())));
        let mut headers = HeaderMap::new();
        for (name, value) in all {
            let mut value = HeaderValue::try_from(value).map_err(|_| {
                let what = if name == key_name { "the API key" } else { name };
                Error::validation(format!("{what} has a character that no header can hold"))
            })?;
            value.set_sensitive(true);
            let name = HeaderName::try_from(name).map_err(|_| {
                Error::validation(format!("{name:?} is not a valid name for a header"))
            })?;
            headers.insert(name, value);
        }
        Ok(headers)
    }
}

fn client(url: &Url, timeout: Duration) -> Result<Client, Error> {
    // A redirect would carry the key to another host.
    let mut builder =
        Client::builder().redirect(Policy::none()).connect_timeout(timeout).read_timeout(timeout);
    if url.scheme() == "http" {
        // Load no root certificates for plain HTTP, so that it works on a machine that has none.
        builder = builder.tls_certs_only([]);
    }
    if matches!(url.host_str(), Some("localhost" | "127.0.0.1" | "[::1]")) {
        builder = builder.no_proxy();
    }
    builder.build().map_err(connection_error)
}

/// The body of a response, which fails once it is over `LARGEST_REPLY`.
fn chunks(response: Response) -> impl Stream<Item = Result<bytes::Bytes, Error>> {
    let mut size = 0;
    response.bytes_stream().map(move |chunk| {
        let chunk = chunk.map_err(connection_error)?;
        size += chunk.len();
        match size <= LARGEST_REPLY {
            true => Ok(chunk),
            false => Err(Error::new(
                ErrorKind::LimitExceeded,
                format!("the model's reply is over {} MiB", LARGEST_REPLY >> 20),
            )),
        }
    })
}

async fn bytes(response: Response) -> Result<Vec<u8>, Error> {
    chunks(response).map_ok(Vec::from).try_concat().await
}

/// The error for a request that got no response.
fn connection_error(error: reqwest::Error) -> Error {
    let what = if error.is_timeout() {
        "the model's server stayed silent too long"
    } else {
        "the connection to the model failed"
    };
    // The URL is removed because it may hold a password.
    let (is_our_mistake, error) = (error.is_builder(), error.without_url());
    failure(!is_our_mistake, format!("{what}: {}", root_cause(&error))).with_source(error)
}

fn unreadable(error: serde_json::Error) -> Error {
    malformed(&error).with_source(error)
}

pub(super) fn is_transient(status: u64) -> bool {
    matches!(status, 408 | 409 | 429 | 500..600)
}

pub(super) fn failure(is_transient: bool, message: String) -> Error {
    Error::new(if is_transient { ErrorKind::Unavailable } else { ErrorKind::Model }, message)
}

/// The wait that the server asks for: in milliseconds, in seconds, or as a date.
fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let header = |name: &str| headers.get(name)?.to_str().ok();
    let milliseconds = header("retry-after-ms").and_then(|text| text.parse::<f64>().ok());
    if let Some(Ok(wait)) = milliseconds.map(|count| Duration::try_from_secs_f64(count / 1000.0)) {
        return Some(wait);
    }
    let text = header("retry-after")?;
    match text.parse() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => httpdate::parse_http_date(text).ok()?.duration_since(SystemTime::now()).ok(),
    }
}
