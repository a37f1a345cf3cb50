//! Small pieces of text for people.

use std::borrow::Cow;
use std::path::Path;

/// A list of names is cut after this many.
pub const LISTED: usize = 20;

/// Makes text inert on a terminal and in a CI log, which obeys `::command::` and `##[command]`.
pub fn inert(text: &str) -> Cow<'_, str> {
    let shown = without_controls(text);
    if !shown.contains("::") && !shown.contains("##") {
        return shown;
    }
    let disarm = |line: &str| {
        let line = line.replace("##[", r"##\u{5b}").replace("##vso[", r"##vso\u{5b}");
        if line.trim_start().starts_with("::") { line.replacen(':', r"\u{3a}", 1) } else { line }
    };
    Cow::Owned(shown.split_inclusive('\n').map(disarm).collect())
}

/// [`inert`], for text that must not begin a line of its own.
pub fn inert_line(text: &str) -> String {
    inert(&text.replace('\n', r"\n")).into_owned()
}

/// The first names, and how many more there are.
pub fn listed(mut names: impl Iterator<Item = String>) -> String {
    let first = names.by_ref().take(LISTED).collect::<Vec<_>>().join(", ");
    match names.count() {
        0 => first,
        more => format!("{first}, and {more} more"),
    }
}

/// The first lines, and a line that says how many more there are.
pub fn first_lines(mut lines: impl Iterator<Item = String>) -> Vec<String> {
    let mut first: Vec<String> = lines.by_ref().take(LISTED).collect();
    first.extend(Some(lines.count()).filter(|&more| more > 0).map(|more| format!("…and {more} more like these")));
    first
}

/// Controls and direction overrides show as escapes. Newlines and tabs stay.
pub fn without_controls(text: &str) -> Cow<'_, str> {
    let acts = |c: char| {
        (c.is_control() && c != '\n' && c != '\t') || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    if !text.contains(acts) {
        return Cow::Borrowed(text);
    }
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        if acts(c) {
            shown.extend(c.escape_unicode());
        } else {
            shown.push(c);
        }
    }
    Cow::Owned(shown)
}

/// The first `most` characters on one line, with an ellipsis if there was more.
pub fn excerpt(text: &str, most: usize) -> String {
    let (mut shown, mut left) = (String::with_capacity(text.len().min(most)), most);
    for part in text.split_whitespace().flat_map(|word| [" ", word]).skip(1) {
        let length = part.chars().count();
        if length > left {
            shown.extend(part.chars().take(left).chain(['…']));
            break;
        }
        shown.push_str(part);
        left -= length;
    }
    shown
}

/// "1 case", "2 cases", "3 replies".
pub fn count(number: usize, noun: &str) -> String {
    match (number, noun.strip_suffix('y')) {
        (1, _) => format!("1 {noun}"),
        (_, Some(stem)) if !stem.ends_with(['a', 'e', 'o', 'u']) => format!("{number} {stem}ies"),
        _ => format!("{number} {noun}s"),
    }
}

/// To the cent or, below a dollar, to three digits, so that a small amount is never shown as nothing.
pub fn dollars(amount: f64) -> String {
    let decimals = if amount > 0.0 { (2.0 - amount.log10().floor()).clamp(2.0, 12.0) as usize } else { 2 };
    let shown = format!("${amount:.decimals$}");
    shown[..shown.trim_end_matches('0').len().max(shown.len() + 2 - decimals)].to_owned()
}

/// One argument, quoted for a POSIX shell where it has to be.
pub fn shell_word(word: &str) -> String {
    let without_nul = word.replace('\0', "");
    shlex::try_quote(&without_nul).map_or_else(|_| String::new(), Cow::into_owned)
}

/// [`shell_word`] for a path.
pub fn shell_path(path: &Path) -> String {
    shell_word(&path.to_string_lossy())
}

/// What `write` writes, as text.
pub fn written(write: impl FnOnce(&mut dyn std::io::Write) -> std::io::Result<()>) -> String {
    let mut bytes = Vec::new();
    write(&mut bytes).expect("writing to memory cannot fail");
    String::from_utf8(bytes).expect("only text was written")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_and_overrides_are_shown_not_obeyed() {
        assert_eq!(inert("a\x1b[2J\u{9b}\u{202e}\r\n好"), "a\\u{1b}[2J\\u{9b}\\u{202e}\\u{d}\n好");
    }

    #[test]
    fn no_amount_is_shown_as_nothing() {
        assert_eq!(
            [0.0, 0.000_012_34, 0.5, 0.1234, 12.345_1].map(dollars),
            ["$0.00", "$0.0000123", "$0.50", "$0.123", "$12.35"]
        );
    }

    #[test]
    fn an_excerpt_is_one_line() {
        assert_eq!(excerpt(" one\n two  three", 7), "one two…");
        assert_eq!(excerpt("一二三", 3), "一二三");
    }
}
