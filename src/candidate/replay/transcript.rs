//! Reading a transcript in any of its four forms.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use crate::compat::teaching::failed_tasks;
use crate::exam::{
    Answer, Asking, CallStep, CaseHint, Channel, Ending, Finish, LeadIn, NEVER_POOLED, Outcome, Seat, SkillMode,
    Substep, ToolCall, describe_model,
};
use crate::protocol::{ANSWER_TAG, parse_line, parse_misplaced};
use crate::store::RunFolder;
use crate::support::{Error, Flaw, InputError, Spool, Spooled, digest, input, json, limits, numbered_lines};

#[derive(Debug, Default)]
pub struct Transcript {
    pub(super) path: PathBuf,
    /// The model that gave the answers, where the transcript says so.
    pub(super) model: Option<String>,
    /// How the skill was given, where the transcript says so. A command's use of it was never seen.
    pub(super) skill_modes: Vec<SkillMode>,
    /// It holds each entry, as a [`Recorded`].
    pub(super) spool: Spool,
    pub(super) named: Vec<Spooled>,
    /// Replies that say nothing of their question, in order.
    pub(super) anonymous: Vec<Spooled>,
    /// The lines that have a reply's tag in their middle.
    pub(super) misplaced: Vec<usize>,
    /// What it says of its answers, and a run of them must say too.
    pub(super) warnings: Vec<String>,
    /// The suites whose files changed while they were asked.
    pub(super) unstable: Vec<String>,
    /// A hash of what it holds.
    pub(super) sha256: String,
}

/// One answer, with all that is known of its question.
#[derive(Debug, Serialize, Deserialize)]
pub struct Recorded {
    pub line: Option<usize>,
    pub hint: CaseHint,
    /// An id that viva made.
    pub ask_id: Option<String>,
    pub sample: Option<u32>,
    pub turn: u32,
    /// What was asked in that turn.
    pub asked: Option<String>,
    /// Why a pressed conversation ended with it.
    pub ended: Option<Ending>,
    pub outcome: Outcome,
    /// It was a line on a pipe, where the first of two replies stands.
    pub from_pipe: bool,
}

/// A line of answers, or an entry of a report.
#[derive(Debug, Deserialize)]
#[serde(expecting = "a JSON object")]
struct Written {
    #[serde(default)]
    press: serde_json::Value,
    #[serde(alias = "suite")]
    master: Option<String>,
    #[serde(default, deserialize_with = "crate::support::json::whole_number")]
    index: Option<usize>,
    case_id: Option<String>,
    #[serde(default, deserialize_with = "crate::support::json::whole_number")]
    sample: Option<u32>,
    #[serde(alias = "q")]
    question: Option<String>,
    /// Null is an empty answer.
    #[serde(alias = "content", alias = "answer", default, deserialize_with = "json::present")]
    response: Option<Option<String>>,
    #[serde(default, deserialize_with = "unless_a_log")]
    tool_calls: Option<Vec<ToolCall>>,
    #[serde(default)]
    subagent_failures: serde_json::Value,
    #[serde(default)]
    inputs_stable: serde_json::Value,
    /// Only viva's own reports have it, and they tell all that came before a question.
    case_sha256: Option<IgnoredAny>,
    /// Other tools use these four names for other things.
    #[serde(default)]
    system: serde_json::Value,
    #[serde(default)]
    history: serde_json::Value,
    #[serde(default)]
    steps: serde_json::Value,
    #[serde(default)]
    files_written: serde_json::Value,
    reasoning: Option<serde_json::Value>,
    finish_reason: Option<String>,
    status: Option<String>,
    error: Option<String>,
    turns: Option<Vec<Written>>,
    /// Present in a report's suite.
    results: Option<Vec<Written>>,
    /// Present in an object around a report.
    suites: Option<Vec<Written>>,
    #[serde(default)]
    run: serde_json::Value,
    model: Option<String>,
    provider: Option<String>,
    #[serde(default, deserialize_with = "crate::support::json::whole_number")]
    max_output_tokens: Option<u32>,
    /// Those of all the suites of its report, where they differ.
    #[serde(skip)]
    budgets: Option<String>,
}

