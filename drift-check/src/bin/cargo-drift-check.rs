//! The same command, under the name that lets cargo run it as `cargo drift-check`.

fn main() -> std::process::ExitCode {
    drift_check::run()
}
