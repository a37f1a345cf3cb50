//! Where one seat stands.

use super::{Actor, Asking, Course, Next, Outcome, Reason, Settled, Step, StepList, Subagent, Substep, Toolbox};
use crate::support::digest;

/// As much of a reply's hash as tells it from any other. A run holds one for each reply.
type ReplyHash = [u8; 16];

#[derive(Debug)]
pub struct Conversation {
    pub first_question: usize,
    pub attempt: u32,
    /// How many turns are answered.
    pub turn: u32,
    /// The replies that took it further, in order.
    kept: Vec<Kept>,
    pub steps: StepList,
    /// The one that has its open call.
    pub subagent: Option<Box<Subagent>>,
    /// What the requests of this attempt at the turn have taken.
    pub spent_ms: u64,
    pub state: Stage,
    /// A server has its open call.
    pub is_calling: bool,
}

/// A turn, a step in it, and a subagent's reply on the way to that step.
pub type Place = (u32, u32, Option<Substep>);

#[derive(Debug)]
struct Kept {
    place: Place,
    attempt: u32,
    hash: ReplyHash,
}

impl Conversation {
    pub fn new(first_question: usize, state: Stage) -> Self {
        let (kept, steps) = Default::default();
        Self { first_question, attempt: 0, turn: 0, kept, steps, subagent: None, spent_ms: 0, state, is_calling: false }
    }

    pub fn place(&self) -> Place {
        (self.turn, self.steps.step, self.subagent.as_ref().map(|subagent| subagent.place()))
    }

    pub fn next_actor(&self) -> Actor {
        self.subagent.as_ref().map_or_else(|| self.steps.next_actor(), |subagent| subagent.next_actor())
    }

    /// The next step, if the paper gives it.
    pub fn scripted(&self, tools: Toolbox<'_>) -> Option<Step> {
        self.subagent
            .as_ref()
            .map_or_else(|| self.steps.scripted(tools, self.turn), |subagent| subagent.scripted(tools))
    }

    /// Adds a step to the subagent that is at work, or else to the candidate's own.
    pub fn push(&mut self, step: Step, tools: Toolbox<'_>) {
        match self.subagent.as_mut().filter(|subagent| !subagent.has_ended()) {
            Some(subagent) => subagent.steps.push(step),
            None => {
                self.steps.push(step);
                self.subagent = Subagent::started_by(&self.steps, tools).map(Box::new);
            }
        }
    }

    pub fn press(&mut self, next: &Next, tools: Toolbox<'_>) {
        match next {
            Next::Message(text) => self.push(Step::User(text.clone()), tools),
            Next::End(_) => (self.state, self.steps) = (Stage::Answered, StepList::default()),
            Next::Fault(_) => self.state = Stage::Unmeasured(Unfinished::GivenUp),
        }
    }

    pub fn has_looped(&self) -> bool {
        self.kept.len() > self.turn as usize
    }

    fn kept_at(&self, place: Place) -> Option<&Kept> {
        let in_time = |(turn, step, subagent): Place| (turn, step, subagent.is_none(), subagent);
        self.kept.binary_search_by_key(&in_time(place), |kept| in_time(kept.place)).ok().map(|found| &self.kept[found])
    }

    /// Takes the reply that is due.
    pub fn settle(&mut self, Settled { asking, outcome, sha256, cost, .. }: &Settled, tools: Toolbox<'_>) {
        let took_ms = cost.as_ref().map_or(0, |cost| cost.earlier_ms.saturating_add(cost.latency_ms.unwrap_or(0)));
        self.spent_ms = self.spent_ms.saturating_add(took_ms);
        let place = self.place();
        let goes_on = match &mut self.subagent {
            Some(subagent) => subagent.settle(outcome, tools),
            None => self.take_own(outcome, tools),
        };
        if goes_on {
            self.kept.reserve_exact(1);
            self.kept.push(Kept { place, attempt: asking.attempt, hash: digest::short(sha256) });
        }
        self.state = match outcome {
            _ if self.turn as usize == tools.case.most_turns() => Stage::Answered,
            _ if goes_on => OPEN,
            Outcome::Timeout { .. } | Outcome::Overdue { .. } | Outcome::BotDied { .. } => {
                Stage::Unmeasured(Unfinished::GivenUp)
            }
            Outcome::Malformed { .. } => Stage::Unmeasured(Unfinished::Unreadable),
            _ => Stage::Unmeasured(Unfinished::Replied(digest::short(sha256))),
        };
    }

    /// Takes a reply of the candidate itself, and says whether that took it further.
    fn take_own(&mut self, outcome: &Outcome, tools: Toolbox<'_>) -> bool {
        let Outcome::Answered(answer) = outcome else { return false };
        match tools.course(outcome, self.steps.step) {
            Course::Calls => self.steps.step += 1,
            Course::Answers => (self.turn, self.steps.step, self.spent_ms) = (self.turn + 1, 0, 0),
            Course::OutOfSteps | Course::Ungradable => return false,
        }
        if self.turn as usize == tools.case.most_turns() {
            self.steps = StepList::default();
        } else {
            self.push(Step::Candidate(answer.clone()), tools);
        }
        true
    }

    pub fn standing(&self, asking: &Asking, sha256: &str) -> Standing {
        let repeat_of = |kept: &ReplyHash| {
            if *kept == digest::short(sha256) { Standing::Duplicate } else { Standing::Ignored(Reason::Repeated) }
        };
        let place = (asking.turn, asking.step, asking.subagent);
        let past = self.kept_at(place);
        let attempt = past.map_or(self.attempt, |kept| kept.attempt);
        if (past.is_none() && place != self.place()) || asking.attempt > attempt {
            return Standing::Ignored(Reason::Unknown);
        }
        match (past, &self.state) {
            _ if asking.attempt < attempt => Standing::Ignored(Reason::Late),
            (Some(Kept { hash: kept, .. }), _) | (None, Stage::Unmeasured(Unfinished::Replied(kept))) => {
                repeat_of(kept)
            }
            (None, Stage::Open { .. } | Stage::Unmeasured(Unfinished::Unreadable)) => Standing::Due,
            (None, Stage::Unmeasured(Unfinished::GivenUp)) => Standing::Ignored(Reason::Late),
            (None, Stage::Answered | Stage::Skipped) => Standing::Ignored(Reason::Unknown),
        }
    }

    pub fn has_reply(&self, place: Place, sha256: &str) -> Option<bool> {
        match (self.kept_at(place), &self.state) {
            (Some(kept), _) => Some(kept.hash == digest::short(sha256)),
            (None, Stage::Unmeasured(Unfinished::Replied(kept))) if place == self.place() => {
                Some(*kept == digest::short(sha256))
            }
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
    Replied(ReplyHash),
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
