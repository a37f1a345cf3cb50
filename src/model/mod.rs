//! Models behind an API. `docs/providers.md` says how each reply and error is read.

mod address;
mod aliases;
mod batch;
mod completion;
mod dialect;
mod dialects;
mod endpoint;
mod errors;
mod headers;
mod options;
mod prices;
mod providers;
mod request;
mod stream;
mod structured;
#[cfg(test)]
mod tests;
mod transport;
mod vendors;

pub use aliases::Aliases;
pub use batch::Batches;
pub use completion::{
    Completion, Ending, ended, failed, filtered, is_thinking, items, joined_text, joined_thinking, own_round,
    read_call, text_of, within_limit,
};
pub use dialect::Dialect;
pub use dialects::{Chat, Messages, Responses};
pub use endpoint::Endpoint;
pub use headers::{Header, Headers, KEY_HEADERS};
pub use options::{EFFORTS, holds_address, parse_extra_body};
pub use prices::{given_price, listed_price, parse_price};
pub use providers::{API_VERSION_HELP, BATCH_HELP, DEFAULT_PROVIDER, MODEL_HELP, PROVIDERS, Provider, provider_names};
pub use request::{Attachment, Echoed, Forms, Message, Request};
pub use stream::{Assembly, MOST_PARTS, Object, Part, append, into_object, keep_worse_reason, take, update};
pub use structured::{Structure, may_refuse_the_structure};
pub use transport::{Received, read_json, read_text, request_id, send};
pub use vendors::provider_for;
