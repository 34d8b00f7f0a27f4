//! `Verify` on a registry, and `crewmaster verify` on servers with planted faults.

use std::process::Command;

use crewmaster::testing::Verify;
use crewmaster::{Call, Category, Registry, Tool, ToolSchema};
use serde_json::{Value, json};

use super::{CREWMASTER, Scratch, crewmaster, findings, script};

fn registry() -> Registry {
    let schema = json!({
        "type": "object",
        "properties": {
            "roast": {"enum": ["light", "dark", "burnt"]},
            "grams": {"type": "integer", "minimum": 1, "maximum": 1000},
            "bag": {"type": "string", "pattern": "^B-[0-9]{3}$"},
        },
    });
    type Test = fn(&Value) -> bool;
    let tools: [(&str, Category, Test); 7] = [
        ("honest", Category::Read, |_| true),
        ("values", Category::Read, |given| given["roast"] != "burnt"),
        ("bounds", Category::Read, |given| given["grams"].as_u64() < Some(600)),
        ("required", Category::Search, |given| given["bag"].is_string()),
        ("panics", Category::Read, |given| given["roast"] != "dark" || panic!("too dark")),
        ("picky", Category::Read, |given| given["bag"] == "B-017" && given["roast"] != "dark"),
        ("writes", Category::Write, |given| given["roast"] != "light"),
    ];
    let mut registry = Registry::new();
    for (name, category, succeeds) in tools {
        let handler = move |call: Call| async move {
            succeeds(call.arguments()).then_some("ok").ok_or("invalid")
        };
        let tool = Tool::new(ToolSchema::new(name, "", schema.clone()), handler);
        registry.register("*", tool.with_category(category)).unwrap();
    }
    registry
}

#[tokio::test]
async fn a_registry_is_verified_in_one_line() {
    let report = registry().verify().await;
    assert_eq!(
        findings(&json!(report)),
        [
            "error param-values values roast",
            "error param-bounds bounds grams",
            "error param-required required bag",
            "error crash panics roast",
        ]
    );
    assert_eq!(report.findings()[1].arguments(), &json!({"grams": 1000}));
    assert_eq!(report.unchecked().map(|(tool, _)| tool).collect::<Vec<_>>(), ["picky"]);
    assert_eq!(report.skipped().collect::<Vec<_>>(), [("writes", "not marked read-only")]);
    assert_eq!(report, registry().verify().await);
    assert!(std::panic::catch_unwind(|| report.assert_ok()).is_err());
    registry().filtered(|tool| tool.name() == "honest").verify().await.assert_ok();
}

#[tokio::test]
async fn settings_choose_the_tools_and_bound_the_calls() {
    let chosen =
        Verify::new().tool("writes").tool("picky").example("picky", json!({"bag": "B-017"}));
    let found = findings(&json!(chosen.run(&registry()).await.unwrap()));
    assert!(found.contains(&"error param-values picky roast".to_owned()), "{found:?}");
    assert!(found.contains(&"error param-values writes roast".to_owned()), "{found:?}");
    let report = Verify::new().all(true).max_calls(3).run(&registry()).await.unwrap();
    assert_eq!((report.calls(), report.unchecked().len()), (21, 7));
    for wrong in [Verify::new().tool("honets"), Verify::new().example("picky", json!({"bag": 1}))] {
        assert!(wrong.run(&registry()).await.is_err());
    }
}

#[test]
#[ignore = "needs Python"]
fn the_command_calls_only_what_it_may_and_reports_a_death_or_a_hang() {
    let scratch = Scratch::new();
    let (status, out, _) = crewmaster("verify --", &scratch.unruly("fine"));
    assert!(
        status == 0 && out.contains("skipped: `die`, `flood`, `grow`, `wait`, `write`"),
        "{out}"
    );
    let is_read = |name: &String| ["add", "big", "count", "leak"].contains(&name.as_str());
    assert!(scratch.logged("call").iter().all(is_read));

    let command = "verify --format json --timeout 1 --tool die --tool wait --";
    let (status, out, _) = crewmaster(command, &scratch.unruly("fine"));
    assert_eq!(status, 1);
    assert_eq!(findings(&out.parse().unwrap()), ["error crash die -", "error crash wait -"]);
}

#[test]
#[ignore = "needs Python"]
fn planted_lies_are_caught_and_honest_failures_are_not() {
    let arguments = ["-B", &script("lies.py"), "score", CREWMASTER, "1", "20"];
    let output = Command::new("python3").args(arguments).output().unwrap();
    assert!(output.status.success(), "{output:?}");
}
