//! A handler gets exactly the values that the caller sent, or else the call is refused with an
//! error that points at the right parameter.

use std::collections::BTreeMap;
use std::net::Ipv4Addr;
use std::sync::Arc;

use crewmaster::{Call, Context, Format, Registry};
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer};
use serde_json::{Value, json};

use crate::support::tools_of;

fn present<'de, D: Deserializer<'de>>(source: D) -> Result<Option<Option<u8>>, D::Error> {
    Option::deserialize(source).map(Some)
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[expect(dead_code, reason = "it is read by `Debug`")]
struct Patch {
    #[serde(default, deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    due: Option<Option<u8>>,
    rank: Option<Option<u8>>,
    #[serde(default)]
    note: Option<u8>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Level {
    #[serde(alias = "lo")]
    Low,
    High,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[expect(dead_code, reason = "it is read by `Debug`")]
struct Route {
    #[serde(alias = "gateway")]
    via: Ipv4Addr,
    #[serde(alias = "maxHops")]
    #[schemars(range(max = 9))]
    max_hops: Option<u8>,
    level: Option<Level>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(tag = "op", rename_all = "lowercase")]
#[expect(dead_code, reason = "it is read by `Debug`")]
enum Edit {
    #[serde(alias = "each")]
    All {
        #[serde(alias = "of")]
        edits: Vec<Edit>,
    },
    Scale {
        #[serde(alias = "factor")]
        by: f32,
    },
    Due {
        #[serde(default, deserialize_with = "present")]
        day: Option<Option<u8>>,
    },
}

#[crewmaster::capabilities(namespace = "faithful")]
mod handlers {
    use super::*;

    #[crewmaster::tool]
    fn due(day: Option<Option<u8>>, #[param(nullable, default = 7)] cap: Option<u8>) -> String {
        format!("{day:?} {cap:?}")
    }

    #[crewmaster::tool]
    fn patch(patches: &[Patch]) -> String {
        format!("{:?}", patches[0])
    }

    #[crewmaster::tool]
    fn edit(edit: Edit) -> String {
        format!("{edit:?}")
    }

    #[crewmaster::tool]
    fn route(#[param(..)] route: Route) -> String {
        format!("{route:?}")
    }

    #[crewmaster::tool]
    fn routes(tables: BTreeMap<u8, Vec<Route>>) -> String {
        format!("{tables:?}")
    }

    #[crewmaster::tool]
    fn numbers(small: Option<f32>, whole: Option<i64>, wide: Option<Vec<u128>>) -> String {
        format!("{small:?} {whole:?} {wide:?}")
    }

    #[crewmaster::tool]
    fn signed(#[param(max = 5)] wide: i128) -> String {
        wide.to_string()
    }

    #[crewmaster::action]
    #[param(max_rows: Option<u64>)]
    #[param(due: Option<Option<String>>)]
    #[param(patch: Option<Patch>)]
    #[param(route: Option<Route>)]
    #[param(name = "owner", type = "string", required = false, nullable)]
    #[expect(dead_code, reason = "a closure is mounted for it")]
    fn open() {}
}

/// The result or the error of a call, as text. `open` returns its arguments.
async fn call(name: &str, arguments: &str) -> String {
    let mut registry = tools_of("faithful");
    let echo = |call: Call| call.into_arguments();
    registry.mount_blocking(&crate::namespace("faithful"), echo).unwrap();
    match registry.call(&format!("faithful_{name}"), arguments, &Context::default()).await {
        Ok(output) => output.into_text(),
        Err(error) => error.to_string().replace("invalid arguments:\n- ", "refused "),
    }
}

/// Runs each case, which is a tool's name, its arguments, and text that the reply must contain.
async fn check(cases: &[(&str, &str, &str)]) {
    for (name, arguments, expected) in cases {
        let answer = call(name, arguments).await;
        assert!(answer.contains(expected), "{name} {arguments}: {answer}");
        assert_eq!(answer.starts_with("refused"), expected.starts_with("refused"), "{answer}");
    }
}

#[tokio::test]
async fn null_reaches_what_tells_it_from_an_absent_key() {
    let nulls = r#"{"due":null,"owner":null,"patch":{"due":null}}"#;
    check(&[
        ("due", "{}", "None Some(7)"),
        ("due", r#"{"day": null, "cap": null}"#, "Some(None) None"),
        ("due", r#"{"day": "3"}"#, "Some(Some(3))"),
        ("patch", r#"{"patches": [{}]}"#, "due: None, rank: None, note: None"),
        (
            "patch",
            r#"{"patches": [{"due": null, "rank": null, "note": null}]}"#,
            "due: Some(None), rank: Some(None), note: None",
        ),
        ("edit", r#"{"edit": {"op": "all", "edits": [{"op": "due", "day": null}]}}"#, "Some(None)"),
        ("open", nulls, nulls),
        ("open", r#"{"max_rows": null}"#, "{}"),
    ])
    .await;
}

#[test]
fn a_field_that_tells_null_from_absent_is_nullable_and_a_loss_in_strict_mode() {
    let entry = crate::entry("faithful", "patch");
    let fields = &entry["input_schema"]["properties"]["patches"]["items"]["properties"];
    let types = ["due", "rank", "note"].map(|name| fields[name]["type"].clone());
    assert_eq!(json!(types), json!([["integer", "null"], ["integer", "null"], "integer"]));

    let built = crewmaster::Catalog::builder().namespace("faithful");
    let catalog = built.filter(|action| action.name() == "faithful_patch").build().unwrap();
    let saved = crate::read(json!(catalog));
    assert_eq!(saved, catalog);
    let losses = |options| {
        let export = saved.export(options).unwrap();
        let all = export.losses().iter().map(ToString::to_string);
        all.filter(|loss| loss.contains("`null`")).collect::<Vec<_>>()
    };
    let strict = losses(Format::OpenAi.strict());
    assert!(strict.len() == 2 && strict[0].contains("`patches[].due`"), "{strict:?}");
    assert_eq!(losses(Format::OpenAi.into()), [""; 0]);
    assert_eq!(losses(Format::Anthropic.strict()), [""; 0]);
}

#[tokio::test]
async fn a_number_arrives_unchanged_or_not_at_all() {
    let past_64_bits = "[18446744073709551616, 18446744073709551617, 5]";
    check(&[
        ("numbers", r#"{"small": 3.4028235e38}"#, "Some(3.4028235e38)"),
        ("numbers", r#"{"small": 1e39}"#, "refused `small`"),
        ("edit", r#"{"edit": {"op": "scale", "by": -1e39}}"#, "refused `edit.by`"),
        ("numbers", r#"{"whole": 1e15}"#, "Some(1000000000000000)"),
        ("numbers", r#"{"whole": "250e-1"}"#, "Some(25)"),
        ("numbers", r#"{"whole": "4503599627370497.4"}"#, "refused `whole`"),
        ("numbers", r#"{"whole": 4503599627370497.4}"#, "refused `whole`"),
        ("numbers", r#"{"whole": 1.00000000000000000001}"#, "refused `whole`"),
        ("numbers", r#"{"whole": 1e-400}"#, "refused `whole`"),
        ("numbers", &format!(r#"{{"wide": {past_64_bits}}}"#), past_64_bits),
        ("numbers", &format!(r#"{{"wide": ["{}", "5"]}}"#, u128::MAX), "211455, 5]"),
        ("numbers", r#"{"wide": [340282366920938463463374607431768211456]}"#, "refused `wide[0]`"),
        ("numbers", r#"{"wide": [-18446744073709551616]}"#, "refused `wide[0]`"),
        ("numbers", r#"{"wide": [1e30]}"#, "refused `wide[0]`"),
        ("signed", &format!(r#"{{"wide": {}}}"#, i128::MIN), &i128::MIN.to_string()),
        ("signed", &format!(r#"{{"wide": {}}}"#, i128::MAX), "refused `wide`"),
    ])
    .await;
    // A `Value` no longer has the number's text, so a float so large that it may have lost a
    // fraction is refused as an integer.
    let rounded = json!({"whole": 4_503_599_627_370_497.0});
    let (registry, context) = (tools_of("faithful"), Context::default());
    assert!(registry.call_value("faithful_numbers", rounded, &context).await.is_err());
}

#[tokio::test]
async fn an_open_action_refuses_only_a_respelling_of_an_absent_key() {
    check(&[
        ("open", r#"{"maxRows": 1}"#, "refused `maxRows`: is unknown; did you mean `max_rows`?"),
        ("open", r#"{"MAX-ROWS": 1, "max_rows": null}"#, "refused `MAX-ROWS`"),
        ("open", r#"{"patch": {"Due": 1}}"#, "refused `patch.Due`"),
        ("open", r#"{"maxRows": 1, "max_rows": 2}"#, r#""max_rows":2"#),
        ("open", r#"{"max_row": 1}"#, r#""max_row":1"#),
        ("open", r#"{"route": {"via": "::", "maxHops": 2}}"#, r#""max_hops":2"#),
    ])
    .await;
}

#[tokio::test]
async fn serde_aliases_are_accepted_and_their_values_checked() {
    let nested = r#"{"edit": {"op": "each", "of": [{"op": "all", "of": [{"op": "scale", "factor": "2"}]}]}}"#;
    check(&[
        (
            "route",
            r#"{"gateway": "10.0.0.1", "level": "lo"}"#,
            "via: 10.0.0.1, max_hops: None, level: Some(Low)",
        ),
        (
            "routes",
            r#"{"tables": {"4": [{"gateway": "10.0.0.1", "maxHops": "3"}]}}"#,
            "max_hops: Some(3)",
        ),
        ("edit", nested, "All { edits: [All { edits: [Scale { by: 2.0 }] }] }"),
        ("route", r#"{"via": "10.0.0.1", "maxHops": 10}"#, "refused `max_hops`"),
        ("route", r#"{"via": "10.0.0.1", "gateway": "10.0.0.2"}"#, "refused `gateway`"),
        ("route", r#"{"via": "10.0.0.1", "hops": 1}"#, "refused `hops`: is unknown"),
        (
            "edit",
            r#"{"edit": {"op": "any"}}"#,
            r#"refused `edit.op`: expected one of ["all","scale","due"]"#,
        ),
    ])
    .await;
}

#[tokio::test]
async fn a_fault_that_only_the_type_finds_has_its_place() {
    let tables = r#"{"tables": {"4": [{"via": "10.0.0.1"}, {"via": "home"}]}}"#;
    check(&[
        ("route", r#"{"via": "home"}"#, "refused `via`: invalid IPv4"),
        ("routes", tables, "refused `tables.4[1].via`: invalid IPv4"),
        ("routes", r#"{"tables": {"256": []}}"#, "refused `tables.256`"),
    ])
    .await;
}

#[tokio::test]
async fn the_deepest_arguments_are_repaired_or_get_one_fault() {
    let nested = |leaf: &str| {
        let (opening, closing) = (r#"{"op":"all","edits":["#.repeat(49), "]}".repeat(49));
        format!(r#"{{"edit": {opening}{{"op":"scale","by":{leaf}}}{closing}}}"#)
    };
    assert!(call("edit", &nested(r#""2""#)).await.contains("Scale { by: 2.0 }"));
    let refusal = call("edit", &nested(r#""x""#)).await;
    let start = format!("refused `edit{}.by`: expected a number", ".edits[0]".repeat(49));
    assert!(refusal.starts_with(&start) && !refusal.contains('\n'), "{refusal}");
}

trait Store: serde::Serialize + Send + Sync + 'static {
    type Error: std::fmt::Display;
    fn count(&self) -> Result<u32, Self::Error>;
}

impl Store for u32 {
    type Error = String;
    fn count(&self) -> Result<u32, String> {
        Ok(*self)
    }
}

impl Store for () {
    type Error = &'static str;
    fn count(&self) -> Result<u32, &'static str> {
        Err("no store")
    }
}

#[crewmaster::capabilities(namespace = "shop")]
mod shop {
    pub struct Shop<S>(pub S);

    #[crewmaster::capabilities(category = "read")]
    impl<S: super::Store> Shop<S> {
        #[crewmaster::tool]
        async fn count(&self, times: u32) -> Result<u32, S::Error> {
            Ok(self.0.count()? * times)
        }

        #[crewmaster::tool]
        fn store(&self) -> &S {
            &self.0
        }

        #[cfg(any())]
        #[crewmaster::tool]
        fn absent(&self) {}
    }
}

#[tokio::test]
async fn a_generic_impl_serves_each_type_that_it_is_added_with() {
    let (mut stocked, mut empty) = (Registry::new(), Registry::new());
    stocked.add_generic(shop::Shop(3)).unwrap();
    empty.add_generic(Arc::new(shop::Shop(()))).unwrap();
    let count =
        async |registry| crate::support::call(registry, "shop_count", json!({"times": 2})).await;
    assert_eq!(count(&stocked).await.unwrap(), "6");
    assert_eq!(count(&empty).await.unwrap_err().to_string(), "no store");
    assert_eq!(crate::support::call(&stocked, "shop_store", json!({})).await.unwrap(), "3");
    let entry: Value = crate::entry("shop", "count");
    assert_eq!([&entry["category"], &entry["output_schema"]["type"]], ["read", "integer"]);
    assert!(Registry::new().add(shop::Shop(3)).unwrap_err().to_string().contains("add_generic"));
}
