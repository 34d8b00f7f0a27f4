//! The HTTP responses that we write ourselves, for requests that never reach rmcp.

use axum_core::body::Body;
use http::{HeaderValue, Response, StatusCode, header};
use rmcp::model::RequestId;
use serde::Serialize;

use crate::mcp::message::refusal;
use crate::{Error, ErrorKind};

pub(super) fn json_response(status: StatusCode, body: &impl Serialize) -> Response<Body> {
    let mut response = Response::new(Body::from(serde_json::to_vec(body).unwrap_or_default()));
    *response.status_mut() = status;
    response
        .headers_mut()
        .insert(header::CONTENT_TYPE, HeaderValue::from_static("application/json"));
    response
}

/// The HTTP response for a request that was refused with `error`.
pub(super) fn refused(error: &Error, id: Option<RequestId>) -> Response<Body> {
    let status = match error.kind() {
        ErrorKind::NotFound => StatusCode::NOT_FOUND,
        ErrorKind::LimitExceeded => StatusCode::PAYLOAD_TOO_LARGE,
        ErrorKind::Unavailable => StatusCode::SERVICE_UNAVAILABLE,
        ErrorKind::Timeout => StatusCode::REQUEST_TIMEOUT,
        _ => StatusCode::BAD_REQUEST,
    };
    let mut response = json_response(status, &refusal(error, id));
    response
        .headers_mut()
        .extend(error.retry_after().map(|wait| (header::RETRY_AFTER, wait.as_secs().into())));
    response
}
