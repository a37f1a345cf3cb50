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
pub use completion::{
    Completion, Ending, ended, failed, filtered, is_thinking, items, joined_text, joined_thinking, text_of,
    within_limit,
};
pub use dialect::{Dialect, Message, Request};
pub use dialects::{Chat, Messages};
pub use endpoint::Endpoint;
pub use providers::{BATCH_HELP, DEFAULT_PROVIDER, MODEL_HELP, PROVIDERS, Provider, provider_names};
pub use stream::{Assembly, MOST_PARTS, Object, Part, append, into_object, take, update};
pub use transport::{Received, read_json, request_id, send};
