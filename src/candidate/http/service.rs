//! Putting one question to an endpoint.

use reqwest::Client;
use reqwest::header::{ACCEPT, CONTENT_TYPE, HeaderMap};
use serde_json::{Value, json};

use super::{Address, Found, Place, Reader, Template, as_text};
use crate::exam::{Answer, Ask, Outcome, Step};
use crate::model::{read_text, request_id, send, within_limit};
use crate::pool::{Answerer, Failure, Kind, Spending, Tried, probe};
use crate::support::json;

const REFUSED: Kind = Kind::Fatal("check the key or token in --header");
const ELSEWHERE: Kind = Kind::Fatal("check the URL of --http, which must take a POST and not redirect");

#[derive(Debug)]
pub struct Service {
    pub address: Address,
    pub template: Template,
    pub reader: Reader,
    pub headers: HeaderMap,
    pub client: Client,
}

/// The session that the conversation's last answer left. It is journalled with that answer, so a resume has it.
fn session_so_far(ask: &Ask) -> Option<&Value> {
    let last =
        ask.history.iter().rev().find_map(|step| if let Step::Candidate(answer) = step { Some(answer) } else { None });
    last?.echo.as_ref()?.get("session")
}

/// A version 4 UUID, which servers that check the id's form expect.
fn new_session() -> Value {
    let mut random = [0; 16];
    if getrandom::fill(&mut random).is_err() {
        fastrand::fill(&mut random);
    }
    (random[6], random[8]) = (random[6] & 0x0f | 0x40, random[8] & 0x3f | 0x80);
    [0..4, 4..6, 6..8, 8..10, 10..16].map(|part| hex::encode(&random[part])).join("-").into()
}

impl Service {
    fn has_session(&self) -> bool {
        self.template.has(&[Place::Session]) || self.address.has_session()
    }

    /// Why the bot would not get the whole question. Its answer could then pass for the wrong reason.
    fn obstacle(&self, ask: &Ask) -> Option<&'static str> {
        let (case, has_history) = (ask.case(), self.template.has(&[Place::History, Place::Messages]));
        if ask.id == probe::ID {
            None
        } else if !ask.tools.is_empty() {
            Some("the case offers tools, and --http cannot pass them on; examine it with --provider or --bot")
        } else if !case.files.is_empty() {
            Some("the case has files that are not text, and --http cannot send them; examine it with --provider")
        } else if !case.system().is_empty() && !self.template.has(&[Place::System, Place::Messages]) {
            Some("the case has its own `system`, and --http-body has neither {{system}} nor {{messages}}")
        } else if !case.history().is_empty() && !has_history {
            Some("the case has a `history`, and --http-body has neither {{history}} nor {{messages}}")
        } else if has_history || (case.most_turns() == 1 && ask.history.is_empty()) {
            None
        } else if !self.has_session() {
            Some("the case is a conversation, and --http-body has neither {{history}} nor {{session}}")
        } else if !ask.history.is_empty() && session_so_far(ask).is_none() {
            Some("the conversation's earlier turns left no session, and --http-body has no {{history}}")
        } else {
            None
        }
    }
}

impl Answerer for Service {
    async fn answer(&self, ask: &Ask, spending: &mut Spending) -> Result<Tried, Failure> {
        if let Some(obstacle) = self.obstacle(ask) {
            return Ok(Tried::Done(Outcome::BotError { message: obstacle.to_owned() }));
        }
        // Each try of an opening question has a new session, so that the bot has not heard it before.
        let opening = || if self.reader.takes_session() || !self.has_session() { Value::Null } else { new_session() };
        let session = session_so_far(ask).cloned().unwrap_or_else(opening);
        let request = self.client.post(self.address.with(&as_text(session.clone())));
        let request = request.header(CONTENT_TYPE, "application/json").header(ACCEPT, "application/json, */*;q=0.8");
        let body = json::line_safe(&self.template.fill(ask, &session));

        spending.cost.requests += 1;
        let response = send(request.headers(self.headers.clone()).body(body)).await.map_err(advise)?;
        spending.cost.request_id = request_id(&response);
        let media_type = response.headers().get(CONTENT_TYPE).and_then(|kind| kind.to_str().ok());
        let media_type = media_type.unwrap_or_default().to_ascii_lowercase();
        let body = spending.last_body.insert(read_text(response).await?);
        let Found { text, session: given, model, is_cut_off } = self.reader.read(&media_type, body)?;
        spending.cost.served_model = model.filter(|name| !name.is_empty());
        let echo = Some(given.unwrap_or(session)).filter(|id| !id.is_null()).map(|id| json!({"session": id}));
        Ok(Tried::Done(within_limit(Answer { text, echo, cut_off: is_cut_off, ..Answer::default() })))
    }
}

/// What a provider's user is told to check is not what a bot's has.
fn advise(failure: Failure) -> Failure {
    let kind = match (failure.kind, failure.status) {
        (Kind::Fatal(_), Some(401 | 403)) => REFUSED,
        (Kind::Fatal(_), Some(300..=399 | 404 | 405)) => ELSEWHERE,
        (kind, _) => kind,
    };
    Failure { kind, ..failure }
}
