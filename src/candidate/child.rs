//! A bot that viva starts itself, and starts again when it dies or hangs.

use std::io;
use std::time::Duration;

use futures_util::future::LocalBoxFuture;
use tokio::time::timeout;

use super::{BotPace, Inlet};
use crate::exam::{Ask, Candidate, Channel, Event, Handling, Outcome, Record, Reply, Session};
use crate::protocol::{Line, Outlet, Wire};
use crate::support::{Group, ProgramKeys, secret};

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
    keys: ProgramKeys,
}

impl Child {
    pub fn new(command: String, pace: BotPace, wire: Wire) -> Self {
        Self { command, pace, wire, process: None }
    }
}

impl Process {
    fn spawn(command: &str, wire: &Wire) -> io::Result<Self> {
        let (group, stdin, stdout) = Group::spawn(command, &secret::WITHHELD)?;
        wire.replace(Some(Outlet::new(stdin)));
        Ok(Self { group, inlet: Inlet::new(stdout), keys: ProgramKeys::of(command) })
    }

    fn without_keys(&self, reply: Reply) -> Reply {
        let spoiled = || Outcome::BotError { message: "its reply holds a key outside any text".to_owned() };
        Reply {
            outcome: self.keys.hidden_within(reply.outcome).unwrap_or_else(spoiled),
            received: reply.received.map(|text| self.keys.hidden_in(text)),
            ..reply
        }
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
        match event {
            Some(Event::Reply(reply)) => return Event::Reply(self.without_keys(reply)),
            Some(Event::Stray(reply)) => return Event::Stray(self.without_keys(reply)),
            Some(event) => return event,
            None => {}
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
    fn opening(&mut self) -> Vec<Record> {
        vec![Record::Opened(Session::over(Channel::Bot).identified_by(self.command.trim()))]
    }

    fn handling(&self) -> Handling {
        self.pace.handling(true)
    }

    fn start(&mut self) {
        self.process.get_or_insert_with(|| Process::spawn(&self.command, &self.wire));
    }

    fn ask(&mut self, ask: Ask) {
        self.start();
        self.wire.send(Line::Question(Box::new(ask.into())));
    }

    fn next_event(&mut self) -> LocalBoxFuture<'_, Event> {
        match &mut self.process {
            Some(Ok(process)) => Box::pin(process.next_event()),
            Some(Err(error)) => Box::pin(async move {
                Event::Exited { message: format!("the bot could not be started: {error}"), is_clean: false }
            }),
            None => Box::pin(std::future::pending()),
        }
    }

    fn lingers(&self) -> Option<Duration> {
        Some(self.process.as_ref()?.as_ref().ok()?.inlet.lingers())
    }

    fn restart(&mut self) {
        self.wire.replace(None);
        self.process = None;
    }

    fn close(self: Box<Self>) -> LocalBoxFuture<'static, ()> {
        Box::pin(async {
            let Some(Ok(Process { mut group, inlet: _still_read, .. })) = self.process else { return };
            // Its stdin closes once the last lines are written.
            self.wire.replace(None);
            if timeout(GRACE, group.leader.wait()).await.is_err() {
                group.terminate();
                let _ = timeout(GRACE, group.leader.wait()).await;
            }
            group.kill();
            let _ = timeout(GRACE, group.leader.wait()).await;
        })
    }
}
