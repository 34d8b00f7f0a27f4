//! Field-weighted BM25, in an inverted index.

use std::collections::HashMap;

use super::query::{MOST_SENTENCES, clipped, sentences};
use super::terms::{for_each_run, for_each_term};
use super::{Document, Index, Ranker};

/// The default ranker: BM25 over name, description and parameters, with stemming, stop words and
/// identifier splitting. The sentence of a query that fits a tool best counts again, so a request
/// for several things finds a tool for each.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Bm25;

/// How much a word counts in the name, in the description and in the parameters.
const FIELD_WEIGHTS: [f32; 3] = [2.0, 1.0, 0.5];
/// BM25's `k1`: the higher it is, the more a repeated word adds.
const K1: f32 = 1.5;
/// BM25's `b`: how far a long field is marked down for its length.
const B: f32 = 0.5;
/// The weight of a term that only suggests a word, such as its first five letters.
const HINT_WEIGHT: f32 = 0.5;
/// How far the sentences of a query are brought to one scale. At 1, the best tool for a short
/// sentence would gain as much as the best tool for a long one.
const EVENNESS: f32 = 0.75;

type Term = u32;

/// The inverted index: for each term, the documents that have it.
pub(super) struct Postings {
    terms: HashMap<String, Term>,
    /// For each term, each document that has it, and the score that it gives there.
    lists: Vec<Vec<(u32, f32)>>,
    documents: usize,
}

/// Numbers the terms. It remembers each run of letters, since stemming is slow and words repeat.
#[derive(Default)]
struct Vocabulary {
    terms: HashMap<String, Term>,
    runs: HashMap<String, Vec<Term>>,
}

impl Vocabulary {
    fn read(&mut self, text: &str) -> Vec<Term> {
        let mut found = Vec::new();
        for_each_run(text, |run| match self.runs.get(run) {
            Some(terms) => found.extend(terms),
            None => {
                let start = found.len();
                for_each_term(run, |term, _| {
                    let next = self.terms.len() as Term;
                    found.push(*self.terms.entry(term).or_insert(next));
                });
                self.runs.insert(run.to_owned(), found[start..].to_vec());
            }
        });
        // A name may be nothing but a stop word, such as `who`.
        if found.is_empty() && !text.is_empty() {
            let next = self.terms.len() as Term;
            found.push(*self.terms.entry(text.to_lowercase()).or_insert(next));
        }
        found
    }
}

impl Ranker for Bm25 {
    fn index(&self, documents: &[Document]) -> Box<dyn Index> {
        Box::new(Postings::new(documents))
    }
}

impl Postings {
    pub fn new(documents: &[Document]) -> Postings {
        let mut vocabulary = Vocabulary::default();
        let read = |document: &Document| {
            [document.name(), document.description(), document.parameters()]
                .map(|text| vocabulary.read(&text))
        };
        let read: Vec<_> = documents.iter().map(read).collect();
        let count = documents.len() as f32;
        let average = [0, 1, 2].map(|field| {
            read.iter().map(|fields| fields[field].len()).sum::<usize>() as f32 / count
        });

        let mut lists = vec![Vec::<(u32, f32)>::new(); vocabulary.terms.len()];
        for (document, fields) in (0..).zip(read) {
            for (field, terms) in fields.iter().enumerate() {
                let weight =
                    FIELD_WEIGHTS[field] / (1.0 - B + B * terms.len() as f32 / average[field]);
                for &term in terms {
                    match lists[term as usize].last_mut() {
                        Some((last, frequency)) if *last == document => *frequency += weight,
                        _ => lists[term as usize].push((document, weight)),
                    }
                }
            }
        }
        for list in &mut lists {
            let holders = list.len() as f32;
            let rarity = ((count - holders + 0.5) / (holders + 0.5)).ln_1p();
            list.iter_mut()
                .for_each(|(_, frequency)| *frequency = rarity * *frequency / (*frequency + K1));
            list.shrink_to_fit();
        }
        Postings { terms: vocabulary.terms, lists, documents: documents.len() }
    }

    /// Whether some document has every word of the query, stop words and fillers aside.
    pub fn has_every_word_in_one_document(&self, query: &str) -> bool {
        let mut terms = Vec::new();
        for_each_run(clipped(query), |run| {
            for_each_term(run, |term, is_hint| {
                terms.extend((!is_hint).then(|| self.terms.get(&term).copied()));
            });
        });
        let list_of = |term: Option<Term>| Some(&self.lists[term? as usize]);
        let Some(lists) = terms.into_iter().map(list_of).collect::<Option<Vec<_>>>() else {
            return false;
        };
        let is_in_all = |(document, _): &(u32, f32)| {
            lists.iter().all(|list| list.binary_search_by_key(document, |entry| entry.0).is_ok())
        };
        lists
            .iter()
            .min_by_key(|list| list.len())
            .is_some_and(|rarest| rarest.iter().any(is_in_all))
    }

    /// Each known term of a text, with its weight.
    fn read(&self, text: &str) -> Vec<(Term, f32)> {
        let mut found = Vec::new();
        for_each_run(text, |run| {
            for_each_term(run, |term, is_hint| {
                found.extend(
                    self.terms
                        .get(&term)
                        .map(|&term| (term, if is_hint { HINT_WEIGHT } else { 1.0 })),
                );
            });
        });
        found
    }

    /// Each document's score for these terms. A term counts once, however often the query has it.
    fn sum(&self, mut terms: Vec<(Term, f32)>) -> Vec<f32> {
        terms.sort_by(|a, b| a.0.cmp(&b.0).then(b.1.total_cmp(&a.1)));
        terms.dedup_by_key(|(term, _)| *term);
        let mut scores = vec![0.0; self.documents];
        for (term, weight) in terms {
            self.lists[term as usize]
                .iter()
                .for_each(|&(document, score)| scores[document as usize] += weight * score);
        }
        scores
    }
}

impl Index for Postings {
    fn scores(&self, query: &str) -> Vec<f32> {
        let query = clipped(query);
        let sentences: Vec<_> = sentences(query)
            .map(|sentence| self.read(sentence))
            .filter(|terms| !terms.is_empty())
            .collect();
        // A query of nothing but a stop word may be the name of a tool.
        let as_a_name =
            self.terms.get(&query.trim().to_lowercase()).filter(|_| sentences.is_empty());
        let mut scores =
            self.sum(as_a_name.map_or_else(|| sentences.concat(), |&term| vec![(term, 1.0)]));
        // Each document also gets the score of the sentence that fits it best.
        if sentences.len() > 1 {
            let highest = |scores: &[f32]| {
                scores.iter().fold(0.0, |top, &score| if score > top { score } else { top })
            };
            let (top, mut best) = (highest(&scores), vec![0.0_f32; self.documents]);
            for terms in sentences.into_iter().take(MOST_SENTENCES) {
                let own = self.sum(terms);
                let scale = (top / highest(&own)).powf(EVENNESS);
                best.iter_mut().zip(own).for_each(|(best, score)| *best = best.max(score * scale));
            }
            scores.iter_mut().zip(best).for_each(|(score, best)| *score += best);
        }
        scores
    }
}
