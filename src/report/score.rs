//! Partial credit: the share of a case's checks that hold.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::headline::percentages;
use crate::grade::{CaseResult, GradedCase, Scores};

/// The score of a case, or the mean of several.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Score {
    /// The share of a case's checks that hold, from 0 to 1, or its mean over the measured cases. Null if none was measured.
    #[serde(default)]
    pub score: Option<f64>,
    /// The score if all that is open, unmeasured or missing only by its wording turns out badly, and if it turns out well.
    #[serde(default = "unknown")]
    pub score_bounds: [f64; 2],
}

pub fn unknown() -> [f64; 2] {
    [0.0, 1.0]
}

impl Score {
    pub fn of<'a>(cases: impl IntoIterator<Item = &'a CaseResult>) -> Self {
        Self::mean(cases.into_iter().map(|case| case.scores))
    }

    pub fn of_case(case: &GradedCase) -> Self {
        Self::mean([Scores::of(case)].into_iter())
    }

    fn mean(cases: impl Iterator<Item = Option<Scores>>) -> Self {
        let (mut all, mut measured, mut least, mut most) = (0.0, 0.0, 0.0, 0.0);
        for scores in cases {
            all += 1.0;
            let Some(scores) = scores else { continue };
            (measured, least, most) = (measured + 1.0, least + scores.least, most + scores.most);
        }
        match measured > 0.0 {
            true => {
                Self { score: Some(least / measured), score_bounds: [least / all, (most + (all - measured)) / all] }
            }
            false => Self { score: None, score_bounds: unknown() },
        }
    }
}

/// Its bounds.
impl fmt::Display for Score {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.score {
            Some(_) => f.write_str(&percentages(self.score_bounds)),
            None => f.write_str("not measured"),
        }
    }
}
