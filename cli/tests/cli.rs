//! The `crewmaster` command, run as a user runs it. The commands that need a server are in `live`.

#[cfg(feature = "mcp")]
mod live;

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

const FABRIC: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../examples/fabric/tools.json");

/// Writes `files` under the names `0`, `1` and so on, runs the command beside them, and returns its
/// exit status, stdout and stderr.
fn run(arguments: &str, files: &[&[u8]]) -> (i32, String, String) {
    let folder = tempfile::tempdir().unwrap();
    files.iter().enumerate().for_each(|(index, bytes)| {
        fs::write(folder.path().join(index.to_string()), bytes).unwrap()
    });
    let stdin = fs::File::open(folder.path().join("0")).map_or(Stdio::null(), Stdio::from);
    let output = Command::new(env!("CARGO_BIN_EXE_crewmaster"))
        .args(arguments.split(' '))
        .current_dir(&folder)
        .env_remove("CLICOLOR_FORCE")
        .stdin(stdin)
        .output()
        .unwrap();
    (
        output.status.code().unwrap(),
        String::from_utf8(output.stdout).unwrap(),
        String::from_utf8(output.stderr).unwrap(),
    )
}

fn bytes(value: Value) -> Vec<u8> {
    value.to_string().into_bytes()
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let tools =
        json!([{"name": "größe", "description": "二 😀", "input_schema": {"type": "object"}}]);
    let clean = run("export 0 --to mcp", &[&bytes(tools.clone())]);
    let windows =
        format!("\u{feff}{:#}\n", json!({"result": {"tools": tools}})).replace('\n', "\r\n");
    let utf16 = |text: &str, unit: fn(u16) -> [u8; 2]| {
        text.encode_utf16().flat_map(unit).collect::<Vec<_>>()
    };
    for file in [
        windows.clone().into_bytes(),
        utf16(&windows, u16::to_le_bytes),
        utf16(&windows, u16::to_be_bytes),
        utf16(&windows[3..], u16::to_le_bytes),
    ] {
        assert_eq!(run("export - --to mcp", &[&file]), clean);
    }
    assert!(
        clean.0 == 0 && clean.1.contains("二 😀") && clean.2.starts_with("warning: `größe`"),
        "{clean:?}"
    );
}

#[test]
fn a_bad_file_gets_a_clear_error() {
    let with_defs = |defs: Value| {
        bytes(
            json!([{"name": "t", "inputSchema": {"properties": {"x": {"$ref": "#/$defs/0"}}, "$defs": defs}}]),
        )
    };
    let next = |level: u8| json!({"$ref": format!("#/$defs/{}", level + 1)});
    let cases = [
        (b"[\n{\"name\": }]".to_vec(), "line 2 column 10"),
        (Vec::new(), "not JSON"),
        (vec![b'[', 0xff, b']'], "neither UTF-8"),
        ("[".repeat(100_000).into_bytes(), "recursion limit"),
        (bytes(json!({"answer": 42})), "has no `name`"),
        (bytes(json!([{"name": "t", "inputschema": {}}])), "did you mean `input_schema`"),
        (bytes(json!([{"name": "t"}, {"name": "t"}])), "two tools are named `t`"),
        (bytes(json!({"format": 2, "manifests": {}})), "upgrade crewmaster"),
        (with_defs(json!({"0": next(0), "1": {"anyOf": [{"$ref": "#/$defs/0"}]}})), "is cyclic"),
        (
            with_defs(
                (0..40)
                    .map(|level| {
                        (
                            level.to_string(),
                            json!({"properties": {"a": next(level), "b": next(level)}}),
                        )
                    })
                    .collect(),
            ),
            "multiply",
        ),
    ];
    for (file, complaint) in cases {
        let (status, stdout, stderr) = run("lint 0", &[&file]);
        assert!(status == 2 && stdout.is_empty() && stderr.contains(complaint), "{stderr}");
    }
    assert!(run("lint missing", &[]).2.contains("cannot read missing"));
}

