//! A run that is held for one step.

use super::ClaimArgs;
use super::line::{Step, StepLine};
use crate::Error;
use crate::candidate::BotPace;
use crate::cli::print::Spelled;
use crate::exam::{Channel, Lease, Ledger, Record, Session};
use crate::journal::{Hold, Journal, RunFolder};

/// A waiting worker is told to look again at least this often: a lease may end in an answer.
const LONGEST_WAIT_S: f64 = 5.0;

pub struct Desk<'a> {
    folder: &'a RunFolder,
    journal: Journal,
    pub ledger: Ledger,
    unsaved: Vec<Record>,
}

impl<'a> Desk<'a> {
    pub fn open(folder: &'a RunFolder) -> Result<Self, Error> {
        folder.plan().instrument.admit_bot().map_err(|problem| Error::usage(problem, "go on with `viva resume`"))?;
        let (journal, ledger) = folder.hold(Hold::Step)?;
        let mut desk = Self { folder, journal, ledger, unsaved: Vec::new() };
        let session = Session::over(Channel::Sequential);
        if desk.ledger.last_session() != Some(&session) && !desk.ledger.is_complete() {
            desk.add(Record::Opened(session));
        }
        Ok(desk)
    }

    /// One that does not fit is dropped, so the journal always opens.
    pub fn add(&mut self, record: Record) {
        if self.ledger.apply(&record).is_ok() {
            self.unsaved.push(record);
        }
    }

    pub fn save(&mut self) -> Result<(), Error> {
        Ok(self.journal.append(std::mem::take(&mut self.unsaved))?)
    }

    /// Saves all that was added, and only then makes the line that acknowledges it.
    pub fn hand_out(mut self, claim: &ClaimArgs) -> Result<StepLine, Error> {
        let (now, run_dir) = (crate::clock::now(), self.folder.path());
        let free = self.ledger.open_seats().find(|(_, leased_until)| *leased_until <= now);
        let (step, next_command) = match free {
            Some((position, _)) => {
                let mut ask = self.ledger.ask(position, BotPace::default().timeout_s);
                ask.timeout_s = claim.lease.unwrap_or(ask.timeout_s);
                if claim.claim {
                    self.add(Record::Leased(Lease { seat: ask.asking.seat.clone(), until: now + ask.timeout_s }));
                }
                let answer = claim.spell(Spelled::on("answer", run_dir).option("id", Some(&ask.id)));
                (Step::Question(Box::new(ask.into())), answer)
            }
            None if self.ledger.is_complete() => (Step::AllDone, Spelled::on("finish", run_dir)),
            None => {
                let wait = self.ledger.open_seats().map(|(_, until)| until - now).fold(LONGEST_WAIT_S, f64::min);
                (Step::Wait { retry_after_s: (wait * 10.0).ceil() / 10.0 }, claim.spell(Spelled::on("next", run_dir)))
            }
        };
        self.save()?;
        Ok(StepLine::new(step, self.folder, &self.ledger, next_command))
    }
}
