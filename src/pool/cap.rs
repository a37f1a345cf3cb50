//! Keeping all that is spent, and all that the requests in flight may yet cost, under a cap.

use std::collections::{HashMap, HashSet, VecDeque};

use futures_util::future::LocalBoxFuture;
use tokio::sync::watch;

use crate::exam::{Ask, Candidate, Cost, Event, Halt, Handling, Model, Price, Record, Step};
use crate::support::{dollars, json};

/// What all the runs and roles of one command draw on.
#[derive(Debug, Clone)]
pub struct Account(watch::Sender<Balance>);

#[derive(Debug, Clone, Copy, Default)]
struct Balance {
    cap: f64,
    spent: f64,
    /// The most that the requests in flight can cost.
    held: f64,
    in_flight: usize,
}

#[derive(Debug, PartialEq)]
enum Leave {
    Granted,
    /// A request in flight may cost less than is held for it.
    NotYet,
    Refused(String),
}

impl Balance {
    fn hold(&mut self, most: f64, is_paid_for: bool) -> Leave {
        if is_paid_for || self.spent + self.held + most <= self.cap {
            (self.held, self.in_flight) = (self.held + most, self.in_flight + 1);
            return Leave::Granted;
        }
        let [cap, spent, most] = [self.cap, self.spent, most].map(dollars);
        match self.in_flight {
            0 => Leave::Refused(format!(
                "{spent} is spent, and the next request, at up to {most}, could pass --max-cost {cap}; raise that to go on"
            )),
            _ => Leave::NotYet,
        }
    }

    fn settle(&mut self, held: f64, cost: f64) {
        (self.spent, self.in_flight) = (self.spent + cost, self.in_flight - 1);
        self.held = if self.in_flight == 0 { 0.0 } else { self.held - held };
    }
}

impl Account {
    pub fn capped_at(cap: f64) -> Self {
        Self(watch::Sender::new(Balance { cap, ..Balance::default() }))
    }

    /// Counts what an earlier session spent.
    pub fn charge(&self, amount: f64) {
        self.0.send_modify(|balance| balance.spent += amount);
    }
}

/// A model that is asked only what the account can bear.
pub struct Capped {
    model: Box<dyn Candidate>,
    terms: Terms,
    changes: watch::Receiver<Balance>,
    waiting: VecDeque<Ask>,
    /// What is held for each question that is out, by its `ask_id`.
    held: HashMap<String, f64>,
    /// The most that a request has cost beyond its bound. A server may count tokens that viva never sent.
    excess: f64,
    events: VecDeque<Event>,
}

pub struct Terms {
    pub account: Account,
    pub model: Model,
    pub price: Price,
    pub in_batches: bool,
    /// The `ask_id`s in batches that are already sent, and only have to be collected.
    pub paid_for: HashSet<String>,
}

impl Capped {
    pub fn new(model: Box<dyn Candidate>, terms: Terms) -> Self {
        let (changes, waiting, held, events) =
            (terms.account.0.subscribe(), VecDeque::new(), HashMap::new(), VecDeque::new());
        Self { model, terms, changes, waiting, held, excess: 0.0, events }
    }

    fn send_what_fits(&mut self) {
        let Terms { account, model, price, in_batches, paid_for } = &self.terms;
        self.changes.mark_unchanged();
        while let Some(ask) = self.waiting.pop_front() {
            let (most, mut leave) =
                (at_most(price, &ask, model.budget_of(&ask.suite), *in_batches) + self.excess, Leave::NotYet);
            // Nobody waits for money to be held, so nobody is told.
            account.0.send_if_modified(|balance| {
                leave = balance.hold(most, paid_for.contains(&ask.id));
                false
            });
            if leave != Leave::Granted {
                self.waiting.push_front(ask);
                if let Leave::Refused(why) = leave {
                    self.stop(why);
                }
                return;
            }
            self.held.insert(ask.id.clone(), most);
            self.model.ask(Ask { is_capped: true, ..ask });
        }
    }

