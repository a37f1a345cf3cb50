//! A simulated user at work. It sits an exam of its own, whose questions are put as conversations come to need them.
//! That gives it a candidate's timeouts and pairing. What it says is journalled in the run that it presses.

use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::Arc;
use std::time::Instant;

use super::{Budget, Run, SimulatedUser};
use crate::exam::{
    Action, Candidate, Case, Ending, Entry, Event, Halt, History, Interview, Ledger, Next, Paper, Plan, Pressed, Price,
    Record, Seat, SeatHistory, Settled, SystemPrompt, UserPlan,
};
use crate::grade::{Grader, IndexedLibrary, Key, Sheet, grade_case};
use crate::protocol::Wire;
use crate::review::press::frozen::stops_pressing;
use crate::review::press::user;
use crate::support::Error;

/// What the run must hear of.
#[expect(clippy::large_enum_variant, reason = "only a few wait at a time")]
pub enum Told {
    /// The end of the request for the seat at this position. With nothing, it was never answered.
    Pressed(usize, Option<Pressed>),
    Event(Event),
}

pub struct Pressing<'a> {
    user: Box<dyn Candidate>,
    interview: Interview,
    takes_system_prompt: bool,
    price: Option<Price>,
    key: &'a Key,
    library: &'a IndexedLibrary<'a>,
    graders: HashMap<usize, Grader<'a>>,
    /// The run's pressed conversations so far.
    history: History,
    /// By the user's own seat: the run's position and seat, and the prompt.
    asked: HashMap<Seat, (usize, Seat, String)>,
    /// The run's seats whose request failed, by the user's own.
    failed: HashMap<Seat, Seat>,
    told: VecDeque<Told>,
    warned: HashSet<String>,
    has_halted: bool,
}

/// The user's question for a case's turn, from 0.
fn own_id(case: &Case, turn: usize) -> String {
    format!("{}/user-{}", case.id, turn + 1)
}

fn own_paper(paper: &Paper, key: &Key) -> Paper {
    let (mut own, mut suites) = (Paper::default(), HashMap::new());
    for (case, press) in key.with_cases(paper).filter_map(|(case, rubric)| Some((case, rubric.press?))) {
        let suite = *suites
            .entry(press.tactics.clone())
            .or_insert_with(|| own.add_suite("user".to_owned(), SystemPrompt::new(&user::instructions(&press))));
        let question = |turn| Case { id: own_id(case, turn), suite, turns: vec![String::new()], ..Case::default() };
        own.cases.extend((case.turns.len()..case.most_turns()).map(question));
    }
    own
}

impl<'a> Pressing<'a> {
    pub fn new(
        run: &'a Run,
        library: &'a IndexedLibrary<'a>,
        (user, plan): (&SimulatedUser, &UserPlan),
        budget: &Budget,
    ) -> Result<Self, Error> {
        let (key, spec, mut instrument) = (run.access.require_key()?, user.spec(plan), plan.instrument.clone());
        let own_plan = Plan { samples: run.folder.plan().samples, ..Plan::default() };
        let ledger = Ledger::new(Arc::new(own_paper(run.folder.paper(), key)), &own_plan);
        let user = budget.cap(
            spec.candidate(&mut instrument, &ledger, false, &Wire::default())?,
            &spec,
            &instrument,
            &ledger,
        )?;

        Ok(Self {
            interview: Interview::on_demand(ledger, user.handling()),
            user,
            takes_system_prompt: spec.takes_system_prompt(),
            price: instrument.model().and_then(|model| spec.api.price_of(model, None)),
            key,
            library,
            graders: HashMap::new(),
            history: run.folder.fold(History::blank, keep_if_pressed)?.0,
            asked: HashMap::new(),
            failed: HashMap::new(),
            told: VecDeque::new(),
            warned: HashSet::new(),
            has_halted: false,
        })
    }

    pub fn start(&mut self) {
        self.user.start();
    }

    /// Takes note of what the run has saved.
    pub fn observe(&mut self, ledger: &Ledger, records: &[Record]) {
        records
            .iter()
            .for_each(|record| keep_if_pressed(&mut self.history, ledger, Entry { at: 0.0, event: record.clone() }));
    }

    /// Asks for the next message at a position of the run, unless its conversation has broken.
    pub fn press(&mut self, ledger: &Ledger, position: usize) {
        let (case, seat, history) =
            (ledger.case(position), ledger.seat(position), self.history.seats[position].clone());
        let own = Seat { case_id: own_id(case, history.turns.len()), sample: seat.sample };
        let press = self.key.rubrics[ledger.case_number(position)].open().press;
        let asking = press.zip(self.interview.ledger().position(&own)).filter(|_| !self.has_halted);
        let Some((prompt, own_position)) = asking.map(|(press, at)| (user::prompt(case, &press, &history), at)) else {
            return self.told.push_back(Told::Pressed(position, None));
        };
        if self.has_broken(ledger, position, history) {
            return self.told.push_back(Told::Pressed(position, Some(Pressed::free(seat, Next::End(Ending::Broke)))));
        }
        self.asked.insert(own, (position, seat, prompt));
        self.interview.call_for(own_position);
        self.act();
    }

