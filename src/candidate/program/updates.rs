//! Makes an answer of an agent's stream of updates. Nothing here does I/O.

use std::collections::{BTreeSet, HashMap};

use agent_client_protocol_schema::v1::{
    ContentBlock, ContentChunk, EmbeddedResourceResource, MessageId, Meta, SessionUpdate, ToolCallContent, ToolCallId,
    ToolCallStatus, ToolCallUpdate, ToolCallUpdateFields, ToolKind,
};
use serde_json::{Map, Value, json};

use super::Trouble;
use crate::exam::{Answer, Round, ToolCall};
use crate::support::{json, limits};

/// The calls of one turn.
const CALLS: usize = 2_000;

/// One turn, so far.
#[derive(Debug, Default)]
pub struct Updates {
    /// What was said since the last call began.
    text: String,
    message: Option<MessageId>,
    reasoning: String,
    /// Each round's text, and where its calls begin.
    rounds: Vec<(String, usize)>,
    calls: Vec<Call>,
    by_id: HashMap<ToolCallId, usize>,
    /// The bytes of the words, and of the calls' names and arguments.
    size: usize,
}

#[derive(Debug, Default)]
pub struct Call {
    name: Option<String>,
    /// The name was given, and not only implied.
    is_named: bool,
    kind: ToolKind,
    title: String,
    input: Value,
    paths: BTreeSet<String>,
    content: String,
    output: Option<String>,
    status: ToolCallStatus,
    input_size: usize,
    paths_size: usize,
    pub is_refused: bool,
}

impl Updates {
    pub fn take(&mut self, update: SessionUpdate) -> Result<(), Trouble> {
        match update {
            SessionUpdate::AgentMessageChunk(ContentChunk { content, message_id, .. }) => {
                let is_another = message_id.is_some() && self.message.is_some() && message_id != self.message;
                let gap = if is_another && !self.text.is_empty() { "\n\n" } else { "" };
                let text = text_of(content);
                (self.message, self.size) = (message_id, self.size + gap.len() + text.len());
                self.text.extend([gap, &text]);
            }
            SessionUpdate::AgentThoughtChunk(chunk) if self.reasoning.len() < limits::ANSWER => {
                self.reasoning += &text_of(chunk.content);
            }
            SessionUpdate::ToolCall(call) => {
                // Some models number their calls anew in each reply.
                if self.by_id.get(&call.tool_call_id).is_some_and(|&at| self.calls[at].has_ended()) {
                    self.by_id.remove(&call.tool_call_id);
                }
                self.call(call.into())?;
            }
            SessionUpdate::ToolCallUpdate(update) => _ = self.call(update)?,
            _ => {}
        }
        self.check_size()
    }

    /// Notes what is said of a call, which may be its first mention.
    pub fn call(&mut self, update: ToolCallUpdate) -> Result<&mut Call, Trouble> {
        if self.by_id.get(&update.tool_call_id).is_some_and(|&at| self.calls[at].is_belied_by(&update.fields)) {
            self.by_id.remove(&update.tool_call_id);
        }
        let at = *self.by_id.entry(update.tool_call_id.clone()).or_insert(self.calls.len());
        if at == CALLS {
            return Err(Trouble::Failed(format!("it made more than {CALLS} tool calls in one turn")));
        }
        if at == self.calls.len() {
            // Calls are of one round while none of them has ended, and nothing is said between them.
            let goes_on =
                self.rounds.last().is_some_and(|(_, first)| !self.calls[*first..].iter().any(Call::has_ended));
            if !goes_on || !self.text.trim().is_empty() {
                self.rounds.push((std::mem::take(&mut self.text), at));
            }
            let call = Call { name: implied_name(&update), ..Call::default() };
            self.size += call.size();
            self.calls.push(call);
        }
        let call = &mut self.calls[at];
        self.size -= call.size();
        call.update(update.fields);
        self.size += call.size();
        self.check_size().map(|()| &mut self.calls[at])
    }

    fn check_size(&self) -> Result<(), Trouble> {
        let flood = Trouble::Flood { what: "its words and calls", limit: limits::ANSWER };
        if self.size > limits::ANSWER { Err(flood) } else { Ok(()) }
    }

    pub fn into_answer(mut self) -> Answer {
        let round = |(text, first): (String, usize)| {
            let (tool_calls, endings): (Vec<_>, Vec<_>) = self.calls.drain(first..).map(Call::into_parts).unzip();
            let mut round = Round::of(&text, &tool_calls, &[]);
            round.calls.iter_mut().zip(endings).for_each(|(made, ending)| (made.result, made.is_error) = ending);
            round
        };
        let mut rounds: Vec<Round> = self.rounds.into_iter().rev().map(round).collect();
        rounds.reverse();
        Answer { text: self.text, reasoning: self.reasoning, rounds, ..Answer::default() }
    }
}

