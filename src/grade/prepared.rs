//! An answer, with what several checks need of it.

use std::cell::OnceCell;
use std::ops::Range;

use super::{Auditor, Block, Evidence, Folded, Matching, Searchable, Sibling, nearest_sentences, passage};
use crate::exam::{Answer, ToolCall};

/// How many occurrences of one term are marked for display.
pub const MARKED: usize = 50;

pub struct PreparedAnswer<'a> {
    pub question: &'a str,
    pub test_type: &'a str,
    pub text: &'a str,
    pub whole: &'a Answer,
    /// Those of every step.
    pub calls: Vec<&'a ToolCall>,
    pub matching: Matching,
    pub searched: Searchable<'a>,
    pub folded: OnceCell<Folded<'a>>,
    pub auditor: &'a Auditor<'a>,
    /// Its citations.
    pub blocks: Vec<Block>,
    pub catalogue: &'a [Sibling],
}

impl<'a> PreparedAnswer<'a> {
    pub fn new(
        (question, test_type): (&'a str, &'a str),
        answer: &'a Answer,
        matching: Matching,
        auditor: &'a Auditor<'a>,
        catalogue: &'a [Sibling],
    ) -> Self {
        let text = answer.text.as_str();
        Self {
            question,
            test_type,
            text,
            whole: answer,
            calls: answer.all_calls().collect(),
            matching,
            searched: Searchable::new(text, matching),
            folded: OnceCell::new(),
            auditor,
            blocks: auditor.blocks(text),
            catalogue,
        }
    }

    pub fn find_folded(&self, term: &str) -> Option<Range<usize>> {
        self.folded.get_or_init(|| Folded::for_required(self.text)).find(term, self.matching, 1).pop()
    }

    /// The evidence for something that is missing.
    pub fn nearest(&self, sought: &str) -> Vec<Evidence> {
        nearest_sentences(self.text, self.folded.get_or_init(|| Folded::for_required(self.text)), sought)
    }

    pub fn opening(&self) -> Evidence {
        Evidence { hit: None, ..passage(self.text, &(0..self.text.len())) }
    }
}
