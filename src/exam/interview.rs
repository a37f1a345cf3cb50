//! The state machine of a running exam.

use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};
use std::time::{Duration, Instant};

use super::{
    Ask, Asking, Event, Halt, Handling, Ignored, Ledger, Outcome, Owed, Pressed, Queue, Reason, Record, Reply, Settled,
    Standing, Step, Syncs, ToolCall, ToolResult,
};
use crate::support::limits;

/// After this many questions in a row get no reply, the bot is taken to be gone.
const STRIKES: usize = 3;

/// What the driver must do next.
#[derive(Debug)]
pub enum Action {
    /// Write these, so that they outlast the process. No other action comes out while a record is unwritten.
    Save(Vec<Record>),
    /// Sync what was written. Until then nothing is acknowledged, and no tool is run.
    Sync,
    Tell(Notice),
    /// Replace the candidate with a fresh one.
    Restart,
    Ask(Box<Ask>),
    /// Have a server run the call of the seat at this position.
    Call(usize, ToolCall),
    /// Have the simulated user go on at this position.
    Press(usize),
}

#[derive(Debug, Clone, PartialEq)]
pub enum Notice {
    Progress { completed: usize },
    TimedOut { ask_id: String, case_id: String },
    Ignored { reason: Reason, ask_id: Option<String>, case_id: Option<String>, detail: Option<String> },
}

#[derive(Debug, Clone, Copy)]
enum Credit {
    ById,
    ByOrder,
}

#[derive(Debug)]
struct Flight {
    ask_id: String,
    timeout_s: f64,
    deadline: Option<Instant>,
    /// How many replies had been credited when it was put.
    credited_before: usize,
}

/// Feed it with the `handle_*` methods, then call [`poll_action`](Self::poll_action) until it
/// gives `None`. Wait for input or [`next_deadline`](Self::next_deadline) while
/// [`is_waiting`](Self::is_waiting).
#[derive(Debug)]
pub struct Interview {
    ledger: Ledger,
    handling: Handling,
    queue: Queue,
    flights: HashMap<usize, Flight>,
    /// A server has a call. They go singly, so that a stop or a kill can cut off only one.
    is_calling: bool,
    /// The seats whose calls wait for it.
    would_call: Vec<usize>,
    /// How many seats are with the simulated user. They keep their places in the window, so that few conversations are open.
    with_user: usize,
    deadlines: BTreeSet<(Instant, usize)>,
    owed: Owed,
    /// Questions whose reply came early. They are still shown when their turn comes.
    held: HashMap<usize, Ask>,
    credited: usize,
    strikes: Vec<usize>,
    /// How the last reply of the candidate's present process was credited.
    last_credit: Option<Credit>,
    /// After a crash with several questions out, this many go one at a time, to find the cause.
    suspects: usize,
    /// For each reason, the replies that were too many to keep, and how many of those the journal has counted.
    dropped: BTreeMap<Reason, (usize, usize)>,
    duplicates: usize,
    halt: Option<Halt>,
    unsaved: Vec<Record>,
    syncs: Syncs,
    actions: VecDeque<Action>,
}

impl Interview {
    /// `opening` is what happened before anything is asked. A record that does not fit is dropped.
    pub fn new(mut ledger: Ledger, handling: Handling, mut opening: Vec<Record>) -> Self {
        opening.retain(|record| ledger.apply(record).is_ok());
        opening.extend(ledger.give_up_calls());
        (0..ledger.total()).for_each(|position| opening.extend(ledger.play_script(position)));
        let free = ledger.open_seats().filter(|(_, until)| handling.leases_at.is_none_or(|now| *until <= now));
        let seats = free.map(|(position, _)| position).take(handling.leases_at.map_or(usize::MAX, |_| 1));
        Self {
            queue: Queue::new(seats, &ledger, handling.warm_cache),
            ledger,
            handling,
            flights: HashMap::new(),
            is_calling: false,
            would_call: Vec::new(),
            with_user: 0,
            deadlines: BTreeSet::new(),
            owed: Owed::default(),
            held: HashMap::new(),
            credited: 0,
            strikes: Vec::new(),
            last_credit: None,
            suspects: 0,
            dropped: BTreeMap::new(),
            duplicates: 0,
            halt: None,
            unsaved: opening,
            syncs: Syncs::default(),
            actions: VecDeque::new(),
        }
    }

    /// One that asks nothing until it is [called for](Self::call_for).
    pub fn on_demand(ledger: Ledger, handling: Handling) -> Self {
        Self { queue: Queue::default(), ..Self::new(ledger, handling, Vec::new()) }
    }