/// `name` is new in the protocol. Agents that lack it have the tool's name in `_meta`, in the id or as the first title.
fn implied_name(ToolCallUpdate { tool_call_id, fields, meta, .. }: &ToolCallUpdate) -> Option<String> {
    let is_name = |word: &&str| !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c));
    let in_meta = meta.iter().flat_map(Meta::values).find_map(|vendor| vendor["toolName"].as_str());
    let in_id = tool_call_id.0.split_once("__").map(|(name, _)| name);
    in_meta.or(in_id.filter(is_name)).or(fields.title.as_deref().filter(is_name)).map(str::to_owned)
}

impl Call {
    pub fn kind(&self) -> String {
        json!(self.kind).as_str().unwrap_or_default().to_owned()
    }

    pub fn tool(&self) -> String {
        self.name.clone().unwrap_or_else(|| self.kind())
    }

    fn has_ended(&self) -> bool {
        self.is_refused || matches!(self.status, ToolCallStatus::Completed | ToolCallStatus::Failed)
    }

    /// Whether these are of another call under the same id. They must not take the place of what this one did.
    fn is_belied_by(&self, ToolCallUpdateFields { name, raw_input, .. }: &ToolCallUpdateFields) -> bool {
        let has_input = self.input.as_object().map_or(!self.input.is_null(), |members| !members.is_empty());
        (self.is_named && name.is_some() && *name != self.name)
            || (self.has_ended() && has_input && raw_input.as_ref().is_some_and(|input| *input != self.input))
    }

    fn update(&mut self, fields: ToolCallUpdateFields) {
        self.is_named |= fields.name.is_some();
        self.name = fields.name.or(self.name.take());
        self.kind = fields.kind.unwrap_or(self.kind);
        self.status = fields.status.unwrap_or(self.status);
        self.title = fields.title.unwrap_or(std::mem::take(&mut self.title));
        if let Some(input) = fields.raw_input {
            (self.input_size, self.input) = (json::compact(&input).len(), input);
        }
        let text = |output: Value| output.as_str().map_or_else(|| json::compact(&output), str::to_owned);
        self.output = fields.raw_output.map(text).or(self.output.take());
        let mut paths: Vec<_> = fields.locations.into_iter().flatten().map(|location| location.path).collect();
        let mut texts = Vec::new();
        for content in fields.content.into_iter().flatten() {
            match content {
                ToolCallContent::Content(content) => texts.push(text_of(content.content)),
                ToolCallContent::Diff(diff) => paths.push(diff.path),
                _ => {}
            }
        }
        if !texts.is_empty() {
            self.content = texts.join("\n");
        }
        for path in paths.iter().map(|path| path.to_string_lossy()) {
            if self.paths.insert(path.to_string()) {
                self.paths_size += path.len();
            }
        }
    }

    fn size(&self) -> usize {
        self.name.as_ref().map_or(0, String::len) + self.title.len() + self.input_size + self.paths_size
    }

    /// The call, with its result if one came, and whether that is an error.
    fn into_parts(mut self) -> (ToolCall, (Option<String>, bool)) {
        let (tool, has_ended) = (self.tool(), self.has_ended());
        let mut params = match self.input {
            Value::Object(members) => members,
            Value::Null => arguments_in(&self.title),
            other => [("input".to_owned(), other)].into_iter().collect(),
        };
        params.values().filter_map(Value::as_str).for_each(|named| _ = self.paths.remove(named));
        match &Vec::from_iter(self.paths)[..] {
            [] => {}
            [path] if !params.contains_key("path") => _ = params.insert("path".to_owned(), json!(path)),
            paths => _ = params.entry("locations").or_insert(json!(paths)),
        }
        let result = match self.content {
            _ if self.is_refused => Some("viva refused the permission".to_owned()),
            content if content.is_empty() => self.output.or(has_ended.then_some(content)),
            content => Some(content),
        };
        let is_error = self.is_refused || self.status == ToolCallStatus::Failed;
        (ToolCall { tool, params: params.into() }, (result, is_error))
    }
}

/// Without raw input, only the title says what was asked. Gemini CLI's for loading a skill is `"NAME": DESCRIPTION`.
fn arguments_in(title: &str) -> Map<String, Value> {
    let name = title.strip_prefix('"').and_then(|rest| rest.split_once("\":")).map(|(name, _)| ("name", name));
    name.into_iter().chain([("title", title)]).map(|(key, text)| (key.to_owned(), text.into())).collect()
}

fn text_of(content: ContentBlock) -> String {
    match content {
        ContentBlock::Text(text) => text.text,
        ContentBlock::ResourceLink(link) => link.uri,
        ContentBlock::Resource(embedded) => match embedded.resource {
            EmbeddedResourceResource::TextResourceContents(resource) => resource.text,
            _ => String::new(),
        },
        _ => String::new(),
    }
}
