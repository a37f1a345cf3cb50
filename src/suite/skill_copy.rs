//! The copy of a skill that a candidate may open, and the catalog that names it.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;

use super::{
    Allowance, Folder, Offering, SKILL, has_skill, is_case_file, is_case_folder, is_trigger_set, plain_files,
    real_path, stored_file, text_of,
};
use crate::compat::skills::opens_siblings;
use crate::exam::{Content, Files, Paper, Skill, SkillMode, StoredFile};
use crate::support::{InputError, fixed, input, listed};

/// Copies skills into a paper, each once.
pub struct SkillCopier {
    pub offering: Offering,
    /// The real paths of the files that hold cases.
    pub fixture_files: HashSet<PathBuf>,
    /// By their real paths, and whether all their files were copied.
    pub copied: HashMap<(PathBuf, bool), usize>,
}

impl SkillCopier {
    /// The positions in `paper` of a suite's skill, and then of the siblings that go with it.
    pub fn copy(
        &mut self,
        folder: &Folder<'_>,
        paper: &mut Paper,
        allowance: &mut Allowance,
    ) -> Result<Vec<usize>, InputError> {
        let Offering { skill_mode, workspace, .. } = self.offering;
        if (skill_mode == SkillMode::Inline && workspace.is_none()) || !has_skill(&folder.path) {
            return Ok(Vec::new());
        }
        let opens_files = skill_mode == SkillMode::Files || workspace.is_some();
        let mut positions = vec![self.add(folder, opens_files, paper, allowance)?];
        let (own, borrows) = (real_path(&folder.path)?, opens_siblings(folder)?);
        if borrows || skill_mode == SkillMode::Catalog {
            for sibling in folder.siblings()? {
                if has_skill(&sibling.path) && real_path(&sibling.path)? != own {
                    // A sibling that is a link may hold files outside the folder above.
                    let sibling = sibling.on_its_own()?;
                    positions.push(self.add(&sibling, opens_files && borrows, paper, allowance)?);
                }
            }
        }
        Ok(positions)
    }

    fn add(
        &mut self,
        folder: &Folder<'_>,
        is_whole: bool,
        paper: &mut Paper,
        allowance: &mut Allowance,
    ) -> Result<usize, InputError> {
        let real = real_path(&folder.path)?;
        if let Some(&position) = self.copied.get(&(real.clone(), is_whole)) {
            return Ok(position);
        }
        let (instructions, mut files) = (folder.skill()?, Files::new());
        let full_texts = folder.full_texts()?;
        let is_material = |path: &Path| {
            is_whole && !self.fixture_files.contains(path) && !tells_of_cases(path) && !full_texts.hold(path)
        };
        for (name, path) in plain_files(&real, &is_material)? {
            let mut file = stored_file(&path, allowance)?;
            // A model reads text, however it was saved. A workspace gets the very bytes.
            if self.offering.workspace.is_none()
                && let Ok(decoded) = text_of(&path)?
            {
                file.content = Content::Text(input::with_lf(decoded.text));
            }
            files.insert(name, file);
        }
        let FrontMatter { name, description } = FrontMatter::of(&instructions);
        files.retain(|name, _| !name.eq_ignore_ascii_case(SKILL));
        files.insert(SKILL.to_owned(), StoredFile { content: Content::Text(instructions), executable: false });
        let name = name.unwrap_or_else(|| folder.name.clone());
        let description = description.unwrap_or_default().split_whitespace().collect::<Vec<_>>().join(" ");
        paper.skills.push(Skill { folder: folder.name.clone(), name, description, files });
        self.copied.insert((real, is_whole), paper.skills.len() - 1);
        Ok(paper.skills.len() - 1)
    }
}

/// What a skill goes by: its folder's name, and the one in its front matter.
pub fn names_of(folder: &Folder<'_>) -> Vec<String> {
    let declared = folder.skill().ok().and_then(|skill| FrontMatter::of(&skill).name);
    declared.into_iter().chain([folder.name.clone()]).collect()
}

pub fn is_run_folder(path: &Path) -> bool {
    path.join("journal.jsonl").exists() && path.join("run.json").exists()
}

/// Tests, evals, and what viva itself writes of them.
pub fn tells_of_cases(path: &Path) -> bool {
    (is_case_folder(path) && path.is_dir())
        || is_case_file(path)
        || is_trigger_set(path)
        || is_run_folder(path)
        || path.ends_with("viva.toml")
}

/// A report may have any name, and a skill may quote one on purpose, so it is copied all the same.
pub fn warning_of_reports(paper: &Paper) -> Option<String> {
    static REPORT: LazyLock<Regex> = LazyLock::new(|| fixed(r#"; graded by viva [0-9]|"viva_version""#));
    let files = paper.skills.iter().flat_map(|skill| skill.files.iter().map(move |file| (&skill.folder, file)));
    let reports = files.filter(|(_, (_, file))| file.text().is_some_and(|text| REPORT.is_match(text)));
    let names = listed(reports.map(|(folder, (path, _))| format!("{folder}/{path}")));
    (!names.is_empty()).then(|| {
        format!("the candidate can read a report of viva's, which tells what is checked; move it away: {names}")
    })
}

#[derive(Default, Deserialize)]
struct FrontMatter {
    name: Option<String>,
    description: Option<String>,
}

impl FrontMatter {
    fn of(skill: &str) -> Self {
        let mut lines = skill.trim_start().lines();
        let Some("---") = lines.next().map(str::trim_end) else { return Self::default() };
        let lines: Vec<&str> = lines.take_while(|line| line.trim_end() != "---").collect();
        // Agents accept what YAML does not, such as a bare colon, so one key's fault must not cost another.
        let value = |key: &str| {
            let mut from_key = lines.iter().skip_while(|line| line.split(':').next().map(str::trim_end) != Some(key));
            let first = from_key.next()?.split_once(':')?.1;
            let rest = from_key.take_while(|line| line.is_empty() || line.starts_with([' ', '\t']));
            let written = std::iter::once(&first).chain(rest).copied().collect::<Vec<_>>().join("\n");
            let parsed = serde_saphyr::from_str::<HashMap<String, Option<String>>>(&format!("{key}:{written}"));
            parsed.map_or_else(|_| Some(written.trim().to_owned()), |mut keys| keys.remove(key).flatten())
        };
        serde_saphyr::from_str(&lines.join("\n"))
            .unwrap_or_else(|_| Self { name: value("name"), description: value("description") })
    }
}

/// The system prompt of `--skill-mode catalog`. It is in the order of the names, so that none stands out.
pub fn catalog<'a>(skills: impl Iterator<Item = &'a Skill>) -> String {
    let mut lines: Vec<String> = skills.map(|skill| format!("- {}: {}", skill.name, skill.description)).collect();
    lines.sort();
    let lead = "You have these skills. If one fits the user's request, load it with `load_skill` and follow it. \
                If none does, answer without them.";
    format!("{lead}\n\n{}", lines.join("\n"))
}
