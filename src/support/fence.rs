//! The code fence that a chat puts around a whole text.

use std::borrow::Cow;

/// The inside of a code fence that is the whole text, or else the text.
pub fn unfenced(text: &str) -> &str {
    let inside = text.trim().strip_prefix("```").and_then(|rest| rest.strip_suffix("```"));
    inside.and_then(|inside| inside.split_once('\n')).map_or(text, |(_language, code)| code)
}

/// A file that was copied from a chat with its code fence, without that. Its lines keep their numbers.
pub fn without_fence(text: &str) -> Cow<'_, str> {
    match unfenced(text) {
        inside if inside.len() == text.len() => text.into(),
        inside => ("\n".repeat(1 + text[..text.len() - text.trim_start().len()].matches('\n').count()) + inside).into(),
    }
}