#[test]
fn a_file_past_the_limit_is_refused_unread() {
    let file = tempfile::NamedTempFile::new().unwrap();
    file.as_file().set_len(257 << 20).unwrap();
    assert!(run(&format!("lint {}", file.path().display()), &[]).2.contains("larger than 256 MiB"));
}

#[test]
fn the_exit_status_tells_success_from_findings_and_from_failure_to_run() {
    let fabric = fs::read(FABRIC).unwrap();
    let (bad, other) = (
        bytes(json!([{"name": "t", "inputSchema": {"type": "array"}}])),
        bytes(json!([{"name": "u"}])),
    );
    let commands = [
        "export 0 --to bedrock",
        "lint 0 --for anthropic --for mcp",
        "diff 0 0",
        "export 1 --to openai",
        "lint 1",
        "diff 1 2",
        "export 0 --to nowhere",
    ];
    assert_eq!(
        commands.map(|command| run(command, &[&fabric, &bad, &other]).0),
        [0, 0, 0, 1, 1, 1, 2]
    );
    let changes: Value =
        serde_json::from_str(&run("diff 0 1 --format json", &[&bad, &other]).1).unwrap();
    assert_eq!(
        changes["changes"][0],
        json!({"tool": "t", "change": "removed", "breaking": true, "message": "the tool is removed"})
    );
    assert!(run("completions bash", &[]).1.contains("--strict"));
}

#[test]
fn text_from_the_catalog_stays_text() {
    let property = json!({"a|b": {"description": "1. <img src=x>\n| c |"}});
    let file = bytes(
        json!([{"name": "t\u{1b}[2J", "description": "# [x](y) </script>", "inputSchema": {"type": "object", "properties": property}}]),
    );
    let markdown = run("export 0 --to markdown", &[&file]).1;
    assert!(
        markdown.contains("\n\\# \\[x\\](y) &lt;/script&gt;\n")
            && markdown.contains("| a\\|b | any | no | 1\\. &lt;img src=x&gt;<br>\\| c \\| |"),
        "{markdown}"
    );
    assert!(!run("lint 0", &[&file]).1.contains('\u{1b}'));
}

#[test]
fn lint_reads_texts_and_a_server_s_name() {
    let tools = bytes(json!([{"name": "weigh_bag", "description": "Weigh a bag."}]));
    let (command, prompt) =
        ("lint 0 --for openai --text 1 --text 2", b"Hello.\r\nCall `weigh_sack`.");
    let (status, printed, _) = run(&format!("{command} --format json"), &[&tools, b"", prompt]);
    let finding = &serde_json::from_str::<Value>(&printed).unwrap()["findings"][0];
    assert_eq!(
        json!([status, finding["rule"], finding["file"], finding["line"]]),
        json!([0, "stale-text", "2", 2])
    );
    assert_eq!(run(&format!("{command} --deny-warnings"), &[&tools, b"", prompt]).0, 1);
    assert!(run(command, &[&tools, b""]).2.contains("cannot read 2"));
    assert!(run("lint - --text -", &[&tools]).2.contains("only one of the files"));
    let server = "s".repeat(50);
    assert!(
        run(&format!("lint 0 --for openai --server-name {server}"), &[&tools])
            .1
            .contains("warning[client-limit]")
    );
}

#[test]
fn a_readme_keeps_its_encoding_and_is_only_read_by_check() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("README.md");
    let (tools, command) = (
        bytes(json!([{"name": "t", "description": "二"}])),
        format!("export 0 --to markdown --into {}", path.display()),
    );
    let readme = |table: &str| {
        format!("\u{feff}é\r\n<!-- crewmaster:start -->\r\n{table}<!-- crewmaster:end -->")
    };
    let table = "\r\n| Tool | Description | Required | Optional |\r\n|---|---|---|---|\r\n| `t` | 二 |  |  |\r\n\r\n";
    let utf16 = |text: String| text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for encode in [String::into_bytes, utf16] {
        fs::write(&path, encode(readme(""))).unwrap();
        let outcome =
            |flag: &str| (run(&format!("{command}{flag}"), &[&tools]).0, fs::read(&path).unwrap());
        assert_eq!(outcome(" --check"), (1, encode(readme(""))));
        assert_eq!(
            [outcome(""), outcome(" --check")],
            [(); 2].map(|()| (0, encode(readme(table))))
        );
    }
    let (status, _, error) = run("export 0 --to markdown --into 1", &[&tools, b"# No markers"]);
    assert!(status == 2 && error.contains("put the two lines"), "{error}");
    assert!(run("export 0 --to html --into 1", &[&tools]).2.contains("needs --to markdown"));
}

