//! The keys that a program is given, and could print.

use std::ops::Range;
use std::sync::{Arc, LazyLock};

use regex::Regex;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Secret, fixed, json, secret, shell_word};

/// viva's own secrets, and the keys that a command inherits or sets. The longest come first.
#[derive(Debug, Clone)]
pub struct ProgramKeys(Arc<[Secret]>);

impl ProgramKeys {
    /// What stands for a key. It is no text that a candidate writes by itself, so grading can tell that it met one.
    pub const MARK: &str = "[KEY REMOVED BY VIVA]";

    pub fn of(command: &str) -> Self {
        let inherited =
            std::env::vars_os().filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
        let inherited = inherited.filter(|(name, value)| is_key(name, value.trim())).map(|(_, value)| value);
        let all = inherited.chain(set_in(command).map(|(_, value)| command[value].to_owned()));
        let mut keys = Vec::from_iter(all.filter_map(|value| Secret::new(value.trim().to_owned())));
        keys.sort_by_key(|key| std::cmp::Reverse(key.expose().len()));
        Self(keys.into())
    }

    pub fn exposed(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(Secret::expose)
    }

    /// Says whether there was any.
    pub fn hide(&self, text: &mut String) -> bool {
        let mut had_any = false;
        for key in self.exposed() {
            if text.contains(key) {
                (*text, had_any) = (text.replace(key, Self::MARK), true);
            }
        }
        had_any
    }

    pub fn hidden_in(&self, mut text: String) -> String {
        self.hide(&mut text);
        text
    }

    /// `value` without them in any of its strings. `None` if that is no `T` any more.
    pub fn hidden_within<T: Serialize + DeserializeOwned>(&self, value: T) -> Option<T> {
        if self.0.is_empty() {
            return Some(value);
        }
        let mut text = json::compact(&value);
        if self.hide(&mut text) { json::parse_stored(text.as_bytes()).ok() } else { Some(value) }
    }
}

/// A short value may be a common word, and an answer must not lose those.
fn is_key(name: &str, value: &str) -> bool {
    let is_named_so = ["KEY", "TOKEN", "SECRET", "PASSWORD"].iter().any(|ending| name.ends_with(ending));
    (secret::WITHHELD.contains(&name) && value.len() >= 8)
        || (is_named_so && value.len() >= 12 && !value.starts_with('/'))
}

/// The name, and the place of the value, of each key that a command writes out as `NAME=value`.
fn set_in(command: &str) -> impl Iterator<Item = (&str, Range<usize>)> {
    static ASSIGNMENT: LazyLock<Regex> =
        LazyLock::new(|| fixed(r#"([A-Za-z_][A-Za-z0-9_]*)=(?:'([^']*)'|"((?:[^"$`\\]|\\.)*)"|([^\s'";&|$`]*))"#));
    ASSIGNMENT.captures_iter(command).filter_map(|found| {
        let (name, value) = (found.get(1)?.as_str(), (2..=4).find_map(|group| found.get(group))?);
        is_key(name, value.as_str()).then(|| (name, value.range()))
    })
}

/// [`shell_word`], with a variable in place of each such key. The shell stops if that is not set.
pub fn shell_word_without_keys(command: &str) -> String {
    let (mut word, mut done) = (String::new(), 0);
    for (name, value) in set_in(command) {
        word += &format!("{}\"${{{name}:?}}\"", shell_word(&command[done..value.start]));
        done = value.end;
    }
    if done > 0 && done == command.len() { word } else { word + &shell_word(&command[done..]) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_keys_are_taken_from_a_command() {
        for (command, keys) in [
            ("A_KEY=0123456789ab B_TOKEN='two long words' bot", &["0123456789ab", "two long words"][..]),
            (r#"sh -c 'export DB_PASSWORD="0123456789ab"; bot'"#, &["0123456789ab"]),
            (r#"A_KEY="0123456789\$ab" bot"#, &[r"0123456789\$ab"]),
            ("docker run -e TOKEN=0123456789ab image", &["0123456789ab"]),
            ("A_KEY=short MODE=0123456789ab B_KEY=/a/long/path/to/it C_KEY=$ANOTHER_LONG_NAME bot", &[]),
        ] {
            assert_eq!(Vec::from_iter(set_in(command).map(|(_, value)| &command[value])), keys);
        }
    }
}
