//! Running the real binary, as its users do. Its output is read as plain JSON, so renames break tests.

// Each test binary uses a part of this.
#![allow(dead_code)]

pub mod server;
pub mod terminal;

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, Command, Output, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

pub const VIVA: &str = env!("CARGO_BIN_EXE_viva");

/// Only a hang takes this long. No test measures time.
pub const PATIENCE: Duration = Duration::from_secs(120);

/// A path in the repository.
pub fn repo(path: &str) -> String {
    format!("{}/{path}", env!("CARGO_MANIFEST_DIR"))
}

/// `cargo test` builds the examples beside the binary. `cargo test --test cli` alone does not.
pub fn built_example(name: &str) -> String {
    let path = Path::new(VIVA).with_file_name("examples").join(name);
    assert!(path.exists(), "run `cargo build --examples` first");
    path.display().to_string()
}

/// A number that a long run of a test raises.
pub fn scale(variable: &str, quick: usize) -> usize {
    std::env::var(variable).map_or(quick, |value| value.parse().unwrap())
}

pub fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    let began = Instant::now();
    while !holds() {
        assert!(began.elapsed() < PATIENCE, "still waiting until {what}");
        std::thread::sleep(Duration::from_millis(5));
    }
}

/// An empty folder to work in, with an environment that holds no key.
pub struct Workdir {
    dir: tempfile::TempDir,
    env: Vec<(String, String)>,
}

impl Workdir {
    pub fn new() -> Self {
        Self { dir: tempfile::tempdir().unwrap(), env: Vec::new() }
    }

    /// With a suite `s` whose case N asks `qN` and requires `aN.`
    pub fn with_cases(cases: usize) -> Self {
        let dir = Self::new();
        dir.numbered_suite("s", cases);
        dir
    }

    pub fn numbered_suite(&self, name: &str, cases: usize) {
        self.suite(
            name,
            &(0..cases).map(|n| json!({"q": format!("q{n}"), "must_mention": format!("a{n}.")})).collect::<Vec<_>>(),
        );
    }

    pub fn suite(&self, name: &str, cases: &[Value]) {
        self.write(&format!("{name}/SKILL.md"), format!("You are {name}."));
        self.write_lines(&format!("{name}/tests/fidelity.jsonl"), cases);
    }

    pub fn env(mut self, name: &str, value: &str) -> Self {
        self.env.push((name.to_owned(), value.to_owned()));
        self
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.dir.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
    }

    pub fn write_lines(&self, name: &str, lines: &[Value]) {
        self.write(name, lines.iter().map(|line| format!("{line}\n")).collect::<String>());
    }

    pub fn read(&self, name: &str) -> String {
        String::from_utf8_lossy(&fs::read(self.path(name)).unwrap()).into_owned()
    }

    /// The text of every file under a folder.
    pub fn read_all(&self, name: &str) -> String {
        self.shell(&format!("find {name} -type f -exec cat {{}} +")).stdout
    }

