//! `ResultLimit`: how results that are too large are cut.

use crewmaster::mcp::Server;
use crewmaster::testing::Client;
use crewmaster::{Context, Error, ErrorKind, Output, Registry, ResultLimit};
use serde_json::{Value, json};

const LIMIT: usize = 2_000;

fn giving(outcome: Result<Output, Error>, schema: Value) -> Registry {
    let tools = json!([{"name": "t", "inputSchema": {"type": "object"}, "outputSchema": schema}]);
    let mut registry = Registry::new();
    registry.mount(&crate::read(tools), move |_| std::future::ready(outcome.clone())).unwrap();
    registry.with_middleware(ResultLimit::new(LIMIT).with_image_bytes(10_000))
}

async fn limited(output: Output, schema: Value) -> Result<Output, Error> {
    let outcome = giving(Ok(output), schema).call("t", "{}", &Context::default()).await;
    outcome.inspect(|output| assert!(output.to_string().len() <= LIMIT, "{output}"))
}

fn page() -> Value {
    let items: Value = (0..5_000).map(|id| json!({"id": id, "title": "A title"})).collect();
    json!({"items": items, "next": "cursor", "total": 5_000})
}

#[tokio::test]
async fn text_loses_its_end_and_says_so() {
    let small = Output::text("x".repeat(LIMIT));
    assert_eq!(limited(small.clone(), Value::Null).await, Ok(small));
    let cut = limited(Output::text("語".repeat(5_000)), Value::Null).await.unwrap().to_string();
    assert!(
        cut.starts_with(&"語".repeat(500))
            && cut.contains("語…\nThis result was cut")
            && cut.contains("of 15000 bytes")
    );
}

#[tokio::test]
async fn json_keeps_whole_items_and_its_small_fields() {
    let cut = limited(Output::json(page()), Value::Null).await.unwrap();
    let cut = cut.as_json().unwrap();
    let items = cut["items"].as_array().unwrap();
    assert!(items.len() > 40 && page()["items"].as_array().unwrap().starts_with(items));
    assert_eq!((&cut["next"], &cut["total"]), (&json!("cursor"), &json!(5_000)));
    let said = format!("`/items` has the first {} of 5000 items", items.len());
    assert!(cut["_cut"].as_str().unwrap().contains(&said), "{cut}");
}

#[tokio::test]
async fn over_mcp_a_cut_result_keeps_its_schema_or_fails_with_advice() {
    let closed = |items: Value| {
        let properties = json!({"items": items, "next": {}, "total": {}});
        json!({"type": "object", "properties": properties, "required": ["items", "total"], "additionalProperties": false})
    };
    let text = json!({"type": "text", "text": page().to_string()});
    let finished = Output::mcp(json!({"content": [text], "structuredContent": page()})).unwrap();
    for output in [Output::json(page()), Output::text(page().to_string()), finished] {
        let server = Server::new(giving(Ok(output.clone()), closed(json!({"type": "array"}))));
        let client = Client::connect(server).await.unwrap();
        let result = client.request("tools/call", json!({"name": "t"})).await.unwrap();
        assert_eq!(result["structuredContent"]["total"], 5_000, "{result}");
        assert!(result["content"][1]["text"].as_str().unwrap().starts_with("This result was cut"));

        let error = limited(output, closed(json!({"minItems": 5_000}))).await.unwrap_err();
        assert_eq!(error.kind(), ErrorKind::LimitExceeded);
        assert!(
            error.to_string().starts_with("`t` ran") && error.to_string().contains("ask for less")
        );
    }
}

#[tokio::test]
async fn failures_images_sounds_and_many_parts_are_limited_too() {
    let wait = std::time::Duration::from_secs(1);
    let failure = Error::new(ErrorKind::Unavailable, "x".repeat(100_000)).with_retry_after(wait);
    let cut =
        giving(Err(failure), Value::Null).call("t", "{}", &Context::default()).await.unwrap_err();
    assert_eq!((cut.kind(), cut.retry_after()), (ErrorKind::Unavailable, Some(wait)));
    assert!(cut.to_string().len() <= LIMIT && cut.to_string().contains("was cut"));

    let image = || Output::image("image/png", "A".repeat(8_000));
    assert_eq!(limited(image(), Value::Null).await, Ok(image()));
    let sound = json!({"type": "audio", "mimeType": "audio/wav", "data": "A".repeat(8_000)});
    let lines = (0..3_000).map(|line| Output::text(line.to_string())).reduce(Output::and).unwrap();
    for (output, mention) in [
        (image().and(image()), "lacks 1 of its images"),
        (Output::mcp(json!({"content": [sound]})).unwrap(), "lacks 1 of its sounds"),
        (lines, "of 3000 parts"),
    ] {
        let cut = limited(output, Value::Null).await.unwrap().to_string();
        assert!(cut.contains(mention), "{cut}");
    }
}

fn any_value(rng: &mut fastrand::Rng, depth: u32) -> Value {
    let width = [0, 1, 3, 12, 60][rng.usize(..5)] / if depth > 2 { 4 } else { 1 };
    match rng.u8(..if depth == 0 { 2 } else { 5 }) {
        0 => rng.u32(..).into(),
        1 => ["a", "\"", "\u{1}", "語"][rng.usize(..4)].repeat(width * width).into(),
        2 => (0..width).map(|_| any_value(rng, depth - 1)).collect(),
        _ => (0..width).map(|key| (format!("k{key}"), any_value(rng, depth - 1))).collect(),
    }
}

fn is_start_of(cut: &Value, whole: &Value) -> bool {
    match (cut, whole) {
        (Value::String(cut), Value::String(whole)) if cut != whole => {
            cut.strip_suffix('…').is_some_and(|start| whole.starts_with(start))
        }
        (Value::Array(cut), _) => {
            cut.iter().enumerate().all(|(at, item)| is_start_of(item, &whole[at]))
        }
        (Value::Object(cut), _) => cut.iter().all(|(key, field)| is_start_of(field, &whole[key])),
        _ => cut == whole,
    }
}

#[tokio::test]
async fn any_json_is_made_to_fit_and_nothing_is_made_up() {
    let (mut rng, mut cuts) = (fastrand::Rng::with_seed(17), 0);
    for _ in 0..150 {
        let whole = json!({"value": any_value(&mut rng, 3)});
        let output = limited(Output::json(whole.clone()), Value::Null).await.unwrap();
        let cut = output.as_json().unwrap();
        assert!(is_start_of(&cut["value"], &whole["value"]), "{cut}");
        assert_eq!(cut["_cut"].is_string(), cut["value"] != whole["value"]);
        cuts += usize::from(cut["_cut"].is_string());
    }
    assert!(cuts > 30, "{cuts}");
}
