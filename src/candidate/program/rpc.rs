//! The JSON-RPC messages that pass between viva and an agent, and which request has which reply.

use agent_client_protocol_schema::v1::{
    AGENT_METHOD_NAMES, Error, InitializeRequest, InitializeResponse, NewSessionRequest, NewSessionResponse,
    PromptRequest, PromptResponse, RequestId,
};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Debug, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Message {
    Request {
        id: RequestId,
        method: String,
        #[serde(default)]
        params: Value,
    },
    Notification {
        method: String,
        #[serde(default)]
        params: Value,
    },
    Failure {
        id: RequestId,
        error: Error,
    },
    Success {
        id: RequestId,
        result: Value,
        /// Only null fits here, so a result beside an error that cannot be read is no success.
        #[serde(default, skip_serializing, rename = "error")]
        no_error: (),
    },
}

/// What viva asks of an agent.
pub trait Request: Serialize {
    const METHOD: &str;
    type Response: DeserializeOwned;
}

impl Request for InitializeRequest {
    const METHOD: &str = AGENT_METHOD_NAMES.initialize;
    type Response = InitializeResponse;
}

impl Request for NewSessionRequest {
    const METHOD: &str = AGENT_METHOD_NAMES.session_new;
    type Response = NewSessionResponse;
}

impl Request for PromptRequest {
    const METHOD: &str = AGENT_METHOD_NAMES.session_prompt;
    type Response = PromptResponse;
}
