//! One conversation: its workspace and its program, from the first turn to the last.

use std::collections::BTreeSet;
use std::time::Duration;

use tokio::time::{Instant, timeout};
use tokio_util::sync::CancellationToken;

use super::{Agent, CommandLine, Permissions, Process, Trouble, Workspace, command, scrub};
use crate::exam::{Answer, Ask, Outcome};
use crate::support::{is_default, json, listed};

/// How much is kept of a turn that gave no answer.
const UNFINISHED: usize = 64 * 1024;

#[derive(Debug)]
pub enum Kind {
    Command,
    Agent(Permissions),
}

/// What all sittings of a run share.
#[derive(Debug)]
pub struct Setup {
    pub line: CommandLine,
    kind: Kind,
    timeout_s: f64,
    /// Once cancelled, the turns under way are broken off.
    pub stopping: CancellationToken,
}

impl Setup {
    pub fn new(line: CommandLine, kind: Kind, timeout_s: f64) -> Self {
        Self { line, kind, timeout_s, stopping: CancellationToken::new() }
    }
}

#[derive(Debug)]
pub struct Sitting {
    workspace: Workspace,
    is_laid_out: bool,
    /// Held here and not by the turn, so that one that is broken off can still end them in good order.
    command: Option<Process>,
    agent: Option<Agent>,
    warnings: BTreeSet<String>,
}

/// What came of a turn.
#[derive(Debug)]
pub struct Turn {
    pub result: Result<Outcome, Trouble>,
    pub took: Duration,
    /// What had come of a turn that gave no answer. It is kept for whoever looks into that, and never graded.
    pub unfinished: Option<String>,
    pub warnings: BTreeSet<String>,
    /// Kept if the conversation goes on.
    pub sitting: Option<Sitting>,
}

impl Sitting {
    pub fn new(workspace: Workspace) -> Self {
        Self { workspace, is_laid_out: false, command: None, agent: None, warnings: BTreeSet::new() }
    }

    pub async fn take_turn(mut self, setup: &Setup, ask: &Ask) -> Turn {
        let began = Instant::now();
        let answer = self.answer_in_time(setup, ask).await;
        let (took, is_last) = (began.elapsed(), ask.asking.turn as usize + 1 >= ask.case().most_turns());
        self.warnings.extend(self.agent.iter_mut().flat_map(|agent| std::mem::take(&mut agent.warnings)));
        let unfinished = if answer.is_err() { self.unfinished(setup) } else { None };
        // Files are read when nothing can change them any more.
        if is_last || answer.is_err() {
            self.stop().await;
        }
        let result = async { self.with_files(setup, ask, answer?).await.map(Outcome::within_limit) }.await;
        let goes_on = !is_last && result.as_ref().is_ok_and(|outcome| outcome.gradable(false).is_some());
        let warnings = std::mem::take(&mut self.warnings);
        if !goes_on {
            self.end().await;
            return Turn { result, took, unfinished, warnings, sitting: None };
        }
        Turn { result, took, unfinished, warnings, sitting: Some(self) }
    }

    fn unfinished(&mut self, setup: &Setup) -> Option<String> {
        let printed =
            |process: &Process| Answer { text: String::from_utf8_lossy(&process.output).into(), ..Answer::default() };
        let mut answer = self.command.as_ref().map(printed).or_else(|| self.agent.as_mut()?.unfinished())?;
        scrub(&mut answer, &self.workspace.path, &setup.line.keys);
        let mut text = Some(answer).filter(|answer| !is_default(answer)).as_ref().map(json::compact)?;
        text.truncate(text.floor_char_boundary(UNFINISHED));
        Some(text)
    }

    pub async fn end(mut self) {
        self.stop().await;
        off_thread(move || self.workspace.remove()).await;
    }

    async fn stop(&mut self) {
        if let Some(process) = self.command.take() {
            process.stop(Duration::ZERO).await;
        }
        if let Some(agent) = self.agent.take() {
            agent.stop().await;
        }
    }

    async fn answer_in_time(&mut self, setup: &Setup, ask: &Ask) -> Result<Answer, Trouble> {
        if !ask.case().tools.is_empty() {
            return Err(Trouble::OffersTools);
        }
        if !std::mem::replace(&mut self.is_laid_out, true) {
            let (workspace, ask) = (self.workspace.clone(), ask.clone());
            let lacking = off_thread(move || workspace.lay_out(&ask)).await?;
            let warning = || format!("too large to be put into the workspace: {}", listed(lacking.iter().cloned()));
            self.warnings.extend((!lacking.is_empty()).then(warning));
        }
        let limit = ask.case().timeout_s.unwrap_or(setup.timeout_s);
        let answer =
            setup.stopping.run_until_cancelled(timeout(Duration::from_secs_f64(limit), self.answer(setup, ask)));
        let answer = answer.await.ok_or(Trouble::Stopped)?;
        if answer.is_err() && self.agent.as_ref().is_some_and(|agent| !agent.has_session()) {
            let fix = "check that its command speaks the Agent Client Protocol, or raise --timeout";
            self.warnings.insert(format!("time ran out before the agent had opened a session; {fix}"));
        }
        answer.unwrap_or(Err(Trouble::Late(limit)))
    }

    async fn answer(&mut self, setup: &Setup, ask: &Ask) -> Result<Answer, Trouble> {
        let Kind::Agent(permissions) = &setup.kind else {
            self.warnings.extend(command::unnamed_parts(&setup.line, ask));
            let process = command::start(&setup.line, &self.workspace, ask)?;
            return command::answer(self.command.insert(process)).await;
        };
        if let Some(agent) = &mut self.agent {
            return agent.answer(&ask.prompt).await;
        }
        let path = &self.workspace.path;
        let agent = self.agent.insert(Agent::start(&setup.line, permissions.clone(), path, Some(ask))?);
        match agent.open_session(path, Some(ask)).await {
            Ok(()) => agent.answer(&ask.prompt).await,
            Err(trouble @ Trouble::CannotStart { .. }) => Err(trouble),
            Err(trouble) => self.start_without_the_case(setup).await.and(Err(trouble)),
        }
    }

    /// Tells a case whose files upset the agent from an agent that cannot start at all. It asks no question.
    async fn start_without_the_case(&mut self, setup: &Setup) -> Result<(), Trouble> {
        self.stop().await;
        let empty = Workspace::at(self.workspace.outer.join("empty"));
        empty.create()?;
        let agent = self.agent.insert(Agent::start(&setup.line, Permissions::default(), &empty.path, None)?);
        agent.open_session(&empty.path, None).await.map_err(|trouble| Trouble::CannotStart {
            problem: format!("{} opens no session: {trouble}", setup.line.name),
            fix: "check that the command runs by itself, and speaks the Agent Client Protocol",
        })
    }

    async fn with_files(&mut self, setup: &Setup, ask: &Ask, mut answer: Answer) -> Result<Answer, Trouble> {
        let (workspace, ask, keys) = (self.workspace.clone(), ask.clone(), setup.line.keys.clone());
        let finish =
            move || workspace.collect(&ask, &mut answer).map(|()| (scrub(&mut answer, &workspace.path, &keys), answer));
        let (had_secret, answer) = off_thread(finish).await?;
        let warning = "where an answer, a call or a file held a key, it was kept and graded without it";
        self.warnings.extend(had_secret.then(|| warning.to_owned()));
        Ok(answer)
    }
}

/// Work on files would hold up the other cases, and eat into their time.
async fn off_thread<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    tokio::task::spawn_blocking(work).await.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()))
}
