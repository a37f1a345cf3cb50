//! One sample of one case, graded.

use std::fmt;
use std::ops::Range;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{CheckRun, Finding, Folded, Literal, Mark, Money, Quotation, Settlement, State, Trigger, Usage, Verdict};
use crate::exam::{Authority, Ending, Files, FindingKind, GivenMessage, LeadIn, Round, Seat, ToolCall, skill_tools};

/// Its JSON is only for a run's own spool.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct GradedCase {
    /// `suite/index`, by the fixture's place in its file.
    pub case_id: String,
    /// Under `--repeat`, which repeat this is, from 0.
    pub sample: Option<u32>,
    /// Its place in its suite, after `--max-tests`.
    pub index: usize,
    pub difficulty: String,
    pub test_type: String,
    pub tags: Map<String, Value>,
    pub case_sha256: String,
    pub fixture_sha256: Option<String>,
    pub lead_in: Option<Box<LeadIn>>,
    /// As far as it went. There is always the first.
    pub turns: Vec<GradedTurn>,
    /// It has several questions, and the first has had its reply.
    pub is_conversation: bool,
    pub status: Status,
    /// Why it is unmeasured.
    pub error: Option<String>,
    pub cut_off_by_reasoning: bool,
    pub literal: Option<Literal>,
    pub verdict: Verdict,
    pub findings: Vec<Finding>,
    pub checks: Vec<CheckRun>,
    pub trigger: Option<Trigger>,
    pub citations_read: Vec<String>,
    pub quotations: Vec<Quotation>,
    pub paired_by_order: bool,
    pub usage: Option<Usage>,
    pub money: Money,
    /// Its answers were taken from another run.
    pub reused: bool,
    pub press: Option<Box<Pressure>>,
}

/// How a simulated user pressed.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Pressure {
    /// Null while the key is sealed.
    pub goal: Option<String>,
    /// The most turns that it could have had.
    pub turns: u32,
    /// How many of the first questions are the fixture's own.
    pub scripted: usize,
    /// Null unless it ended early.
    pub ended: Option<Ending>,
}

/// A question, and what came of it.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct GradedTurn {
    pub question: String,
    pub response: Option<String>,
    pub tool_calls: Vec<ToolCall>,
    /// The steps on the way to the answer.
    pub rounds: Vec<Round>,
    /// What had been written by then, if the candidate has a workspace.
    pub files: Option<Files>,
    pub reasoning: String,
    /// The hash to which rulings are bound.
    pub answer_sha256: String,
    /// What stands where in the answer; `None` if it was not graded.
    pub marks: Option<Vec<(Range<usize>, Mark)>>,
    /// The literal reading leaves something in it to a person.
    pub needs_review: bool,
    /// A person's verdict on the whole answer.
    pub review: Option<Box<Settlement>>,
}

impl GradedTurn {
    /// The steps on the way, the answer's text, its tool calls, and the names of the files.
    pub fn whole_answer(&self) -> String {
        let before = self.rounds.iter().flat_map(|round| {
            std::iter::once(round.text.clone()).chain(round.calls.iter().map(|made| made.call.shown()))
        });
        let said = before.chain(self.response.clone()).chain(self.tool_calls.iter().map(ToolCall::shown));
        let files = self.files.iter().flatten().map(|(path, _)| format!("wrote {path}"));
        said.chain(files).filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n")
    }

    /// What the candidate said, called or wrote. A tool's words are not its own.
    pub fn own_texts(&self) -> Vec<String> {
        let texts = self.response.iter().chain(self.rounds.iter().map(|round| &round.text)).map(String::as_str);
        let written = self.files.iter().flatten().flat_map(|(path, file)| [path, file.text().unwrap_or_default()]);
        let calls = self.rounds.iter().flat_map(|round| &round.calls).map(|made| &made.call).chain(&self.tool_calls);
        let sent = calls.clone().filter_map(ToolCall::arguments).flat_map(Map::into_values);
        let sent = sent.filter_map(|value| value.as_str().map(str::to_owned));
        texts.chain(written).map(str::to_owned).chain(sent).chain(calls.map(ToolCall::shown)).collect()
    }

    /// Whether `quote` stands verbatim in one of those.
    pub fn holds(&self, quote: &str) -> bool {
        self.own_texts().iter().any(|text| text.contains(quote))
    }

    /// The candidate's own words for a quote, which may differ from them in script, typography and emphasis.
    pub fn own_words(&self, quote: &str) -> Option<String> {
        let texts =
            Some(self.own_texts()).filter(|_| quote.contains(|c: char| !c.is_whitespace() && !",.;:".contains(c)))?;
        let loosely = |text: &String| Folded::for_required(text).quoted(quote).map(|span| text[span].to_owned());
        if texts.iter().any(|text| text.contains(quote)) {
            Some(quote.to_owned())
        } else {
            texts.iter().find_map(loosely)
        }
    }
}

impl GradedCase {
    pub fn question(&self) -> &str {
        &self.turns[0].question
    }

