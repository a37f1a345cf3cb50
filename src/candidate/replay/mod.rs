//! A transcript as a candidate.

mod join;
mod order;
mod transcript;

use std::collections::{HashMap, VecDeque};

use futures_util::future::LocalBoxFuture;

use crate::exam::{
    Ask, Candidate, CaseFinder, Channel, Event, Handling, Ledger, NEVER_POOLED, Next, Record, Reply, Seat, Session,
    SkillMode,
};
use crate::support::{Flaw, InputError, Spool, wording};
pub use transcript::{Joined, Recorded, Slot, Transcript};

/// Answers that share one sync.
const WINDOW: usize = 256;

#[derive(Debug)]
pub struct Replay {
    answers: HashMap<Slot, Joined>,
    spool: Spool,
    presses: join::Presses,
    events: VecDeque<Event>,
    warnings: Vec<String>,
    unstable: Vec<String>,
    model: Option<String>,
    sha256: String,
}

impl Replay {
    /// Joins every entry to its question, before anything is asked. What is ambiguous is refused.
    pub fn new(transcript: Transcript, ledger: &Ledger) -> Result<Self, InputError> {
        let Transcript {
            path,
            model,
            skill_modes,
            named,
            anonymous,
            misplaced,
            warnings: stated,
            unstable,
            sha256,
            spool,
        } = transcript;
        let wanted = ledger.paper().skill_mode;
        if wanted != SkillMode::Inline && skill_modes.iter().any(|mode| *mode != wanted) {
            let problem = "holds answers that were not given in this --skill-mode, or whose calls were not seen, \
                           so a check on opening the skill could not fail";
            return Err(Flaw::new(problem, "replay it without --skill-mode, or ask the candidate anew").in_file(path));
        }
        if let Some((earlier, model)) =
            ledger.replayed().zip(model.as_deref()).filter(|(earlier, model)| earlier != model)
        {
            let problem = format!("holds answers of {model}, and the run has those of {earlier}; {NEVER_POOLED}");
            return Err(Flaw::new(problem, "replay it into a run of its own").in_file(path));
        }
        let mut presses = join::Presses::new();
        let (mut answers, mut warnings) =
            join::join((named, &spool), ledger, &mut presses).map_err(|flaw| flaw.in_file(&path))?;
        warnings.extend(wording::first_lines(stated.into_iter()));
        warnings.extend(order::pair((anonymous, &spool), ledger, &mut answers).map_err(|flaw| flaw.in_file(&path))?);
        warnings.extend((!misplaced.is_empty()).then(|| {
            let lines = wording::listed(misplaced.iter().map(ToString::to_string));
            format!("a reply's tag must begin its line, so these lines of the transcript were ignored: {lines}")
        }));
        let finder = CaseFinder::new(ledger.paper());
        let unstable = unstable.iter().filter_map(|name| finder.suite(name));
        let unstable = unstable.map(|suite| ledger.paper().suites[suite].name.clone()).collect();
        Ok(Self { answers, spool, presses, events: VecDeque::new(), warnings, unstable, model, sha256 })
    }
}

impl Candidate for Replay {
    fn opening(&mut self) -> Vec<Record> {
        let session = Session::over(Channel::Replay).identified_by(&self.sha256);
        let opened = Record::Opened(Session { replayed: self.model.take(), ..session });
        let unstable = self.unstable.drain(..).map(Record::InputsChanged);
        self.warnings.drain(..).map(Record::Warned).chain(unstable).chain([opened]).collect()
    }

    fn handling(&self) -> Handling {
        Handling::holding(WINDOW)
    }

    fn ask(&mut self, ask: Ask) {
        self.events.push_back(
            match self.answers.remove(&(ask.asking.seat, ask.asking.turn, ask.asking.step, ask.asking.subagent)) {
                Some(Joined { entry, by_order }) => {
                    Event::Reply(Reply { by_order, ..Reply::to(ask.id, self.spool.get::<Recorded>(entry).outcome) })
                }
                None => Event::Withdrawn(ask.id),
            },
        );
    }

    fn recorded_user(&self, seat: &Seat, answers: u32) -> Option<Next> {
        self.presses.get(&(seat.clone(), answers)).cloned()
    }

    fn next_event(&mut self) -> LocalBoxFuture<'_, Event> {
        Box::pin(async {
            // Signals and heartbeats get their turn only when this task yields.
            tokio::task::consume_budget().await;
            match self.events.pop_front() {
                Some(event) => event,
                None => std::future::pending().await,
            }
        })
    }
}
