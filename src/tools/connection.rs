//! One process of a server, from its handshake to its end.

use std::os::fd::OwnedFd;
use std::pin::pin;
use std::time::Duration;

use futures_util::StreamExt;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, ClientCapabilities, ClientConfig, ClientJsonRpcMessage, ErrorCode,
    Implementation, ProtocolVersion, Tool,
};
use rmcp::service::{ClientInitializeError, RunningService};
use rmcp::transport::async_rw::JsonRpcMessageCodec;
use rmcp::{ClientLifecycleMode, RoleClient, ServiceError, serve_client_with_lifecycle};
use tokio::process::{ChildStdin, ChildStdout};
use tokio::time::timeout;
use tokio_util::codec::{FramedRead, FramedWrite};

use super::{Fault, MessageCodec, Meter, Output};
use crate::support::{Group, excerpt, secret};

/// How long a server has to leave by itself, and again after SIGTERM.
const GRACE: Duration = Duration::from_secs(1);

/// Dropping it kills the server and all that the server started.
pub struct Connection {
    client: RunningService<RoleClient, ClientConfig>,
    process: Process,
}

struct Process {
    group: Group,
    meter: Meter,
    patience: Duration,
}

impl Connection {
    /// `patience` is for the handshake, and then for each request.
    pub async fn open(command: &str, patience: Duration) -> Result<Self, Fault> {
        // `initialize` goes first, because some older servers die of any other first request, or ignore it.
        let refusal = match Self::open_by(ClientLifecycleMode::Initialize, command, patience).await {
            Err(refusal @ Fault::Refused(_)) => refusal,
            opened => return opened,
        };
        let discover = ClientLifecycleMode::Discover { preferred_versions: vec![ProtocolVersion::LATEST] };
        Self::open_by(discover, command, patience).await.map_err(|_| refusal)
    }

    async fn open_by(lifecycle: ClientLifecycleMode, command: &str, patience: Duration) -> Result<Self, Fault> {
        let (group, stdin, stdout) = Group::spawn(command, &secret::WITHHELD)?;
        let mut process = Process { group, meter: Meter::default(), patience };
        let stdin = ChildStdin::from_std(OwnedFd::from(stdin).into())?;
        let stdout = ChildStdout::from_std(OwnedFd::from(stdout).into())?;
        let outgoing = FramedWrite::new(stdin, JsonRpcMessageCodec::<ClientJsonRpcMessage>::default());
        let incoming = FramedRead::new(stdout, MessageCodec::new(process.meter.clone()))
            .scan((), |(), message| std::future::ready(message.ok()));

        let viva = Implementation::new("viva", env!("CARGO_PKG_VERSION"));
        let config = ClientConfig::new(ClientCapabilities::default(), viva)
            .with_protocol_version(ProtocolVersion::LATEST_WITH_INITIALIZE);
        let handshake = async {
            serve_client_with_lifecycle(config, (outgoing, incoming), lifecycle).await.map_err(|error| match error {
                ClientInitializeError::ConnectionClosed(_) | ClientInitializeError::TransportError { .. } => {
                    Fault::Closed
                }
                ClientInitializeError::JsonRpcError(error) => Fault::Refused(excerpt(&error.message, 300)),
                other => Fault::Garbled(excerpt(&other.to_string(), 300)),
            })
        };
        Ok(Self { client: process.watch(handshake).await?, process })
    }

    pub async fn tools(&mut self) -> Result<Vec<Tool>, Fault> {
        let listing = async {
            match self.client.list_all_tools().await {
                Err(ServiceError::McpError(error)) if error.code == ErrorCode::METHOD_NOT_FOUND => Err(Fault::NoTools),
                Ok(tools) if tools.is_empty() => Err(Fault::NoTools),
                listed => listed.map_err(fault_of),
            }
        };
        self.process.watch(listing).await
    }

    pub async fn call(&mut self, request: CallToolRequestParams) -> Result<Output, Fault> {
        // The SDK's `call_tool` would send the call again when the server asks for input.
        let calling = async {
            match self.client.call_tool_once(request).await {
                Ok(CallToolResponse::Complete(result)) => Ok(result.into()),
                Ok(CallToolResponse::InputRequired(_)) => {
                    Ok(Output::error("the tool asks its client for more input, which viva does not give"))
                }
                Ok(_) => Err(fault_of(ServiceError::UnexpectedResponse)),
                Err(ServiceError::McpError(error)) => Ok(error.into()),
                Err(error) => Err(fault_of(error)),
            }
        };
        self.process.watch(calling).await
    }

    pub fn is_alive(&mut self) -> bool {
        !self.client.is_transport_closed() && matches!(self.process.group.leader.try_wait(), Ok(None))
    }

    /// As the protocol asks: the end of its stdin, then SIGTERM, then SIGKILL.
    pub async fn close(self) {
        let Self { client, process: Process { mut group, .. } } = self;
        let leaving = async {
            let _ = client.cancel().await;
            group.leader.wait().await
        };
        if timeout(GRACE, leaving).await.is_err() {
            group.terminate();
            let _ = timeout(GRACE, group.leader.wait()).await;
        }
        group.kill();
        let _ = timeout(GRACE, group.leader.wait()).await;
    }
}

impl Process {
    /// Waits for the answer to a request, or finds out why none will come.
    async fn watch<T>(&mut self, request: impl Future<Output = Result<T, Fault>>) -> Result<T, Fault> {
        self.meter.reset();
        let mut request = pin!(request);
        let answered = tokio::select! {
            biased;
            answered = &mut request => answered,
            _ = self.group.leader.wait() => {
                // Its children may hold the pipe open. What it wrote before it went still counts.
                self.group.kill();
                timeout(GRACE, request).await.unwrap_or(Err(Fault::Closed))
            }
            () = tokio::time::sleep(self.patience) => Err(Fault::Silent(self.patience)),
        };
        let Err(Fault::Closed) = answered else { return answered };
        if let Some(fault) = self.meter.take_fault() {
            return Err(fault);
        }
        let status = timeout(GRACE, self.group.leader.wait()).await.ok().and_then(Result::ok);
        Err(status.map_or(Fault::Closed, Fault::Ended))
    }
}

fn fault_of(error: ServiceError) -> Fault {
    match error {
        ServiceError::TransportClosed | ServiceError::TransportSend(_) => Fault::Closed,
        ServiceError::McpError(error) => Fault::Refused(excerpt(&error.message, 300)),
        ServiceError::UnexpectedResponse => Fault::Garbled("its answer does not have the shape of a result".to_owned()),
        other => Fault::Garbled(excerpt(&other.to_string(), 300)),
    }
}
