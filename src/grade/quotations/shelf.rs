//! Documents with their index.

use std::sync::{Arc, OnceLock};

use super::Index;
use crate::grade::{Document, Library};

/// Documents that are indexed once, when the first quotation is sought in them.
#[derive(Debug)]
pub struct Shelf<'a> {
    pub documents: Vec<&'a Document>,
    index: OnceLock<(Index, Vec<Vec<u32>>)>,
}

impl<'a> Shelf<'a> {
    pub fn of(documents: impl Iterator<Item = &'a Document>) -> Self {
        Self { documents: documents.collect(), index: OnceLock::new() }
    }

    pub fn index(&self) -> &Index {
        &self.indexed().0
    }

    /// With the offsets of each document's line breaks.
    pub fn indexed(&self) -> &(Index, Vec<Vec<u32>>) {
        let texts = || self.documents.iter().map(|document| Arc::clone(&document.text));
        let breaks = |text: Arc<str>| memchr::memchr_iter(b'\n', text.as_bytes()).map(|at| at as u32).collect();
        self.index.get_or_init(|| (Index::of(texts()), texts().map(breaks).collect()))
    }
}

/// A run's library, for all its suites.
#[derive(Debug)]
pub struct IndexedLibrary<'a> {
    pub library: &'a Library,
    pub shelf: Shelf<'a>,
}

impl<'a> IndexedLibrary<'a> {
    pub fn new(library: &'a Library) -> Self {
        Self { library, shelf: Shelf::of(library.documents.iter()) }
    }
}
