//! Models behind an API, as candidates. `docs/providers.md` says how each reply and error is read.

mod batch;
mod call;
mod completion;
mod delta;
mod endpoint;
mod failure;
mod http;
mod pool;
mod probe;
mod redact;
mod request;
mod stream;
#[cfg(test)]
mod tests;
mod throttle;
mod tool_names;

pub use batch::Batches;
pub use endpoint::{Endpoint, SetupError, model_name, parse_base_url};
pub use pool::Pool;
pub use tool_names::check_tool_names;
