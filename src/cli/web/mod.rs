//! The server of `viva review --web`, on loopback.

mod guard;
mod routes;
mod server;

pub use server::serve;
