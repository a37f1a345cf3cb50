//! What a suite declares.

use serde::{Deserialize, Deserializer, Serialize};

use super::Scheme;
use crate::support::is_default;

/// What a suite's answers may cite and recommend.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Sources {
    /// The suite's own declared works or, for a meta-skill, those of each sibling.
    pub shelves: Vec<Bibliography>,
    /// How citations are written, where it is not the default way.
    #[serde(skip_serializing_if = "is_default")]
    pub scheme: Option<Scheme>,
    /// The skills beside this one. Empty unless a check needs them.
    #[serde(skip_serializing_if = "is_default")]
    pub catalogue: Vec<Sibling>,
    /// A quotation that cannot be verified is a finding.
    #[serde(skip_serializing_if = "is_default")]
    pub quotations: bool,
    /// One hash over the full texts, if there are any.
    #[serde(skip_serializing_if = "is_default")]
    pub texts_sha256: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub edition: Edition,
}

/// Which of the original's rules a suite is read by.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Edition {
    /// Those that viva was first released with.
    #[default]
    Released,
    /// Those of suites that stand under a catalog of skills.
    Current,
}

/// The works that one folder declares.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Bibliography {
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

pub fn null_as_default<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(from: D) -> Result<T, D::Error> {
    Option::deserialize(from).map(Option::unwrap_or_default)
}
