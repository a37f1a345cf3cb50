//! Slowing the whole pool after a 429, and speeding it up again.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::sync::Semaphore;
use tokio::time::Instant;

#[derive(Debug)]
pub struct Throttle {
    turns: Semaphore,
    state: Mutex<State>,
}

#[derive(Debug)]
struct State {
    pace: Pace,
    /// Turns that were out when the limit fell, and are not to come back.
    owed: usize,
    in_flight: usize,
    paused_until: Instant,
    /// Rises with every cut. Requests that were sent together are refused together, and count once.
    round: u64,
}

/// How many requests may be in flight.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Pace {
    pub limit: usize,
    most: usize,
    /// The limit at which the server last refused.
    refused_at: usize,
    successes: usize,
}

impl Pace {
    pub fn new(most: usize) -> Self {
        Self { limit: most, most, refused_at: usize::MAX, successes: 0 }
    }

    pub fn refused(self) -> Self {
        Self { limit: (self.limit / 2).max(1), refused_at: self.limit, successes: 0, ..self }
    }

    /// It climbs quickly to just below where it was refused, and from there once for each round of successes.
    pub fn succeeded(self) -> Self {
        let climbs = self.limit + 1 < self.refused_at || self.successes + 1 >= self.limit;
        if climbs {
            Self { limit: (self.limit + 1).min(self.most), successes: 0, ..self }
        } else {
            Self { successes: self.successes + 1, ..self }
        }
    }
}

/// The right to send one request.
#[derive(Debug)]
pub struct Permit<'a> {
    throttle: &'a Throttle,
    round: u64,
    had_company: bool,
}

impl Throttle {
    pub fn new(concurrency: usize) -> Self {
        let state =
            State { pace: Pace::new(concurrency), owed: 0, in_flight: 0, paused_until: Instant::now(), round: 0 };
        Self { turns: Semaphore::new(concurrency), state: Mutex::new(state) }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub async fn turn(&self) -> Permit<'_> {
        loop {
            // The semaphore is never closed.
            let permit = self.turns.acquire().await.ok();
            let paused_until = self.state().paused_until;
            if paused_until > Instant::now() {
                tokio::time::sleep_until(paused_until).await;
            }
            let mut state = self.state();
            if state.paused_until > paused_until {
                continue;
            }
            permit.into_iter().for_each(tokio::sync::SemaphorePermit::forget);
            if state.owed > 0 {
                state.owed -= 1;
                continue;
            }
            state.in_flight += 1;
            return Permit { throttle: self, round: state.round, had_company: state.in_flight > 1 };
        }
    }
}

impl Permit<'_> {
    pub fn succeeded(&self) {
        let mut state = self.throttle.state();
        if state.round == self.round {
            let before = state.pace.limit;
            state.pace = state.pace.succeeded();
            self.throttle.turns.add_permits(state.pace.limit - before);
        }
    }

    /// Pauses the pool, and says whether viva's own other requests may have been the cause.
    pub fn refused(&self, pause: Duration) -> bool {
        let mut state = self.throttle.state();
        state.paused_until = state.paused_until.max(Instant::now() + pause);
        let was_crowded = self.had_company || state.in_flight > 1 || state.round != self.round;
        if state.round == self.round {
            let before = state.pace.limit;
            state.pace = state.pace.refused();
            state.owed += before - state.pace.limit;
            state.round += 1;
        }
        was_crowded
    }
}

impl Drop for Permit<'_> {
    fn drop(&mut self) {
        self.throttle.state().in_flight -= 1;
        self.throttle.turns.add_permits(1);
    }
}
