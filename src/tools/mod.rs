//! Tools that other programs run: MCP servers, spoken to over their stdin and stdout.

mod connection;
mod content;
mod fault;
mod incoming;
mod server;
mod servers;
#[cfg(test)]
mod tests;

pub use connection::Connection;
pub use content::Output;
pub use fault::Fault;
pub use incoming::{MessageCodec, Meter};
pub use server::Server;
pub use servers::Servers;
