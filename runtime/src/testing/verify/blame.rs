//! Decides whether a failure is the fault of the one parameter that was changed.

use serde_json::Value;

use super::probes::{Claim, Place, Probe, probes};
use super::report::Level;
use super::trial::{Outcome, Stop, Trial};
use super::values::{Style, Values};
use super::wording::{Words, brief};
use crate::{Error, ErrorKind};

/// Whether each of the repeated calls is the changed one. The order is irregular, so that a tool
/// which fails on every second or third call cannot follow it.
const REPEATS: [bool; 10] = [false, true, true, false, false, true, true, true, false, true];
const MOST_RESCUES: usize = 24;

/// A call that failed, and that differs in one place from one that succeeded.
pub(super) struct Refusal {
    pub probe: Probe,
    pub arguments: Value,
    pub error: Error,
}

impl Refusal {
    /// The rule that it would break, how surely, and in what way.
    fn charge(&self, place: &Place, words: &Words) -> Option<(&'static str, Level, String)> {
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
            // Only the tool's own words point to a rule that the schema lacks, so these are no proof.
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
    pub(super) async fn judge(
        &mut self,
        values: &mut Values<'_>,
        place: &Place,
        around: &[Place],
        base: &Value,
        mut refusals: Vec<Refusal>,
    ) -> Result<(), Stop> {
        // Each rule is reported once for a parameter, so a proof goes before a warning.
        refusals.sort_by_key(|refusal| refusal.probe.claim == Claim::Allowed);
        let others: Vec<_> = around.iter().filter(|other| !other.is(place)).collect();
        for refusal in refusals {
            let said = refusal.error.to_string();
            let words = Words::of(&said);
            let Some((rule, level, what)) = refusal.charge(place, &words) else { continue };
            if self.is_unsteady || self.has_found(rule) || words.admit_a_wrong_result() {
                continue;
            }
            let value = refusal.probe.value.clone().unwrap_or_default();
            let ours = Words::of(&format!("{} {}", place.name, brief(&value.to_string())));
            let is_excused = words.give_own_reason()
                || words.are_about_something_else(&ours, &Words::of(self.action.name()))
                || matches!(
                    refusal.error.kind(),
                    ErrorKind::PermissionDenied
                        | ErrorKind::Unavailable
                        | ErrorKind::Timeout
                        | ErrorKind::LimitExceeded
                );
            let verdict = match is_excused {
                true => Verdict::Doubtful,
                false => self.cross_examine(values, &others, &refusal, &words).await?,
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

    /// Looks for a call in which the same value is taken, as a `start` is once `end` is late enough.
    async fn cross_examine(
        &mut self,
        values: &mut Values<'_>,
        others: &[&Place],
        refusal: &Refusal,
        words: &Words,
    ) -> Result<Verdict, Stop> {
        let is_named = |other: &Place| other.key != "0" && words.mention(&other.key);
        let mut rescues = Vec::new();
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
            // Each parameter gets a turn before any gets a second, and those that are named go first.
            let ranked = changed.enumerate().map(|(turn, new)| ((!is_named(other), turn), new));
            rescues.extend(ranked.take(MOST_RESCUES));
        }
        if fullest != refusal.arguments && self.is_valid(&fullest) {
            rescues.push(((false, 0), fullest));
        }
        rescues.sort_by_key(|(rank, _)| *rank);
        for (_, arguments) in rescues.iter().take(MOST_RESCUES) {
            if let Outcome::Succeeded = self.call(arguments).await? {
                return Ok(Verdict::Taken);
            }
        }
        // The parameter that the failure names may need a real value, which we cannot make up.
        let names_another = others.iter().any(|other| is_named(other));
        Ok(if names_another { Verdict::Doubtful } else { Verdict::Refused })
    }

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

enum Verdict {
    Taken,
    Refused,
    Doubtful,
}
