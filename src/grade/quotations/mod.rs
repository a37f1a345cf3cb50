//! The quotation check: which words an answer gives as a source's own, and whether the source has them.
//! `docs/quotations.md` has the rules.

mod alignment;
mod check;
mod claims;
mod cues;
mod given;
mod index;
mod lookup;
mod naming;
mod quotation;
mod search;
mod shelf;
mod spans;
mod tokens;
mod wording;

use alignment::{Aligned, align, marked_difference};
pub use check::QuotationCheck;
use claims::{Claim, claims};
pub use given::Given;
use index::Index;
use lookup::Lookup;
use naming::{Names, Naming};
pub use quotation::{Change, Place, Quotation, QuotationOutcome};
use search::{Hit, Near, exactly, nearly};
pub use shelf::IndexedLibrary;
use shelf::Shelf;
use spans::{Span, spans};
use tokens::{OMISSION, Token, is_word, size, tokens};
use wording::Wording;
