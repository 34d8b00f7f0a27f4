//! Calls tools with arguments made from their schemas, and reports where they contradict those.
//!
//! For each tool, `explore` finds a call that succeeds and then changes one parameter at a time to
//! the values from `probes`. `blame` decides whether a failure proves anything. `trial` makes the
//! calls, and keeps the findings.

mod blame;
mod explore;
mod probes;
mod report;
mod subject;
mod text;
mod trial;
mod values;
mod wording;

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use serde_json::Value;
use tokio::time::Instant;

pub use self::report::{Finding, Report};
use self::subject::Subject;
use self::trial::Trial;
use crate::nearest::suggestion;
use crate::{Action, Context, Error, ErrorKind, Registry};

/// The cap on a timeout. Adding `Duration::MAX` to an `Instant` would panic.
const LONGEST_TIMEOUT: Duration = Duration::from_secs(365 * 24 * 3600);

type OnTool = dyn Fn(&str, usize, usize) + Send + Sync;

impl Registry {
    /// Calls each `read` and `search` tool with arguments that its schema allows, and reports where
    /// the tool contradicts its schemas. Use [`Verify`] to change the settings.
    ///
    /// ```
    /// /// Halve a number.
    /// #[crewmaster::tool(category = "read")]
    /// fn halve(number: u8) -> u8 {
    ///     number / 2
    /// }
    ///
    /// # #[tokio::main] async fn main() -> Result<(), crewmaster::Error> {
    /// crewmaster::Registry::collect()?.verify().await.assert_ok();
    /// # Ok(()) }
    /// ```
    pub async fn verify(&self) -> Report {
        let settings = Verify::new();
        settings.check_all(&Subject::local(self, &settings.context), &actions_of(self)).await
    }
}

/// The settings for verifying a [`Registry`] or a live MCP server.
///
/// ```
/// use crewmaster::{Registry, testing::Verify};
///
/// /// Cancel an order.
/// #[crewmaster::tool(category = "write")]
/// fn cancel(order: String) -> Result<&'static str, &'static str> {
///     if order == "A-17" { Ok("cancelled") } else { Err("there is no such order") }
/// }
///
/// # #[tokio::main] async fn main() -> Result<(), crewmaster::Error> {
/// let verify = Verify::new().tool("cancel").example("cancel", serde_json::json!({"order": "A-17"}));
/// verify.run(&Registry::collect()?).await?.assert_ok();
/// # Ok(()) }
/// ```
#[must_use]
pub struct Verify {
    named: Vec<String>,
    calls_all: bool,
    examples: BTreeMap<String, Vec<Value>>,
    seed: u64,
    most_calls: usize,
    timeout: Duration,
    deadline: Duration,
    context: Context,
    on_tool: Box<OnTool>,
}

impl Default for Verify {
    fn default() -> Verify {
        Verify {
            named: Vec::new(),
            calls_all: false,
            examples: BTreeMap::new(),
            seed: 0,
            most_calls: 300,
            timeout: Duration::from_secs(10),
            deadline: Duration::from_secs(600),
            context: Context::default(),
            on_tool: Box::new(|_, _, _| {}),
        }
    }
}

impl Verify {
    /// The default settings, which call only the tools that are marked read-only.
    pub fn new() -> Verify {
        Verify::default()
    }

    /// Calls this tool, even if it may write. Once any tool is named, no others are called.
    pub fn tool(mut self, name: impl Into<String>) -> Verify {
        self.named.push(name.into());
        self
    }

    /// Sets whether to call every tool, even those that may write or destroy.
    pub fn all(self, calls_all: bool) -> Verify {
        Verify { calls_all, ..self }
    }

    /// Gives a tool a valid call to start from, as when it needs a real id.
    pub fn example(mut self, tool: impl Into<String>, arguments: Value) -> Verify {
        self.examples.entry(tool.into()).or_default().push(arguments);
        self
    }

    /// Sets the seed for the random arguments. The default is 0.
    pub fn seed(self, seed: u64) -> Verify {
        Verify { seed, ..self }
    }

    /// Sets how many times one tool may be called. The default is 300.
    pub fn max_calls(self, most_calls: usize) -> Verify {
        Verify { most_calls, ..self }
    }

    /// Sets how long one call may take. The default is 10 seconds. All the calls of one tool may
    /// take six times as long.
    pub fn timeout(self, timeout: Duration) -> Verify {
        Verify { timeout: timeout.min(LONGEST_TIMEOUT), ..self }
    }

