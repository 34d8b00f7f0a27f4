//! The `drift-check` command.

fn main() -> std::process::ExitCode {
    drift_check::run()
}
