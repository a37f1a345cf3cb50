//! How the check reads a piece of text.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;
use unicode_normalization::UnicodeNormalization;

use crate::compat::script::case_folded;
use crate::grade::{first_to_simplify, is_han, uncommon};
use crate::support::fixed;

/// Letters and digits alone, in one script and one case.
pub fn fold(text: &str) -> String {
    // Most spans are Chinese or ASCII, which need no table of Unicode's.
    let is_settled = |c: char| matches!(c, '\u{3001}' | '\u{3002}' | '《'..='】' | '‘'..='”' | '—' | '…' | '！' | '（' | '）' | '，' | '：' | '；' | '？');
    if uncommon(text, 0, []).all(|(_, c)| is_settled(c)) {
        let is_kept = |c: char| is_han(c) || c > '\u{ffff}' || c.is_ascii_alphanumeric();
        return String::from_iter(simplified(text).split(|c| !is_kept(c))).to_ascii_lowercase();
    }
    case_folded(&simplified(&text.nfkc().collect::<String>())).chars().filter(|c| c.is_alphanumeric()).collect()
}

pub fn simplified(text: &str) -> Cow<'_, str> {
    if first_to_simplify(text).is_some() { hanconv::t2s(text).into() } else { text.into() }
}

pub fn without_citations(text: &str) -> Cow<'_, str> {
    static CITATION: LazyLock<Regex> = LazyLock::new(|| fixed("【[^】]*】"));
    CITATION.replace_all(text, "")
}

pub fn without_parentheses(text: &str) -> Cow<'_, str> {
    static PARENTHESISED: LazyLock<Regex> = LazyLock::new(|| fixed("[(（][^()（）]*[)）]"));
    PARENTHESISED.replace_all(text, "")
}

/// A span without what only says where it is from.
pub fn core(span: &str) -> String {
    static SOURCE: LazyLock<Regex> = LazyLock::new(|| fixed(r"https?://\S+|(?m:^)[ \t]*出处[:：]"));
    SOURCE.replace_all(&without_citations(span), "").into_owned()
}

/// The stretches between a core's ellipses, each folded with and without what it has in parentheses.
pub fn segments(core: &str) -> Vec<[String; 2]> {
    static OMISSION: LazyLock<Regex> = LazyLock::new(|| fixed(r"[…⋯]|\.{3,}|[(（][上中下]?略[)）]"));
    let readings = |segment| match (fold(segment), without_parentheses(segment)) {
        (whole, bare) if bare == segment => [whole.clone(), whole],
        (whole, bare) => [whole, fold(&bare)],
    };
    OMISSION.split(core).map(readings).filter(|[_, bare]| !bare.is_empty()).collect()
}
