//! All the servers of a run, and which of them has which tool.

use std::fmt;
use std::rc::Rc;
use std::time::Duration;

use futures_util::future::{LocalBoxFuture, join_all, try_join_all};
use indexmap::IndexMap;
use rmcp::model::{CallToolRequestParams, JsonObject, Tool};
use serde_json::Value;

use super::{Fault, Output, Server};
use crate::exam::{ToolCall, ToolOffer, ToolResult};
use crate::support::{Error, ProgramKeys, SECONDS};

/// Dropping it ends every server. One that is in a call ends when that call's future is dropped too.
#[derive(Default)]
pub struct Servers {
    servers: Vec<Rc<Server>>,
    tools: IndexMap<String, (ToolOffer, Rc<Server>)>,
}

#[derive(Debug, thiserror::Error)]
enum StartError {
    #[error("the MCP server {0}")]
    Failed(String),
    #[error("two tools are named `{tool}`: one of the MCP server `{first}`, and one of `{second}`")]
    SameName { tool: String, first: String, second: String },
}

impl Servers {
    /// Starts each shell command and lists its tools. `timeout_s` is for each of those steps, and for each call.
    pub async fn start(commands: &[String], timeout_s: f64) -> Result<Self, Error> {
        let patience = Duration::try_from_secs_f64(timeout_s.min(SECONDS)).unwrap_or_default();
        let starting = commands.iter().map(|command| async move {
            let failed = |fault: Fault| {
                let problem = ProgramKeys::of(command).hidden_in(format!("`{command}` {fault}"));
                Error::new(fault.fix(), StartError::Failed(problem))
            };
            Server::start(command, patience).await.map_err(failed)
        });
        let mut all = Self::default();
        for (server, tools) in try_join_all(starting).await? {
            all.add(Rc::new(server), tools)?;
        }
        Ok(all)
    }

    fn add(&mut self, server: Rc<Server>, tools: Vec<Tool>) -> Result<(), Error> {
        for offer in tools.into_iter().map(offer_of) {
            if let Some((offer, first)) = self.tools.insert(offer.name.clone(), (offer, Rc::clone(&server))) {
                let (first, second) = (first.shown_command(), server.shown_command());
                let fix = "a call names only its tool, so leave one server out, or rename the tool in it";
                return Err(Error::new(fix, StartError::SameName { tool: offer.name, first, second }));
            }
        }
        self.servers.push(server);
        Ok(())
    }

    /// In the order of the commands, and then as each server lists them.
    pub fn offers(&self) -> Vec<ToolOffer> {
        self.tools.values().map(|(offer, _)| offer.clone()).collect()
    }

    /// Sends the call at most once. An error that the candidate can act on is a result; `Err` says why none came.
    pub fn call(&self, call: ToolCall) -> LocalBoxFuture<'static, Result<ToolResult, String>> {
        let server = self.tools.get(&call.tool).map(|(_, server)| Rc::clone(server));
        Box::pin(async move {
            let output = match (server, arguments_of(call.params)) {
                (None, _) => Output::error("no such tool"),
                (_, None) => Output::error("the arguments must be a JSON object"),
                (Some(server), Some(arguments)) => {
                    server.call(CallToolRequestParams::new(call.tool.clone()).with_arguments(arguments)).await?
                }
            };
            Ok(output.into_result(call.tool))
        })
    }

    /// Gives each idle server a moment to leave by itself.
    pub async fn close(self) {
        join_all(self.servers.iter().map(|server| server.close())).await;
    }
}

impl fmt::Debug for Servers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.tools.keys()).finish()
    }
}

fn offer_of(tool: Tool) -> ToolOffer {
    ToolOffer {
        name: tool.name.into_owned(),
        description: tool.description.map(String::from).or(tool.title).unwrap_or_default(),
        parameters: Value::Object(JsonObject::clone(&tool.input_schema)),
        strict: None,
    }
}

fn arguments_of(params: Value) -> Option<JsonObject> {
    match params {
        Value::Null => Some(JsonObject::new()),
        Value::Object(arguments) => Some(arguments),
        _ => None,
    }
}
