//! Where every case stands: the sum of a run's records, without the answers' text.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use super::{
    Actor, Ask, Asking, Batch, Conversation, OPEN, Paper, Plan, Pressed, Reason, Record, Reply, Seat, Seating, Session,
    Settled, Stage, Standing, Step, SystemPrompt, ToolCall, Toolbox, Unfinished, stem,
};
use crate::compat::teaching;
use crate::support::{ByText, limits};

#[derive(Debug)]
pub struct Ledger {
    seating: Seating,
    conversations: Vec<Conversation>,
    /// The position of each case's first sample.
    by_case_id: ByText,
    by_stem: OnceLock<ByText>,
    questions: usize,
    completed: usize,
    last_session: Option<Session>,
    replayed: Option<String>,
    batches: Vec<Batch>,
    ignored: BTreeMap<Reason, usize>,
}

/// A record that does not follow from those before it.
#[derive(Debug, thiserror::Error)]
#[error("the record for case {0} does not fit this run")]
pub struct Misfit(String);

impl std::ops::Deref for Ledger {
    type Target = Seating;

    fn deref(&self) -> &Seating {
        &self.seating
    }
}

impl Ledger {
    pub fn new(paper: Arc<Paper>, plan: &Plan) -> Self {
        let (seating, mut questions) = (Seating::new(paper, plan), 0);
        let conversation = |position| {
            let case = seating.case(position);
            let (state, asked) = if case.skipped.is_some() { (Stage::Skipped, 0) } else { (OPEN, case.most_turns()) };
            questions += asked;
            Conversation::new(questions - asked, state)
        };
        let conversations = Vec::from_iter((0..seating.total()).map(conversation));
        let by_case_id = ByText::new(seating.first_samples().map(|position| (&seating.case(position).id, position)));
        Self {
            seating,
            completed: conversations.iter().filter(|conversation| conversation.state == Stage::Skipped).count(),
            conversations,
            by_case_id,
            by_stem: OnceLock::new(),
            questions,
            ignored: BTreeMap::new(),
            last_session: None,
            replayed: None,
            batches: Vec::new(),
        }
    }

    pub fn apply(&mut self, record: &Record) -> Result<(), Misfit> {
        match record {
            Record::Settled(settled) => self.settle(settled)?,
            Record::Stepped { seat, step } => {
                let position = self.position(seat).filter(|&position| self.next_actor(position) == Some(step.actor()));
                let (conversation, tools) = self.at_work(position.ok_or_else(|| Misfit(seat.case_id.clone()))?);
                conversation.push(step.clone(), tools);
                conversation.is_calling = false;
            }
            Record::Pressed(Pressed { seat, next, .. }) => {
                let position = self.position(seat).filter(|&position| self.awaits_user(position));
                let position = position.ok_or_else(|| Misfit(seat.case_id.clone()))?;
                let (conversation, tools) = self.at_work(position);
                conversation.press(next, tools);
                self.completed += usize::from(!self.is_open(position));
            }
            Record::Called(seat) => {
                let position = self.position(seat).filter(|&position| self.served_call(position).is_some());
                self.conversations[position.ok_or_else(|| Misfit(seat.case_id.clone()))?].is_calling = true;
            }
            Record::CallFailed { seat, .. } => {
                let position = self.position(seat).filter(|&position| self.conversations[position].is_calling);
                let conversation = &mut self.conversations[position.ok_or_else(|| Misfit(seat.case_id.clone()))?];
                (conversation.state, conversation.is_calling) = (Stage::Unmeasured(Unfinished::GivenUp), false);
                self.completed += 1;
            }
            Record::Reopened(seat) => {
                let position = self.position(seat).filter(|&position| self.is_unmeasured(position));
                let conversation = &mut self.conversations[position.ok_or_else(|| Misfit(seat.case_id.clone()))?];
                (conversation.state, conversation.attempt) = (OPEN, conversation.attempt + 1);
                conversation.spent_ms = 0;
                self.completed -= 1;
            }
            Record::Leased(lease) => {
                let position = self.position(&lease.seat).filter(|&position| self.is_open(position));
                let position = position.ok_or_else(|| Misfit(lease.seat.case_id.clone()))?;
                self.conversations[position].state = Stage::Open { leased_until: lease.until };
            }
            Record::Opened(session) => {
                self.replayed = self.replayed.take().or_else(|| session.replayed.clone());
                self.last_session = Some(session.clone());
            }
            Record::Batched(batch) => self.batches.push(batch.clone()),
            Record::BatchClosed(id) => {
                self.batches.iter_mut().filter(|batch| batch.id == *id).for_each(|batch| batch.ask_ids.clear())
            }
            Record::Ignored(ignored) => *self.ignored.entry(ignored.reason).or_default() += 1,
            Record::Dropped { .. }
            | Record::Warned(_)
            | Record::InputsChanged(_)
            | Record::Spent(_)
            | Record::Reused(_)
            | Record::Interrupted
            | Record::Sampled(_)
            | Record::Ruled(_) => {}
        }
        Ok(())
    }

