//! Finding positions by a text, without keeping the texts.

use std::hash::{BuildHasher, RandomState};

/// It takes a fraction of a map's memory.
#[derive(Debug)]
pub struct ByText {
    hasher: RandomState,
    sorted: Vec<(u64, usize)>,
}

impl ByText {
    pub fn new(texts: impl Iterator<Item = (impl AsRef<str>, usize)>) -> Self {
        let hasher = RandomState::new();
        let mut sorted = Vec::from_iter(texts.map(|(text, position)| (hasher.hash_one(text.as_ref()), position)));
        sorted.sort_unstable();
        Self { hasher, sorted }
    }

    /// In order. `text_at` gives a position's text again.
    pub fn all<T: AsRef<str>>(&self, text: &str, text_at: impl Fn(usize) -> T) -> impl Iterator<Item = usize> {
        let hash = self.hasher.hash_one(text);
        let from_there = &self.sorted[self.sorted.partition_point(|(own, _)| *own < hash)..];
        let alike = from_there.iter().take_while(move |(own, _)| *own == hash).map(|(_, position)| *position);
        alike.filter(move |&position| text_at(position).as_ref() == text)
    }
}
