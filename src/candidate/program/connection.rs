//! The Agent Client Protocol's messages, one to a line, over an agent's stdin and stdout.
//!
//! The types and the framing are the official crate's. Its event loop is not used, since that queues without bound:
//! here a line is read only when the one before it has been dealt with.

use agent_client_protocol::{
    Error, JsonRpcMessage, JsonRpcResponse, RawJsonRpcId, RawJsonRpcMessage, TransportFrame, UntypedMessage,
};

use super::{GRACE, Process, Trouble};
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

    pub fn request(&mut self, request: &impl JsonRpcMessage) -> RawJsonRpcId {
        self.requests += 1;
        let id = RawJsonRpcId::Number(self.requests);
        let raw = |UntypedMessage { method, params, .. }| RawJsonRpcMessage::request(method, params, id.clone());
        self.send(request.to_untyped_message().and_then(raw));
        id
    }

    pub fn notify(&mut self, notification: &impl JsonRpcMessage) {
        let raw = |UntypedMessage { method, params, .. }| RawJsonRpcMessage::notification(method, params);
        self.send(notification.to_untyped_message().and_then(raw));
    }

    pub fn respond(&mut self, id: RawJsonRpcId, method: &str, response: Result<impl JsonRpcResponse, Error>) {
        self.send(Ok(RawJsonRpcMessage::response(id, response.and_then(|response| response.into_json(method)))));
    }

    /// Only a path that is not UTF-8 cannot be encoded, and no workspace has one.
    fn send(&mut self, message: Result<RawJsonRpcMessage, Error>) {
        if let Ok(message) = message {
            self.process.send((json::line_safe(&message) + "\n").as_bytes());
        }
    }

    /// Nothing is lost if this is dropped.
    pub async fn next(&mut self) -> Result<RawJsonRpcMessage, Trouble> {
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
fn message_in(line: &[u8], keys: &ProgramKeys) -> Result<Option<RawJsonRpcMessage>, Trouble> {
    let text = String::from_utf8_lossy(line);
    if text.starts_with('{') {
        if json::has_too_many_values(line) {
            return Err(Trouble::Failed(format!("one of its messages has more than {VALUES} values")));
        }
        // The answer's own words are never altered.
        let whole =
            if text.contains(r#""agent_message_chunk""#) { (*text).into() } else { json::without_cut_pairs(&text) };
        if let TransportFrame::Single(message) = TransportFrame::parse_json(&whole) {
            return Ok(Some(message));
        }
    }
    let has = |word: &str| text.contains(&format!("\"{word}\""));
    let is_message = text.starts_with(r#"{"jsonrpc""#)
        || has("sessionUpdate")
        || (has("jsonrpc") && (has("session/update") || has("session/request_permission")));
    if is_message { Err(Trouble::Garbled(excerpt(&keys.hidden_in(text.into_owned()), 200))) } else { Ok(None) }
}
