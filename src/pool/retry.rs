//! Whether to try again, and when. Nothing here waits, or reads a clock.

use std::ops::ControlFlow;
use std::time::Duration;

use super::{Failure, Kind};
use crate::exam::{ApiPace, Outcome};
use crate::support::SECONDS;

/// From half a second, doubling up to eight. `jitter`, from 0 to 1, takes up to a quarter off so that clients spread out.
pub fn backoff(failures: u32, jitter: f64) -> Duration {
    Duration::from_secs_f64((0.5 * f64::from(1 << failures.min(4))) * (1.0 - 0.25 * jitter))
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

/// What one answer may still use.
#[derive(Debug, Clone, Copy)]
pub struct RetryBudget {
    /// For requests and for viva's own backoff: the reported ceiling.
    time: Duration,
    /// For the waits that a server asks for.
    pub wait: Duration,
    retries: u32,
    pub failures: u32,
    pace: ApiPace,
}

impl RetryBudget {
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

    pub fn without_retries(self) -> Self {
        Self { retries: 0, ..self }
    }

    pub fn less(self, time: Duration) -> Self {
        Self { time: self.time.saturating_sub(time), ..self }
    }

    /// The retry policy: what is left for another try after `delay`, or else how the call ends.
    pub fn after(mut self, failure: &Failure, delay: Duration, is_free: bool) -> ControlFlow<CallEnd, Self> {
        let Failure { kind, message, .. } = failure;
        let is_servers_wait = failure.delay.is_some() || *kind == Kind::RateLimited;
        self.failures += 1;
        ControlFlow::Break(match kind {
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
                return ControlFlow::Continue(self);
            }
            Kind::Unreachable => {
                CallEnd::Fatal(format!("{message}; check the URL and any proxy, and that the server is up"))
            }
            Kind::RateLimited | Kind::Passing => CallEnd::Outage(message.clone()),
        })
    }
}
