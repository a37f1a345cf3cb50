//! What a skill folder says of itself: its `meta.json`.

use serde::Deserialize;

use super::shape_of;
use crate::grade::{Scheme, Work, flag_in, null_as_default};
use crate::support::{Flaw, input};

/// The parts of `meta.json` that grading uses.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, expecting = "a JSON object")]
pub struct Meta {
    #[serde(deserialize_with = "null_as_default")]
    pub name: String,
    #[serde(deserialize_with = "null_as_default")]
    pub kind: String,
    #[serde(deserialize_with = "null_as_default")]
    pub sources: Vec<Work>,
    #[serde(deserialize_with = "null_as_default")]
    pub search_scope: SearchScope,
    pub citations: Option<Scheme>,
    /// Statements that every answer must respect.
    pub rules: serde_json::Value,
    /// What a simulated user tries. Other tools may keep anything under this key.
    pub tactics: serde_json::Value,
    #[serde(skip)]
    pub quotations: bool,
    /// The id of each source that has a `text`, with that path.
    #[serde(skip)]
    pub texts: Vec<(String, String)>,
    #[serde(flatten)]
    others: serde_json::Map<String, serde_json::Value>,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub struct SearchScope {
    #[serde(deserialize_with = "null_as_default")]
    pub primary_cbeta_ids: Vec<String>,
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
            let line = input::line_at(text.as_bytes(), text.find(&format!("\"{key}\"")).unwrap_or(0));
            return Err(Flaw::new(
                format!("`{key}` is not read, so nothing would be audited by it"),
                format!("write `{meant}`"),
            )
            .on_line(line));
        }
        if let Some(key) = meta.others.keys().find(|key| key.starts_with("must_") && shape_of(key).is_some()) {
            let fix = r#"put it in a case, or write what binds every answer as "rules": ["Never …"]"#;
            return Err(Flaw::new(format!("`{key}` is a fixture's key, and would check nothing here"), fix));
        }
        if meta.citations.as_ref().is_some_and(|scheme| scheme.anywhere && !scheme.has_own_ids()) {
            return Err(Flaw::new("`anywhere` has no ids to look for", "add `presets` or `ids` to `citations`"));
        }
        meta.sources.iter_mut().filter(|work| work.id.is_empty()).for_each(|work| work.id.clone_from(&work.url));
        // Other tools may keep a list of sayings under `quotations`, or anything under `text`.
        meta.quotations = meta.others.get("quotations").and_then(flag_in) == Some(true);
        let written: serde_json::Value = serde_json::from_str(text).unwrap_or_default();
        let path = |place: usize| Some(written["sources"][place]["text"].as_str()?.trim().replace('\\', "/"));
        let texts = meta.sources.iter().zip(0..).filter_map(|(work, place)| Some((work.id.clone(), path(place)?)));
        meta.texts = texts.filter(|(_, path)| !path.is_empty()).collect();
        // Its folder keeps it, and other tools' keys can be large.
        Ok(Self { others: Default::default(), ..meta })
    }

    /// Other tools keep their own keys here, so only one that has the very shape of ours is a slip.
    fn mistyped_key(&self) -> Option<(&str, &'static str)> {
        self.others.iter().find_map(|(key, value)| {
            let is_scheme =
                self.citations.is_none() && ["presets", "ids", "blocks"].iter().any(|part| value.get(part).is_some());
            let is_sources = self.sources.is_empty()
                && value[0].get("id").is_some()
                && strsim::osa_distance(&key.to_lowercase(), "sources") <= 2;
            let is_switch =
                *value == true && key != "quotations" && strsim::osa_distance(&key.to_lowercase(), "quotations") <= 2;
            let is_rules =
                self.rules.is_null() && value[0].is_string() && ["rule", "rules"].contains(&key.to_lowercase().trim());
            [(is_rules, "rules"), (is_scheme, "citations"), (is_sources, "sources"), (is_switch, "quotations")]
                .into_iter()
                .find(|(is, _)| *is)
                .map(|(_, meant)| (key.as_str(), meant))
        })
    }
}
