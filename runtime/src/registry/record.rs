//! The record of calls that a context keeps.

use std::time::Instant;

use serde::Serialize;
use serde_json::{Value, json};

use super::Context;
use super::handler::Outcome;
use crate::arguments::Input;

/// One call, as a [`Context`] recorded it.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Invocation {
    tool_name: String,
    input: Value,
    output: Value,
    duration_ms: u64,
    plan_id: Option<String>,
    project_id: Option<String>,
}

impl Invocation {
    /// The tool that was called.
    pub fn tool_name(&self) -> &str {
        &self.tool_name
    }

    /// The arguments before repair. Text that was not JSON is a string, and arguments that were
    /// over a limit are `null`.
    pub fn input(&self) -> &Value {
        &self.input
    }

    /// The result. A failure is recorded as `{"error": .., "kind": ..}`, and a cancelled call as
    /// `{"cancelled": true}`.
    pub fn output(&self) -> &Value {
        &self.output
    }

    /// How long the call took, including all its attempts.
    pub fn duration_ms(&self) -> u64 {
        self.duration_ms
    }

    /// The plan of the context that made the call.
    pub fn plan_id(&self) -> Option<&str> {
        self.plan_id.as_deref()
    }

    /// The project of the context that made the call.
    pub fn project_id(&self) -> Option<&str> {
        self.project_id.as_deref()
    }
}

impl Context {
    /// Appends a record, which this context and all its clones can read.
    pub fn register_tool_invocation(
        &self,
        tool_name: impl Into<String>,
        input: Value,
        output: Value,
        duration_ms: u64,
    ) {
        self.tracker().push(Invocation {
            tool_name: tool_name.into(),
            input,
            output,
            duration_ms,
            plan_id: self.plan_id().map(str::to_owned),
            project_id: self.project_id().map(str::to_owned),
        });
    }

    /// The records so far, in the order in which the calls ended.
    pub fn invocations(&self) -> Vec<Invocation> {
        self.tracker().clone()
    }

    /// Removes the records and returns them, so that a long-lived host can store them elsewhere.
    pub fn take_invocations(&self) -> Vec<Invocation> {
        std::mem::take(&mut self.tracker())
    }
}

/// A call in progress. It is recorded on drop, since even a cancelled call may have had effects.
pub(super) struct Pending<'a> {
    context: &'a Context,
    name: &'a str,
    input: Value,
    output: Value,
    start: Instant,
}

impl<'a> Pending<'a> {
    pub fn new(context: &'a Context, name: &'a str, input: &Input) -> Box<Pending<'a>> {
        let input = input.to_value(context.argument_policy());
        let output = json!({"cancelled": true});
        Box::new(Pending { context, name, input, output, start: Instant::now() })
    }

    pub fn finish(&mut self, outcome: &Outcome) {
        self.output = match outcome {
            Ok(output) => output.as_json().cloned().unwrap_or_else(|| output.to_string().into()),
            Err(error) => {
                json!({"error": error.to_string(), "kind": format!("{:?}", error.kind())})
            }
        };
    }
}

impl Drop for Pending<'_> {
    fn drop(&mut self) {
        let millis = self.start.elapsed().as_millis().try_into().unwrap_or(u64::MAX);
        self.context.register_tool_invocation(
            self.name,
            self.input.take(),
            self.output.take(),
            millis,
        );
    }
}
