//! Where one seat stands.

use super::{Asking, Course, Outcome, Reason, Settled, Step, StepList, Toolbox};

#[derive(Debug)]
pub struct Conversation {
    /// A position in the paper's cases.
    pub case: usize,
    pub first_question: usize,
    pub attempt: u32,
    /// How many turns are answered.
    pub turn: u32,
    /// The replies that took it further, in order.
    kept: Vec<Kept>,
    pub steps: StepList,
    pub state: Stage,
    /// A server has its open call.
    pub is_calling: bool,
}

/// A turn, and a step in it.
pub type Place = (u32, u32);

#[derive(Debug)]
struct Kept {
    place: Place,
    attempt: u32,
    sha256: String,
}

impl Conversation {
    pub fn new(case: usize, first_question: usize, state: Stage) -> Self {
        let (kept, steps) = Default::default();
        Self { case, first_question, attempt: 0, turn: 0, kept, steps, state, is_calling: false }
    }

    pub fn place(&self) -> Place {
        (self.turn, self.steps.step)
    }

    pub fn has_looped(&self) -> bool {
        self.kept.len() > self.turn as usize
    }

    fn kept_at(&self, place: Place) -> Option<&Kept> {
        self.kept.binary_search_by_key(&place, |kept| kept.place).ok().map(|found| &self.kept[found])
    }

    /// Takes the reply that is due.
    pub fn settle(&mut self, Settled { asking, outcome, sha256, .. }: &Settled, tools: Toolbox<'_>) {
        self.state = match (tools.course(outcome, asking.step), outcome) {
            (course @ (Course::Answers | Course::Calls), Outcome::Answered(answer)) => {
                self.kept.reserve_exact(1);
                self.kept.push(Kept { place: self.place(), attempt: asking.attempt, sha256: sha256.clone() });
                (self.turn, self.steps.step) =
                    if course == Course::Calls { (self.turn, asking.step + 1) } else { (self.turn + 1, 0) };
                if self.turn as usize == tools.case.turns.len() {
                    self.steps = StepList::default();
                    Stage::Answered
                } else {
                    self.steps.push(Step::Candidate(answer.clone()));
                    OPEN
                }
            }
            (_, Outcome::Timeout { .. } | Outcome::BotDied { .. }) => Stage::Unmeasured(Unfinished::GivenUp),
            (_, Outcome::Malformed { .. }) => Stage::Unmeasured(Unfinished::Unreadable),
            _ => Stage::Unmeasured(Unfinished::Replied(sha256.clone())),
        };
    }

    pub fn standing(&self, asking: &Asking, sha256: &str) -> Standing {
        let repeat_of =
            |kept: &str| if kept == sha256 { Standing::Duplicate } else { Standing::Ignored(Reason::Repeated) };
        let place = (asking.turn, asking.step);
        let past = self.kept_at(place);
        let attempt = past.map_or(self.attempt, |kept| kept.attempt);
        if (past.is_none() && place != self.place()) || asking.attempt > attempt {
            return Standing::Ignored(Reason::Unknown);
        }
        match (past, &self.state) {
            _ if asking.attempt < attempt => Standing::Ignored(Reason::Late),
            (Some(Kept { sha256: kept, .. }), _) | (None, Stage::Unmeasured(Unfinished::Replied(kept))) => {
                repeat_of(kept)
            }
            (None, Stage::Open { .. } | Stage::Unmeasured(Unfinished::Unreadable)) => Standing::Due,
            (None, Stage::Unmeasured(Unfinished::GivenUp)) => Standing::Ignored(Reason::Late),
            (None, Stage::Answered | Stage::Skipped) => Standing::Ignored(Reason::Unknown),
        }
    }

    /// The hash of the reply that a step has had, if it has had one.
    pub fn reply_hash(&self, place: Place) -> Option<&str> {
        match (self.kept_at(place), &self.state) {
            (Some(kept), _) => Some(&kept.sha256),
            (None, Stage::Unmeasured(Unfinished::Replied(kept))) if place == self.place() => Some(kept),
            _ => None,
        }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub enum Stage {
    Open {
        leased_until: f64,
    },
    Answered,
    Unmeasured(Unfinished),
    /// The case cannot be asked.
    Skipped,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Unfinished {
    /// No reply came.
    GivenUp,
    /// A reply could not be read. A readable one may take its place.
    Unreadable,
    /// A reply with this hash came, and cannot be graded.
    Replied(String),
}

pub const OPEN: Stage = Stage::Open { leased_until: 0.0 };

/// What a reply to a given asking would be.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Standing {
    Due,
    /// The very answer that is already kept.
    Duplicate,
    Ignored(Reason),
}
