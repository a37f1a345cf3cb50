//! Getting one answer: tries, retries and waits, all within stated bounds.

use std::ops::ControlFlow::{Break, Continue};
use std::time::Duration;

use tokio::sync::mpsc;
use tokio::time::{Instant, sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::{Answerer, CallEnd, Failure, Kind, Redactor, RetryBudget, Spending, Throttle, Tried, backoff, probe};
use crate::exam::{ApiPace, Ask, Cost};
use crate::support::SECONDS;

/// What all calls of a run share.
pub struct Caller<A> {
    pub answerer: A,
    pub redactor: Redactor,
    /// `None`: no try has a time limit.
    pub pace: Option<ApiPace>,
    pub throttle: Throttle,
    /// The run has stopped before, so an error that would stop it again is put to the test.
    pub is_resumed: bool,
    /// Once cancelled, no try is begun. Those under way go on.
    pub stopping: CancellationToken,
    /// Why a case is taking long, for the person who waits.
    pub remarks: mpsc::Sender<String>,
}

impl<A: Answerer> Caller<A> {
    pub async fn call(&self, ask: &Ask, spending: &mut Spending) -> CallEnd {
        let pace = self.pace.unwrap_or_default();
        let (mut left, mut probe_got_through) = (RetryBudget::new(pace), false);
        loop {
            let Some(turn) = self.stopping.run_until_cancelled(self.throttle.turn()).await else {
                return CallEnd::Withdrawn;
            };
            let began = Instant::now();
            let tried = self.try_in_time(ask, &mut left, spending).await;
            let took_ms = began.elapsed().as_millis() as u64;
            spending.cost.earlier_ms += if matches!(tried, Ok(Tried::Done(_))) { 0 } else { took_ms };
            let failure = match tried {
                Ok(Tried::Done(outcome)) => {
                    turn.succeeded();
                    spending.cost.latency_ms = Some(took_ms);
                    return CallEnd::Settled(outcome);
                }
                Ok(Tried::Again) => continue,
                Ok(Tried::Declined) => return CallEnd::Withdrawn,
                Err(failure) => failure,
            };

            let delay = failure.delay.unwrap_or_else(|| backoff(left.failures, fastrand::f64()));
            // A wait that this case will not sit out holds up no other.
            let pause = if delay > left.wait { Duration::ZERO } else { delay };
            // A refusal that viva's own crowding caused is no fault of this case, and costs it no retry.
            let is_free = failure.kind == Kind::RateLimited && turn.refused(pause) && pace.max_retries > 0;
            if ask.is_capped && (spending.cost.tokens.is_some() || spending.cost.timed_out) {
                left = left.without_retries();
            }
            left = match left.after(&failure, delay, is_free) {
                Continue(left) => left,
                Break(CallEnd::Fatal(_)) if probe_got_through => {
                    return CallEnd::Settled(probe::blame_the_case(&failure));
                }
                // The trouble may have passed in between, so the case has one more try.
                Break(CallEnd::Fatal(_)) if self.probe(ask, &failure, &mut left, &mut spending.cost).await => {
                    probe_got_through = true;
                    continue;
                }
                Break(end @ CallEnd::Fatal(_)) => {
                    self.stopping.cancel();
                    return end;
                }
                Break(end) => return end,
            };
            drop(turn);
            let (case_id, seconds) = (&ask.asking.seat.case_id, delay.as_secs_f64());
            let remark = format!("{case_id}: {}; trying again in {seconds:.1} s", failure.message);
            // Remarks are dropped when many are waiting.
            let _ = self.remarks.try_send(self.redactor.message(&remark));
            self.stopping.run_until_cancelled(sleep(delay)).await;
        }
    }

    /// Whether a harmless question is spared what `ask` met. The case pays for finding out.
    async fn probe(&self, ask: &Ask, met: &Failure, left: &mut RetryBudget, cost: &mut Cost) -> bool {
        if !self.is_resumed || self.stopping.is_cancelled() {
            return false;
        }
        let mut spending = Spending { cost: std::mem::take(cost), ..Spending::default() };
        let tried = self.try_in_time(&probe::in_place_of(ask, met.may_be_about_size()), left, &mut spending).await;
        *cost = Cost { stop_reason: None, request_id: None, served_model: None, ..spending.cost };
        tried.err().is_none_or(|failure| matches!(failure.kind, Kind::Final | Kind::Filtered))
    }

    async fn try_in_time(&self, ask: &Ask, left: &mut RetryBudget, spending: &mut Spending) -> Result<Tried, Failure> {
        let limit = self.pace.map_or(Duration::from_secs_f64(SECONDS), |_| left.request_time(ask.timeout_s));
        let late =
            |_| Err(Failure::new(Kind::Passing, format!("the request timed out after {:.1} s", limit.as_secs_f64())));
        let began = Instant::now();
        let in_time = timeout(limit, self.answerer.answer(ask, spending)).await;
        spending.cost.timed_out |= in_time.is_err();
        let mut tried = in_time.unwrap_or_else(late);
        *left = left.less(began.elapsed());
        if let Some(body) = tried.as_mut().err().and_then(|failure| failure.received.take()) {
            spending.last_body = Some(body);
        }
        tried
    }
}
