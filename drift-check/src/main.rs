fn main() -> std::process::ExitCode {
    drift_check::run()
}
