//! All that is particular to Master-skill, whose grader viva replaces. Each part extends one module of the core.

pub mod adjudication;
pub mod canon;
pub mod catalog;
pub mod command_line;
pub mod names;
pub mod script;
pub mod skills;
pub mod structure;
pub mod summaries;