    /// Sets the time after which no more calls are started. The default is 10 minutes.
    pub fn deadline(self, deadline: Duration) -> Verify {
        Verify { deadline: deadline.min(LONGEST_TIMEOUT), ..self }
    }

    /// Sets the context of the calls to a registry.
    pub fn context(self, context: Context) -> Verify {
        Verify { context, ..self }
    }

    /// Sets a hook that is called before each tool, with its name, how many tools are done, and how
    /// many there are.
    pub fn on_tool(self, hook: impl Fn(&str, usize, usize) + Send + Sync + 'static) -> Verify {
        Verify { on_tool: Box::new(hook), ..self }
    }

    /// Verifies the tools of a registry.
    ///
    /// # Errors
    ///
    /// Fails if a tool that is named or has an example does not exist, or an example breaks its
    /// schema.
    pub async fn run(&self, registry: &Registry) -> Result<Report, Error> {
        let actions = actions_of(registry);
        self.check_settings(&actions)?;
        Ok(self.check_all(&Subject::local(registry, &self.context), &actions).await)
    }

    /// Verifies a live server. Tools have the server's own names, without a prefix. Its
    /// `readOnlyHint` is trusted, and the client reconnects after a call that hangs.
    ///
    /// # Errors
    ///
    /// Fails as [`run`](Verify::run) does, or if the client has no list of tools.
    #[cfg(feature = "mcp-client")]
    pub async fn run_on_server(&self, client: &crate::mcp::Client) -> Result<Report, Error> {
        client.ready().await?;
        let (mut actions, mut unread) = (Vec::new(), Vec::new());
        for described in &client.tools().listed {
            match crate::mcp::client::tools::read(described) {
                Ok(action) => actions.push(action),
                Err(why) => unread.push(report::Note::new(
                    described["name"].as_str().unwrap_or_default(),
                    why.to_string(),
                )),
            }
        }
        self.check_settings(&actions)?;
        let mut report = self.check_all(&Subject::Remote(client), &actions).await;
        report.unchecked.extend(unread);
        Ok(report)
    }

    fn check_settings(&self, actions: &[Action]) -> Result<(), Error> {
        let find = |name: &str| {
            actions.iter().find(|action| action.name() == name).ok_or_else(|| {
                let advice = suggestion(name, actions.iter().map(Action::name));
                Error::new(ErrorKind::NotFound, format!("there is no tool named `{name}`{advice}"))
            })
        };
        self.named.iter().try_for_each(|name| find(name).map(drop))?;
        for (name, examples) in &self.examples {
            let schema = find(name)?.input_schema();
            let Ok(validator) = trial::input_validator(schema) else { continue };
            let is_wrong = |example: &&Value| !example.is_object() || !validator.is_valid(example);
            if let Some(example) = examples.iter().find(is_wrong) {
                let why = crate::arguments::faults_of(schema, example);
                let message = format!("an example for `{name}` breaks its schema: {why}");
                return Err(Error::new(ErrorKind::InvalidArguments, message));
            }
        }
        Ok(())
    }

    fn reason_to_skip(&self, action: &Action) -> Option<&'static str> {
        if self.calls_all || self.named.iter().any(|name| name == action.name()) {
            None
        } else if !self.named.is_empty() {
            Some("not named")
        } else {
            (!action.is_read_only()).then_some("not marked read-only")
        }
    }

    async fn check_all(&self, subject: &Subject<'_>, actions: &[Action]) -> Report {
        let (mut report, mut chosen) = (Report::new(self.seed), Vec::new());
        for action in actions {
            match self.reason_to_skip(action) {
                Some(reason) => report.skipped.push(report::Note::new(action.name(), reason)),
                None => chosen.push(action),
            }
        }
        let deadline = Instant::now() + self.deadline;
        for (done, action) in chosen.iter().enumerate() {
            (self.on_tool)(action.name(), done, chosen.len());
            match Trial::new(self, subject, action, deadline) {
                Ok(trial) => Box::pin(trial.run(&mut report)).await,
                Err(why) => report.unchecked.push(report::Note::new(action.name(), why)),
            }
        }
        report
    }
}

impl fmt::Debug for Verify {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_struct("Verify").field("seed", &self.seed).finish_non_exhaustive()
    }
}

fn actions_of(registry: &Registry) -> Vec<Action> {
    registry.tools().map(|tool| tool.action().clone()).collect()
}
