//! What to ask next, which reply belongs to which question, and when to stop.
//!
//! Nothing here does I/O or reads a clock. [`Record`]s are the only state: a [`Ledger`] is their
//! sum, and an [`Interview`] turns replies and the passing of time into more of them.

mod ask;
mod call;
mod call_pattern;
mod candidate;
mod conversation;
mod files;
mod finish;
mod halt;
mod hint;
mod history;
mod interview;
mod lead_in;
mod ledger;
mod outcome;
mod pairing;
mod paper;
mod plan;
mod press;
pub mod price;
mod queue;
pub mod reasoning;
mod record;
mod ruling;
mod seat_history;
mod seating;
mod skill;
pub mod skill_tools;
mod step;
mod subagent;
mod syncs;
#[cfg(test)]
pub mod tests;
mod toolbox;
mod verdicts;

pub use ask::{Ask, Asking, ReplyForm, Seat, Substep, stem};
pub use call::{CallStep, MadeCall, Round, ToolCall, ToolResult};
pub use call_pattern::{Sameness, is_among, is_exactly, is_in_effect};
pub use candidate::{Candidate, Event, Handling};
pub use conversation::{Conversation, OPEN, Stage, Standing, Unfinished};
pub use files::{Content, Files, StoredFile, Workspace, is_confined};
pub use finish::Finish;
pub use halt::Halt;
pub use hint::{CaseFinder, CaseHint, question_wording};
pub use history::History;
pub use interview::{Action, Interview, Notice};
pub use lead_in::{GivenMessage, LeadIn, Speaker, exchanges};
pub use ledger::{Ledger, Misfit};
pub use outcome::{Answer, Outcome, Reply};
pub use pairing::Owed;
pub use paper::{ATTACHED, Case, Listed, Paper, ResultFor, Suite, SystemPrompt, Teaching, Tool, ToolOffer};
pub use plan::{
    ApiPace, COVERS_ONLY, Instrument, JudgePlan, Model, NEVER_POOLED, Plan, Shard, UserPlan, describe_model,
};
pub use press::{Ending, Next, Pressed};
pub use price::{Cost, Price, Surcharge, Tokens};
pub use queue::Queue;
pub use record::{Batch, Channel, Draw, Entry, Ignored, Lease, Reason, Record, Reuse, Session, Settled, Spent};
pub use ruling::{Authority, Decision, FindingKind, Ruling, Rulings};
pub use seat_history::{Billing, SeatHistory};
pub use seating::Seating;
pub use skill::{Skill, SkillMode};
pub use skill_tools::{LOAD_SKILL, text_argument};
pub use step::{Actor, Step, StepList};
pub use subagent::{Subagent, SubagentCourse};
use syncs::Syncs;
pub use toolbox::{Course, Toolbox};
pub use verdicts::Verdicts;
