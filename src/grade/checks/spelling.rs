//! Terms and patterns that, as they are spelled, could never be found. A check that forbids one would always pass.

use std::sync::LazyLock;

use regex::Regex;
use regex_syntax::hir::{Hir, HirKind, Look};

use crate::support::{Flaw, excerpt, fixed};

const BACKSPACE: char = '\x08';

/// A pattern between slashes, as JavaScript writes one, and its flags.
static SLASHED: LazyLock<Regex> = LazyLock::new(|| fixed(r"^/((?:[^/\\]|\\.)+)/([gimsux]{0,5})$"));

/// Text with its control characters as the escapes that make them in JSON or YAML.
fn as_typed(text: &str) -> String {
    let typed = |c: char| match "\x07\x08\t\n\x0b\x0c\r\x1b\0".find(c) {
        Some(at) => format!("\\{}", &"abtnvfre0"[at..=at]),
        None if c.is_control() => format!("\\u{:04x}", u32::from(c)),
        None => c.to_string(),
    };
    excerpt(&text.chars().take(100).map(typed).collect::<String>(), 80)
}

/// Whether `c`, with `rest` after it, is a control character that answers do not have.
fn is_stray(c: char, rest: &str) -> bool {
    let begins_ansi_code = c == '\x1b' && rest.trim_start_matches('\\').starts_with(['[', ']']);
    c.is_control() && !matches!(c, '\t' | '\n' | '\r') && !begins_ansi_code
}

fn stray_control(key: &str, text: &str, fix: String) -> Flaw {
    Flaw::new(format!("`{key}` holds \"{}\", in which an escape made a control character", as_typed(text)), fix)
}

/// The body and flags of `/days/i`. Flags that a path might end in, as in `/static/img`, do not count.
fn flagged(text: &str) -> Option<(&str, &str)> {
    let [body, flags] = text.starts_with('/').then(|| SLASHED.captures(text))??.extract().1;
    let is_in_order = flags.as_bytes().is_sorted_by(|a, b| a < b) || flags == "ig";
    (is_in_order && flags.contains(['i', 'g'])).then_some((body, flags))
}

