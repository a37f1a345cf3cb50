//! Replies from a stream, read on a thread of their own.

use std::fs::File;
use std::time::Duration;

use tokio::sync::mpsc;
use tokio_util::bytes::BytesMut;
use tokio_util::codec::Decoder;

use crate::exam::{Event, Record};
use crate::protocol::{Incoming, ReplyCodec};
use crate::support::{limits, os};

/// Replies read ahead of the exam. Beyond them the bot waits, so memory stays bounded.
const READ_AHEAD: usize = 8;

const OVERFLOW: &str = "lines without a tag followed a reply in plain text, and were skipped as logs; if they were the rest \
                        of the answer, only its first line was graded, so send it as a JSON string";

#[derive(Debug)]
pub struct Inlet {
    replies: mpsc::Receiver<Incoming>,
    saw_anonymous: bool,
}

impl Inlet {
    pub fn new(stream: File) -> Self {
        let (sender, replies) = mpsc::channel(READ_AHEAD);
        std::thread::spawn(move || read_replies(stream, &sender));
        Self { replies, saw_anonymous: false }
    }

    /// `None` at the end of the stream.
    pub async fn next(&mut self) -> Option<Event> {
        Some(match self.replies.recv().await? {
            Incoming::Stray(reply) => Event::Stray(reply),
            Incoming::Overflow => Event::Record(Record::Warned(OVERFLOW.to_owned())),
            Incoming::Reply(reply) => {
                self.saw_anonymous |= !reply.has_id();
                Event::Reply(reply)
            }
        })
    }

    /// One reply too many is the only sign that pairing by order slipped, so it is worth a longer wait.
    pub fn lingers(&self) -> Duration {
        Duration::from_millis(if self.saw_anonymous { 200 } else { 20 })
    }
}

/// A stream that cannot be read has ended.
fn read_replies(mut stream: File, replies: &mpsc::Sender<Incoming>) -> Option<()> {
    let (mut codec, mut buffer, mut chunk) = (ReplyCodec::with_limit(limits::LINE), BytesMut::new(), vec![0; 1 << 16]);
    codec.ends_on_purpose = stream.metadata().is_ok_and(|metadata| metadata.is_file());
    while let Ok(length @ 1..) = os::read(&mut stream, &mut chunk) {
        buffer.extend_from_slice(&chunk[..length]);
        while let Some(incoming) = codec.decode(&mut buffer).ok()? {
            replies.blocking_send(incoming).ok()?;
        }
        (!replies.is_closed()).then_some(())?;
    }
    replies.blocking_send(codec.decode_eof(&mut buffer).ok()??).ok()
}
