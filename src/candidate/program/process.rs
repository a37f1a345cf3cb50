//! A running program and its three pipes. They move together, so that a full one never holds up another.

use std::collections::VecDeque;
use std::io::ErrorKind;
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::process::{ChildStderr, ChildStdin, ChildStdout, Command};
use tokio::time::{Instant, sleep_until, timeout};

use super::{CommandLine, Trouble};
use crate::support::{Group, HEAD, MIB, ProgramKeys, secret};

/// How long a program has to leave by itself, and again after SIGTERM.
pub const GRACE: Duration = Duration::from_secs(1);

/// All that a program may print in one turn, on both streams.
const PRINTED: usize = 64 * MIB;

/// How many characters from the end of stderr a message shows.
const LAST_WORDS: usize = 500;

const CHUNK: usize = 64 * 1024;

#[derive(Debug)]
pub struct Process {
    group: Group,
    pub keys: ProgramKeys,
    stdin: Option<ChildStdin>,
    stdout: Option<ChildStdout>,
    stderr: Option<ChildStderr>,
    unsent: VecDeque<u8>,
    is_input_complete: bool,
    /// What has come on stdout, and was not taken yet.
    pub output: Vec<u8>,
    stderr_tail: Vec<u8>,
    printed: usize,
    /// When the program ended, and how.
    ended: Option<(Instant, Option<ExitStatus>)>,
}

impl Process {
    pub fn start(mut command: Command, CommandLine { name, keys, .. }: &CommandLine) -> Result<Self, Trouble> {
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut group = Group::start(command, &secret::WITHHELD).map_err(|error| {
            let fix = match error.kind() {
                ErrorKind::ArgumentListTooLong | ErrorKind::InvalidInput => {
                    let fix = "read the prompt from stdin, and the system prompt from {system_file}";
                    return Trouble::Failed(format!("the text does not fit into an argument ({error}); {fix}"));
                }
                ErrorKind::NotFound => "check that the interpreter on its #! line exists, and that the line ends in LF",
                _ => "check that it runs by itself, or lower --concurrency",
            };
            Trouble::CannotStart { problem: format!("cannot start {name}: {error}"), fix }
        })?;
        Ok(Self {
            stdin: group.leader.stdin.take(),
            stdout: group.leader.stdout.take(),
            stderr: group.leader.stderr.take(),
            group,
            keys: keys.clone(),
            unsent: VecDeque::new(),
            is_input_complete: false,
            output: Vec::new(),
            stderr_tail: Vec::new(),
            printed: 0,
            ended: None,
        })
    }

    /// Never waits: the bytes go out as [`advance`](Self::advance) is called.
    pub fn send(&mut self, bytes: &[u8]) {
        if self.stdin.is_some() {
            self.unsent.extend(bytes);
        }
    }

    /// Closes stdin once all is sent.
    pub fn end_input(&mut self) {
        self.is_input_complete = true;
    }

    pub fn begin_turn(&mut self) {
        self.printed = 0;
    }

    pub fn is_silent(&self) -> bool {
        self.stdout.is_none()
    }

    pub fn is_over(&self) -> bool {
        self.ended.is_some() && self.stdout.is_none() && self.stderr.is_none()
    }

    /// Waits for one thing to happen. Nothing is lost if it is dropped.
    pub async fn advance(&mut self) -> Result<(), Trouble> {
        // One thread serves every case, and a program that never pauses must not keep it.
        tokio::task::yield_now().await;
        self.stdin.take_if(|_| self.is_input_complete && self.unsent.is_empty());
        let Self { group, stdin, stdout, stderr, unsent, output, stderr_tail, ended, .. } = self;
        let last_call = ended.map_or_else(Instant::now, |(at, _)| at + GRACE);
        tokio::select! {
            biased;
            Some(written) = async { Some(stdin.as_mut()?.write(unsent.as_slices().0).await) }, if !unsent.is_empty() => {
                match written {
                    Ok(length @ 1..) => drop(unsent.drain(..length)),
                    // A program need not read its input.
                    _ => (*stdin, *unsent) = (None, VecDeque::new()),
                }
            }
            status = group.leader.wait(), if ended.is_none() => {
                *ended = Some((Instant::now(), status.ok()));
                // Its children may hold the pipes open.
                group.kill();
            }
            Some(length) = read(stdout, output) => self.printed += length,
            Some(length) = read(stderr, stderr_tail) => {
                self.printed += length;
                stderr_tail.drain(..stderr_tail.len().saturating_sub(2 * HEAD));
            }
            // One that has left the group may hold them for good.
            () = sleep_until(last_call), if ended.is_some() => (*stdout, *stderr) = (None, None),
        }
        if self.printed > PRINTED { Err(Trouble::Flood { what: "its output", limit: PRINTED }) } else { Ok(()) }
    }

    /// Lets it end by itself, for a while. What it still prints on stdout is dropped.
    pub async fn wait(&mut self, patience: Duration) {
        let drain = async {
            while !self.is_over() && self.advance().await.is_ok() {
                self.output.clear();
            }
        };
        let _ = timeout(patience, drain).await;
    }

    /// Ends the whole group: by closing stdin, after `patience` with SIGTERM, and then with SIGKILL.
    pub async fn stop(mut self, patience: Duration) {
        self.end_input();
        self.begin_turn();
        self.wait(patience).await;
        if self.ended.is_none() {
            self.group.terminate();
            self.wait(GRACE).await;
            self.group.kill();
            let _ = timeout(GRACE, self.group.leader.wait()).await;
        }
    }

    pub fn has_succeeded(&self) -> bool {
        matches!(self.ended, Some((_, Some(status))) if status.success())
    }

    /// How it ended, to follow its name in a sentence.
    pub fn ending(&self) -> String {
        match self.ended {
            Some((_, Some(status))) => format!("ended ({status})"),
            _ => "closed its stdout".to_owned(),
        }
    }

    /// The end of what it wrote on stderr, or else of `other`, to close a sentence with.
    pub fn last_words(&self, other: &[u8]) -> String {
        let bytes = if self.stderr_tail.trim_ascii().is_empty() { other } else { &self.stderr_tail };
        let mut text = String::from_utf8_lossy(&bytes[bytes.len().saturating_sub(2 * HEAD)..]).trim().to_owned();
        // Before the cut, or half a key could be left.
        self.keys.hide(&mut text);
        let start = text.char_indices().rev().nth(LAST_WORDS).map_or(0, |(at, _)| at);
        let signs = ["No such file", "No module named", "Cannot find", "cannot open", "can't open", "could not find"];
        let hint = " (it runs in the case's workspace: name your own files as ./FILE, or from $VIVA_PROJECT_DIR)";
        let hint = if signs.iter().any(|sign| text.contains(sign)) { hint } else { "" };
        if text.is_empty() { text } else { format!(": {}{}{hint}", if start > 0 { "…" } else { "" }, &text[start..]) }
    }
}

/// Adds what has come to `bytes`, and closes the pipe at its end. `None` if it was closed before.
async fn read(pipe: &mut Option<impl AsyncRead + Unpin>, bytes: &mut Vec<u8>) -> Option<usize> {
    bytes.reserve(CHUNK);
    let length = pipe.as_mut()?.read_buf(bytes).await.unwrap_or(0);
    pipe.take_if(|_| length == 0);
    Some(length)
}
