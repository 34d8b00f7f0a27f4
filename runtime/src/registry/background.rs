//! Runs handlers on a thread or in a task of their own, where dropping the caller's future cannot
//! stop them.
//!
//! Since such work cannot be stopped, it must not start once its caller has given up.

use std::panic::resume_unwind;

use futures_util::future::BoxFuture;
use tokio::runtime::Handle;
use tokio::sync::Semaphore;
use tokio::task::JoinHandle;
use tokio::time::{Instant, timeout_at};
use tokio_util::sync::DropGuard;
use tracing::{Instrument, Span};

use super::handler::Outcome;
use super::{Call, Context, Tool};
use crate::{Error, ErrorKind};

/// The number of permits that stands for all of one tool's threads. Each context may set a
/// different limit on threads, so a call with a limit of `n` takes `1/n` of the permits.
const ALL_THREADS: u32 = 1 << 28;

pub(super) fn thread_permits() -> Semaphore {
    Semaphore::new(ALL_THREADS as usize)
}

/// The code to run. It is boxed so that what runs it is compiled here, and not in each user's
/// crate.
type Work<T> = Box<dyn FnOnce(Call) -> T + Send>;

/// A call that has not started yet.
pub(super) struct Waiting {
    call: Call,
    /// When the tool's timeout expires.
    times_out: Option<Instant>,
}

impl Waiting {
    pub fn new(call: Call) -> Waiting {
        let times_out = call.tool.timeout().and_then(|timeout| Instant::now().checked_add(timeout));
        Waiting { call, times_out }
    }

    pub fn context(&self) -> &Context {
        &self.call.context
    }

    /// Waits for a lock or a thread, but not past the tool's timeout or the caller's deadline.
    ///
    /// The timer for the whole attempt is set later than this one, so this more specific error
    /// wins.
    pub async fn wait_for<T>(&self, turn: impl Future<Output = T>) -> Result<T, Error> {
        let Some(end) = self.times_out.into_iter().chain(self.context().deadline()).min() else {
            return Ok(turn.await);
        };
        let error = if Some(end) == self.times_out { never_started } else { given_up };
        timeout_at(end, turn).await.map_err(|_| error(&self.call.tool))
    }

    /// Returns the call to run, or an error if it has timed out or its caller has left.
    fn start(self) -> Result<Call, Error> {
        let Waiting { call, times_out } = self;
        if times_out.is_some_and(|moment| moment <= Instant::now()) {
            return Err(never_started(&call.tool));
        }
        if call.context.is_given_up() { Err(given_up(&call.tool)) } else { Ok(call) }
    }

    /// Gives the call a context that is cancelled when the guard is dropped.
    fn cancel_on_drop(&mut self) -> DropGuard {
        let (context, guard) = self.call.context.cancellable();
        self.call.context = context;
        guard
    }

    /// Runs `work` on a blocking thread, once the tool is under its limit on threads.
    pub fn on_thread(self, work: Work<Outcome>) -> BoxFuture<'static, Outcome> {
        Box::pin(self.take_a_thread(work))
    }

    async fn take_a_thread(mut self, work: Work<Outcome>) -> Outcome {
        let share = (ALL_THREADS / self.context().threads_per_tool()).max(1);
        let permits = self.call.tool.0.threads.clone();
        let permit = self.wait_for(permits.acquire_many_owned(share)).await?;
        let (host, span) = (Handle::current(), Span::current());
        let pool = self.context().thread_pool().unwrap_or(&host).clone();
        let (guard, ticket) = (self.cancel_on_drop(), self.context().ticket());
        let thread = pool.spawn_blocking(move || {
            let _held = (permit, ticket, host.enter(), span.enter());
            work(self.start()?)
        });
        join(thread, guard).await
    }

    /// Runs `work` in a spawned task, which a shutdown waits for.
    pub fn on_task(
        mut self,
        work: Work<BoxFuture<'static, Outcome>>,
    ) -> BoxFuture<'static, Outcome> {
        let guard = self.cancel_on_drop();
        let held = (self.context().ticket(), self.context().delay_shutdown());
        let task = async move {
            let _held = held;
            work(self.start()?).await
        };
        Box::pin(join(tokio::spawn(task.in_current_span()), guard))
    }
}

/// Waits for the work, and passes on its panic. If this future is dropped first, the guard cancels
/// the work's context.
async fn join(work: JoinHandle<Outcome>, cancel_on_drop: DropGuard) -> Outcome {
    let joined = work.await;
    cancel_on_drop.disarm();
    joined.unwrap_or_else(|error| match error.try_into_panic() {
        Ok(panic) => resume_unwind(panic),
        Err(_) => Err(Error::new(ErrorKind::Handler, "the runtime shut down during the call")),
    })
}

/// Runs a handler that is not async on a blocking thread.
pub(crate) fn blocking(
    call: Call,
    work: impl FnOnce(Call) -> Outcome + Send + 'static,
) -> BoxFuture<'static, Outcome> {
    Waiting::new(call).on_thread(Box::new(work))
}

pub(super) fn timed_out(tool: &Tool) -> Error {
    let timeout = tool.timeout().unwrap_or_default();
    Error::new(ErrorKind::Timeout, format!("`{}` timed out after {timeout:?}", tool.name()))
}

fn never_started(tool: &Tool) -> Error {
    let (name, timeout) = (tool.name(), tool.timeout().unwrap_or_default());
    let message = format!("`{name}` did not run: it waited {timeout:?} for earlier calls to end");
    Error::new(ErrorKind::Timeout, message)
}

pub(super) fn given_up(tool: &Tool) -> Error {
    let message = format!("`{}` did not run, since its caller had stopped waiting", tool.name());
    Error::new(ErrorKind::Timeout, message)
}
