//! The runs from which a page takes the answers that it sets side by side.

use std::collections::HashMap;

use crate::exam::Seat;
use crate::grade::{GradedCase, GradedRun};

#[derive(Debug, Default)]
pub struct Shown(pub Vec<GradedRun>);

impl Shown {
    /// Finds a case by its run's place and its seat.
    pub fn finder<'a>(&'a self) -> impl Fn(usize, &Seat) -> Option<&'a GradedCase> {
        let by_seat = |run: &'a GradedRun| run.cases().map(|case| (case.seat(), case)).collect::<HashMap<_, _>>();
        let runs = Vec::from_iter(self.0.iter().map(by_seat));
        move |run, seat| runs.get(run)?.get(seat).copied()
    }
}
