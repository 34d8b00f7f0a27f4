//! Skills: their files, their registry and their includes. Also the read-only guard in every host.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use crewmaster::skills::{InlineTool, Skill, SkillRegistry};
use crewmaster::toolkit::Toolkit;
use crewmaster::{Context, ErrorKind, ToolSchema, ToolSource};
use serde_json::json;

use crate::support::{call, echo, registry_of, schema, tools_of};

const FILE: &str = include_str!("../../examples/hosts/examples/review.toml");

fn skill(name: &str, includes: &[&str], tools: &[&str]) -> Skill {
    let included = includes.iter().copied().fold(Skill::new(name, "A skill."), Skill::with_include);
    tools.iter().copied().fold(included, Skill::with_tool)
}

fn skills(all: impl IntoIterator<Item = Skill>) -> SkillRegistry {
    let mut skills = SkillRegistry::new()
        .with_tools(registry_of(["p", "q", "r"].map(|name| echo(schema(name)))));
    all.into_iter().for_each(|skill| skills.register(skill).unwrap());
    skills
}

#[test]
fn a_file_loads_the_same_however_it_was_saved() {
    let clean = json!(Skill::read(FILE.as_bytes()).unwrap());
    for text in [FILE.to_owned(), format!("{clean:#}")] {
        let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        for bytes in [
            windows.as_bytes(),
            &windows.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>(),
        ] {
            assert_eq!(json!(Skill::read(bytes).unwrap()), clean);
        }
        let line = text.lines().position(|line| line.contains("body")).unwrap() + 1;
        let error = Skill::read(text.replace("body", "bdy").as_bytes()).unwrap_err().to_string();
        assert!(error.contains("`bdy`") && error.contains(&format!("line {line}")), "{error}");
    }
    assert!(Skill::load("missing.toml").unwrap_err().to_string().starts_with("missing.toml: "));
    assert_eq!(Skill::read(&vec![b' '; 5 << 20]).unwrap_err().kind(), ErrorKind::LimitExceeded);
}

#[tokio::test]
async fn inline_tools_have_a_body_and_belong_to_their_skill() {
    let double = InlineTool::new(ToolSchema::new(
        "double",
        "",
        json!({"type": "object", "properties": {"x": {}}}),
    ))
    .with_body("x * 2");
    let bodiless = skill("own", &[], &[])
        .with_inline_tool(double.clone())
        .with_inline_tool(InlineTool::new(schema("greet")));
    assert!(bodiless.clone().attach("other", |_| async {}).is_err());
    let skills = skills([
        bodiless.clone().attach("greet", |_| async { "hello" }).unwrap(),
        skill("thief", &[], &["double"]),
    ]);
    let tools = skills.resolve_tools("own").unwrap().into_registry();
    assert_eq!(call(&tools, "double", json!({"x": 4})).await.unwrap(), "8");
    assert_eq!(call(&tools, "greet", json!({})).await.unwrap(), "hello");
    assert_eq!(skills.resolve_tools("thief").unwrap_err().kind(), ErrorKind::ResolutionFailure);

    let with = |tools: [InlineTool; 2]| {
        tools.into_iter().fold(skill("s", &[], &[]), Skill::with_inline_tool)
    };
    for broken in [
        bodiless,
        with([double.clone(), double.clone()]),
        with([double, InlineTool::new(schema("t")).with_body("x")]),
    ] {
        assert_eq!(
            SkillRegistry::new().register(broken).unwrap_err().kind(),
            ErrorKind::Validation
        );
    }
}

#[test]
fn skills_are_registered_once_listed_by_name_and_unregistered() {
    let mut skills = skills([skill("b", &["a"], &[]), skill("a", &[], &[])]);
    assert_eq!(skills.register(skill("a", &[], &[])).unwrap_err().kind(), ErrorKind::Validation);
    assert_eq!(skills.list_all().into_iter().map(Skill::name).collect::<Vec<_>>(), ["a", "b"]);
    assert_eq!(skills.unregister("a").unwrap().description(), "A skill.");
    for error in [
        skills.get("a").unwrap_err(),
        skills.resolve_tools("a").unwrap_err(),
        skills.unregister("a").unwrap_err(),
    ] {
        assert_eq!(error.kind(), ErrorKind::SkillNotFound);
    }
}

