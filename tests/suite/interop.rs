//! The official MCP clients and conformance suite, against our examples. `.ci/run` installs them.

use std::ffi::OsStr;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::Once;

const FIXTURE: &str = env!("CARGO_BIN_EXE_fixture");

/// The path of one of the workspace's programs, which is built first.
pub fn program(path: &str) -> PathBuf {
    static BUILD: Once = Once::new();
    // Use the command that built the tests, so that nothing is compiled twice.
    BUILD.call_once(|| _ = run(env!("CARGO"), ["test", "--quiet", "--workspace", "--no-run"]));
    Path::new(FIXTURE).with_file_name(path)
}

pub fn example(name: &str) -> PathBuf {
    program("examples").join(name)
}

/// A command without the variables that cargo sets for a test, which would make any build script
/// that watches them run again.
pub fn clean_command(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    for (name, _) in std::env::vars_os() {
        if ["CARGO_PKG_", "CARGO_MANIFEST_"]
            .iter()
            .any(|start| name.to_string_lossy().starts_with(start))
        {
            command.env_remove(name);
        }
    }
    command
}

/// Runs a program, asserts that it succeeds, and returns everything that it printed.
pub fn run<S: AsRef<OsStr>>(
    program: impl AsRef<Path>,
    arguments: impl IntoIterator<Item = S>,
) -> String {
    let program = program.as_ref();
    let output = clean_command(program)
        .args(arguments)
        .output()
        .unwrap_or_else(|error| panic!("{program:?}: {error}"));
    let [out, errors] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    assert!(output.status.success(), "{program:?} failed:\n{out}\n{errors}");
    out + &errors
}

/// Runs one scenario of `interop/client.py`.
pub fn python_client<S: AsRef<OsStr>>(
    scenario: &str,
    server: impl IntoIterator<Item = S>,
) -> String {
    let server: Vec<_> = server.into_iter().map(|word| word.as_ref().to_owned()).collect();
    run("python3", ["interop/client.py".into(), scenario.into()].into_iter().chain(server))
}

/// A child process, which is killed when this is dropped.
pub struct Process(pub Child);

