//! Proves that the actions described with crewmaster's attributes are the ones that the code
//! dispatches. It reads source, and never builds it.
//!
//! In a test of the package that holds the dispatcher:
//!
//! ```no_run
//! drift_check::assert_no_drift!();
//! ```
//!
//! The `drift-check` command makes the same check.

#![warn(missing_docs)]

mod adopt;
mod audit;
mod cfg;
mod cli;
mod contracts;
mod dispatchers;
mod edits;
mod error;
mod eval;
mod fix;
mod frontends;
mod graph;
mod guess;
mod ir;
mod lists;
mod models;
mod report;
mod resolve;
mod rules;
mod session;
mod shape;
mod source;
mod spelling;
mod syntax;
mod verdict;
mod workspace;

use std::path::Path;

pub use crate::cli::run;
// Only for `fuzz/`. The usual `cfg(fuzzing)` would not do, as proc-macro2 then forgets all spans.
#[cfg(drift_check_fuzzing)]
#[doc(hidden)]
pub use crate::cli::run_with;
pub use crate::error::Error;
pub use crate::report::{Finding, Report};

/// Checks the annotations under `path` against the dispatch. `path` is a workspace, a package or
/// one source file. The settings under `[package.metadata.drift-check]` and the workspace's apply,
/// and so does the baseline that they name.
///
/// ```no_run
/// let report = drift_check::check("server")?;
/// for finding in report.findings() {
///     println!("{}:{}: {}", finding.file(), finding.line(), finding.message());
/// }
/// # Ok::<(), drift_check::Error>(())
/// ```
///
/// # Errors
///
/// If the source, the settings or the baseline cannot be read, or the source has no annotation
/// or no dispatcher.
pub fn check(path: impl AsRef<Path>) -> Result<Report, Error> {
    session::with_program(path.as_ref(), |program| {
        let mut report = session::check(program)?;
        report.compare_with(&program.workspace.baselines())?;
        Ok(report)
    })
}

/// Fails a test if the calling package has drift, or cannot be checked. Warnings are only printed.
/// In a build script, it fails the build.
///
/// With a path, relative to that package, it checks what is there instead.
///
/// ```no_run
/// drift_check::assert_no_drift!();
/// drift_check::assert_no_drift!(".."); // the whole workspace
/// ```
#[macro_export]
macro_rules! assert_no_drift {
    () => {
        $crate::assert_no_drift!(".")
    };
    ($path:expr $(,)?) => {
        match $crate::check(::std::path::Path::new(::core::env!("CARGO_MANIFEST_DIR")).join($path))
        {
            ::core::result::Result::Ok(report) if !report.has_drift() => {
                ::std::println!("{report}")
            }
            ::core::result::Result::Ok(report) => {
                ::core::panic!("the catalog and the code have drifted apart\n\n{report}")
            }
            ::core::result::Result::Err(error) => {
                ::core::panic!("drift-check could not check: {error}")
            }
        }
    };
}