    pub fn call_for(&mut self, position: usize) {
        self.queue_if_open(position);
    }

    pub fn poll_action(&mut self, now: Instant) -> Option<Action> {
        if !self.unsaved.is_empty() {
            self.syncs.owe();
            return Some(Action::Save(std::mem::take(&mut self.unsaved)));
        }
        if self.is_synced() {
            return self.actions.pop_front().or_else(|| self.next_step(now));
        }
        if self.may_put_off_sync(now) {
            let step = self.next_step(now);
            if step.is_some() || self.is_waiting() {
                return step;
            }
        }
        self.syncs.make(now);
        Some(Action::Sync)
    }

    /// A bot takes its next question to mean that its answer is safe. Whoever is paid by the request does not.
    fn may_put_off_sync(&self, now: Instant) -> bool {
        self.handling.paid
            && self.halt.is_none()
            && !self.is_calling
            && self.syncs.deadline().is_some_and(|deadline| now < deadline)
    }

    pub fn is_synced(&self) -> bool {
        self.unsaved.is_empty() && !self.syncs.is_owed()
    }

    fn next_step(&mut self, now: Instant) -> Option<Action> {
        let window = if self.suspects > 0 { 1 } else { self.handling.window };
        if self.halt.is_some() || self.questions_out() >= window {
            return None;
        }
        let mut position = self.next_seat()?;
        while self.is_calling && self.ledger.served_call(position).is_some() {
            self.would_call.push(position);
            position = self.next_seat()?;
        }
        if let Some(ask) = self.held.remove(&position) {
            self.queue_if_open(position);
            return Some(Action::Ask(Box::new(ask)));
        }
        if self.ledger.awaits_user(position) {
            self.queue.release(position);
            self.with_user += 1;
            return Some(Action::Press(position));
        }
        let call = self.ledger.served_call(position).cloned();
        if let Some(after_s) = self.ledger.passed_deadline_s(position).filter(|_| call.is_none()) {
            let overdue = Settled::new(self.ledger.asking(position), Reply::anonymous(Outcome::Overdue { after_s }));
            self.queue.release(position);
            self.advance(position, Record::Settled(overdue));
            return self.poll_action(now);
        }
        if let Some(call) = call {
            self.handle_record(Record::Called(self.ledger.seat(position)));
            self.actions.push_back(Action::Call(position, call));
            self.is_calling = true;
            return self.poll_action(now);
        }
        let ask = self.ask(position);
        let deadline = self.handling.timeout_s.map(|_| now + Duration::from_secs_f64(ask.timeout_s));
        self.deadlines.extend(deadline.map(|deadline| (deadline, position)));
        self.flights.insert(
            position,
            Flight { ask_id: ask.id.clone(), timeout_s: ask.timeout_s, deadline, credited_before: self.credited },
        );
        self.owed.push(ask.asking.clone());
        Some(Action::Ask(Box::new(ask)))
    }

    fn next_seat(&mut self) -> Option<usize> {
        // A bot may count on the order of its questions.
        let steps = |position| if self.handling.warm_cache { self.ledger.step(position) } else { 0 };
        self.queue.pop(self.handling.window, steps)
    }

    /// What came of an [`Action::Press`]. With nothing, the seat stays open for a later session.
    pub fn handle_pressed(&mut self, position: usize, pressed: Option<Pressed>) {
        self.with_user -= 1;
        pressed.into_iter().for_each(|pressed| self.advance(position, Record::Pressed(pressed)));
    }

    /// Takes what a candidate has to tell, and gives back what is for a person to hear.
    pub fn handle_event(&mut self, event: Event) -> Option<Event> {
        match event {
            Event::Reply(reply) => self.handle_reply(reply),
            Event::Stray(reply) => self.handle_stray(Reason::Malformed, reply),
            Event::Withdrawn(ask_id) => self.handle_withdrawal(&ask_id),
            Event::Exited { message, is_clean } => self.handle_exit(message, is_clean),
            Event::Record(record) => self.handle_record(record),
            Event::Halt(halt) => self.handle_halt(halt),
            Event::Remark(_) | Event::Mishap(_) => return Some(event),
        }
        None
    }

    /// A server's result, or why it gave none.
    pub fn handle_result(&mut self, position: usize, result: Result<ToolResult, String>) {
        let seat = self.ledger.seat(position);
        self.is_calling = false;
        self.would_call.drain(..).for_each(|waiting| self.queue.push(waiting));
        self.queue.release(position);
        self.advance(
            position,
            match result {
                Ok(result) => Record::Stepped { seat, step: Step::Tool(result) },
                Err(message) => Record::CallFailed { seat, message },
            },
        );
    }

