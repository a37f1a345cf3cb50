//! A pressed conversation is graded as the scripted one that it turned out to be.

use super::{Checks, PRESSED_CHECKS, Rubric};
use crate::exam::{Case, Ending, SeatHistory};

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
