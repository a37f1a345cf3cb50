//! Anthropic's Message Batches: half the price, and the answers later.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use reqwest::{RequestBuilder, Url};
use serde_json::Value;
use tokio::sync::mpsc;
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::call::backoff;
use super::completion::{self, Ending};
use super::failure::{Failure, Kind};
use super::request::Body;
use super::{Endpoint, http};
use crate::candidate::{Candidate, Event};
use crate::exam::{ApiPace, Ask, Batch, Channel, Cost, Halt, Manner, Outcome, Record, Reply, Session};
use crate::limits::{LINE, MIB};
use crate::wording::count;

/// The provider takes 100,000 requests or 256 MB. Smaller bodies upload within a request's time.
const MOST_REQUESTS: usize = 100_000;
const MOST_BYTES: usize = 64 * MIB;

const LONGEST_POLL: Duration = Duration::from_secs(30);

/// Asking after a batch costs nothing, so it is tried more often than a paid request.
const FREE_RETRIES: u32 = 4;

#[derive(Debug)]
pub struct Batches {
    clerk: Arc<Clerk>,
    /// Batches of earlier sessions.
    paid_for: Vec<Batch>,
    asked: Vec<Ask>,
    work: JoinSet<()>,
    events: mpsc::Receiver<Event>,
}

#[derive(Debug)]
struct Clerk {
    endpoint: Endpoint,
    pace: ApiPace,
    /// A batch that the provider no longer knows is given up, and its questions are open again.
    give_up_lost: bool,
    stopping: CancellationToken,
    events: mpsc::Sender<Event>,
}

impl Batches {
    pub fn new(endpoint: Endpoint, pace: ApiPace, paid_for: Vec<Batch>, give_up_lost: bool) -> Self {
        let (sender, events) = mpsc::channel(256);
        let clerk =
            Arc::new(Clerk { endpoint, pace, give_up_lost, stopping: CancellationToken::new(), events: sender });
        Self { clerk, paid_for, asked: Vec::new(), work: JoinSet::new(), events }
    }
}

impl Candidate for Batches {
    fn session(&self) -> Session {
        Session { api: Some(self.clerk.pace), ..Session::over(Channel::Batch) }
    }

    fn manner(&self) -> Manner {
        Manner { paid: true, ..Manner::holding(usize::MAX) }
    }

    fn ask(&mut self, ask: Ask) {
        self.asked.push(ask);
    }

    /// Questions gather until the last round is over, so a conversation's next turns go together.
    async fn next_event(&mut self) -> Event {
        loop {
            if self.work.is_empty() && self.events.is_empty() && !self.asked.is_empty() {
                self.work.spawn(Arc::clone(&self.clerk).round(std::mem::take(&mut self.asked), self.paid_for.clone()));
            }
            tokio::select! {
                biased;
                Some(event) = self.events.recv() => return event,
                Some(done) = self.work.join_next() => done.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic())),
            }
        }
    }

    fn wind_down(&mut self) {
        self.clerk.stopping.cancel();
    }
}

impl Clerk {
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

        let mut rest = asks.as_slice();
        while !rest.is_empty() && !self.stopping.is_cancelled() {
            match self.submit(&mut rest).await {
                Ok(batch) => {
                    self.tell(Event::Record(Record::Batched(batch.clone()))).await;
                    batches.push(batch);
                }
                Err(failure) => self.halt(&failure).await,
            }
        }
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

