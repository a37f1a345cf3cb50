//! Partial credit: the share of a case's checks that hold.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::checklist::{Checklist, Standing, checklist};
use super::headline::percentages;
use crate::grade::{GradedCase, Verdict};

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

/// The score if every check that stands no worse than `cleared` were to hold.
pub fn share_holding(list: &Checklist<'_>, cleared: Standing) -> f64 {
    let counted = list.iter().filter(|(item, standing)| item.is_asked || **standing > cleared);
    counted.clone().filter(|(_, standing)| **standing <= cleared).count() as f64 / counted.count() as f64
}

/// The mean score of some samples if their open findings fail, and if they are cleared.
pub fn score_range(samples: &[Checklist<'_>]) -> [f64; 2] {
    [Standing::Holds, Standing::Open]
        .map(|cleared| samples.iter().map(|list| share_holding(list, cleared)).sum::<f64>() / samples.len() as f64)
}

fn bounds(case: &GradedCase) -> Option<[f64; 2]> {
    // Most cases pass, and need no list.
    if case.verdict == Verdict::Pass && !case.checks.is_empty() {
        return Some([1.0; 2]);
    }
    checklist(case).map(|list| [Standing::Holds, Standing::Wording].map(|cleared| share_holding(&list, cleared)))
}

impl Score {
    pub fn of<'a>(cases: impl IntoIterator<Item = &'a GradedCase>) -> Self {
        let (mut all, mut measured, mut least, mut most) = (0.0, 0.0, 0.0, 0.0);
        for case in cases {
            all += 1.0;
            let Some([low, high]) = bounds(case) else { continue };
            (measured, least, most) = (measured + 1.0, least + low, most + high);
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
