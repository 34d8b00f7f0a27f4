//! Serves one TCP connection, and tracks whether it is waiting for the client, so that the listener
//! can close the ones that stall.

use std::convert::Infallible;
use std::pin::{Pin, pin};
use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::task::{self, Poll, ready};

use axum_core::body::Body;
use http::{Request, Response, StatusCode};
use hyper::body::{Body as HttpBody, Bytes, Frame, Incoming, SizeHint};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use tokio::net::TcpStream;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use super::HttpService;

/// The most that hyper buffers in each direction, which is also the limit on a request's headers.
const BUFFER: usize = 128 << 10;

/// A period in which the server is waiting for the client to send or to read.
#[derive(Clone, Copy)]
pub(super) struct Wait {
    pub since: Instant,
    /// How much of an answer the client has yet to read.
    pub unread_bytes: usize,
}

pub(super) struct Connection {
    wait: Mutex<Option<Wait>>,
    pub closed: CancellationToken,
}

impl Connection {
    pub fn new() -> Arc<Connection> {
        let wait = Mutex::new(Some(Wait { since: Instant::now(), unread_bytes: 0 }));
        Arc::new(Connection { wait, closed: CancellationToken::new() })
    }

    pub fn wait(&self) -> Option<Wait> {
        *self.wait.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn clients_turn(&self, unread_bytes: usize) {
        let wait = Wait { since: Instant::now(), unread_bytes };
        *self.wait.lock().unwrap_or_else(PoisonError::into_inner) = Some(wait);
    }

    fn servers_turn(&self) {
        *self.wait.lock().unwrap_or_else(PoisonError::into_inner) = None;
    }

    /// Serves until the connection is closed. Once `ending` is cancelled, it finishes the current
    /// answer and stops.
    pub async fn serve(
        self: Arc<Self>,
        stream: TcpStream,
        service: HttpService,
        ending: CancellationToken,
    ) {
        let _mark_closed = self.closed.clone().drop_guard();
        // A reply is several small writes, which Nagle's algorithm would hold back.
        _ = stream.set_nodelay(true);
        let answer = service_fn(|request| exchange(self.clone(), service.clone(), request));
        let mut builder = http1::Builder::new();
        let mut http =
            pin!(builder.max_buf_size(BUFFER).serve_connection(TokioIo::new(stream), answer));
        tokio::select! {
            _ = &mut http => return,
            () = self.closed.cancelled() => return,
            () = ending.cancelled() => http.as_mut().graceful_shutdown(),
        }
        _ = http.await;
    }
}

/// One request and its answer. Dropping it makes it the client's turn again.
struct Exchange(Arc<Connection>);

impl Drop for Exchange {
    fn drop(&mut self) {
        self.0.clients_turn(0);
    }
}

async fn exchange(
    connection: Arc<Connection>,
    service: HttpService,
    request: Request<Incoming>,
) -> Result<Response<Sending>, Infallible> {
    let exchange = Arc::new(Exchange(connection));
    let response = if service.serves(request.uri().path()) {
        let request =
            request.map(|body| Body::new(Receiving { body, exchange: Arc::downgrade(&exchange) }));
        service.answer(request).await?
    } else {
        let mut response = Response::new(Body::empty());
        *response.status_mut() = StatusCode::NOT_FOUND;
        response
    };
    Ok(response.map(|body| Sending { body, rest: Bytes::new(), exchange }))
}

/// A request's body, which notes each time that the client makes progress.
struct Receiving {
    body: Incoming,
    /// Weak, since the rest of a refused body is still read after the exchange has ended.
    exchange: Weak<Exchange>,
}

impl HttpBody for Receiving {
    type Data = Bytes;
    type Error = hyper::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut task::Context,
    ) -> Poll<Option<Result<Frame<Bytes>, hyper::Error>>> {
        let frame = ready!(Pin::new(&mut self.body).poll_frame(context));
        match (self.exchange.upgrade(), &frame) {
            (Some(exchange), Some(_)) => exchange.0.clients_turn(0),
            (Some(exchange), None) => exchange.0.servers_turn(),
            (None, _) => {}
        }
        Poll::Ready(frame)
    }
}

/// An answer's body, handed to hyper in pieces. hyper asks for the next piece only as the client
/// reads, which shows whether the client is making progress.
struct Sending {
    body: Body,
    rest: Bytes,
    exchange: Arc<Exchange>,
}

impl HttpBody for Sending {
    type Data = Bytes;
    type Error = axum_core::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut task::Context,
    ) -> Poll<Option<Result<Frame<Bytes>, axum_core::Error>>> {
        if self.rest.is_empty() {
            self.exchange.0.servers_turn();
            let Some(frame) = ready!(Pin::new(&mut self.body).poll_frame(context)) else {
                return Poll::Ready(None);
            };
            self.rest = frame?.into_data().unwrap_or_default();
        }
        let unread = self.rest.len();
        self.exchange.0.clients_turn(unread);
        Poll::Ready(Some(Ok(Frame::data(self.rest.split_to(unread.min(BUFFER))))))
    }

    fn size_hint(&self) -> SizeHint {
        let exact = self.body.size_hint().exact();
        exact.map_or_else(SizeHint::new, |bytes| {
            SizeHint::with_exact(bytes + self.rest.len() as u64)
        })
    }
}
