//! Looking through a repository for skills and promptfoo configs.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;
use serde::de::IgnoredAny;
use serde_json::Value;

use super::formats::promptfoo;
use super::{Folder, Format, has_skill, is_among, is_case_folder, is_run_folder, is_set_aside, text_of};
use crate::support::json::without_comments;
use crate::support::{fixed, numbered_lines};

/// What tools install or keep, which is no part of a repository.
const NOT_SEARCHED: [&str; 7] = [".git", ".viva", ".venv", "venv", "node_modules", "site-packages", "__pycache__"];

/// A folder below the one that was named.
#[derive(Debug)]
pub struct Below<'a> {
    pub folder: Folder<'a>,
    /// It lies in a `tests/` or `evals/`, so a skill there is likely a test's own material.
    pub is_among_tests: bool,
}

impl Below<'_> {
    /// Its files of cases, if their names leave no doubt.
    pub fn sure_cases(&self) -> Option<PathBuf> {
        let own = Some("evals.json").filter(|_| !is_case_folder(&self.folder.path));
        let places = ["tests/fidelity.jsonl", "evals/evals.json"].into_iter().chain(own);
        places.map(|place| self.folder.path.join(place)).find(|path| path.symlink_metadata().is_ok())
    }
}

/// What lies below a folder, in order.
#[derive(Debug, Default)]
pub struct Tree<'a> {
    /// The skills, and the other folders that have cases.
    pub folders: Vec<Below<'a>>,
    /// The folders with a promptfoo config.
    pub with_configs: Vec<Folder<'a>>,
    /// Those that cannot be read.
    pub unread: Vec<String>,
}

/// No link is followed.
pub fn below<'a>(top: &Folder<'a>) -> Tree<'a> {
    // In one skill's folder, hidden ones hold the skills that its author has installed.
    let shows_hidden = !top.is_skill();
    let is_searched = |path: &Path| {
        let is_hidden = path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
        (shows_hidden || !is_hidden)
            && !is_among(path.file_name(), &NOT_SEARCHED)
            && !is_set_aside(path)
            && !is_run_folder(path)
            && !path.join("CACHEDIR.TAG").exists()
    };
    let (mut tree, mut pending) = (Tree::default(), vec![(top.path.clone(), false)]);
    while let Some((path, is_among_tests)) = pending.pop() {
        let Ok(listed) = fs::read_dir(&path) else {
            tree.unread.push(top.label(&path));
            continue;
        };
        let is_skill = has_skill(&path);
        let (folders, files): (Vec<_>, Vec<_>) =
            listed.flatten().partition(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
        let mut inner: Vec<PathBuf> = folders.iter().map(|entry| entry.path()).collect();
        inner.retain(|inner| is_searched(inner) && !(is_skill && is_case_folder(inner) && !has_skill(inner)));
        inner.sort_by(|a, b| b.cmp(a));
        let holds_tests = is_among_tests || (path != top.path && is_case_folder(&path) && !is_skill);
        pending.extend(inner.into_iter().map(|inner| (inner, holds_tests)));
        if path != top.path
            && files.iter().map(|file| file.path()).any(|file| promptfoo::is_named(&file) && !is_set_aside(&file))
        {
            tree.with_configs.push(top.below(path.clone()));
        }
        let one = Below { folder: if path == top.path { top.clone() } else { top.below(path) }, is_among_tests };
        if (is_skill && one.folder.path != top.path) || (!is_skill && one.sure_cases().is_some()) {
            tree.folders.push(one);
        }
    }
    tree
}

/// Whether a file has checks that only viva's own fixtures have.
pub fn has_own_checks(path: &Path) -> bool {
    static KEY: LazyLock<Regex> =
        LazyLock::new(|| fixed(r"(?i)\bmust_(?:not_)?(?:mention|cite|convey|contain|match|call)"));
    matches!(text_of(path), Ok(Ok(decoded)) if KEY.is_match(&decoded.text))
}

/// Whether a file in `tests/` is plainly a program's test data: it is sound, and has no key of a case.
pub fn is_other_data(path: &Path) -> bool {
    static KEY: LazyLock<Regex> = LazyLock::new(|| {
        fixed(r#"(?im)(?:^|[\s"',;{|])(?:q|turns|question|prompt|query|input|must_\w+)["']? *(?:[:,;\t|]|$)"#)
    });
    let Ok(Ok(decoded)) = text_of(path) else { return false };
    let (text, is_json) = (&decoded.text, |json: &str| serde_json::from_str::<IgnoredAny>(json).is_ok());
    !KEY.is_match(text)
        && match Format::of(path) {
            Some(Format::Json) => is_json(&without_comments(text)),
            Some(Format::JsonLines) => numbered_lines(text).all(|(_, line)| is_json(line)),
            Some(Format::Yaml) => serde_saphyr::from_str::<Value>(text).is_ok_and(|value| !value.is_string()),
            Some(Format::Table) | None => true,
        }
}
