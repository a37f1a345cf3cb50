//! One request, and its reply as JSON, in bounded memory.

use futures_util::{StreamExt, stream};
use reqwest::header::CONTENT_TYPE;
use reqwest::{RequestBuilder, Response};
use serde_json::Value;
use sse_stream::SseByteStream;
use tokio_util::bytes::Bytes;

use super::{Assembly, Dialect};
use crate::pool::{Failure, Kind};
use crate::support::{LINE, MIB, clock, json};

/// An error's body is read up to this size.
const ERROR_BODY: usize = MIB;

/// A stream spends a few hundred bytes on each token, so it may be this much longer than a body.
const STREAM_OVERHEAD: usize = 2;

/// A reply that is no error.
#[derive(Debug)]
pub struct Received {
    pub json: Value,
    /// The body or, for a stream, the JSON that was put together from it.
    pub text: String,
}

fn check_values(json: &[u8]) -> Result<(), Failure> {
    if json::has_too_many_values(json) { Err(Failure::too_many_values()) } else { Ok(()) }
}

fn into_text(body: Vec<u8>) -> String {
    simdutf8::basic::from_utf8(&body).map_or_else(|_| String::from_utf8_lossy(&body).into_owned(), str::to_owned)
}

/// Sends a request. Any status but success is a failure.
pub async fn send(request: RequestBuilder) -> Result<Response, Failure> {
    let response = request.send().await.map_err(Failure::of_transport)?;
    if response.status().is_success() {
        return Ok(response);
    }
    let (status, headers) = (response.status().as_u16(), response.headers().clone());
    let body = into_text(read_body(response, ERROR_BODY).await.unwrap_or_default());
    Err(Failure::of_response(status, &headers, &body, clock::now()).with_body(body))
}

pub fn request_id(response: &Response) -> Option<String> {
    let id = ["request-id", "x-request-id"].into_iter().find_map(|name| response.headers().get(name))?;
    id.to_str().ok().map(str::to_owned)
}

/// The reply's JSON. What the server sent decides whether it is read as a stream.
pub async fn read_json(response: Response, dialect: &dyn Dialect) -> Result<Received, Failure> {
    if response.headers().get(CONTENT_TYPE).is_some_and(|kind| kind.as_bytes().starts_with(b"text/event-stream")) {
        return read_stream(response, dialect).await;
    }
    let body = read_body(response, LINE).await?;
    let parsed = check_values(&body).map(|()| json::parse::<Value>(&body));
    let text = into_text(body);
    let failure = match parsed {
        Ok(Ok(json)) if json["error"].is_null() && json[0]["error"].is_null() => return Ok(Received { json, text }),
        Ok(Ok(json)) => Failure::of_body(json.get("error").unwrap_or(&json)),
        Ok(Err(error)) => Failure::of_unreadable(&text, &error),
        Err(failure) => failure,
    };
    Err(failure.with_body(text))
}

/// The whole body, of whatever type.
pub async fn read_text(response: Response) -> Result<String, Failure> {
    read_body(response, LINE).await.map(into_text)
}

async fn read_body(mut response: Response, limit: usize) -> Result<Vec<u8>, Failure> {
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(Failure::of_transport)? {
        if body.len() + chunk.len() > limit {
            return Err(Failure::oversized());
        }
        body.extend_from_slice(&chunk);
    }
    Ok(body)
}

async fn next_chunk((mut response, read): (Response, usize)) -> Result<Option<(Bytes, (Response, usize))>, Failure> {
    let Some(chunk) = response.chunk().await.map_err(Failure::of_transport)? else { return Ok(None) };
    let read = read + chunk.len();
    if read > STREAM_OVERHEAD * LINE { Err(Failure::oversized()) } else { Ok(Some((chunk, (response, read)))) }
}

/// Takes one event's data, and says whether it was the last.
pub fn add_event(dialect: &dyn Dialect, assembly: &mut Assembly, data: &str) -> Result<bool, Failure> {
    if check_values(data.as_bytes()).and_then(|()| dialect.ends_stream(data, assembly))? {
        return Ok(true);
    }
    let is_last = assembly.parse(data).map(|event| dialect.add_event(assembly, event))?;
    assembly.flaw.map_or(Ok(()), |flaw| Err(Failure::new(Kind::Final, flaw)))?;
    assembly.check_size(data.len()).map(|()| is_last)
}

pub fn assemble(dialect: &dyn Dialect, mut assembly: Assembly) -> Value {
    let (mut reply, others) = (dialect.assemble(&mut assembly), assembly.other_events);
    reply.extend((!others.is_empty()).then(|| ("other_events".to_owned(), others.into())));
    reply.into()
}

async fn read_stream(response: Response, dialect: &dyn Dialect) -> Result<Received, Failure> {
    let mut assembly = Assembly::default();
    let ended = read_events(response, dialect, &mut assembly).await;
    let json = assemble(dialect, assembly);
    let text = json::compact(&json);
    match ended {
        Ok(()) if text.len() > LINE => Err(Failure::oversized().with_body(text)),
        Ok(()) => Ok(Received { json, text }),
        Err(failure) => Err(failure.with_body(text)),
    }
}

async fn read_events(response: Response, dialect: &dyn Dialect, assembly: &mut Assembly) -> Result<(), Failure> {
    // A server may leave out the blank line after its last event.
    let chunks = stream::try_unfold((response, 0), next_chunk).chain(stream::iter([Ok(Bytes::from("\n\n"))]));
    let mut events = SseByteStream::new(chunks.boxed());
    while let Some(event) = events.next().await {
        let event = event.map_err(|error| match &error {
            sse_stream::Error::Body(cause) if let Some(failure) = cause.downcast_ref::<Failure>() => failure.clone(),
            _ => Failure::new(Kind::Passing, format!("a broken stream: {error}")),
        })?;
        let data = event.data.unwrap_or_default();
        if !data.is_empty() && add_event(dialect, assembly, &data)? {
            return Ok(());
        }
        if event.event.as_deref() == Some("error") {
            return Err(Failure::of_body(&serde_json::from_str(&data).unwrap_or(Value::String(data))));
        }
    }
    Err(Failure::new(Kind::Passing, "the stream ended before the reply did"))
}
