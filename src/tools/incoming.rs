//! A server's stdout to messages, in bounded memory.
//!
//! The SDK's own reader drops a line that is endless or unreadable, so the call would wait out its timeout with no cause.

use std::io;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rmcp::model::ServerJsonRpcMessage;
use serde_json::Value;
use tokio_util::bytes::BytesMut;
use tokio_util::codec::Decoder;

use super::Fault;
use crate::support::{LINE, MIB, VALUES, excerpt, json};

/// The requests and responses of a server for each request of viva's. The SDK starts a task for each.
const MESSAGES: usize = 1000;

/// What a server has written since viva's last request. It is shared with the SDK's task, which must be `Send`.
#[derive(Debug, Clone, Default)]
pub struct Meter(Arc<Mutex<Reading>>);

#[derive(Debug, Default)]
struct Reading {
    bytes: usize,
    messages: usize,
    fault: Option<Fault>,
}

impl Meter {
    fn reading(&self) -> MutexGuard<'_, Reading> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn reset(&self) {
        *self.reading() = Reading::default();
    }

    /// Why reading stopped, if it was not the stream's end.
    pub fn take_fault(&self) -> Option<Fault> {
        self.reading().fault.take()
    }
}

#[derive(Debug)]
pub struct MessageCodec {
    meter: Meter,
    /// How much of the buffer is known to hold no newline.
    searched: usize,
}

impl MessageCodec {
    pub fn new(meter: Meter) -> Self {
        Self { meter, searched: 0 }
    }

    fn next_message(&mut self, buffer: &mut BytesMut) -> Result<Option<ServerJsonRpcMessage>, Fault> {
        let mut reading = self.meter.reading();
        loop {
            let end = memchr::memchr(b'\n', &buffer[self.searched..]).map(|found| self.searched + found + 1);
            if reading.bytes + end.unwrap_or(buffer.len()) > LINE {
                return Err(Fault::Flooded(LINE / MIB, "MiB"));
            }
            let Some(end) = end else {
                self.searched = buffer.len();
                return Ok(None);
            };
            self.searched = 0;
            reading.bytes += end;
            if let Some(message) = parse(&buffer.split_to(end))? {
                reading.messages += 1;
                let is_flood = reading.messages > MESSAGES;
                return if is_flood { Err(Fault::Flooded(MESSAGES, "messages")) } else { Ok(Some(message)) };
            }
        }
    }
}

impl Decoder for MessageCodec {
    type Item = ServerJsonRpcMessage;
    type Error = io::Error;

    fn decode(&mut self, buffer: &mut BytesMut) -> io::Result<Option<Self::Item>> {
        self.next_message(buffer).map_err(|fault| {
            self.meter.reading().fault = Some(fault);
            io::ErrorKind::InvalidData.into()
        })
    }
}

/// `None` for a notification, which viva has no use for, and for the banners and logs that servers print by mistake.
fn parse(line: &[u8]) -> Result<Option<ServerJsonRpcMessage>, Fault> {
    let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii();
    if !line.starts_with(b"{") || memchr::memmem::find(line, br#""jsonrpc""#).is_none() {
        return Ok(None);
    }
    if json::has_too_many_values(line) {
        return Err(Fault::Flooded(VALUES, "JSON values"));
    }
    let text = String::from_utf8_lossy(line);
    let garbled = |why: String| Fault::Garbled(format!("{why}, in {}", excerpt(&text, 80)));
    let message: Value =
        serde_json::from_str(&json::without_cut_pairs(&text)).map_err(|error| garbled(json::complaint(&error)))?;
    if message.get("jsonrpc").is_none() || message.get("id").is_none() {
        return Ok(None);
    }
    serde_json::from_value(message).map(Some).map_err(|_| garbled("neither a request nor a response".to_owned()))
}