    fn ask(&self, position: usize) -> Ask {
        self.ledger.ask(position, self.handling.timeout_s.unwrap_or(limits::SECONDS))
    }

    pub fn handle_reply(&mut self, mut reply: Reply) {
        let addressee = self.ledger.addressee(&reply).unwrap_or_else(|| {
            reply.by_order = true;
            self.owed.oldest().cloned().ok_or(Reason::Leftover)
        });
        let asking = match addressee {
            Ok(asking) => asking,
            Err(reason) => return self.handle_stray(reason, reply),
        };
        self.owed.remove(&asking);
        let (ask_id, case_id) = (reply.ask_id.take(), Some(asking.seat.case_id.clone()));
        let settled = Settled::new(asking, reply);
        match self.ledger.standing(&settled.asking, &settled.sha256) {
            Standing::Due => {
                // A malformed reply may be replaced, but not by another without end.
                if settled.outcome.is_malformed()
                    && self.ledger.position(&settled.asking.seat).is_some_and(|at| !self.ledger.is_open(at))
                {
                    return self.handle_stray(
                        Reason::Malformed,
                        Reply { ask_id, case_id, ..Reply::anonymous(settled.outcome) },
                    );
                }
                if settled.outcome.is_malformed() {
                    self.tell_ignored(Reason::Malformed, ask_id, case_id, &settled.outcome);
                }
                self.strikes.clear();
                self.credited += 1;
                self.last_credit = Some(if settled.by_order { Credit::ByOrder } else { Credit::ById });
                self.settle(settled);
            }
            Standing::Duplicate => {
                self.duplicates += 1;
                if self.duplicates <= self.ledger.room_for_ignored(Reason::Repeated) {
                    self.tell_ignored(Reason::Repeated, ask_id, case_id, &settled.outcome);
                }
            }
            Standing::Ignored(reason) => {
                self.handle_stray(reason, Reply { ask_id, case_id, ..Reply::anonymous(settled.outcome) });
            }
        }
    }

    /// The session is over.
    pub fn handle_end(&mut self) {
        self.dropped.keys().copied().collect::<Vec<_>>().into_iter().for_each(|reason| self.count_dropped(reason));
    }

    fn count_dropped(&mut self, reason: Reason) {
        let (all, counted) = self.dropped.entry(reason).or_default();
        if let replies @ 1.. = *all - std::mem::replace(counted, *all) {
            self.handle_record(Record::Dropped { reason, replies });
        }
    }

    /// Keeps a reply without crediting it. A flood is only counted.
    pub fn handle_stray(&mut self, reason: Reason, reply: Reply) {
        if self.ledger.room_for_ignored(reason) == 0 {
            let (all, _) = self.dropped.entry(reason).or_default();
            *all += 1;
            if all.is_power_of_two() {
                self.count_dropped(reason);
            }
            return;
        }
        self.tell_ignored(reason, reply.ask_id.clone(), reply.case_id.clone(), &reply.outcome);
        self.handle_record(Record::Ignored(Ignored::new(reason, reply)));
    }

    fn tell_ignored(&mut self, reason: Reason, ask_id: Option<String>, case_id: Option<String>, outcome: &Outcome) {
        let detail = if let Outcome::Malformed { message, .. } = outcome { Some(message.clone()) } else { None };
        self.actions.push_back(Action::Tell(Notice::Ignored { reason, ask_id, case_id, detail }));
    }

    /// Gives up the questions whose time has run out.
    pub fn handle_timeout(&mut self, now: Instant) {
        while let Some(&(_, position)) = self.deadlines.first().filter(|(deadline, _)| *deadline <= now)
            && self.halt.is_none()
        {
            let Flight { ask_id, timeout_s, .. } = &self.flights[&position];
            let notice = Notice::TimedOut { ask_id: ask_id.clone(), case_id: self.ledger.case(position).id.clone() };
            let outcome = Outcome::Timeout { after_s: *timeout_s };
            self.actions.push_back(Action::Tell(notice));
            self.strike(position, outcome, Halt::BotSilent);
            if self.handling.restartable {
                self.start_afresh();
            }
        }
    }

    /// The candidate's process ended, as `message` says.
    pub fn handle_exit(&mut self, message: String, is_clean: bool) {
        match (self.last_credit, self.flights.keys().next()) {
            // It may be reading out a transcript, and a new process would begin that again.
            (Some(Credit::ByOrder), _) if is_clean => self.handle_halt(Halt::InputClosed),
            // It answered and left, perhaps without reading on. Only a new process shows if a question kills it.
            (Some(_), _) | (None, None) => {}
            (None, Some(_)) if self.flights.len() > 1 => self.suspects = self.flights.len(),
            (None, Some(_)) if self.halt.is_some() => {}
            (None, Some(&position)) => {
                self.strike(position, Outcome::BotDied { message: message.clone() }, Halt::BotFailing(message))
            }
        }
        self.start_afresh();
    }

