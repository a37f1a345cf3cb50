//! A skill's system prompt, and what the user is told of it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;

use super::{Allowance, Folder, SKILL, Size, entry_called};
use crate::support::{InputError, count, listed, pattern};

/// The folders that follow the skill, and what their files' titles begin with.
pub const MATERIAL: [(&str, &str); 2] = [("references", ""), ("sources", "Source: ")];

#[derive(Debug, Clone, Default)]
pub struct Prompt {
    pub text: String,
    pub files: usize,
    /// The skill's material that the text lacks, by its path in the skill.
    pub not_given: BTreeSet<String>,
}

impl Prompt {
    pub fn of_file(text: String) -> Self {
        Self { text, files: 1, ..Self::default() }
    }
    pub fn skill_alone(folder: &Folder<'_>, allowance: &mut Allowance) -> Result<Self, InputError> {
        let mut prompt = Self::default();
        if let Some(skill) = entry_called(&folder.path, SKILL) {
            prompt.add(folder, &skill, None, allowance)?;
        }
        Ok(prompt)
    }

    /// The skill, then its references, then its sources, at any depth and in any letter case.
    pub fn whole(folder: &Folder<'_>, allowance: &mut Allowance) -> Result<Self, InputError> {
        let mut prompt = Self::skill_alone(folder, allowance)?;
        let (mut not_given, full_texts) = (mentioned_files(folder, &prompt.text), folder.full_texts()?);
        for (name, label) in MATERIAL {
            let Some(top) = entry_called(&folder.path, name) else { continue };
            for path in folder.files_under(&top)?.into_iter().filter(|path| !full_texts.hold(path)) {
                let is_markdown = path.extension().is_some_and(|extension| {
                    ["md", "markdown"].iter().any(|known| extension.eq_ignore_ascii_case(known))
                });
                if !is_markdown {
                    not_given.insert(path);
                    continue;
                }
                not_given.remove(&path);
                if name != "sources" || !path.ends_with("INDEX.md") {
                    let title = path.strip_prefix(&top).unwrap_or(&path).with_extension("");
                    prompt.add(folder, &path, Some(format!("{label}{}", title.display())), allowance)?;
                }
            }
        }
        prompt.not_given = not_given.iter().map(|path| folder.label(path)).collect();
        Ok(prompt)
    }

    pub fn add(
        &mut self,
        folder: &Folder<'_>,
        path: &Path,
        title: Option<String>,
        allowance: &mut Allowance,
    ) -> Result<(), InputError> {
        let text = folder.read(path)?;
        allowance.added(Size::of_text(&text), 1).map_err(|flaw| flaw.in_file(path))?;
        self.text.extend((self.files > 0).then_some('\n'));
        self.text.extend(title.map(|title| format!("\n\n---\n# {title}\n\n")));
        self.text.push_str(&text);
        self.files += 1;
        Ok(())
    }
}

/// The skill's other Markdown files to which its text points.
fn mentioned_files(folder: &Folder<'_>, skill: &str) -> BTreeSet<PathBuf> {
    static MARKDOWN: LazyLock<Regex> = LazyLock::new(|| pattern::fixed(r"[A-Za-z0-9_./-]+\.md"));
    let names = MARKDOWN.find_iter(skill).map(|name| name.as_str().trim_start_matches("./"));
    let own = names.filter(|name| !name.starts_with('/') && !name.contains("..") && !name.eq_ignore_ascii_case(SKILL));
    own.map(|name| folder.path.join(name)).filter(|path| path.is_file()).collect()
}

/// The prompts of an exam's suites, summed up.
#[derive(Debug, Default)]
pub struct Tally {
    suites: usize,
    files: usize,
    characters: usize,
    empty: Vec<String>,
    not_given: Vec<String>,
}

impl Tally {
    pub fn add(&mut self, suite: &str, prompt: &Prompt) {
        self.not_given.extend(prompt.not_given.iter().cloned());
        if prompt.text.trim().is_empty() {
            self.empty.push(suite.to_owned());
        } else {
            self.suites += 1;
            self.files += prompt.files;
            self.characters += prompt.text.chars().count();
        }
    }

    pub fn notes(&self) -> impl Iterator<Item = String> {
        let size = format!("{} and {}", count(self.files, "file"), count(self.characters, "character"));
        let given = match self.suites {
            0 => None,
            1 => Some(format!("the system prompt has {size}")),
            suites => Some(format!("the system prompts of {suites} suites have {size} in all")),
        };
        let lacking = (!self.not_given.is_empty()).then(|| {
            let files = listed(self.not_given.iter().cloned());
            format!("not in the system prompt, which takes the Markdown in references/ and sources/: {files}")
        });
        given.into_iter().chain(lacking)
    }

    pub fn warning(&self) -> Option<String> {
        (!self.empty.is_empty()).then(|| {
            format!(
                "no system prompt is given for {}; add a SKILL.md or --system FILE, or say that this is meant with --no-skill",
                listed(self.empty.iter().cloned())
            )
        })
    }
}
