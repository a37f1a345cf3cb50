//! Reasoning that a model writes into its reply, between tags.

/// The tags' names. Models differ.
pub const TAGS: [&str; 7] = ["think", "thinking", "thought", "thoughts", "reasoning", "scratchpad", "seed:think"];

/// A reply, cut where its leading reasoning ends.
#[derive(Debug, PartialEq)]
pub struct Parts<'a> {
    /// With its tags, as it was written.
    pub reasoning: &'a str,
    pub answer: &'a str,
    /// The reasoning never ended, so the reply was cut off.
    pub is_unclosed: bool,
}

/// Only blocks that lead the reply are reasoning. A tag anywhere else may be what the answer is about.
pub fn split(reply: &str) -> Parts<'_> {
    let mut rest = reply;
    while let Some((closer, inside)) = opened(rest.trim_start_matches(|c: char| c.is_whitespace() || c == '\u{feff}')) {
        let is_closer = |&at: &usize| begins_with(&inside[at..], &closer);
        let Some(end) = inside.match_indices(&closer[..1]).map(|(at, _)| at).find(is_closer) else {
            return Parts { reasoning: reply, answer: "", is_unclosed: true };
        };
        rest = inside[end + closer.len()..].trim_start();
    }
    Parts { reasoning: &reply[..reply.len() - rest.len()], answer: rest, is_unclosed: false }
}

/// If `text` opens a block: the block's closer, and all that follows the opener.
fn opened(text: &str) -> Option<(String, &str)> {
    // Some models write theirs in square brackets.
    if let Some(inside) = text.strip_prefix("[THINK]") {
        return Some(("[/THINK]".to_owned(), inside));
    }
    let tag = text.strip_prefix('<')?;
    let name = TAGS.iter().find(|name| begins_with(tag, name) && tag[name.len()..].starts_with('>'))?;
    Some((format!("</{name}>"), &tag[name.len() + 1..]))
}

fn begins_with(text: &str, start: &str) -> bool {
    text.get(..start.len()).is_some_and(|head| head.eq_ignore_ascii_case(start))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_leading_blocks_are_reasoning_and_no_character_is_dropped() {
        for (reply, answer, is_unclosed) in [
            ("<think>a</think>\n\nb", "b", false),
            ("\n<Thinking>a</thinking><reasoning>a</reasoning> b", "b", false),
            ("[THINK]a[/THINK]b </think> c", "b </think> c", false),
            ("<thought>a</think>", "", true),
            (" a</think>b", " a</think>b", false),
            ("a <think>b", "a <think>b", false),
            ("<thinker>a</thinker>", "<thinker>a</thinker>", false),
        ] {
            let parts = split(reply);
            assert_eq!((parts.answer, parts.is_unclosed), (answer, is_unclosed), "{reply}");
            assert_eq!([parts.reasoning, parts.answer].concat(), reply);
        }
    }
}
