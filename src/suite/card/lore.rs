//! A card's lorebook: texts that are sent when a key is spoken.

use serde::Deserialize;
use serde_json::Value;
use serde_with::{DefaultOnNull, serde_as};

use crate::support::{composed, pattern};

#[serde_as]
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub struct Book {
    #[serde_as(as = "DefaultOnNull")]
    pub entries: Vec<Entry>,
}

#[serde_as]
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub struct Entry {
    #[serde_as(as = "DefaultOnNull")]
    pub keys: Vec<String>,
    #[serde_as(as = "DefaultOnNull")]
    secondary_keys: Vec<String>,
    content: Option<String>,
    enabled: Option<bool>,
    constant: Option<bool>,
    selective: Option<bool>,
    case_sensitive: Option<bool>,
    use_regex: Option<bool>,
    insertion_order: Value,
    position: Value,
}

impl Book {
    /// The entries that can be sent, in their order.
    pub fn in_order(self) -> Vec<Entry> {
        let mut entries = self.entries;
        entries.retain(|entry| entry.enabled != Some(false) && !entry.text().is_empty());
        entries.sort_by(|a, b| a.order().total_cmp(&b.order()));
        entries
    }
}

impl Entry {
    /// Without its `@@` directives.
    pub fn text(&self) -> String {
        let lines = self.content.iter().flat_map(|content| content.lines()).filter(|line| !line.starts_with("@@"));
        Vec::from_iter(lines).join("\n").trim().to_owned()
    }

    /// Some editors save the number as text.
    fn order(&self) -> f64 {
        let order = &self.insertion_order;
        order.as_f64().or_else(|| order.as_str()?.trim().parse().ok()).unwrap_or_default()
    }

    pub fn leads(&self) -> bool {
        self.position == "before_char"
    }

    pub fn is_constant(&self) -> bool {
        self.constant == Some(true)
    }

    /// Whether a conversation calls for it.
    pub fn is_called_for(&self, conversation: &Spoken) -> bool {
        let ignores_case = self.case_sensitive != Some(true);
        let occurs = |key: &String| match composed(key).trim() {
            "" => false,
            key if self.use_regex == Some(true) => {
                let slashed = key.strip_prefix('/').and_then(|rest| rest.rsplit_once('/'));
                let (body, folds) = slashed.map_or((key, ignores_case), |(body, flags)| (body, flags.contains('i')));
                pattern::users(body, folds).is_ok_and(|compiled| compiled.regex.is_match(&conversation.text))
            }
            key if ignores_case => conversation.lower.contains(&key.to_lowercase()),
            key => conversation.text.contains(key),
        };
        let needs_second = self.selective == Some(true) && !self.secondary_keys.is_empty();
        self.keys.iter().any(occurs) && (!needs_second || self.secondary_keys.iter().any(occurs))
    }
}

/// All that is said to the character in one case.
pub struct Spoken {
    text: String,
    lower: String,
}

impl Spoken {
    pub fn of(text: String) -> Self {
        let text = composed(&text).into_owned();
        Self { lower: text.to_lowercase(), text }
    }
}
