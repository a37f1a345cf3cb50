//! A bot behind a JSON endpoint. `docs/http.md` says what is sent, and how each reply is read.

mod address;
mod reply;
mod service;
mod spec;
mod template;

pub use address::Address;
pub use reply::{Found, Reader};
pub use service::Service;
pub use spec::HttpSpec;
pub use template::{Place, Template, TemplateError, as_text};
