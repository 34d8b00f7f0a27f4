//! Turns what the rules claim into findings.
//!
//! This is the only place that chooses between an error, a warning and `unchecked`, and the only
//! one that applies `allow`. An error is a proof, so a claim with any doubt is never one.

mod claim;
mod coverage;
mod guesses;
mod rivals;

use std::collections::HashSet;
use std::mem;

use crewmaster_syntax::Rule;
use serde::{Deserialize, Serialize};

pub use self::claim::{Claim, Doubt, Fix, Misspelling, Statement};
use self::coverage::Record;
pub use self::coverage::{Coverage, Tally};
use self::guesses::Guesses;
use self::rivals::Rivals;
use crate::contracts::{Action, Wiring};
use crate::ir::Allow;
use crate::source::Span;

/// What a rule is, apart from the code that checks it.
pub struct Definition {
    pub rule: Rule,
    pub level: Level,
    /// What a finding of this rule means, in one sentence.
    pub meaning: &'static str,
    /// How such a finding is usually mended.
    pub fix: &'static str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Warning,
    Error,
}

pub const UNCHECKED: Definition = Definition {
    rule: Rule::Unchecked,
    level: Level::Warning,
    meaning: "The source does not tell.",
    fix: "Check it by hand, then allow the rule.",
};

/// A claim that has been judged, and that nothing allows.
pub struct Finding {
    pub rule: Rule,
    pub level: Level,
    pub statement: Statement,
}

pub struct Outcome {
    pub findings: Vec<Finding>,
    pub coverage: Coverage,
}

/// Takes the claims of all rules, and a record of what they could compare.
pub struct Verdict {
    findings: Vec<Finding>,
    /// The doubts with a question of their own that have been reported, keyed by place and message,
    /// so that each is reported once.
    asked: HashSet<(Span, String)>,
    /// The `allow` entries that have silenced something, by where they are written.
    used: HashSet<(Span, Rule)>,
    guesses: Guesses,
    rivals: Rivals,
    record: Record,
}

impl Verdict {
    pub fn new(wiring: &Wiring) -> Verdict {
        Verdict {
            findings: Vec::new(),
            asked: HashSet::new(),
            used: HashSet::new(),
            guesses: Guesses::new(wiring),
            rivals: Rivals::new(wiring),
            record: Record::new(wiring),
        }
    }

    pub fn judge(&mut self, claim: Claim) {
        let guess = self.guesses.doubt(&claim.subject);
        if let Some(claim) = self.rivals.hold_back(claim.doubt(guess)) {
            self.decide(claim);
        }
    }

    /// Records that the action's name is dispatched, although its arm was paired with a rival
    /// entry.
    pub fn record_name(&mut self, action: &Action) {
        self.record.name(action.at, &action.name, true);
    }

    /// Records whether a declared parameter was compared to a definite answer, be that agreement or
    /// drift. It counts as proven only if every record says so, and no claim about it is doubted.
    pub fn record_param(&mut self, action: &Action, param: &str, is_proven: bool) {
        self.record.param(action.at, &action.name, param, is_proven);
    }

    /// Like `record_param`, for an action's result.
    pub fn record_result(&mut self, action: &Action, is_proven: bool) {
        self.record.result(action.at, &action.name, is_proven);
    }

    pub fn has_proven_a_name(&self) -> bool {
        self.record.has_proven_a_name()
    }

    /// Whether an `allow` entry has silenced a claim. This can be asked before the held-back claims
    /// are released, since those are about list entries, which have no `allow`.
    pub fn has_used(&self, allow: &Allow) -> bool {
        self.used.contains(&(allow.at.as_written(), allow.rule))
    }

    pub fn conclude(mut self, wiring: &Wiring) -> Outcome {
        for claim in mem::take(&mut self.rivals).release() {
            self.decide(claim);
        }
        Outcome { findings: self.findings, coverage: self.record.coverage(wiring) }
    }

    fn decide(&mut self, claim: Claim) {
        self.record.claim(&claim);
        let Claim { definition, statement, question, is_mild, allowed, doubt, .. } = claim;
        if self.is_allowed(&allowed, definition.rule) {
            return;
        }
        match doubt {
            None => {
                let level = if is_mild { Level::Warning } else { definition.level };
                self.findings.push(Finding { rule: definition.rule, level, statement });
            }
            Some(_) if self.is_allowed(&allowed, UNCHECKED.rule) => {}
            Some(doubt) => self.leave_unchecked(statement, question, doubt),
        }
    }

    fn is_allowed(&mut self, list: &[Allow], rule: Rule) -> bool {
        let entries = || list.iter().filter(|allow| allow.rule == rule);
        self.used.extend(entries().map(|allow| (allow.at.as_written(), rule)));
        entries().next().is_some()
    }

    fn leave_unchecked(&mut self, claimed: Statement, question: Option<String>, doubt: Doubt) {
        let has_own_question = doubt.question.is_some();
        let question =
            doubt.question.or(question).unwrap_or_else(|| format!("whether {}", claimed.message));
        let mut statement = Statement {
            message: format!("cannot tell {question}: {}", doubt.why),
            label: String::new(),
            help: doubt.remedy,
            fix: None,
            values: Vec::new(),
            misspelling: None,
            ..claimed
        };
        statement.steps.push((doubt.at, doubt.why));
        if has_own_question {
            statement.at = doubt.at;
            statement.param = doubt.param;
            if !self.asked.insert((statement.at, statement.message.clone())) {
                return;
            }
        } else if doubt.at != statement.at {
            statement.related.push((doubt.at, "because of this".to_owned()));
        }
        self.findings.push(Finding { rule: UNCHECKED.rule, level: UNCHECKED.level, statement });
    }
}

impl Extend<Claim> for Verdict {
    fn extend<I: IntoIterator<Item = Claim>>(&mut self, claims: I) {
        claims.into_iter().for_each(|claim| self.judge(claim));
    }
}