/// The original script keeps a log of the calls on the way under this name. They are no part of the answer.
fn unless_a_log<'de, D: serde::Deserializer<'de>>(from: D) -> Result<Option<Vec<ToolCall>>, D::Error> {
    let Some(mut calls) = Option::<Vec<serde_json::Value>>::deserialize(from)? else { return Ok(None) };
    calls.retain(|call| call.get("ok").is_none() || call.get("params").is_some());
    ToolCall::list_as_written(calls).map(Some)
}

const FORMS: &str = r#"give lines such as {"master": "…", "question": "…", "response": "…"}, [BOTMARK_A] lines, a JSON report, or a run folder"#;

impl Transcript {
    /// Reads a file, or a run folder.
    pub fn open(path: &Path) -> Result<Self, Error> {
        let blank = Self { path: path.to_owned(), spool: Spool::on_disk(None), ..Self::default() };
        if path.is_dir() { blank.with_run() } else { Ok(blank.with_file()?) }
    }

    fn with_file(mut self) -> Result<Self, InputError> {
        let path = &self.path.clone();
        let (mut pieces, mut form) = (input::Pieces::open(path, limits::TRANSCRIPT)?, None);
        while let Some((lines_before, mut bytes)) = pieces.next()? {
            // Only whole lines of UTF-8 can be read apart.
            if form.is_none() && !has_lines(&bytes) {
                pieces.add_rest(&mut bytes)?;
            }
            let in_file = |flaw: Flaw| Flaw { line: flaw.line.map(|line| line + lines_before), ..flaw }.in_file(path);
            form = Some(self.add_piece(bytes, lines_before, form).map_err(in_file)?);
        }
        if self.named.is_empty() && self.anonymous.is_empty() {
            return Err(Flaw::new("holds no answers", FORMS).in_file(path));
        }
        Ok(Self { sha256: pieces.sha256(), ..self })
    }

    /// The answers of another run.
    fn with_run(mut self) -> Result<Self, Error> {
        let folder = RunFolder::open(&self.path)?;
        let ((history, seats, ledger), mut credits) = (folder.history_by_seat()?, digest::OfList::default());
        for position in 0..ledger.total() {
            let (case, seat) = (ledger.case(position), seats.get(&ledger, position)?);
            seat.credits().iter().for_each(|credit| credits.push(credit));
            let hint = CaseHint {
                case_id: Some(case.id.clone()),
                question: Some(case.question().to_owned()),
                lead_in: Some(case.lead_in.as_deref().cloned().unwrap_or_default()),
                ..CaseHint::default()
            };
            let entries = seat.whole_turns().zip(case.questions(&seat.pressed)).map(|(settled, asked)| Recorded {
                ended: seat.ending().filter(|_| settled.asking.turn as usize + 1 == seat.turns.len()),
                sample: Some(settled.asking.seat.sample),
                turn: settled.asking.turn,
                asked: Some(asked.clone()),
                ..Recorded::new(None, hint.clone(), settled.outcome)
            });
            self.named.extend(entries.map(|entry| self.spool.put(&entry)));
        }
        let instrument = &folder.plan().instrument;
        let model = instrument.model().map(|_| instrument.to_string()).or_else(|| ledger.replayed().map(str::to_owned));
        let skill_modes = vec![seen_mode(ledger.paper().skill_mode, &history.channels)];
        Ok(Self { model, skill_modes, sha256: credits.finish(), ..self })
    }

