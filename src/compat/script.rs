//! The literal reading's small allowances for an answer's script and typography.

use std::sync::LazyLock;

use regex::Regex;

use crate::grade::find;
use crate::support::fixed;

/// Traditional and simplified. The table is the original grader's, so that `status` agrees with it.
const PAIRS: &str = "與与為为觀观證证實实學学說说識识體体這这個个們们問问義义華华嚴严論论聽听\
                     願愿剛刚經经淨净須须關关係系無无會会處处諸诸種种現现復复時时開开眾众";

/// Those that its current rules add.
const LATER_PAIRS: &str = "熱热線线師师醫医鈔钞";

fn pairs(table: &str) -> impl Iterator<Item = (char, char)> {
    table.chars().step_by(2).zip(table.chars().skip(1).step_by(2))
}

/// `term` in traditional characters, if that is another spelling.
pub fn traditional_form(term: &str, is_current: bool) -> Option<String> {
    static TABLES: LazyLock<[Vec<(char, char)>; 2]> =
        LazyLock::new(|| ["", LATER_PAIRS].map(|later| pairs(PAIRS).chain(pairs(later)).collect()));
    let table = &TABLES[usize::from(is_current)];
    let convert = |c| table.iter().find(|(_, simplified)| *simplified == c).map_or(c, |(traditional, _)| *traditional);
    Some(term.chars().map(convert).collect()).filter(|form| form != term)
}

/// Titles and citations are left out: they are often traditional in any answer.
pub fn is_traditional(answer: &str) -> bool {
    let (traditional, simplified): (Vec<char>, Vec<char>) = pairs(PAIRS).unzip();
    let (mut old, mut new) = (0, 0);
    let mut brackets = vec![('【', "】"), ('《', "》")];
    let mut rest = answer;
    while let Some(c) = rest.chars().next() {
        rest = &rest[c.len_utf8()..];
        if let Some(kind) = brackets.iter().position(|&(opener, _)| opener == c) {
            match find(rest, brackets[kind].1) {
                Some(closer) => rest = &rest[closer..],
                // No later opener of this kind closes either.
                None => drop(brackets.remove(kind)),
            }
        }
        old += usize::from(traditional.contains(&c));
        new += usize::from(simplified.contains(&c));
    }
    old >= 3 && old > new
}

/// By way of the capitals, so that ß is ss and ς is σ.
pub fn case_folded(text: &str) -> String {
    text.chars().flat_map(char::to_uppercase).flat_map(char::to_lowercase).collect()
}

/// Text as its current rules also seek a term in it: in one case, without emphasis or list separators.
pub fn for_mentions(text: &str) -> String {
    static MARKS: LazyLock<Regex> = LazyLock::new(|| fixed("[*`、·・]|__+"));
    case_folded(&MARKS.replace_all(text, ""))
}