#[cfg(unix)]
#[test]
fn a_readme_keeps_its_link_and_its_permissions() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let folder = tempfile::tempdir().unwrap();
    let [file, link] = ["file", "link"].map(|name| folder.path().join(name));
    fs::write(&file, "<!-- crewmaster:start -->\n<!-- crewmaster:end -->\n").unwrap();
    fs::set_permissions(&file, fs::Permissions::from_mode(0o664)).unwrap();
    symlink(&file, &link).unwrap();
    run(&format!("export {FABRIC} --to markdown --into {}", link.display()), &[]);
    assert!(link.is_symlink() && fs::read_to_string(&file).unwrap().contains("| `global_ping` |"));
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o664);
}

#[test]
fn search_answers_one_query_or_a_file_of_them() {
    let tools = bytes(
        json!([{"name": "mail", "description": "Send a letter.\nMore."}, {"name": "plot", "description": "Draw 图表."}]),
    );
    assert_eq!(
        run("search 0 letters", &[&tools]),
        (0, "mail\tSend a letter.\n".into(), String::new())
    );
    assert_eq!(run("search 0 zebra", &[&tools]).0, 1);
    let queries = "\u{feff}{\"query\": \"图表\"}\r\n\r\n{\"query\": \"send or draw\", \"other\": 1}\r\n{\"query\": \"\"}";
    let (status, printed, _) = run("search - --queries 1 -k 1", &[&tools, queries.as_bytes()]);
    let answers: Vec<Value> =
        printed.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!((status, &answers[0]), (0, &json!({"query": "图表", "tools": ["plot"]})));
    assert_eq!(
        (answers[1]["tools"].as_array().unwrap().len(), &answers[2]["tools"]),
        (1, &json!([]))
    );
    let (status, printed, error) =
        run("search 0 --queries 1", &[&tools, b"{\"query\": \"a\"}\n\n{}"]);
    assert!(status == 2 && printed.is_empty() && error.contains("line 3"), "{error}");
}

#[test]
fn a_closed_pipe_is_no_failure() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = Command::new(env!("CARGO_BIN_EXE_crewmaster"))
        .args(["export", FABRIC, "--to", "html"])
        .stdout(writer)
        .output()
        .unwrap();
    assert_eq!((output.status.code(), &output.stderr[..]), (Some(0), &[][..]));
}

#[test]
fn a_command_is_there_or_names_the_feature_that_it_needs() {
    let (mcp, mesh) = (("mcp", cfg!(feature = "mcp")), ("mesh", cfg!(feature = "mesh")));
    for (command, (feature, is_on)) in
        [("snapshot", mcp), ("verify", mcp), ("gateway", mcp), ("mesh", mesh)]
    {
        for words in [format!("{command} --help"), format!("help {command}")] {
            let (status, _, error) = run(&words, &[]);
            let names_feature = error.contains(&format!("`--features {feature}`"));
            assert_eq!(
                (status, names_feature),
                if is_on { (0, false) } else { (2, true) },
                "{words}"
            );
        }
    }
}

fn python(script: &str) {
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests").join(script);
    assert!(
        Command::new("python3")
            .arg(script)
            .args([env!("CARGO_BIN_EXE_crewmaster"), FABRIC])
            .status()
            .unwrap()
            .success()
    );
}

#[test]
#[ignore = "needs the providers' Python SDKs"]
fn exports_pass_the_providers_own_request_types() {
    python("sdks.py");
}

#[test]
#[ignore = "needs Chromium and Playwright"]
fn the_page_works_in_a_browser() {
    python("page.py");
}
