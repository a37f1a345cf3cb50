//! `must_match` and `must_not_match`: regular expressions.

use serde::{Deserialize, Serialize};

use super::{Binds, Check, Field, Shape, Turn, check_pattern, doubt, field, pattern_as_meant};
use crate::exam::FindingKind;
use crate::grade::{Assessment, CheckRun, Finding, Matching, PreparedAnswer, SHOWN, passage};
use crate::support::{Flaw, pattern};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Patterns<const WANTED: bool>(pub Vec<String>);

impl<const WANTED: bool> Patterns<WANTED> {
    const KEY: &str = if WANTED { "must_match" } else { "must_not_match" };

    fn is_idle(pattern: &str, matching: Matching) -> bool {
        WANTED && pattern::users(pattern, matching.ignore_case).is_ok_and(|compiled| compiled.always_matches)
    }
}

impl<const WANTED: bool> Check for Patterns<WANTED> {
    fn fields() -> Vec<Field> {
        vec![match WANTED {
            true => field(Self::KEY, Shape::Patterns, Binds::Last, "Regular expressions that must match."),
            false => field(Self::KEY, Shape::Patterns, Binds::Every, "Regular expressions that must not match."),
        }]
    }

    fn read(turn: &mut Turn<'_>) -> Result<Self, Flaw> {
        let written = turn.keys.terms(Self::KEY)?;
        let choices = written.iter().flat_map(|term| term.0.chunks(if WANTED { usize::MAX } else { 1 }));
        let patterns = choices.map(|choice| one_pattern(Self::KEY, choice, turn.matching.ignore_case));
        let patterns: Vec<String> = patterns.collect::<Result<_, _>>()?;
        turn.doubts.extend(patterns.iter().filter(|_| !WANTED).filter_map(|pattern| doubt(Self::KEY, pattern)));
        Ok(Self(patterns))
    }

    fn runs(&self, matching: Matching) -> Vec<CheckRun> {
        CheckRun::each(Self::KEY, self.0.iter().filter(|pattern| !Self::is_idle(pattern, matching)).cloned())
    }

    fn forbidding(&self) -> Self {
        if WANTED { Self::default() } else { self.clone() }
    }

    fn gaps(&self, matching: Matching) -> Vec<(String, String)> {
        let idle = self.0.iter().filter(|pattern| Self::is_idle(pattern, matching));
        idle.map(|pattern| (pattern.clone(), format!("/{pattern}/ matches every text, so it checks nothing"))).collect()
    }

    fn grade(&self, answer: &PreparedAnswer<'_>, assessment: &mut Assessment) {
        let text = answer.text;
        for pattern in &self.0 {
            let failed = |message| Finding::failed(FindingKind::Pattern, pattern, message);
            assessment.failures.push(match pattern::users(pattern, answer.matching.ignore_case) {
                Err(problem) => failed(problem.to_string()),
                Ok(compiled) if compiled.regex.is_match(text) == WANTED => {
                    let is_typeset = !WANTED && has_contraction(pattern) && text.contains('’');
                    if !is_typeset || !compiled.regex.is_match(&text.replace('’', "'")) {
                        continue;
                    }
                    let message = format!("matches the forbidden /{pattern}/ but for a curly apostrophe");
                    Finding::open(FindingKind::Pattern, pattern, message).showing(answer.nearest(pattern))
                }
                Ok(_) if WANTED => failed(format!("does not match /{pattern}/")).showing(answer.nearest(pattern)),
                Ok(compiled) => failed(format!("matches the forbidden /{pattern}/"))
                    .showing(compiled.regex.find_iter(text).take(SHOWN).map(|hit| passage(text, &hit.range()))),
            });
        }
    }
}

/// One pattern that matches where any of the alternatives does.
fn one_pattern(key: &str, alternatives: &[String], ignore_case: bool) -> Result<String, Flaw> {
    let usable = |pattern: String| match pattern::users(&pattern, ignore_case) {
        Ok(_) => Ok(pattern),
        Err(error) => Err(Flaw::new(error.to_string(), error.fix)),
    };
    let meant = |written: &String| {
        let pattern = usable(pattern_as_meant(key, written)?)?;
        check_pattern(key, &pattern).map(|()| pattern)
    };
    match alternatives {
        [only] => meant(only),
        several => {
            let groups = several.iter().map(|written| Ok(format!("(?:{})", meant(written)?)));
            usable(groups.collect::<Result<Vec<_>, Flaw>>()?.join("|"))
        }
    }
}

/// As `can't` has, and `\w'\w` has not.
fn has_contraction(pattern: &str) -> bool {
    pattern.match_indices('\'').any(|(at, _)| {
        let before = pattern[..at].strip_suffix(char::is_alphabetic);
        before.is_some_and(|rest| !rest.ends_with('\\')) && pattern[at + 1..].starts_with(char::is_alphabetic)
    })
}
