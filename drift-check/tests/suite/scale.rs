//! Inputs that are large in one direction must end, with the right findings.
//!
//! Nothing here is timed; `benches/drift/growth.py` measures the same shapes.

use std::collections::BTreeSet;

use crate::project;
use crate::report::{self, Fault, Report};

/// Every tool declares `keys` and has an arm that calls `enter`, which `helpers` defines.
struct Server {
    tools: usize,
    keys: Vec<String>,
    helpers: String,
}

const ENTER: &str = "fn enter(args: &Value, mode: u32) -> String { step0(args, mode) }\n";
const READ: &str = r#"args["bed"].as_str().unwrap_or("").to_string()"#;

fn each(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|index| line(index) + "\n").collect()
}

fn step(index: usize, body: &str) -> String {
    format!("fn step{index}(args: &Value, mode: u32) -> String {{ {body} }}")
}

impl Server {
    /// The tools declare `bed`, which the steps read, and `spare`, which nothing reads.
    fn with_steps(tools: usize, steps: &str) -> Server {
        let keys = vec!["bed".to_owned(), "spare".to_owned()];
        Server { tools, keys, helpers: format!("{ENTER}{steps}") }
    }

    fn dispatcher(&self, annotation: &str) -> String {
        let arms =
            each(self.tools, |tool| format!(r#"{annotation}"job{tool}" => enter(args, mode),"#));
        format!(
            "fn call(name: &str, args: &Value, mode: u32) -> String {{\n\
             match name {{\n{arms}_ => String::new(),\n}}\n}}\n{}\n",
            self.helpers
        )
    }

    fn annotated(&self) -> String {
        let params = each(self.keys.len(), |key| {
            format!(r#"#[param({}: Option<String>, "Which.")]"#, self.keys[key])
        });
        let annotation = format!("#[crewmaster::action(summary = \"Works.\")]\n{params}");
        format!("use serde_json::Value;\n#[crewmaster::dispatch]\n{}", self.dispatcher(&annotation))
    }

    fn listed(&self) -> String {
        let properties =
            each(self.keys.len(), |key| format!(r#""{}": {{"type": "string"}},"#, self.keys[key]));
        let schema = format!(r#"{{"type": "object", "properties": {{{properties}}}}}"#);
        let entries = each(self.tools, |tool| {
            format!(r#"{{"name": "job{tool}", "description": "Works.", "inputSchema": {schema}}},"#)
        });
        format!(
            "use serde_json::{{Value, json}};\n\
             pub fn tools() -> Value {{ json!([\n{entries}]) }}\npub {}",
            self.dispatcher("")
        )
    }

    /// The reports of the check and of `audit`.
    fn reports(&self) -> [Report; 2] {
        let folder = project(&[("annotated.rs", &self.annotated()), ("listed.rs", &self.listed())]);
        [&["annotated.rs"][..], &["audit", "listed.rs"]].map(|arguments| {
            let report = report::of(&folder, arguments)
                .unwrap_or_else(|failure| panic!("{arguments:?}: {failure}"));
            assert_eq!(report.checked.actions, self.tools, "{arguments:?}");
            report
        })
    }

    fn unread(&self, keys: &[String]) -> BTreeSet<Fault> {
        let mut faults = BTreeSet::new();
        for tool in (0..self.tools).map(|tool| format!("job{tool}")) {
            faults
                .extend(keys.iter().map(|key| Fault::new("unread-param", Some(&tool), Some(key))));
        }
        faults
    }

    /// Asserts that the only findings are the errors for all keys but the first `read`.
    fn assert_proven(&self, read: usize) {
        let expected = self.unread(&self.keys[read..]);
        for report in self.reports() {
            let errors = report.errors();
            assert_eq!(errors.symmetric_difference(&expected).next(), None);
            assert_eq!(report.findings.len(), expected.len());
        }
    }
}

#[test]
fn many_arms_and_list_entries_are_all_compared() {
    Server::with_steps(500, &step(0, READ)).assert_proven(1);
}

#[test]
fn many_findings_are_all_reported() {
    let mut server = Server::with_steps(40, &step(0, READ));
    server.keys.extend((0..24).map(|key| format!("spare{key}")));
    server.assert_proven(1);
}

#[test]
fn many_parameters_in_one_handler_are_all_compared() {
    let read = 300;
    let reads = each(read, |key| format!(r#"text += args["key{key}"].as_str().unwrap_or("");"#));
    let mut server =
        Server::with_steps(1, &step(0, &format!("let mut text = String::new();\n{reads}text")));
    server.keys = (0..=read).map(|key| format!("key{key}")).collect();
    server.assert_proven(read);
}

/// There are 4^14 paths from each arm to the read.
#[test]
fn helpers_that_fan_out_are_followed_to_the_read() {
    let depth = 14;
    let steps = each(depth, |index| {
        let next = |divisor| format!("step{}(args, mode / {divisor})", index + 1);
        let (a, b, c, d) = (next(2), next(3), next(5), next(7));
        step(index, &format!("match mode {{ 0 => {a}, 1 => {b}, 2 => {c}, _ => {d} }}"))
    });
    Server::with_steps(300, &(steps + &step(depth, READ))).assert_proven(1);
}

/// Asserts that each tool has its one error or else is `unchecked`, as when a budget runs out.
fn assert_proven_or_unchecked(server: &Server) {
    let expected = server.unread(&server.keys[1..]);
    for report in server.reports() {
        let errors = report.errors();
        assert_eq!(errors.difference(&expected).next(), None, "a false error");
        for missed in expected.difference(&errors) {
            let mut unchecked = report.findings.iter().filter(|found| found.rule == "unchecked");
            // A finding that several actions share names none of them.
            let is_said =
                unchecked.any(|found| found.action.is_none() || found.action == missed.action);
            assert!(is_said, "{missed} is neither an error nor unchecked");
        }
    }
}

#[test]
fn helpers_that_call_each_other_give_no_false_error() {
    let count = 60;
    let steps = each(count, |index| {
        let next = |stride| format!("step{}(args, mode / 4)", (index + stride) % count);
        let (a, b, c) = (next(1), next(7), next(count - 1));
        step(index, &format!("match mode % 4 {{ 0 => {READ}, 1 => {a}, 2 => {b}, _ => {c} }}"))
    });
    assert_proven_or_unchecked(&Server::with_steps(60, &steps));
}

#[test]
fn a_long_chain_of_helpers_gives_no_false_error() {
    let length = 2000;
    let steps = each(length, |index| step(index, &format!("step{}(args, mode)", index + 1)));
    assert_proven_or_unchecked(&Server::with_steps(3, &(steps + &step(length, READ))));
}