    pub fn program(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        let path = format!("{}:{}", Path::new(VIVA).parent().unwrap().display(), std::env::var("PATH").unwrap());
        command.current_dir(self.dir.path()).env_clear().env("PATH", path).envs(self.env.clone());
        command.envs(["HOME", "TMPDIR"].iter().filter_map(|name| Some((name, std::env::var_os(name)?))));
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    /// `line` is split into words as a shell would split it.
    pub fn command(&self, line: &str) -> Command {
        let mut command = self.program(VIVA);
        command.args(shlex::split(line).unwrap());
        command
    }

    pub fn viva(&self, line: &str) -> Ran {
        self.command(line).output().unwrap().into()
    }

    pub fn shell(&self, script: &str) -> Ran {
        self.program("sh").arg("-c").arg(script).output().unwrap().into()
    }

    /// Runs viva with a file of these bytes as its stdin.
    pub fn fed(&self, line: &str, input: impl AsRef<[u8]>) -> Ran {
        self.write("stdin", input);
        self.command(line).stdin(fs::File::open(self.path("stdin")).unwrap()).output().unwrap().into()
    }

    pub fn spawn(&self, line: &str) -> Live {
        Live::new(self.command(line))
    }

    pub fn report(&self, run: &str) -> Value {
        self.viva(&format!("report {run} --format json")).exits(0).json()
    }

    /// One key of every result of a run.
    pub fn column(&self, run: &str, key: &str) -> Value {
        column(&self.report(run), key)
    }

    /// Grades each answer against its fixture, in the run `run`.
    pub fn graded(&self, cases: &[(Value, &str)]) -> Ran {
        self.suite("s", &cases.iter().map(|(fixture, _)| fixture.clone()).collect::<Vec<_>>());
        self.replayed("run", &cases.iter().map(|(_, answer)| *answer).collect::<Vec<_>>())
    }

    /// Runs the suite `s` with these answers, in order.
    pub fn replayed(&self, run: &str, answers: &[&str]) -> Ran {
        self.write("answers.txt", answers.iter().map(|answer| reply(&json!({"content": answer}))).collect::<String>());
        self.viva(&format!("run s --replay answers.txt --run-dir {run}"))
    }
}

pub fn results(report: &Value) -> Vec<Value> {
    report.as_array().unwrap().iter().flat_map(|suite| suite["results"].as_array().unwrap().clone()).collect()
}

pub fn column(report: &Value, key: &str) -> Value {
    results(report).iter().map(|result| result[key].clone()).collect()
}

pub fn reply(payload: &Value) -> String {
    format!("[BOTMARK_A] {payload}\n")
}

/// The right answer to a question of a numbered suite.
pub fn right_answer(prompt: &Value) -> String {
    format!("a{}.", &prompt.as_str().unwrap()[1..])
}

/// A shell bot for numbered suites. `twist` runs before each reply, with the case's number in `$n`.
pub fn shell_bot(twist: &str) -> String {
    format!(
        r#"while IFS= read -r line; do
  case $line in '[BOTMARK_Q] '*) ;; *) continue ;; esac
  id=${{line#*'"ask_id":"'}}; n=${{line#*'"prompt":"q'}}; n=${{n%%\"*}}; answer="a$n."
  {twist}
  printf '[BOTMARK_A] {{"ask_id":"%s","content":"%s"}}\n' "${{id%%\"*}}" "$answer"
done"#
    )
}

#[derive(Debug)]
pub struct Ran {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self { code: output.status.code(), stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }
}

impl Ran {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "stdout: {:.3000}\nstderr: {:.3000}", self.stdout, self.stderr);
        self
    }

    /// On stdout or stderr.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.all().contains(text), "no {text:?} in:\n{:.6000}", self.all());
        self
    }

    #[track_caller]
    pub fn never_says(self, text: &str) -> Self {
        assert!(!self.all().contains(text), "{text:?} in:\n{:.6000}", self.all());
        self
    }

    pub fn all(&self) -> String {
        format!("{}{}", self.stdout, self.stderr)
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error} in {self:?}"))
    }

    /// A sequential command's one line.
    #[track_caller]
    pub fn step(&self, status: &str) -> Value {
        assert_eq!(self.stdout.lines().count(), 1, "{self:?}");
        let line = self.json();
        assert_eq!(line["status"], status, "{line}");
        assert!(line["next_command"].is_string(), "{line}");
        line
    }

    pub fn tagged(&self, tag: &str) -> Vec<Value> {
        self.stdout.lines().map(split_line).filter(|(own, _)| own == tag).map(|(_, payload)| payload).collect()
    }

    pub fn events(&self, name: &str) -> Vec<Value> {
        self.tagged("[PROGRESS]").into_iter().filter(|event| event["event"] == name).collect()
    }

    /// The command that a suspended run printed on stderr.
    pub fn next_command(&self) -> String {
        self.stderr.split_once("To go on:\n").unwrap().1.lines().next().unwrap().trim().to_owned()
    }
}

