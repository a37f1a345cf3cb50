//! What a case puts before its first question. It is given to the candidate, and never asked or graded.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::support::is_default;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct LeadIn {
    /// It follows the suite's system prompt.
    #[serde(skip_serializing_if = "is_default")]
    pub system: String,
    #[serde(skip_serializing_if = "is_default")]
    pub history: Vec<GivenMessage>,
}

/// An earlier message that the fixture gives.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct GivenMessage {
    pub role: Speaker,
    pub content: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Speaker {
    User,
    Assistant,
}

impl LeadIn {
    /// As a case keeps it: most have none, and pay for none.
    pub fn kept(self) -> Option<Box<Self>> {
        (!is_default(&self)).then(|| Box::new(self))
    }
}

/// Messages as questions with their answers. Where one side speaks twice, or the assistant opens, the other's is empty.
pub fn exchanges(messages: impl IntoIterator<Item = (Speaker, String)>) -> Vec<(String, String)> {
    let (mut pairs, mut awaits_answer) = (Vec::<(String, String)>::new(), false);
    for (speaker, text) in messages {
        match (speaker, pairs.last_mut()) {
            (Speaker::User, _) => pairs.push((text, String::new())),
            (Speaker::Assistant, Some(open)) if awaits_answer => open.1 = text,
            (Speaker::Assistant, _) => pairs.push((String::new(), text)),
        }
        awaits_answer = speaker == Speaker::User;
    }
    pairs
}
