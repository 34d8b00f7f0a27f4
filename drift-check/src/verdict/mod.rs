//! Turns what the rules claim into findings.
//!
//! This is the only place that chooses between an error, a warning and `unchecked`, and the only
//! one that applies `allow`. An error is a proof, so a claim with any doubt is never one.

mod claim;
mod coverage;

use std::collections::HashSet;

use crewmaster_syntax::Rule;

pub use self::claim::{Claim, Doubt, Statement};
use self::coverage::Proofs;
pub use self::coverage::{Coverage, Tally};
use crate::contracts::Action;
use crate::frontends::Name;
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

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    Error,
    Warning,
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

/// Takes the claims of all rules, and a record of what they could compare.
#[derive(Default)]
pub struct Verdict {
    findings: Vec<Finding>,
    /// The wider questions that have been reported: the place of the cause, and the message.
    asked: HashSet<(Span, String)>,
    names: Proofs<(Span, Name)>,
    params: Proofs<(Span, Name, String)>,
    results: Proofs<(Span, Name)>,
}

impl Verdict {
    pub fn judge(&mut self, claim: Claim) {
        let Claim { definition, statement, question, is_mild, allowed, doubt } = claim;
        if allowed.contains(&definition.rule) {
            return;
        }
        match doubt {
            None => {
                let level = if is_mild { Level::Warning } else { definition.level };
                self.findings.push(Finding { rule: definition.rule, level, statement });
            }
            Some(_) if allowed.contains(&UNCHECKED.rule) => {}
            Some(doubt) => self.leave_unchecked(statement, question, doubt),
        }
    }

    fn leave_unchecked(&mut self, claimed: Statement, question: Option<String>, doubt: Doubt) {
        let is_wider = doubt.question.is_some();
        let question =
            doubt.question.or(question).unwrap_or_else(|| format!("whether {}", claimed.message));
        let mut statement = Statement {
            message: format!("cannot tell {question}: {}", doubt.why),
            label: String::new(),
            help: doubt.remedy,
            fix: None,
            ..claimed
        };
        if is_wider {
            statement.at = doubt.at;
            statement.param = doubt.param;
            if !self.asked.insert((statement.at, statement.message.clone())) {
                return;
            }
        } else if doubt.at != statement.at {
            statement.related.push((doubt.at, doubt.why));
        }
        self.findings.push(Finding { rule: UNCHECKED.rule, level: UNCHECKED.level, statement });
    }

    /// Records whether a name, described or dispatched at `at`, was compared to a definite answer.
    pub fn record_name(&mut self, at: Span, name: &Name, is_proven: bool) {
        self.names.record((at, name.clone()), is_proven);
    }

    /// Records whether a declared parameter was compared to a definite answer, be that agreement
    /// or drift. If it is recorded more than once, it is proven only if it always was.
    pub fn record_param(&mut self, action: &Action, param: &str, is_proven: bool) {
        self.params.record((action.at, action.name.clone(), param.to_owned()), is_proven);
    }

    pub fn coverage(&self) -> Coverage {
        Coverage {
            names: self.names.tally(),
            params: self.params.tally(),
            results: self.results.tally(),
        }
    }

    pub fn into_findings(self) -> Vec<Finding> {
        self.findings
    }
}

impl Extend<Claim> for Verdict {
    fn extend<I: IntoIterator<Item = Claim>>(&mut self, claims: I) {
        claims.into_iter().for_each(|claim| self.judge(claim));
    }
}
