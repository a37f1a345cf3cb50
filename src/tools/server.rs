//! One server, which takes one call at a time and is started afresh after a fault.

use std::time::Duration;

use rmcp::model::{CallToolRequestParams, Tool};
use tokio::sync::Mutex;

use super::{Connection, Fault, Output};
use crate::support::ProgramKeys;

pub struct Server {
    command: String,
    keys: ProgramKeys,
    patience: Duration,
    /// Calls queue at this lock, so a call that brings the server down takes no other with it.
    idle: Mutex<Option<Connection>>,
}

impl Server {
    pub async fn start(command: &str, patience: Duration) -> Result<(Self, Vec<Tool>), Fault> {
        let mut connection = Connection::open(command, patience).await?;
        let keys = ProgramKeys::of(command);
        let tools = keys.hidden_within(connection.tools().await?);
        let tools = tools.ok_or_else(|| Fault::Garbled("its list of tools holds a key outside any text".to_owned()))?;
        Ok((Self { command: command.to_owned(), keys, patience, idle: Mutex::new(Some(connection)) }, tools))
    }

    pub fn shown_command(&self) -> String {
        self.keys.hidden_in(self.command.clone())
    }

    /// What it gives goes to the candidate and into the journal, so it holds no key.
    pub async fn call(&self, request: CallToolRequestParams) -> Result<Output, String> {
        let output = self.call_once(request).await;
        output.map(|output| output.without(&self.keys)).map_err(|why| self.keys.hidden_in(why))
    }

    async fn call_once(&self, request: CallToolRequestParams) -> Result<Output, String> {
        let mut idle = self.idle.lock().await;
        let tool = request.name.clone();
        // The call owns the process until it is answered, so a fault or a dropped call ends it.
        let alive = idle.take().and_then(|mut connection| connection.is_alive().then_some(connection));
        let mut connection = match alive {
            Some(connection) => connection,
            None => Connection::open(&self.command, self.patience)
                .await
                .map_err(|fault| format!("`{tool}` was not called: on being started again, its MCP server {fault}"))?,
        };
        let output = connection.call(request).await;
        let output = output.map_err(|fault| format!("`{tool}` may or may not have run: its MCP server {fault}"))?;
        *idle = Some(connection);
        Ok(output)
    }

    pub async fn close(&self) {
        if let Some(connection) = self.idle.try_lock().ok().and_then(|mut idle| idle.take()) {
            connection.close().await;
        }
    }
}
