//! Posting events to `--progress-url`, without ever delaying the exam.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use hmac::Mac;
use reqwest::{Client, Url};
use tokio::sync::broadcast;
use tokio::sync::broadcast::error::RecvError;
use tokio::task::JoinHandle;
use tokio::time::timeout;

use crate::protocol::Stamped;
use crate::support::{Secret, http, json, secret};

/// When the receiver is this far behind, the oldest events are dropped.
const QUEUE: usize = 256;

const POST_TIME: Duration = Duration::from_secs(5);

/// At exit: how long the queue may take, and how long the last event.
const FLUSH_TIME: Duration = Duration::from_secs(1);
const LAST_POST_TIME: Duration = Duration::from_secs(2);

#[derive(Debug, Clone)]
pub struct WebhookAddress {
    client: Client,
    url: Url,
    secret: Option<Secret>,
    first_failure: Arc<OnceLock<String>>,
}

impl WebhookAddress {
    pub fn new(url: Url, secret: Option<Secret>) -> reqwest::Result<Self> {
        Ok(Self { client: http::client_for(&url)?, url, secret, first_failure: Arc::default() })
    }

    async fn post(&self, event: &Stamped, within: Duration) {
        let body = json::compact(event);
        let mut request = self.client.post(self.url.clone()).timeout(within).header("content-type", "application/json");
        if let Some(secret) = &self.secret {
            let tag = secret::mac(secret.expose().as_bytes(), body.as_bytes()).finalize().into_bytes();
            request = request.header("x-viva-signature", format!("sha256={}", hex::encode(tag)));
        }
        let failure = match request.body(body).send().await {
            Ok(response) if response.status().is_success() => return,
            Ok(response) => format!("status {}", response.status()),
            Err(error) => http::describe(error),
        };
        self.first_failure.get_or_init(|| failure);
    }
}

#[derive(Debug)]
pub struct Webhook {
    endpoint: WebhookAddress,
    queue: broadcast::Sender<Stamped>,
    poster: JoinHandle<()>,
}

impl Webhook {
    pub fn start(endpoint: WebhookAddress) -> Self {
        let (queue, mut events) = broadcast::channel(QUEUE);
        let target = endpoint.clone();
        let poster = tokio::spawn(async move {
            loop {
                match events.recv().await {
                    Ok(event) => target.post(&event, POST_TIME).await,
                    Err(RecvError::Lagged(_)) => {}
                    Err(RecvError::Closed) => return,
                }
            }
        });
        Self { endpoint, queue, poster }
    }

    pub fn queue(&self) -> broadcast::Sender<Stamped> {
        self.queue.clone()
    }

    /// Posts the last event, even if earlier ones must be dropped for it. Returns what went wrong.
    pub async fn close(self, last: &Stamped) -> Option<String> {
        let Self { endpoint, queue, mut poster } = self;
        drop(queue);
        if timeout(FLUSH_TIME, &mut poster).await.is_err() {
            poster.abort();
            endpoint.first_failure.get_or_init(|| "it was too slow".to_owned());
        }
        endpoint.post(last, LAST_POST_TIME).await;
        endpoint.first_failure.get().cloned()
    }
}
