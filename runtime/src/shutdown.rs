//! Waits for the signals that ask a process to stop.

/// A future that completes on SIGTERM or Ctrl+C. Once this has been called, those signals no longer
/// end the process.
///
/// Pass it to `mcp::Server::shutdown_on` or `mesh::RunningNode::stop_on`.
///
/// # Panics
///
/// Panics outside a Tokio runtime that has I/O enabled.
pub fn shutdown_signal() -> impl Future<Output = ()> + Send + 'static {
    // Listening starts here and not at the first poll, so that an early signal is not missed.
    let listeners = listen();
    async move {
        match listeners {
            Ok((mut first, mut second)) => tokio::select! {
                _ = first.recv() => {}
                _ = second.recv() => {}
            },
            Err(error) => {
                tracing::warn!(%error, "cannot listen for signals");
                std::future::pending().await
            }
        }
    }
}

#[cfg(unix)]
fn listen() -> std::io::Result<(tokio::signal::unix::Signal, tokio::signal::unix::Signal)> {
    use tokio::signal::unix::{SignalKind, signal};
    Ok((signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?))
}

#[cfg(windows)]
fn listen() -> std::io::Result<(tokio::signal::windows::CtrlBreak, tokio::signal::windows::CtrlC)> {
    Ok((tokio::signal::windows::ctrl_break()?, tokio::signal::windows::ctrl_c()?))
}
