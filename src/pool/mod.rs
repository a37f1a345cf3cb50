//! Makes a candidate of anything that answers one question at a time, with concurrency, timeouts and retries.

mod answerer;
mod call;
mod cap;
mod failure;
pub mod probe;
mod redact;
mod retry;
mod tasks;
#[cfg(test)]
mod tests;
mod throttle;

pub use answerer::{Answerer, Spending, Tried};
pub use call::Caller;
pub use cap::{Account, Capped, Terms};
pub use failure::{CREDIT, Failure, Kind};
pub use redact::Redactor;
pub use retry::{CallEnd, RetryBudget, backoff};
pub use tasks::Pool;
pub use throttle::Throttle;
