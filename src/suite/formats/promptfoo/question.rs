//! From a prompt that is filled in to what the candidate is sent.

use serde_json::{Value, json};

use crate::exam::{LeadIn, Speaker};
use crate::suite::fixture::chat;
use crate::suite::formats::yaml;
use crate::support::excerpt;

/// Stands for an earlier answer of a `_conversation`, which is not known yet.
const ANSWER: &str = "\u{e000}answer\u{e000}";

pub struct Question {
    pub lead_in: LeadIn,
    /// Several, where the prompt goes through a `_conversation`.
    pub turns: Vec<String>,
    /// What a later test of its conversation finds of it.
    pub exchange: Value,
}

impl Question {
    /// A list of messages is a chat, and anything else is one message. The error says why it cannot be asked.
    pub fn of(text: String) -> Result<Self, String> {
        let is_yaml = text.trim_start().starts_with("- role:");
        let data =
            if is_yaml { yaml::single(&text).ok().map(|(data, _)| data) } else { serde_json::from_str(&text).ok() };
        let messages =
            data.as_ref().and_then(Value::as_array).filter(|items| items.iter().any(|item| item.get("role").is_some()));
        let (mut lead_in, mut turns) = (LeadIn::default(), Vec::new());
        match messages {
            Some(messages) => chat::add_messages(&mut lead_in, "prompts", messages).map_err(|flaw| flaw.problem)?,
            None if data.is_none()
                && (is_yaml || (text.trim_start().starts_with('[') && text.contains("\"role\""))) =>
            {
                return Err(format!("its messages cannot be read once filled in: {}", excerpt(&text, 80)));
            }
            None => turns.push(text.clone()),
        }
        while let Some(asked) = lead_in.history.pop_if(|message| message.role == Speaker::User) {
            turns.push(asked.content);
            if lead_in.history.pop_if(|message| message.content == ANSWER).is_none() {
                break;
            }
        }
        turns.reverse();
        // Not every provider takes a chat without a user.
        if turns.is_empty() && lead_in.history.is_empty() {
            turns.push(std::mem::take(&mut lead_in.system));
        }
        let given = lead_in.history.iter().map(|message| &message.content);
        if turns.iter().chain(given).chain(Some(&lead_in.system)).any(|text| text.contains(ANSWER)) {
            return Err("its prompt has an earlier answer of `_conversation` other than as a message".to_owned());
        }
        let last = turns.last().filter(|last| !last.trim().is_empty());
        let last = last.ok_or("its prompt is empty once filled in, or does not end with a message of the user")?;
        let exchange = json!({"input": last, "prompt": data.unwrap_or(text.into()), "output": ANSWER});
        Ok(Self { lead_in, turns, exchange })
    }
}
