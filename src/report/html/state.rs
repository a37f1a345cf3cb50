//! The one name that each state has in the page, which is the headline's.

use crate::grade::{GradedCase, State, Status, Verdict};
use crate::report::Tally;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Badge {
    /// Its class, and its value in the address.
    pub key: &'static str,
    pub name: &'static str,
}

const PASSED: Badge = Badge { key: "pass", name: "passed" };
const AWAITING: Badge = Badge { key: "undecided", name: "awaiting a ruling" };
const WORDING: Badge = Badge { key: "wording", name: "missing only wording" };
const FAILED: Badge = Badge { key: "fail", name: "failed for certain" };
const UNMEASURED: Badge = Badge { key: "unmeasured", name: "unmeasured" };

impl Badge {
    pub const ALL: [Self; 5] = [PASSED, AWAITING, WORDING, FAILED, UNMEASURED];

    pub fn of_case(case: &GradedCase) -> Self {
        match case.verdict {
            Verdict::Pass => PASSED,
            Verdict::Undecided => AWAITING,
            Verdict::Fail if case.fails_on_wording_alone() => WORDING,
            Verdict::Fail => FAILED,
            Verdict::Unmeasured if case.status == Status::Sealed => Self { name: "sealed", ..UNMEASURED },
            Verdict::Unmeasured => UNMEASURED,
        }
    }

    pub fn of_finding(finding: &crate::grade::Finding) -> Self {
        match finding.state {
            State::Cleared => Self { name: "cleared", ..PASSED },
            State::Open => AWAITING,
            State::Failed if finding.rests_on_wording() => WORDING,
            State::Failed => FAILED,
        }
    }
}

/// viva's own words, as other formats have them, with the page's name for a verdict.
pub fn renamed(words: &str) -> String {
    words.replace(&Verdict::Undecided.to_string(), AWAITING.name)
}

/// One part of a stacked bar.
pub struct Segment {
    pub badge: Badge,
    pub cases: usize,
    /// Where it begins, and its width, in percent.
    pub span: [f64; 2],
}

pub fn segments(tally: &Tally) -> Vec<Segment> {
    let Tally { passed, awaiting_ruling, missing_wording, failed_for_certain, unmeasured } = *tally;
    let counts = [passed, awaiting_ruling, missing_wording, failed_for_certain, unmeasured];
    // One failure in ten thousand must still be seen.
    let widths = counts.map(|cases| if cases == 0 { 0.0 } else { (cases as f64 / tally.total() as f64).max(0.01) });
    let (whole, mut start) = (widths.iter().sum::<f64>().max(1.0), 0.0);
    let segment = |((badge, cases), width): ((Badge, usize), f64)| {
        let width = width / whole * 100.0;
        start += width;
        Segment { badge, cases, span: [start - width, width] }
    };
    Badge::ALL.into_iter().zip(counts).zip(widths).map(segment).collect()
}
