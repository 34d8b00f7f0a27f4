//! `bench-drift parse FILE..` reads and parses the files with syn, on one thread, and does nothing
//! else. Any other arguments go to drift-check, so that one build serves both sides of a comparison.

use std::process::ExitCode;

fn main() -> ExitCode {
    let mut arguments = std::env::args().skip(1);
    if arguments.next().as_deref() != Some("parse") {
        return drift_check::run();
    }
    for path in arguments {
        let text = std::fs::read_to_string(&path).expect("the file is readable");
        // A file for `include!` may hold an expression.
        if syn::parse_file(&text).is_err() {
            syn::parse_str::<syn::Expr>(&text).expect("the file is Rust");
        }
    }
    ExitCode::SUCCESS
}
