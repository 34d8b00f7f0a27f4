//! One libFuzzer binary. `FUZZ` names the target; `run.py` builds and starts it.

#![no_main]

use std::ffi::OsString;
use std::sync::LazyLock;

use crewmaster::toolkit::Toolkit;
use crewmaster::{Call, Catalog, Context, Format, Registry, Tool, ToolSchema, ToolSource};
use crewmaster_syntax::{Action, Attr, Defaults, Dispatch, Errors};
use serde_json::{Value, json};
use tokio::runtime::{Builder, Runtime};

static TARGET: LazyLock<String> = LazyLock::new(|| std::env::var("FUZZ").unwrap());
static RUNTIME: LazyLock<Runtime> =
    LazyLock::new(|| Builder::new_current_thread().enable_time().build().unwrap());

// libfuzzer-sys aborts at any panic, so the call path cannot hide one.
libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    match (TARGET.as_str(), str::from_utf8(bytes)) {
        ("catalog", _) => catalog(bytes),
        (_, Err(_)) => {}
        ("expression", Ok(text)) => RUNTIME.block_on(expression(text)),
        ("arguments", Ok(text)) => RUNTIME.block_on(arguments(text)),
        ("grammar", Ok(text)) => grammar(text),
        ("analysis", Ok(text)) => analysis(text),
        (other, _) => panic!("there is no target {other}"),
    }
});

fn catalog(bytes: &[u8]) {
    let Ok(catalog) = Catalog::read(bytes) else { return };
    let saved = Catalog::read(json!(catalog).to_string().as_bytes()).unwrap();
    assert!(catalog.diff(&saved).is_empty());
    for format in Format::ALL {
        _ = (catalog.export(*format), catalog.export(format.strict()));
    }
    _ = (catalog.lint([Format::Mcp]), catalog.to_html());
    for text in catalog.actions().map(|action| action.description()) {
        _ = (catalog.lint_text("", text), catalog.update_markdown(text));
    }
}

async fn expression(body: &str) {
    static TOOLKIT: LazyLock<Toolkit> = LazyLock::new(Toolkit::new);
    let context = Context::default();
    let parameters = ["x", "y"].map(|name| json!({"name": name, "input_type": "any"}));
    let spec = json!({"type": "function", "name": "f", "description": "", "parameters": parameters, "__call__": body});
    if TOOLKIT
        .snapshot(&context)
        .call_value("RegisterRuntimeTool", json!({"tool_spec": spec}), &context)
        .await
        .is_ok()
    {
        for arguments in [[json!(7), json!(-2.5)], [json!("é a"), json!([1, {"k": null}])]] {
            _ = TOOLKIT.call_positional("f", arguments, &context).await;
        }
        TOOLKIT
            .snapshot(&context)
            .call("UnregisterRuntimeTool", r#"{"tool_name": "f"}"#, &context)
            .await
            .unwrap();
    }
}

/// The first line is a schema, and the rest its arguments.
async fn arguments(text: &str) {
    let Some((schema, text)) = text.split_once('\n') else { return };
    // Defaults are what a call adds to parsing.
    let Some(schema) = serde_json::from_str::<Value>(schema)
        .ok()
        .filter(|schema| !schema.to_string().contains("default"))
    else {
        return;
    };
    let (schema, mut registry) = (ToolSchema::new("t", "", schema), Registry::new());
    if registry
        .register("*", Tool::new(schema.clone(), |call: Call| async { call.into_arguments() }))
        .is_ok()
    {
        let called = registry
            .call("t", text, &Context::default())
            .await
            .map(|output| output.as_json().unwrap().clone());
        assert!(called.as_ref().err().is_none_or(|error| error.to_string().len() <= 4 << 10));
        assert_eq!(called.ok(), schema.parse_arguments(text).ok());
    }
}

fn grammar(text: &str) {
    let Ok(function) = syn::parse_str::<syn::ImplItemFn>(text) else { return };
    let (attrs, outer, errors) =
        (Attr::flatten(&function.attrs), Defaults::default(), &mut Errors::default());
    Action::on_function(&attrs, &function.sig, &outer, errors);
    Action::on_arm(&attrs, &[], &outer, errors);
    for attr in &attrs {
        crewmaster_syntax::Tool::parse(attr, &attrs, &function.sig, &outer, errors);
        if let Ok(arguments) = attr.arguments() {
            Dispatch::parse(arguments.clone(), &outer.capabilities(arguments, errors), errors);
        }
    }
}

fn analysis(text: &str) {
    let file = std::env::temp_dir().join(format!("crewmaster-fuzz-{}.rs", std::process::id()));
    std::fs::write(&file, text).unwrap();
    // As JSON, `adopt` prints its diff and its notes to stdout, which `run.py` closes.
    for command in ["", "audit", "adopt --dry-run --format json"] {
        let words = ["drift-check"].into_iter().chain(command.split_whitespace());
        _ = drift_check::run_with(words.map(OsString::from).chain([file.clone().into()]));
    }
    assert_eq!(std::fs::read_to_string(&file).unwrap(), text, "a dry run changed the file");
    std::fs::remove_file(file).unwrap();
}
