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
