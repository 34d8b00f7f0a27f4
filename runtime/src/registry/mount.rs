//! Makes the actions of the user's own dispatcher callable through a registry.

use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use tokio::sync::{Mutex, OwnedMutexGuard};

use super::background::Waiting;
use super::handler::{Handler, Outcome};
use super::{Call, IntoOutput, Registry, Tool};
use crate::catalog::Kind;
use crate::{Catalog, Error};

/// Exclusive access to the state of a [mounted](Registry::mount_mut) dispatcher, for one call.
#[derive(Debug)]
pub struct Locked<S>(OwnedMutexGuard<S>);

impl<S> Deref for Locked<S> {
    type Target = S;

    fn deref(&self) -> &S {
        &self.0
    }
}

impl<S> DerefMut for Locked<S> {
    fn deref_mut(&mut self) -> &mut S {
        &mut self.0
    }
}

impl Registry {
    /// Registers the catalog's `#[action]`s as tools whose calls go to `dispatcher`, with validated
    /// arguments.
    ///
    /// ```
    /// use crewmaster::{Call, Registry};
    /// use serde_json::{Value, json};
    ///
    /// #[crewmaster::dispatch]
    /// async fn execute(name: &str, arguments: &Value) -> Result<Value, String> {
    ///     match name {
    ///         /// Check that the server is alive.
    ///         #[crewmaster::action(category = "read")]
    ///         "status" => Ok(json!("alive")),
    ///         other => Err(format!("unknown action {other}")),
    ///     }
    /// }
    ///
    /// let mut registry = Registry::new();
    /// registry.mount(&crewmaster::catalog()?, |call: Call| async move {
    ///     execute(call.action(), call.arguments()).await
    /// })?;
    /// # Ok::<(), crewmaster::Error>(())
    /// ```
    ///
    /// An existing dispatcher was probably not written to be cancelled. So an action has no timeout
    /// unless it sets one, and once started it runs to its end, even if the caller leaves.
    ///
    /// # Errors
    ///
    /// Fails if the catalog has no action, a name is taken, or a schema is not valid. The registry
    /// is then unchanged.
    pub fn mount<F, R>(
        &mut self,
        catalog: &Catalog,
        dispatcher: impl Fn(Call) -> F + Send + Sync + 'static,
    ) -> Result<(), Error>
    where
        F: Future<Output = R> + Send + 'static,
        R: IntoOutput,
    {
        let dispatcher = Arc::new(dispatcher);
        let handler = Handler::closure(move |call| {
            let dispatcher = dispatcher.clone();
            detached(Waiting::new(call), move |call| dispatcher(call))
        });
        self.mount_handler(catalog, handler)
    }

    /// Like [`mount`](Registry::mount), for an async dispatcher with `&mut` state. Calls run one at
    /// a time, in the order of their arrival.
    ///
    /// # Errors
    ///
    /// Fails as `mount` does.
    pub fn mount_mut<S, F, R>(
        &mut self,
        catalog: &Catalog,
        state: S,
        dispatcher: impl Fn(Locked<S>, Call) -> F + Send + Sync + 'static,
    ) -> Result<(), Error>
    where
        S: Send + 'static,
        F: Future<Output = R> + Send + 'static,
        R: IntoOutput,
    {
        let dispatcher = Arc::new(dispatcher);
        self.mount_in_turn(catalog, state, move |state, call| {
            let dispatcher = dispatcher.clone();
            detached(call, move |call| dispatcher(state, call))
        })
    }

    /// Like [`mount`](Registry::mount), for a dispatcher that is not async. Each call runs on a
    /// blocking thread.
    ///
    /// # Errors
    ///
    /// Fails as `mount` does.
    pub fn mount_blocking<R: IntoOutput>(
        &mut self,
        catalog: &Catalog,
        dispatcher: impl Fn(Call) -> R + Send + Sync + 'static,
    ) -> Result<(), Error> {
        let dispatcher = Arc::new(dispatcher);
        let handler = Handler::closure(move |call| {
            let dispatcher = dispatcher.clone();
            on_a_thread(Waiting::new(call), move |call| dispatcher(call))
        });
        self.mount_handler(catalog, handler)
    }

