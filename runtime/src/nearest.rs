//! Suggestions for a name that is not known.

/// How many characters of a name are compared. Edit distance is quadratic, and the name comes from
/// the caller.
const MOST_COMPARED: usize = 200;

/// Up to three candidates that `word` may be a typo of, the likeliest first.
pub(crate) fn nearest<'a>(word: &str, candidates: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    let word: String = word.chars().take(MOST_COMPARED).collect::<String>().to_lowercase();
    let likeness = |candidate: &str| {
        let candidate = candidate.to_lowercase();
        let is_part = word.len().min(candidate.len()) >= 3
            && (candidate.contains(&word) || word.contains(&candidate));
        strsim::normalized_damerau_levenshtein(&word, &candidate) + if is_part { 0.5 } else { 0.0 }
    };
    let scored = candidates.map(|candidate| (likeness(candidate), candidate));
    let mut close: Vec<_> = scored.filter(|(likeness, _)| *likeness >= 0.5).collect();
    close.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(b.1)));
    close.into_iter().take(3).map(|(_, candidate)| candidate).collect()
}

/// A "; did you mean ..?" to end a message about an unknown name, or `""` if no candidate is close.
pub(crate) fn suggestion<'a>(word: &str, candidates: impl Iterator<Item = &'a str>) -> String {
    match nearest(word, candidates) {
        near if near.is_empty() => String::new(),
        near => format!("; did you mean `{}`?", near.join("` or `")),
    }
}
