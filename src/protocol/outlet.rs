//! Writing lines without ever waiting for their reader.

use std::fs::File;
use std::io::Write;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use crossbeam_channel::{Receiver, RecvTimeoutError, Sender};
use tokio_util::sync::CancellationToken;

use super::Line;

/// Bytes are written in pieces of this size, so that a slow reader shows as progress.
const PIECE: usize = 64 * 1024;

/// How often an idle outlet checks that its reader is still there.
const IDLE_CHECK: Duration = Duration::from_millis(250);

/// A queue of lines in front of a thread that alone writes to a stream, so lines never interleave.
///
/// The queue has no bound, but its lines are small: questions share their system prompt.
#[derive(Debug)]
pub struct Outlet {
    lines: Sender<Line>,
    written: Arc<AtomicU64>,
    ended: CancellationToken,
}

impl Outlet {
    pub fn new(stream: File) -> Self {
        let (lines, queue) = crossbeam_channel::unbounded();
        let outlet = Self { lines, written: Arc::default(), ended: CancellationToken::new() };
        let (written, ended) = (Arc::clone(&outlet.written), outlet.ended.clone().drop_guard());
        std::thread::spawn(move || {
            write_lines(stream, &queue, &written);
            drop(ended);
        });
        outlet
    }

    pub fn send(&self, line: Line) {
        // A reader that has gone shows in `ended`.
        let _ = self.lines.send(line);
    }

    /// Cancelled when the reader has gone.
    pub fn ended(&self) -> CancellationToken {
        self.ended.clone()
    }

    /// Waits until all is written, or the reader has taken nothing for `patience`.
    pub async fn close(self, patience: Duration) {
        let Self { lines, written, ended } = self;
        drop(lines);
        loop {
            let before = written.load(Ordering::Relaxed);
            let finished = tokio::time::timeout(patience, ended.cancelled()).await.is_ok();
            if finished || written.load(Ordering::Relaxed) == before {
                return;
            }
        }
    }
}

fn write_lines(mut stream: File, queue: &Receiver<Line>, written: &AtomicU64) {
    let mut bytes = Vec::new();
    loop {
        match queue.recv_timeout(IDLE_CHECK) {
            Ok(line) => line.write_to(&mut bytes),
            Err(RecvTimeoutError::Timeout) if !crate::os::reader_has_gone(&stream) => continue,
            Err(_) => return,
        }
        while bytes.len() < PIECE
            && let Ok(line) = queue.try_recv()
        {
            line.write_to(&mut bytes);
        }
        for piece in bytes.chunks(PIECE) {
            if crate::os::write_all(&mut stream, piece).and_then(|()| stream.flush()).is_err() {
                return;
            }
            written.fetch_add(1, Ordering::Relaxed);
        }
        bytes.clear();
    }
}

/// The way to whichever bot is listening now, if any is. Clones share it.
#[derive(Debug, Clone, Default)]
pub struct Wire(Arc<Mutex<Option<Outlet>>>);

impl Wire {
    /// Connects a new listener, or none, and returns the old one's outlet.
    pub fn replace(&self, outlet: Option<Outlet>) -> Option<Outlet> {
        std::mem::replace(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner), outlet)
    }

    pub fn send(&self, line: Line) {
        if let Some(outlet) = &*self.0.lock().unwrap_or_else(PoisonError::into_inner) {
            outlet.send(line);
        }
    }

    /// Whether lines are waiting for a reader that is behind.
    pub fn is_backed_up(&self) -> bool {
        let outlet = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        outlet.as_ref().is_some_and(|outlet| !outlet.lines.is_empty())
    }
}
