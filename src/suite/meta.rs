//! What a skill folder says of itself: `meta.json`, and the head of `SKILL.md`.

use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Deserializer, Serialize};

use super::scheme::Scheme;
use crate::input::Flaw;
use crate::json::is_default;

/// The works that one folder declares.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Shelf {
    pub works: Vec<Work>,
}

/// A source that a persona may cite.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Work {
    #[serde(deserialize_with = "null_as_default")]
    pub id: String,
    #[serde(deserialize_with = "null_as_default", skip_serializing_if = "is_default")]
    pub title: String,
    #[serde(rename = "type", deserialize_with = "null_as_default", skip_serializing_if = "is_default")]
    pub kind: String,
    #[serde(deserialize_with = "null_as_default", skip_serializing_if = "is_default")]
    pub note: String,
    /// An address under which a scheme also knows the work.
    #[serde(deserialize_with = "null_as_default", skip_serializing_if = "is_default")]
    pub url: String,
}

/// A skill in the same folder of suites.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Sibling {
    pub folder: String,
    /// What answers call the persona. A meta-skill has no such name.
    pub names: Vec<String>,
}

/// The parts of `meta.json` that grading uses.
#[derive(Debug, Default, Deserialize)]
#[serde(default, expecting = "a JSON object")]
pub struct Meta {
    #[serde(deserialize_with = "null_as_default")]
    name: String,
    #[serde(deserialize_with = "null_as_default")]
    kind: String,
    #[serde(deserialize_with = "null_as_default")]
    sources: Vec<Work>,
    #[serde(deserialize_with = "null_as_default")]
    search_scope: SearchScope,
    pub citations: Option<Scheme>,
    #[serde(flatten)]
    others: serde_json::Map<String, serde_json::Value>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct SearchScope {
    #[serde(deserialize_with = "null_as_default")]
    primary_cbeta_ids: Vec<String>,
}

fn null_as_default<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(from: D) -> Result<T, D::Error> {
    Option::deserialize(from).map(Option::unwrap_or_default)
}

impl Meta {
    pub fn parse(text: &str) -> Result<Self, Flaw> {
        let fix = r#"meta.json is one object, such as {"sources": [{"id": "T48n2008", "title": "…"}]}"#;
        // serde would also read a struct from a list, by position.
        if text.trim_start().starts_with('[') {
            return Err(Flaw::new("expected a JSON object", fix).on_line(1));
        }
        let mut meta: Self = serde_json::from_str(text).map_err(|error| Flaw::json(&error, fix))?;
        if let Some((key, meant)) = meta.mistyped_key() {
            let line = crate::input::line_at(text.as_bytes(), text.find(&format!("\"{key}\"")).unwrap_or(0));
            return Err(Flaw::new(
                format!("`{key}` is not read, so nothing would be audited by it"),
                format!("write `{meant}`"),
            )
            .on_line(line));
        }
        if meta.citations.as_ref().is_some_and(|scheme| scheme.anywhere && !scheme.has_own_ids()) {
            return Err(Flaw::new("`anywhere` has no ids to look for", "add `presets` or `ids` to `citations`"));
        }
        meta.sources.iter_mut().filter(|work| work.id.is_empty()).for_each(|work| work.id.clone_from(&work.url));
        Ok(meta)
    }

    /// Other tools keep their own keys here, so only one that has the very shape of ours is a slip.
    fn mistyped_key(&self) -> Option<(&str, &'static str)> {
        self.others.iter().find_map(|(key, value)| {
            let is_scheme =
                self.citations.is_none() && ["presets", "ids", "blocks"].iter().any(|part| value.get(part).is_some());
            let is_sources = self.sources.is_empty()
                && value[0].get("id").is_some()
                && strsim::osa_distance(&key.to_lowercase(), "sources") <= 2;
            [(is_scheme, "citations"), (is_sources, "sources")]
                .into_iter()
                .find(|(is, _)| *is)
                .map(|(_, meant)| (key.as_str(), meant))
        })
    }

    pub fn shelf(&self) -> Shelf {
        let listed = self.sources.iter().filter(|work| !work.id.is_empty()).cloned();
        let scoped = self.search_scope.primary_cbeta_ids.iter();
        let unlisted = scoped.filter(|id| !id.is_empty() && self.sources.iter().all(|work| work.id != **id));
        Shelf { works: listed.chain(unlisted.map(|id| Work { id: id.clone(), ..Work::default() })).collect() }
    }

    /// Whether the skill speaks for its siblings, and so may cite what they declare.
    pub fn is_meta_skill(&self, skill: &str) -> bool {
        static KIND: LazyLock<Regex> = LazyLock::new(|| crate::pattern::fixed(r#"(?m)^kind:\s*["']?([A-Za-z-]+)"#));
        if !self.kind.is_empty() {
            return self.kind == "meta-skill";
        }
        let head = &skill[..skill.char_indices().nth(2048).map_or(skill.len(), |(at, _)| at)];
        head.contains("kind:") && KIND.captures(head).is_some_and(|kind| &kind[1] == "meta-skill")
    }

    /// The persona's name with and without its honorific, and the names in its description.
    pub fn names(&self, skill: &str) -> Vec<String> {
        const HONORIFICS: [&str; 5] = ["大师", "尊者", "法师", "菩萨", "老和尚"];
        static VOICE: LazyLock<Regex> = LazyLock::new(|| crate::pattern::fixed(r"teaching in (\S+) ([^']+)'s voice"));
        let mut names = vec![self.name.as_str()];
        names.extend(HONORIFICS.iter().find_map(|honorific| self.name.strip_suffix(honorific)));
        names.extend(VOICE.captures(skill).into_iter().flat_map(|found| found.extract::<2>().1));
        names.into_iter().filter(|name| !name.is_empty()).map(str::to_owned).collect()
    }
}
