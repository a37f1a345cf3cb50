//! A stream of bytes to replies, in bounded memory.

use std::io;

use tokio_util::bytes::{Buf, BytesMut};
use tokio_util::codec::Decoder;

use super::{QUESTION_TAG, is_json, is_plain, parse_line, parse_misplaced, parse_oversized};
use crate::exam::{Outcome, Reply};
use crate::support::HEAD;

#[derive(Debug, PartialEq)]
pub enum Incoming {
    Reply(Reply),
    /// The stream ended in the middle of a reply, or its tag is in the middle of a line.
    /// Its question has not been answered.
    Stray(Reply),
    /// A line without a tag has followed a reply in plain text, and may be the rest of it. It is told once.
    Overflow,
}

/// Unlike `LinesCodec`, it survives bytes that are not UTF-8 and lines that are too long.
#[derive(Debug)]
pub struct ReplyCodec {
    limit: usize,
    /// How much of the buffer is known to hold no newline.
    searched: usize,
    /// The rest of an oversized line is being dropped.
    dropping: bool,
    after_plain_text: AfterPlainText,
    /// The stream is a file, whose last line is whole even without its newline.
    pub ends_on_purpose: bool,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum AfterPlainText {
    No,
    Yes,
    Told,
}

impl ReplyCodec {
    pub fn with_limit(limit: usize) -> Self {
        Self { limit, searched: 0, dropping: false, after_plain_text: AfterPlainText::No, ends_on_purpose: false }
    }

    fn read_line(&mut self, line: &[u8]) -> Option<Incoming> {
        if let Some(reply) = parse_line(line) {
            if self.after_plain_text != AfterPlainText::Told {
                self.after_plain_text = if is_plain(line) { AfterPlainText::Yes } else { AfterPlainText::No };
            }
            return Some(Incoming::Reply(reply));
        }
        parse_misplaced(line).map(Incoming::Stray).or_else(|| {
            let is_a_log =
                line.trim_ascii().is_empty() || memchr::memmem::find(line, QUESTION_TAG.as_bytes()).is_some();
            (self.after_plain_text == AfterPlainText::Yes && !is_a_log).then(|| {
                self.after_plain_text = AfterPlainText::Told;
                Incoming::Overflow
            })
        })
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
                Some(_) => self.read_line(&buffer[..length]),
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
        let Some(reply) = parse_line(&line) else { return Ok(self.read_line(&line)) };
        // JSON shows its own end. Plain text does not.
        let is_whole = !reply.outcome.is_malformed()
            && (is_json(&line) || (self.ends_on_purpose && reply.outcome != Outcome::text("")));
        Ok(Some(if is_whole { Incoming::Reply(reply) } else { Incoming::Stray(reply) }))
    }
}
