//! The Agent Client Protocol's messages, one to a line, over an agent's stdin and stdout.
//!
//! The types are the official crate's. The official SDK's event loop is not used, since that queues without bound:
//! here a line is read only when the one before it has been dealt with.

use agent_client_protocol_schema::rpc::JsonRpcMessage;
use agent_client_protocol_schema::v1::RequestId;
use serde::Serialize;
use serde_json::Value;

use super::{GRACE, Message, Process, Request, Trouble};
use crate::support::{HEAD, LINE, ProgramKeys, VALUES, excerpt, json};

#[derive(Debug)]
pub struct Connection {
    pub process: Process,
    /// How much of the process's output was read as lines, and how much is known to hold no further line's end.
    taken: usize,
    searched: usize,
    requests: i64,
    /// The last line that was no message. Agents do log on stdout.
    chatter: Vec<u8>,
}

impl Connection {
    pub fn new(process: Process) -> Self {
        Self { process, taken: 0, searched: 0, requests: 0, chatter: Vec::new() }
    }

    pub fn request<R: Request>(&mut self, request: &R) -> RequestId {
        self.requests += 1;
        let id = RequestId::Number(self.requests);
        self.send_with(request, |params| Message::Request { id: id.clone(), method: R::METHOD.to_owned(), params });
        id
    }

    /// Only a path that is not UTF-8 cannot be encoded, and no workspace has one.
    pub fn send_with(&mut self, content: &impl Serialize, message: impl FnOnce(Value) -> Message) {
        if let Ok(content) = serde_json::to_value(content) {
            self.send(message(content));
        }
    }

    pub fn send(&mut self, message: Message) {
        self.process.send((json::line_safe(&JsonRpcMessage::wrap(message)) + "\n").as_bytes());
    }

    /// Nothing is lost if this is dropped.
    pub async fn next(&mut self) -> Result<Message, Trouble> {
        loop {
            let output = &mut self.process.output;
            if let Some(end) = memchr::memchr(b'\n', &output[self.searched..]).map(|at| self.searched + at) {
                let line = output[self.taken..end].trim_ascii();
                (self.taken, self.searched) = (end + 1, end + 1);
                if let Some(message) = message_in(line, &self.process.keys)? {
                    return Ok(message);
                }
                if !line.is_empty() {
                    line[line.len().saturating_sub(2 * HEAD)..].clone_into(&mut self.chatter);
                }
                continue;
            }
            output.drain(..self.taken);
            (self.taken, self.searched) = (0, output.len());
            if output.len() > LINE {
                return Err(Trouble::Flood { what: "one of its messages", limit: LINE });
            }
            if self.process.is_silent() && self.searched > 0 {
                // Its last line had no end.
                self.process.output.push(b'\n');
                continue;
            }
            if self.process.is_silent() {
                self.process.wait(GRACE).await;
                let (ending, words) = (self.process.ending(), self.process.last_words(&self.chatter));
                return Err(Trouble::Ended(format!("the agent {ending} without a reply{words}")));
            }
            self.process.advance().await?;
        }
    }
}

/// `None` for a line that is only a log.
fn message_in(line: &[u8], keys: &ProgramKeys) -> Result<Option<Message>, Trouble> {
    let text = String::from_utf8_lossy(line);
    if text.starts_with('{') {
        if json::has_too_many_values(line) {
            return Err(Trouble::Failed(format!("one of its messages has more than {VALUES} values")));
        }
        // The answer's own words are never altered.
        let whole =
            if text.contains(r#""agent_message_chunk""#) { (*text).into() } else { json::without_cut_pairs(&text) };
        if let Ok(message) = serde_json::from_str::<JsonRpcMessage<Message>>(&whole) {
            return Ok(Some(message.into_inner()));
        }
    }
    let has = |word: &str| text.contains(&format!("\"{word}\""));
    let is_message = text.starts_with(r#"{"method":"session"#)
        || text.starts_with(r#"{"jsonrpc""#)
        || has("sessionUpdate")
        || (has("jsonrpc") && (has("session/update") || has("session/request_permission")));
    if is_message { Err(Trouble::Garbled(excerpt(&keys.hidden_in(text.into_owned()), 200))) } else { Ok(None) }
}
