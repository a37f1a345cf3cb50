//! The MCP servers that a session is given.

use serde::{Deserialize, Serialize};

use crate::exam::{Paper, Plan, SkillMode, ToolOffer, Workspace};
use crate::support::{Error, Settings, listed, seconds, settings};
use crate::tools::Servers;

const USUAL_TIMEOUT_S: f64 = 60.0;

/// Servers whose tools every case is offered.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, clap::Args)]
#[serde(default)]
#[command(next_help_heading = "Tools", about = None, long_about = None)]
#[non_exhaustive]
pub struct ToolServers {
    /// A shell command that starts an MCP server on its stdin and stdout (repeatable)
    #[arg(long, value_name = "COMMAND")]
    pub mcp: Vec<String>,
    /// Seconds that a server has to start, and for each call [default: 60]
    #[arg(long, value_name = "SECS", value_parser = seconds)]
    pub mcp_timeout: Option<f64>,
}

impl Settings for ToolServers {
    fn check(&self) -> Result<(), Error> {
        settings::check("mcp-timeout", self.mcp_timeout, seconds)
    }

    fn fill(&mut self, defaults: Self) {
        fill!(self, defaults: mcp, mcp_timeout);
    }
}

impl ToolServers {
    pub(crate) async fn start(&self) -> Result<Servers, Error> {
        self.check()?;
        Servers::start(&self.mcp, self.mcp_timeout.unwrap_or(USUAL_TIMEOUT_S)).await
    }
}

/// Refuses to go on with other tools than a run began with.
pub fn admit_tools(plan: &Plan, offered: &[ToolOffer]) -> Result<(), Error> {
    let began = &plan.served_tools;
    if began.len() == offered.len() && began.iter().all(|tool| offered.contains(tool)) {
        return Ok(());
    }
    Err(if began.is_empty() {
        Error::usage("this run began without MCP tools", "drop --mcp, or start a new run")
    } else {
        let differing = began.iter().chain(offered).filter(|tool| !began.contains(tool) || !offered.contains(tool));
        let names = listed(differing.map(|tool| tool.name.clone()));
        let problem = match offered {
            [] => format!("this run has MCP tools, and no server was started for them: {names}"),
            _ => format!("the MCP tools are not those that this run began with; these differ: {names}"),
        };
        Error::usage(problem, "go on with `viva resume` and the same --mcp; a run folder never supplies a command")
    })
}

/// Refuses a candidate that would not get the files and the skill as the paper has them.
pub fn admit_workspace(paper: &Paper, workspace: Option<Workspace>) -> Result<(), Error> {
    let flag = match paper.workspace {
        Some(Workspace::Command) if workspace != paper.workspace => "--command",
        Some(Workspace::Agent) if workspace != paper.workspace => "--agent",
        None if workspace.is_some() && (paper.skill_mode != SkillMode::Inline || !paper.roots.is_empty()) => {
            let problem = "this exam gives its skill through viva's tools, which a command or an agent cannot call";
            return Err(Error::usage(problem, "start a new run with `viva run`, from the suites themselves"));
        }
        _ => return Ok(()),
    };
    let fix = format!("go on with `viva resume` and its {flag}; a run folder never supplies a command");
    Err(Error::usage(format!("this run was made for {flag}, whose files are in a workspace"), fix))
}
