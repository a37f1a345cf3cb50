//! All that differs between wire formats.

use std::fmt;

use serde::Serialize;
use serde_json::{Value, json};

use super::{Assembly, Completion, Object};
use crate::exam::{Answer, Ask, Model, Step, SystemPrompt, Tool, ToolResult};
use crate::pool::Failure;

pub trait Dialect: fmt::Debug + Sync {
    /// Below the base URL.
    fn path(&self) -> &'static [&'static str];

    /// No sampling parameter is sent: newer models refuse them, and the original sent none.
    fn write_body(&self, request: Request<'_>, out: &mut Vec<u8>);

    /// Whether the server refused the name under which the budget was sent, and knows a newer one.
    fn wants_new_budget_name(&self, _: &Failure) -> bool {
        false
    }

    /// `earlier` holds the blocks of the turn before it paused.
    fn read(&self, reply: Value, earlier: &[Value]) -> Completion;

    /// Whether a stream's data, which is not JSON, is the mark of its end.
    fn ends_stream(&self, _data: &str, _: &Assembly) -> Result<bool, Failure> {
        Ok(false)
    }

    /// Adds a stream's event, and says whether it was the last.
    fn add_event(&self, stream: &mut Assembly, event: Object) -> bool;

    /// The reply that a stream would have been unstreamed, whether or not it reached its end.
    fn assemble(&self, stream: &mut Assembly) -> Object;
}

#[derive(Debug, Clone, Copy)]
pub struct Request<'a> {
    pub model: &'a Model,
    pub ask: &'a Ask,
    pub stream: bool,
    pub new_budget_name: bool,
    /// The blocks of a turn that the provider paused, to go on from.
    pub earlier: &'a [Value],
}

impl<'a> Request<'a> {
    pub fn new(model: &'a Model, ask: &'a Ask) -> Self {
        Self { model, ask, stream: false, new_budget_name: false, earlier: &[] }
    }

    pub fn system_prompt(self) -> Option<&'a SystemPrompt> {
        Some(&self.ask.system_prompt).filter(|prompt| !prompt.is_empty())
    }

    /// The conversation. `echoed` makes the messages of a turn that the provider wants back in its own form, from
    /// that form and the results of its calls.
    pub fn messages(self, mut echoed: impl FnMut(&Value, &[&str], usize) -> Vec<Value>) -> Vec<Message<'a>> {
        let mut messages = Vec::new();
        for (number, (step, results)) in self.ask.history_with_results().enumerate() {
            match step {
                Step::Candidate(Answer { echo: Some(echo), .. }) => {
                    let results: Vec<_> = results.iter().map(|given| given.result.as_str()).collect();
                    messages.extend(echoed(echo, &results, number / 2).into_iter().map(Message::Other));
                }
                Step::Candidate(answer) => messages.push(Message::Text { role: "assistant", content: &answer.text }),
                Step::User(content) | Step::Tool(ToolResult { result: content, .. }) => {
                    messages.push(Message::Text { role: "user", content });
                }
            }
        }
        messages.push(Message::Text { role: "user", content: &self.ask.prompt });
        messages
    }

    /// The tools, with their schemas under `schema_key`.
    pub fn tools(self, schema_key: &str) -> impl Iterator<Item = Value> {
        self.ask.tools.iter().map(move |offer| {
            let mut tool = json!({"name": offer.name, "description": offer.description, schema_key: offer.parameters});
            offer.strict.inspect(|strict| tool["strict"] = (*strict).into());
            tool
        })
    }
}

#[derive(Debug, Serialize)]
#[serde(untagged)]
pub enum Message<'a> {
    System { role: &'static str, content: &'a SystemPrompt },
    Text { role: &'static str, content: &'a str },
    Other(Value),
}
