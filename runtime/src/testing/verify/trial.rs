//! The calls to one tool: find one that succeeds, then change one parameter at a time.

use std::collections::{HashMap, VecDeque};

use jsonschema::Validator;
use serde_json::Value;
use tokio::time::Instant;

use super::Verify;
use super::blame::Refusal;
use super::probes::{Claim, Place, places_in, probes};
use super::report::{Finding, Level, Note, Report};
use super::subject::{Reply, Subject};
use super::values::{Style, Values};
use super::wording::{Words, brief};
use crate::arguments::faults_of;
use crate::{Action, Error, ErrorKind, schema};

/// How many times the timeout of a call one tool may take.
const TIMEOUTS_PER_TOOL: u32 = 6;
const RANDOM_STARTS: usize = 24;
const RANDOM_CALLS: usize = 8;
const DEEPEST_PLACE: usize = 3;

pub(super) enum Outcome {
    Succeeded,
    Failed(Error),
    /// No answer came in time, and none was owed: the tool reported progress.
    Slow,
    Silent,
}

/// Ends the trial. It holds the reason, unless a finding gives it.
pub(super) struct Stop(Option<String>);

pub(super) struct Trial<'a> {
    settings: &'a Verify,
    subject: &'a Subject<'a>,
    pub action: &'a Action,
    input: Validator,
    output: Option<Validator>,
    deadline: Instant,
    calls: usize,
    /// Whether the call with each text of arguments succeeded.
    history: HashMap<String, bool>,
    /// Whether the same call has both failed and succeeded, so that no failure proves anything.
    pub is_unsteady: bool,
    /// The parameter that is being changed.
    param: Option<String>,
    findings: Vec<Finding>,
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
            is_unsteady: false,
            param: None,
            findings: Vec::new(),
            doubts: Vec::new(),
        })
    }

    pub async fn run(mut self, report: &mut Report) {
        let root = schema::plain(self.action.input_schema());
        let stop = self.explore(&root).await.err();
        self.doubts.extend(stop.and_then(|stop| stop.0));
        if self.is_unsteady {
            self.findings.retain(|finding| !finding.rule.starts_with("param-"));
            self.doubts = vec!["the same call both fails and succeeds".to_owned()];
        }
        let name = self.action.name();
        if !self.findings.is_empty() || self.is_unsteady || self.history.values().any(|ok| *ok) {
            report.checked.push(name.to_owned());
        }
        report.calls += self.calls;
        report.findings.extend(self.findings);
        report.unchecked.extend(self.doubts.into_iter().map(|doubt| Note::new(name, doubt)));
    }

    async fn explore(&mut self, root: &Value) -> Result<(), Stop> {
        let mut values = Values::new(root, self.settings.seed);
        let start = self.find_a_start(&mut values, root).await?;
        let params = places_in(&values, None, root, &start);
        let mut pending = VecDeque::from([(params.clone(), start.clone(), params.len())]);
        while let Some((places, base, count)) = pending.pop_front() {
            // The first `count` places are tried. The rest surround them, and may explain a failure.
            for place in &places[..count] {
                self.param = Some(place.name.clone());
                let filled = self.vary(&mut values, place, &places, &base).await?;
                if let Some(filled) = filled.filter(|_| place.depth() < DEEPEST_PLACE) {
                    let value = place.get(&filled).unwrap_or(&Value::Null);
                    let mut inner = places_in(&values, Some(place), &place.schema, value);
                    let count = inner.len();
                    inner.extend(places.iter().filter(|other| !other.is(place)).cloned());
                    pending.push_back((inner, filled, count));
                }
            }
        }
        self.param = None;
        // Some wrong results and crashes show only when several parameters change together.
        for _ in 0..if params.is_empty() { 1 } else { RANDOM_CALLS } {
            let mut arguments = start.clone();
            for place in &params {
                if values.rng.bool() {
                    arguments =
                        place.set(&arguments, Some(values.make(&place.schema, Style::Random)));
                }
            }
            if self.is_valid(&arguments)
                && matches!(self.call(&arguments).await?, Outcome::Slow | Outcome::Silent)
            {
                break;
            }
        }
        Ok(())
    }

    /// Tries the examples, the least call, the fullest, the least with one more, and random ones.
    async fn find_a_start(&mut self, values: &mut Values<'_>, root: &Value) -> Result<Value, Stop> {
        let mut starts =
            self.settings.examples.get(self.action.name()).cloned().unwrap_or_default();
        let least = values.make(root, Style::Plain);
        let (mut fullest, mut defaults, mut one_more) = (least.clone(), least.clone(), Vec::new());
        for place in places_in(values, None, root, &least).iter().take(self.settings.most_calls) {
            if let Some(default) = place.schema.get("default") {
                defaults = place.set(&defaults, Some(default.clone()));
            }
            if !place.is_required {
                let value = values.make(&place.schema, Style::Plain);
                fullest = place.set(&fullest, Some(value.clone()));
                one_more.push(place.set(&least, Some(value)));
            }
        }
        starts.extend([least, fullest, defaults].into_iter().chain(one_more));
        starts.extend((0..RANDOM_STARTS).map(|_| values.make(root, Style::Random)));
        starts.retain(|start| self.is_valid(start));

        let (mut failures, mut silences) = (Vec::new(), 0);
        for (tried, start) in starts.iter().enumerate() {
            // The first few may repeat, which gives a tool that fails now and then another chance.
            if tried > 2 && self.history.contains_key(&start.to_string()) {
                continue;
            }
            match self.call(start).await? {
                Outcome::Succeeded => return Ok(start.clone()),
                Outcome::Failed(error) => failures.push((start, error)),
                Outcome::Silent if silences > 0 => return Err(self.hung(start)),
                Outcome::Silent => silences += 1,
                Outcome::Slow => {}
            }
        }
        let is_disowned = |error: &Error| {
            error.kind() == ErrorKind::NoHandler
                || Words::of(&error.to_string()).disown(self.action)
        };
        let Some((arguments, error)) = failures.first() else {
            let why = if starts.is_empty() {
                "no arguments that fit its schema could be made"
            } else {
                "no call ended in time"
            };
            return Err(Stop(Some(format!("{why}; give it an example"))));
        };
        let said = brief(&error.to_string());
        if failures.iter().all(|(_, error)| is_disowned(error)) {
            let message = format!("it is listed, but unknown when called: {said}");
            self.find("orphan-action", Level::Error, message, arguments);
        }
        let doubt = format!("no call succeeded, so give it an example; it said: {said}");
        Err(Stop(self.findings.is_empty().then_some(doubt)))
    }

    /// Tries each value for one place. Gives a call that succeeded with a list or an object there.
    async fn vary(
        &mut self,
        values: &mut Values<'_>,
        place: &Place,
        around: &[Place],
        base: &Value,
    ) -> Result<Option<Value>, Stop> {
        let has_parts = |value: Option<&Value>| {
            value.is_some_and(|value| value.is_object() || value.get(0).is_some())
        };
        let mut filled = has_parts(place.get(base)).then(|| base.clone());
        let (mut refusals, mut takes_made_up_values) = (Vec::new(), false);
        // A larger number, or a default one, may ask for a wait or for more work than there is time for.
        let size = |value: Option<&Value>| value.and_then(Value::as_f64);
        let usual = size(place.get(base));
        let may_ask_more = |value: Option<&Value>| {
            size(value).map_or(usual.is_some(), |size| size > usual.unwrap_or(1.0))
        };
        for probe in probes(values, place) {
            let arguments = place.set(base, probe.value.clone());
            if arguments == *base || !self.is_valid(&arguments) {
                continue;
            }
            match self.call(&arguments).await? {
                Outcome::Succeeded => {
                    let is_blank = |value: &Value| {
                        value.is_null()
                            || value == ""
                            || value.as_array().is_some_and(Vec::is_empty)
                    };
                    takes_made_up_values |= matches!(probe.claim, Claim::Allowed | Claim::Bound)
                        && !probe.value.as_ref().is_some_and(is_blank);
                    filled = filled.or(has_parts(probe.value.as_ref()).then_some(arguments));
                }
                Outcome::Failed(error) => refusals.push(Refusal { probe, arguments, error }),
                Outcome::Silent
                    if !may_ask_more(probe.value.as_ref())
                        && self.hangs_again(base, &arguments).await? =>
                {
                    return Err(self.hung(&arguments));
                }
                Outcome::Silent | Outcome::Slow => {
                    self.doubts
                        .push(format!("with some values of `{}` it takes too long", place.name));
                    break;
                }
            }
        }
        refusals.retain(|refusal| refusal.probe.claim != Claim::Bound || takes_made_up_values);
        self.judge(values, place, around, base, refusals).await?;
        Ok(filled)
    }

    async fn hangs_again(&mut self, base: &Value, arguments: &Value) -> Result<bool, Stop> {
        Ok(matches!(self.call(base).await?, Outcome::Succeeded)
            && matches!(self.call(arguments).await?, Outcome::Silent))
    }

    fn hung(&mut self, arguments: &Value) -> Stop {
        let limit = self.settings.timeout;
        let message = format!("it hangs: twice there was no answer and no progress in {limit:?}");
        self.find("crash", Level::Error, message, arguments);
        Stop(None)
    }

    pub fn is_valid(&self, arguments: &Value) -> bool {
        arguments.is_object() && self.input.is_valid(arguments)
    }

    pub fn has_found(&self, rule: &str) -> bool {
        self.findings.iter().any(|finding| finding.rule == rule && finding.param == self.param)
    }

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

    /// Makes one call, and checks what every call must keep to.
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
        self.is_unsteady |= before.is_some_and(|before| before != has_succeeded);
        Ok(outcome)
    }

    /// A death that does not repeat may be the network's fault, or that of an earlier call.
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
