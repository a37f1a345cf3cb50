//! Anthropic's Message Batches: half the price, and the answers later.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::LocalBoxFuture;
use reqwest::{RequestBuilder, Url};
use serde_json::Value;
use tokio::sync::mpsc;
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::{Ending, Endpoint, Request, read_json, send};
use crate::exam::{ApiPace, Ask, Batch, Candidate, Channel, Cost, Event, Halt, Handling, Ledger, Outcome, Record};
use crate::pool::{Failure, Kind, backoff, probe};
use crate::support::{LINE, MIB, count, json};

/// The provider takes 100,000 requests, the probe included, or 256 MB. Smaller bodies upload within a request's time.
const MOST_REQUESTS: usize = 99_999;
const MOST_BYTES: usize = 64 * MIB;

const LONGEST_POLL: Duration = Duration::from_secs(30);

/// Asking after a batch costs nothing, so it is tried more often than a paid request.
const FREE_RETRIES: u32 = 4;

/// Once this many batches have ended in an error that stopped the run, the next ones carry a probe.
const CLOSED_BEFORE_PROBING: usize = 2;

#[derive(Debug)]
pub struct Batches {
    client: Arc<BatchClient>,
    /// Batches of earlier sessions.
    paid_for: Vec<Batch>,
    asked: Vec<Ask>,
    work: JoinSet<()>,
    events: mpsc::Receiver<Event>,
}

#[derive(Debug)]
struct BatchClient {
    endpoint: Endpoint,
    pace: ApiPace,
    /// A batch that the provider no longer knows is given up, and its questions are open again.
    give_up_lost: bool,
    /// The run has stopped before, so a refusal to make a batch is put to the test.
    is_resumed: bool,
    carries_probe: bool,
    stopping: CancellationToken,
    events: mpsc::Sender<Event>,
}

/// What a batch's results held besides answers.
#[derive(Debug, Default)]
struct Setbacks {
    /// By `ask_id`, the errors that every case would probably meet.
    fatal: BTreeMap<String, Failure>,
    probe_got_through: bool,
}

impl Batches {
    /// Goes on from the batches and sessions that `ledger` has had.
    pub fn new(endpoint: Endpoint, pace: ApiPace, ledger: &Ledger, give_up_lost: bool) -> Self {
        let (sender, events) = mpsc::channel(256);
        let paid_for = ledger.batches().to_vec();
        let client = Arc::new(BatchClient {
            endpoint,
            pace,
            give_up_lost,
            is_resumed: ledger.last_session().is_some(),
            carries_probe: paid_for.iter().filter(|batch| batch.ask_ids.is_empty()).count() >= CLOSED_BEFORE_PROBING,
            stopping: CancellationToken::new(),
            events: sender,
        });
        Self { client, paid_for, asked: Vec::new(), work: JoinSet::new(), events }
    }
}

impl Candidate for Batches {
    fn opening(&mut self) -> Vec<Record> {
        vec![Record::Opened(self.client.endpoint.session(Channel::Batch, self.client.pace))]
    }

    fn handling(&self) -> Handling {
        Handling { paid: true, ..Handling::holding(usize::MAX) }
    }

    fn ask(&mut self, ask: Ask) {
        self.asked.push(self.client.endpoint.aliases.apply(Cow::Owned(ask)).into_owned());
    }

    /// Questions gather until the last round is over, so a conversation's next turns go together.
    fn next_event(&mut self) -> LocalBoxFuture<'_, Event> {
        Box::pin(async {
            loop {
                if self.work.is_empty() && self.events.is_empty() && !self.asked.is_empty() {
                    self.work
                        .spawn(Arc::clone(&self.client).round(std::mem::take(&mut self.asked), self.paid_for.clone()));
                }
                tokio::select! {
                    biased;
                    Some(event) = self.events.recv() => return event,
                    Some(done) = self.work.join_next() => done.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic())),
                }
            }
        })
    }

    fn wind_down(&mut self) {
        self.client.stopping.cancel();
    }
}

impl BatchClient {
    async fn tell(&self, event: Event) {
        // The receiver goes only when the run is over.
        let _ = self.events.send(event).await;
    }

