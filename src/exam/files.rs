//! Files that a run keeps: a case's, a skill's, and those that a candidate wrote.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::{Component, Path};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};

use crate::support::is_default;

/// By their paths, with `/` between the parts.
pub type Files = BTreeMap<String, StoredFile>;

/// A file's content.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct StoredFile {
    #[serde(flatten)]
    pub content: Content,
    #[serde(default, skip_serializing_if = "is_default")]
    pub executable: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Content {
    Text(String),
    Base64(String),
    /// Only its size, in bytes, is kept.
    TooLarge(u64),
}

/// A candidate that works in a folder of its own, where it finds the case's files and the skill.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Workspace {
    /// What it does there is seen only by the files that it leaves.
    Command,
    /// It tells of its tool calls.
    Agent,
}

impl StoredFile {
    pub fn of(bytes: Vec<u8>, executable: bool) -> Self {
        let encoded = |bytes: &[u8]| Content::Base64(BASE64_STANDARD.encode(bytes));
        let content = match String::from_utf8(bytes) {
            Ok(text) if !text.contains('\0') && !text.starts_with("%PDF-") => Content::Text(text),
            Ok(text) => encoded(text.as_bytes()),
            Err(error) => encoded(error.as_bytes()),
        };
        Self { content, executable }
    }

    pub fn text(&self) -> Option<&str> {
        if let Content::Text(text) = &self.content { Some(text) } else { None }
    }

    /// `None` if they were not kept.
    pub fn bytes(&self) -> Option<Cow<'_, [u8]>> {
        match &self.content {
            Content::Text(text) => Some(text.as_bytes().into()),
            Content::Base64(encoded) => BASE64_STANDARD.decode(encoded).ok().map(Cow::from),
            Content::TooLarge(_) => None,
        }
    }

    /// The media type and the Base64 of an image or a PDF, as models take them.
    pub fn media(&self) -> Option<(&'static str, &str)> {
        let Content::Base64(encoded) = &self.content else { return None };
        let head = BASE64_STANDARD.decode(encoded.get(..16)?).ok()?;
        let media_type = match head[..] {
            [0x89, b'P', b'N', b'G', ..] => "image/png",
            [0xff, 0xd8, 0xff, ..] => "image/jpeg",
            [b'G', b'I', b'F', b'8', ..] => "image/gif",
            [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P'] => "image/webp",
            [b'%', b'P', b'D', b'F', b'-', ..] => "application/pdf",
            _ => return None,
        };
        Some((media_type, encoded))
    }
}

/// Whether a path stays below the folder that it is joined to.
pub fn is_confined(path: &str) -> bool {
    !path.is_empty() && Path::new(path).components().all(|part| matches!(part, Component::Normal(_)))
}
