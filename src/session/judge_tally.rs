//! What came of asking a judge, as rulings and in words.

use std::num::NonZeroU32;

use super::Ended;
use crate::exam::{Decision, Record, Ruling};
use crate::grade::GradedRun;
use crate::review::Author;
use crate::review::judge::{Ballots, Place, Vote};
use crate::support::{count, first_lines, listed};

pub struct Tally {
    pub ballots: Ballots,
    /// A line for each reply that could not be used, and was not asked for again.
    pub unusable: Vec<String>,
    findings: usize,
    votes: NonZeroU32,
}

impl Tally {
    pub fn new(findings: usize, votes: NonZeroU32) -> Self {
        Self { ballots: Ballots::default(), unusable: Vec::new(), findings, votes }
    }

    pub fn settled(&self) -> Vec<(Place, Vote)> {
        self.ballots.settled(self.votes.get() as usize).collect()
    }

    pub fn rulings(graded: &GradedRun, votes: Vec<(Place, Vote)>, author: &Author) -> Vec<Ruling> {
        let ruling = |(place, vote): (Place, Vote)| {
            place.of(graded).ruling(Some(vote.ruling), &vote.quote, &vote.reason, author)
        };
        votes.into_iter().map(ruling).collect()
    }

    pub fn warning(&self, whereabouts: &str) -> Option<Record> {
        let unusable = count(self.unusable.len(), "reply");
        (!self.unusable.is_empty())
            .then(|| Record::Warned(format!("{unusable} of a judge could not be used{whereabouts}")))
    }

    pub fn lines(&self, rulings: &[Ruling]) -> Vec<String> {
        let ruled = |wanted: &[Decision]| {
            rulings.iter().filter(|ruling| wanted.iter().any(|&one| ruling.decision == Some(one))).count()
        };
        let mut lines = first_lines(self.unusable.iter().map(|line| format!("unusable reply: {line}")));
        lines.push(format!(
            "The judge got {}: {} ruled for the answer, {} against, {} unsure, {} split, {} left as they were; {} unusable. Its rulings are model-labelled.",
            count(self.findings, "finding"),
            ruled(&[Decision::Met, Decision::Cleared]),
            ruled(&[Decision::Unmet, Decision::Violation]),
            ruled(&[Decision::Unsure]),
            ruled(&[Decision::Split]),
            self.findings - rulings.len(),
            count(self.unusable.len(), "reply"),
        ));
        let tokens = self.ballots.tokens;
        lines.extend(
            tokens.map(|tokens| format!("It took {} tokens in and {} out.", tokens.all_input(), tokens.output)),
        );
        lines
    }

    /// Adds which cases pass only by the judge.
    pub fn with_outcome(mut ended: Ended) -> Ended {
        let cases = ended.report.iter().flat_map(|report| report.graded.cases());
        let lenient: Vec<String> = cases.filter(|case| case.passes_by_judge()).map(|case| case.label()).collect();
        if !lenient.is_empty() {
            let named = listed(lenient.into_iter());
            ended.summary.lines.push(format!(
                "These pass only by a judge, and judges are lenient; `viva review` goes through them: {named}"
            ));
        }
        ended
    }
}
