//! One file for each wire format.

mod chat;
mod messages;

pub use chat::Chat;
pub use messages::Messages;
