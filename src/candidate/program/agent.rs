//! One session with an `--agent`.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::Duration;

use agent_client_protocol_schema::ProtocolVersion;
use agent_client_protocol_schema::v1::{
    AGENT_METHOD_NAMES, CLIENT_METHOD_NAMES, CancelNotification, ContentBlock, Error, ErrorCode, Implementation,
    InitializeRequest, NewSessionRequest, PromptRequest, RequestId, RequestPermissionRequest,
    RequestPermissionResponse, SessionId, SessionNotification, StopReason, SystemPrompt,
};
use serde::Deserialize;
use serde_json::Value;
use tokio::time::{Instant, timeout_at};

use super::{
    CommandLine, Connection, GRACE, Message, Permissions, Process, Request, Trouble, Updates, Values, case_variables,
    choose, history,
};
use crate::exam::{Answer, Ask, Content, Skill};
use crate::support::{excerpt, json};

/// How long words may trail the end of their turn. They would otherwise open the next one.
const TRAILING: Duration = Duration::from_millis(50);

#[derive(Debug)]
pub struct Agent {
    connection: Connection,
    permissions: Permissions,
    session: Option<SessionId>,
    /// What the first message must say before its question.
    preface: Vec<String>,
    /// `None` between turns.
    turn: Option<Updates>,
    /// What every report of the run should say.
    pub warnings: BTreeSet<String>,
}

impl Agent {
    /// Without `ask`, it is started only to see whether it can be.
    pub fn start(
        line: &CommandLine,
        permissions: Permissions,
        workspace: &Path,
        ask: Option<&Ask>,
    ) -> Result<Self, Trouble> {
        let mut command = line.command(&Values { workspace, texts: &[], paths: &[] });
        command.envs(ask.into_iter().flat_map(case_variables));
        let connection = Connection::new(Process::start(command, line)?);
        Ok(Self { connection, permissions, session: None, preface: Vec::new(), turn: None, warnings: BTreeSet::new() })
    }

    pub fn has_session(&self) -> bool {
        self.session.is_some()
    }

    pub async fn open_session(&mut self, workspace: &Path, ask: Option<&Ask>) -> Result<(), Trouble> {
        // viva offers no files and no terminal: the agent works with its own tools, as it does for its users.
        let viva = Implementation::new("viva", env!("CARGO_PKG_VERSION"));
        let agent = self.call(InitializeRequest::new(ProtocolVersion::V1).client_info(viva)).await?;
        if agent.protocol_version != ProtocolVersion::V1 {
            let version = json::compact(&agent.protocol_version);
            return Err(Trouble::Failed(format!("it speaks version {version} of the protocol, and viva version 1")));
        }
        let mut request = NewSessionRequest::new(workspace);
        match ask.and_then(persona) {
            Some(persona) if agent.agent_capabilities.session_capabilities.system_prompt.is_some() => {
                request = request.system_prompt(SystemPrompt::new(vec![persona.into()]));
            }
            Some(persona) => {
                self.preface.push(format!("<instructions>\n{persona}\n</instructions>\n\n"));
                self.warn("the agent takes no system prompt, so that was put at the head of each first message");
            }
            None => {}
        }
        let skill = ask.filter(|ask| ask.system_prompt.is_empty()).and_then(own_skill);
        if let Some(Skill { folder, .. }) = skill.filter(|skill| listed_text(skill).is_none()) {
            self.warn(format!("agents may not find {folder}; give its SKILL.md a `name` and a `description`"));
        }
        if let Some(earlier) = ask.map(history).filter(|earlier| !earlier.is_empty()) {
            self.preface.push(format!("<conversation_so_far>\n{}\n</conversation_so_far>\n\n", json::pretty(&earlier)));
            self.warn(match ask.is_some_and(|ask| ask.asking.turn == 0) {
                true => {
                    "an agent cannot be given a case's `history`, so that was told at the head of its first message"
                }
                false => {
                    "a conversation was broken off, and went on in a new agent session that was told its earlier turns"
                }
            });
        }
        self.session = Some(self.call(request).await?.session_id);
        Ok(())
    }

    pub async fn answer(&mut self, prompt: &str) -> Result<Answer, Trouble> {
        let Some(session) = self.session.clone() else { return Err(Trouble::Failed("it has no session".to_owned())) };
        self.connection.process.begin_turn();
        self.turn = Some(Updates::default());
        let blocks = self.preface.drain(..).chain([prompt.to_owned()]).map(ContentBlock::from).collect();
        let stop_reason = self.call(PromptRequest::new(session, blocks)).await?.stop_reason;
        let until = Instant::now() + TRAILING;
        while Instant::now() < until
            && let Ok(next) = timeout_at(until, self.connection.next()).await
            && !matches!(next, Err(Trouble::Ended(_)))
        {
            self.handle(next?)?;
        }
        let failure = match stop_reason {
            StopReason::MaxTurnRequests => "it reached its own limit of steps for a turn",
            StopReason::Cancelled => "it cancelled the turn",
            _ => {
                let (cut_off, refusal) = (stop_reason == StopReason::MaxTokens, stop_reason == StopReason::Refusal);
                return Ok(Answer { cut_off, refusal, ..self.turn.take().unwrap_or_default().into_answer() });
            }
        };
        Err(Trouble::Failed(failure.to_owned()))
    }

    /// What it had said and done in a turn that gave no answer.
    pub fn unfinished(&mut self) -> Option<Answer> {
        self.turn.as_mut().map(|turn| std::mem::take(turn).into_answer())
    }

