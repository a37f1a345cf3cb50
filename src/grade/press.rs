//! A pressed conversation is graded as the scripted one that it turned out to be.

use std::num::NonZeroU32;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{Checks, Rubric};
use crate::exam::{Case, Ending, SeatHistory};
use crate::support::is_default;

/// What a simulated user is told. The case's rubric then ends with two more sets of checks: for an answer to that
/// user, and for the last one.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Press {
    pub goal: String,
    /// Who it is to be.
    #[serde(rename = "as", default, skip_serializing_if = "is_default")]
    pub part: Option<String>,
    pub turns: NonZeroU32,
    /// Empty for viva's own.
    #[serde(default, skip_serializing_if = "is_default")]
    pub tactics: Vec<String>,
    /// The fixture's other keys, for `viva freeze` to write again.
    pub written: Map<String, Value>,
}

/// How many more sets of checks than questions a pressed case has.
pub const PRESSED_CHECKS: usize = 2;

impl Rubric {
    /// The checks on one turn of a pressed case. What is required binds only the answer that ends it.
    pub fn pressed_checks(&self, turn: usize, is_last: bool) -> &Checks {
        let scripted = self.turns.len() - PRESSED_CHECKS;
        &self.turns[if turn < scripted { turn } else { scripted + usize::from(is_last) }]
    }
}

/// The case and its rubric with the turns that there were, and one more if it has not come to its end.
pub fn as_scripted(case: &Case, rubric: Option<&Rubric>, history: &SeatHistory) -> (Case, Option<Rubric>) {
    let mut turns: Vec<String> = case.questions(&history.pressed).cloned().collect();
    turns.extend((history.ending().is_none() && turns.len() < case.most_turns()).then(String::new));
    let last = (history.ending() != Some(Ending::Broke)).then_some(turns.len() - 1);
    let rubric = rubric.map(|rubric| {
        let checks = (0..turns.len()).map(|turn| rubric.pressed_checks(turn, Some(turn) == last).clone());
        Rubric { turns: checks.collect(), press: None, ..rubric.clone() }
    });
    (Case { turns, pressed: None, ..case.clone() }, rubric)
}
