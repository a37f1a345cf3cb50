//! Getting one answer: requests, retries and waits, all within stated bounds.

use std::sync::atomic::Ordering;
use std::time::Duration;

use serde_json::Value;
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::completion::{self, Ending};
use super::failure::{Failure, Kind};
use super::request::{Body, needs_stream};
use super::throttle::Throttle;
use super::{Endpoint, http, probe};
use crate::exam::{ApiPace, Ask, Cost, Outcome};
use crate::limits::{LINE, SECONDS};

/// How often a paused turn is continued before it counts as cut off.
const MOST_PAUSES: usize = 5;

/// What all calls of a run share.
#[derive(Debug)]
pub struct Caller {
    pub endpoint: Endpoint,
    pub pace: ApiPace,
    pub throttle: Throttle,
    /// The run has stopped before, so an error that would stop it again is put to the test.
    pub is_resumed: bool,
    /// Once cancelled, no request is sent. Those in flight go on.
    pub stopping: CancellationToken,
    /// Why a case is taking long, for the person who waits.
    pub remarks: mpsc::Sender<String>,
}

#[derive(Debug)]
pub enum CallEnd {
    Settled(Outcome),
    /// The provider kept failing in a way that was not about this question.
    Outage(String),
    /// The question stays open, because the run is stopping.
    Withdrawn,
    /// The question stays open, and the run must stop.
    Fatal(String),
}

/// From half a second, doubling up to eight, less up to a quarter so that clients spread out.
pub fn backoff(failures: u32) -> Duration {
    Duration::from_secs_f64((0.5 * f64::from(1 << failures.min(4))) * (1.0 - 0.25 * fastrand::f64()))
}

/// What one answer may still use.
#[derive(Debug)]
pub struct Allowance {
    /// For requests and for viva's own backoff: the reported ceiling.
    time: Duration,
    /// For the waits that a server asks for.
    wait: Duration,
    retries: u32,
    failures: u32,
    pace: ApiPace,
}

impl Allowance {
    pub fn new(pace: ApiPace) -> Self {
        Self {
            time: Duration::from_secs_f64(pace.ceiling_s().min(SECONDS)),
            wait: Duration::from_secs_f64(pace.max_wait_s),
            retries: pace.max_retries,
            failures: 0,
            pace,
        }
    }

    /// How long the next request may take, for a case with this limit of its own.
    pub fn request_time(&self, case_timeout_s: f64) -> Duration {
        Duration::from_secs_f64(self.pace.request_timeout_s.min(case_timeout_s)).min(self.time)
    }

    pub fn spend_time(&mut self, time: Duration) {
        self.time = self.time.saturating_sub(time);
    }

    /// Charges a failure and its delay. `None` means: wait, and try again.
    pub fn spend(&mut self, failure: &Failure, delay: Duration, is_free: bool) -> Option<CallEnd> {
        let Failure { kind, message, .. } = failure;
        let is_servers_wait = failure.delay.is_some() || *kind == Kind::RateLimited;
        self.failures += 1;
        Some(match kind {
            Kind::Fatal(advice) => CallEnd::Fatal(format!("{message}; {advice}")),
            Kind::Filtered | Kind::Final => CallEnd::Settled(failure.clone().into_outcome()),
            _ if is_servers_wait && delay > self.wait => {
                let (wanted, most) = (delay.as_secs_f64(), self.pace.max_wait_s);
                CallEnd::Fatal(format!(
                    "{message}; another {wanted:.0} s of waiting would pass --max-retry-wait ({most} s), so go on later"
                ))
            }
            _ if (self.retries > 0 || is_free) && self.time > if is_servers_wait { Duration::ZERO } else { delay } => {
                *if is_servers_wait { &mut self.wait } else { &mut self.time } -= delay;
                self.retries -= u32::from(!is_free);
                return None;
            }
            Kind::Unreachable => {
                CallEnd::Fatal(format!("{message}; check the base URL and any proxy, and that the server is up"))
            }
            Kind::RateLimited | Kind::Passing => CallEnd::Outage(message.clone()),
        })
    }
}

/// What the requests for one answer took and brought.
#[derive(Debug, Default)]
pub struct Tally {
    pub cost: Cost,
    /// The blocks of a turn that has paused.
    paused: Vec<Value>,
    paused_bodies: Vec<String>,
    last_body: Option<String>,
}

impl Tally {
    /// The bodies that the answer, or the error, was read from.
    pub fn take_bodies(&mut self) -> Vec<String> {
        self.paused_bodies.drain(..).chain(self.last_body.take()).collect()
    }
}

