//! `#[tool]`: the signatures that it takes, and the schemas that they give.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use crewmaster::{Catalog, Context, Error, ErrorKind, Output, Registry};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::entry;
use crate::support::{call, names, tools_of};

#[derive(Deserialize, Serialize, JsonSchema)]
struct Range {
    from: u8,
    to: Option<u8>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Paging {
    page: u8,
}

#[derive(Serialize)]
struct Undescribed {
    ok: bool,
}

#[crewmaster::capabilities(namespace = "tools")]
mod free {
    use super::*;

    /// Search.
    #[crewmaster::tool(aliases = ["find"])]
    async fn query(
        context: &Context,
        /// What to look for.
        query: &str,
        #[param("How many.", default = 5, max = 9, aliases = ["top"])] limit: u8,
        #[param(hidden)] r#type: Option<&str>,
        #[cfg(any())] absent: String,
    ) -> String {
        format!("{query} {limit} {type:?} {}", context.is_read_only())
    }

    #[crewmaster::tool]
    fn flat(#[param(..)] paging: Paging, tags: &[String], #[param(..)] range: Range) -> String {
        format!("{} {tags:?} {}", paging.page, range.from)
    }

    #[crewmaster::tool]
    #[returns("The same range.")]
    fn nested(range: Range) -> Result<Range, String> {
        if range.from > 0 { Ok(range) } else { Err("too low".to_owned()) }
    }

    #[crewmaster::tool]
    #[param(address: std::net::IpAddr, "An address.")]
    fn typed(address: std::net::IpAddr, count: i64) -> Undescribed {
        Undescribed { ok: address.is_loopback() && count > 0 }
    }

    #[crewmaster::tool]
    async fn caused() -> anyhow::Result<Output> {
        Err(anyhow::anyhow!("disk full").context("cannot save"))
    }

    #[crewmaster::tool]
    fn guarded(context: &Context) -> Result<(), Error> {
        context.resolve_resource("db").map(|_| ())
    }

    #[crewmaster::tool]
    fn borrowed(text: &str) -> Result<&str, &str> {
        text.strip_prefix('+').ok_or(text)
    }

    #[crewmaster::tool]
    #[cfg(any())]
    fn never() {}
}

#[tokio::test]
async fn arguments_are_parameters() {
    let registry = tools_of("tools");
    assert_eq!(
        entry("tools", "query"),
        json!({
            "name": "tools_query", "description": "Search.", "kind": "tool", "closed": true,
            "input_schema": {"type": "object", "additionalProperties": false, "required": ["query"], "properties": {
                "query": {"type": "string", "description": "What to look for."},
                "limit": {"type": "integer", "description": "How many.", "default": 5, "minimum": 0, "maximum": 9},
            }},
            "binding": {"action": "query", "aliases": ["find"], "param_aliases": {"limit": ["top"]},
                "hidden_schema": {"type": "object", "properties": {"type": {"type": "string"}}}},
        })
    );
    assert_eq!(
        call(&registry, "tools_query", json!({"query": "a"})).await.unwrap(),
        "a 5 None false"
    );
    let by_other_names =
        call(&registry, "tools_find", json!({"query": "a", "top": "2", "type": "x"})).await;
    assert_eq!(by_other_names.unwrap(), "a 2 Some(\"x\") false");
    assert!(
        call(&registry, "tools_query", json!({"query": "a", "top": 1, "limit": 2})).await.is_err()
    );
    let flat = call(&registry, "tools_flat", json!({"page": 2, "from": 3, "tags": ["x"]})).await;
    assert_eq!(flat.unwrap(), "2 [\"x\"] 3");
    assert!(registry.find("tools_never").is_none());
}

#[tokio::test]
async fn a_misspelt_key_is_refused_at_any_depth() {
    let error =
        call(&tools_of("tools"), "tools_nested", json!({"range": {"from": 1, "too": 2}, "x": 1}))
            .await;
    let error = error.unwrap_err().to_string();
    assert!(
        error.contains("`range.too`: is unknown; did you mean `to`?") && error.contains("`x`"),
        "{error}"
    );
}

#[tokio::test]
async fn what_only_the_rust_type_refuses_is_named_too() {
    let error =
        call(&tools_of("tools"), "tools_typed", json!({"address": "home", "count": u64::MAX}))
            .await
            .unwrap_err();
    assert_eq!(error.kind(), ErrorKind::InvalidArguments);
    assert!(
        ["`address`", "`count`"].iter().all(|name| error.to_string().contains(name)),
        "{error}"
    );
}

#[tokio::test]
async fn each_return_type_becomes_a_result_or_a_failure() {
    let registry = tools_of("tools");
    let outcome = async |name: &str, arguments| {
        call(&registry, name, arguments).await.map_err(|error| (error.kind(), error.to_string()))
    };
    let failure = |text: &str| Err((ErrorKind::Handler, text.to_owned()));
    assert_eq!(
        outcome("tools_nested", json!({"range": {"from": 1}})).await.unwrap(),
        r#"{"from":1,"to":null}"#
    );
    assert_eq!(outcome("tools_nested", json!({"range": {"from": 0}})).await, failure("too low"));
    assert_eq!(
        outcome("tools_typed", json!({"address": "::1", "count": 1})).await.unwrap(),
        r#"{"ok":true}"#
    );
    assert_eq!(outcome("tools_caused", json!({})).await, failure("cannot save: disk full"));
    assert_eq!(outcome("tools_borrowed", json!({"text": "+a"})).await.unwrap(), "a");
    assert_eq!(
        outcome("tools_guarded", json!({})).await.unwrap_err().0,
        ErrorKind::ResolutionFailure
    );

    let schema = &entry("tools", "nested")["output_schema"];
    assert_eq!(
        (&schema["description"], &schema["required"]),
        (&json!("The same range."), &json!(["from", "to"]))
    );
    for name in ["query", "typed", "caused", "guarded"] {
        assert_eq!(entry("tools", name).get("output_schema"), None, "{name}");
    }
}

#[derive(Default)]
struct Counter(AtomicU32);

#[crewmaster::capabilities(namespace = "counter")]
impl Counter {
    #[crewmaster::tool]
    async fn bump(&self, by: u32) -> u32 {
        self.0.fetch_add(by, Ordering::SeqCst) + by
    }

