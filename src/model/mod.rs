//! Models behind an API. `docs/providers.md` says how each reply and error is read.

mod batch;
mod completion;
mod dialect;
mod dialects;
mod endpoint;
mod errors;
mod providers;
mod stream;
#[cfg(test)]
mod tests;
mod transport;

pub use batch::Batches;
pub use endpoint::Endpoint;
pub use providers::{BATCH_HELP, DEFAULT_PROVIDER, MODEL_HELP, Provider, provider_names};