    /// The candidate will not answer this question now. It stays open for a later session.
    pub fn handle_withdrawal(&mut self, ask_id: &str) {
        let Some(asking) = self.ledger.asking_named(ask_id) else { return };
        self.owed.remove(&asking);
        if let Some(position) = self.ledger.position(&asking.seat) {
            self.land(position);
        }
    }

    pub fn handle_halt(&mut self, halt: Halt) {
        self.halt = self.halt.take().max(Some(halt));
    }

    /// Adds a record to the run. One that does not fit is dropped, so the journal always opens.
    pub fn handle_record(&mut self, record: Record) {
        if self.ledger.apply(&record).is_ok() {
            self.unsaved.push(record);
        }
    }

    fn settle(&mut self, settled: Settled) {
        let Some(position) = self.ledger.position(&settled.asking.seat) else { return };
        if !self.land(position) && self.ledger.is_open(position) {
            self.held.insert(position, self.ask(position));
        }
        self.suspects = self.suspects.saturating_sub(1);
        self.advance(position, Record::Settled(settled));
    }

    fn advance(&mut self, position: usize, record: Record) {
        let before = self.ledger.completed();
        self.handle_record(record);
        self.unsaved.extend(self.ledger.play_script(position));
        self.queue_if_open(position);
        if self.ledger.completed() > before {
            self.actions.push_back(Action::Tell(Notice::Progress { completed: self.ledger.completed() }));
        }
    }

    fn queue_if_open(&mut self, position: usize) {
        if self.ledger.is_open(position) {
            self.queue.push(position);
        }
    }

    /// Ends a seat's flight, and says whether it had one.
    fn land(&mut self, position: usize) -> bool {
        self.queue.release(position);
        let Some(flight) = self.flights.remove(&position) else { return false };
        if let Some(deadline) = flight.deadline {
            self.deadlines.remove(&(deadline, position));
        }
        true
    }

    fn strike(&mut self, position: usize, outcome: Outcome, halt: Halt) {
        let asking: Asking = self.ledger.asking(position);
        // Slow questions end last and together. The bot is not gone if it has answered others meanwhile.
        let is_in_a_row = self.flights.get(&position).is_some_and(|flight| flight.credited_before == self.credited);
        self.strikes.extend((is_in_a_row && asking.may_suspend_the_run()).then_some(position));
        self.settle(Settled::new(asking, Reply::anonymous(outcome)));
        if self.strikes.len() == STRIKES {
            // The bot was probably gone before these were put, so they were never really asked.
            for position in std::mem::take(&mut self.strikes) {
                self.handle_record(Record::Reopened(self.ledger.seat(position)));
            }
            self.actions.retain(|action| !matches!(action, Action::Tell(Notice::Progress { .. })));
            self.handle_halt(halt);
        }
    }

    /// A new process has seen no question, and owes no reply.
    fn start_afresh(&mut self) {
        self.flights.drain().for_each(|(position, _)| self.queue.push(position));
        self.deadlines.clear();
        (self.owed, self.last_credit) = (Owed::default(), None);
        self.actions.push_back(Action::Restart);
    }

    pub fn next_deadline(&self) -> Option<Instant> {
        self.deadlines.first().map(|(deadline, _)| *deadline).into_iter().chain(self.syncs.deadline()).min()
    }

    pub fn is_waiting(&self) -> bool {
        self.awaits_reply() || self.is_calling || self.with_user > 0
    }

    /// Whether a reply is still worth waiting for.
    pub fn awaits_reply(&self) -> bool {
        !self.flights.is_empty() && (self.halt.is_none() || self.handling.paid)
    }

    pub fn questions_out(&self) -> usize {
        self.flights.len() + usize::from(self.is_calling) + self.with_user
    }

    /// Whether a reply without an id would have a question to pair with.
    pub fn is_owed(&self) -> bool {
        self.owed.oldest().is_some()
    }

    /// Why the run stopped short, if it did. A broken pipe is no matter once all is answered.
    pub fn halt(&self) -> Option<&Halt> {
        self.halt
            .as_ref()
            .filter(|halt| !self.ledger.is_complete() || matches!(halt, Halt::Signal(_) | Halt::Storage(_)))
    }

    pub fn ledger(&self) -> &Ledger {
        &self.ledger
    }

    pub fn into_ledger(self) -> Ledger {
        self.ledger
    }
}
