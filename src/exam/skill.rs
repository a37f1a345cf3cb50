//! A skill as it was when the exam was read.

use serde::{Deserialize, Serialize};

use super::Files;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Skill {
    /// The name of its folder.
    pub folder: String,
    /// The name and description in its front matter.
    pub name: String,
    pub description: String,
    /// Without its tests, evals, run folders, dotfiles and links.
    pub files: Files,
}

impl Skill {
    pub fn is_called(&self, name: &str) -> bool {
        [&self.name, &self.folder].iter().any(|own| own.eq_ignore_ascii_case(name))
    }

    /// The text of its `SKILL.md`.
    pub fn instructions(&self) -> &str {
        let file = self.files.iter().find(|(path, _)| path.eq_ignore_ascii_case("SKILL.md"));
        file.and_then(|(_, file)| file.text()).unwrap_or_default()
    }
}

/// How a skill is given to the candidate.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum SkillMode {
    /// All of it in the system prompt
    #[default]
    Inline,
    /// SKILL.md in the system prompt, and the tools `read_file` and `list_dir`
    Files,
    /// Only its name and description, among its siblings', and the tool `load_skill`
    Catalog,
}
