//! Servers that are generated with known faults must get exactly those errors.
//!
//! `plan` says what a server declares and what it does. The other modules write that as Rust, in
//! ways that the seed picks. The result is a whole program that answers one request on each line.

mod catalog;
mod code;
mod decoys;
mod dispatch;
mod handler;
mod layers;
mod plan;
mod program;

use fastrand::Rng;

use self::catalog::Catalog;
use self::plan::Plan;
use crate::{assert_each, project, report, seeds};

/// What the command gets wrong about the server of this seed, if anything.
fn failure(seed: u64) -> Option<String> {
    let mut rng = Rng::with_seed(seed);
    let plan = Plan::random(&mut rng);
    let style = program::Style::random(&mut rng);
    let source = program::write(&plan, style, rng);

    let arguments: &[&str] =
        if style.catalog == Catalog::Annotations { &["main.rs"] } else { &["audit", "main.rs"] };
    let wrong: Vec<_> = match report::of(&project(&[("main.rs", &source)]), arguments) {
        Ok(report) => {
            let errors = report.errors();
            let missed = plan.faults.difference(&errors).map(|fault| format!("missed {fault}"));
            let untrue = errors.difference(&plan.faults).map(|fault| format!("false {fault}"));
            // No findings on a server without faults counts as a pass only if its tools were
            // compared.
            let is_compared = report.checked.actions >= plan.listed().count();
            missed.chain(untrue).chain((!is_compared).then(|| "not compared".to_owned())).collect()
        }
        Err(failure) => vec![failure.to_string()],
    };
    if wrong.is_empty() {
        return None;
    }
    // The test runner shows this only on failure, above the short list of all that failed.
    println!("// SEED={seed}\n{source}");
    Some(format!("SEED={seed} {style:?}: {}", wrong.join(", ")))
}

#[test]
fn the_errors_are_exactly_the_planted_faults() {
    assert_each(&seeds(200), |&seed| failure(seed).into_iter().collect());
}