/// In pipe mode, stdout carries nothing but tagged JSON.
pub fn split_line(line: &str) -> (String, Value) {
    let (tag, payload) = line.split_once(' ').unwrap();
    assert!(["[BOTMARK_Q]", "[BOTMARK_OWNER]", "[PROGRESS]"].contains(&tag), "{line:.200}");
    (tag.to_owned(), serde_json::from_str(payload).unwrap())
}

/// A running viva, with both ends of its pipe.
pub struct Live {
    child: Child,
    pub stdin: Option<ChildStdin>,
    lines: Receiver<String>,
    seen: String,
    stderr: tempfile::NamedTempFile,
}

impl Live {
    pub fn new(mut command: Command) -> Self {
        let stderr = tempfile::NamedTempFile::new().unwrap();
        let mut child = command.stdin(Stdio::piped()).stderr(stderr.reopen().unwrap()).spawn().unwrap();
        let ((sender, lines), stdout) = (channel(), child.stdout.take());
        std::thread::spawn(move || -> Option<()> {
            let mut reader = BufReader::new(stdout?);
            loop {
                let mut line = Vec::new();
                reader.read_until(b'\n', &mut line).ok()?;
                // A kill can cut the last line short.
                line.pop_if(|last| *last == b'\n')?;
                sender.send(String::from_utf8(line).unwrap()).ok()?;
            }
        });
        Self { stdin: child.stdin.take(), child, lines, seen: String::new(), stderr }
    }

    /// `None` at the end of stdout.
    pub fn line(&mut self) -> Option<String> {
        match self.lines.recv_timeout(PATIENCE) {
            Ok(line) => {
                self.seen += &format!("{line}\n");
                Some(line)
            }
            Err(std::sync::mpsc::RecvTimeoutError::Timeout) => panic!("viva hangs after:\n{:.3000}", self.seen),
            Err(_) => None,
        }
    }

    fn next_where(&mut self, wanted: impl Fn(&str, &Value) -> bool) -> Option<Value> {
        std::iter::from_fn(|| self.line())
            .map(|line| split_line(&line))
            .find(|(tag, payload)| wanted(tag, payload))
            .map(|(_, payload)| payload)
    }

    pub fn next_question(&mut self) -> Option<Value> {
        self.next_where(|tag, _| tag == "[BOTMARK_Q]")
    }

    #[track_caller]
    pub fn question(&mut self) -> Value {
        self.next_question().expect("another question")
    }

    #[track_caller]
    pub fn event(&mut self, name: &str) -> Value {
        self.next_where(|_, payload| payload["event"] == name).expect("the event")
    }

    /// A viva that has gone shows in what it printed, and in its exit.
    pub fn send(&mut self, bytes: impl AsRef<[u8]>) {
        let _ = self.stdin.as_mut().unwrap().write_all(bytes.as_ref());
    }

    pub fn answer(&mut self, question: &Value, content: &str) {
        self.send(reply(&json!({"ask_id": question["ask_id"], "content": content})));
    }

    /// Answers the next questions of a numbered suite rightly.
    pub fn answer_rightly(&mut self, questions: usize) {
        for _ in 0..questions {
            let question = self.question();
            self.answer(&question, &right_answer(&question["prompt"]));
        }
    }

    pub fn pid(&self) -> Pid {
        Pid::from_child(&self.child)
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(self.pid(), signal).unwrap();
    }

    pub fn stderr(&self) -> String {
        String::from_utf8_lossy(&fs::read(self.stderr.path()).unwrap()).into_owned()
    }

    /// Waits for the end, with stdin left as it is.
    pub fn finish(mut self) -> Ran {
        while self.line().is_some() {}
        wait_until("viva exits", || self.child.try_wait().unwrap().is_some());
        Ran { code: self.child.wait().unwrap().code(), stdout: std::mem::take(&mut self.seen), stderr: self.stderr() }
    }

    pub fn hang_up(mut self) -> Ran {
        self.stdin = None;
        self.finish()
    }
}

impl Drop for Live {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
