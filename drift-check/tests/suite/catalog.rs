//! `--catalog -`, which reads the list of tools from standard input.

use std::io::Write;
use std::process::Stdio;

use serde_json::json;

use crate::{command, project};

const SERVER: &str = r#"fn call(name: &str, args: &Value) {
    match name {
        "dry" => wait(args["minutes"].as_u64()),
        _ => {}
    }
}
"#;

/// The exit status of an audit that is piped `input`, and all that it prints.
fn audit(input: &str) -> (i32, String) {
    let folder = project(&[("a.rs", SERVER)]);
    let mut audit = command(&folder, &["audit", "a.rs", "--catalog", "-"]);
    audit.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = audit.spawn().unwrap();
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    (output.status.code().unwrap(), printed)
}

fn list(parameter: &str) -> String {
    let schema = json!({"type": "object", "properties": {parameter: {"type": "integer"}}});
    format!("{:#}", json!([{"name": "dry", "description": "Dries.", "inputSchema": schema}]))
}

#[test]
fn a_piped_list_is_compared_as_a_saved_one_is() {
    for agreeing in [list("minutes"), format!("\u{feff}{}", list("minutes").replace('\n', "\r\n"))]
    {
        let (status, printed) = audit(&agreeing);
        assert!(status == 0 && printed.ends_with("no drift\n"), "{printed}");
    }
    let (status, printed) = audit(&list("hours"));
    assert!(status == 1 && printed.contains("`dry` describes `hours`"), "{printed}");
    assert!(printed.contains("--> <stdin>:"), "{printed}");
}

#[test]
fn input_that_is_no_list_is_refused_with_its_cause() {
    for (input, cause) in [("", "is empty"), ("{", "is not JSON"), ("[]", "holds no tools")] {
        let (status, printed) = audit(input);
        assert!(status == 2 && printed.contains(&format!("standard input {cause}")), "{printed}");
    }
}
