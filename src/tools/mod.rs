//! Tools that other programs run: MCP servers, spoken to over their stdin and stdout.

mod connection;
mod content;
mod fault;
mod incoming;
mod server;
mod servers;
#[cfg(test)]
mod tests;

pub use servers::Servers;
