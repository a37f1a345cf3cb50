//! What one request says, before a dialect gives it its form.

use std::collections::HashSet;

use serde::Serialize;
use serde_json::{Value, json};

use super::Object;
use crate::exam::{Answer, Ask, Model, Step, SystemPrompt, ToolResult};
use crate::pool::probe;

#[derive(Debug, Clone, Copy)]
pub struct Request<'a> {
    pub model: &'a Model,
    /// The members of the body that are the same for the whole run.
    pub settings: &'a Object,
    pub ask: &'a Ask,
    pub stream: bool,
    pub new_budget_name: bool,
    /// The blocks of a turn that the provider paused, to go on from.
    pub earlier: &'a [Value],
}

#[derive(Debug, Serialize)]
#[serde(untagged)]
pub enum Message<'a> {
    System { role: &'static str, content: &'a SystemPrompt },
    Text { role: &'static str, content: &'a str },
    Other(Value),
}

impl Message<'_> {
    pub fn of_assistant(content: &str) -> Message<'_> {
        Message::Text { role: "assistant", content }
    }
}

/// An image or a PDF.
#[derive(Debug, Clone, Copy)]
pub struct Attachment<'a> {
    pub name: &'a str,
    pub media_type: &'static str,
    pub base64: &'a str,
}

impl Attachment<'_> {
    pub fn is_image(self) -> bool {
        self.media_type.starts_with("image/")
    }

    pub fn data_url(self) -> String {
        format!("data:{};base64,{}", self.media_type, self.base64)
    }
}

/// A reply that the provider wants back in its own form.
pub struct Echoed<'a> {
    pub echo: Value,
    /// One for each of its calls, in their order.
    pub results: &'a [&'a ToolResult],
    /// The user speaks next, and not the model.
    pub ends_turn: bool,
    pub ids: &'a mut CallIds,
}

/// A result finds its call by the id, and some servers give none, or the same one at every step.
#[derive(Debug, Default)]
pub struct CallIds {
    in_turn: HashSet<String>,
    reply: usize,
}

impl CallIds {
    /// The id under `key` of a reply's call. One that viva makes has the nine letters and digits that Mistral asks for.
    pub fn ensure(&mut self, call: &mut Value, key: &str, number: usize) -> Value {
        let Some(call) = call.as_object_mut() else { return Value::Null };
        let id = call.entry(key).or_insert(Value::Null);
        if !id.as_str().is_some_and(|id| !id.is_empty() && self.in_turn.insert(id.to_owned())) {
            *id = format!("c{:04}{number:04}", self.reply).into();
        }
        id.clone()
    }
}

/// How a dialect writes the parts of a conversation that are more than text.
pub struct Forms {
    /// The `type` of a text among other content.
    pub text: &'static str,
    pub attachment: fn(Attachment<'_>) -> Value,
    /// The message for a reply that is only its text.
    pub said: fn(&str) -> Message<'_>,
    /// The messages for a reply and the results of its calls.
    pub echoed: fn(Echoed<'_>) -> Vec<Value>,
}

impl<'a> Request<'a> {
    pub fn new(model: &'a Model, settings: &'a Object, ask: &'a Ask) -> Self {
        Self { model, settings, ask, stream: false, new_budget_name: false, earlier: &[] }
    }

    pub fn budget(self) -> u32 {
        self.model.budget_of(&self.ask.suite)
    }

    pub fn system_prompt(self) -> Option<&'a SystemPrompt> {
        Some(&self.ask.system_prompt).filter(|prompt| !prompt.is_empty())
    }

    /// The conversation, after the system prompt.
    pub fn messages(self, forms: &Forms) -> Vec<Message<'a>> {
        let (mut messages, mut ids) = (Vec::new(), CallIds::default());
        // After a turn's first step, the question is in the history.
        let prompt = (self.ask.asking.own_step() == 0).then_some(&self.ask.prompt);
        let mut steps = self.ask.history_with_results().peekable();
        while let Some((step, results)) = steps.next() {
            match step {
                Step::Candidate(Answer { echo: Some(echo), .. }) => {
                    let ends_turn = steps.peek().map_or(prompt.is_some(), |(next, _)| matches!(next, Step::User(_)));
                    let echoed = Echoed { echo: echo.clone(), results: &results, ends_turn, ids: &mut ids };
                    messages.extend((forms.echoed)(echoed).into_iter().map(Message::Other));
                }
                Step::Candidate(answer) => messages.push((forms.said)(&answer.text)),
                Step::User(text) | Step::Tool(ToolResult { result: text, .. }) => {
                    ids.in_turn.clear();
                    messages.push(self.user_message(text, messages.len(), forms));
                }
            }
            ids.reply += usize::from(matches!(step, Step::Candidate(_)));
        }
        let last = prompt.map(|text| self.user_message(text, messages.len(), forms));
        messages.extend(last);
        messages
    }

    fn user_message(self, text: &'a str, position: usize, forms: &Forms) -> Message<'a> {
        // A probe must be harmless, and an image may be the harm.
        let is_the_question = self.ask.id != probe::ID
            && self.ask.asking.subagent.is_none()
            && position == self.ask.case().history().len();
        let files = is_the_question.then(|| &self.ask.case().files).into_iter().flatten();
        let attachments = files.filter_map(|(path, file)| {
            let (media_type, base64) = file.media()?;
            Some(Attachment { name: path.rsplit('/').next()?, media_type, base64 })
        });
        let mut content: Vec<Value> = attachments.map(forms.attachment).collect();
        if content.is_empty() {
            return Message::Text { role: "user", content: text };
        }
        content.push(json!({"type": forms.text, "text": text}));
        let mut message = json!({"role": "user"});
        message["content"] = content.into();
        Message::Other(message)
    }

    /// The offered tools, with their schemas under `schema_key` and then put in `form`; and those of `--extra-body`.
    pub fn tools(self, schema_key: &str, form: fn(Value) -> Value) -> Vec<Value> {
        let offered = self.ask.tools.iter().map(|offer| {
            let mut tool = json!({"name": offer.name, "description": offer.description, schema_key: offer.parameters});
            offer.strict.inspect(|strict| tool["strict"] = (*strict).into());
            form(tool)
        });
        offered
            .chain(self.model.extra_body.get("tools").and_then(Value::as_array).into_iter().flatten().cloned())
            .collect()
    }
}