    fn stop(&mut self, why: String) {
        self.events.push_back(Event::Halt(Halt::Cost(why)));
        self.withdraw();
    }

    fn withdraw(&mut self) {
        self.events.extend(self.waiting.drain(..).map(|ask| Event::Withdrawn(ask.id)));
    }

    fn settle(&mut self, ask_id: &str, cost: Option<&Cost>) {
        let Some(held) = self.held.remove(ask_id) else { return };
        let amount = cost
            .map_or(Some(0.0), |cost| self.terms.price.of(&Cost { in_batch: self.terms.in_batches, ..cost.clone() }));
        let amount =
            amount.map(|amount| if cost.is_some_and(|cost| cost.timed_out) { amount.max(held) } else { amount });
        self.excess += (amount.unwrap_or(0.0) - held).max(0.0);
        self.terms.account.0.send_modify(|balance| balance.settle(held, amount.unwrap_or(held)));
        if amount.is_none() {
            self.stop("the server gives no token counts, so --max-cost cannot be kept; drop it to go on".to_owned());
        }
    }
}

impl Candidate for Capped {
    fn opening(&mut self) -> Vec<Record> {
        self.model.opening()
    }

    fn handling(&self) -> Handling {
        self.model.handling()
    }

    fn ask(&mut self, ask: Ask) {
        self.waiting.push_back(ask);
    }

    fn next_event(&mut self) -> LocalBoxFuture<'_, Event> {
        Box::pin(async {
            loop {
                if self.events.is_empty() {
                    self.send_what_fits();
                }
                if let Some(event) = self.events.pop_front() {
                    return event;
                }
                let event = tokio::select! {
                    biased;
                    event = self.model.next_event() => event,
                    _ = self.changes.changed(), if !self.waiting.is_empty() => continue,
                };
                match &event {
                    Event::Reply(reply) => {
                        self.settle(reply.ask_id.as_deref().unwrap_or_default(), reply.cost.as_ref())
                    }
                    Event::Withdrawn(ask_id) => self.settle(ask_id, None),
                    _ => {}
                }
                return event;
            }
        })
    }

    fn has_news(&self) -> bool {
        !self.events.is_empty() || self.model.has_news()
    }

    fn wind_down(&mut self) {
        self.withdraw();
        self.model.wind_down();
    }
}

/// Other runs may be waiting for what is held. What was left in flight may have cost all of that.
impl Drop for Capped {
    fn drop(&mut self) {
        self.held.values().for_each(|&held| self.terms.account.0.send_modify(|balance| balance.settle(held, held)));
    }
}

/// What a provider adds to a request's own text: the roles, and its instructions on tools.
const FRAME_TOKENS: usize = 64;
const TOOLS_FRAME_TOKENS: usize = 1000;
/// Providers scale an image down, so its size says nothing of its tokens.
const IMAGE_TOKENS: usize = 6000;

/// The most that a request can cost: no token is shorter than a byte, and no reply longer than its budget.
fn at_most(price: &Price, ask: &Ask, budget: u32, in_batch: bool) -> f64 {
    let media = ask.case().files.values().filter_map(|file| file.media());
    let media = media.map(|(kind, base64)| if kind.starts_with("image/") { IMAGE_TOKENS } else { base64.len() });
    let of_step = |step: &Step| match step {
        Step::Candidate(answer) => json::compact(answer).len(),
        other => json::compact(other).len(),
    };
    let history: usize = ask.history.iter().map(of_step).sum();
    let text = history + json::compact(&(&ask.prompt, &ask.tools)).len() + ask.system_prompt.encoded_len();
    let frame = FRAME_TOKENS + if ask.tools.is_empty() && ask.reply_form.is_none() { 0 } else { TOOLS_FRAME_TOKENS };
    price.at_most_for((text + frame + media.sum::<usize>()) as u64, budget.into(), in_batch)
}
