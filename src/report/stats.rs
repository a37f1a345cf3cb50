//! 95% intervals. `docs/reports.md` gives the methods and why they were chosen.

/// The normal distribution's 97.5th percentile.
const Z: f64 = 1.959_963_984_540_054;

/// Wilson's score interval for a share seen in `size` independent trials.
pub fn wilson(share: f64, size: f64) -> [f64; 2] {
    if size <= 0.0 {
        return [0.0, 1.0];
    }
    let spread = Z * Z / size;
    let centre = share + spread / 2.0;
    let reach = (spread * (share * (1.0 - share) + spread / 4.0)).sqrt();
    [centre - reach, centre + reach].map(|bound| (bound / (1.0 + spread)).clamp(0.0, 1.0))
}

/// Wilson's interval at the effective sample size, for clusters of `(passes, samples)`.
///
/// Repeats that always agree count as one trial for each case, and repeats that are independent
/// as one for each sample.
pub fn clustered_interval(clusters: &[(usize, usize)]) -> [f64; 2] {
    let (share, size) = effective_size(clusters);
    wilson(share, size)
}

/// The share that passes, and that sample size.
pub fn effective_size(clusters: &[(usize, usize)]) -> (f64, f64) {
    let (cases, samples) = (clusters.len() as f64, clusters.iter().map(|(_, samples)| *samples as f64).sum::<f64>());
    let share = clusters.iter().map(|(passes, _)| *passes as f64).sum::<f64>() / samples;
    let residuals: f64 = clusters.iter().map(|&(passes, size)| (passes as f64 - share * size as f64).powi(2)).sum();
    let variance = cases / (cases - 1.0) * residuals / (samples * samples);
    let effective = share * (1.0 - share) / variance;
    // With one case, or none that differs, nothing shows that the repeats are independent.
    (share, if effective.is_nan() { cases } else { effective.clamp(cases, samples) })
}

/// Bonett and Price's interval for the mean of paired differences between -1 and 1.
///
/// It adds one imagined gain and one loss, so a few cases that all agree claim no certainty.
pub fn paired_interval(differences: &[f64]) -> [f64; 2] {
    let size = differences.len() as f64 + 2.0;
    let mean = differences.iter().sum::<f64>() / size;
    let mean_square = (differences.iter().map(|difference| difference * difference).sum::<f64>() + 2.0) / size;
    let reach = Z * ((mean_square - mean * mean) / size).sqrt();
    [mean - reach, mean + reach].map(|bound| bound.clamp(-1.0, 1.0))
}

/// The cases to which a judge gave one verdict, and what a person made of a random sample of them.
#[derive(Debug, Clone, Copy, Default)]
pub struct Stratum {
    pub cases: usize,
    pub sampled: usize,
    /// Those of the sample to which the person gave the other verdict.
    pub overruled: usize,
}

impl Stratum {
    /// How many of all the cases a person would overrule, and how far below and above that Wilson's interval reaches.
    fn errors(self) -> [f64; 3] {
        let [cases, sampled, overruled] = [self.cases, self.sampled, self.overruled].map(|number| number as f64);
        if self.sampled == self.cases {
            return [overruled, 0.0, 0.0];
        }
        let share = overruled / sampled.max(1.0);
        // No case is drawn twice, so a sample counts for more as it nears the whole.
        let [low, high] = wilson(share, sampled * (cases - 1.0) / (cases - sampled));
        [share, share - low, high - share].map(|share| share * cases)
    }
}

/// How many cases a person would pass, with an interval: the judge's passes, rectified by its errors in the sample.
///
/// This is prediction-powered inference, with one rectifier for the judge's passes and one for its failures. The usual
/// normal interval has no width where the sample shows no error, so each has Wilson's, and their reaches add in squares.
pub fn rectified_passes(passed: Stratum, failed: Stratum) -> (f64, [f64; 2]) {
    let ([lost, fewer_lost, more_lost], [won, fewer_won, more_won]) = (passed.errors(), failed.errors());
    let estimate = passed.cases as f64 - lost + won;
    let (low, high) = (estimate - more_lost.hypot(fewer_won), estimate + fewer_lost.hypot(more_won));
    // The truth is a whole number, and a bound must not just miss one.
    (estimate, [low.min(low.round()), high.max(high.round())])
}

