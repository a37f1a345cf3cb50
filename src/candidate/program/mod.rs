//! A command or an agent that is started for each case, in a workspace of its own.

use serde::{Deserialize, Serialize};

use super::ApiSpec;
use crate::exam::{Candidate, Ledger};
use crate::support::Error;

/// The part of a [`Spec`](super::Spec) that is for a command or an agent.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, clap::Args)]
#[serde(default)]
#[non_exhaustive]
pub struct ProgramSpec {}

impl ProgramSpec {
    pub(crate) fn kinds(&self) -> usize {
        0
    }

    /// `is_unnamed`: no flag has chosen a candidate.
    pub(crate) fn fill(&mut self, _usual: Self, _is_unnamed: bool) {}

    pub(crate) fn candidate(
        &self,
        _timeout: Option<f64>,
        _: &ApiSpec,
        _: &Ledger,
    ) -> Result<Option<Box<dyn Candidate>>, Error> {
        Ok(None)
    }
}
