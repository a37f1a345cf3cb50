//! The wall clock.

use std::time::{SystemTime, UNIX_EPOCH};

/// Seconds since 1970, to the millisecond.
pub fn now() -> f64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() as f64 / 1000.0
}

/// A time in UTC, in a `strftime` format.
pub fn format(seconds: f64, format: &str) -> String {
    let time = jiff::Timestamp::from_millisecond((seconds * 1000.0).round() as i64).unwrap_or_default();
    time.strftime(format).to_string()
}

/// A time as RFC 3339 writes it.
pub fn rfc3339(seconds: f64) -> String {
    format(seconds, "%Y-%m-%dT%H:%M:%SZ")
}