    async fn halt(&self, failure: &Failure) {
        let advice = if let Kind::Fatal(advice) = failure.kind { format!("; {advice}") } else { String::new() };
        self.stopping.cancel();
        self.tell(Event::Halt(Halt::Provider(self.endpoint.redactor.message(&format!("{}{advice}", failure.message)))))
            .await;
    }

    /// Submits what is in no batch yet, then collects every batch that holds one of `asks`.
    async fn round(self: Arc<Self>, mut asks: Vec<Ask>, mut batches: Vec<Batch>) {
        let mut awaited: HashSet<String> = asks.iter().map(|ask| ask.id.clone()).collect();
        batches.retain(|batch| batch.ask_ids.iter().any(|id| awaited.contains(id)));
        let covered: HashSet<&String> = batches.iter().flat_map(|batch| &batch.ask_ids).collect();
        asks.retain(|ask| !covered.contains(&ask.id));

        batches.extend(self.submit_all(&asks, &mut awaited).await);
        for batch in &batches {
            let remark = format!(
                "Waiting for batch {} ({}). It goes on if you stop; `viva resume` collects it.",
                batch.id,
                count(batch.ask_ids.len(), "question")
            );
            self.tell(Event::Remark(self.endpoint.redactor.message(&remark))).await;
            if let Some(Err(failure)) = self.stopping.run_until_cancelled(self.collect(batch, &mut awaited)).await {
                self.report_lost(batch, failure).await;
            }
        }
        for ask_id in awaited {
            self.tell(Event::Withdrawn(ask_id)).await;
        }
    }

    async fn report_lost(&self, batch: &Batch, failure: Failure) {
        if failure.status != Some(404) {
            return self.halt(&failure).await;
        }
        let advice = if self.give_up_lost {
            self.tell(Event::Record(Record::BatchClosed(batch.id.clone()))).await;
            "it is given up, and the next resume asks its questions again"
        } else {
            "use the key that made it or, if its results have expired, give it up with `viva resume --retry`"
        };
        self.halt(&Failure::new(Kind::Fatal(advice), format!("the provider does not know batch {}", batch.id))).await;
    }

    /// Puts `asks` into batches. One that is refused for what it holds is halved, until the question at fault is alone.
    async fn submit_all(&self, asks: &[Ask], awaited: &mut HashSet<String>) -> Vec<Batch> {
        let (mut batches, mut stretches, mut probe_got_through) = (Vec::new(), vec![asks], false);
        while let Some(stretch) = stretches.pop().filter(|_| !self.stopping.is_cancelled()) {
            let Some(first) = stretch.first() else { continue };
            let (body, taken) = self.body(stretch, self.carries_probe);
            let (sent, rest) = stretch.split_at(taken);
            stretches.push(rest);
            let mut failure = match self.submit(body).await {
                Ok(id) => {
                    let batch = Batch { id, ask_ids: sent.iter().map(|ask| ask.id.clone()).collect() };
                    self.tell(Event::Record(Record::Batched(batch.clone()))).await;
                    batches.push(batch);
                    continue;
                }
                Err(failure) => failure,
            };
            let is_refusal = matches!(failure.status, Some(400..500))
                && matches!(failure.kind, Kind::Fatal(_) | Kind::Final | Kind::Filtered);
            // A key can also go bad on the way, so no question is blamed on an earlier probe's word.
            if is_refusal && self.is_resumed && (taken == 1 || !probe_got_through) {
                let probe = probe::in_place_of(first, failure.may_be_about_size());
                probe_got_through = self.submit(self.body(&[probe], false).0).await.is_ok();
            }
            if !(is_refusal && probe_got_through) {
                self.halt(&failure).await;
            } else if taken == 1 {
                let body = failure.received.take();
                let outcome = if failure.kind == Kind::Filtered {
                    failure.into_outcome()
                } else {
                    probe::blame_the_case(&failure)
                };
                self.settle(&first.id, outcome, Cost::default(), body, awaited).await;
            } else {
                stretches.extend([&sent[taken / 2..], &sent[..taken / 2]]);
            }
        }
        batches
    }

