/// Ends on SIGTERM or Ctrl+C, which from this call on no longer end the process.
///
/// It is for `mcp::Server::shutdown_on` and `mesh::RunningNode::stop_on`.
///
/// # Panics
///
/// Outside a Tokio runtime that has I/O enabled.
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
