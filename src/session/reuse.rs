//! `viva run --reuse`: taking from an earlier run the answers to what has not changed.

use std::collections::{HashMap, VecDeque};

use super::{Access, Exam, Options, RULINGS, Run};
use crate::exam::{
    Authority, Case, Entry, Ledger, Paper, Plan, Record, Reuse, Ruling, Rulings, Seat, Session, Settled,
};
use crate::support::{Error, count, digest, listed};

/// Each case by a hash of all that the candidate is given with it. Its place and its checks are no part of that.
fn as_asked(paper: &Paper) -> Vec<String> {
    let of_suite = |suite: usize| {
        let own = &paper.suites[suite];
        let root =
            own.teaching().map(|teaching| (&teaching.folder, &paper.roots[teaching.root], teaching.has_subagents));
        let skills = Vec::from_iter(paper.skills_of(suite));
        digest::of_json(&(&own.name, paper.prompt_of(suite), skills, root, paper.skill_mode, paper.workspace))
    };
    let suites = Vec::from_iter((0..paper.suites.len()).map(of_suite));
    let of_case = |case: &Case| {
        digest::of_json(&(
            &suites[case.suite],
            Case { id: String::new(), suite: 0, index: 0, timeout_s: None, ..case.clone() },
        ))
    };
    paper.cases.iter().map(of_case).collect()
}

/// The seat that a record is a step of.
fn seat_of(record: &mut Record) -> Option<&mut Seat> {
    match record {
        Record::Settled(settled) => Some(&mut settled.asking.seat),
        Record::Stepped { seat, .. }
        | Record::Called(seat)
        | Record::CallFailed { seat, .. }
        | Record::Reopened(seat) => Some(seat),
        _ => None,
    }
}

/// A new run, as far as it is known before its folder is made.
struct Successor<'a> {
    plan: &'a Plan,
    ledger: Ledger,
    /// A hash of its candidate's command or address.
    identity: String,
    access: &'a Access,
}

impl Exam {
    /// The records with which its run begins, from the runs that it reuses.
    pub(crate) fn reused(&mut self, options: &Options) -> Result<Vec<Record>, Error> {
        if self.earlier.is_empty() {
            return Ok(Vec::new());
        }
        let unknown = || {
            Error::usage(
                "--reuse cannot tell whether the pipe or a transcript is the same candidate",
                "drop it, or name the candidate, as with --bot",
            )
        };
        let identity = self.try_out(options)?.ok_or_else(unknown)?;
        let mut new = Successor { plan: &self.draft.plan, ledger: self.blank_ledger(), identity, access: &self.access };
        let (before, mut records) = (new.ledger.completed(), Vec::new());
        for earlier in &self.earlier {
            records.extend(earlier.answers_for(&mut new)?);
        }
        let examined =
            indexmap::IndexSet::<_>::from_iter(self.earlier.iter().map(|run| run.folder.plan().instrument.to_string()));
        options.listeners.note(&match (new.ledger.completed() - before, new.plan.instrument.to_string()) {
            (0, now) if !examined.contains(&now) => {
                format!("Nothing is reused: this run examines {now}, and that one {}.", listed(examined.into_iter()))
            }
            (0, _) => {
                "Nothing is reused: the questions, the persona, the tools, or the server or command differ.".to_owned()
            }
            (reused, _) => format!("Reusing the answers to {reused} of {}.", count(new.ledger.total(), "case")),
        });
        let unseen = "answers were reused, and viva cannot tell whether the values of --header were the same for them";
        records.extend(
            (!records.is_empty() && !options.candidate.api.header.is_empty())
                .then(|| Record::Warned(unseen.to_owned())),
        );
        Ok(records)
    }
}

