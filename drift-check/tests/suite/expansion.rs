//! Macros that are built to cost too much, and what `adopt` does with the code of macros.

use std::fs;

use crate::{assert_each, project, run};

/// A server whose one arm reads `bed`, and then gives its arguments to `costly!`.
fn server(definition: &str) -> String {
    format!(
        r#"{definition}
        #[crewmaster::dispatch]
        fn call(name: &str, args: &Value) -> Result<String, ()> {{
            match name {{ "sow" => Ok(sow(args)), _ => Err(()) }}
        }}
        #[crewmaster::action(summary = "Sows.")]
        #[param(bed: String, "Which.")]
        #[param(depth: Option<u8>, "How deep.")]
        fn sow(args: &Value) -> String {{ costly!(args); args["bed"].as_str().unwrap().into() }}"#
    )
}

#[test]
fn a_macro_that_never_ends_leaves_its_reads_unchecked() {
    let nested = format!("{}costly!($($all)*){}", "f(".repeat(200), ")".repeat(200));
    let chained = format!("costly!($($all)*){}", ".f()".repeat(2000));
    let wordy = format!("costly!($($all)*, \"{}\")", "x".repeat(10_000));
    let templates = [
        "costly!($($all)*)",
        "costly!($($all)*, $($all)*)",
        "costly!($($all)*); costly!($($all)*)",
        "costly!(((((((((($($all)*))))))))))",
        "$($($all)*)*",
        "if if",
        &nested,
        &chained,
        &wordy,
    ];
    assert_each(&templates, |template| {
        let source =
            server(&format!("macro_rules! costly {{ ($($all:tt)*) => {{ {template} }} }}"));
        let (status, report, errors) = run(&project(&[("main.rs", &source)]), &["main.rs"]);
        let is_unchecked = status == 0 && report.contains("warning[unchecked]");
        Vec::from_iter((!is_unchecked).then(|| format!("{template:.40}: {report:.400}{errors}")))
    });
}

#[test]
fn adopt_edits_neither_a_macro_nor_its_call() {
    let source = r#"
macro_rules! routes {
    ($($arms:tt)*) => {
        fn call(name: &str, args: &Value) -> String {
            match name {
                "sow" => args["bed"].to_string(),
                $($arms)*
                _ => "unknown tool".into(),
            }
        }
    };
}
routes! {
    "reap" => reap(),
}
"#;
    let folder = project(&[("main.rs", source)]);
    let (_, report, errors) = run(&folder, &["adopt", "main.rs", "--dispatch", "call"]);
    assert!(format!("{report}{errors}").contains("sow"), "{report}{errors}");
    assert_eq!(fs::read_to_string(folder.path().join("main.rs")).unwrap(), source);
}
