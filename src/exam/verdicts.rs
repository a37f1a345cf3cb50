//! The counts that end a run.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// How many cases have each verdict.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Verdicts {
    /// No finding stands.
    pub pass: usize,
    /// A finding failed.
    pub fail: usize,
    /// A finding awaits a ruling, and none failed.
    pub undecided: usize,
    /// There is no answer that can be graded.
    pub unmeasured: usize,
}

impl Verdicts {
    /// How many cases there are.
    pub fn total(self) -> usize {
        self.pass + self.fail + self.undecided + self.unmeasured
    }
}
