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
use super::{Endpoint, http};
use crate::exam::{ApiPace, Ask, Cost, Outcome};

/// How often a paused turn is continued before it counts as cut off.
const MOST_PAUSES: u32 = 5;

/// What all calls of a run share.
#[derive(Debug)]
pub struct Caller {
    pub endpoint: Endpoint,
    pub pace: ApiPace,
    pub throttle: Throttle,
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
struct Allowance {
    /// For requests and for viva's own backoff: the reported ceiling.
    time: Duration,
    /// For the waits that a server asks for.
    wait: Duration,
    retries: u32,
    failures: u32,
}

impl Caller {
    pub async fn call(&self, ask: &Ask, cost: &mut Cost) -> CallEnd {
        let request_time = Duration::from_secs_f64(self.pace.request_timeout_s.min(ask.timeout_s));
        let mut left = Allowance {
            time: Duration::from_secs_f64(self.pace.ceiling_s().min(crate::limits::SECONDS)),
            wait: Duration::from_secs_f64(self.pace.max_wait_s),
            retries: self.pace.max_retries,
            failures: 0,
        };
        let (mut paused, mut pauses) = (Vec::new(), 0);
        loop {
            let Some(turn) = self.stopping.run_until_cancelled(self.throttle.turn()).await else {
                return CallEnd::Withdrawn;
            };
            let (began, limit) = (Instant::now(), request_time.min(left.time));
            let renamed = self.endpoint.new_budget_name.load(Ordering::Relaxed);
            let result = timeout(limit, self.request(ask, &paused, renamed, cost)).await;
            left.time = left.time.saturating_sub(began.elapsed());
            let failure = match result {
                Ok(Ok(Ending::Done(outcome))) => {
                    turn.succeeded();
                    cost.latency_ms = Some(began.elapsed().as_millis() as u64);
                    return CallEnd::Settled(outcome);
                }
                Ok(Ok(Ending::Paused(blocks))) if pauses == MOST_PAUSES => {
                    return CallEnd::Settled(completion::unfinished(&blocks));
                }
                Ok(Ok(Ending::Paused(blocks))) => {
                    (paused, pauses) = (blocks, pauses + 1);
                    continue;
                }
                Ok(Err(failure))
                    if !renamed
                        && failure.kind == Kind::Final
                        && failure.message.contains("max_completion_tokens")
                        && !self.endpoint.is_anthropic() =>
                {
                    self.endpoint.new_budget_name.store(true, Ordering::Relaxed);
                    continue;
                }
                Ok(Ok(Ending::Failed(message))) => Failure::new(Kind::Passing, message),
                Ok(Err(failure)) => failure,
                Err(_) => {
                    Failure::new(Kind::Passing, format!("the request timed out after {:.1} s", limit.as_secs_f64()))
                }
            };
            let delay = failure.delay.unwrap_or_else(|| backoff(left.failures));
            // A refusal that viva's own crowding caused is no fault of this case, and costs it no retry.
            let is_free =
                failure.kind == Kind::RateLimited && turn.refused(delay.min(left.wait)) && self.pace.max_retries > 0;
            let remark = format!(
                "{}: {}; trying again in {:.1} s",
                ask.asking.seat.case_id,
                failure.message,
                delay.as_secs_f64()
            );
            if let Some(end) = self.spend(&mut left, failure, delay, is_free) {
                if matches!(end, CallEnd::Fatal(_)) {
                    self.stopping.cancel();
                }
                return end;
            }
            drop(turn);
            // Remarks are dropped when many are waiting.
            let _ = self.remarks.try_send(self.endpoint.redactor.message(&remark));
            self.stopping.run_until_cancelled(sleep(delay)).await;
        }
    }

    /// Charges a failure and its delay to the allowance. `None` means: wait, and try again.
    fn spend(&self, left: &mut Allowance, failure: Failure, delay: Duration, is_free: bool) -> Option<CallEnd> {
        let Failure { kind, message, .. } = failure;
        let is_servers_wait = failure.delay.is_some() || kind == Kind::RateLimited;
        left.failures += 1;
        Some(match kind {
            Kind::Fatal(advice) => CallEnd::Fatal(format!("{message}; {advice}")),
            Kind::Filtered => CallEnd::Settled(Outcome::Filtered { text: String::new() }),
            Kind::Final => CallEnd::Settled(Outcome::ApiError { message }),
            _ if is_servers_wait && delay > left.wait => {
                let (wanted, most) = (delay.as_secs_f64(), self.pace.max_wait_s);
                CallEnd::Fatal(format!(
                    "{message}; another {wanted:.0} s of waiting would pass --max-retry-wait ({most} s), so go on later"
                ))
            }
            _ if (left.retries > 0 || is_free) && left.time > if is_servers_wait { Duration::ZERO } else { delay } => {
                *if is_servers_wait { &mut left.wait } else { &mut left.time } -= delay;
                left.retries -= u32::from(!is_free);
                return None;
            }
            Kind::Unreachable => CallEnd::Fatal(format!("{message}; check the base URL, and that the server is up")),
            Kind::RateLimited | Kind::Passing => CallEnd::Outage(message),
        })
    }

    async fn request(&self, ask: &Ask, paused: &[Value], renamed: bool, cost: &mut Cost) -> Result<Ending, Failure> {
        let (endpoint, is_anthropic) = (&self.endpoint, self.endpoint.is_anthropic());
        let mut body = Body::new(&endpoint.model, ask);
        if renamed {
            body.rename_budget();
        }
        if needs_stream(&endpoint.model) {
            body.ask_for_stream(is_anthropic);
        }
        if !paused.is_empty() {
            body.continue_from(paused);
        }
        let url = endpoint.url(if is_anthropic { &["v1", "messages"] } else { &["chat", "completions"] });
        cost.requests += 1;
        let response = http::send(endpoint.post(url, body.to_json(ask))).await?;
        cost.request_id = http::request_id(&response);
        let reply = http::read_json(response, is_anthropic).await?;
        let completion =
            if is_anthropic { completion::from_anthropic(reply, paused) } else { completion::from_chat(&reply) };
        cost.tokens = cost.tokens.into_iter().chain(completion.tokens).reduce(crate::exam::Tokens::plus);
        cost.stop_reason = completion.stop_reason;
        Ok(completion.ending)
    }
}
