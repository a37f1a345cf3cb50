//! A run as one sequential step holds it: by its index, only the few cases that the step can touch.

use std::collections::BTreeMap;
use std::fs::File;
use std::ops::Range;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::value::RawValue;

use super::folder::PAPER;
use super::index::{CaseRow, Head, INDEX, Index};
use super::journal::{self, End, Line};
use super::{Hold, Journal, Lock, RunFolder, StoreError, write_atomically};
use crate::exam::{Ask, Channel, Ledger, Paper, Plan, Record, Session};
use crate::support::{clock, digest, json, limits, os};

/// The right to take one step.
#[derive(Debug)]
pub struct Step<'a> {
    folder: &'a RunFolder<()>,
    pub journal: Journal,
    /// `None` where the step has the whole run.
    part: Option<Part>,
}

#[derive(Debug)]
struct Part {
    index: Index,
    chosen: BTreeMap<u64, CaseRow>,
    /// How many of their seats were completed before the step.
    completed: usize,
}

impl RunFolder<()> {
    /// Takes the run for a step. The ledger has at least the cases with one of `names` as their id or stem, and the
    /// one that is next at the time which it returns. `admit` sees the whole run whenever that is read, and so before there is an index.
    pub fn step<E: From<StoreError>>(
        &self,
        names: &[&str],
        admit: impl FnOnce(&RunFolder) -> Result<(), E>,
    ) -> Result<(Step<'_>, Ledger, f64), E> {
        let indexed = self.path().join(INDEX).exists().then(|| Lock::take(self.path(), Hold::Step)).transpose()?;
        let now = clock::now();
        if let Some(lock) = indexed
            && let Some((part, ledger)) = self.part(names, now)
        {
            let journal = Journal::at(self.journal_path()?, end(&part.index.head), lock)?;
            return Ok((Step { folder: self, journal, part: Some(part) }, ledger, now));
        }
        let whole = self.with_paper()?;
        admit(&whole)?;
        let (journal, ledger) = whole.hold(Hold::Step)?;
        Ok((Step { folder: self, journal, part: None }, ledger, clock::now()))
    }

    /// `None` if there is anything to doubt.
    fn part(&self, names: &[&str], now: f64) -> Option<(Part, Ledger)> {
        let mut index = Index::open(os::open_to_change(&self.path().join(INDEX)).ok()?, self.stamp()?)?;
        let chosen = index.choose(names, now)?;
        let paper = Arc::new(self.paper_of(&index.head, &chosen)?);
        let mut ledger = Ledger::new(paper, &Plan { shard: None, ..self.plan().clone() });
        if index.head.is_in_steps == 1 {
            ledger.apply(&Record::Opened(Session::over(Channel::Sequential))).ok()?;
        }
        let path = self.journal_path().ok()?;
        let file = File::open(&path).ok()?;
        for case in chosen.values() {
            for line in index.lines_of(case)? {
                ledger.apply(&journal::entry_at(&file, &path, line).ok()?.event).ok()?;
            }
        }
        Some((Part { index, chosen, completed: ledger.completed() }, ledger))
    }

    /// The paper without its other cases.
    fn paper_of(&self, head: &Head, chosen: &BTreeMap<u64, CaseRow>) -> Option<Paper> {
        let file = os::open_in_place(&self.path().join(PAPER)).ok()?;
        let size = file.metadata().ok()?.len().min(limits::TRANSCRIPT as u64);
        let read = |start: u64, end: u64| os::read_at(&file, start, end.min(size).checked_sub(start)? as usize).ok();
        let case = |row: &CaseRow| {
            read(row.start, row.start.checked_add(row.length)?)
                .filter(|json| row.crc == u64::from(crc32fast::hash(json)))
        };
        let cases = chosen.values().map(case).collect::<Option<Vec<_>>>()?.join(&b',');
        let paper: Paper =
            json::parse_stored(&[read(0, head.cases_start)?, cases, read(head.cases_end, size)?].concat()).ok()?;
        (paper.is_sound() && paper.cases.len() == chosen.len()).then_some(paper)
    }

    fn stamp(&self) -> Option<u64> {
        let files = [self.path().join(PAPER), self.journal_path().ok()?].map(|path| os::stamp(&path).ok());
        Some(digest::as_number(json::compact(&(env!("CARGO_PKG_VERSION"), self.id(), files[0]?, files[1]?))))
    }
}

fn end(head: &Head) -> End {
    End::after(head.journal_length, head.journal_crc as u32)
}

impl Step<'_> {
    /// How many seats of the whole run are completed, and how many it has.
    pub fn progress(&self, ledger: &Ledger) -> (usize, usize) {
        let Some(Part { index: Index { head, .. }, completed, .. }) = &self.part else { return ledger.progress() };
        let others = (head.seats_completed as usize).saturating_sub(*completed);
        (others + ledger.completed(), self.folder.plan().seats(head.cases as usize))
    }

    /// Gives a question its number in the whole run.
    pub fn renumber(&self, ledger: &Ledger, ask: &mut Ask) {
        let Some(Part { index, chosen, .. }) = &self.part else { return };
        let own = ledger.first_question(ask.case * ledger.samples() as usize);
        ask.number = ask.number - own + chosen.values().nth(ask.case).map_or(0, |row| row.first_question as usize);
        ask.total = index.head.questions as usize;
    }

    /// Brings the index up to date. If that fails, the next step reads the whole run.
    pub fn end(self, ledger: &Ledger) -> Option<()> {
        let (seats_completed, stamp) = (self.progress(ledger).0 as u64, self.folder.stamp()?);
        let known = self.part.as_ref().map(|part| part.index.head);
        if known.is_some_and(|head| head.stamp == stamp) {
            return Some(());
        }
        let (mut lines, from) = (Vec::new(), known.as_ref().map(end).unwrap_or_default());
        let mut note = |record: &Record, line: Line| {
            let position = record.seat().and_then(|seat| ledger.position(seat));
            lines.extend(position.map(|position| (position / ledger.samples() as usize, line)));
        };
        let (journal_length, crc) = self.journal.read_on(self.folder.id(), from, &mut note).ok()?;
        let is_in_steps = u64::from(ledger.last_session() == Some(&Session::over(Channel::Sequential)));
        let head = known.unwrap_or(Head { questions: ledger.questions() as u64, ..Head::default() });
        let head = Head { stamp, journal_length, journal_crc: crc.into(), seats_completed, is_in_steps, ..head };
        if let Some(Part { mut index, chosen, .. }) = self.part {
            index.head = head;
            return index.update(chosen, ledger, &lines).ok();
        }
        let paper = self.folder.paper_bytes().ok()?;
        let spans = spans_of_cases(&paper)?;
        let head = Head { cases_start: spans.first()?.start as u64, cases_end: spans.last()?.end as u64, ..head };
        let write = |out: &mut dyn std::io::Write| Index::write(out, head, ledger, (&paper, &spans), &lines);
        write_atomically(&self.folder.path().join(INDEX), write).ok()
    }
}

fn spans_of_cases(paper: &[u8]) -> Option<Vec<Range<usize>>> {
    #[derive(Deserialize)]
    struct Cases<'a> {
        #[serde(borrow)]
        cases: Vec<&'a RawValue>,
    }
    let span = |case: &RawValue| {
        let start = case.get().as_ptr().addr() - paper.as_ptr().addr();
        start..start + case.get().len()
    };
    Some(serde_json::from_slice::<Cases<'_>>(paper).ok()?.cases.into_iter().map(span).collect())
}
