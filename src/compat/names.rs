//! Its suites are called `master-NAME`.

/// Whether `--master wanted` means the suite called `name`.
pub fn goes_by(name: &str, wanted: &str) -> bool {
    let wanted = wanted.trim_end_matches('/');
    name == wanted || name.strip_prefix("master-") == Some(wanted)
}

/// A suite's name, or a case's id, without that prefix.
pub fn bare(name: &str) -> &str {
    name.strip_prefix("master-").unwrap_or(name)
}