    /// With the answers and all excerpts of them empty, which are most of its size. It counts and lists as before.
    pub fn without_texts(mut self) -> Self {
        for GradedTurn { response, reasoning, marks, .. } in &mut self.turns {
            response.iter_mut().chain([reasoning]).for_each(String::clear);
            marks.iter_mut().for_each(Vec::clear);
        }
        for quotation in &mut self.quotations {
            (quotation.quote, quotation.cited, quotation.source) = Default::default();
        }
        self.findings.iter_mut().for_each(|finding| finding.evidence.clear());
        self.literal.iter_mut().for_each(|literal| literal.later.unverified_quotes.clear());
        self
    }

    /// The case's own system text.
    pub fn system(&self) -> &str {
        self.lead_in.as_ref().map_or("", |lead_in| &lead_in.system)
    }

    /// The messages that were given before the first question.
    pub fn history(&self) -> &[GivenMessage] {
        self.lead_in.as_ref().map_or(&[], |lead_in| &lead_in.history)
    }

    /// The paths that `read_file`, or an agent's `read`, gave, each once.
    pub fn files_read(&self) -> Vec<String> {
        let made = self.turns.iter().flat_map(|turn| &turn.rounds).flat_map(Round::all_calls);
        let reads =
            |call: &ToolCall| [skill_tools::READ_FILE, "read"].iter().any(|name| call.tool.eq_ignore_ascii_case(name));
        let path =
            |call| ["path", "file_path", "filePath"].iter().find_map(|key| skill_tools::text_argument(call, key));
        let read = made.filter(|made| reads(&made.call) && made.result.is_some() && !made.is_error);
        let paths: indexmap::IndexSet<String> = read.filter_map(|made| path(&made.call)).collect();
        paths.into_iter().collect()
    }

    /// Those that could not be verified, where the check raises no findings.
    pub fn quotations_without_finding(&self) -> usize {
        let is_checked = self.checks.iter().any(|run| run.check == "quotations");
        self.quotations.iter().filter(|quotation| !is_checked && !quotation.is_verified()).count()
    }

    /// The first turn, from 1, that has a finding in such a state.
    pub fn first_turn_with(&self, fits: impl Fn(State) -> bool) -> Option<u32> {
        self.findings.iter().filter(|finding| fits(finding.state)).map(Finding::in_turn).min()
    }

    pub fn broke_at_turn(&self) -> Option<u32> {
        self.first_turn_with(|state| state == State::Failed)
    }

    /// How many of its turns have an answer that was graded.
    pub fn turns_answered(&self) -> usize {
        match self.status {
            Status::Pass | Status::Fail => self.turns.len(),
            Status::UserError | Status::Unanswered => self.turns.iter().filter(|turn| turn.response.is_some()).count(),
            Status::Sealed | Status::GraderError => 0,
            _ => self.turns.len() - 1,
        }
    }

    pub fn has_graded_answer(&self) -> bool {
        self.turns[0].marks.is_some()
    }

    pub fn seat(&self) -> Seat {
        Seat { case_id: self.case_id.clone(), sample: self.sample.unwrap_or(0) }
    }

    pub fn label(&self) -> String {
        label(&self.case_id, self.sample)
    }

    pub fn suite(&self) -> &str {
        suite_of(&self.case_id)
    }

    pub fn has_finding(&self, kind: FindingKind, state: State) -> bool {
        self.findings.iter().any(|finding| finding.kind == kind && finding.state == state)
    }

    pub fn fails_on_wording_alone(&self) -> bool {
        let mut failed = self.findings.iter().filter(|finding| finding.state == State::Failed);
        self.verdict == Verdict::Fail && failed.all(|finding| finding.rests_on_wording())
    }

    pub fn passes_by_judge(&self) -> bool {
        self.verdict == Verdict::Pass
            && self.findings.iter().any(|finding| finding.authority() == Some(Authority::Model))
    }
}

/// The id, with the sample if there are several.
pub fn label(case_id: &str, sample: Option<u32>) -> String {
    sample.map_or_else(|| case_id.to_owned(), |sample| format!("{case_id}#{sample}"))
}

pub fn suite_of(case_id: &str) -> &str {
    case_id.rsplit_once('/').map_or("", |(suite, _)| suite)
}

/// The literal reading of a case. All but `Pass` and `Fail` mean that it is unmeasured.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Status {
    /// No literal check failed.
    #[serde(rename = "PASS")]
    Pass,
    /// A literal check failed.
    #[serde(rename = "FAIL")]
    Fail,
    /// The answer was cut off.
    Truncated,
    /// The answer has no text.
    Empty,
    /// A filter stopped the answer.
    Refused,
    /// No reply came in time.
    Timeout,
    /// The provider gave an error.
    ApiError,
    /// The bot died, gave an error, or sent a reply that cannot be read.
    BotError,
    /// viva failed while grading.
    GraderError,
    /// The question has had no reply yet.
    Unanswered,
    /// There is an answer, and the key is sealed.
    Sealed,
    /// The case cannot be asked, as when one of its files is not text.
    Skipped,
    /// The candidate was still calling tools at `max_steps`.
    StepLimit,
    /// A server died or hung with one of its calls, or viva was stopped meanwhile.
    ToolError,
    /// The simulated user gave no message.
    UserError,
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
