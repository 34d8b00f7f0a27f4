//! Accepts connections up to a limit, and makes room by closing those whose clients have stalled.

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use tokio::net::TcpListener;
use tokio::task::JoinSet;
use tokio::time::{MissedTickBehavior, interval, timeout};
use tokio_util::sync::CancellationToken;

use super::HttpService;
use super::connection::Connection;
use crate::mcp::Server;
use crate::mcp::work::REPLY_GRACE;

const SWEEP_EVERY: Duration = Duration::from_millis(100);
/// A client that has stalled for less than this is never closed to make room.
const FAIR_WAIT: Duration = Duration::from_millis(500);

/// Accepts and serves connections until the server is told to stop, and then shuts down.
pub(super) async fn serve(listener: TcpListener, service: HttpService) {
    let (server, ending) = (service.server(), CancellationToken::new());
    let (mut open, mut tasks, mut room) = (Vec::new(), JoinSet::new(), 1);
    let mut sweeps = interval(SWEEP_EVERY);
    sweeps.set_missed_tick_behavior(MissedTickBehavior::Delay);
    let mut stopped = pin!(server.told_to_stop());
    loop {
        tokio::select! {
            () = &mut stopped => break,
            Some(_) = tasks.join_next() => {}
            _ = sweeps.tick(), if room == 0 || !open.is_empty() => room = sweep(&mut open, server, false),
            accepted = listener.accept(), if room > 0 => match accepted {
                Ok((stream, _)) => {
                    let connection = Connection::new();
                    open.push(connection.clone());
                    tasks.spawn(connection.serve(stream, service.clone(), ending.clone()));
                    room = if room > 1 { room - 1 } else { sweep(&mut open, server, false) };
                }
                Err(error) if error.kind() == std::io::ErrorKind::ConnectionAborted => {}
                Err(error) => {
                    // Most likely the process has run out of file descriptors.
                    tracing::warn!(%error, "cannot accept a connection");
                    sweep(&mut open, server, true);
                    room = 0;
                }
            },
        }
    }
    drop(listener);
    service.shutdown().await;
    ending.cancel();
    _ = timeout(REPLY_GRACE, tasks.join_all()).await;
}

/// Closes stalled connections, the longest stalled first, and returns how many more may be
/// accepted.
fn sweep(open: &mut Vec<Arc<Connection>>, server: &Server, is_out_of_files: bool) -> usize {
    open.retain(|connection| !connection.closed.is_cancelled());
    let mut waits: Vec<_> =
        open.iter().filter_map(|connection| Some((connection.wait()?, connection))).collect();
    waits.sort_by_key(|(wait, _)| wait.since);
    let mut tally = Tally {
        open: open.len(),
        idle: waits.len(),
        unread_bytes: waits.iter().map(|(wait, _)| wait.unread_bytes).sum(),
        unread_answers: waits.iter().filter(|(wait, _)| wait.unread_bytes > 0).count(),
    };
    for (wait, connection) in waits {
        let (waited, has_unread) = (wait.since.elapsed(), wait.unread_bytes > 0);
        let is_in_the_way = is_out_of_files
            || tally.room(server) == 0
            || (has_unread && tally.has_too_much_unread(server));
        if waited > server.http.client_timeout || (is_in_the_way && waited > FAIR_WAIT) {
            connection.closed.cancel();
            tally.open -= 1;
            tally.idle -= 1;
            tally.unread_bytes -= wait.unread_bytes;
            tally.unread_answers -= usize::from(has_unread);
        }
    }
    if tally.has_too_much_unread(server) { 0 } else { tally.room(server) }
}

/// Counts of the open connections, and of those that are waiting for their client.
struct Tally {
    open: usize,
    idle: usize,
    unread_bytes: usize,
    unread_answers: usize,
}

impl Tally {
    fn room(&self, server: &Server) -> usize {
        let for_any = server.http.connections.saturating_sub(self.open);
        for_any.min(server.http.idle_connections.saturating_sub(self.idle))
    }

    /// Whether unread answers take too much memory. A single answer may be of any size.
    fn has_too_much_unread(&self, server: &Server) -> bool {
        self.unread_answers > 1 && self.unread_bytes > server.limits.unread_bytes
    }
}
