//! Plain HTTP requests to a server on loopback, for tests that look at statuses and headers.

use crewmaster::mcp::Server;
use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};

pub const OLD: &str = "2025-11-25";
/// The stateless revision of MCP, which has no `initialize` handshake.
pub const MODERN: &str = "2026-07-28";

#[derive(Clone)]
pub struct Web {
    address: String,
    headers: String,
}

#[derive(Debug)]
pub struct Reply(pub String);

impl Web {
    pub async fn of(server: Server) -> Web {
        let url = crate::mcp::serve(server).await;
        Web { address: url.split('/').nth(2).unwrap().to_owned(), headers: String::new() }
    }

    pub async fn of_router(router: axum::Router) -> Web {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = listener.local_addr().unwrap().to_string();
        tokio::spawn(axum::serve(listener, router).into_future());
        Web { address, headers: String::new() }
    }

    pub fn with(&self, name: &str, value: &str) -> Web {
        Web { headers: format!("{}{name}: {value}\r\n", self.headers), ..self.clone() }
    }

    pub async fn send(&self, method: &str, path: &str, body: &str) -> Reply {
        let host = if self.headers.contains("Host:") { "" } else { "Host: localhost\r\n" };
        let request = format!(
            "{method} {path} HTTP/1.1\r\n{host}{}Connection: close\r\nContent-Type: application/json\r\n\
             Accept: application/json, text/event-stream\r\nContent-Length: {}\r\n\r\n{body}",
            self.headers,
            body.len()
        );
        let mut stream = tokio::net::TcpStream::connect(&self.address).await.unwrap();
        stream.write_all(request.as_bytes()).await.unwrap();
        let mut reply = String::new();
        stream.read_to_string(&mut reply).await.unwrap();
        Reply(reply)
    }

    /// Sends a request in MCP's revision 2026-07-28, as a client that can ask its user for
    /// approval.
    pub async fn request(&self, method: &str, mut params: Value) -> Reply {
        params["_meta"]["io.modelcontextprotocol/protocolVersion"] = MODERN.into();
        params["_meta"]["io.modelcontextprotocol/clientCapabilities"] = json!({"elicitation": {}});
        let web = self.with("MCP-Protocol-Version", MODERN).with("Mcp-Method", method);
        let name = params["name"].as_str().or(params["uri"].as_str());
        let web = name.into_iter().fold(web, |web, name| web.with("Mcp-Name", name));
        let message = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params});
        web.send("POST", "/mcp", &message.to_string()).await
    }

    /// Sends a message in MCP's revision 2025-11-25.
    pub async fn old(&self, mut message: Value) -> Reply {
        message["jsonrpc"] = "2.0".into();
        self.with("MCP-Protocol-Version", OLD).send("POST", "/mcp", &message.to_string()).await
    }

    pub async fn initialize(&self) -> Reply {
        let client = json!({"name": "test", "version": "1"});
        let params = json!({"protocolVersion": OLD, "capabilities": {"elicitation": {}}, "clientInfo": client});
        self.old(json!({"id": 0, "method": "initialize", "params": params})).await
    }
}

impl Reply {
    pub fn status(&self) -> u16 {
        self.0[9..12].parse().unwrap()
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.0.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(": "))
    }

    /// The body as JSON, or its last event if it is a stream.
    pub fn json(&self) -> Value {
        let mut lines = self.0.lines().rev().map(|line| line.trim_start_matches("data: "));
        serde_json::from_str(lines.find(|line| line.starts_with('{')).expect(&self.0)).unwrap()
    }

    pub fn result(&self) -> Value {
        self.json().get("result").expect(&self.0).clone()
    }
}