impl Process {
    /// Starts a server, and returns it with the first line of its stderr, such as its URL.
    pub fn serving(command: &mut Command) -> (Process, String) {
        let mut child = command.stderr(Stdio::piped()).spawn().unwrap();
        let url = BufReader::new(child.stderr.as_mut().unwrap()).lines().next().unwrap().unwrap();
        (Process(child), url)
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

#[test]
#[ignore = "needs the official Python and TypeScript MCP clients"]
fn the_official_clients_use_the_examples() {
    let (folder, files) = (tempfile::tempdir().unwrap(), example("files"));
    let (_server, url) = Process::serving(Command::new(&files).arg(folder.path()).arg("0"));
    for server in [vec![files.as_os_str(), folder.path().as_os_str()], vec![url.as_ref()]] {
        python_client("files", &server);
        run("node", [OsStr::new("interop/client.cjs")].into_iter().chain(server));
    }
    python_client("mounted", [example("mounted")]);
}

#[test]
#[ignore = "needs the official Python and TypeScript MCP clients"]
fn the_official_clients_use_the_tracker() {
    const TOKEN: &str = "a-token-for-this-test";
    let tracker = example("tracker");
    for client in [
        &["python3", "interop/tracker.py", "auto"][..],
        &["python3", "interop/tracker.py", "legacy"],
        &["node", "interop/tracker.cjs"],
    ] {
        let (_server, url) = Process::serving(
            Command::new(&tracker).args(["--http", "0"]).env("TRACKER_TOKEN", TOKEN),
        );
        for server in [tracker.as_os_str(), url.as_ref()] {
            let mut command = Command::new(client[0]);
            let output = command
                .args(&client[1..])
                .arg(server)
                .env("TRACKER_TOKEN", TOKEN)
                .output()
                .unwrap();
            assert!(
                output.status.success(),
                "{command:?}: {}",
                String::from_utf8_lossy(&output.stderr)
            );
        }
    }
}

#[test]
#[ignore = "needs the official Python MCP client"]
fn a_client_finds_one_tool_among_thousands() {
    let (verbs, nouns) =
        (["translate", "fetch", "delete"], ["sequence", "page", "order", "protein", "invoice"]);
    let tool = |name: String, description: String| serde_json::json!({"name": name, "description": description, "input_schema": {"type": "object", "required": ["sequence"]}});
    let others = (1..4_076).map(|index| {
        tool(format!("tool{index}"), format!("{} a {}", verbs[index % 3], nouns[index % 5]))
    });
    let tools: serde_json::Value = others
        .chain([tool("translateSequence".into(), "Give the protein of some DNA.".into())])
        .collect();
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, tools.to_string()).unwrap();
    python_client("discovery", [FIXTURE.as_ref(), "discovery".as_ref(), file.path().as_os_str()]);
}

#[test]
#[ignore = "needs the official Python MCP client"]
fn a_client_extends_the_toolkit_and_uses_a_skill() {
    python_client("toolkit", [example("toolkit")]);
    let record = python_client("skill", [example("skill")]);
    assert!(
        record.contains(r#""tool_name":"mean""#) && record.contains("PermissionDenied"),
        "{record}"
    );
}

#[test]
#[ignore = "builds an example"]
fn the_example_agent_discovers_its_tool() {
    let printed = run(example("agent"), [""; 0]);
    assert!(
        printed.contains("Now available: convert_temperature") && printed.contains("It is 212"),
        "{printed}"
    );
}

#[test]
#[ignore = "needs the official conformance suite, and Node 22"]
fn the_conformance_scenarios_for_tools() {
    let both = [
        "tools-list",
        "tools-call-simple-text",
        "tools-call-image",
        "tools-call-audio",
        "tools-call-embedded-resource",
        "tools-call-mixed-content",
        "tools-call-error",
        "tools-call-with-progress",
        "json-schema-2020-12",
        "server-sse-multiple-streams",
        "dns-rebinding-protection",
    ];
    let (_server, url) = Process::serving(Command::new(FIXTURE).arg("http"));
    for (version, own) in [
        (
            "2025-11-25",
            &["server-initialize", "server-session-lifecycle", "server-sse-polling", "ping"][..],
        ),
        (
            "2026-07-28",
            &[
                "server-stateless",
                "caching",
                "http-header-validation",
                "http-custom-header-server-validation",
            ],
        ),
    ] {
        for scenario in both.iter().chain(own) {
            let checks = conformance(&url, version, ["--scenario", scenario]);
            assert!(checks.iter().any(|check| check["status"] == "SUCCESS"), "{scenario}");
            for check in checks.iter().filter(|check| check["status"] == "FAILURE") {
                assert!(NOT_FOR_TOOLS.iter().any(|id| check["id"] == *id), "{version}: {check:#}");
            }
        }
    }
}

#[test]
#[ignore = "needs the official conformance suite, and Node 22"]
fn every_conformance_scenario_through_a_combined_server() {
    let (_server, url) = Process::serving(Command::new(FIXTURE).args(["http", "combined"]));
    for version in ["2025-11-25", "2026-07-28"] {
        let checks = conformance(&url, version, ["--suite", "all"]);
        for topic in ["resources", "prompts", "completion", "elicitation"] {
            let is_about = |check: &serde_json::Value| check["id"].to_string().contains(topic);
            assert!(
                checks.iter().any(|check| is_about(check) && check["status"] == "SUCCESS"),
                "{topic}"
            );
        }
        let failures: Vec<_> = checks.iter().filter(|check| check["status"] == "FAILURE").collect();
        assert!(failures.is_empty(), "{version}: {failures:#?}");
    }
}

/// The conformance checks that a server with only tools cannot pass: they need prompts, resources,
/// or a tool that asks the client for something.
const NOT_FOR_TOOLS: [&str; 5] = [
    "sep-2549-prompts-list-caching-hints",
    "sep-2549-resources-list-caching-hints",
    "sep-2549-resources-templates-list-caching-hints",
    "sep-2575-server-rejects-undeclared-capability",
    "sep-2575-missing-capability-http-400",
];

fn conformance(url: &str, version: &str, selection: [&str; 2]) -> Vec<serde_json::Value> {
    let results = tempfile::tempdir().unwrap();
    let arguments =
        ["server", "--url", url, "--spec-version", version, selection[0], selection[1], "-o"];
    Command::new("conformance").args(arguments).arg(results.path()).output().unwrap();
    let checks_in = |folder: std::io::Result<std::fs::DirEntry>| -> Vec<serde_json::Value> {
        serde_json::from_slice(&std::fs::read(folder.unwrap().path().join("checks.json")).unwrap())
            .unwrap()
    };
    std::fs::read_dir(results.path()).unwrap().flat_map(checks_in).collect()
}
