//! The limits on a server's load that a host can set. `docs/limits.md` lists them all.

use std::time::Duration;

use super::Server;
use crate::registry::Capacity;

#[derive(Clone, Copy)]
pub(super) struct Limits {
    pub in_flight: Capacity,
    pub unread_bytes: usize,
    pub shutdown_grace: Duration,
}

impl Default for Limits {
    fn default() -> Limits {
        Limits {
            in_flight: Capacity::default(),
            unread_bytes: 64 << 20,
            shutdown_grace: Duration::from_secs(30),
        }
    }
}

impl Server {
    /// Sets how many requests may be in flight, and how many bytes their arguments may take. One
    /// tool may use half of each. The defaults are 4,096 and 256 MiB.
    pub fn max_calls(mut self, calls: usize, bytes: usize) -> Server {
        self.limits.in_flight = Capacity { calls, bytes };
        self
    }

    /// Sets how many bytes of output may be waiting for clients to read. The default is 64 MiB.
    pub fn max_unread_output(mut self, bytes: usize) -> Server {
        self.limits.unread_bytes = bytes;
        self
    }

    /// Sets how long a server that is shutting down waits for mounted actions. The default is 30
    /// seconds. Other calls get five seconds, or this long if it is less.
    pub fn shutdown_grace(mut self, grace: Duration) -> Server {
        self.limits.shutdown_grace = grace;
        self
    }
}
