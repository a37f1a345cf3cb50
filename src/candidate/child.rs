//! A bot that viva starts itself, and starts again when it dies or hangs.

use std::io;
use std::time::Duration;

use tokio::time::timeout;

use super::inlet::Inlet;
use super::{BotPace, Candidate, Event};
use crate::exam::{Ask, Channel, Manner, Session};
use crate::os::Group;
use crate::protocol::{Line, Outlet, Wire};

/// How long a bot has to leave by itself, and again after SIGTERM.
const GRACE: Duration = Duration::from_secs(1);

#[derive(Debug)]
pub struct Child {
    command: String,
    pace: BotPace,
    wire: Wire,
    /// `None` between a restart and the next question, so that no process starts for nothing.
    process: Option<io::Result<Process>>,
}

#[derive(Debug)]
struct Process {
    group: Group,
    inlet: Inlet,
}

impl Child {
    pub fn start(command: String, pace: BotPace) -> Self {
        let wire = Wire::default();
        Self { process: Some(Process::spawn(&command, &wire)), command, pace, wire }
    }
}

impl Process {
    fn spawn(command: &str, wire: &Wire) -> io::Result<Self> {
        let (group, stdin, stdout) = Group::spawn(command, &crate::secret::WITHHELD)?;
        wire.replace(Some(Outlet::new(stdin)));
        Ok(Self { group, inlet: Inlet::new(stdout) })
    }

    async fn next_event(&mut self) -> Event {
        let event = tokio::select! {
            biased;
            event = self.inlet.next() => event,
            _ = self.group.leader.wait() => {
                // Its children may hold the pipe open. What it wrote before it went still counts.
                self.group.kill();
                timeout(GRACE, self.inlet.next()).await.ok().flatten()
            }
        };
        if let Some(event) = event {
            return event;
        }
        let status = timeout(GRACE, self.group.leader.wait()).await.ok().and_then(Result::ok);
        let ending = status.map_or_else(|| "closed its stdout".to_owned(), |status| format!("ended ({status})"));
        Event::Exited {
            message: format!("the bot {ending} without a reply"),
            is_clean: status.is_some_and(|status| status.success()),
        }
    }
}

impl Candidate for Child {
    fn session(&self) -> Session {
        Session::over(Channel::Bot).identified_by(self.command.trim())
    }

    fn manner(&self) -> Manner {
        self.pace.manner(true)
    }

    fn ask(&mut self, ask: Ask) {
        self.process.get_or_insert_with(|| Process::spawn(&self.command, &self.wire));
        self.wire.send(Line::Question(Box::new(ask.into())));
    }

    async fn next_event(&mut self) -> Event {
        match &mut self.process {
            Some(Ok(process)) => process.next_event().await,
            Some(Err(error)) => {
                Event::Exited { message: format!("the bot could not be started: {error}"), is_clean: false }
            }
            None => std::future::pending().await,
        }
    }

    fn wire(&self) -> Wire {
        self.wire.clone()
    }

    fn lingers(&self) -> Option<Duration> {
        Some(self.process.as_ref()?.as_ref().ok()?.inlet.lingers())
    }

    fn restart(&mut self) {
        self.wire.replace(None);
        self.process = None;
    }

    async fn close(self) {
        let Some(Ok(Process { mut group, inlet: _still_read, .. })) = self.process else { return };
        // Its stdin closes once the last lines are written.
        self.wire.replace(None);
        if timeout(GRACE, group.leader.wait()).await.is_err() {
            group.terminate();
            let _ = timeout(GRACE, group.leader.wait()).await;
        }
        group.kill();
        let _ = timeout(GRACE, group.leader.wait()).await;
    }
}
