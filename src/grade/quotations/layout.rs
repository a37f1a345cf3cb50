//! What the layout, or the way a sentence goes on, suggests of whose words are set off. It is never proof.

use super::cues::{DISPUTED, LABEL, LIST_ITEM, QUOTES, STANDS_IN};
use super::{Names, Span, bare};
use crate::grade::{back, find, forward};

/// How many characters away a line may announce quotations, and a source may be named after them.
const ABOVE: usize = 2000;
const BELOW: usize = 200;

type Named<'a> = &'a dyn Fn(&str) -> Names;

/// The words that suggest a source for a span in quotation marks.
pub fn suggested_source<'a>(text: &'a str, span: &Span, named: Named<'_>) -> Option<&'a str> {
    let after = &text[span.words.end..forward(text, span.words.end, BELOW)];
    let is_a_question = text[..span.words.end].ends_with(['?', '？']);
    let beside = next_cell(after).filter(|_| !is_a_question).or_else(|| signature(after));
    beside.filter(|place| !named(place).is_empty()).or_else(|| announcement(text, span.outer.start, named))
}

/// As in `Yes, "…" comes from the Enchiridion`.
pub fn stated_source<'a>(lead: &str, rest: &'a str, named: Named<'_>) -> Option<&'a str> {
    let rest = rest.trim_start_matches([' ', '*', '_']);
    let is_the_subject = rest.starts_with(|c: char| c.is_ascii_lowercase()) && lead.split(' ').count() <= 2;
    is_the_subject.then(|| STANDS_IN.find(rest)).flatten().map(|it| it.as_str()).filter(|it| !named(it).is_empty())
}

fn next_cell(after: &str) -> Option<&str> {
    let row = after.trim_start_matches(|c: char| !c.is_alphanumeric() && !"|\n".contains(c)).strip_prefix('|')?;
    row.split(['|', '\n']).next().map(bare).filter(|cell| cell.len() < 60)
}

/// A line of names right below the words.
fn signature(after: &str) -> Option<&str> {
    let (rest, below) = after.split_once('\n').filter(|(rest, _)| !rest.contains(char::is_alphanumeric))?;
    below.lines().next().map(bare).filter(|line| line.len() < 80 && !rest.contains('|') && is_title(line))
}

/// The line that speaks of quotes, above the list, table or block quotes in which words begin at `start`.
fn announcement<'a>(text: &'a str, start: usize, named: Named<'_>) -> Option<&'a str> {
    let before = &text[back(text, start, ABOVE)..start];
    // Most answers never speak of quotes, and need no pattern.
    find(before, "uot")?;
    let (above, own_line) = before.rsplit_once('\n')?;
    let own = &own_line[LIST_ITEM.find(own_line).map_or(0, |marker| marker.end())..];
    let is_first = bare(own).trim_matches(['|', ' ']).is_empty() || LABEL.is_match(own);
    if !is_first || own_line.starts_with([' ', '\t']) {
        return None;
    }
    let is_an_item =
        |line: &str| line.is_empty() || line.starts_with([' ', '\t', '>', '|']) || LIST_ITEM.is_match(line);
    let opening = bare(above.rsplit('\n').find(|line| !is_an_item(line))?);
    let announces = QUOTES.is_match(opening) && !DISPUTED.is_match(opening);
    (announces && (opening.ends_with(':') || !named(opening).is_empty())).then_some(opening)
}

/// In English, a title has capitals on all but its small words.
pub fn is_title(words: &str) -> bool {
    const SMALL: [&str; 15] =
        ["a", "an", "the", "of", "on", "in", "to", "and", "or", "for", "by", "with", "at", "from", "is"];
    let mut others = words.split([' ', '-']).filter(|word| word.contains(char::is_alphabetic) && !SMALL.contains(word));
    let is_capitalised =
        |word: &str| word.starts_with(char::is_uppercase) && (word.len() < 5 || word.contains(char::is_lowercase));
    others.clone().count() >= 2 && words.contains(char::is_lowercase) && others.all(is_capitalised)
}
