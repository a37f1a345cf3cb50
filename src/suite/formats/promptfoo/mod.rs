//! promptfoo configs. `docs/promptfoo.md` says what is read of them.
//!
//! No code of a config is run, no address is taken from it, and it reads nothing outside its folder.

mod assertion;
mod case;
mod config;
mod files;
mod headers;
mod names;
mod prompts;
mod providers;
mod question;
mod references;
mod rule;
mod sheet;
mod test_list;
mod variables;

pub use config::read;
pub use names::{configs_in, has_usual_name, is_named};