    #[crewmaster::action]
    #[expect(dead_code, reason = "only its annotation matters")]
    fn reset(&mut self) {}
}

trait Gauge {
    fn read(&self) -> u32;
}

#[crewmaster::capabilities(namespace = "counter")]
impl Gauge for Counter {
    #[crewmaster::tool]
    fn read(&self) -> u32 {
        self.0.load(Ordering::SeqCst)
    }
}

#[tokio::test]
async fn methods_become_tools_once_their_receiver_is_added() {
    let mut registry = Catalog::builder().prefix("my").namespace("counter").registry().unwrap();
    assert!(registry.is_empty());
    let counter = Arc::new(Counter::default());
    registry.add_shared(counter.clone()).unwrap();
    assert_eq!(names(registry.tools()), ["my_counter_bump", "my_counter_read"]);
    call(&registry, "my_counter_bump", json!({"by": 2})).await.unwrap();
    assert_eq!(call(&registry, "my_counter_read", json!({})).await.unwrap(), "2");
    assert_eq!(counter.read(), 2);

    assert!(registry.add(Counter::default()).unwrap_err().to_string().contains("already named"));
    assert!(
        Registry::new()
            .add(1_u8)
            .unwrap_err()
            .to_string()
            .contains("`u8` has no `#[tool]` methods")
    );
    registry.mount_blocking(&crate::namespace("counter"), |_| ()).unwrap();
    assert_eq!(registry.len(), 3);
}

#[derive(Deserialize, JsonSchema)]
#[expect(dead_code, reason = "only its schema matters")]
enum Shape {
    Dot,
    Circle(u8),
    Group { members: Vec<Shape> },
}

#[derive(Deserialize, JsonSchema)]
#[expect(dead_code, reason = "only its schema matters")]
struct Labelled {
    label: String,
    #[serde(flatten)]
    mark: Mark,
}

#[derive(Deserialize, JsonSchema)]
#[serde(tag = "kind")]
enum Mark {
    Plain,
}

#[crewmaster::tool(namespace = "odd")]
fn draw(
    _shape: Option<Shape>,
    _other: Option<Labelled>,
    sizes: std::collections::BTreeMap<u32, f64>,
) -> [f64; 1] {
    [sizes.values().sum::<f64>() / sizes.len() as f64]
}

#[tokio::test]
async fn enums_maps_and_numbers_that_json_cannot_hold() {
    let registry = tools_of("odd");
    let outcome = async |arguments| {
        call(&registry, "odd_draw", arguments).await.unwrap_or_else(|error| error.to_string())
    };
    assert_eq!(
        outcome(json!({"sizes": {"1": "2"}, "other": {"label": "a", "kind": "Plain"}})).await,
        "[2.0]"
    );
    assert!(outcome(json!({"sizes": {}})).await.contains("NaN"));
    assert!(outcome(json!({"sizes": {"a": 1}})).await.contains("a key has to match"));
    let inner = json!({"Group": {"members": [], "x": 1}});
    let error = outcome(json!({"sizes": {}, "shape": {"Group": {"members": [inner]}}})).await;
    assert!(error.contains("`shape.Group.members[0].Group.x`: is unknown"), "{error}");
}

#[crewmaster::tool(namespace = "bad_pattern")]
fn matching(#[param(pattern = "(")] _text: String) {}

#[test]
fn a_pattern_that_does_not_compile_fails_at_once() {
    let error = Catalog::builder().namespace("bad_pattern").registry().unwrap_err();
    assert!(
        error.to_string().contains("the schema of `bad_pattern_matching` is not valid"),
        "{error}"
    );
}
