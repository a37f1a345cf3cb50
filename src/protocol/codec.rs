//! A stream of bytes to replies, in bounded memory.

use std::io;

use tokio_util::bytes::{Buf, BytesMut};
use tokio_util::codec::Decoder;

use super::{is_json, parse_line, parse_misplaced, parse_oversized};
use crate::exam::{Outcome, Reply};
use crate::support::HEAD;

#[derive(Debug, PartialEq)]
pub enum Incoming {
    Reply(Reply),
    /// The stream ended in the middle of a reply, or its tag is in the middle of a line.
    /// Its question has not been answered.
    Stray(Reply),
}

/// Unlike `LinesCodec`, it survives bytes that are not UTF-8 and lines that are too long.
#[derive(Debug)]
pub struct ReplyCodec {
    limit: usize,
    /// How much of the buffer is known to hold no newline.
    searched: usize,
    /// The rest of an oversized line is being dropped.
    dropping: bool,
    /// The stream is a file, whose last line is whole even without its newline.
    pub ends_on_purpose: bool,
}

impl ReplyCodec {
    pub fn with_limit(limit: usize) -> Self {
        Self { limit, searched: 0, dropping: false, ends_on_purpose: false }
    }
}

impl Decoder for ReplyCodec {
    type Item = Incoming;
    type Error = io::Error;

    fn decode(&mut self, buffer: &mut BytesMut) -> io::Result<Option<Incoming>> {
        loop {
            let end = memchr::memchr(b'\n', &buffer[self.searched..]).map(|found| self.searched + found);
            let length = end.unwrap_or(buffer.len());
            let reply = match end {
                _ if self.dropping => None,
                _ if length > self.limit => parse_oversized(&buffer[..HEAD.min(self.limit)]).map(Incoming::Reply),
                Some(_) => parse_line(&buffer[..length])
                    .map(Incoming::Reply)
                    .or_else(|| parse_misplaced(&buffer[..length]).map(Incoming::Stray)),
                None => {
                    self.searched = length;
                    return Ok(None);
                }
            };
            buffer.advance(end.map_or(length, |end| end + 1));
            (self.searched, self.dropping) = (0, end.is_none());
            if reply.is_some() || end.is_none() {
                return Ok(reply);
            }
        }
    }

    fn decode_eof(&mut self, buffer: &mut BytesMut) -> io::Result<Option<Incoming>> {
        if let Some(incoming) = self.decode(buffer)? {
            return Ok(Some(incoming));
        }
        self.searched = 0;
        let line = buffer.split();
        let Some(reply) = parse_line(&line) else { return Ok(parse_misplaced(&line).map(Incoming::Stray)) };
        // JSON shows its own end. Plain text does not.
        let is_whole = !reply.outcome.is_malformed()
            && (is_json(&line) || (self.ends_on_purpose && reply.outcome != Outcome::text("")));
        Ok(Some(if is_whole { Incoming::Reply(reply) } else { Incoming::Stray(reply) }))
    }
}
