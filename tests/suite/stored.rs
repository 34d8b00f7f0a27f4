//! Files as users stored them, one folder for each format. They are never edited: every later
//! version has to open them whole.

use crewmaster::skills::{Skill, SkillRegistry};
use crewmaster::toolkit::Toolkit;
use crewmaster::{Catalog, Context, ToolSource};
use serde_json::{Value, json};

use crate::support::call;

const CATALOG: &str = include_str!("../stored/1/catalog.json");
const CATALOG_WITH_NULLABLE: &str = include_str!("../stored/1/catalog-nullable.json");
const SKILL: [&str; 2] =
    [include_str!("../stored/1/skill.json"), include_str!("../stored/1/skill.toml")];
const SPEC: &str = include_str!("../stored/1/tool-spec.json");

fn parsed(text: &str) -> Value {
    serde_json::from_str(text).unwrap()
}

#[tokio::test]
async fn format_1_opens_whole() {
    for file in [CATALOG, CATALOG_WITH_NULLABLE] {
        assert_eq!(json!(Catalog::read(file.as_bytes()).unwrap()), parsed(file));
    }
    for file in SKILL {
        let skill = Skill::read(file.as_bytes()).unwrap();
        assert_eq!(json!(skill), parsed(SKILL[0]));
        SkillRegistry::new().register(skill).unwrap();
    }
    let toolkit = Toolkit::new();
    let reply = call(
        &toolkit.snapshot(&Context::default()),
        "RegisterRuntimeTool",
        json!({"tool_spec": parsed(SPEC)}),
    )
    .await;
    assert_eq!(parsed(&reply.unwrap())["tool"], parsed(SPEC));
    assert_eq!(
        call(&toolkit.snapshot(&Context::default()), "label", json!({"size": 2})).await.unwrap(),
        r#""2.0 m""#
    );
}

#[tokio::test]
async fn a_newer_format_is_refused_as_such() {
    let newer = |text: &str| {
        let mut file = parsed(text);
        (file["format"], file["added"]) = (json!(2), json!(true));
        file
    };
    let tools = Toolkit::new().snapshot(&Context::default());
    for error in [
        Catalog::read(newer(CATALOG).to_string().as_bytes()).unwrap_err(),
        Skill::read(newer(SKILL[0]).to_string().as_bytes()).unwrap_err(),
        Skill::read(b"added = true\nformat = 2").unwrap_err(),
        call(&tools, "RegisterRuntimeTool", json!({"tool_spec": newer(SPEC)})).await.unwrap_err(),
    ] {
        assert!(
            error.to_string().contains("has format 2") && error.to_string().contains("upgrade"),
            "{error}"
        );
    }
}
