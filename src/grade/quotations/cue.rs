//! A pattern that most texts do not have.

use std::sync::{LazyLock, OnceLock};

use regex::Regex;

use crate::support::fixed;

/// A counted repeat makes a vast automaton, so the pattern is first tried without its counts.
pub struct Cue {
    pattern: String,
    loose: Regex,
    /// `None` if it has no counts.
    exact: Option<OnceLock<Regex>>,
}

impl Cue {
    pub fn new(pattern: String) -> Self {
        static COUNT: LazyLock<Regex> = LazyLock::new(|| fixed(r"\{[0-9]+,[0-9]+\}"));
        let loose = COUNT.replace_all(&pattern, "*");
        Self { loose: fixed(&loose), exact: (loose != pattern).then(OnceLock::new), pattern }
    }

    pub fn regex(&self) -> &Regex {
        self.exact.as_ref().map_or(&self.loose, |exact| exact.get_or_init(|| fixed(&self.pattern)))
    }

    fn may_match(&self, text: &str) -> Option<&Regex> {
        (self.exact.is_none() || self.loose.is_match(text)).then(|| self.regex())
    }

    pub fn is_match(&self, text: &str) -> bool {
        self.may_match(text).is_some_and(|regex| regex.is_match(text))
    }

    pub fn find<'a>(&self, text: &'a str) -> Option<regex::Match<'a>> {
        self.may_match(text)?.find(text)
    }
}
