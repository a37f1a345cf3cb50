//! The bot at the other end of viva's own stdin and stdout.

use std::fs::File;
use std::io;
use std::time::Duration;

use futures_util::future::LocalBoxFuture;
use tokio_util::sync::CancellationToken;

use super::{BotPace, Inlet};
use crate::exam::{Ask, Candidate, Channel, Event, Halt, Handling, Record, Session};
use crate::protocol::{Line, Outlet, Wire};
use crate::support::os;

/// After stdout has closed, how long stdin may be silent before that counts as a break.
const LAST_WORDS: Duration = Duration::from_millis(200);

#[derive(Debug)]
pub struct Pipe {
    pace: BotPace,
    wire: Wire,
    reader_gone: CancellationToken,
    /// Not read until the run is on disk.
    stdin: Option<File>,
    inlet: Option<Inlet>,
}

impl Pipe {
    pub fn open(pace: BotPace, wire: Wire) -> io::Result<Self> {
        let outlet = Outlet::new(os::duplicate(io::stdout())?);
        let (stdin, reader_gone) = (Some(os::duplicate(io::stdin())?), outlet.ended());
        wire.replace(Some(outlet));
        Ok(Self { pace, wire, reader_gone, stdin, inlet: None })
    }
}

impl Candidate for Pipe {
    fn opening(&mut self) -> Vec<Record> {
        vec![Record::Opened(Session::over(Channel::Pipe))]
    }

    fn handling(&self) -> Handling {
        self.pace.handling(false)
    }

    fn start(&mut self) {
        self.inlet = self.stdin.take().map(Inlet::new);
    }

    fn ask(&mut self, ask: Ask) {
        self.wire.send(Line::Question(Box::new(ask.into())));
    }

    fn next_event(&mut self) -> LocalBoxFuture<'_, Event> {
        Box::pin(async {
            let broken = async {
                self.reader_gone.cancelled().await;
                tokio::time::sleep(LAST_WORDS).await;
            };
            tokio::select! {
                biased;
                event = async { self.inlet.as_mut()?.next().await } => event.unwrap_or(Event::Halt(Halt::InputClosed)),
                () = broken => Event::Halt(Halt::OutputClosed),
            }
        })
    }

    fn lingers(&self) -> Option<Duration> {
        self.inlet.as_ref().map(Inlet::lingers)
    }

    fn close(self: Box<Self>) -> LocalBoxFuture<'static, ()> {
        let Self { inlet, wire, .. } = *self;
        // A bot that is still writing must be able to get on to reading.
        inlet.map(|mut inlet| tokio::spawn(async move { while inlet.next().await.is_some() {} }));
        Box::pin(async { drop(tokio::task::spawn_blocking(move || wire.close()).await) })
    }
}
