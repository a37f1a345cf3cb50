//! A transcript as a candidate.

mod join;
mod order;
mod transcript;

use std::collections::{HashMap, VecDeque};

use transcript::Recorded;
pub use transcript::Transcript;

use super::{Candidate, Event};
use crate::exam::{Ask, Channel, Ledger, Manner, NEVER_POOLED, Outcome, Record, Reply, Seat, Session};
use crate::input::{Flaw, InputError};

/// Answers that share one sync.
const WINDOW: usize = 256;

/// A seat and a turn.
type Slot = (Seat, u32);

#[derive(Debug)]
struct Joined {
    outcome: Outcome,
    by_order: bool,
}

#[derive(Debug)]
pub struct Replay {
    answers: HashMap<Slot, Joined>,
    events: VecDeque<Event>,
    warnings: Vec<String>,
    model: Option<String>,
    sha256: String,
}

impl Replay {
    /// Joins every entry to its question, before anything is asked. What is ambiguous is refused.
    pub fn new(transcript: Transcript, ledger: &Ledger) -> Result<Self, InputError> {
        let Transcript { path, model, named, anonymous, misplaced, sha256 } = transcript;
        if let Some((earlier, model)) =
            ledger.replayed().zip(model.as_deref()).filter(|(earlier, model)| earlier != model)
        {
            let problem = format!("holds answers of {model}, and the run has those of {earlier}; {NEVER_POOLED}");
            return Err(Flaw::new(problem, "replay it into a run of its own").in_file(path));
        }
        let (mut answers, mut warnings) = join::join(named, ledger).map_err(|flaw| flaw.in_file(&path))?;
        warnings.extend(order::pair(anonymous, ledger, &mut answers).map_err(|flaw| flaw.in_file(&path))?);
        warnings.extend((!misplaced.is_empty()).then(|| {
            let lines = crate::wording::listed(misplaced.iter().map(ToString::to_string));
            format!("a reply's tag must begin its line, so these lines of the transcript were ignored: {lines}")
        }));
        Ok(Self { answers, events: VecDeque::new(), warnings, model, sha256 })
    }

    /// Records of what the transcript holds that matched no case.
    pub fn warnings(&self) -> Vec<Record> {
        self.warnings.iter().cloned().map(Record::Warned).collect()
    }
}

impl Candidate for Replay {
    fn session(&self) -> Session {
        Session { replayed: self.model.clone(), ..Session::over(Channel::Replay).identified_by(&self.sha256) }
    }

    fn manner(&self) -> Manner {
        Manner::holding(WINDOW)
    }

    fn ask(&mut self, ask: Ask) {
        self.events.push_back(match self.answers.remove(&(ask.asking.seat, ask.asking.turn)) {
            Some(Joined { outcome, by_order }) => Event::Reply(Reply { by_order, ..Reply::to(ask.id, outcome) }),
            None => Event::Withdrawn(ask.id),
        });
    }

    async fn next_event(&mut self) -> Event {
        // Signals and heartbeats get their turn only when this task yields.
        tokio::task::consume_budget().await;
        match self.events.pop_front() {
            Some(event) => event,
            None => std::future::pending().await,
        }
    }
}