    /// Makes one batch from the front of `asks`.
    async fn submit(&self, asks: &mut &[Ask]) -> Result<Batch, Failure> {
        let (mut body, mut ask_ids) = (br#"{"requests":["#.to_vec(), Vec::new());
        while let Some(ask) =
            (body.len() < MOST_BYTES && ask_ids.len() < MOST_REQUESTS).then(|| asks.split_off_first()).flatten()
        {
            body.extend_from_slice(
                format!(r#"{}{{"custom_id":"{}","params":"#, if ask_ids.is_empty() { "" } else { "," }, ask.id)
                    .as_bytes(),
            );
            crate::json::write_line_safe(&mut body, &Body::new(&self.endpoint.model, ask));
            body.push(b'}');
            ask_ids.push(ask.id.clone());
        }
        body.extend_from_slice(b"]}");
        let url = self.endpoint.url(&["v1", "messages", "batches"]);
        // Only an outright refusal is tried again. After a timeout the batch may exist, and be billed.
        let was_refused =
            |failure: &Failure| failure.kind == Kind::Unreachable || matches!(failure.status, Some(429 | 503 | 529));
        let created = self
            .persist(self.pace.max_retries, was_refused, || self.fetch(self.endpoint.post(url.clone(), body.clone())))
            .await?;
        let id =
            created["id"].as_str().ok_or_else(|| Failure::new(Kind::Final, "the provider gave the batch no id"))?;
        Ok(Batch { id: id.to_owned(), ask_ids })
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
        self.in_time(async { http::read_json(http::send(request).await?, true).await }).await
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
            let delay = failure.delay.unwrap_or_else(|| backoff(failures));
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
        let download = || self.in_time(http::send(self.endpoint.get(url.clone())));
        let mut response = self.persist(FREE_RETRIES, |_| true, download).await?;
        let (mut line, mut fatal, mut is_over, mut oversized) = (Vec::new(), None, false, 0);
        while !is_over {
            let chunk = self.in_time(async { response.chunk().await.map_err(Failure::of_transport) }).await?;
            is_over = chunk.is_none();
            for piece in chunk.unwrap_or_else(|| "\n".into()).split_inclusive(|&byte| byte == b'\n') {
                // An oversized line is cut, and costs its own case alone.
                line.extend_from_slice(&piece[..piece.len().min(LINE - line.len())]);
                if piece.ends_with(b"\n") {
                    let line = std::mem::take(&mut line);
                    let is_oversized = line.len() == LINE || crate::json::has_too_many_values(&line);
                    oversized += usize::from(is_oversized);
                    let result =
                        if is_oversized { Value::Null } else { serde_json::from_slice(&line).unwrap_or_default() };
                    fatal = self.deliver(result, awaited).await.err().or(fatal);
                }
            }
        }
        if let Some(failure) = fatal {
            self.tell(Event::Record(Record::BatchClosed(batch.id.clone()))).await;
            return Err(failure);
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
            self.settle(ask_id, Outcome::ApiError { message }, Cost::default(), awaited).await;
        }
        Ok(())
    }

    /// Credits one result. An error that every case would meet leaves its question open.
    async fn deliver(&self, mut entry: Value, awaited: &mut HashSet<String>) -> Result<(), Failure> {
        let Some(ask_id) = entry["custom_id"].as_str().map(str::to_owned) else { return Ok(()) };
        let mut cost = Cost { requests: 1, ..Cost::default() };
        let outcome = match entry["result"]["type"].as_str().unwrap_or("unknown") {
            "succeeded" => {
                let completion = completion::from_anthropic(entry["result"]["message"].take(), &[]);
                (cost.tokens, cost.stop_reason) = (completion.tokens, completion.stop_reason);
                match completion.ending {
                    Ending::Done(outcome) => outcome,
                    Ending::Paused(blocks) => completion::unfinished(&blocks),
                    Ending::Failed(message) => Outcome::ApiError { message },
                }
            }
            "errored" => match Failure::of_body(&entry["result"]) {
                failure @ Failure { kind: Kind::Fatal(_), .. } => return Err(failure),
                Failure { message, .. } => Outcome::ApiError { message },
            },
            ending => Outcome::ApiError { message: format!("the batch ended this request as `{ending}`") },
        };
        self.settle(&ask_id, outcome, cost, awaited).await;
        Ok(())
    }

    async fn settle(&self, ask_id: &str, mut outcome: Outcome, mut cost: Cost, awaited: &mut HashSet<String>) {
        if awaited.contains(ask_id) {
            if let Some(warning) = self.endpoint.redactor.reply(&mut outcome, &mut cost) {
                self.tell(Event::Record(warning)).await;
            }
            self.tell(Event::Reply(Reply { cost: Some(cost), ..Reply::to(ask_id, outcome) })).await;
            awaited.remove(ask_id);
        }
    }
}
