//! An answer that viva changed before it could be graded.

use super::{Finding, find, passage};
use crate::exam::{Answer, FindingKind, ToolCall};
use crate::support::ProgramKeys;

/// The checks may be there to catch that very secret, and could not see it.
pub fn removed_key(answer: &Answer) -> Option<Finding> {
    const MESSAGE: &str = "a key was taken out of what the candidate said, sent or wrote, so no check could see it";
    let sent = Vec::from_iter(answer.all_calls().map(ToolCall::shown));
    let said = answer.rounds.iter().map(|round| &round.text).chain([&answer.text]).chain(&sent).map(String::as_str);
    let written = answer.files.iter().flatten().flat_map(|(path, file)| [path, file.text().unwrap_or_default()]);
    let (text, at) = said.chain(written).find_map(|text| Some((text, find(text, ProgramKeys::MARK)?)))?;
    Some(
        Finding::open(FindingKind::Unchecked, "key", MESSAGE)
            .showing([passage(text, &(at..at + ProgramKeys::MARK.len()))]),
    )
}
