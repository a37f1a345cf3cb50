//! All that is particular to Master-skill, whose grader viva replaces. Each part extends one module of the core.

pub mod adjudication;
pub mod canon;
pub mod catalog;
pub mod command_line;
pub mod inputs;
pub mod layout;
pub mod lookup;
pub mod names;
pub mod provenance;
pub mod quotes;
pub mod reports;
pub mod request_plan;
pub mod script;
pub mod skills;
pub mod structure;
pub mod summaries;
pub mod teaching;
pub mod tool_log;