    /// Like [`mount_mut`](Registry::mount_mut), for a dispatcher that is not async.
    ///
    /// ```
    /// use crewmaster::{Call, Catalog, Context, Registry};
    ///
    /// #[crewmaster::dispatch(namespace = "turnstile")]
    /// fn execute(count: &mut u64, name: &str) -> Result<u64, String> {
    ///     match name {
    ///         /// Let one person in.
    ///         #[crewmaster::action]
    ///         "enter" => *count += 1,
    ///         other => return Err(format!("unknown action {other}")),
    ///     }
    ///     Ok(*count)
    /// }
    ///
    /// # #[tokio::main] async fn main() -> Result<(), crewmaster::Error> {
    /// let (catalog, mut registry) = (Catalog::builder().namespace("turnstile").build()?, Registry::new());
    /// registry.mount_blocking_mut(&catalog, 0, |count, call: Call| execute(count, call.action()))?;
    /// assert_eq!(registry.call("turnstile_enter", "{}", &Context::default()).await?.to_string(), "1");
    /// # Ok(()) }
    /// ```
    ///
    /// # Errors
    ///
    /// Fails as `mount` does.
    pub fn mount_blocking_mut<S: Send + 'static, R: IntoOutput>(
        &mut self,
        catalog: &Catalog,
        state: S,
        dispatcher: impl Fn(&mut S, Call) -> R + Send + Sync + 'static,
    ) -> Result<(), Error> {
        let dispatcher = Arc::new(dispatcher);
        self.mount_in_turn(catalog, state, move |mut state, call| {
            let dispatcher = dispatcher.clone();
            on_a_thread(call, move |call| dispatcher(&mut state, call))
        })
    }

    /// Mounts a dispatcher whose state is behind a lock. A call waits for the lock before it is
    /// detached, so it never starts if its caller has left.
    fn mount_in_turn<S: Send + 'static, F: Future<Output = Outcome> + Send + 'static>(
        &mut self,
        catalog: &Catalog,
        state: S,
        start: impl Fn(Locked<S>, Waiting) -> F + Send + Sync + 'static,
    ) -> Result<(), Error> {
        let (state, start) = (Arc::new(Mutex::new(state)), Arc::new(start));
        let handler = Handler::closure(move |call| {
            let (state, start, call) = (state.clone(), start.clone(), Waiting::new(call));
            async move {
                let turn = Locked(call.wait_for(state.lock_owned()).await?);
                start(turn, call).await
            }
        });
        self.mount_handler(catalog, handler)
    }

    fn mount_handler(&mut self, catalog: &Catalog, handler: Handler) -> Result<(), Error> {
        let mut tools = Vec::new();
        for (action, manifest) in
            catalog.actions_with_manifest().filter(|(action, _)| action.kind == Kind::Action)
        {
            let tool = Tool::from(action.clone()).handled_by(handler.clone());
            let tool = tool
                .edit(|tool| (tool.manifest, tool.has_default_timeout) = (Some(manifest), false));
            tool.check_schema()?;
            tools.push((tool, action.scopes().to_vec()));
        }
        if tools.is_empty() {
            let advice = "if they are in another crate, keep it linked with `use that_crate as _;`";
            return Err(Error::validation(format!(
                "the catalog has no actions to mount; {advice}"
            )));
        }
        self.register_all(tools)
    }
}

/// Runs an async dispatcher in its own task, so that it finishes even if the caller leaves.
fn detached<F, R>(
    call: Waiting,
    dispatch: impl FnOnce(Call) -> F + Send + 'static,
) -> BoxFuture<'static, Outcome>
where
    F: Future<Output = R> + Send + 'static,
    R: IntoOutput,
{
    call.on_task(Box::new(|call| Box::pin(dispatch(call).map(|reply| reply.into_output()))))
}

/// Runs a sync dispatcher on a blocking thread, which a shutdown waits for.
fn on_a_thread<R: IntoOutput>(
    call: Waiting,
    dispatch: impl FnOnce(Call) -> R + Send + 'static,
) -> BoxFuture<'static, Outcome> {
    let delay = call.context().delay_shutdown();
    call.on_thread(Box::new(|call| {
        let _held = delay;
        dispatch(call).into_output()
    }))
}
