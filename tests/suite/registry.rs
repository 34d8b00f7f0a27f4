//! `Registry`: registering tools, scopes, name clashes, defaults and filters.

use std::pin::Pin;
use std::time::Duration;

use crewmaster::{
    Call, Capability, Category, Error, ErrorKind, Format, Output, Registry, Tool, ToolHandler,
    ToolSchema, filter, lookup,
};
use serde_json::{from_value, json};

use crate::support::{call, echo, names, registry_of, schema, tools_of};

#[tokio::test]
async fn schemas_and_capabilities_round_trip_and_register_without_a_handler() {
    let capability = Capability::new(
        "charts",
        "Data visualization",
        ToolSchema::new("plot", "Plots.", json!({"type": "object"})),
    );
    assert_eq!(from_value::<Capability>(json!(capability)).unwrap(), capability);
    assert_eq!(
        &from_value::<ToolSchema>(json!(capability.tool_schema())).unwrap(),
        capability.tool_schema()
    );
    assert_eq!(from_value::<ToolSchema>(json!({"name": "a"})).unwrap().description(), "");
    assert!(
        from_value::<ToolSchema>(json!({})).is_err()
            && from_value::<Capability>(json!({})).is_err()
    );

    let bare: Capability = from_value(json!({"name": "bare"})).unwrap();
    let registry = registry_of([capability.into(), bare.into(), schema("plain").into()]);
    for name in ["plot", "bare", "plain"] {
        assert_eq!(
            call(&registry, name, json!({})).await.unwrap_err().kind(),
            ErrorKind::NoHandler
        );
    }
}

#[test]
fn a_scope_holds_the_global_tools_and_then_its_own() {
    let mut registry = Registry::new();
    for (scope, name) in
        [("team", "z"), ("*", "g"), ("team", "a"), ("team", "g"), ("te*", "x"), ("Team", "y")]
    {
        registry.register(scope, schema(name)).unwrap();
    }
    registry.register("team", Capability::new("zed", "The last.", schema("z"))).unwrap();
    assert_eq!(names(&registry.retrieve("team")), ["g", "z", "a"]);
    assert_eq!(names(&registry.retrieve("unknown")), ["g"]);
    assert_eq!(names(&registry.retrieve("*")), ["g"]);
    assert_eq!(names(registry.scoped("te*").tools()), ["g", "x"]);
}

#[tokio::test]
async fn one_name_means_one_tool() {
    let (tool, mut registry) = (echo(schema("a")), Registry::new());
    registry.register("x", Capability::new("a", "Echoes.", schema("a"))).unwrap();
    registry.register("y", tool.clone()).unwrap();
    let snapshot = registry.clone();
    registry.register("z", tool.clone()).unwrap();
    assert_eq!(
        (registry.len(), registry.retrieve("z").len(), snapshot.retrieve("z").len()),
        (1, 1, 0)
    );
    assert_eq!(call(&registry.scoped("x"), "a", json!({})).await.unwrap(), "{}");

    let reworded = ToolSchema::new("a", "Other.", json!({}));
    for other in [
        echo(schema("a")),
        tool.with_approval(true),
        reworded.into(),
        schema("request_capability").into(),
        schema("").into(),
    ] {
        assert_eq!(registry.register("*", other).unwrap_err().kind(), ErrorKind::Validation);
    }
    assert!(registry.retrieve("*").is_empty());
    let remote = ToolSchema::new("b", "", json!({"$ref": "https://example.invalid/schema"}));
    assert!(registry.register("*", echo(remote)).is_err());
}

struct Motto;

impl ToolHandler for Motto {
    fn schema(&self) -> ToolSchema {
        schema("motto")
    }

    fn call(&self, call: Call) -> Pin<Box<dyn Future<Output = Result<Output, Error>> + Send + '_>> {
        Box::pin(async move { Ok(Output::text(call.name())) })
    }
}

#[crewmaster::tool(namespace = "sources", category = "search", tags = ["web"])]
fn annotated() {}

#[tokio::test]
async fn every_kind_of_tool_has_the_same_defaults_and_can_override_them() {
    let sources =
        [tools_of("sources").retrieve("*").remove(0), echo(schema("closure")), Motto.into()];
    for tool in &sources {
        assert_eq!(
            (tool.timeout(), tool.retries(), tool.action().approval()),
            (Some(Duration::from_secs(30)), 0, false)
        );
    }
    assert_eq!(
        (sources[0].action().category(), sources[0].action().tags()),
        (Some(Category::Search), &["web".to_owned()][..])
    );
    let tools = Tool::build_all(sources, |tool| tool.with_timeout(Duration::from_secs(2)));
    assert!(tools.iter().all(|tool| tool.timeout() == Some(Duration::from_secs(2))));
    assert_eq!(call(&registry_of(tools), "motto", json!({})).await.unwrap(), "motto");
}

#[test]
fn tools_are_filtered_by_category_and_tags_and_looked_up_by_name() {
    let tool = |name, category, tags: &[&str]| {
        Tool::from(schema(name)).with_category(category).with_tags(tags.iter().copied())
    };
    let tools = [
        tool("c", Category::Read, &["x"]),
        tool("b", Category::Write, &["x", "y"]),
        tool("a", Category::Read, &[]),
    ];
    assert_eq!(names(&filter(&tools, None, &[])), ["c", "b", "a"]);
    assert_eq!(names(&filter(&tools, Some(Category::Read), &[])), ["c", "a"]);
    assert_eq!(names(&filter(&tools, None, &["y", "z"])), ["b"]);
    assert_eq!(names(&filter(&tools, Some(Category::Read), &["x"])), ["c"]);
    assert_eq!(lookup(&tools, "b").unwrap().name(), "b");
    assert_eq!(lookup(&tools, "B").unwrap_err().kind(), ErrorKind::NotFound);
}

#[test]
fn a_registry_exports_as_its_catalog_does() {
    assert_eq!(tools_of("tools").catalog().unwrap(), crate::namespace("tools"));
    assert_eq!(
        tools_of("tools").export(Format::Gemini),
        crate::namespace("tools").export(Format::Gemini)
    );
}