/// The expected values come from statsmodels (`proportion_confint`, and OLS with cluster-robust
/// errors) and, for the paired interval, from its published form on discordant counts, with scipy.
#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn assert_near(got: [f64; 2], expected: [f64; 2]) {
        assert!(got.iter().zip(expected).all(|(got, expected)| (got - expected).abs() < 1e-9), "{got:?}");
    }

    #[test]
    fn wilsons_interval() {
        assert_near(wilson(81.0 / 263.0, 263.0), [0.2552885198782742, 0.3662095769828]);
        assert_near(wilson(0.0, 20.0), [0.0, 0.1611251580528194]);
    }

    #[test]
    fn repeats_count_for_between_one_trial_and_one_each() {
        assert_near(
            clustered_interval(&[10, 7, 9, 2, 10, 8].map(|passes| (passes, 10))),
            [0.48202800912422195, 0.9206409105603679],
        );
        // As 3 of 4, as 5 of 5, and as 15 of 30.
        assert_near(
            clustered_interval(&[10, 10, 10, 0].map(|passes| (passes, 10))),
            [0.30064184258240184, 0.9544127391902995],
        );
        assert_near(clustered_interval(&[(10, 10); 5]), [0.5655175352168252, 1.0]);
        assert_near(clustered_interval(&[(5, 10); 3]), [0.3315412564053376, 0.6684587435946624]);
    }

    #[test]
    fn a_sample_without_disagreement_claims_no_certainty_unless_it_is_everything() {
        let agreeing = |sampled| rectified_passes(Stratum { cases: 200, sampled, overruled: 0 }, Stratum::default());
        assert_eq!([0, 5, 20, 200].map(agreeing).map(|(_, [low, _])| low.floor()), [0.0, 114.0, 170.0, 200.0]);
        assert!(agreeing(199).1[0] < 200.0);
    }

    /// The shares of 2,000 runs in which the true rate lies in the corrected interval, and in Wilson's on the judge's rate.
    fn coverage(cases: usize, sampled: usize, [rate, false_passes, false_failures]: [f64; 3]) -> [f64; 2] {
        let (mut random, mut covered) = (fastrand::Rng::with_seed(1), [0.0; 2]);
        for _ in 0..2000 {
            let (mut strata, mut truth) = ([Stratum::default(); 2], 0.0);
            for position in 0..cases {
                let passes = random.f64() < rate;
                let errs = random.f64() < if passes { false_failures } else { false_passes };
                let stratum = &mut strata[usize::from(passes == errs)];
                stratum.cases += 1;
                stratum.sampled += usize::from(position < sampled);
                stratum.overruled += usize::from(position < sampled && errs);
                truth += f64::from(passes);
            }
            let all = cases as f64;
            let uncorrected = wilson(strata[0].cases as f64 / all, all).map(|bound| bound * all);
            for (covered, [low, high]) in
                covered.iter_mut().zip([rectified_passes(strata[0], strata[1]).1, uncorrected])
            {
                *covered += f64::from((low..=high).contains(&truth));
            }
        }
        covered.map(|runs| runs / 2000.0)
    }

    #[test]
    fn under_a_lenient_judge_only_the_corrected_interval_covers_the_true_rate() {
        for (cases, sampled, judge) in [
            (200, 30, [0.6, 0.4, 0.02]),
            (200, 60, [0.6, 0.4, 0.02]),
            (200, 10, [0.7, 0.9, 0.0]),
            (1000, 100, [0.8, 0.3, 0.02]),
        ] {
            let [corrected, uncorrected] = coverage(cases, sampled, judge);
            println!("{sampled} of {cases}, {judge:?}: {corrected} against {uncorrected}");
            assert!((0.94..0.98).contains(&corrected) && uncorrected < 0.1);
        }
    }

    #[test]
    fn the_corrected_interval_covers_where_errors_are_rare_or_the_sample_is_tiny_or_nearly_all() {
        for (cases, sampled, judge) in
            [(200, 20, [0.9, 0.1, 0.0]), (200, 3, [0.6, 0.4, 0.02]), (40, 30, [0.5, 0.1, 0.1])]
        {
            let [corrected, uncorrected] = coverage(cases, sampled, judge);
            println!("{sampled} of {cases}, {judge:?}: {corrected} against {uncorrected}");
            assert!(corrected >= 0.94);
        }
    }

    #[test]
    fn the_paired_interval() {
        let twelve_fixed_three_broken = [vec![1.0; 12], vec![-1.0; 3], vec![0.0; 85]].concat();
        assert_near(paired_interval(&twelve_fixed_three_broken), [0.010881029788499641, 0.16558955844679446]);
        assert_near(paired_interval(&[1.0, 1.0]), [-0.34868930055712877, 1.0]);
        assert_near(paired_interval(&[0.5, -0.2, 0.0, 0.3, 0.1]), [-0.3264754571977717, 0.5264754571977717]);
    }
}
