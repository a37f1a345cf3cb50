//! Options that flags, `viva.toml` and programs all fill.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Serialize, Serializer};

use super::{Error, limits};

pub trait Settings: Default + Serialize + DeserializeOwned {
    /// Refuses what no flag could have given.
    fn check(&self) -> Result<(), Error> {
        Ok(())
    }

    /// Takes from `defaults` what was not given.
    fn fill(&mut self, defaults: Self);
}

/// Gives each of these fields that is unset its value in the defaults.
macro_rules! fill {
    ($given:ident, $defaults:ident: $($field:ident),*) => {$(
        if $crate::support::json::is_default(&$given.$field) {
            $given.$field = $defaults.$field;
        }
    )*};
}

/// Holds a value to the rule of its flag.
pub fn check<T: Display>(flag: &str, value: Option<T>, rule: fn(&str) -> Result<T, &'static str>) -> Result<(), Error> {
    let refuse = |why| Error::usage(format!("invalid value for --{flag}: {why}"), "see `viva run --help`");
    value.map_or(Ok(()), |value| rule(&value.to_string()).map(drop).map_err(refuse))
}

pub fn seconds(text: &str) -> Result<f64, &'static str> {
    let is_usable = |seconds: &f64| (0.001..=limits::SECONDS).contains(seconds);
    text.parse().ok().filter(is_usable).ok_or("expected a number of seconds above 0, and at most a year")
}

pub fn seconds_or_zero(text: &str) -> Result<f64, &'static str> {
    if text.parse() == Ok(0.0) { Ok(0.0) } else { seconds(text) }
}

/// Several things at once: at least one, and few enough to count in any arithmetic.
pub fn width(text: &str) -> Result<usize, &'static str> {
    text.parse().ok().filter(|width| (1..=limits::SEATS).contains(width)).ok_or("expected a whole number from 1")
}

/// serde refuses a path that is not UTF-8, and that must not stop a run.
pub fn lossy_path<S: Serializer>(path: &Path, to: S) -> Result<S::Ok, S::Error> {
    to.collect_str(&path.display())
}

pub fn lossy_paths<S: Serializer>(paths: &[PathBuf], to: S) -> Result<S::Ok, S::Error> {
    to.collect_seq(paths.iter().map(|path| path.to_string_lossy()))
}

pub fn lossy_option<S: Serializer>(path: &Option<PathBuf>, to: S) -> Result<S::Ok, S::Error> {
    path.as_deref().map(Path::to_string_lossy).serialize(to)
}
