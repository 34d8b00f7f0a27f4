//! `Context`: its fields, the write guard, the sandbox and the record of calls.

use crewmaster::{Context, ErrorKind};
use serde_json::json;

#[test]
fn a_context_keeps_its_fields_resources_and_extensions() {
    let base = Context::default()
        .with_plan_id("p")
        .with_sandbox_path("box")
        .with_resource("db", "main")
        .with_extension(7_u8);
    let context = base
        .clone()
        .with_metadata("plan_id", "forged")
        .with_metadata("user", "ada")
        .with_read_only(true);
    assert_eq!(context.plan_metadata(), json!({"plan_id": "p", "project_id": null, "user": "ada"}));
    assert_eq!(context.resolve_resource("db").unwrap(), "main");
    assert_eq!(context.resolve_resource("x").unwrap_err().kind(), ErrorKind::ResolutionFailure);
    assert_eq!((context.extension::<u8>(), context.extension::<i8>()), (Some(&7), None));
    assert_eq!(context.sandbox_path().unwrap(), "box");
    assert!(context.is_read_only() && !base.is_read_only());
}

#[test]
fn the_write_guard_refuses_only_in_a_read_only_context() {
    assert_eq!(Context::default().enforce_write_guard("rm"), Ok(()));
    let error = Context::default().with_read_only(true).enforce_write_guard("rm").unwrap_err();
    assert!(error.kind() == ErrorKind::PermissionDenied && error.to_string().contains("`rm`"));
}

#[test]
#[cfg(unix)]
fn no_path_or_symlink_leads_out_of_the_sandbox() {
    let outer = tempfile::tempdir().unwrap();
    let root = outer.path().canonicalize().unwrap().join("box");
    std::fs::create_dir_all(root.join("a")).unwrap();
    for (link, target) in [("out", ".."), ("in", "a"), ("dangling", "../new"), ("loop", "loop")] {
        std::os::unix::fs::symlink(target, root.join(link)).unwrap();
    }
    let context = Context::default().with_sandbox_path(&root);
    for (path, resolved) in [("", ""), ("a/../b/新.txt", "b/新.txt"), ("./in/x", "a/x")] {
        assert_eq!(context.resolve_path(path), Ok(root.join(resolved)));
    }
    for path in
        ["..", "a/../../box2", "new/../out/x", "out", "dangling", "loop", root.to_str().unwrap()]
    {
        assert_eq!(
            context.resolve_path(path).unwrap_err().kind(),
            ErrorKind::PermissionDenied,
            "{path}"
        );
    }
    assert_eq!(
        Context::default().resolve_path("a").unwrap_err().kind(),
        ErrorKind::ResolutionFailure
    );
}

#[test]
fn clones_of_a_context_share_one_ordered_record_of_calls() {
    let context = Context::default().with_plan_id("p").with_project_id("q");
    context.register_tool_invocation("a", json!(1), json!(2), 3);
    let clone = context.clone().with_plan_id("other");
    std::thread::spawn(move || clone.register_tool_invocation("b", json!(4), json!(5), 6))
        .join()
        .unwrap();
    assert_eq!(
        json!(context.invocations()),
        json!([
            {"tool_name": "a", "input": 1, "output": 2, "duration_ms": 3, "plan_id": "p", "project_id": "q"},
            {"tool_name": "b", "input": 4, "output": 5, "duration_ms": 6, "plan_id": "other", "project_id": "q"},
        ])
    );
}