impl Run {
    /// The records that give a new run those of this one's answers that it would ask for again.
    fn answers_for(&self, new: &mut Successor<'_>) -> Result<Vec<Record>, Error> {
        let old = self.folder.plan();
        if old.instrument.to_string() != new.plan.instrument.to_string() || old.served_tools != new.plan.served_tools {
            return Ok(Vec::new());
        }
        let (records, mut ledger) =
            self.folder.fold(|_| Vec::new(), |records, _, Entry { event, .. }| records.push(without_cost(event)))?;
        ledger.reopen_unmeasured();
        let mut seats = successors(&ledger, &new.ledger);
        let mut is_same = false;
        let mut kept = Vec::new();
        for mut record in records {
            if let Record::Opened(session) = &record {
                is_same = session.identity.as_ref() == Some(&new.identity) && session.replayed.is_none();
            }
            // An answer that another command or server gave says nothing of this one.
            match &record {
                Record::Settled(settled) if !is_same => drop(seats.remove(&settled.asking.seat)),
                Record::Opened(_) if is_same => kept.push(record),
                Record::Ruled(_) => kept.push(record),
                _ => kept.extend(seat_of(&mut record).is_some().then_some(record)),
            }
        }
        if seats.is_empty() {
            return Ok(Vec::new());
        }
        let mut kept = kept
            .into_iter()
            .map(|record| match record {
                Record::Ruled(rulings) => self.carried(rulings, &seats, new.access),
                mut other => Ok(seat_of(&mut other).is_none_or(|seat| move_seat(seat, &seats)).then_some(other)),
            })
            .filter_map(Result::transpose)
            .collect::<Result<Vec<_>, _>>()?;
        kept.retain(|record| new.ledger.apply(record).is_ok());
        let mut seats = Vec::from_iter(seats.into_values());
        seats.sort();
        kept.push(Record::Reused(Reuse { from: self.name(), seats }));
        Ok(kept)
    }

    /// People's rulings, for their seats in the new run. A judge is asked anew, if at all.
    fn carried(&self, rulings: Rulings, seats: &HashMap<Seat, Seat>, to: &Access) -> Result<Option<Record>, Error> {
        let lost = || {
            let problem =
                format!("{} has rulings that this run cannot take with the answers", self.short_path().display());
            Error::usage(problem, "give a sealed run's passphrase; for an open run's rulings, drop --reuse")
        };
        let is_sealed = matches!(rulings, Rulings::Sealed(_));
        let revealed = |hidden: &str, access: &Access| match access {
            Access::Unsealed(_, cipher) => cipher.reveal(hidden, RULINGS).ok(),
            _ => None,
        };
        let mut rulings: Vec<Ruling> = match rulings {
            Rulings::Open(open) => open,
            Rulings::Sealed(hidden) => {
                revealed(&hidden, &self.access).or_else(|| revealed(&hidden, to)).ok_or_else(lost)?
            }
        };
        rulings.retain_mut(|Ruling { authority, seat, .. }| *authority == Authority::Person && move_seat(seat, seats));
        let is_adverse = |ruling: &Ruling| ruling.decision.is_some_and(|decision| !decision.favours_the_answer());
        Ok(match to {
            _ if rulings.is_empty() => None,
            Access::Open(_) => Some(Rulings::Open(rulings)),
            Access::Unsealed(_, cipher) if is_sealed => Some(Rulings::Sealed(cipher.hide(&rulings, RULINGS)?)),
            // A sealed run takes no ruling that a bot could have written, and must not pass for the lack of one.
            _ if rulings.iter().any(is_adverse) => return Err(lost()),
            _ => None,
        }
        .map(Record::Ruled))
    }
}

/// It was paid for in the earlier run, at that run's price and pace.
fn without_cost(record: Record) -> Record {
    match record {
        Record::Settled(settled) => Record::Settled(Settled { cost: None, ..settled }),
        Record::Opened(session) => Record::Opened(Session { api: None, price: None, ..session }),
        other => other,
    }
}

/// For each answered seat of the old run, the seat of the new one that asks the same.
fn successors(old: &Ledger, new: &Ledger) -> HashMap<Seat, Seat> {
    let [before, now] = [old, new].map(|ledger| as_asked(ledger.paper()));
    let mut answered = HashMap::<_, VecDeque<Seat>>::new();
    for position in (0..old.total()).filter(|&position| !old.is_open(position)) {
        let seat = old.seat(position);
        answered.entry((&before[old.case_number(position)], seat.sample)).or_default().push_back(seat);
    }
    let paired = |(position, _): (usize, f64)| {
        let seat = new.seat(position);
        Some((answered.get_mut(&(&now[new.case_number(position)], seat.sample))?.pop_front()?, seat))
    };
    // Where a pressed conversation went depends on its user and its checks too.
    new.open_seats().filter(|&(position, _)| new.case(position).pressed.is_none()).filter_map(paired).collect()
}

/// Says whether the seat has a place in the new run.
fn move_seat(seat: &mut Seat, seats: &HashMap<Seat, Seat>) -> bool {
    seats.get(seat).map(|new| seat.clone_from(new)).is_some()
}
