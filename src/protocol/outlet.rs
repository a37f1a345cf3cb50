//! Writing lines without ever waiting for their reader.

use std::fs::File;
use std::io::Write;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use crossbeam_channel::{Receiver, RecvTimeoutError, Sender};
use tokio_util::sync::CancellationToken;

use super::Line;
use crate::support::os;

/// Bytes are written in pieces of this size, so that a slow reader shows as progress.
const PIECE: usize = 64 * 1024;

/// At exit, how long a reader may take nothing before its remaining lines are dropped.
const PATIENCE: Duration = Duration::from_secs(3);
/// How often an idle outlet checks that its reader is still there.
const IDLE_CHECK: Duration = Duration::from_millis(250);

/// A queue of lines in front of a thread that alone writes to a stream, so lines never interleave.
///
/// The queue has no bound, but its lines are small: questions share their system prompt.
#[derive(Debug)]
pub struct Outlet {
    lines: Sender<Line>,
    /// Hears of each piece that is written, and is cut off when the thread ends.
    written: Receiver<()>,
    ended: CancellationToken,
}

impl Outlet {
    pub fn new(stream: File) -> Self {
        let (lines, queue) = crossbeam_channel::unbounded();
        let (wrote, written) = crossbeam_channel::bounded(1);
        let outlet = Self { lines, written, ended: CancellationToken::new() };
        let ended = outlet.ended.clone().drop_guard();
        std::thread::spawn(move || {
            write_lines(stream, &queue, &wrote);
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

    /// Blocks until all is written, or the reader has taken nothing for a while.
    pub fn close(self) {
        drop(self.lines);
        while self.written.recv_timeout(PATIENCE).is_ok() {}
    }
}

fn write_lines(mut stream: File, queue: &Receiver<Line>, wrote: &Sender<()>) {
    let mut bytes = Vec::new();
    loop {
        match queue.recv_timeout(IDLE_CHECK) {
            Ok(line) => line.write_to(&mut bytes),
            Err(RecvTimeoutError::Timeout) if !os::reader_has_gone(&stream) => continue,
            Err(_) => return,
        }
        while bytes.len() < PIECE
            && let Ok(line) = queue.try_recv()
        {
            line.write_to(&mut bytes);
        }
        for piece in bytes.chunks(PIECE) {
            if os::write_all(&mut stream, piece).and_then(|()| stream.flush()).is_err() {
                return;
            }
            let _ = wrote.try_send(());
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

    /// Delivers what is left, as [`Outlet::close`] does.
    pub fn close(&self) {
        self.replace(None).into_iter().for_each(Outlet::close);
    }

    /// Whether lines are waiting for a reader that is behind.
    pub fn is_backed_up(&self) -> bool {
        let outlet = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        outlet.as_ref().is_some_and(|outlet| !outlet.lines.is_empty())
    }
}
