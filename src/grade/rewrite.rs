//! Changing a text in a few places, with the way from a place in the one to the same place in the other.

use std::borrow::Cow;
use std::ops::Range;

/// The bytes that were replaced, and those that stand for them.
#[derive(Debug)]
struct Edit {
    old: Range<u32>,
    new: Range<u32>,
}

/// What was changed in a text, from left to right.
#[derive(Debug)]
pub struct Edits(Vec<Edit>);

pub struct Rewriter<'a> {
    pub old: &'a str,
    /// `new` stands for so many bytes of it.
    done: usize,
    new: String,
    edits: Vec<Edit>,
}

pub fn rewrite(text: &mut Cow<'_, str>, change: impl FnOnce(&mut Rewriter<'_>)) -> Edits {
    let mut rewriter = Rewriter { old: text, done: 0, new: String::new(), edits: Vec::new() };
    change(&mut rewriter);
    let Rewriter { old, done, new, edits } = rewriter;
    if !edits.is_empty() {
        *text = Cow::Owned(new + &old[done..]);
    }
    Edits(edits)
}

impl Rewriter<'_> {
    /// `old` must lie after all that was replaced so far.
    pub fn replace(&mut self, old: Range<usize>, new: impl IntoIterator<Item = char>) {
        if self.edits.is_empty() {
            self.new.reserve(self.old.len());
            self.edits.reserve(self.old.len() / 32);
        }
        self.new.push_str(&self.old[self.done..old.start]);
        let start = self.new.len();
        new.into_iter().for_each(|c| self.new.push(c));
        self.edits.push(Edit { old: old.start as u32..old.end as u32, new: start as u32..self.new.len() as u32 });
        self.done = old.end;
    }

    /// The character that the new text has before this place in the old one.
    pub fn before(&self, at: usize) -> Option<char> {
        self.old[self.done..at].chars().next_back().or_else(|| self.new.chars().next_back())
    }
}

impl Edits {
    /// All that a stretch of the new text came from, without what was dropped at its ends.
    pub fn back(&self, new: Range<usize>) -> Range<usize> {
        let start = match self.0[..self.0.partition_point(|edit| edit.new.start as usize <= new.start)].last() {
            Some(edit) if new.start < edit.new.end as usize => edit.old.start as usize,
            Some(edit) => edit.old.end as usize + new.start - edit.new.end as usize,
            None => new.start,
        };
        start..self.carry(new.end, |edit| [&edit.new, &edit.old])
    }

    /// Where the new text has the first character that began here or later.
    pub fn forth(&self, old: usize) -> usize {
        self.carry(old, |edit| [&edit.old, &edit.new])
    }

    /// A place inside an edit goes to its end.
    fn carry(&self, at: usize, sides: impl Fn(&Edit) -> [&Range<u32>; 2]) -> usize {
        let begun = &self.0[..self.0.partition_point(|edit| (sides(edit)[0].start as usize) < at)];
        begun.last().map(sides).map_or(at, |[from, to]| to.end as usize + at.saturating_sub(from.end as usize))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn places_are_carried_over_what_was_dropped_and_what_grew() {
        let mut text = Cow::from("a**bﬁc**d");
        let edits = rewrite(&mut text, |text| {
            text.replace(1..3, None);
            assert_eq!([3, 4].map(|at| text.before(at)), [Some('a'), Some('b')]);
            text.replace(4..7, "fi".chars());
            text.replace(8..10, None);
        });
        assert_eq!(text, "abficd");
        assert_eq!([0..1, 1..5, 2..3, 3..4, 5..6].map(|new| edits.back(new)), [0..1, 3..8, 4..7, 4..7, 10..11]);
        assert_eq!([0, 1, 2, 3, 4, 7, 8, 10, 11].map(|old| edits.forth(old)), [0, 1, 1, 1, 2, 4, 5, 5, 6]);
    }
}
