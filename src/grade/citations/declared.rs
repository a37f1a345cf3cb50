//! The declared ids, and the other forms under which they may be written.

use std::collections::HashMap;

use aho_corasick::AhoCorasick;

use crate::suite::{Shelf, Work};

#[derive(Debug)]
pub struct Declared<'a> {
    /// Each id once, as its first shelf gives it.
    pub works: Vec<&'a Work>,
    positions: HashMap<&'a str, usize>,
    numbers: Vec<(CanonNumber, usize)>,
    finder: Option<AhoCorasick>,
}

impl<'a> Declared<'a> {
    pub fn new(shelves: &'a [Shelf]) -> Self {
        let (mut works, mut positions) = (Vec::new(), HashMap::new());
        for work in shelves.iter().flat_map(|shelf| &shelf.works) {
            positions.entry(work.id.as_str()).or_insert_with(|| {
                works.push(work);
                works.len() - 1
            });
        }
        let numbered =
            works.iter().zip(0..).filter_map(|(work, position)| Some((CanonNumber::parse(&work.id)?, position)));
        let finder = AhoCorasick::new(works.iter().map(|work| &work.id)).ok();
        Self { numbers: numbered.collect(), finder, works, positions }
    }

    pub fn exactly(&self, id: &str) -> Option<usize> {
        self.positions.get(id).copied()
    }

    /// The literal reading resolves numbers in three canons alone, as the original grader does.
    pub fn resolve(&self, id: &str) -> Option<usize> {
        let is_known_canon =
            CanonNumber::parse(id).is_some_and(|number| ["T", "X", "J"].contains(&number.work.0.as_str()));
        if is_known_canon { self.resolve_in_any_canon(id) } else { self.exactly(id) }
    }

    /// The work that `id` names as declared, without its volume, or padded in another way.
    pub fn resolve_in_any_canon(&self, id: &str) -> Option<usize> {
        self.exactly(id).or_else(|| {
            let cited = CanonNumber::parse(id)?;
            if cited.volume.is_none() {
                return self.numbers.iter().find(|(declared, _)| declared.work == cited.work).map(|(_, work)| *work);
            }
            let mut equal = self.numbers.iter().filter(|(declared, _)| *declared == cited).map(|(_, work)| *work);
            equal.next().filter(|_| equal.next().is_none())
        })
    }

    /// The works whose ids stand in `text` as written, the longest at each place.
    pub fn literals(&self, text: &str) -> Vec<usize> {
        let continues = |byte: Option<&u8>| byte.is_some_and(|&byte| byte.is_ascii_alphanumeric() || byte == b'-');
        let mut found: Vec<_> = self.finder.iter().flat_map(|finder| finder.find_overlapping_iter(text)).collect();
        found
            .retain(|id| !continues(text.as_bytes()[..id.start()].last()) && !continues(text.as_bytes().get(id.end())));
        found.sort_by_key(|id| (id.start(), std::cmp::Reverse(id.end())));
        let mut reached = 0;
        found.retain(|id| {
            let is_clear = id.start() >= reached;
            reached = if is_clear { id.end() } else { reached };
            is_clear
        });
        found.iter().map(|id| id.pattern().as_usize()).collect()
    }
}

/// An id in one of CBETA's canons, with its numbers as numbers.
#[derive(Debug, PartialEq)]
struct CanonNumber {
    /// The canon, whether the number has a `B`, and the number.
    work: (String, bool, u32),
    volume: Option<u32>,
    suffix: Option<char>,
}

impl CanonNumber {
    fn parse(id: &str) -> Option<Self> {
        let number = |digits: &str| {
            (digits.len() <= 8 && digits.bytes().all(|byte| byte.is_ascii_digit()))
                .then(|| digits.parse().ok())
                .flatten()
        };
        // In `JB034`, the B belongs to the number.
        let letters = id.bytes().take_while(u8::is_ascii_uppercase).count();
        let letters = if id.contains('n') { letters } else { letters.min(1) };
        let canon = Some(&id[..letters]).filter(|canon| !canon.is_empty())?.to_owned();
        let suffix = id.chars().next_back().filter(char::is_ascii_lowercase);
        let numbers = &id[letters..id.len() - usize::from(suffix.is_some())];
        let (volume, work) = match numbers.split_once('n') {
            Some((volume, work)) => (Some(number(volume)?), work),
            None => (None, numbers),
        };
        Some(Self {
            work: (canon, work.starts_with('B'), number(work.strip_prefix('B').unwrap_or(work))?),
            volume,
            suffix,
        })
    }
}
