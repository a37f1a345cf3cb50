//! Books that are declared as `Author:WorkName` and cited by their English title.

use std::sync::LazyLock;

use regex::Regex;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::canonical_combining_class;

use super::aliases::{Aliases, PARENTHESISED};
use super::shapes::NIKAYAS;
use crate::grade::{Declared, SPACE, enclosed, is_han, trim};
use crate::support::pattern;

type Words = Vec<String>;

#[derive(Debug)]
pub struct Compiled {
    works: Vec<(Words, usize)>,
    members: Vec<(Words, usize)>,
}

impl Compiled {
    pub fn new(declared: &Declared<'_>, members: &Aliases) -> Self {
        let work = |(position, id): (usize, &str)| {
            let (_, name) = id.split_once(':').filter(|(family, _)| !["Toh", "BDRC", "PTS"].contains(family))?;
            Some((work_words(name), position))
        };
        let has_words = |(words, _): &(Words, usize)| !words.is_empty();
        let ids = declared.works.iter().map(|work| work.id.as_str()).enumerate();
        Self {
            works: ids.filter_map(work).filter(has_words).collect(),
            members: members.iter().map(|(alias, work)| (title_words(alias), *work)).filter(has_words).collect(),
        }
    }

    /// The block's English title, with the work that it names if any. `None` if it has none.
    pub fn cited<'a>(&self, block: &'a str) -> Option<(&'a str, Option<usize>)> {
        static SUTTA: LazyLock<Regex> =
            LazyLock::new(|| pattern::fixed(&format!(r"(?i)^(?:SC[:：][{SPACE}]*)?(?:{NIKAYAS})[{SPACE}]*\d")));
        if self.works.is_empty() {
            return None;
        }
        let title = &block[enclosed(block, "《", "》").find(|inside| !inside.is_empty())?];
        if title.contains(is_han) || !title.contains(|c: char| c.is_ascii_alphabetic()) || SUTTA.is_match(trim(title)) {
            return None;
        }
        let words = Some(title_words(title)).filter(|words| !words.is_empty())?;
        let begun = self.works.iter().filter(|(name, _)| words.starts_with(name));
        let longest = begun.min_by_key(|(name, _)| std::cmp::Reverse(name.len()));
        let work = longest.or_else(|| self.members.iter().find(|(name, _)| words.ends_with(name)));
        Some((title, work.map(|(_, position)| *position)))
    }
}

fn without_accents(text: &str) -> String {
    text.nfkd().filter(|&c| canonical_combining_class(c) == 0).collect()
}

fn without_article(words: impl Iterator<Item = String>) -> Words {
    let mut words = words.filter(|word| !word.is_empty()).peekable();
    words.next_if(|first| ["a", "an", "the"].contains(&first.as_str()));
    words.collect()
}

pub fn title_words(title: &str) -> Words {
    let plain = without_accents(&PARENTHESISED.replace_all(title, " ")).to_lowercase();
    without_article(plain.split(|c: char| !c.is_ascii_lowercase()).map(str::to_owned))
}

fn work_words(name: &str) -> Words {
    static WORD: LazyLock<Regex> = LazyLock::new(|| pattern::fixed("[A-Z][a-z]*|[a-z]+"));
    without_article(WORD.find_iter(&without_accents(name)).map(|word| word.as_str().to_lowercase()))
}
