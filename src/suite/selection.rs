//! Which suites are loaded, and with which prompt.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{Columns, Narrowing};
use crate::exam::{SkillMode, Workspace};
use crate::support::{is_default, settings};

/// Which suites to load, and how.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Selection {
    #[serde(serialize_with = "settings::lossy_paths")]
    pub paths: Vec<PathBuf>,
    /// Suites by name. Empty means all.
    pub masters: Vec<String>,
    /// Keeps each suite's easiest cases.
    pub max_tests: Option<NonZeroUsize>,
    pub prompt: PromptChoice,
    /// Reads `tests/fidelity.jsonl` alone, and builds the system prompt, as the original script does.
    pub fidelity_only: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub offering: Offering,
    /// As if every `meta.json` said `quotations: true`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub quotations: bool,
    /// Suites that are left out, by name.
    #[serde(default, skip_serializing_if = "is_default")]
    pub skipped: Vec<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub narrowing: Narrowing,
    #[serde(default, skip_serializing_if = "is_default")]
    pub columns: Columns,
}

/// What the candidate gets besides words, and in what form.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Offering {
    pub skill_mode: SkillMode,
    /// For the cases that do not say.
    pub max_steps: Option<std::num::NonZeroU32>,
    pub workspace: Option<Workspace>,
    /// It takes images and PDFs.
    pub media: bool,
    /// It may have tools that no fixture declares.
    pub undeclared_tools: bool,
    /// It cannot be offered any, so a teaching mode goes without its own.
    #[serde(skip_serializing_if = "is_default")]
    pub takes_no_tools: bool,
}

/// Where the system prompt comes from.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PromptChoice {
    #[default]
    Skill,
    File(#[serde(serialize_with = "settings::lossy_path")] PathBuf),
    Nothing,
}
