//! The protocol's version, and what its lines begin with.

/// The `protocol` of the `loading` event.
pub const VERSION: u32 = 1;

pub const QUESTION_TAG: &str = "[BOTMARK_Q]";

pub const ANSWER_TAG: &str = "[BOTMARK_A]";

pub const OWNER_TAG: &str = "[BOTMARK_OWNER]";

pub const PROGRESS_TAG: &str = "[PROGRESS]";
