//! What every check does.

use super::{Binds, Field, Fields, Shape, field};
use crate::exam::Tool;
use crate::grade::{Assessment, CheckRun, Literal, Matching, Means, PreparedAnswer};
use crate::support::Flaw;

/// Its default value is "not asked for". Its serde form is stored, so it can only be added to.
pub trait Check: Default {
    /// Its keys. They give it spelling help, a column in tables and a place in the schema.
    fn fields() -> Vec<Field>;

    fn read(turn: &mut Turn<'_>) -> Result<Self, Flaw>;

    /// Each thing that it asks, and that some answer would not meet. A case without any is unchecked.
    fn runs(&self, matching: Matching) -> Vec<CheckRun>;

    /// What it only seems to ask: a term for each, and why.
    fn gaps(&self, _: Matching) -> Vec<(String, String)> {
        Vec::new()
    }

    /// The part of it that forbids, and so binds every step on the way to an answer.
    fn forbidding(&self) -> Self {
        Self::default()
    }

    /// Whether it asks about more than an answer's words.
    fn needs_means(&self) -> bool {
        false
    }

    /// Drops what a run with these means cannot show, and gives a term for each, and why.
    fn fit(&mut self, _: &Means<'_>) -> Vec<(String, String)> {
        Vec::new()
    }

    /// Only for the checks that the original grader has.
    fn read_literally(&self, _: &PreparedAnswer<'_>, _: &mut Literal) {}

    fn grade(&self, answer: &PreparedAnswer<'_>, assessment: &mut Assessment);
}

/// One turn of a fixture, while it is read.
pub struct Turn<'a> {
    pub keys: Fields,
    pub tools: &'a [Tool],
    /// The candidate may have tools that no fixture declares.
    pub has_other_tools: bool,
    pub matching: Matching,
    /// Warnings about checks that may be meant as they stand, and that otherwise never fire.
    pub doubts: &'a mut Vec<String>,
}

/// It is stored among the checks, and only says how they seek their terms.
impl Check for Matching {
    fn fields() -> Vec<Field> {
        let setting = |name, about| field(name, Shape::Flag, Binds::Every, about).merging(|_, own, _| Ok(own));
        vec![
            setting("whole_word", "Terms match only as whole words."),
            setting("ignore_case", "Terms and patterns match in any letter case."),
        ]
    }

    fn read(turn: &mut Turn<'_>) -> Result<Self, Flaw> {
        Ok(turn.matching)
    }

    fn forbidding(&self) -> Self {
        *self
    }

    fn runs(&self, _: Matching) -> Vec<CheckRun> {
        Vec::new()
    }

    fn grade(&self, _: &PreparedAnswer<'_>, _: &mut Assessment) {}
}
