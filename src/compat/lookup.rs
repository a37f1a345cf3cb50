//! The original's switch for its online lookup of quotations, a tool that viva does not have.

use super::provenance::LOOKUP;
use crate::support::Error;

pub const FLAG: &str = "--quote-verify-tool";
pub const VARIABLE: &str = "FIDELITY_QUOTE_VERIFY=1";

pub fn is_set_in_the_environment() -> bool {
    VARIABLE.split_once('=').is_some_and(|(name, on)| std::env::var_os(name).is_some_and(|value| value == on))
}

fn fix() -> String {
    format!("give --mcp 'COMMAND' for a server that offers `{LOOKUP}`, or run without the lookup")
}

pub fn refusal(switch: &str) -> Error {
    Error::usage(format!("{switch} asks for an online lookup tool, which viva does not have"), fix())
}

/// For a run that goes on all the same.
pub fn remark(switch: &str, has_servers: bool) -> String {
    if has_servers {
        format!(
            "note: {switch} adds no tool; the lookups are those of --mcp, and `skill_tools` in the report lists them"
        )
    } else {
        format!("warning: {switch} has no effect, since viva has no online lookup tool; {}", fix())
    }
}
