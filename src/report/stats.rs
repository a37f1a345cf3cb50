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
    let (cases, samples) = (clusters.len() as f64, clusters.iter().map(|(_, samples)| *samples as f64).sum::<f64>());
    let share = clusters.iter().map(|(passes, _)| *passes as f64).sum::<f64>() / samples;
    let residuals: f64 = clusters.iter().map(|&(passes, size)| (passes as f64 - share * size as f64).powi(2)).sum();
    let variance = cases / (cases - 1.0) * residuals / (samples * samples);
    let effective = share * (1.0 - share) / variance;
    // With one case, or none that differs, nothing shows that the repeats are independent.
    wilson(share, if effective.is_nan() { cases } else { effective.clamp(cases, samples) })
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
    fn the_paired_interval() {
        let twelve_fixed_three_broken = [vec![1.0; 12], vec![-1.0; 3], vec![0.0; 85]].concat();
        assert_near(paired_interval(&twelve_fixed_three_broken), [0.010881029788499641, 0.16558955844679446]);
        assert_near(paired_interval(&[1.0, 1.0]), [-0.34868930055712877, 1.0]);
        assert_near(paired_interval(&[0.5, -0.2, 0.0, 0.3, 0.1]), [-0.3264754571977717, 0.5264754571977717]);
    }
}
