//! The tools through which a candidate opens a skill.
//!
//! They read the copy in the paper and never the disk, so nothing that was left out of it can be reached.

use std::collections::BTreeSet;

use serde_json::json;

use super::{Content, Skill, SkillMode, ToolCall, ToolOffer};
use crate::support::limits;

pub const READ_FILE: &str = "read_file";
pub const LIST_DIR: &str = "list_dir";
pub const LOAD_SKILL: &str = "load_skill";
pub const NAMES: [&str; 3] = [READ_FILE, LIST_DIR, LOAD_SKILL];

pub fn offers(mode: SkillMode) -> Vec<ToolOffer> {
    let offer = |name: &str, description: &str, key: &str, about: &str| ToolOffer {
        name: name.to_owned(),
        description: description.to_owned(),
        parameters: json!({"type": "object", "properties": {key: {"type": "string", "description": about}}, "required": [key]}),
        strict: None,
    };
    match mode {
        SkillMode::Inline => Vec::new(),
        SkillMode::Files => vec![
            offer(READ_FILE, "Read one of the skill's files.", "path", "Its path from the skill's folder."),
            offer(LIST_DIR, "List one of the skill's folders.", "path", "Its path from the skill's folder, or `.`."),
        ],
        SkillMode::Catalog => vec![offer(LOAD_SKILL, "Load the instructions of a skill.", "name", "The skill's name.")],
    }
}

/// The result or the refusal; `None` if the call is of no tool here. The suite's own skill is the first.
pub fn run(mode: SkillMode, skills: &[&Skill], call: &ToolCall) -> Option<Result<String, String>> {
    let argument = |key| text_argument(call, key).ok_or_else(|| format!("`{key}` must be given, as a string"));
    Some(match (mode, call.tool.as_str()) {
        (SkillMode::Files, READ_FILE) => argument("path").and_then(|path| read(skills, &path)),
        (SkillMode::Files, LIST_DIR) => list(skills, &text_argument(call, "path").unwrap_or_default()),
        (SkillMode::Catalog, LOAD_SKILL) => argument("name").and_then(|name| load(skills, &name)),
        _ => return None,
    })
}

pub fn text_argument(call: &ToolCall, key: &str) -> Option<String> {
    call.arguments()?.get(key)?.as_str().map(|text| text.trim().to_owned())
}

/// The skill that a path lies in, and the path inside it.
fn locate<'a>(skills: &[&'a Skill], path: &str) -> Result<(&'a Skill, String), String> {
    let parts: Vec<&str> = path.split('/').filter(|part| !["", "."].contains(part)).collect();
    let siblings = skills.get(1..).unwrap_or_default();
    let named = |among: &[&'a Skill], folder: &str| among.iter().copied().find(|skill| skill.folder == folder);
    let is_own = |first: &str| skills[0].files.keys().any(|known| known.split('/').next() == Some(first));
    // A meta-skill names its siblings' files from its own folder, or from the one above.
    let (skill, inner) = match parts[..] {
        ["..", folder, ref rest @ ..] => (named(siblings, folder), rest),
        [folder, ref rest @ ..] if !is_own(folder) && named(skills, folder).is_some() => (named(skills, folder), rest),
        ref all => (skills.first().copied(), all),
    };
    let confined = skill.filter(|_| !path.starts_with('/') && !inner.contains(&".."));
    confined
        .map(|skill| (skill, inner.join("/")))
        .ok_or_else(|| "refused: that path leads outside the skill; give one from the skill's folder".to_owned())
}

/// One spelling for all that lead to the same place.
pub fn place_of(skills: &[&Skill], path: &str) -> Option<String> {
    locate(skills, path).ok().map(|(skill, inner)| format!("{}/{inner}", skill.folder))
}

/// It is the same for what is hidden and what is not there.
const ABSENT: &str = "refused: the skill has nothing to read at that path; `list_dir` shows what it has";

fn read(skills: &[&Skill], path: &str) -> Result<String, String> {
    let (skill, inner) = locate(skills, path)?;
    match &skill.files.get(&inner).ok_or(ABSENT)?.content {
        Content::Text(text) if text.len() <= limits::ANSWER => Ok(text.clone()),
        Content::Base64(_) => Err("that file is not text".to_owned()),
        _ => Err(format!("that file is larger than the limit of {} MiB", limits::ANSWER / limits::MIB)),
    }
}

fn list(skills: &[&Skill], path: &str) -> Result<String, String> {
    let (skill, inner) = locate(skills, path)?;
    let prefix = if inner.is_empty() { inner } else { inner + "/" };
    let below = skill.files.keys().filter_map(|path| path.strip_prefix(&prefix));
    let names: BTreeSet<&str> = below.filter_map(|rest| rest.split_inclusive('/').next()).collect();
    let is_top = prefix.is_empty() && std::ptr::eq(skill, skills[0]);
    let siblings = skills[1..].iter().filter(|_| is_top).map(|sibling| format!("../{}/", sibling.folder));
    let lines: Vec<String> = names.into_iter().map(str::to_owned).chain(siblings).collect();
    if lines.is_empty() { Err(ABSENT.to_owned()) } else { Ok(lines.join("\n")) }
}

fn load(skills: &[&Skill], name: &str) -> Result<String, String> {
    let by_name = skills.iter().find(|skill| skill.name.eq_ignore_ascii_case(name));
    let skill = by_name
        .or_else(|| skills.iter().find(|skill| skill.is_called(name)))
        .ok_or("there is no skill of that name")?;
    Ok(skill.instructions().to_owned())
}
