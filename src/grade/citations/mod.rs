//! The citation audit: what an answer cites, and whether the suite declares it.

mod auditor;
mod block;
mod brackets;
mod by_scheme;
mod declared;
mod findings;
mod presets;
mod scheme;
mod titles;

pub use auditor::Auditor;
pub use block::{Block, Cited};
pub use brackets::{Bracket, delimited, region};
pub use by_scheme::SchemeRules;
pub use declared::Declared;
pub use findings::assess_citations;
pub use presets::{Found, url_key};
pub use scheme::{Pattern, Preset, Scheme};
pub use titles::Titles;
