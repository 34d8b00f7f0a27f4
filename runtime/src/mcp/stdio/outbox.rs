//! Queues the lines that the client has yet to read, and counts their bytes.

use std::io;
use std::sync::Arc;

use rmcp::model::ServerJsonRpcMessage;
use tokio::sync::{mpsc, watch};
use tokio_util::task::AbortOnDropHandle;

use super::streams::Output;
use crate::registry::Load;

/// Lines are joined into one write until it is this long.
const BATCH: usize = 64 << 10;

pub(super) struct Outbox {
    output: Output,
    lines: mpsc::UnboundedSender<Vec<u8>>,
    unread_bytes: watch::Sender<usize>,
    most_bytes: usize,
    load: Arc<Load>,
    _writer: AbortOnDropHandle<io::Result<()>>,
}

impl Outbox {
    pub fn new(output: Output, most_bytes: usize, load: Arc<Load>) -> Outbox {
        let ((lines, queue), unread_bytes) = (mpsc::unbounded_channel(), watch::Sender::new(0));
        let writer = tokio::spawn(write(queue, output.clone(), unread_bytes.clone()));
        Outbox {
            output,
            lines,
            unread_bytes,
            most_bytes,
            load,
            _writer: AbortOnDropHandle::new(writer),
        }
    }

    /// Queues a message. Only one task may call this at a time, or lines could be interleaved.
    pub fn push(&self, message: &ServerJsonRpcMessage) -> io::Result<()> {
        let mut line = serde_json::to_vec(message)?;
        line.push(b'\n');
        // With nothing else in flight, write directly: waking the writer task costs more than one
        // write. Under load, the writer's batching is cheaper.
        if *self.unread_bytes.borrow() == 0 && self.load.is_idle() {
            line.drain(..self.output.write_now(&line));
        }
        if line.is_empty() {
            return Ok(());
        }
        // The limit counts lengths, but a buffer that has grown by doubling may take twice its
        // length.
        line.shrink_to_fit();
        self.unread_bytes.send_modify(|unread| *unread += line.len());
        self.lines.send(line).map_err(|_| io::ErrorKind::BrokenPipe.into())
    }

    /// Waits until the unread output is within the limit.
    pub async fn room(&self) -> io::Result<()> {
        self.unread_at_most(self.most_bytes).await
    }

    pub async fn flush(&self) -> io::Result<()> {
        self.unread_at_most(0).await
    }

    /// Completes when a write has failed, as it does once the client is gone.
    pub async fn broken(&self) {
        self.lines.closed().await;
    }

    async fn unread_at_most(&self, bytes: usize) -> io::Result<()> {
        if *self.unread_bytes.borrow() <= bytes {
            return Ok(());
        }
        let mut unread = self.unread_bytes.subscribe();
        tokio::select! {
            biased;
            _ = unread.wait_for(|unread| *unread <= bytes) => Ok(()),
            () = self.broken() => Err(io::ErrorKind::BrokenPipe.into()),
        }
    }
}

/// The writer task, which joins queued lines into batches.
async fn write(
    mut queue: mpsc::UnboundedReceiver<Vec<u8>>,
    output: Output,
    unread_bytes: watch::Sender<usize>,
) -> io::Result<()> {
    while let Some(mut batch) = queue.recv().await {
        while batch.len() < BATCH
            && let Ok(line) = queue.try_recv()
        {
            batch.extend(line);
        }
        let length = batch.len();
        output.write(batch).await?;
        unread_bytes.send_modify(|unread| *unread -= length);
    }
    Ok(())
}
