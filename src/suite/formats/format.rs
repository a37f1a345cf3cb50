//! The kinds of file that may hold cases.

use std::path::Path;

#[derive(Debug, Clone, Copy)]
pub enum Format {
    JsonLines,
    Json,
    Yaml,
    Table,
}

impl Format {
    pub fn of(path: &Path) -> Option<Self> {
        match path.extension()?.to_ascii_lowercase().to_str()? {
            "jsonl" | "ndjson" => Some(Self::JsonLines),
            "json" => Some(Self::Json),
            "yaml" | "yml" => Some(Self::Yaml),
            "csv" | "tsv" => Some(Self::Table),
            _ => None,
        }
    }
}
