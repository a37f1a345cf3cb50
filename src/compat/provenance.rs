//! What the original's current reports say of a suite's inputs and tools.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::teaching::{self, TASK};
use crate::exam::{ApiPace, Listed, ToolOffer};

/// Its online lookup of quotations, which viva leaves to an MCP server.
pub const LOOKUP: &str = "fojin_verify_trace";

/// The keys of a suite that stands under a catalog of skills.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Provenance {
    pub evaluation_identity: Identity,
    /// The files of `skill_sha256` were the same when the run's first session ended.
    pub inputs_stable: bool,
    /// The tools that every case was offered.
    pub skill_tools: Vec<String>,
    /// A server's `fojin_verify_trace` is among them.
    pub quote_verify_tool: bool,
}

/// What was examined.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Identity {
    /// A hash of the files that the original hashes. Compare it only with one of the same `hashed_by`.
    pub skill_sha256: String,
    /// Null: the original's is of its own scripts. `run.viva_version` names the grader.
    pub grader_sha256: Option<String>,
    /// `viva`.
    #[serde(default)]
    pub hashed_by: String,
}

impl Provenance {
    pub fn of(listed: &Listed, served: &[ToolOffer], inputs_stable: bool) -> Self {
        let own = listed.teaching.iter().flat_map(|mode| teaching::offers(mode.has_subagents)).map(|offer| offer.name);
        let names: indexmap::IndexSet<String> = own.chain(served.iter().map(|offer| offer.name.clone())).collect();
        let skill_sha256 = listed.skill_sha256.clone();
        Self {
            evaluation_identity: Identity { skill_sha256, grader_sha256: None, hashed_by: "viva".to_owned() },
            inputs_stable,
            quote_verify_tool: names.contains(LOOKUP),
            skill_tools: names.into_iter().collect(),
        }
    }

    pub fn has_tools(&self) -> bool {
        !self.skill_tools.is_empty()
    }

    pub fn has_subagents(&self) -> bool {
        self.skill_tools.iter().any(|tool| tool == TASK)
    }

    /// The most that a case's requests can take: in a loop, the deadline and one that began just before it.
    pub fn ceiling_s(&self, pace: ApiPace) -> f64 {
        pace.ceiling_s() + if self.has_tools() { teaching::deadline_s(pace, self.has_subagents()) } else { 0.0 }
    }
}
