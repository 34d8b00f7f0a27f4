//! An MCP server for the tests, with the tools that the conformance suite asks for by name, and
//! some that misbehave.
//!
//! | Arguments | What it serves |
//! |---|---|
//! | none | those tools, on stdio |
//! | `http` | the same on a free port, whose URL it prints |
//! | `http combined` | the same, with the rmcp handler in `behind.rs` behind it |
//! | `discovery FILE` | the tools listed in that file, each of which echoes its call |
//! | `toolkit` | an empty toolkit |

mod behind;

use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use crewmaster::mcp::{Server, rmcp3};
use crewmaster::toolkit::Toolkit;
use crewmaster::{Catalog, Context, Error, Output, Registry, Tool, ToolSchema, tool};
use serde_json::{Value, json};

const PIXEL: &str = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
static CANCELLATIONS: AtomicU32 = AtomicU32::new(0);

/// Gives text.
#[tool(category = "read", idempotent, title = "Text")]
async fn test_simple_text() -> &'static str {
    "Some text."
}

/// Gives an image.
#[tool]
async fn test_image_content() -> Output {
    Output::image("image/png", PIXEL)
}

/// Gives a sound.
#[tool]
async fn test_audio_content() -> Result<Output, Error> {
    Output::mcp(
        json!({"content": [{"type": "audio", "mimeType": "audio/wav", "data": "UklGRg=="}]}),
    )
}

fn resource() -> Value {
    json!({"type": "resource", "resource": {"uri": "test://note", "mimeType": "text/plain", "text": "A note."}})
}

/// Gives a resource.
#[tool]
async fn test_embedded_resource() -> Result<Output, Error> {
    Output::mcp(json!({"content": [resource()]}))
}

/// Gives one of each.
#[tool]
async fn test_multiple_content_types() -> Result<Output, Error> {
    let image = json!({"type": "image", "mimeType": "image/png", "data": PIXEL});
    Output::mcp(json!({"content": [{"type": "text", "text": "Three:"}, image, resource()]}))
}

/// Fails.
#[tool]
async fn test_error_handling() -> Result<(), &'static str> {
    Err("it failed")
}

/// Reports its progress.
#[tool]
fn test_tool_with_progress(context: &Context) -> &'static str {
    for done in [0.0, 50.0, 100.0] {
        context.report_progress(done, Some(100.0), None);
        std::thread::sleep(Duration::from_millis(10));
    }
    "done"
}

/// Has a parameter that is mirrored in a header.
#[tool]
async fn test_custom_headers(
    #[param("A zone.", schema = r#"{"type": "string", "x-mcp-header": "Zone"}"#)] zone: String,
) -> String {
    zone
}

/// The suite checks that this logs nothing unasked, and sends no request of its own.
#[tool(aliases = ["test_streaming_elicitation"])]
async fn test_logging_tool() {}

/// Doubles a number.
#[tool(category = "read")]
async fn double(
    /// The number.
    number: u32,
    /// Ignored.
    #[param(allow = [unread_param])]
    _padding: Option<Value>,
) -> u64 {
    tokio::task::yield_now().await;
    u64::from(number) * 2
}

/// Gives a string that has a schema.
#[tool]
async fn optional_text() -> Option<String> {
    Some("found".to_owned())
}

/// Needs approval.
#[tool(approval)]
async fn risky() {}

/// Panics.
#[tool]
async fn panic() {
    panic!("on purpose");
}

/// Takes too long.
#[tool(timeout_ms = 2)]
async fn overrun() {
    std::future::pending().await
}

/// Waits to be cancelled.
#[tool]
async fn wait(context: &Context) {
    context.report_progress(0.0, None, Some("waiting"));
    context.cancelled().await;
    CANCELLATIONS.fetch_add(1, Ordering::SeqCst);
}

/// Holds a thread until it is cancelled.
#[tool]
fn wait_blocking(context: &Context) {
    context.report_progress(0.0, None, Some("blocking"));
    while !context.is_cancelled() {
        std::thread::sleep(Duration::from_millis(1));
    }
    CANCELLATIONS.fetch_add(1, Ordering::SeqCst);
}

/// Counts the handlers that saw their cancellation.
#[tool]
async fn cancellations() -> u32 {
    CANCELLATIONS.load(Ordering::SeqCst)
}

fn modern_schema() -> Tool {
    let schema = json!({
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "type": "object",
        "$defs": {"address": {"$anchor": "addressDef", "type": "object", "properties": {"city": {"type": "string"}}}},
        "properties": {
            "address": {"$ref": "#/$defs/address"},
            "contactMethod": {"type": "string", "enum": ["phone", "email"]},
            "phone": {"type": "string"},
            "email": {"type": "string"},
        },
        "allOf": [{"anyOf": [{"required": ["phone"]}, {"required": ["email"]}]}],
        "if": {"properties": {"contactMethod": {"const": "phone"}}, "required": ["contactMethod"]},
        "then": {"required": ["phone"]},
        "else": {"required": ["email"]},
        "additionalProperties": false,
    });
    Tool::new(
        ToolSchema::new("json_schema_2020_12_tool", "Has a modern schema.", schema),
        |_| async {},
    )
}

// With a single thread, a handler that blocks the others makes a test fail.
#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Error> {
    let mut registry = Registry::new();
    if let [_, mode, file] = &std::env::args().collect::<Vec<_>>()[..]
        && mode == "discovery"
    {
        let catalog = Catalog::read(&std::fs::read(file).expect("the file is readable"))?;
        registry.mount(&catalog, |call| async move { json!({call.name(): call.arguments()}) })?;
        return Server::new(registry).discovery().serve_stdio().await;
    }
    if std::env::args().nth(1).as_deref() == Some("toolkit") {
        return Server::new(Toolkit::new()).serve_stdio().await;
    }
    registry = Registry::collect()?;
    registry.register("*", modern_schema())?;
    let server = Server::new(registry)
        .name("fixture")
        .version("3.1.4")
        .instructions("Test with these.")
        .context(Context::default().with_argument_limits(16 << 10, 100));
    if std::env::args().nth(1).as_deref() != Some("http") {
        return server.page_size(4).serve_stdio().await;
    }
    let is_combined = std::env::args().nth(2).as_deref() == Some("combined");
    let server = if is_combined { rmcp3::combine(server, || behind::Behind)? } else { server };
    let server = server.bind(0).await?;
    eprintln!("{}", server.url());
    server.serve().await
}