#[test]
fn includes_resolve_depth_first_and_cycles_and_missing_names_are_errors() {
    let top = skill("top", &["left", "right"], &["r", "p"])
        .with_inline_tool(InlineTool::new(schema("own")).with_body("1"));
    let diamond = [
        top,
        skill("left", &["base"], &[]),
        skill("right", &["base"], &["q"]),
        skill("base", &[], &["p"]),
    ];
    let broken = [
        skill("in", &["a"], &[]),
        skill("a", &["b"], &[]),
        skill("b", &["a"], &[]),
        skill("lost", &["ghost"], &[]),
        skill("bare", &[], &["x"]),
    ];
    let skills = skills(diamond.into_iter().chain(broken));
    let resolved = skills.resolve_tools("top").unwrap();
    assert!(resolved.tools().map(|(tool, skill)| (tool.name(), skill)).eq([
        ("p", "base"),
        ("q", "right"),
        ("r", "top"),
        ("own", "top")
    ]));
    for (name, mention) in [("in", "cycle, a -> b -> a"), ("lost", "`ghost`"), ("bare", "`x`")] {
        let error = skills.resolve_tools(name).unwrap_err();
        assert!(
            error.kind() == ErrorKind::ResolutionFailure && error.to_string().contains(mention),
            "{error}"
        );
    }
}

/// Each skill includes the one below it twice, so resolving each include anew would take 2^64
/// steps.
#[test]
fn shared_includes_resolve_once_and_nest_up_to_64_levels() {
    let rung = |level: usize| {
        let below = (level > 0).then(|| format!("s{}", level - 1));
        skill(
            &format!("s{level}"),
            &Vec::from_iter([below.as_deref(); 2].into_iter().flatten()),
            &["p"],
        )
    };
    let skills = skills((0..=65).map(rung).chain([skill("shortcut", &["s32", "s64"], &[])]));
    assert_eq!(skills.resolve_tools("s64").unwrap().tools().len(), 1);
    for name in ["s65", "shortcut"] {
        assert!(skills.resolve_tools(name).unwrap_err().to_string().contains("past 64 levels"));
    }
}

#[test]
fn validation_names_each_missing_tool_skill_and_description() {
    let doubtful =
        skill("s", &["ghost"], &["p", "x"]).with_inline_tool(InlineTool::new(schema("mute")));
    let messages = skills([]).validate_skill(&doubtful);
    assert_eq!(
        messages,
        [
            "the tool `x` is not in the tool registry",
            "the inline tool `mute` has no description",
            "the included skill `ghost` is not registered"
        ]
    );
    assert_eq!(SkillRegistry::new().validate_skill(&doubtful), messages[1..]);
}

static HAS_WRITTEN: AtomicBool = AtomicBool::new(false);

#[crewmaster::tool(namespace = "guard", aliases = ["erase"], category = "write")]
fn wipe() {
    HAS_WRITTEN.store(true, SeqCst);
}

#[tokio::test]
async fn a_read_only_context_stops_a_writing_tool_on_every_path() {
    let (tools, context) = (tools_of("guard"), Context::default().with_read_only(true));
    let mut skills = SkillRegistry::new().with_tools(tools.clone());
    skills.register(skill("s", &[], &["guard_wipe"])).unwrap();
    let toolkit = Toolkit::from_registry(tools.clone()).unwrap().snapshot(&context);
    for (path, registry, name) in [
        ("direct", &tools, "guard_wipe"),
        ("alias", &tools, "guard_erase"),
        ("skill", &skills.resolve_tools("s").unwrap().into_registry(), "guard_wipe"),
        ("toolkit", &toolkit, "guard_wipe"),
        ("toolkit's own", &toolkit, "RegisterRuntimeTool"),
    ] {
        assert_eq!(
            registry.call(name, "{}", &context).await.unwrap_err().kind(),
            ErrorKind::PermissionDenied,
            "{path}"
        );
    }
    let url =
        crate::mcp::serve(crewmaster::mcp::Server::new(tools.clone()).context(context.clone()))
            .await;
    assert!(
        crate::mcp::post(&url, "", "tools/call", json!({"name": "guard_wipe"}))
            .await
            .1
            .contains("read-only")
    );
    let script = [crate::agent::calls(&[("guard_wipe", "")]), crate::agent::done()];
    assert_eq!(
        crate::agent::run(&script, |agent| agent.tools(tools.clone()).context(context.clone()))
            .await
            .results,
        ["PermissionDenied"]
    );
    assert!(!HAS_WRITTEN.load(SeqCst));

    call(&tools, "guard_wipe", json!({})).await.unwrap();
    assert!(HAS_WRITTEN.load(SeqCst));
}
