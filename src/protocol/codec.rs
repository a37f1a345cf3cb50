//! A stream of bytes to replies, in bounded memory.

use std::io;

use tokio_util::bytes::{Buf, BytesMut};
use tokio_util::codec::Decoder;

use super::reply::{parse_line, parse_oversized};
use crate::exam::{Outcome, Reply};
use crate::limits::HEAD;

#[derive(Debug, PartialEq)]
pub enum Incoming {
    Reply(Reply),
    /// The stream ended in the middle of a reply. Its question has not been answered.
    Torn(Reply),
}

/// Unlike `LinesCodec`, it survives bytes that are not UTF-8 and lines that are too long.
#[derive(Debug)]
pub struct ReplyCodec {
    limit: usize,
    /// How much of the buffer is known to hold no newline.
    searched: usize,
    /// The rest of an oversized line is being dropped.
    dropping: bool,
}

impl ReplyCodec {
    pub fn with_limit(limit: usize) -> Self {
        Self { limit, searched: 0, dropping: false }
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
                _ if length > self.limit => parse_oversized(&buffer[..HEAD.min(self.limit)]),
                Some(_) => parse_line(&buffer[..length]),
                None => {
                    self.searched = length;
                    return Ok(None);
                }
            };
            buffer.advance(end.map_or(length, |end| end + 1));
            (self.searched, self.dropping) = (0, end.is_none());
            if reply.is_some() || end.is_none() {
                return Ok(reply.map(Incoming::Reply));
            }
        }
    }

    fn decode_eof(&mut self, buffer: &mut BytesMut) -> io::Result<Option<Incoming>> {
        if let Some(incoming) = self.decode(buffer)? {
            return Ok(Some(incoming));
        }
        self.searched = 0;
        Ok(parse_line(&buffer.split()).map(|reply| match &reply.outcome {
            Outcome::Malformed { .. } => Incoming::Torn(reply),
            // A bare tag is all that was written before the end.
            _ if reply == Reply::anonymous(Outcome::text("")) => Incoming::Torn(reply),
            _ => Incoming::Reply(reply),
        }))
    }
}
