//! The state of verifying one tool: it makes each call, and keeps the findings.

use std::collections::HashMap;

use jsonschema::Validator;
use serde_json::Value;
use tokio::time::Instant;

use super::Verify;
use super::report::{Finding, Level};
use super::subject::{Reply, Subject};
use super::wording::{Words, brief};
use crate::arguments::faults_of;
use crate::{Action, Error};

/// One tool may take this many times the timeout of a call.
const TIMEOUTS_PER_TOOL: u32 = 6;
pub(super) enum Outcome {
    Succeeded,
    Failed(Error),
    /// No answer came in time, but the tool reported progress.
    Slow,
    /// Neither an answer nor progress came in time.
    Silent,
}

/// Ends the trial early. It holds the reason to report, unless a finding already gives it.
pub(super) struct Stop(pub Option<String>);

pub(super) struct Trial<'a> {
    pub settings: &'a Verify,
    subject: &'a Subject<'a>,
    pub action: &'a Action,
    input: Validator,
    output: Option<Validator>,
    deadline: Instant,
    pub calls: usize,
    /// Whether each call succeeded, by the text of its arguments.
    pub history: HashMap<String, bool>,
    /// Whether the same call has both failed and succeeded, in which case no failure proves
    /// anything.
    pub is_flaky: bool,
    /// The parameter that is being changed.
    pub param: Option<String>,
    pub findings: Vec<Finding>,
    /// What could not be checked, and why.
    pub doubts: Vec<String>,
}

pub(super) fn input_validator(schema: &Value) -> Result<Validator, String> {
    let validator = jsonschema::options().offline().should_validate_formats(true).build(schema);
    validator.map_err(|why| format!("its schema is not valid: {}", brief(&why.to_string())))
}

impl<'a> Trial<'a> {
    pub fn new(
        settings: &'a Verify,
        subject: &'a Subject<'a>,
        action: &'a Action,
        deadline: Instant,
    ) -> Result<Trial<'a>, String> {
        let output = action.output_schema();
        Ok(Trial {
            settings,
            subject,
            action,
            input: input_validator(action.input_schema())?,
            output: output.and_then(|schema| jsonschema::options().offline().build(schema).ok()),
            deadline: deadline.min(Instant::now() + settings.timeout * TIMEOUTS_PER_TOOL),
            calls: 0,
            history: HashMap::new(),
            is_flaky: false,
            param: None,
            findings: Vec::new(),
            doubts: Vec::new(),
        })
    }

    pub fn is_valid(&self, arguments: &Value) -> bool {
        arguments.is_object() && self.input.is_valid(arguments)
    }

    pub fn has_found(&self, rule: &str) -> bool {
        self.findings.iter().any(|finding| finding.rule == rule && finding.param == self.param)
    }

    /// Records a finding, unless there is already one for this rule and parameter.
    pub fn find(&mut self, rule: &'static str, level: Level, message: String, arguments: &Value) {
        let param = self.param.clone().filter(|_| rule != "result-shape");
        if !self.findings.iter().any(|finding| finding.rule == rule && finding.param == param) {
            let (tool, arguments) = (self.action.name().to_owned(), arguments.clone());
            self.findings.push(Finding { rule, level, tool, param, message, arguments });
        }
    }

    async fn send(&mut self, arguments: &Value) -> Reply {
        self.calls += 1;
        self.subject.call(self.action.name(), arguments.clone(), self.settings.timeout).await
    }

    fn limit_reached(&self) -> Option<&'static str> {
        let is_late = Instant::now() >= self.deadline;
        (self.calls >= self.settings.most_calls).then_some("calls").or(is_late.then_some("time"))
    }

    /// Makes one call, and applies the checks that hold for every call.
    pub async fn call(&mut self, arguments: &Value) -> Result<Outcome, Stop> {
        if let Some(limit) = self.limit_reached() {
            return Err(Stop(Some(format!("the limit on {limit} was reached"))));
        }
        let outcome = match self.send(arguments).await {
            Reply::Done(result) => {
                self.check_result(result, arguments);
                Outcome::Succeeded
            }
            Reply::Failed(error) => {
                let said = error.to_string();
                if Words::of(&said).admit_a_wrong_result() {
                    self.find("result-shape", Level::Error, brief(&said), arguments);
                }
                Outcome::Failed(error)
            }
            Reply::Slow => return Ok(Outcome::Slow),
            Reply::Silent => return Ok(Outcome::Silent),
            Reply::Unreachable(error) => return Err(Stop(Some(error.to_string()))),
            Reply::Died(error) => return Err(self.died(&error, arguments).await),
        };
        let has_succeeded = matches!(outcome, Outcome::Succeeded);
        let before = self.history.insert(arguments.to_string(), has_succeeded);
        self.is_flaky |= before.is_some_and(|before| before != has_succeeded);
        Ok(outcome)
    }

    /// Records a crash, and tries the call again. One that does not repeat is only a warning, since
    /// the network or an earlier call may be to blame.
    async fn died(&mut self, error: &Error, arguments: &Value) -> Stop {
        let repeats = self.calls < self.settings.most_calls
            && matches!(self.send(arguments).await, Reply::Died(_) | Reply::Unreachable(_));
        let (level, rest) = if repeats { (Level::Error, "") } else { (Level::Warning, ", once") };
        self.param.take_if(|_| !repeats);
        self.find("crash", level, format!("{}{rest}", brief(&error.to_string())), arguments);
        Stop(None)
    }

    fn check_result(&mut self, result: Option<Value>, arguments: &Value) {
        let message = match (&self.output, result) {
            (Some(_), None) => "it has an output schema, but gave no structured result".to_owned(),
            (Some(validator), Some(result)) if !validator.is_valid(&result) => {
                let faults = faults_of(&self.action.output_schema, &result);
                format!("its result breaks its output schema: {}", brief(&faults))
            }
            _ => return,
        };
        self.find("result-shape", Level::Error, message, arguments);
    }
}
