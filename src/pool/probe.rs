//! A question that no provider objects to. It tells an error of one case from an error of the whole run.

use super::Failure;
use crate::exam::{Ask, Asking, Outcome, SystemPrompt};

pub const ID: &str = "probe";

/// Stands in for `ask`. Where the error may be about a request's size, it keeps the bulk of that size.
pub fn in_place_of(ask: &Ask, keeps_system_prompt: bool) -> Ask {
    Ask {
        id: ID.to_owned(),
        asking: Asking { step: 0, subagent: None, ..ask.asking.clone() },
        system_prompt: if keeps_system_prompt { ask.system_prompt.clone() } else { SystemPrompt::new("") },
        history: Vec::new(),
        prompt: "Say OK.".to_owned(),
        tools: Vec::new(),
        reply_form: None,
        ..ask.clone()
    }
}

/// The end of a case that met `failure` where the probe did not.
pub fn blame_the_case(failure: &Failure) -> Outcome {
    Outcome::ApiError { message: format!("the provider refuses this question, and takes others: {}", failure.message) }
}
