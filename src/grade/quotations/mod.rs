//! The quotation check: which words an answer gives as a source's own, and whether the source has them.
//! `docs/quotations.md` has the rules.

mod alignment;
mod check;
mod claims;
mod cue;
mod cues;
mod given;
mod index;
mod layout;
mod lookup;
mod naming;
mod quotation;
mod search;
mod setting;
mod shelf;
mod spans;
mod tokens;
mod wording;

pub use alignment::{Aligned, align, marked_difference};
pub use check::QuotationCheck;
pub use claims::{Claim, claims};
pub use given::Given;
pub use index::Index;
pub use lookup::Lookup;
pub use naming::{Names, Naming};
pub use quotation::{Change, Place, Quotation, QuotationOutcome};
pub use search::{Hit, Near, exactly, nearly};
pub use setting::{Extent, Setting, bare};
pub use shelf::{IndexedLibrary, Shelf};
pub use spans::{Span, spans};
pub use tokens::{OMISSION, Token, is_negation, is_word, size, tokens};
pub use wording::{Wording, is_bare_negation};
