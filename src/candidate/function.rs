//! A function in the program that uses the library.

use tokio::sync::oneshot;

use crate::exam::{Answer, Ask, Outcome, Speaker, Step, exchanges};
use crate::pool::{Answerer, Failure, Spending, Tried};
use crate::support::{HEAD, excerpt};

/// What a candidate is asked.
#[derive(Debug)]
#[non_exhaustive]
pub struct Question {
    /// Names this one asking.
    pub ask_id: String,
    /// `suite/index`.
    pub case_id: String,
    /// The persona.
    pub system_prompt: String,
    /// A conversation's earlier questions, each with its answer.
    pub history: Vec<(String, String)>,
    /// The user's message.
    pub prompt: String,
}

impl Question {
    pub(crate) fn of(ask: &Ask) -> Self {
        let texts = ask.history.iter().filter_map(|step| match step {
            Step::User(text) => Some((Speaker::User, text.clone())),
            Step::Candidate(Answer { text, .. }) => Some((Speaker::Assistant, text.clone())),
            Step::Tool { .. } => None,
        });
        Self {
            ask_id: ask.id.clone(),
            case_id: ask.asking.seat.case_id.clone(),
            system_prompt: ask.system_prompt.text(),
            history: exchanges(texts),
            prompt: ask.prompt.clone(),
        }
    }
}

/// Sends each question to the thread that has the function, which may block or run a runtime of its own.
pub struct Function(pub crossbeam_channel::Sender<(Question, oneshot::Sender<Result<String, String>>)>);

impl Answerer for Function {
    async fn answer(&self, ask: &Ask, _: &mut Spending) -> Result<Tried, Failure> {
        let (answer, answered) = oneshot::channel();
        // A function cannot call tools.
        if !ask.tools.is_empty() || self.0.send((Question::of(ask), answer)).is_err() {
            return Ok(Tried::Declined);
        }
        Ok(answered.await.map_or(Tried::Declined, |answer| {
            Tried::Done(
                answer.map_or_else(|error| Outcome::BotError { message: excerpt(&error, HEAD) }, Outcome::plain),
            )
        }))
    }
}
