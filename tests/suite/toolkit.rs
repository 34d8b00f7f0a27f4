//! The toolkit, with which an agent defines its own tools.

use crewmaster::toolkit::Toolkit;
use crewmaster::{Context, Error, ErrorKind, Format, ToolSource};
use futures_util::{FutureExt, StreamExt};
use serde_json::{Value, json};

use crate::support::{echo, names, registry_of, schema};

fn spec(name: &str, body: &str) -> Value {
    crate::expressions::spec(name, body, &json!({"x": 1, "y": 1}))
}

async fn call(toolkit: &Toolkit, name: &str, arguments: Value) -> Result<Value, Error> {
    let context = Context::default();
    Ok(toolkit
        .snapshot(&context)
        .call_value(name, arguments, &context)
        .await?
        .as_json()
        .unwrap()
        .clone())
}

async fn register(toolkit: &Toolkit, spec: Value) -> Result<Value, Error> {
    call(toolkit, "RegisterRuntimeTool", json!({"tool_spec": spec})).await
}

#[tokio::test]
async fn runtime_tools_are_registered_inspected_replaced_listed_and_unregistered() {
    let (toolkit, other) = (Toolkit::new(), Toolkit::new());
    let (before, mut changes) = (toolkit.snapshot(&Context::default()), toolkit.changes().unwrap());
    assert_eq!(
        names(before.tools()),
        [
            "RegisterRuntimeTool",
            "InspectRuntimeTool",
            "ListRuntimeTools",
            "ReplaceRuntimeTool",
            "UnregisterRuntimeTool"
        ]
    );
    assert!(Format::ALL.iter().all(|format| before.export(*format).is_ok()));

    let (add, times) = (spec("add", "x + y"), spec("times", "x * y"));
    assert_eq!(
        register(&toolkit, add.clone()).await,
        Ok(json!({"status": "created", "tool_name": "add", "tool": add, "tool_count": 1}))
    );
    assert!(
        changes.next().now_or_never().is_some()
            && before.find("add").is_none()
            && other.get_tool_by_name("add").is_none()
    );
    assert_eq!(
        call(&toolkit, "InspectRuntimeTool", json!({"tool_name": "add"})).await,
        Ok(json!({"tool_name": "add", "tool": add}))
    );
    assert_eq!(
        call(&toolkit, "ReplaceRuntimeTool", json!({"tool_name": "add", "tool_spec": times})).await,
        Ok(
            json!({"status": "updated", "previous_tool_name": "add", "tool_name": "times", "tool": times, "tool_count": 1})
        )
    );
    assert_eq!(
        call(&toolkit, "ListRuntimeTools", json!({})).await,
        Ok(json!({"tool_count": 1, "tool_names": ["times"], "tools": [times]}))
    );
    assert_eq!(call(&toolkit, "times", json!({"x": 2, "y": 3})).await, Ok(json!(6)));
    assert_eq!(
        call(&toolkit, "UnregisterRuntimeTool", json!({"tool_name": "times"})).await,
        Ok(json!({"status": "deleted", "tool_name": "times", "tool_count": 0}))
    );
    assert!(
        toolkit.get_tool_by_name("times").is_none()
            && toolkit.get_tool_by_name("ListRuntimeTools").is_some()
    );
}

#[tokio::test]
async fn a_change_that_fails_changes_nothing() {
    assert!(Toolkit::from_registry(registry_of([echo(schema("ListRuntimeTools"))])).is_err());
    let toolkit =
        Toolkit::from_registry(registry_of([echo(schema("host"))])).unwrap().with_max_tools(2);
    for name in ["a", "b"] {
        register(&toolkit, spec(name, "x")).await.unwrap();
    }
    let (listed, mut changes) =
        (call(&toolkit, "ListRuntimeTools", json!({})).await, toolkit.changes().unwrap());
    for name in ["a", "host", "ListRuntimeTools", "request_capability"] {
        assert_eq!(
            register(&toolkit, spec(name, "y")).await.unwrap_err().kind(),
            ErrorKind::Validation,
            "{name}"
        );
    }
    assert_eq!(
        register(&toolkit, spec("c", "y")).await.unwrap_err().kind(),
        ErrorKind::LimitExceeded
    );
    for (old, new, body) in [
        ("a", "b", "y"),
        ("a", "host", "y"),
        ("a", "InspectRuntimeTool", "y"),
        ("a", "a", "y +"),
        ("host", "c", "y"),
        ("z", "c", "y"),
        ("ListRuntimeTools", "c", "y"),
    ] {
        assert!(
            call(
                &toolkit,
                "ReplaceRuntimeTool",
                json!({"tool_name": old, "tool_spec": spec(new, body)})
            )
            .await
            .is_err(),
            "{old} {new}"
        );
    }
    for (tool, name) in [
        ("UnregisterRuntimeTool", "host"),
        ("UnregisterRuntimeTool", "ListRuntimeTools"),
        ("UnregisterRuntimeTool", "z"),
        ("InspectRuntimeTool", "z"),
    ] {
        assert!(call(&toolkit, tool, json!({"tool_name": name})).await.is_err(), "{tool} {name}");
    }
    assert_eq!(call(&toolkit, "ListRuntimeTools", json!({})).await, listed);
    assert!(
        changes.next().now_or_never().is_none() && call(&toolkit, "host", json!({})).await.is_ok()
    );
}

