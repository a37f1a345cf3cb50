//! One request, and its reply as JSON, in bounded memory.

use futures_util::{StreamExt, stream};
use reqwest::header::CONTENT_TYPE;
use reqwest::{RequestBuilder, Response};
use serde_json::Value;
use sse_stream::SseByteStream;
use tokio_util::bytes::Bytes;

use super::failure::{Failure, Kind};
use super::stream::Assembly;
use crate::limits::{LINE, MIB, VALUES};

/// An error's body is read up to this size.
const ERROR_BODY: usize = MIB;

/// A stream spends a few hundred bytes on each token, so it may be this much longer than a body.
const STREAM_OVERHEAD: usize = 2;

fn oversized() -> Failure {
    Failure::new(Kind::Final, format!("the reply is longer than the limit of {} MiB", LINE / MIB))
}

fn check_values(json: &[u8]) -> Result<(), Failure> {
    let message = || format!("the reply has more than the limit of {VALUES} JSON values");
    if crate::json::has_too_many_values(json) { Err(Failure::new(Kind::Final, message())) } else { Ok(()) }
}

/// Sends a request. Any status but success is a failure.
pub async fn send(request: RequestBuilder) -> Result<Response, Failure> {
    let response = request.send().await.map_err(Failure::of_transport)?;
    if response.status().is_success() {
        return Ok(response);
    }
    let (status, headers) = (response.status().as_u16(), response.headers().clone());
    let body = read_body(response, ERROR_BODY).await.unwrap_or_default();
    Err(Failure::of_response(status, &headers, &String::from_utf8_lossy(&body), crate::clock::now()))
}

pub fn request_id(response: &Response) -> Option<String> {
    let id = ["request-id", "x-request-id"].into_iter().find_map(|name| response.headers().get(name))?;
    id.to_str().ok().map(str::to_owned)
}

/// The reply's JSON. What the server sent decides whether it is read as a stream.
pub async fn read_json(response: Response, is_anthropic: bool) -> Result<Value, Failure> {
    if response.headers().get(CONTENT_TYPE).is_some_and(|kind| kind.as_bytes().starts_with(b"text/event-stream")) {
        return read_stream(response, is_anthropic).await;
    }
    let body = read_body(response, LINE).await?;
    check_values(&body)?;
    match serde_json::from_slice::<Value>(&body) {
        Ok(reply) if reply["error"].is_null() && reply[0]["error"].is_null() => Ok(reply),
        Ok(reply) => Err(Failure::of_body(&reply)),
        // A queued DeepSeek request gets blank lines until it is dropped.
        Err(_) if body.trim_ascii().is_empty() => Err(Failure::new(Kind::Passing, "the reply's body is empty")),
        Err(error) => Err(Failure::new(Kind::Passing, format!("the reply is not JSON: {error}"))),
    }
}

async fn read_body(mut response: Response, limit: usize) -> Result<Vec<u8>, Failure> {
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(Failure::of_transport)? {
        if body.len() + chunk.len() > limit {
            return Err(oversized());
        }
        body.extend_from_slice(&chunk);
    }
    Ok(body)
}

async fn next_chunk((mut response, read): (Response, usize)) -> Result<Option<(Bytes, (Response, usize))>, Failure> {
    let Some(chunk) = response.chunk().await.map_err(Failure::of_transport)? else { return Ok(None) };
    let read = read + chunk.len();
    if read > STREAM_OVERHEAD * LINE { Err(oversized()) } else { Ok(Some((chunk, (response, read)))) }
}

async fn read_stream(response: Response, is_anthropic: bool) -> Result<Value, Failure> {
    // A server may leave out the blank line after its last event.
    let chunks = stream::try_unfold((response, 0), next_chunk).chain(stream::iter([Ok(Bytes::from("\n\n"))]));
    let mut events = SseByteStream::new(chunks.boxed());
    let mut assembly = Assembly::new(is_anthropic);
    while let Some(event) = events.next().await {
        let event = event.map_err(|error| match &error {
            sse_stream::Error::Body(cause) if let Some(failure) = cause.downcast_ref::<Failure>() => failure.clone(),
            _ => Failure::new(Kind::Passing, format!("a broken stream: {error}")),
        })?;
        if let Some(data) = event.data.filter(|data| !data.is_empty())
            && let Some(reply) = check_values(data.as_bytes()).and_then(|()| assembly.add(&data))?
        {
            return Ok(reply);
        }
    }
    Err(Failure::new(Kind::Passing, "the stream ended before the reply did"))
}
