//! Which sample of which case sits at each position of a run.

use std::ops::Range;
use std::sync::Arc;

use super::{Case, Paper, Plan, Seat, ToolOffer, Toolbox};

/// Seats are known by their position, which is the order of asking.
#[derive(Debug, Clone)]
pub struct Seating {
    paper: Arc<Paper>,
    /// The positions in the paper of the cases that the run asks.
    cases: Range<usize>,
    samples: u32,
    served: Vec<ToolOffer>,
}

impl Seating {
    pub fn new(paper: Arc<Paper>, plan: &Plan) -> Self {
        let mut covered = (0..paper.cases.len()).filter(|&case| plan.covers(case, paper.cases.len()));
        let cases = covered.next().map_or(0..0, |first| first..first + 1 + covered.count());
        Self { paper, cases, samples: plan.samples.get(), served: plan.served_tools.clone() }
    }

    /// The position of each case's first sample.
    pub fn first_samples(&self) -> impl ExactSizeIterator<Item = usize> + use<> {
        (0..self.total()).step_by(self.samples as usize)
    }

    pub fn seat(&self, position: usize) -> Seat {
        Seat { case_id: self.case(position).id.clone(), sample: (position % self.samples as usize) as u32 }
    }

    /// The position in the paper of a seat's case.
    pub fn case_number(&self, position: usize) -> usize {
        self.cases.start + position / self.samples as usize
    }

    pub fn case(&self, position: usize) -> &Case {
        &self.paper.cases[self.case_number(position)]
    }

    pub fn tools(&self, position: usize) -> Toolbox<'_> {
        Toolbox { paper: &self.paper, case: self.case(position), served: &self.served }
    }

    pub fn samples(&self) -> u32 {
        self.samples
    }

    pub fn total(&self) -> usize {
        self.cases.len() * self.samples as usize
    }

    pub fn paper(&self) -> &Arc<Paper> {
        &self.paper
    }
}