    /// Adds lines of the file, in the `form` that those before them had.
    fn add_piece(&mut self, bytes: Vec<u8>, lines_before: usize, form: Option<Form>) -> Result<Form, Flaw> {
        // On the pipe, bytes that are not UTF-8 cost one reply. They cost no more here.
        let has_tag = memchr::memmem::find(&bytes, ANSWER_TAG.as_bytes()).is_some();
        let is_tagged = form == Some(Form::Tagged);
        if (has_tag && self.add_tagged(&bytes, lines_before, is_tagged)) || is_tagged {
            return Ok(Form::Tagged);
        }
        let text = input::decode(bytes)?.text;
        if !has_tag && text.contains(ANSWER_TAG) && self.add_tagged(text.as_bytes(), lines_before, false) {
            return Ok(Form::Tagged);
        }
        let text = input::with_lf(text);
        let text = json::as_pasted(&text);
        let first_line = numbered_lines(&text).next().map_or("", |(_, line)| line);
        let is_unfinished = |line| serde_json::from_str::<IgnoredAny>(line).is_err_and(|error| error.is_eof());
        let is_one_object = first_line == "{"
            || (first_line.starts_with('{')
                && is_unfinished(first_line)
                && serde_json::from_str::<IgnoredAny>(&text).is_ok());
        if form.is_none() && (first_line.starts_with('[') || is_one_object) {
            let list = || json::parse_stored::<Vec<Written>>(text.as_bytes());
            let items = if is_one_object { json::parse_stored(text.as_bytes()).map(|one| vec![one]) } else { list() };
            return self.add_all(items.map_err(|error| Flaw::json(&error, FORMS))?, None).map(|()| Form::Json);
        }
        for (line, json) in numbered_lines(&text) {
            let written = serde_json::from_str(json).map_err(|error| Flaw::json(&error, FORMS));
            let added = written.and_then(|written| self.add_all(vec![written], Some(lines_before + line)));
            added.map_err(|flaw| flaw.on_line(line))?;
        }
        Ok(Form::Json)
    }

    /// Adds the `[BOTMARK_A]` lines, and says whether there were any.
    fn add_tagged(&mut self, bytes: &[u8], lines_before: usize, mut found: bool) -> bool {
        let separator = if bytes.contains(&b'\n') { b'\n' } else { b'\r' };
        let mut misplaced = Vec::new();
        for (line, bytes) in (lines_before + 1..).zip(bytes.split(|&byte| byte == separator)) {
            let Some(reply) = parse_line(bytes) else {
                misplaced.extend(parse_misplaced(bytes).map(|_| line));
                continue;
            };
            found = true;
            let entries = if reply.has_id() { &mut self.named } else { &mut self.anonymous };
            // Another tool's `ask_id` means nothing here, and its `case_id` still does.
            let ask_id = reply.ask_id.filter(|id| Asking::parse_id(id).is_some() || reply.case_id.is_none());
            let hint = CaseHint { case_id: reply.case_id, ..CaseHint::default() };
            let entry = Recorded { ask_id, from_pipe: true, ..Recorded::new(Some(line), hint, reply.outcome) };
            entries.push(self.spool.put(&entry));
        }
        self.misplaced.extend(misplaced.into_iter().filter(|_| found));
        found
    }

    fn add_all(&mut self, items: Vec<Written>, line: Option<usize>) -> Result<(), Flaw> {
        for model in items.iter().filter_map(Written::model) {
            if *self.model.get_or_insert_with(|| model.clone()) != model {
                return Err(Flaw::new(
                    format!("holds answers of several models; {NEVER_POOLED}"),
                    "replay each model's suites into a run of their own",
                ));
            }
        }
        for mut item in items {
            if let Ok(channels) = Vec::<Channel>::deserialize(&item.run["channels"]) {
                self.skill_modes
                    .push(seen_mode(SkillMode::deserialize(&item.run["skill_mode"]).unwrap_or_default(), &channels));
            }
            match (item.suites.take(), item.results.take()) {
                (Some(mut suites), _) => {
                    self.join_budgets(&mut suites);
                    self.add_all(suites, line)?;
                }
                (None, Some(results)) => {
                    self.unstable.extend(item.master.clone().filter(|_| item.inputs_stable == false));
                    results
                        .into_iter()
                        .try_for_each(|entry| self.add(Written { master: item.master.clone(), ..entry }, line))?;
                }
                (None, None) => self.add(item, line)?,
            }
        }
        Ok(())
    }

