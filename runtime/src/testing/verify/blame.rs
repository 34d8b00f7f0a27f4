//! Decides whether a failed call proves a fault in the one parameter that was changed.

use serde_json::Value;

use super::probes::{Claim, Place, Probe, probes};
use super::report::Level;
use super::trial::{Outcome, Stop, Trial};
use super::values::{Style, Values};
use super::wording::{Words, brief};
use crate::{Error, ErrorKind};

/// The sequence of calls that confirms a failure: `true` for the changed call, which must fail, and
/// `false` for the base call, which must succeed. It is irregular, so that a tool which fails on
/// every second or third call cannot match it by chance.
const REPEATS: [bool; 10] = [false, true, true, false, false, true, true, true, false, true];
/// The most calls that `find_accepting_call` tries.
const MOST_VARIANTS: usize = 24;

/// A call that failed, and that differs in only one place from a call that succeeded.
pub(super) struct Refusal {
    pub probe: Probe,
    pub arguments: Value,
    pub error: Error,
}

impl Refusal {
    /// The rule, level and message of the finding that this refusal would be, if it is confirmed.
    fn as_finding(&self, place: &Place, words: &Words) -> Option<(&'static str, Level, String)> {
        let name = &place.name;
        let value = match &self.probe.value {
            Some(Value::Array(items)) => format!("a list of {}", items.len()),
            Some(Value::String(text)) if self.probe.claim == Claim::Bound => {
                format!("a text of {} characters", text.chars().count())
            }
            other => brief(&other.clone().unwrap_or_default().to_string()),
        };
        let is_named = words.mention(name.rsplit('.').next().unwrap_or(name));
        let (rule, level, what) = match self.probe.claim {
            Claim::Optional => {
                ("param-required", Level::Error, "is optional, but the call needs it".to_owned())
            }
            Claim::Listed => {
                ("param-values", Level::Error, format!("advertises {value}, but refuses it"))
            }
            Claim::Bound => (
                "param-bounds",
                Level::Error,
                format!("refuses {value}, which is within its bounds"),
            ),
            // The schema promised nothing about this value. Only the tool's own words suggest a
            // rule that the schema lacks, so these are warnings.
            Claim::Allowed if is_named && words.list_values() => (
                "param-values",
                Level::Warning,
                "takes only values that its schema does not list".to_owned(),
            ),
            Claim::Allowed if is_named && words.state_a_limit() => (
                "param-bounds",
                Level::Warning,
                format!("refuses {value}, by a limit that its schema lacks"),
            ),
            Claim::Allowed => return None,
        };
        Some((rule, level, format!("`{name}` {what}")))
    }
}

impl Trial<'_> {
    /// Turns the refusals for `place` into findings or doubts. `around` has the other places in the
    /// call, and `base` is the call that succeeded.
    pub(super) async fn judge(
        &mut self,
        values: &mut Values<'_>,
        place: &Place,
        around: &[Place],
        base: &Value,
        mut refusals: Vec<Refusal>,
    ) -> Result<(), Stop> {
        // Each rule is reported once for a parameter, so put the errors before the warnings.
        refusals.sort_by_key(|refusal| refusal.probe.claim == Claim::Allowed);
        let others: Vec<_> = around.iter().filter(|other| !other.is(place)).collect();
        for refusal in refusals {
            let said = refusal.error.to_string();
            let words = Words::of(&said);
            let Some((rule, level, what)) = refusal.as_finding(place, &words) else { continue };
            if self.is_flaky || self.has_found(rule) || words.admit_a_wrong_result() {
                continue;
            }
            let value = refusal.probe.value.clone().unwrap_or_default();
            let ours = Words::of(&format!("{} {}", place.name, brief(&value.to_string())));
            let has_another_cause = words.give_own_reason()
                || words.are_about_something_else(&ours, &Words::of(self.action.name()))
                || matches!(
                    refusal.error.kind(),
                    ErrorKind::PermissionDenied
                        | ErrorKind::Unavailable
                        | ErrorKind::Timeout
                        | ErrorKind::LimitExceeded
                );
            let verdict = match has_another_cause {
                true => Verdict::Doubtful,
                false => self.find_accepting_call(values, &others, &refusal, &words).await?,
            };
            match verdict {
                Verdict::Refused if self.repeats(base, &refusal.arguments).await? => {
                    self.find(rule, level, format!("{what}: {}", brief(&said)), &refusal.arguments);
                }
                Verdict::Doubtful if level == Level::Error => {
                    self.doubts
                        .push(format!("{what}, perhaps for another reason: {}", brief(&said)));
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Varies the other parameters, looking for a call in which the refused value is accepted. A
    /// `start` date may be refused only because `end` is too early, for example.
    async fn find_accepting_call(
        &mut self,
        values: &mut Values<'_>,
        others: &[&Place],
        refusal: &Refusal,
        words: &Words,
    ) -> Result<Verdict, Stop> {
        let is_named = |other: &Place| other.key != "0" && words.mention(&other.key);
        let mut variants = Vec::new();
        let mut fullest = refusal.arguments.clone();
        for other in others {
            if other.get(&fullest).is_none() {
                fullest = other.set(&fullest, Some(values.make(&other.schema, Style::Plain)));
            }
            let same = refusal.probe.value.clone().filter(Value::is_number);
            let mut probes = probes(values, other);
            probes.sort_by_key(|probe| probe.claim == Claim::Allowed);
            let tried =
                same.map(Some).into_iter().chain(probes.into_iter().map(|probe| probe.value));
            let changed = tried.map(|value| other.set(&refusal.arguments, value));
            let changed = changed.filter(|new| *new != refusal.arguments && self.is_valid(new));
            // Each parameter gets a turn before any gets a second, and those that the error names
            // go first.
            let ranked = changed.enumerate().map(|(turn, new)| ((!is_named(other), turn), new));
            variants.extend(ranked.take(MOST_VARIANTS));
        }
        if fullest != refusal.arguments && self.is_valid(&fullest) {
            variants.push(((false, 0), fullest));
        }
        variants.sort_by_key(|(rank, _)| *rank);
        for (_, arguments) in variants.iter().take(MOST_VARIANTS) {
            if let Outcome::Succeeded = self.call(arguments).await? {
                return Ok(Verdict::Taken);
            }
        }
        // The error names another parameter, which may need a real value that we cannot make up.
        let names_another = others.iter().any(|other| is_named(other));
        Ok(if names_another { Verdict::Doubtful } else { Verdict::Refused })
    }

    /// Whether the changed call keeps failing while the base call keeps succeeding.
    async fn repeats(&mut self, base: &Value, changed: &Value) -> Result<bool, Stop> {
        for is_changed in REPEATS {
            match (is_changed, self.call(if is_changed { changed } else { base }).await?) {
                (true, Outcome::Failed(_)) | (false, Outcome::Succeeded) => {}
                _ => return Ok(false),
            }
        }
        Ok(true)
    }
}

/// What is known about a refused value.
enum Verdict {
    /// Some other call accepts it.
    Taken,
    /// No call accepts it.
    Refused,
    /// The failure may have another cause.
    Doubtful,
}
