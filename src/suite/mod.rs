//! Folders and files in; an exam's [`Paper`] and [`Key`] out. All of it is validated here.

mod allowance;
mod attach;
mod find;
pub mod fixtures;
mod folder;
mod hint;
mod key;
mod left_out;
mod load;
mod meta;
mod paper;
mod prompt;
mod scheme;

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize, Serializer};

pub use hint::{CaseFinder, CaseHint, wording as question_wording};
pub use key::{CallPattern, Checks, Form, Key, Matching, Rubric, Sources, Structure, Term};
pub use load::{Loaded, Origin, has_fixtures, has_skill, load, survey};
pub use meta::{Shelf, Sibling, Work};
pub use paper::{Case, Paper, SystemPrompt, Tool, ToolOffer};
pub use scheme::{Pattern, Preset, Scheme};

/// Which suites to load, and how.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Selection {
    #[serde(serialize_with = "lossy_paths")]
    pub paths: Vec<PathBuf>,
    /// Suites by name. Empty means all.
    pub masters: Vec<String>,
    /// Keeps each suite's easiest cases.
    pub max_tests: Option<NonZeroUsize>,
    pub prompt: PromptChoice,
    /// Reads `tests/fidelity.jsonl` alone, and builds the system prompt, as the original script does.
    pub fidelity_only: bool,
}

/// Where the system prompt comes from.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PromptChoice {
    #[default]
    Skill,
    File(#[serde(serialize_with = "lossy_path")] PathBuf),
    Nothing,
}

/// serde refuses a path that is not UTF-8, and that must not stop a run.
fn lossy_path<S: Serializer>(path: &Path, to: S) -> Result<S::Ok, S::Error> {
    to.collect_str(&path.display())
}

fn lossy_paths<S: Serializer>(paths: &[PathBuf], to: S) -> Result<S::Ok, S::Error> {
    to.collect_seq(paths.iter().map(|path| path.to_string_lossy()))
}

/// Whether `--master wanted` means the suite called `name`.
pub fn goes_by(name: &str, wanted: &str) -> bool {
    let wanted = wanted.trim_end_matches('/');
    name == wanted || name.strip_prefix("master-") == Some(wanted)
}
