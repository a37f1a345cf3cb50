//! The passages that let someone rule on a finding without reading the whole answer.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::{Evidence, Folded, around, forward, is_han};
use crate::support::pattern;

/// A longer sentence or passage is cut to this many characters.
const LONGEST: usize = 300;

/// The hit with some words around it.
pub fn passage(text: &str, hit: &Range<usize>) -> Evidence {
    let hit = hit.start..hit.end.min(forward(text, hit.start, LONGEST));
    Evidence { text: around(text, &hit, CONTEXT).to_owned(), hit: Some(text[hit].to_owned()) }
}

/// The three sentences that share most with a term that is not there, nearest first.
pub fn nearest_sentences(text: &str, folded: &Folded<'_>, term: &str) -> Vec<Evidence> {
    let term = Folded::for_required(term);
    let fragments = fragments(term.text());
    let score = |sentence: &Range<usize>| {
        let sentence = folded.slice(sentence);
        fragments.iter().filter(|fragment| sentence.contains(**fragment)).map(|fragment| fragment.len()).sum::<usize>()
    };
    let mut scored: Vec<_> =
        sentences(text).map(|sentence| (std::cmp::Reverse(score(&sentence)), sentence.start, sentence.end)).collect();
    if scored.len() > SHOWN {
        scored.select_nth_unstable(SHOWN);
        scored.truncate(SHOWN);
    }
    scored.sort_unstable();
    let shown = |start: usize, end: usize| text[start..end.min(forward(text, start, LONGEST))].trim().to_owned();
    scored.iter().map(|&(_, start, end)| Evidence { text: shown(start, end), hit: None }).collect()
}

/// What a paraphrase may share with a term: Han characters and their pairs, words and their stems.
fn fragments(term: &str) -> Vec<&str> {
    const STEM: usize = 4;
    let mut fragments = Vec::new();
    for (at, _) in term.char_indices().filter(|&(_, c)| is_han(c)) {
        fragments.extend([1, 2].map(|length| &term[at..forward(term, at, length)]));
    }
    for word in term.split(|c: char| !c.is_alphanumeric() || is_han(c)).filter(|word| word.len() >= 3) {
        fragments.extend([word, &word[..forward(word, 0, STEM)]]);
    }
    fragments.sort_unstable();
    fragments.dedup();
    fragments
}

pub fn sentences(text: &str) -> impl Iterator<Item = Range<usize>> {
    static END: LazyLock<Regex> = LazyLock::new(|| pattern::fixed(r"[\n。！？]|[.!?] "));
    let ends = END.find_iter(text).map(|end| end.end()).chain([text.len()]);
    let spans = ends.scan(0, |start, end| Some(std::mem::replace(start, end)..end));
    spans.filter(|sentence| text[sentence.clone()].contains(|c: char| is_han(c) || c.is_alphabetic()))
}

/// Characters on either side of a forbidden term.
pub const CONTEXT: usize = 30;

/// How many of a term's occurrences are shown.
pub const SHOWN: usize = 3;
