//! Each file under `tests/cases/` holds small projects that say, in comments, what must be found.
//!
//! The folder gives the command: `check/` for the annotations, `audit/` for a hand-written list.
//! A new file needs no test function. `CASE=text cargo test` runs the cases with `text` in their
//! title or their file's path.
//!
//! - `=== title` starts a project, and `--- path` a file in it; the first is `src/lib.rs`.
//! - `//~ error:rule` or `//~ warning:rule` expects a finding on its line, and no other finding may
//!   appear. `//~ unchecked` is short for `//~ warning:unchecked`. In TOML, write `#~`.
//! - `//@ function: a, b|alias` expects a dispatcher with exactly these actions. Written
//!   `a(key, ..)`, they also give the parameters that are read, and `..` if there may be more.
//! - `//= a, b` expects that exactly these actions are dispatched and compared, by any dispatcher.

mod compare;
mod page;
mod read;

pub use self::read::{Case, Command, all};
use crate::assert_each;

fn assert_hold(cases: &[Case]) {
    assert_each(cases, |case| {
        compare::mismatches(case).into_iter().map(|what| format!("{case}: {what}")).collect()
    });
}

#[test]
fn each_check_case_gives_the_findings_that_it_marks() {
    assert_hold(&read::in_folder("check"));
}

#[test]
fn each_audit_case_gives_the_findings_that_it_marks() {
    assert_hold(&read::in_folder("audit"));
}

#[test]
fn every_file_is_in_a_folder_that_is_run() {
    let strays = read::strays();
    assert!(strays.is_empty(), "move to cases/check or cases/audit: {strays:?}");
}
