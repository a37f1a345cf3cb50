//! The mean change over paired cases, and how sure it is.

use serde::Serialize;

use crate::report::stats;
use crate::support::count;

/// The change in the pass rate or the score, over the cases that are the same and measured in both runs.
#[derive(Debug, Serialize)]
pub struct Difference {
    pub cases: usize,
    /// With all that is undecided counted against the answer.
    pub mean: f64,
    /// How many of the cases await a ruling, or have unmeasured samples, in either run.
    pub undecided: usize,
    /// It holds however those are ruled.
    pub interval: [f64; 2],
    pub within_noise: bool,
}

impl Difference {
    /// Each pair has the least and the most that its case can come to, before and after.
    pub fn of(pairs: &[[[f64; 2]; 2]]) -> Option<Self> {
        let differences = |of: fn(&[[f64; 2]; 2]) -> f64| pairs.iter().map(of).collect::<Vec<_>>();
        let [low, _] = stats::paired_interval(&differences(|[[_, most], [least, _]]| least - most));
        let [_, high] = stats::paired_interval(&differences(|[[least, _], [_, most]]| most - least));
        (!pairs.is_empty()).then(|| Self {
            cases: pairs.len(),
            mean: differences(|[[before, _], [after, _]]| after - before).iter().sum::<f64>() / pairs.len() as f64,
            undecided: pairs.iter().filter(|sides| sides.iter().any(|[least, most]| least < most)).count(),
            interval: [low, high],
            within_noise: low <= 0.0 && 0.0 <= high,
        })
    }

    fn in_points(&self) -> [f64; 3] {
        [self.mean, self.interval[0], self.interval[1]].map(|share| (share * 1000.0).round() / 10.0 + 0.0)
    }

    pub fn in_brief(&self) -> String {
        let [mean, low, high] = self.in_points();
        format!("{mean:+.1} ({low:+.1} to {high:+.1}){}", if self.within_noise { ", within noise" } else { "" })
    }

    pub fn in_words(&self, measure: &str) -> String {
        let Self { cases, undecided, interval: [low, _], within_noise, .. } = *self;
        let reading = match () {
            () if within_noise && undecided > 0 => {
                format!("That is within noise, for as long as {undecided} of them are undecided")
            }
            () if within_noise => "That is within noise".to_owned(),
            () => format!("That is {} beyond noise", if low > 0.0 { "an improvement" } else { "a decline" }),
        };
        let [mean, low, high] = self.in_points();
        format!(
            "The {measure} moved by {mean:+.1} points over {} (95% interval {low:+.1} to {high:+.1}). {reading}.",
            count(cases, "paired case")
        )
    }
}