/// Reads a backspace as the `\b` that was typed, and `/days/i` as `(?i)days`.
pub fn pattern_as_meant(key: &str, written: &str) -> Result<String, Flaw> {
    let (mut meant, mut in_class, mut escaped) = (String::with_capacity(written.len()), false, false);
    let (has_words, backspaces) = (written.contains(char::is_alphanumeric), written.matches(BACKSPACE).count());
    for (at, c) in written.char_indices() {
        let rest = &written[at + c.len_utf8()..];
        // Alone and before a letter, it may as well begin `\boxed`.
        let is_boundary = c == BACKSPACE && (backspaces > 1 || !rest.starts_with(|c: char| c.is_ascii_lowercase()));
        if in_class || !is_stray(c, rest) || written.len() == 1 {
            meant.push(c);
        } else if is_boundary {
            meant.push_str(r"\b");
        } else if has_words {
            let doubled = as_typed(written).replace('\\', r"\\");
            let fix = format!(r#"write "{doubled}"; inside double quotes, a backslash that the answer has takes four"#);
            return Err(stray_control(key, written, fix));
        } else {
            meant.push(c);
        }
        in_class = if escaped { in_class } else { c == '[' || (in_class && c != ']') };
        escaped = c == '\\' && !escaped;
    }
    Ok(match flagged(&meant) {
        Some((body, flags)) => match flags.replace(['g', 'u'], "").as_str() {
            "" => body.to_owned(),
            flags => format!("(?{flags}){body}"),
        },
        None => meant,
    })
}

/// Refuses a usable pattern that plainly cannot match what its author had in mind.
pub fn check_pattern(key: &str, pattern: &str) -> Result<(), Flaw> {
    static DOUBLED: LazyLock<Regex> = LazyLock::new(|| fixed(r"(?:^|[^\\])\\\\(?:b$|b[|)]|[dsw][+*?{])"));
    let refuse =
        |problem: &str, fix: String| Err(Flaw::new(format!("`{key}` holds `{}`, {problem}", as_typed(pattern)), fix));
    if let Some([body, _]) = SLASHED.captures(pattern).map(|found| found.extract().1)
        && (body.contains([' ', '^', '$']) || body.contains(r"\b") || body.starts_with("(?i"))
    {
        return refuse("whose slashes would have to be in the answer", format!("write `{}`", as_typed(body)));
    }
    if DOUBLED.is_match(pattern) {
        let fix = format!("outside double quotes, write `{}`", as_typed(&pattern.replace(r"\\", r"\")));
        return refuse("which seeks a backslash", fix + r"; a real backslash there is `[\\]`");
    }
    let has_inner_anchor = pattern.trim_start_matches('^').trim_end_matches('$').contains(['^', '$']);
    if has_inner_anchor && regex_syntax::parse(pattern).is_ok_and(|parsed| has_dead_end(&parsed)) {
        let fix = r"write `\$` or `\^` for the sign itself, or begin with `(?m)` for the ends of lines";
        return refuse("which seeks text after the answer's end or before its start", fix.to_owned());
    }
    Ok(())
}

fn has_dead_end(pattern: &Hir) -> bool {
    let is_text = |part: &Hir| part.properties().minimum_len() != Some(0);
    let is = |part: &Hir, look| *part.kind() == HirKind::Look(look);
    let is_dead = match pattern.kind() {
        HirKind::Concat(parts) => {
            parts.iter().skip_while(|part| !is(part, Look::End)).any(is_text)
                || parts.iter().rev().skip_while(|part| !is(part, Look::Start)).any(is_text)
        }
        _ => false,
    };
    is_dead || pattern.kind().subs().iter().any(has_dead_end)
}

/// Refuses terms that an escape has damaged.
pub fn check_escapes<'a>(key: &str, terms: impl IntoIterator<Item = &'a String>) -> Result<(), Flaw> {
    let has_stray = |term: &&String| term.char_indices().any(|(at, c)| is_stray(c, &term[at + c.len_utf8()..]));
    terms.into_iter().find(|term| has_stray(term) && term.contains(char::is_alphanumeric)).map_or(Ok(()), |term| {
        let doubled = as_typed(term).replace('\\', r"\\");
        Err(stray_control(
            key,
            term,
            format!(r#"for a backslash, write "{doubled}"; for a whole word, set `whole_word`"#),
        ))
    })
}

/// Refuses a forbidden term that is a pattern or a list.
pub fn check_plain(key: &str, term: &str) -> Result<(), Flaw> {
    let is_bounded = term.starts_with(r"\b") && term.ends_with(r"\b") && term.len() > 4;
    let (kind, fix) = if is_bounded || (term.starts_with("(?i)") && term.len() > 4) || flagged(term).is_some() {
        ("a pattern", "put it under `must_not_match`, or write the bare term with `ignore_case` or `whole_word`")
    } else if term.starts_with('[') && serde_json::from_str::<Vec<String>>(term).is_ok_and(|list| list.len() > 1) {
        ("a list in quotes", "remove the outer quotes")
    } else {
        return Ok(());
    };
    Err(Flaw::new(format!("`{key}` holds `{}`, {kind} that would be sought as plain text", as_typed(term)), fix))
}

/// A warning about a forbidden term or pattern that may never be found.
pub fn doubt(key: &str, text: &str) -> Option<String> {
    static ESCAPED_WORD: LazyLock<Regex> = LazyLock::new(|| fixed(r"(?:^|[:${ ])[\t\n\r][a-z]{2}"));
    static PATTERN_MARKS: LazyLock<Regex> = LazyLock::new(|| fixed(r"^[^<|]*[^\s<|]\|[^\s>|]|\w\.[*+]|\\[dsw][+*{]"));
    static TYPED_AROUND: LazyLock<Regex> =
        LazyLock::new(|| fixed(r#"^[-•] [A-Za-z]|^\[?“.+”\]?$|^".+", ?".+"$|^\[.+,.+\]$|^#(?:NAME\?|REF!|VALUE!)$"#));
    let doubt = match key == "must_not_match" {
        _ if ESCAPED_WORD.is_match(text) => {
            "with a tab or a line break; double the backslash if the answer would have one"
        }
        false if PATTERN_MARKS.is_match(text) => {
            "as one plain term; several terms go in a list, and a pattern under `must_not_match`"
        }
        false if TYPED_AROUND.is_match(text) => "with every sign that it has; write bare terms, and several in a list",
        true if SLASHED.is_match(text) => "with its slashes; drop them, or write the first as `[/]` if they are meant",
        _ => return None,
    };
    Some(format!("`{key}` seeks `{}` {doubt}", as_typed(text)))
}
