//! The bot at the other end of viva's own stdin and stdout.

use std::io;
use std::time::Duration;

use tokio_util::sync::CancellationToken;

use super::inlet::Inlet;
use super::{BotPace, Candidate, Event};
use crate::exam::{Ask, Channel, Halt, Manner, Session};
use crate::protocol::{Line, Outlet, Wire};

/// After stdout has closed, how long stdin may be silent before that counts as a break.
const LAST_WORDS: Duration = Duration::from_millis(200);

/// At exit, how long a reader may take nothing before its remaining lines are dropped.
const PATIENCE: Duration = Duration::from_secs(3);

#[derive(Debug)]
pub struct Pipe {
    pace: BotPace,
    inlet: Inlet,
    wire: Wire,
    reader_gone: CancellationToken,
}

impl Pipe {
    pub fn open(pace: BotPace) -> io::Result<Self> {
        let outlet = Outlet::new(crate::os::duplicate(io::stdout())?);
        let pipe = Self {
            pace,
            inlet: Inlet::new(crate::os::duplicate(io::stdin())?),
            wire: Wire::default(),
            reader_gone: outlet.ended(),
        };
        pipe.wire.replace(Some(outlet));
        Ok(pipe)
    }
}

impl Candidate for Pipe {
    fn session(&self) -> Session {
        Session::over(Channel::Pipe)
    }

    fn manner(&self) -> Manner {
        self.pace.manner(false)
    }

    fn ask(&mut self, ask: Ask) {
        self.wire.send(Line::Question(Box::new(ask.into())));
    }

    async fn next_event(&mut self) -> Event {
        let broken = async {
            self.reader_gone.cancelled().await;
            tokio::time::sleep(LAST_WORDS).await;
        };
        tokio::select! {
            biased;
            event = self.inlet.next() => event.unwrap_or(Event::Halt(Halt::InputClosed)),
            () = broken => Event::Halt(Halt::OutputClosed),
        }
    }

    fn wire(&self) -> Wire {
        self.wire.clone()
    }

    fn lingers(&self) -> Option<Duration> {
        Some(self.inlet.lingers())
    }

    async fn close(self) {
        // A bot that is still writing must be able to get on to reading.
        let Self { mut inlet, wire, .. } = self;
        tokio::spawn(async move { while inlet.next().await.is_some() {} });
        if let Some(outlet) = wire.replace(None) {
            outlet.close(PATIENCE).await;
        }
    }
}