    /// The body of one batch from the front of `asks`, and how many of them it holds.
    fn body(&self, asks: &[Ask], with_probe: bool) -> (Vec<u8>, usize) {
        let add = |body: &mut Vec<u8>, ask: &Ask| {
            let separator = if body.ends_with(b"[") { "" } else { "," };
            body.extend_from_slice(format!(r#"{separator}{{"custom_id":"{}","params":"#, ask.id).as_bytes());
            self.endpoint.dialect.write_body(Request::new(&self.endpoint.model, &self.endpoint.settings, ask), body);
            body.push(b'}');
        };
        let (mut body, mut taken) = (br#"{"requests":["#.to_vec(), 0);
        while let Some(ask) = asks.get(taken).filter(|_| body.len() < MOST_BYTES && taken < MOST_REQUESTS) {
            add(&mut body, ask);
            taken += 1;
        }
        if let Some(first) = asks.first().filter(|_| with_probe) {
            add(&mut body, &probe::in_place_of(first, false));
        }
        body.extend_from_slice(b"]}");
        (body, taken)
    }

    /// Makes one batch, and returns its id.
    async fn submit(&self, body: Vec<u8>) -> Result<String, Failure> {
        let url = self.endpoint.url(&["v1", "messages", "batches"]);
        // Only an outright refusal is tried again. After a timeout the batch may exist, and be billed.
        let was_refused =
            |failure: &Failure| failure.kind == Kind::Unreachable || matches!(failure.status, Some(429 | 503 | 529));
        let created = self
            .persist(self.pace.max_retries, was_refused, || self.fetch(self.endpoint.post(url.clone(), body.clone())))
            .await?;
        created["id"]
            .as_str()
            .map(str::to_owned)
            .ok_or_else(|| Failure::new(Kind::Final, "the provider gave the batch no id"))
    }

    async fn in_time<T>(&self, work: impl Future<Output = Result<T, Failure>>) -> Result<T, Failure> {
        let late = |_| {
            Err(Failure::new(
                Kind::Passing,
                format!("a request about a batch timed out after {} s", self.pace.request_timeout_s),
            ))
        };
        timeout(Duration::from_secs_f64(self.pace.request_timeout_s), work).await.unwrap_or_else(late)
    }

    async fn fetch(&self, request: RequestBuilder) -> Result<Value, Failure> {
        self.in_time(async { Ok(read_json(send(request).await?, self.endpoint.dialect).await?.json) }).await
    }

    async fn persist<T, F>(
        &self,
        retries: u32,
        may_retry: fn(&Failure) -> bool,
        attempt: impl Fn() -> F,
    ) -> Result<T, Failure>
    where
        F: Future<Output = Result<T, Failure>>,
    {
        let mut failures = 0;
        loop {
            let failure = match attempt().await {
                Err(failure)
                    if failures < retries
                        && may_retry(&failure)
                        && !matches!(failure.kind, Kind::Fatal(_) | Kind::Final) =>
                {
                    failure
                }
                result => return result,
            };
            let delay = failure.delay.unwrap_or_else(|| backoff(failures, fastrand::f64()));
            if delay.as_secs_f64() > self.pace.max_wait_s
                || self.stopping.run_until_cancelled(sleep(delay)).await.is_none()
            {
                return Err(failure);
            }
            failures += 1;
        }
    }

    /// Waits for a batch to end, and returns where its results are.
    async fn await_end(&self, id: &str) -> Result<Url, Failure> {
        let url = self.endpoint.url(&["v1", "messages", "batches", id]);
        let mut pause = Duration::from_millis(250);
        loop {
            let state = self.persist(FREE_RETRIES, |_| true, || self.fetch(self.endpoint.get(url.clone()))).await?;
            if state["processing_status"] == "ended" {
                let given = state["results_url"].as_str().and_then(|url| self.endpoint.own(url));
                return Ok(given.unwrap_or_else(|| self.endpoint.url(&["v1", "messages", "batches", id, "results"])));
            }
            sleep(pause).await;
            pause = pause.mul_f64(1.5).min(LONGEST_POLL);
        }
    }

    async fn collect(&self, batch: &Batch, awaited: &mut HashSet<String>) -> Result<(), Failure> {
        let url = self.await_end(&batch.id).await?;
        let download = || self.in_time(send(self.endpoint.get(url.clone())));
        let mut response = self.persist(FREE_RETRIES, |_| true, download).await?;
        let (mut line, mut setbacks, mut is_over, mut oversized) = (Vec::new(), Setbacks::default(), false, 0);
        while !is_over {
            let chunk = self.in_time(async { response.chunk().await.map_err(Failure::of_transport) }).await?;
            is_over = chunk.is_none();
            for piece in chunk.unwrap_or_else(|| "\n".into()).split_inclusive(|&byte| byte == b'\n') {
                // An oversized line is cut, and costs its own case alone.
                line.extend_from_slice(&piece[..piece.len().min(LINE - line.len())]);
                if piece.ends_with(b"\n") {
                    let line = std::mem::take(&mut line);
                    let is_oversized = line.len() == LINE || json::has_too_many_values(&line);
                    oversized += usize::from(is_oversized);
                    if !is_oversized && let Ok(line) = String::from_utf8(line) {
                        self.deliver(line, &mut setbacks, awaited).await;
                    }
                }
            }
        }
        for (ask_id, mut failure) in setbacks.fatal {
            if !setbacks.probe_got_through {
                self.tell(Event::Record(Record::BatchClosed(batch.id.clone()))).await;
                return Err(failure);
            }
            let (body, cost) = (failure.received.take(), Cost { requests: 1, ..Cost::default() });
            self.settle(&ask_id, probe::blame_the_case(&failure), cost, body, awaited).await;
        }
        // The answers are paid for, and another download may have them.
        let missing = batch.ask_ids.iter().filter(|id| awaited.contains(*id)).count();
        if missing > oversized && !self.give_up_lost {
            let advice = "`viva resume` downloads them again, and `viva resume --retry` gives them up";
            return Err(Failure::new(
                Kind::Fatal(advice),
                format!("the results of batch {} lack {}", batch.id, count(missing, "answer")),
            ));
        }
        for ask_id in &batch.ask_ids {
            let message = "the batch's results hold no readable entry for this question".to_owned();
            self.settle(ask_id, Outcome::ApiError { message }, Cost::default(), None, awaited).await;
        }
        Ok(())
    }

    /// Credits one line of results. An error that every case would meet leaves its question open.
    async fn deliver(&self, line: String, setbacks: &mut Setbacks, awaited: &mut HashSet<String>) {
        let mut entry: Value = serde_json::from_str(&line).unwrap_or_default();
        let Some(ask_id) = entry["custom_id"].as_str().map(str::to_owned) else { return };
        if ask_id == probe::ID {
            setbacks.probe_got_through = entry["result"]["type"] == "succeeded";
            return;
        }
        let mut cost = Cost { requests: 1, ..Cost::default() };
        let outcome = match entry["result"]["type"].as_str().unwrap_or("unknown") {
            "succeeded" => match self.endpoint.dialect.read(entry["result"]["message"].take(), &[]).charge(&mut cost) {
                Ending::Done(outcome) | Ending::Paused(outcome, _) => self.endpoint.aliases.undo(outcome),
                Ending::Failed(failure) => failure.into_outcome(),
            },
            "errored" => match self.endpoint.blame_options(Failure::of_body(&entry["result"])) {
                failure @ Failure { kind: Kind::Fatal(_), .. } => {
                    if awaited.contains(&ask_id) {
                        setbacks.fatal.insert(ask_id, failure.with_body(line));
                    }
                    return;
                }
                failure => failure.into_outcome(),
            },
            ending => Outcome::ApiError { message: format!("the batch ended this request as `{ending}`") },
        };
        self.settle(&ask_id, outcome, cost, Some(line), awaited).await;
    }

    async fn settle(
        &self,
        ask_id: &str,
        outcome: Outcome,
        cost: Cost,
        body: Option<String>,
        awaited: &mut HashSet<String>,
    ) {
        if awaited.contains(ask_id) {
            let (reply, warning) = self.endpoint.redactor.reply(ask_id, outcome, cost, Vec::from_iter(body));
            if let Some(warning) = warning {
                self.tell(Event::Record(warning)).await;
            }
            self.tell(Event::Reply(reply)).await;
            awaited.remove(ask_id);
        }
    }
}