#[tokio::test(flavor = "multi_thread", worker_threads = 4)]
async fn concurrent_registrations_keep_the_toolkit_consistent() {
    let toolkit = Toolkit::new();
    let race = |index: u32| {
        let toolkit = toolkit.clone();
        tokio::spawn(async move {
            let created =
                register(&toolkit, spec(&format!("t{}", index / 2), &index.to_string())).await;
            created.ok().map(|reply| (reply["tool_count"].as_u64().unwrap(), index))
        })
    };
    let mut won: Vec<_> = futures_util::future::join_all((0..600).map(race))
        .await
        .into_iter()
        .flat_map(Result::unwrap)
        .collect();
    won.sort_unstable();
    assert!(won.iter().map(|(count, _)| *count).eq(1..=256));
    for (_, index) in won {
        assert_eq!(
            call(&toolkit, &format!("t{}", index / 2), json!({"x": 0, "y": 0})).await,
            Ok(json!(index))
        );
    }
}

#[tokio::test]
async fn a_spec_is_validated_and_so_are_the_arguments_of_its_tool() {
    let (toolkit, context) = (Toolkit::new(), Context::default());
    for (pointer, value) in [
        ("/type", json!("")),
        ("/name", json!("two words")),
        ("/parameters", json!([])),
        ("/__call__", json!(" ")),
        ("/parameters/0/name", json!("y")),
        ("/parameters/0/name", json!("for")),
        ("/parameters/0/input_type", json!("matrix")),
        ("/description", json!("x".repeat(70_000))),
    ] {
        let mut broken = spec("f", "1");
        *broken.pointer_mut(pointer).unwrap() = value;
        assert!(register(&toolkit, broken).await.is_err(), "{pointer}");
    }
    register(&toolkit, spec("add", r#"{"sum": str(x + y)}"#)).await.unwrap();
    assert_eq!(
        toolkit.call_positional("add", [json!(2), json!(3)], &context).await.unwrap().to_string(),
        r#"{"sum":"5"}"#
    );
    assert_eq!(
        toolkit.call_positional("add", vec![json!(2); 3], &context).await.unwrap_err().kind(),
        ErrorKind::InvalidArguments
    );

    let mut optional = spec("pair", "x, y");
    (optional["parameters"][0]["enum"], optional["parameters"][1]["required"]) =
        (json!([1, 2]), json!(false));
    register(&toolkit, optional).await.unwrap();
    assert_eq!(call(&toolkit, "pair", json!({"x": 1})).await, Ok(json!([1, null])));
    assert_eq!(
        call(&toolkit, "pair", json!({"x": 3})).await.unwrap_err().kind(),
        ErrorKind::InvalidArguments
    );
}

#[tokio::test]
async fn an_evaluation_error_differs_from_a_result_that_looks_like_one() {
    let toolkit = Toolkit::new();
    let payload = json!({"status": "error", "tool_name": "f", "error_type": "ZeroDivisionError", "error": "division by zero"});
    register(&toolkit, spec("f", &format!("{payload} if x else 1 / 0"))).await.unwrap();
    assert_eq!(call(&toolkit, "f", json!({"x": 1, "y": 0})).await, Ok(payload.clone()));
    let error = call(&toolkit, "f", json!({"x": 0, "y": 0})).await.unwrap_err();
    assert_eq!(error.output().unwrap().as_json(), Some(&payload));
}