    /// A turn under way is cancelled first, so that the agent can end tools that have left its process group.
    pub async fn stop(mut self) {
        if let (Some(session), Some(_)) = (self.session, self.turn) {
            let method = AGENT_METHOD_NAMES.session_cancel.to_owned();
            self.connection
                .send_with(&CancelNotification::new(session), |params| Message::Notification { method, params });
        }
        self.connection.process.stop(GRACE).await;
    }

    fn warn(&mut self, warning: impl Into<String>) {
        self.warnings.insert(warning.into());
    }

    /// Deals with whatever the agent sends until it has replied.
    async fn call<R: Request>(&mut self, request: R) -> Result<R::Response, Trouble> {
        let (own, method) = (self.connection.request(&request), R::METHOD);
        loop {
            let message = match self.connection.next().await {
                Err(Trouble::Garbled(_)) if self.turn.is_none() => continue,
                next => next?,
            };
            match message {
                Message::Success { id, result, .. } if id == own => {
                    let unreadable = |error| Trouble::Failed(format!("its reply to {method} cannot be read: {error}"));
                    return serde_json::from_value(result).map_err(unreadable);
                }
                Message::Failure { id, error } if id == own => return Err(refusal(method, &error)),
                message => self.handle(message)?,
            }
        }
    }

    fn handle(&mut self, message: Message) -> Result<(), Trouble> {
        match message {
            Message::Notification { method, params } if method == CLIENT_METHOD_NAMES.session_update => {
                self.take_update(&params)?;
            }
            Message::Request { id, method, params } if method == CLIENT_METHOD_NAMES.session_request_permission => {
                self.take_request(id, params)?;
            }
            Message::Request { id, .. } => {
                self.connection.send(Message::Failure { id, error: Error::method_not_found() })
            }
            _ => {}
        }
        Ok(())
    }

    fn take_request(&mut self, id: RequestId, params: Value) -> Result<(), Trouble> {
        match serde_json::from_value(params) {
            Ok(request) => {
                let response = self.decide(request)?;
                self.connection.send_with(&response, |result| Message::Success { id, result, no_error: () });
            }
            Err(error) if self.turn.is_some() => {
                return Err(Trouble::Garbled(format!("a request for permission ({error})")));
            }
            Err(_) => self.connection.send(Message::Failure { id, error: Error::invalid_params() }),
        }
        Ok(())
    }

    /// An update is passed over only if it is of a kind that tells of no words and no call.
    fn take_update(&mut self, params: &Value) -> Result<(), Trouble> {
        let Some(turn) = &mut self.turn else { return Ok(()) };
        let why = match SessionNotification::deserialize(params) {
            Ok(note) if self.session.as_ref() == Some(&note.session_id) => return turn.take(note.update),
            Ok(_) => "it is of another session".to_owned(),
            Err(error) => error.to_string(),
        };
        match params["update"]["sessionUpdate"].as_str().unwrap_or("update") {
            kind @ ("agent_message_chunk" | "tool_call" | "tool_call_update" | "update") => {
                Err(Trouble::Garbled(format!("`{kind}` ({why})")))
            }
            _ => Ok(()),
        }
    }

    fn decide(&mut self, request: RequestPermissionRequest) -> Result<RequestPermissionResponse, Trouble> {
        let mut between_turns = Updates::default();
        let call = self.turn.as_mut().unwrap_or(&mut between_turns).call(request.tool_call)?;
        let (tool, kind) = (call.tool(), call.kind());
        let is_allowed = self.permissions.allows(&tool, &kind);
        let (outcome, is_granted) = choose(&request.options, is_allowed);
        call.is_refused = !is_granted;
        if !is_granted {
            let tool = excerpt(&tool, 60);
            let why = if is_allowed {
                "it offered no way to allow it just once".to_owned()
            } else {
                format!("to grant it, add --allow {tool}")
            };
            self.warn(format!("the agent was refused permission for {tool} (of the kind {kind}); {why}"));
        }
        Ok(RequestPermissionResponse::new(outcome))
    }
}

fn refusal(method: &str, error: &Error) -> Trouble {
    let data = error.data.as_ref().map(|data| format!(" {data}")).unwrap_or_default();
    let problem = format!("{method} failed: {}{data}", error.message);
    // Many servers use this code for any error, so only the handshake's is taken at its word.
    if error.code == ErrorCode::AuthRequired && method != PromptRequest::METHOD {
        return Trouble::CannotStart { problem, fix: "log the agent in by itself, or set its key in the environment" };
    }
    Trouble::Failed(problem)
}

fn own_skill(ask: &Ask) -> Option<&Skill> {
    ask.paper.skills_of(ask.case().suite).next()
}

/// The system prompt, unless it is only the skill that the agent is to find for itself.
fn persona(ask: &Ask) -> Option<String> {
    let prompt = ask.paper.prompt_of(ask.case().suite).text();
    let is_the_skill = own_skill(ask).and_then(listed_text).is_some_and(|skill| {
        let mut words = prompt.trim_start_matches('\u{feff}').split_whitespace();
        // The skill's other files follow it under a rule.
        skill.split_whitespace().all(|word| words.next() == Some(word)) && words.next().is_none_or(|word| word == "---")
    });
    let persona = if is_the_skill { ask.case().system().to_owned() } else { ask.system_prompt.text() };
    (!persona.trim().is_empty()).then_some(persona)
}

/// A skill's SKILL.md, if agents will list it. They pass over one that does not name and describe itself.
fn listed_text(skill: &Skill) -> Option<&str> {
    let Content::Text(text) = &skill.files.get("SKILL.md")?.content else { return None };
    let text = text.trim_start_matches('\u{feff}');
    let (front_matter, _) = text.strip_prefix("---")?.split_once("\n---")?;
    let has = |key: &&str| front_matter.lines().any(|line| line.starts_with(key));
    ["name:", "description:"].iter().all(has).then_some(text)
}