    fn settle(&mut self, settled: &Settled) -> Result<(), Misfit> {
        let Settled { asking, sha256, .. } = settled;
        let position = self.position(&asking.seat).filter(|_| self.standing(asking, sha256) == Standing::Due);
        let position = position.ok_or_else(|| Misfit(asking.seat.case_id.clone()))?;
        // Format 1 journalled only the candidate's steps. The others were the script's.
        self.play_script(position);
        if self.conversations[position].place() != (asking.turn, asking.step, asking.subagent) {
            return Err(Misfit(asking.seat.case_id.clone()));
        }
        self.completed -= usize::from(!self.is_open(position));
        let (conversation, tools) = self.at_work(position);
        conversation.settle(settled, tools);
        self.completed += usize::from(!self.is_open(position));
        Ok(())
    }

    fn at_work(&mut self, position: usize) -> (&mut Conversation, Toolbox<'_>) {
        (&mut self.conversations[position], self.seating.tools(position))
    }

    /// The deadline that a seat's requests have passed, if they have.
    pub fn passed_deadline_s(&self, position: usize) -> Option<f64> {
        let deadline_s = self.tools(position).deadline_s(self.last_session.as_ref()?.api?)?;
        (self.conversations[position].spent_ms as f64 > deadline_s * 1000.0).then_some(deadline_s)
    }

    /// What a reply with this hash would be to `asking`.
    pub fn standing(&self, asking: &Asking, sha256: &str) -> Standing {
        let Some(position) = self.position(&asking.seat) else { return Standing::Ignored(Reason::Unknown) };
        match self.conversations[position].standing(asking, sha256) {
            Standing::Due if self.served_call(position).is_some() || self.awaits_user(position) => {
                Standing::Ignored(Reason::Unknown)
            }
            standing => standing,
        }
    }

    /// The asking that a reply's ids name; `None` if it has no id.
    pub fn addressee(&self, reply: &Reply) -> Option<Result<Asking, Reason>> {
        Some(match (&reply.ask_id, &reply.case_id) {
            (None, None) => return None,
            (Some(ask_id), case_id) => {
                let agrees = |asking: &Asking| case_id.as_ref().is_none_or(|id| *id == asking.seat.case_id);
                self.asking_named(ask_id).filter(agrees).ok_or(Reason::Unknown)
            }
            (None, Some(case_id)) => match self.first_sample_of(case_id) {
                None => Err(Reason::Unknown),
                Some(position) if self.conversations[position].has_looped() => Err(Reason::Ambiguous),
                Some(position) if self.samples() > 1 || self.case(position).most_turns() > 1 => Err(Reason::Ambiguous),
                Some(position) => Ok(Asking { turn: 0, ..self.asking(position) }),
            },
        })
    }

