//! The passages of a persona and its sources that bear on a finding.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};

use crate::grade::{Document, Folded, forward, is_han};
use crate::support::{MIB, excerpt};

/// So much of a suite's texts is searched, the persona first.
const SEARCHED: usize = 4 * MIB;
/// A longer paragraph is cut into passages of so many characters.
const LONGEST: usize = 400;

/// How many passages of the persona, and of its sources, a finding gets.
const SHOWN: [usize; 2] = [3, 2];

/// What a judge is shown beside one finding.
#[derive(Debug, Default)]
pub struct Context {
    pub persona: Vec<String>,
    pub sources: Vec<String>,
}

struct Passage<'a> {
    document: &'a Document,
    is_personas: bool,
    heading: &'a str,
    text: &'a str,
    folded: String,
}

/// One suite's texts, indexed.
pub struct Passages<'a> {
    list: Vec<Passage<'a>>,
    by_word: HashMap<String, Vec<usize>>,
}

impl<'a> Passages<'a> {
    pub fn of(documents: impl Iterator<Item = &'a Document>, persona: Option<&Document>) -> Self {
        let is_persona = |document: &Document| persona.is_some_and(|persona| std::ptr::eq(persona, document));
        let mut documents: Vec<_> = documents.collect();
        documents.sort_by_key(|document| (!is_persona(document), document.work.is_some()));
        let (mut list, mut by_word, mut room) = (Vec::new(), HashMap::<String, Vec<usize>>::new(), SEARCHED);
        for document in documents {
            let text = &document.text[..document.text.floor_char_boundary(room)];
            room -= text.len();
            for (heading, text) in paragraphs(text) {
                let folded = Folded::for_required(text).text().to_owned();
                words(&folded)
                    .into_iter()
                    .for_each(|word| by_word.entry(word.to_owned()).or_default().push(list.len()));
                list.push(Passage { document, is_personas: is_persona(document), heading, text, folded });
            }
        }
        Self { list, by_word }
    }

    /// The passages that hold one of `terms`, those first that share most with `question`.
    pub fn holding(&self, terms: &[&str], question: &str) -> Context {
        let terms: Vec<String> = terms.iter().map(|term| Folded::for_required(term).text().to_owned()).collect();
        let scores = self.scores(question);
        let holds = |position: &usize| terms.iter().any(|term| self.list[*position].folded.contains(term));
        self.best(
            (0..self.list.len()).filter(holds).map(|position| (position, scores.get(&position).copied().unwrap_or(0))),
        )
    }

    /// The passages that share most with a statement.
    pub fn nearest(&self, statement: &str) -> Context {
        self.best(self.scores(statement).into_iter())
    }

    /// A word counts for more the fewer passages have it, and for nothing if most of many do.
    fn scores(&self, text: &str) -> HashMap<usize, u32> {
        let (folded, mut scores) = (Folded::for_required(text), HashMap::new());
        let postings = words(folded.text()).into_iter().filter_map(|word| self.by_word.get(word));
        for holders in postings.filter(|holders| holders.len() <= 3.max(self.list.len() / 4)) {
            let weight = (16 * self.list.len() / holders.len()).ilog2().pow(2);
            holders.iter().for_each(|&position| *scores.entry(position).or_default() += weight);
        }
        scores
    }

    fn best(&self, scored: impl Iterator<Item = (usize, u32)>) -> Context {
        let mut ranked: Vec<_> = scored.map(|(position, score)| (Reverse(score), position)).collect();
        ranked.sort_unstable();
        let top = |is_persona: bool, most: usize| {
            let passages = ranked.iter().map(|&(_, position)| &self.list[position]);
            let shown = |Passage { document, heading, text, .. }: &Passage<'_>| match heading.is_empty() {
                true => format!("{}: {text}", document.name),
                false => format!("{}, under \"{}\": {text}", document.name, excerpt(heading, 80)),
            };
            passages.filter(|passage| passage.is_personas == is_persona).take(most).map(shown).collect()
        };
        Context { persona: top(true, SHOWN[0]), sources: top(false, SHOWN[1]) }
    }
}

/// Each paragraph, item of a list and row of a table, with the heading above it.
fn paragraphs(text: &str) -> Vec<(&str, &str)> {
    let (mut found, mut heading, mut start, mut end) = (Vec::new(), "", 0, 0);
    for line in text.split_inclusive('\n').chain([""]) {
        let words = line.trim();
        let is_heading = words.starts_with('#');
        let is_item = words.starts_with('|')
            || ["- ", "* ", ". "]
                .iter()
                .any(|mark| words.trim_start_matches(|c: char| c.is_ascii_digit()).starts_with(mark));
        if words.is_empty() || is_heading || is_item {
            let mut rest = text[start..end].trim();
            while !rest.is_empty() {
                let most = forward(rest, 0, LONGEST);
                let ends = rest[..most].rmatch_indices(['\n', '。', '.', ' ']).map(|(at, mark)| at + mark.len());
                let (piece, after) = rest
                    .split_at(ends.into_iter().next().filter(|&at| most < rest.len() && at > most / 2).unwrap_or(most));
                found.push((heading, piece.trim()));
                rest = after;
            }
            start = if is_heading { end + line.len() } else { end };
        }
        heading = if is_heading { words.trim_matches(['#', ' ']) } else { heading };
        end += line.len();
    }
    found
}

/// The stems of words, and pairs of Han characters.
fn words(folded: &str) -> BTreeSet<&str> {
    const STEM: usize = 5;
    let stems = folded.split(|c: char| !c.is_alphanumeric() || is_han(c)).filter(|word| word.len() >= 3);
    let pairs = folded.char_indices().filter(|&(_, c)| is_han(c)).map(|(at, _)| &folded[at..forward(folded, at, 2)]);
    stems.map(|word| &word[..forward(word, 0, STEM)]).chain(pairs.filter(|pair| pair.chars().all(is_han))).collect()
}
