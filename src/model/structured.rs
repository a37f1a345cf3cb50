//! Asking for a reply in JSON, as firmly as a server lets viva.

use super::{Dialect, Object, options};
use crate::exam::ReplyForm;
use crate::pool::Failure;

/// From the firmest. A server that refuses one is asked for the next.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Structure {
    ExactSchema,
    GeneralSchema,
    AnyObject,
    Unstructured,
}

impl Structure {
    pub fn looser(self) -> Option<Self> {
        [Self::GeneralSchema, Self::AnyObject, Self::Unstructured].into_iter().find(|other| *other > self)
    }

    /// A run's settings with the members that ask for it. `None` if the API has none, or `--extra-body` has its own.
    pub fn settings(self, usual: &Object, dialect: &dyn Dialect, form: &ReplyForm) -> Option<Object> {
        let members = match self {
            Self::ExactSchema => dialect.json_reply(Some(&form.exact))?,
            Self::GeneralSchema => dialect.json_reply(Some(&form.general))?,
            Self::AnyObject => dialect.json_reply(None)?,
            Self::Unstructured => Object::new(),
        };
        let mut settings = usual.clone();
        options::merge(&mut settings, members).ok().map(|()| settings)
    }
}

/// Servers word that refusal in many ways, and a request that is refused costs nothing.
pub fn may_refuse_the_structure(failure: &Failure) -> bool {
    let message = failure.message.to_lowercase();
    matches!(failure.status, Some(400 | 422))
        || ["schema", "grammar", "response_format"].iter().any(|word| message.contains(word))
}
