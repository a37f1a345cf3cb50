//! What is said of a command or an agent, and the candidate that it describes.

use serde::{Deserialize, Serialize};

use super::{CommandLine, Kind, Permissions, Programs, Setup};
use crate::candidate::{ApiSpec, BotPace};
use crate::exam::{ApiPace, Candidate, Channel, Ledger, Session};
use crate::support::Error;

/// The part of a [`Spec`](crate::Spec) that is for a command or an agent.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, clap::Args)]
#[serde(default)]
#[command(next_help_heading = "Commands and agents (each case has a workspace, which is no sandbox)")]
#[non_exhaustive]
pub struct ProgramSpec {
    /// A program to start for each turn: the prompt is on stdin or the argument {prompt}, and stdout is the answer
    #[arg(long, value_name = "COMMAND", group = "candidate")]
    pub command: Option<String>,
    /// An agent that speaks the Agent Client Protocol, such as 'opencode acp'
    #[arg(long, value_name = "COMMAND", group = "candidate")]
    pub agent: Option<String>,
    /// Grant an agent's requests for these tools, or kinds of tool (read, edit, execute, …), or all [default: none]
    #[arg(long, value_name = "TOOLS")]
    pub allow: Vec<String>,
}

impl ProgramSpec {
    pub(crate) fn kinds(&self) -> usize {
        usize::from(self.command.is_some()) + usize::from(self.agent.is_some())
    }

    /// `is_unnamed`: no flag has chosen a candidate.
    pub(crate) fn fill(&mut self, usual: Self, is_unnamed: bool) {
        // What one agent is trusted with, another is not.
        let allows_another = usual.agent.is_some() && usual.agent != self.agent && !is_unnamed;
        if is_unnamed {
            fill!(self, usual: command, agent);
        }
        if self.agent.is_some() && !allows_another {
            fill!(self, usual: allow);
        }
    }

    pub(crate) fn candidate(
        &self,
        timeout: Option<f64>,
        api: &ApiSpec,
        ledger: &Ledger,
    ) -> Result<Option<Box<dyn Candidate>>, Error> {
        let (text, kind, channel) = match (&self.agent, &self.command) {
            (Some(text), _) => (text, Kind::Agent(Permissions::new(&self.allow)), Channel::Agent),
            _ if !self.allow.is_empty() => {
                return Err(Error::usage("--allow was given, and no agent", "add --agent, or drop it"));
            }
            (_, Some(text)) => (text, Kind::Command, Channel::Command),
            _ => return Ok(None),
        };
        let home = std::env::current_dir().map_err(Error::system("find the current folder"))?;
        let line = CommandLine::parse(text, home, channel == Channel::Agent)
            .map_err(|flaw| Error::usage(format!("--{channel} {flaw}"), flaw.fix()))?;
        let timeout_s = timeout.unwrap_or(BotPace::default().timeout_s);
        // A turn may have acted on the world, so it is never tried again unasked.
        let pace = ApiPace { request_timeout_s: timeout_s, max_retries: 0, max_wait_s: 0.0, ..api.pace(ledger) };
        let session = Session { api: Some(pace), ..Session::over(channel).identified_by(text.trim()) };
        Ok(Some(Box::new(Programs::new(Setup::new(line, kind, timeout_s), session, ledger)?)))
    }
}
