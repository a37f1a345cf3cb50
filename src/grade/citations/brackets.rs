//! Where in an answer its citations may stand.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use crate::grade::{enclosed, forward};
use crate::support::fixed;

#[derive(Debug, Clone)]
pub struct Bracket {
    /// With the delimiters, and all that belongs to them.
    pub span: Range<usize>,
    pub inside: Range<usize>,
}

/// In order, and without those that begin inside an earlier one.
fn apart(mut found: Vec<Bracket>) -> Vec<Bracket> {
    found.sort_by_key(|bracket| (bracket.span.start, std::cmp::Reverse(bracket.span.end)));
    found.dedup_by(|later, earlier| later.span.start < earlier.span.end);
    found
}

pub fn delimited(text: &str, delimiters: &[(&str, &str)]) -> Vec<Bracket> {
    let between = |&(opener, closer): &(&'_ str, &'_ str)| {
        let bracket =
            |inside: Range<usize>| Bracket { span: inside.start - opener.len()..inside.end + closer.len(), inside };
        enclosed(text, opener, closer).map(bracket).collect::<Vec<_>>()
    };
    apart(delimiters.iter().flat_map(between).collect())
}

/// Square brackets, Markdown's links and autolinks, and the entries of a list of references.
/// Images, and fenced code in some language, cite nothing.
///
/// A Markdown parser would not do: it drops `[1] Smith, doi:…`, and brackets that link nowhere.
pub fn markdown(text: &str) -> Vec<Bracket> {
    static LINK: LazyLock<Regex> = LazyLock::new(|| {
        fixed(r#"\[((?:[^\[\]]|\[[^\[\]]*\])*)\]\((?:[^()\s\[]|\([^()\s\[]*\))*(?:\s+["'][^\n\[)]*["'])?\)"#)
    });
    static AUTOLINK: LazyLock<Regex> = LazyLock::new(|| fixed(r"<(https?://[^\s<>]+)>"));
    static REFERENCE: LazyLock<Regex> =
        LazyLock::new(|| fixed(r"(?m)^[ \t>*-]*\[(?:\^?[0-9]+\][ \t]|[^\[\]\n]+\]:)(.*)$"));
    let matched = [&LINK, &AUTOLINK, &REFERENCE].into_iter().flat_map(|pattern| pattern.captures_iter(text));
    let mut found: Vec<Bracket> = matched
        .filter_map(|found| Some(Bracket { span: found.get_match().range(), inside: found.get(1)?.range() }))
        .collect();
    found.extend(delimited(text, &[("[", "]")]));

    let code = fenced_code(text);
    let is_code =
        |at: usize| code.get(code.partition_point(|fence| fence.end <= at)).is_some_and(|fence| fence.start <= at);
    let is_image =
        |bracket: &Bracket| text[..bracket.span.start].ends_with('!') && text[bracket.span.clone()].ends_with(')');
    let mut found = apart(found);
    found.retain(|bracket| !is_code(bracket.span.start) && !is_image(bracket));
    found
}

fn fenced_code(text: &str) -> Vec<Range<usize>> {
    let is_code = |inside: &Range<usize>| {
        let language = text[inside.clone()].lines().next().unwrap_or_default().trim();
        !["", "text", "markdown", "md"].contains(&language)
    };
    enclosed(text, "```", "```").filter(is_code).collect()
}

/// The first `length` characters of what follows a block. An id or link at the edge is read whole.
pub fn region(following: &str, length: usize) -> &str {
    let in_run = |c: char| c.is_ascii_alphanumeric() || matches!(c, ':' | '/' | '.' | '_' | '-' | '０'..='９');
    let (region, rest) = following.split_at(forward(following, 0, length));
    let overhang = if region.ends_with(in_run) { rest.len() - rest.trim_start_matches(in_run).len() } else { 0 };
    &following[..region.len() + overhang]
}
