//! A misspelt name breaks two rules: one name is not described, and the other is not used. A person
//! is shown the two findings as one.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use super::Finding;

/// The findings, with the two halves of each misspelling joined into one.
pub(super) fn joined(findings: &[Finding]) -> Vec<Cow<'_, Finding>> {
    let mut by_subject = HashMap::new();
    for (index, finding) in findings.iter().enumerate() {
        let subject = (finding.action_at, &finding.action, finding.rule, finding.param.as_deref());
        by_subject.entry(subject).or_insert(index);
    }
    let mut absorbed = HashSet::new();
    let mut join = |finding: &Finding| {
        let misspelling = finding.misspelling.as_ref()?;
        let (rule, param) = (misspelling.other_rule.id(), misspelling.other_param.as_str());
        let &index = by_subject.get(&(finding.action_at, &finding.action, rule, Some(param)))?;
        let other = Some(&findings[index]).filter(|other| other.is_error == finding.is_error)?;
        absorbed.insert(index);
        Some(Finding {
            message: misspelling.message.clone(),
            help: "give the two one name".to_owned(),
            snippets: finding.snippets.beside(&other.snippets, &other.message),
            fix: None,
            ..finding.clone()
        })
    };
    let all: Vec<_> =
        findings.iter().map(|it| join(it).map_or(Cow::Borrowed(it), Cow::Owned)).collect();
    let kept = all.into_iter().enumerate().filter(|(index, _)| !absorbed.contains(index));
    kept.map(|(_, finding)| finding).collect()
}