    fn has_broken(&mut self, ledger: &Ledger, position: usize, history: SeatHistory) -> bool {
        let (suite, rubric) = (ledger.case(position).suite, &self.key.rubrics[ledger.case_number(position)].open());
        let sources = &self.key.suites[suite];
        let grader = self.graders.entry(suite).or_insert_with(|| Grader::new(sources, self.library, suite));
        let sheet = Sheet {
            tools: ledger.tools(position),
            rubric: Some(rubric),
            sources: Some(sources),
            sample: None,
            rulings: &[],
            max_output_tokens: None,
        };
        grade_case(&sheet, history, |submission| grader.grade(submission)).findings.iter().any(stops_pressing)
    }

    /// It may be dropped at any time, and loses nothing by that.
    pub async fn next(&mut self) -> Told {
        loop {
            if let Some(told) = self.told.pop_front() {
                return told;
            }
            let deadline = self.interview.next_deadline();
            tokio::select! {
                biased;
                event = self.user.next_event(), if self.interview.awaits_reply() => self.take(event),
                () = tokio::time::sleep_until(deadline.unwrap_or_else(Instant::now).into()), if deadline.is_some() && !self.has_halted => {}
                else => std::future::pending().await,
            }
            self.interview.handle_timeout(Instant::now());
            self.act();
        }
    }

    fn take(&mut self, event: Event) {
        self.told.extend(self.interview.handle_event(event).map(Told::Event));
        while self.user.has_news()
            && let Some(event) = futures_util::FutureExt::now_or_never(self.user.next_event())
        {
            self.told.extend(self.interview.handle_event(event).map(Told::Event));
        }
    }

    fn act(&mut self) {
        while let Some(action) = self.interview.poll_action(Instant::now()) {
            match action {
                Action::Save(records) => records.into_iter().for_each(|record| self.pass_on(record)),
                Action::Restart => self.user.restart(),
                Action::Ask(mut ask) => {
                    let prompt = self.asked.get(&ask.asking.seat).map_or("", |(.., prompt)| prompt);
                    let lead = if self.takes_system_prompt { String::new() } else { ask.system_prompt.text() + "\n\n" };
                    ask.prompt = lead + prompt;
                    self.user.ask(*ask);
                }
                Action::Sync | Action::Tell(_) | Action::Call(..) | Action::Press(_) => {}
            }
        }
        if let Some(halt) = self.interview.halt().filter(|_| !self.has_halted) {
            let halt = match halt {
                Halt::Cost(_) => halt.clone(),
                other => Halt::Provider(format!("the simulated user stopped: {other}")),
            };
            self.told.push_back(Told::Event(Event::Halt(halt)));
            self.has_halted = true;
            self.user.wind_down();
        }
        if !self.interview.is_waiting() {
            self.told.extend(self.asked.drain().map(|(_, (position, ..))| Told::Pressed(position, None)));
        }
    }

    fn pass_on(&mut self, record: Record) {
        match record {
            Record::Settled(Settled { asking, outcome, cost, by_order, .. }) => {
                if by_order {
                    self.warn("its replies had no id and were paired by order, so any surplus one went to another conversation".to_owned());
                }
                let Some((position, seat, _)) = self.asked.remove(&asking.seat) else { return };
                let has_written =
                    self.history.seats[position].pressed.iter().any(|earlier| matches!(earlier.next, Next::Message(_)));
                let next = user::read_reply(&outcome, has_written);
                self.failed.extend(matches!(next, Next::Fault(_)).then(|| (asking.seat, seat.clone())));
                let cost_usd =
                    self.price.as_ref().and_then(|price| cost.as_ref().map_or(Some(0.0), |cost| price.of(cost)));
                self.told.push_back(Told::Pressed(
                    position,
                    Some(Pressed { seat, next, tokens: cost.and_then(|cost| cost.tokens), cost_usd }),
                ));
            }
            Record::Reopened(own) => self
                .told
                .extend(self.failed.remove(&own).map(|seat| Told::Event(Event::Record(Record::Reopened(seat))))),
            Record::Ignored(_) => {
                self.warn("some of its replies answered no open question, and were ignored".to_owned())
            }
            Record::Warned(warning) => self.warn(warning),
            _ => {}
        }
    }

    fn warn(&mut self, warning: String) {
        let warning = format!("the simulated user: {warning}");
        if self.warned.insert(warning.clone()) {
            self.told.push_back(Told::Event(Event::Record(Record::Warned(warning))));
        }
    }

    /// The run is stopping. What is paid for is still awaited.
    pub fn wind_down(&mut self, why: &Halt) {
        if !std::mem::replace(&mut self.has_halted, true) {
            self.interview.handle_halt(why.clone());
            self.user.wind_down();
            self.act();
        }
    }

    pub async fn close(self) {
        self.user.close().await;
    }
}

fn keep_if_pressed(history: &mut History, ledger: &Ledger, entry: Entry) {
    let seat = match &entry.event {
        Record::Settled(settled) => &settled.asking.seat,
        Record::Stepped { seat, .. } | Record::Pressed(Pressed { seat, .. }) => seat,
        _ => return,
    };
    if ledger.position(seat).is_some_and(|position| ledger.case(position).pressed.is_some()) {
        history.add(ledger, entry);
    }
}