    pub fn asking_named(&self, ask_id: &str) -> Option<Asking> {
        let (wanted, [sample, turn, attempt, step], subagent) = Asking::parse_id(ask_id)?;
        let stem_at = |position| stem(self.case(position));
        let by_stem = self.by_stem.get_or_init(|| ByText::new(self.first_samples().map(|at| (stem_at(at), at))));
        let seat = Seat { case_id: self.case(by_stem.all(wanted, stem_at).next()?).id.clone(), sample };
        (sample < self.samples()).then_some(Asking { seat, turn, attempt, step, subagent })
    }

    pub fn position(&self, seat: &Seat) -> Option<usize> {
        let first = self.first_sample_of(&seat.case_id).filter(|_| seat.sample < self.samples())?;
        Some(first + seat.sample as usize)
    }

    fn first_sample_of(&self, case_id: &str) -> Option<usize> {
        self.by_case_id.all(case_id, |position| &self.case(position).id).next()
    }

    /// The call that an open seat is waiting for, if a server must run it.
    pub fn served_call(&self, position: usize) -> Option<&ToolCall> {
        let call = self.conversations[position].steps.open_call();
        call.filter(|call| {
            let tools = self.tools(position);
            !tools.served.is_empty() && self.is_open(position) && tools.result(call).is_none()
        })
    }

    /// Gives up the calls that a stopped session left with a server, and returns the records that say so.
    pub fn give_up_calls(&mut self) -> Vec<Record> {
        let message = "viva stopped while the tool had the call, so it may have run";
        let calling = (0..self.total()).filter(|&position| self.conversations[position].is_calling);
        let mut records: Vec<_> = calling
            .map(|position| Record::CallFailed { seat: self.seat(position), message: message.to_owned() })
            .collect();
        records.retain(|record| self.apply(record).is_ok());
        records
    }

    /// The asking that an open seat is waiting for.
    pub fn asking(&self, position: usize) -> Asking {
        let conversation = &self.conversations[position];
        let (turn, step, subagent) = conversation.place();
        Asking { seat: self.seat(position), turn, attempt: conversation.attempt, step, subagent }
    }

    /// How many replies a seat's present turn has had that called tools.
    pub fn step(&self, position: usize) -> u32 {
        let (_, step, _) = self.conversations[position].place();
        step
    }

    /// Who makes a seat's next step; `None` once its conversation is over.
    pub fn next_actor(&self, position: usize) -> Option<Actor> {
        self.is_open(position).then(|| self.conversations[position].next_actor())
    }

    /// Whether a seat's next step is the simulated user's.
    pub fn awaits_user(&self, position: usize) -> bool {
        self.next_actor(position) == Some(Actor::User)
            && self.conversations[position].turn as usize >= self.case(position).turns.len()
    }

    /// Takes the fixture's steps until it is the candidate's turn, and returns the records that say so.
    pub fn play_script(&mut self, position: usize) -> Vec<Record> {
        let mut records = Vec::new();
        while let Some(step) = self.conversations[position].scripted(self.tools(position)) {
            let (conversation, tools) = self.at_work(position);
            conversation.push(step.clone(), tools);
            records.push(Record::Stepped { seat: self.seat(position), step });
        }
        records
    }

