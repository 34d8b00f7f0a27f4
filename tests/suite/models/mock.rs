//! A mock of the providers' APIs. It answers from a script, but refuses a request that breaks a
//! rule in `rules.rs`.

use std::sync::{Arc, Mutex};

use serde_json::Value;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpListener;

use super::rules;

#[derive(Clone)]
pub struct Response {
    pub head: String,
    pub body: String,
    /// The size in bytes of each HTTP chunk of the body.
    pub piece: usize,
    pub stalls: bool,
}

pub fn status(head: &str, body: impl ToString) -> Response {
    Response { head: head.to_owned(), body: body.to_string(), piece: usize::MAX, stalls: false }
}

pub fn events(events: &[Value], piece: usize) -> Response {
    let event = |event: &Value| {
        format!(
            ": comment\r\nevent: x\r\ndata: {}\r\n\r\n",
            event.as_str().map_or_else(|| event.to_string(), str::to_owned)
        )
    };
    Response {
        piece,
        ..status(
            "200 OK\r\ncontent-type: text/event-stream",
            events.iter().map(event).collect::<String>(),
        )
    }
}

pub type Seen = Arc<Mutex<Vec<(String, Value)>>>;

/// Answers with each response in turn, and keeps the head and the body of each request.
pub async fn serve(responses: Vec<Response>) -> (String, Seen) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let (url, seen) = (format!("http://{}", listener.local_addr().unwrap()), Seen::default());
    let log = seen.clone();
    tokio::spawn(async move {
        let mut earlier = Vec::new();
        for mut response in responses {
            let (mut stream, mut head) =
                (BufReader::new(listener.accept().await.unwrap().0), String::new());
            while stream.read_line(&mut head).await.unwrap() > 2 {}
            let length =
                head.lines().find_map(|line| line.strip_prefix("content-length: ")).unwrap();
            let mut body = vec![0; length.parse().unwrap()];
            stream.read_exact(&mut body).await.unwrap();
            let body: Value = serde_json::from_slice(&body).unwrap();
            if let Err(why) = rules::check(head.split(' ').nth(1).unwrap(), &body, &earlier) {
                response = status("400 Bad Request", why);
            }
            earlier.push((body.clone(), response.body.clone()));
            log.lock().unwrap().push((head, body));

            let mut wire = format!(
                "HTTP/1.1 {}\r\ntransfer-encoding: chunked\r\nconnection: close\r\n\r\n",
                response.head
            )
            .into_bytes();
            for piece in response.body.as_bytes().chunks(response.piece) {
                wire.extend([format!("{:x}\r\n", piece.len()).as_bytes(), piece, b"\r\n"].concat());
            }
            wire.extend(if response.stalls { &b""[..] } else { b"0\r\n\r\n" });
            stream.write_all(&wire).await.unwrap();
            tokio::spawn(async move { stream.read_u8().await });
        }
    });
    (url, seen)
}
