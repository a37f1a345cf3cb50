//! An answer, with what several checks need of it.

use std::cell::OnceCell;
use std::ops::Range;

use super::{Auditor, Block, Evidence, Folded, Matching, Searchable, Sentences, Sibling, passage};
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
    folded: OnceCell<Folded<'a>>,
    folded_for_forbidden: OnceCell<Folded<'a>>,
    sentences: OnceCell<Sentences>,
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
            folded_for_forbidden: OnceCell::new(),
            sentences: OnceCell::new(),
            auditor,
            blocks: auditor.blocks(text),
            catalogue,
        }
    }

    pub fn find_folded(&self, term: &str) -> Option<Range<usize>> {
        self.folded.get_or_init(|| Folded::for_required(self.text)).find(term, self.matching, 1).pop()
    }

    pub fn find_forbidden(&self, term: &str) -> Vec<Range<usize>> {
        self.folded_for_forbidden.get_or_init(|| Folded::for_forbidden(self.text)).find(term, self.matching, MARKED)
    }

    /// The evidence for something that is missing.
    pub fn nearest(&self, sought: &str) -> Vec<Evidence> {
        let folded = self.folded.get_or_init(|| Folded::for_required(self.text));
        self.sentences.get_or_init(|| Sentences::of(self.text, folded)).nearest(self.text, folded, sought)
    }

    pub fn opening(&self) -> Evidence {
        Evidence { hit: None, ..passage(self.text, &(0..self.text.len())) }
    }
}
