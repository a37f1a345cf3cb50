//! The citation audit: what an answer cites, and whether the suite declares it.

mod auditor;
mod block;
pub mod brackets;
mod by_scheme;
mod declared;
mod findings;
mod presets;
mod scheme;
mod titles;

pub use auditor::Auditor;
pub use block::{Block, Cited};
pub use declared::Declared;
pub use findings::assess_citations;
pub use scheme::Scheme;
