//! The declared ids, and the other forms under which they may be written.

use std::collections::HashMap;
use std::ops::Range;

use aho_corasick::AhoCorasick;

use crate::compat::canon::numbers::CanonNumber;
use crate::grade::{Bibliography, Work};

#[derive(Debug)]
pub struct Declared<'a> {
    /// Each id once, as its first bibliography gives it.
    pub works: Vec<&'a Work>,
    positions: HashMap<&'a str, usize>,
    numbers: Vec<(CanonNumber, usize)>,
    finder: Option<AhoCorasick>,
    /// The original grader's current rules hold.
    pub is_current: bool,
}

impl<'a> Declared<'a> {
    pub fn new(shelves: &'a [Bibliography], is_current: bool) -> Self {
        let (mut works, mut positions) = (Vec::new(), HashMap::new());
        for work in shelves.iter().flat_map(|bibliography| &bibliography.works) {
            positions.entry(work.id.as_str()).or_insert_with(|| {
                works.push(work);
                works.len() - 1
            });
        }
        let numbered =
            works.iter().zip(0..).filter_map(|(work, position)| Some((CanonNumber::parse(&work.id)?, position)));
        let finder = AhoCorasick::new(works.iter().map(|work| &work.id)).ok();
        Self { numbers: numbered.collect(), finder, works, positions, is_current }
    }

    pub fn exactly(&self, id: &str) -> Option<usize> {
        self.positions.get(id).copied()
    }

    /// The work that `id` names, to the literal reading.
    pub fn resolve(&self, id: &str) -> Option<usize> {
        let is_known_canon =
            CanonNumber::parse(id).is_some_and(|number| number.is_known_to_the_original(self.is_current));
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

    /// Each place where an id stands as written, also inside a longer word.
    pub fn occurrences(&self, text: &str) -> impl Iterator<Item = Range<usize>> {
        self.finder.iter().flat_map(move |finder| finder.find_overlapping_iter(text)).map(|id| id.range())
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
