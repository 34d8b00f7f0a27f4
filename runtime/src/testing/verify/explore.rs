//! Chooses the calls to one tool: finds one that succeeds, then changes one parameter at a time.

use std::collections::VecDeque;

use serde_json::Value;

use super::blame::Refusal;
use super::probes::{Claim, Place, places_in, probes};
use super::report::{Level, Note, Report};
use super::trial::{Outcome, Stop, Trial};
use super::values::{Style, Values};
use super::wording::{Words, brief};
use crate::{Error, ErrorKind, schema};

/// How many random calls are tried in the search for one that succeeds.
const RANDOM_STARTS: usize = 24;
/// How many calls are made at the end with several parameters changed together.
const RANDOM_CALLS: usize = 8;
/// How deeply nested a value may be and still have its own parts varied.
const DEEPEST_PLACE: usize = 3;

impl Trial<'_> {
    /// Verifies the tool, and adds what it finds to `report`.
    pub async fn run(mut self, report: &mut Report) {
        let root = schema::plain(self.action.input_schema());
        let stop = self.explore(&root).await.err();
        self.doubts.extend(stop.and_then(|stop| stop.0));
        if self.is_flaky {
            self.findings.retain(|finding| !finding.rule.starts_with("param-"));
            self.doubts = vec!["the same call both fails and succeeds".to_owned()];
        }
        let name = self.action.name();
        if !self.findings.is_empty() || self.is_flaky || self.history.values().any(|ok| *ok) {
            report.checked.push(name.to_owned());
        }
        report.calls += self.calls;
        report.findings.extend(self.findings);
        report.unchecked.extend(self.doubts.into_iter().map(|doubt| Note::new(name, doubt)));
    }

    /// Finds a call that succeeds, varies each of its places breadth first, and ends with random
    /// calls.
    async fn explore(&mut self, root: &Value) -> Result<(), Stop> {
        let mut values = Values::new(root, self.settings.seed);
        let start = self.find_a_start(&mut values, root).await?;
        let params = places_in(&values, None, root, &start);
        let mut pending = VecDeque::from([(params.clone(), start.clone(), params.len())]);
        while let Some((places, base, count)) = pending.pop_front() {
            // Only the first `count` places are varied. The rest surround them, and may explain a
            // failure.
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

    /// Finds a call that succeeds. It tries the examples, the required parameters alone, all the
    /// parameters, the defaults, each optional parameter on its own, and then random calls.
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
            // The first few may be repeats, which gives a flaky tool another chance.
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
        let is_unknown_tool = |error: &Error| {
            error.kind() == ErrorKind::NoHandler
                || Words::of(&error.to_string()).call_the_tool_unknown(self.action)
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
        if failures.iter().all(|(_, error)| is_unknown_tool(error)) {
            let message = format!("it is listed, but unknown when called: {said}");
            self.find("orphan-action", Level::Error, message, arguments);
        }
        let doubt = format!("no call succeeded, so give it an example; it said: {said}");
        Err(Stop(self.findings.is_empty().then_some(doubt)))
    }

    /// Tries each probe at `place`. Returns a successful call that has a list or an object there,
    /// whose parts can be varied next.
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
        // A larger number, or the default, may ask for a long wait or much work. Silence then
        // proves no hang.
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

    /// Whether the call hangs a second time, while the base call still succeeds.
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
}
