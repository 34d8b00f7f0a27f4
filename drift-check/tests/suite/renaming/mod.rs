//! How code spells its own functions, variables and types must never make an error.
//!
//! Every case is renamed, to neutral names with seed 0 and to misleading ones with any other.
//! Findings may be lost or become `unchecked`, but no error may be new.

mod names;
mod occurrences;
mod rename;
mod tokens;

use std::sync::atomic::{AtomicUsize, Ordering};

use self::names::Names;
use crate::cases::{self, Case};
use crate::report::{self, Failure};
use crate::{assert_each, seeds};

/// A dispatcher that only its names gave away may be lost, but in no more runs than this.
const MOST_UNCHECKABLE_PERCENT: usize = 5;

#[derive(Default)]
struct Tally {
    runs: AtomicUsize,
    uncheckable: AtomicUsize,
}

fn renamed(case: &Case, seed: u64) -> Case {
    // The case's length is mixed into the seed, so that one seed does not give all cases the same
    // names.
    let length: u64 = case.lines().map(|line| line.len() as u64).sum();
    let names = if seed == 0 { Names::neutral() } else { Names::misleading((seed << 32) | length) };
    let mut case = case.clone();
    let sources = case.files.iter_mut().filter(|file| file.path.ends_with(".rs"));
    rename::rename(sources.map(|file| &mut file.text).collect(), names);
    case
}

/// What goes wrong with the first seed that fails, if any does.
fn failure(case: &Case, tally: &Tally) -> Option<String> {
    // A case that cannot be checked as it is written is skipped here, since its own test fails.
    let original = report::of(&case.write(), case.command.arguments()).ok()?;
    let known = original.errors();
    seeds(4).into_iter().find_map(|seed| {
        let renamed = renamed(case, seed);
        tally.runs.fetch_add(1, Ordering::Relaxed);
        let wrong: Vec<_> = match report::of(&renamed.write(), case.command.arguments()) {
            Ok(report) => {
                report.errors().difference(&known).map(|fault| format!("new {fault}")).collect()
            }
            Err(Failure::CannotCheck(why)) if !why.contains("syntax error") => {
                // With nothing described, only its names can give a dispatcher away.
                if original.checked.actions > 0 {
                    println!("{case}, SEED={seed}: {}", why.trim());
                    tally.uncheckable.fetch_add(1, Ordering::Relaxed);
                }
                Vec::new()
            }
            Err(failure) => vec![failure.to_string()],
        };
        let source: Vec<_> = renamed.lines().collect();
        (!wrong.is_empty())
            .then(|| format!("{case}, SEED={seed}: {}\n{}", wrong.join(", "), source.join("\n")))
    })
}

#[test]
fn no_spelling_makes_an_error() {
    let tally = Tally::default();
    assert_each(&cases::all(), |case| failure(case, &tally).into_iter().collect());
    let (runs, uncheckable) = (tally.runs.into_inner(), tally.uncheckable.into_inner());
    assert!(
        uncheckable * 100 <= runs * MOST_UNCHECKABLE_PERCENT,
        "{uncheckable} of {runs} renamed cases could not be checked"
    );
}

#[test]
fn renaming_leaves_the_wire_and_other_crates_alone() {
    let before = r#"
        #[derive(Deserialize)] struct Sow { bed: String }
        enum Job { Sow(Sow) }
        impl Sow { fn dig(&self) -> Job { let bed = self.bed.clone(); Job::Sow(Sow { bed }) } }
        impl Display for Sow { fn fmt(&self, out: &mut Formatter) { write!(out, "{{out}}") } }
        #[crewmaster::action] fn reap(#[param] crop: u8, id: u8) { println!("{crop} {id:?}") }
        #[crewmaster::action(name = "weed")] fn weed(sow: Sow) { sow.dig(); std::env::args(); }
        fn main() { weed(serde_json::from_str("{sow}")) }"#;
    let after = r#"
        #[derive(Deserialize)] struct T1 { bed: String }
        enum T2 { Sow(T1) }
        impl T1 { fn f3(&self) -> T2 { let v4 = self.bed.clone(); T2::Sow(T1 { bed: v4 }) } }
        impl Display for T1 { fn fmt(&self, v5: &mut Formatter) { write!(v5, "{{out}}") } }
        #[crewmaster::action] fn reap(#[param] crop: u8, v6: u8) { println!("{crop} {v6:?}") }
        #[crewmaster::action(name = "weed")] fn f7(v8: T1) { v8.f3(); std::env::args(); }
        fn main() { f7(serde_json::from_str("{sow}")) }"#;
    let mut source = before.to_owned();
    rename::rename(vec![&mut source], Names::neutral());
    assert_eq!(source, after);
}
