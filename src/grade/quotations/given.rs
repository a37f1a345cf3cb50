//! What a conversation has put before the candidate, besides the suite's texts.

use crate::exam::{ATTACHED, Answer, Case, Round};
use crate::grade::Document;

#[derive(Debug, Default)]
pub struct Given {
    /// The case's files.
    pub files: Vec<Document>,
    pub tool_results: Vec<Document>,
    /// The user's own words.
    pub asked: String,
    /// What the candidate sent to its tools, which may only have sent it back.
    pub sent: String,
}

impl Given {
    /// `answers` are those so far, one for each turn.
    pub fn of<'a>(case: &Case, answers: impl Iterator<Item = &'a Answer>) -> Self {
        let mut given = Self::default();
        given.files.extend(case.files.iter().filter_map(|(path, file)| Some(Document::material(path, file.text()?))));
        given
            .files
            .extend((!case.system().is_empty()).then(|| Document::material("the case's `system`", case.system())));
        given.asked.extend(case.history().iter().flat_map(|message| [&message.content, "\n…\n"]));
        for (question, answer) in case.turns.iter().zip(answers) {
            let mut parts = question.split(ATTACHED);
            given.asked.extend([parts.next().unwrap_or_default(), "\n…\n"]);
            let files = parts.filter_map(|file| file.split_once("\n\n"));
            given.files.extend(files.map(|(name, text)| Document::material(name, text)));
            // What a subagent says is the model's own, and no evidence. What it read is.
            for made in answer.rounds.iter().flat_map(Round::all_calls).filter(|made| made.subagent.is_none()) {
                let arguments = made.call.arguments().unwrap_or_default();
                given.sent.extend(arguments.values().flat_map(|value| [unescaped(value), "\n…\n".to_owned()]));
                let Some(result) = made.result.as_deref().filter(|_| !made.is_error) else { continue };
                let text = serde_json::from_str(result).map_or_else(|_| result.to_owned(), |value| unescaped(&value));
                given.tool_results.push(Document::material(format!("the result of {}", made.call.tool), text));
            }
        }
        given
    }
}

/// A value's texts, a line each, since an escape such as `\n` would join two words.
fn unescaped(value: &serde_json::Value) -> String {
    let joined =
        |parts: &mut dyn Iterator<Item = &serde_json::Value>| parts.map(unescaped).collect::<Vec<_>>().join("\n");
    match value {
        serde_json::Value::String(text) => text.clone(),
        serde_json::Value::Array(items) => joined(&mut items.iter()),
        serde_json::Value::Object(members) => joined(&mut members.values()),
        other => other.to_string(),
    }
}
