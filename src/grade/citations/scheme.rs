//! A suite's own way of citing: the `citations` object of `meta.json`.

use serde::{Deserialize, Serialize};

use crate::support::pattern;

/// Block delimiters, id patterns and links that vouch.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Scheme {
    pub presets: Vec<Preset>,
    /// Openers with their closers.
    pub blocks: Vec<(Delimiter, Delimiter)>,
    /// What an id looks like. The first group, or else the whole match, is the id.
    pub ids: Vec<Pattern>,
    /// Links that vouch for the one undeclared id of their block.
    pub links: Vec<Pattern>,
    /// How many characters after a block still belong to it.
    pub region: Option<usize>,
    /// Ids count wherever they stand, and not only in blocks.
    pub anywhere: bool,
}

impl Scheme {
    /// Without ids of its own, a scheme only adjusts the default rules.
    pub fn has_own_ids(&self) -> bool {
        !self.ids.is_empty() || self.presets.iter().any(|preset| *preset != Preset::Default)
    }

    pub fn keeps_default(&self) -> bool {
        !self.has_own_ids() || self.presets.contains(&Preset::Default)
    }

    pub fn delimiters(&self) -> impl Iterator<Item = (&str, &str)> {
        self.blocks.iter().map(|(opener, closer)| (opener.0.as_str(), closer.0.as_str()))
    }

    pub fn has_link(&self, text: &str) -> bool {
        self.links.iter().any(|link| link.regex().is_match(text))
    }
}

/// A ready-made kind of id.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Preset {
    /// The rules that hold without a scheme.
    Default,
    Doi,
    #[serde(alias = "arXiv")]
    Arxiv,
    Rfc,
    Url,
}

/// Text that is not empty.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Delimiter(pub String);

impl TryFrom<String> for Delimiter {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        if text.is_empty() { Err("a block's delimiter is empty") } else { Ok(Self(text)) }
    }
}

/// A regular expression that cannot match empty text.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Pattern(String, std::sync::Arc<pattern::Compiled>);

impl Pattern {
    pub fn regex(&self) -> &regex_automata::meta::Regex {
        &self.1.regex
    }
}

impl TryFrom<String> for Pattern {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let compiled = pattern::users(&text, false).map_err(|error| format!("{error}; {}", error.fix))?;
        if compiled.regex.is_match("") { Err(format!("`{text}` matches empty text")) } else { Ok(Self(text, compiled)) }
    }
}

impl From<Pattern> for String {
    fn from(pattern: Pattern) -> Self {
        pattern.0
    }
}

impl PartialEq for Pattern {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}
