//! `--tag`, `--type` and `--grep`: which cases are asked.

use indexmap::IndexSet;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Fixture, pair};
use crate::exam::{ATTACHED, COVERS_ONLY};
use crate::support::{Flaw, count, listed, shell_word};

/// A case must fit each flag, and each tag's key. Several values for one are alternatives.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Narrowing {
    /// Each is `K=V`.
    pub tags: Vec<String>,
    pub types: Vec<String>,
    pub texts: Vec<String>,
}

/// A [`Narrowing`] at work.
#[derive(Debug)]
pub struct Sieve<'a> {
    narrowing: &'a Narrowing,
    seen: usize,
    kept: usize,
    /// What could have been chosen.
    offered: IndexSet<String>,
}

impl<'a> Sieve<'a> {
    pub fn new(narrowing: &'a Narrowing) -> Self {
        Self { narrowing, seen: 0, kept: 0, offered: IndexSet::new() }
    }

    pub fn keeps(&mut self, case: &Fixture) -> bool {
        let Narrowing { tags, types, texts } = self.narrowing;
        let is_same = |one: &str, other: &str| one.to_lowercase() == other.to_lowercase();
        let pairs = || tags.iter().filter_map(|tag| pair(tag));
        let has_tag = |(key, _): (&str, &str)| {
            let (values, mut wanted) = (tag_values(case, key), pairs().filter(|(other, _)| is_same(key, other)));
            wanted.any(|(_, wanted)| values.iter().any(|value| is_same(value, wanted)))
        };
        let has_text = |text: &String| {
            let questions = case.turns.iter().filter_map(|turn| turn.split(ATTACHED).next().map(str::to_owned));
            let mut searched =
                questions.chain(["name", "description"].into_iter().flat_map(|key| tag_values(case, key)));
            searched.any(|own| own.to_lowercase().contains(&text.to_lowercase()))
        };
        let test_type = || case.rubric.open().test_type;
        let fits = pairs().all(has_tag)
            && (types.is_empty() || types.iter().any(|wanted| is_same(wanted, &test_type())))
            && (texts.is_empty() || texts.iter().any(has_text));
        if self.kept == 0 && !fits {
            let own = pairs()
                .flat_map(|(key, _)| tag_values(case, key).into_iter().map(move |value| format!("{key}={value}")));
            self.offered.extend(own.map(|tag| format!("--tag {}", shell_word(&tag))));
            self.offered.extend((!types.is_empty()).then(|| format!("--type {}", shell_word(&test_type()))));
        }
        (self.seen, self.kept) = (self.seen + 1, self.kept + usize::from(fits));
        fits
    }

    /// What every report must say, if any case was left out. To leave out all is an error.
    pub fn warning(self) -> Result<Option<String>, Flaw> {
        let Narrowing { tags, types, texts } = self.narrowing;
        let flags = [("tag", tags), ("type", types), ("grep", texts)].into_iter();
        let flags =
            flags.flat_map(|(flag, values)| values.iter().map(move |value| format!("--{flag} {}", shell_word(value))));
        let (flags, all) = (Vec::from_iter(flags).join(" "), count(self.seen, "case"));
        match self.kept {
            kept if kept == self.seen => Ok(None),
            0 if self.offered.is_empty() => {
                Err(Flaw::new(format!("of {all}, none fits {flags}"), "see them with --dry-run alone"))
            }
            0 => Err(Flaw::new(
                format!("of {all}, none fits {flags}"),
                format!("there are: {}", listed(self.offered.into_iter())),
            )),
            kept => Ok(Some(format!("{COVERS_ONLY} the {kept} of {all} that fit {flags}"))),
        }
    }
}

/// A case's values for `key`, which may also stand as `tag_key`, or under `metadata` or `tags`.
fn tag_values(case: &Fixture, key: &str) -> Vec<String> {
    if key.eq_ignore_ascii_case("difficulty") {
        return vec![case.rubric.open().difficulty];
    }
    let plain = |name: &str| name.to_lowercase().replace([' ', '-'], "_");
    let (key, tags) = (plain(key), &case.rubric.open().tags);
    let inner = ["metadata", "tags"].into_iter().filter_map(|outer| Some((outer, tags.get(outer)?.as_object()?)));
    let named = [("", tags)].into_iter().chain(inner).flat_map(|(outer, members)| {
        let names =
            [key.clone(), format!("tag_{key}"), key.strip_prefix(&format!("{outer}.")).unwrap_or(&key).to_owned()];
        members.iter().filter(move |(name, _)| names.contains(&plain(name)))
    });
    let values = named.flat_map(|(_, value)| value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice));
    values.map(|value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned)).collect()
}
