//! `--column KEY=NAME`: which column of a table, or key of a row, stands for which of viva's.

use serde::{Deserialize, Serialize};

use crate::support::Error;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Column {
    pub key: String,
    pub name: String,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Columns(pub Vec<Column>);

impl Columns {
    /// Those of `flags` that have both parts.
    pub fn of(flags: &[String]) -> Self {
        let column = |(key, name): (&str, &str)| Column { key: key.to_owned(), name: name.to_owned() };
        Self(flags.iter().filter_map(|flag| pair(flag)).map(column).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn flags(&self) -> Vec<String> {
        self.0.iter().map(|Column { key, name }| format!("{key}={name}")).collect()
    }

    /// What the file calls `key`.
    pub fn source_of<'a>(&'a self, key: &'a str) -> &'a str {
        self.0.iter().find(|column| column.key == key).map_or(key, |column| &column.name)
    }
}

/// The two sides of `K=V`.
pub fn pair(text: &str) -> Option<(&str, &str)> {
    let (key, value) = text.split_once('=')?;
    Some((key.trim(), value.trim())).filter(|(key, value)| !key.is_empty() && !value.is_empty())
}

/// Refuses a value of `flag` that is not a [`pair`].
pub fn check_pairs(flag: &str, values: &[String], example: &str) -> Result<(), Error> {
    let refuse = |value| {
        Error::usage(
            format!("--{flag} is `{value}`, which is not two words with = between them"),
            format!("write it as in --{flag} {example}"),
        )
    };
    values.iter().find(|value| pair(value).is_none()).map_or(Ok(()), |value| Err(refuse(value)))
}