impl Caller {
    pub async fn call(&self, ask: &Ask, tally: &mut Tally) -> CallEnd {
        let mut left = Allowance::new(self.pace);
        let mut probe_got_through = false;
        loop {
            let Some(turn) = self.stopping.run_until_cancelled(self.throttle.turn()).await else {
                return CallEnd::Withdrawn;
            };
            let (began, renamed) = (Instant::now(), self.endpoint.new_budget_name.load(Ordering::Relaxed));
            let failure = match self.request_in_time(ask, renamed, &mut left, tally).await {
                Ending::Done(outcome) => {
                    turn.succeeded();
                    tally.cost.latency_ms = Some(began.elapsed().as_millis() as u64);
                    return CallEnd::Settled(outcome);
                }
                Ending::Paused(blocks) if tally.paused_bodies.len() == MOST_PAUSES => {
                    return CallEnd::Settled(completion::unfinished(&blocks));
                }
                Ending::Paused(blocks) => {
                    tally.paused = blocks;
                    tally.paused_bodies.extend(tally.last_body.take());
                    continue;
                }
                Ending::Failed(failure)
                    if !renamed
                        && failure.kind == Kind::Final
                        && failure.message.contains("max_completion_tokens")
                        && !self.endpoint.is_anthropic() =>
                {
                    self.endpoint.new_budget_name.store(true, Ordering::Relaxed);
                    continue;
                }
                Ending::Failed(failure) => failure,
            };
            let delay = failure.delay.unwrap_or_else(|| backoff(left.failures));
            // A wait that this case will not sit out holds up no other.
            let pause = if delay > left.wait { Duration::ZERO } else { delay };
            // A refusal that viva's own crowding caused is no fault of this case, and costs it no retry.
            let is_free = failure.kind == Kind::RateLimited && turn.refused(pause) && self.pace.max_retries > 0;
            match left.spend(&failure, delay, is_free) {
                None => {}
                Some(CallEnd::Fatal(_)) if probe_got_through => {
                    return CallEnd::Settled(probe::blame_the_case(&failure));
                }
                Some(end @ CallEnd::Fatal(_)) => {
                    // The trouble may have passed in between, so the case has one more try.
                    probe_got_through = self.probe(ask, &failure, &mut left, &mut tally.cost).await;
                    if probe_got_through {
                        continue;
                    }
                    self.stopping.cancel();
                    return end;
                }
                Some(end) => return end,
            }
            drop(turn);
            let (case_id, seconds) = (&ask.asking.seat.case_id, delay.as_secs_f64());
            let remark = format!("{case_id}: {}; trying again in {seconds:.1} s", failure.message);
            // Remarks are dropped when many are waiting.
            let _ = self.remarks.try_send(self.endpoint.redactor.message(&remark));
            self.stopping.run_until_cancelled(sleep(delay)).await;
        }
    }

    /// Whether a harmless question is spared what `ask` met. The case pays for finding out.
    async fn probe(&self, ask: &Ask, met: &Failure, left: &mut Allowance, cost: &mut Cost) -> bool {
        if !self.is_resumed || self.stopping.is_cancelled() {
            return false;
        }
        let probe = probe::in_place_of(ask, met.may_be_about_size());
        let mut tally = Tally { cost: std::mem::take(cost), ..Tally::default() };
        let renamed = self.endpoint.new_budget_name.load(Ordering::Relaxed);
        let ending = self.request_in_time(&probe, renamed, left, &mut tally).await;
        *cost = Cost { stop_reason: None, request_id: None, ..tally.cost };
        !matches!(ending, Ending::Failed(failure) if !matches!(failure.kind, Kind::Final | Kind::Filtered))
    }

    async fn request_in_time(&self, ask: &Ask, renamed: bool, left: &mut Allowance, tally: &mut Tally) -> Ending {
        let (began, limit) = (Instant::now(), left.request_time(ask.timeout_s));
        let late =
            |_| Err(Failure::new(Kind::Passing, format!("the request timed out after {:.1} s", limit.as_secs_f64())));
        let result = timeout(limit, self.request(ask, renamed, tally)).await.unwrap_or_else(late);
        left.spend_time(began.elapsed());
        result.unwrap_or_else(|mut failure| {
            tally.last_body = failure.received.take().or(tally.last_body.take());
            Ending::Failed(failure)
        })
    }

    async fn request(&self, ask: &Ask, renamed: bool, tally: &mut Tally) -> Result<Ending, Failure> {
        let (endpoint, is_anthropic) = (&self.endpoint, self.endpoint.is_anthropic());
        let mut body = Body::new(&endpoint.model, ask);
        if renamed {
            body.rename_budget();
        }
        if needs_stream(&endpoint.model) {
            body.ask_for_stream(is_anthropic);
        }
        if !tally.paused.is_empty() {
            body.continue_from(&tally.paused);
        }
        let url = endpoint.url(if is_anthropic { &["v1", "messages"] } else { &["chat", "completions"] });
        tally.cost.requests += 1;
        let response = http::send(endpoint.post(url, body.to_json(ask))).await?;
        tally.cost.request_id = http::request_id(&response);
        let http::Received { json, text } = http::read_json(response, is_anthropic).await?;
        if tally.paused_bodies.iter().chain([&text]).map(String::len).sum::<usize>() > LINE {
            return Err(Failure::oversized().with_body(text));
        }
        tally.last_body = Some(text);
        let completion =
            if is_anthropic { completion::from_anthropic(json, &tally.paused) } else { completion::from_chat(&json) };
        Ok(completion.charge(&mut tally.cost))
    }
}