    /// The question of a seat whose next step is the candidate's.
    pub fn ask(&self, position: usize, default_timeout_s: f64) -> Ask {
        let (conversation, case, asking) = (&self.conversations[position], self.case(position), self.asking(position));
        let (tools, subagent) = (self.tools(position), conversation.subagent.as_deref());
        let (opening, steps) = subagent.map_or((case.question(), &conversation.steps), |own| (&own.task, &own.steps));
        let given = case.history().iter().filter(|_| subagent.is_none()).map(Step::from);
        let mut history: Vec<Step> =
            given.chain([Step::User(opening.to_owned())]).chain(steps.list.iter().cloned()).collect();
        history.pop_if(|_| asking.own_step() == 0);
        for step in history.iter_mut().filter(|_| tools.view().is_some()) {
            if let Step::Tool(given) = step {
                given.is_error &= !given.result.starts_with(teaching::ERROR);
            }
        }
        let (system_prompt, prompt, tools) = match subagent {
            Some(own) => (SystemPrompt::new(teaching::SUBAGENT_PROMPT), own.task.clone(), teaching::offers(false)),
            None => {
                let last_message = steps
                    .list
                    .iter()
                    .rev()
                    .find_map(|step| if let Step::User(text) = step { Some(text) } else { None });
                let prompt = case.turns.get(asking.turn as usize).or(last_message).cloned().unwrap_or_default();
                (self.paper().prompt_for(case), prompt, tools.offers())
            }
        };
        Ask {
            id: asking.id(case),
            asking,
            suite: self.paper().suites[case.suite].name.clone(),
            system_prompt,
            history,
            prompt,
            tools,
            paper: Arc::clone(self.paper()),
            case: self.case_number(position),
            number: conversation.first_question + conversation.turn as usize + 1,
            total: self.questions,
            timeout_s: case.timeout_s.unwrap_or(default_timeout_s),
            reply_form: None,
            is_capped: false,
        }
    }

    /// Whether the reply that a turn's step has had is the one with this hash, if it has had one.
    pub fn has_reply(&self, (position, turn, step): (usize, u32, u32), sha256: &str) -> Option<bool> {
        self.conversations[position].has_reply((turn, step, None), sha256)
    }

    pub fn is_open(&self, position: usize) -> bool {
        matches!(self.conversations[position].state, Stage::Open { .. })
    }

    fn is_unmeasured(&self, position: usize) -> bool {
        matches!(self.conversations[position].state, Stage::Unmeasured(_))
    }

    /// Each open seat, with the time until which a worker holds it.
    pub fn open_seats(&self) -> impl Iterator<Item = (usize, f64)> {
        (0..self.total()).filter_map(|position| Some((position, self.leased_until(position)?)))
    }

    /// `None` unless the seat is open.
    pub fn leased_until(&self, position: usize) -> Option<f64> {
        if let Stage::Open { leased_until } = self.conversations[position].state { Some(leased_until) } else { None }
    }

    /// How many questions the seats before this one have.
    pub fn first_question(&self, position: usize) -> usize {
        self.conversations[position].first_question
    }

    pub fn questions(&self) -> usize {
        self.questions
    }

    /// How many seats are completed, and how many there are.
    pub fn progress(&self) -> (usize, usize) {
        (self.completed, self.total())
    }

    /// Has every unmeasured case asked again, and returns the records that say so.
    pub fn reopen_unmeasured(&mut self) -> Vec<Record> {
        let given_up = self.give_up_calls();
        let unmeasured = (0..self.total()).filter(|&position| self.is_unmeasured(position));
        let mut records: Vec<_> = unmeasured.map(|position| Record::Reopened(self.seat(position))).collect();
        records.retain(|record| self.apply(record).is_ok());
        [given_up, records].concat()
    }

    /// How many replies the run keeps that are ignored for `reason`. Any question may well have a late one.
    pub fn room_for_ignored(&self, reason: Reason) -> usize {
        let expected = if reason == Reason::Unknown { 0 } else { self.questions };
        (limits::IGNORED + expected).saturating_sub(self.ignored.get(&reason).copied().unwrap_or(0))
    }

    pub fn is_complete(&self) -> bool {
        self.completed == self.total()
    }

    pub fn completed(&self) -> usize {
        self.completed
    }

    pub fn into_seating(self) -> Seating {
        self.seating
    }

    pub fn last_session(&self) -> Option<&Session> {
        self.last_session.as_ref()
    }

    /// The model whose answers were replayed into this run, if any were.
    pub fn replayed(&self) -> Option<&str> {
        self.replayed.as_deref()
    }

    /// Every batch that was paid for. One that is closed holds no question any more.
    pub fn batches(&self) -> &[Batch] {
        &self.batches
    }
}
