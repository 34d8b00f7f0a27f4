//! What the check says of a generated server must agree with what that server does when it runs.
//!
//! The generators do not record which descriptions are true. Only the real replies decide that.

mod arguments;
mod form;
mod results;
mod source;
mod workbench;

use fastrand::Rng;
use serde_json::Value;

use self::workbench::Workbench;
use crate::report::{self, Report};
use crate::{project, seeds};

/// A generated server with one tool under test.
trait Server {
    fn random(rng: Rng) -> Self;
    fn source(&self) -> &str;
    fn is_proven(report: &Report) -> bool;
    /// What the report gets wrong. `call` gives the real reply, or `None` for a failure.
    fn disagreements(
        &self,
        report: &Report,
        call: &mut dyn FnMut(&Value) -> Option<Value>,
    ) -> Vec<String>;
}

fn assert_agreement<S: Server>(name: &str) {
    let seeds = seeds(200);
    let servers: Vec<_> = seeds.iter().map(|&seed| S::random(Rng::with_seed(seed))).collect();
    let mut workbench = Workbench::start(name, servers.iter().map(S::source));
    let (mut failures, mut proven, mut refuted) = (Vec::new(), 0, 0);
    for (index, (server, seed)) in servers.iter().zip(&seeds).enumerate() {
        let folder = project(&[("lib.rs", server.source())]);
        let report = report::of(&folder, &["audit", "lib.rs"])
            .unwrap_or_else(|failure| panic!("SEED={seed}: {failure}"));
        proven += usize::from(S::is_proven(&report));
        refuted += usize::from(!report.errors().is_empty());
        let wrong = server.disagreements(&report, &mut |args| workbench.call(index, args));
        if !wrong.is_empty() {
            println!("// SEED={seed}\n{}", server.source());
            failures.push(format!("SEED={seed}: {}", wrong.join(", ")));
        }
    }
    let tally = format!("of {} servers, {proven} are proven and {refuted} refuted", seeds.len());
    println!("{name}: {tally}");
    assert!(failures.is_empty(), "\n{}\n", failures.join("\n"));
    // A check that proved nothing would agree with every program, so some must be proven.
    assert!(proven >= seeds.len() / 8 && refuted >= seeds.len() / 8, "{tally}");
}

#[test]
#[ignore = "slow: it compiles the servers, and serde"]
fn what_is_said_of_results_is_true() {
    assert_agreement::<results::Replier>("results");
}

#[test]
#[ignore = "slow: it compiles the servers, and serde"]
fn what_is_said_of_nested_fields_is_true() {
    assert_agreement::<arguments::Reader>("arguments");
}
