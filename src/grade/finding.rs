//! Something that a check raised.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::exam::{Authority, Decision, FindingKind};

/// Something that a check raised, and where it now stands.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Finding {
    /// The check.
    pub kind: FindingKind,
    /// The term, id or rule. With `kind`, it is what a ruling names.
    pub term: String,
    /// In a conversation, the turn, from 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub turn: Option<u32>,
    /// Where it stands.
    pub state: State,
    /// What was found, in plain words.
    pub message: String,
    /// The passages that hit or, for something missing, the nearest sentences.
    pub(crate) evidence: Vec<Evidence>,
    /// What gave it its state, if the check itself did not.
    pub(crate) settled_by: Option<Settlement>,
    /// The state that a judge had given it, where a person has ruled on it too.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) judge_state: Option<State>,
    /// Its state before any ruling. A report that is read back does not have it.
    #[serde(skip)]
    pub(crate) raised_as: Option<State>,
}

/// Where a finding stands.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum State {
    /// It fails the case.
    Failed,
    /// It awaits a ruling.
    Open,
    /// It does not count against the answer.
    Cleared,
}

/// A passage of the answer.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Evidence {
    /// The passage, verbatim.
    pub text: String,
    /// The words in it that raised the finding.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hit: Option<String>,
}

/// The ruling, or the second look, that settled a finding.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Settlement {
    /// Its rank.
    pub authority: Authority,
    /// Who made it.
    pub by: String,
    /// What was ruled.
    pub ruling: Decision,
    /// The words of the answer on which it rests.
    pub quote: String,
    /// Why.
    pub note: String,
}

impl Settlement {
    pub(crate) fn by_second_look(ruling: Decision, quote: &str, why: &str) -> Self {
        let (authority, by) = (Authority::SecondLook, "second look".to_owned());
        Self { authority, by, ruling, quote: quote.to_owned(), note: why.to_owned() }
    }

    /// A judge ruled for the answer on what it does not have, so no words of the answer bear that out.
    pub(crate) fn is_unquoted(&self) -> bool {
        self.authority == Authority::Model && self.ruling.favours_the_answer() && self.quote.is_empty()
    }

    /// Who settled the finding, as reports say it.
    pub(crate) fn credit(&self) -> String {
        match self.authority {
            Authority::SecondLook => "the second look".to_owned(),
            Authority::Model if self.is_unquoted() => format!("{} (model-labelled, without a quote)", self.by),
            Authority::Model => format!("{} (model-labelled)", self.by),
            Authority::Person => self.by.clone(),
        }
    }
}

impl Finding {
    /// Its turn, from 1, even where the case has only one.
    pub(crate) fn in_turn(&self) -> u32 {
        self.turn.unwrap_or(1)
    }

    pub(crate) fn failed(kind: FindingKind, term: impl Into<String>, message: impl Into<String>) -> Self {
        Self {
            kind,
            term: term.into(),
            turn: None,
            state: State::Failed,
            message: message.into(),
            evidence: Vec::new(),
            settled_by: None,
            judge_state: None,
            raised_as: None,
        }
    }

    pub(crate) fn open(kind: FindingKind, term: impl Into<String>, message: impl Into<String>) -> Self {
        Self { state: State::Open, ..Self::failed(kind, term, message) }
    }

    pub(crate) fn showing(self, evidence: impl IntoIterator<Item = Evidence>) -> Self {
        Self { evidence: evidence.into_iter().collect(), ..self }
    }

    pub(crate) fn settle(&mut self, settlement: Settlement) {
        self.state = match settlement.ruling {
            Decision::Met | Decision::Cleared => State::Cleared,
            Decision::Unmet | Decision::Violation => State::Failed,
            Decision::Split | Decision::Unsure => State::Open,
        };
        self.settled_by = Some(settlement);
    }

    pub(crate) fn authority(&self) -> Option<Authority> {
        self.settled_by.as_ref().map(|settlement| settlement.authority)
    }

    /// Whether a judge cleared it, whatever a person has ruled since. `None` if no judge settled it.
    pub(crate) fn cleared_by_judge(&self) -> Option<bool> {
        let state = self.judge_state.or((self.authority() == Some(Authority::Model)).then_some(self.state))?;
        (state != State::Open).then_some(state == State::Cleared)
    }

    /// A required term is missing as written, and nobody has said whether its point was made.
    pub(crate) fn rests_on_wording(&self) -> bool {
        self.state == State::Failed && self.settled_by.is_none() && self.kind == FindingKind::Mention
    }

    /// The message, with its turn and what settled it.
    pub(crate) fn explained(&self) -> String {
        let turn = self.turn.map(|turn| format!("turn {turn}: ")).unwrap_or_default();
        match &self.settled_by {
            Some(settlement) => format!("{turn}{} [{}, by {}]", self.message, settlement.ruling, settlement.credit()),
            None => format!("{turn}{}", self.message),
        }
    }
}
