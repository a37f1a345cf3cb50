//! Exit codes. Scripts depend on them.

use crate::exam::Halt;
use crate::report::GateOutcome;
use crate::session::Ended;
use crate::support::Stop;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
pub enum Exit {
    /// Every case passed, or the gates held.
    Success = 0,
    /// A case failed or went unmeasured, or a gate did not hold.
    Failed = 1,
    /// Bad arguments or input. Nothing was asked.
    BadInput = 2,
    /// Nothing failed, but cases await a ruling.
    Undecided = 3,
    /// The run stopped short, and is saved.
    Suspended = 75,
    Interrupted = 130,
    Terminated = 143,
}

impl Exit {
    /// To await a ruling is less bad than to fail, though its number is higher.
    pub fn worst(exits: impl IntoIterator<Item = Self>) -> Self {
        exits
            .into_iter()
            .max_by_key(|&exit| (exit != Self::Success, exit != Self::Undecided, exit as u8))
            .unwrap_or(Self::Success)
    }
}

impl From<GateOutcome> for Exit {
    fn from(outcome: GateOutcome) -> Self {
        match outcome {
            GateOutcome::Passed => Self::Success,
            GateOutcome::Failed => Self::Failed,
            GateOutcome::Undecided => Self::Undecided,
        }
    }
}

impl From<&Ended> for Exit {
    fn from(ended: &Ended) -> Self {
        match ended.halt {
            None => ended.summary.outcome.into(),
            Some(Halt::Signal(Stop::Interrupt)) => Self::Interrupted,
            Some(Halt::Signal(Stop::Terminate)) => Self::Terminated,
            Some(_) => Self::Suspended,
        }
    }
}
