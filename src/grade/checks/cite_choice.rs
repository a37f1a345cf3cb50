//! `must_cite_any_of`, as the original's current reports spell it.

use serde::{Deserialize, Serialize};

use super::{Check, Field, Fields, Turn};
use crate::grade::{Assessment, CheckRun, Literal, Matching, ONE_OF, PreparedAnswer};
use crate::support::Flaw;

/// A copy of the choice that `must_cite` holds as its last term, and grades. Only a suite under the current rules has
/// one, so that other cases keep their hashes.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct CiteChoice(pub Vec<String>);

impl CiteChoice {
    pub fn among(keys: &Fields) -> Result<Self, Flaw> {
        Fields(keys.0.clone()).texts("must_cite_any_of").map(Self)
    }
}

impl Check for CiteChoice {
    fn fields() -> Vec<Field> {
        Vec::new()
    }

    fn read(_: &mut Turn<'_>) -> Result<Self, Flaw> {
        Ok(Self::default())
    }

    fn runs(&self, _: Matching) -> Vec<CheckRun> {
        Vec::new()
    }

    fn read_literally(&self, _: &PreparedAnswer<'_>, literal: &mut Literal) {
        if let Some(missing) = literal.missing_cites.last_mut().filter(|last| **last == self.0.join(" | ")) {
            missing.insert_str(0, ONE_OF);
        }
    }

    fn grade(&self, _: &PreparedAnswer<'_>, _: &mut Assessment) {}
}
