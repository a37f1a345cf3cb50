//! Compiling regular expressions: viva's own, and its users'.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use regex_automata::meta;
use regex_automata::util::syntax;
use regex_syntax::ast::ErrorKind;

use super::{MIB, PATTERN, excerpt};

/// The compiled patterns that are kept for other cases take at most so much memory.
const KEPT_BYTES: usize = 256 * MIB;

/// Compiles a pattern that is part of viva's source.
pub fn fixed(pattern: &str) -> regex::Regex {
    regex::Regex::new(pattern).expect("patterns in the source are valid")
}

/// A user's regular expression, compiled.
#[derive(Debug)]
pub struct Compiled {
    pub regex: meta::Regex,
    /// It is found in every text, as `.*` and `a|` are.
    pub always_matches: bool,
}

/// Why a user's pattern cannot be used. It displays as one line.
#[derive(Debug, Clone, thiserror::Error)]
#[error("`{pattern}` is not a usable regular expression: {reason}")]
pub struct PatternError {
    pattern: String,
    reason: String,
    pub fix: &'static str,
}

#[derive(Default)]
struct Kept {
    patterns: HashMap<(String, bool), Arc<Compiled>>,
    bytes: usize,
}

/// Compiles a user's pattern once, however many cases have it.
pub fn users(pattern: &str, ignore_case: bool) -> Result<Arc<Compiled>, PatternError> {
    static KEPT: LazyLock<Mutex<Kept>> = LazyLock::new(Mutex::default);
    let (mut kept, key) = (KEPT.lock().unwrap_or_else(PoisonError::into_inner), (pattern.to_owned(), ignore_case));
    if let Some(compiled) = kept.patterns.get(&key) {
        return Ok(Arc::clone(compiled));
    }
    let compiled = Arc::new(compile(pattern, ignore_case)?);
    if kept.bytes > KEPT_BYTES {
        *kept = Kept::default();
    }
    // Searching takes about as much again, and some pages even for the smallest pattern.
    kept.bytes += 2 * compiled.regex.memory_usage() + 16 * 1024;
    kept.patterns.insert(key, Arc::clone(&compiled));
    Ok(compiled)
}

fn compile(pattern: &str, ignore_case: bool) -> Result<Compiled, PatternError> {
    let unusable = |reason: String, fix| PatternError { pattern: excerpt(pattern, 200), reason, fix };
    if pattern.len() > PATTERN {
        return Err(unusable(format!("it is longer than the limit of {PATTERN} bytes"), "split it into several"));
    }
    let parsed =
        syntax::parse_with(pattern, &syntax::Config::new().case_insensitive(ignore_case)).map_err(|error| {
            let regex_syntax::Error::Parse(error) = error else {
                let reason = error.to_string().lines().last().unwrap_or_default().replace("error: ", "");
                return unusable(reason, "mend it");
            };
            let fix = match error.kind() {
                ErrorKind::UnsupportedLookAround | ErrorKind::UnsupportedBackreference => {
                    "write it without look-around and back-references; `must_not_match` can say what must be absent"
                }
                _ => "mend it; a backslash before a mark such as ( [ * + ? makes it stand for itself",
            };
            unusable(error.kind().to_string(), fix)
        })?;
    let regex = meta::Builder::new().build_from_hir(&parsed).map_err(|error| match error.size_limit() {
        Some(limit) => unusable(
            format!("compiled, it is larger than the limit of {} MiB", limit / MIB),
            r"`\w` and `\d` cover all of Unicode: write `[A-Za-z0-9_]`, or `+` for a long count, and limit the length with `max_length`",
        ),
        None => unusable(error.to_string(), "simplify it"),
    })?;
    // Without anchors, what matches the empty text matches at the start of any.
    let holds_anywhere = |branch: &regex_syntax::hir::Hir| {
        branch.properties().minimum_len() == Some(0) && branch.properties().look_set().is_empty()
    };
    let always_matches = match parsed.kind() {
        regex_syntax::hir::HirKind::Alternation(branches) => branches.iter().any(holds_anywhere),
        _ => holds_anywhere(&parsed),
    };
    Ok(Compiled { regex, always_matches })
}
