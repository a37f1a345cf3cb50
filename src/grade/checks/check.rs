//! What every check does.

use super::{Binds, Field, Fields, Shape, field};
use crate::exam::Tool;
use crate::grade::{Assessment, CheckRun, Literal, Matching, PreparedAnswer};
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

    /// Only for the checks that the original grader has.
    fn read_literally(&self, _: &PreparedAnswer<'_>, _: &mut Literal) {}

    fn grade(&self, answer: &PreparedAnswer<'_>, assessment: &mut Assessment);
}

/// One turn of a fixture, while it is read.
pub struct Turn<'a> {
    pub keys: Fields,
    pub tools: &'a [Tool],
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

    fn runs(&self, _: Matching) -> Vec<CheckRun> {
        Vec::new()
    }

    fn grade(&self, _: &PreparedAnswer<'_>, _: &mut Assessment) {}
}
