//! The literal reading's small allowance for an answer in traditional characters.

use crate::grade::find;

/// Traditional and simplified. The table is the original grader's, so that `status` agrees with it.
const PAIRS: &str = "與与為为觀观證证實实學学說说識识體体這这個个們们問问義义華华嚴严論论聽听\
                     願愿剛刚經经淨净須须關关係系無无會会處处諸诸種种現现復复時时開开眾众";

fn pairs() -> impl Iterator<Item = (char, char)> {
    PAIRS.chars().step_by(2).zip(PAIRS.chars().skip(1).step_by(2))
}

/// `term` in traditional characters, if that is another spelling.
pub fn traditional_form(term: &str) -> Option<String> {
    let convert = |c| pairs().find(|&(_, simplified)| simplified == c).map_or(c, |(traditional, _)| traditional);
    Some(term.chars().map(convert).collect()).filter(|form| form != term)
}

/// Titles and citations are left out: they are often traditional in any answer.
pub fn is_traditional(answer: &str) -> bool {
    let (traditional, simplified): (Vec<char>, Vec<char>) = pairs().unzip();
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