    /// A committed report may join runs of one model that had different output budgets.
    fn join_budgets(&mut self, suites: &mut [Written]) {
        let budgets = BTreeSet::from_iter(suites.iter().filter_map(|suite| suite.max_output_tokens));
        if budgets.len() < 2 {
            return;
        }
        let budgets = Vec::from_iter(budgets.iter().map(u32::to_string)).join(" or ");
        self.warnings.push(format!("the transcript's suites had different output budgets: {budgets} tokens"));
        suites.iter_mut().for_each(|suite| suite.budgets = Some(budgets.clone()));
    }

    fn add(&mut self, mut entry: Written, line: Option<usize>) -> Result<(), Flaw> {
        let hint = CaseHint {
            suite: entry.master.take(),
            index: entry.index,
            case_id: entry.case_id.take(),
            question: entry.question.take(),
            lead_in: entry.case_sha256.map(|_| LeadIn {
                system: String::deserialize(entry.system.take()).unwrap_or_default(),
                history: Vec::deserialize(entry.history.take()).unwrap_or_default(),
            }),
        };
        if hint.case_id.is_none() && hint.question.is_none() && hint.index.is_none() {
            return Err(Flaw::new("an entry has no `question`, `case_id` or `index`", FORMS));
        }
        if entry.subagent_failures.as_u64().is_some_and(|failures| failures > 0) {
            self.warnings.push(format!("the transcript says that a subagent failed in {hint}"));
        }
        let (sample, mut turns) = (entry.sample, entry.turns.take().unwrap_or_default());
        let ended = Option::<Ending>::deserialize(&entry.press["ended"]).unwrap_or_default();
        // A conversation's status belongs to its last turn, unless it was only left unfinished.
        match turns.last_mut() {
            Some(last) => {
                last.status = entry.status.filter(|status| status != "unanswered").or(last.status.take());
                last.error = entry.error.or(last.error.take());
                last.finish_reason = last.finish_reason.take().or(entry.finish_reason);
                let is_another = entry.response.flatten().is_some_and(|own| last.response != Some(Some(own)));
                if is_another && entry.case_sha256.is_none() {
                    return Err(Flaw::new(
                        "an entry has a `response` that is not its last turn's",
                        "put every answer into `turns`",
                    ));
                }
            }
            None => turns.push(entry),
        }
        let last = turns.len() as u32 - 1;
        for (turn, mut written) in (0..).zip(turns) {
            let (asked, ended) = (written.question.take(), ended.filter(|_| turn == last));
            let recorded =
                |outcome| Recorded { sample, turn, asked, ended, ..Recorded::new(line, hint.clone(), outcome) };
            self.named.extend(written.outcome()?.map(|outcome| self.spool.put(&recorded(outcome))));
        }
        Ok(())
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Form {
    Tagged,
    Json,
}

/// Whether the start of a file shows it to be one of replies, or of objects, a line each.
fn has_lines(start: &[u8]) -> bool {
    let mut lines = start.split(|&byte| byte == b'\n');
    let first = str::from_utf8(start).ok().and_then(|text| numbered_lines(text).next());
    first.is_some_and(|(_, line)| line.starts_with('{') && serde_json::from_str::<IgnoredAny>(line).is_ok())
        || lines.any(|line| parse_line(line).is_some())
}

fn seen_mode(given: SkillMode, channels: &[Channel]) -> SkillMode {
    if channels.contains(&Channel::Command) { SkillMode::Inline } else { given }
}

impl Written {
    /// The model that a report's suite names.
    fn model(&self) -> Option<String> {
        let name = self.model.as_ref().filter(|_| self.results.is_some())?;
        // Only the run's own description has the options of its requests.
        let described = self.run["instrument"].as_str().filter(|described| described.starts_with(&format!("{name} (")));
        let Some((provider, budget)) = self.provider.as_ref().zip(self.max_output_tokens) else {
            return Some(described.unwrap_or(name).to_owned());
        };
        let plain = describe_model(name, provider, budget);
        let whole = described.unwrap_or(&plain);
        Some(match &self.budgets {
            Some(budgets) => whole.replacen(&plain, &describe_model(name, provider, budgets), 1),
            None => whole.to_owned(),
        })
    }

    /// `None` for an entry that was never asked.
    fn outcome(mut self) -> Result<Option<Outcome>, Flaw> {
        let (finish, status) = (self.finish_reason.unwrap_or_default(), self.status.unwrap_or_default());
        let failure = self.error.filter(|error| !error.is_empty()).map(|error| format!("in the transcript: {error}"));
        let message = || failure.clone().unwrap_or_else(|| "the transcript gives no reason".to_owned());
        let has_answer = self.response.is_some() || self.tool_calls.is_some() || !finish.is_empty();
        let text = self.response.flatten().unwrap_or_default();
        let ending = Finish::of(&finish);
        let results = self.steps.as_array_mut().into_iter().flatten().filter_map(|step| step.get_mut("result"));
        results
            .filter(|result| !result.is_string() && !result.is_null())
            .for_each(|result| *result = result.to_string().into());
        let has_calls = self.steps.as_array().is_some_and(|steps| steps.iter().any(|step| step["tool"].is_string()));
        let mut rounds = CallStep::rounds(match serde_json::from_value(self.steps) {
            Err(error) if has_calls => {
                let fix = r#"write each as {"tool": NAME, "params": {…}, "result": TEXT}"#;
                return Err(Flaw::new(format!("an entry's `steps` cannot be read: {error}"), fix));
            }
            steps => steps.unwrap_or_default(),
        });
        if rounds.is_empty() {
            rounds.extend(self.subagent_failures.as_u64().and_then(failed_tasks));
        }
        Ok(Some(match status.as_str() {
            "unanswered" | "dry_run" => return Ok(None),
            "tool_error" => return Ok(None),
            "api_error" | "error" => Outcome::ApiError { message: message() },
            "" if failure.is_some() => Outcome::ApiError { message: message() },
            "bot_error" => Outcome::BotDied { message: message() },
            "timeout" => Outcome::Timeout { after_s: 0.0 },
            _ if status == "refused" || ending == Finish::Filtered => Outcome::Filtered { text },
            _ if matches!(ending, Finish::Aborted | Finish::Spoiled) => {
                Outcome::ApiError { message: format!("in the transcript: {}", Finish::complaint(&finish)) }
            }
            _ if !has_answer && status != "truncated" => return Err(Flaw::new("an entry has no `response`", FORMS)),
            _ => Outcome::within_limit(Answer {
                text,
                tool_calls: self.tool_calls.unwrap_or_default(),
                rounds,
                files: serde_json::from_value(self.files_written).unwrap_or_default(),
                reasoning: self.reasoning.as_ref().and_then(|text| text.as_str()).unwrap_or_default().to_owned(),
                cut_off: status == "truncated" || ending == Finish::CutOff,
                ..Answer::default()
            }),
        }))
    }
}

impl Recorded {
    fn new(line: Option<usize>, hint: CaseHint, outcome: Outcome) -> Self {
        Self { line, hint, ask_id: None, sample: None, turn: 0, asked: None, ended: None, outcome, from_pipe: false }
    }
}

/// A seat, a turn, a step, and a subagent's reply on the way to that step.
pub type Slot = (Seat, u32, u32, Option<Substep>);

#[derive(Debug)]
pub struct Joined {
    pub entry: Spooled,
    pub by_order: bool,
}
