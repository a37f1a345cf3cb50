//! The JSON report: the original grader's array of suites, with more keys. Keys are only ever added.

use std::fmt;
use std::ops::Range;
use std::path::Path;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::summary::{Audit, Boundary, Cache, Mentions, Outlook, Repeats, Usage};
use crate::exam::{Channel, Seat, ToolCall};
use crate::grade::{CheckRun, Finding, Literal, Mark, Verdict};
use crate::input::{Flaw, InputError};
use crate::json::is_default;
use crate::protocol::Verdicts;

/// The results of a run.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct Report {
    pub(crate) suites: Vec<SuiteReport>,
}

impl Report {
    /// Every case, in fixture order.
    pub fn cases(&self) -> impl Iterator<Item = &CaseReport> + Clone {
        self.suites.iter().flat_map(|suite| &suite.results)
    }

    /// How many cases have each verdict.
    pub fn verdicts(&self) -> Verdicts {
        super::summary::verdicts(self.cases())
    }

    /// The report as `viva report --format json` prints it.
    pub fn to_json(&self) -> String {
        crate::json::pretty(self)
    }

    /// The report as `viva report` prints it, without colour.
    pub fn to_text(&self) -> String {
        super::text(self, false)
    }

    /// Reads a report that viva wrote as JSON.
    pub(crate) fn read(path: &Path) -> Result<Self, InputError> {
        let text = crate::input::read_text(path, crate::limits::TRANSCRIPT)?.text;
        let fix = "give a report from `viva report --format json`; `viva run --replay` makes one from another tool's";
        crate::json::parse_stored(text.as_bytes()).map_err(|error| Flaw::json(&error, fix).in_file(path))
    }

    /// What is the same for all suites. A shard without cases has none.
    pub(crate) fn run(&self) -> Option<&RunInfo> {
        self.suites.first().map(|suite| &suite.run)
    }

    /// The answers are there, and the key to grade them is not.
    pub(crate) fn is_sealed(&self) -> bool {
        self.run().is_some_and(|run| run.sealed)
    }
}

/// One suite's results.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct SuiteReport {
    pub schema_version: u32,
    /// The suite's name.
    pub master: String,
    /// The model's provider, or `bot`.
    pub provider: String,
    /// `graded`.
    pub mode: String,
    /// `completed`.
    pub outcome: String,
    pub model: Option<String>,
    pub total: usize,
    /// Entries whose `status` is `PASS`.
    pub passed: usize,
    /// All other entries, the unmeasured included.
    pub failed: usize,
    /// `passed` over `total`.
    pub pass_rate: String,
    pub audit: Audit,
    pub boundary: Boundary,
    pub cache: Cache,
    pub mentions: Mentions,
    pub max_output_tokens: Option<u32>,
    pub concurrency: Option<usize>,
    pub request_timeout: Option<f64>,
    pub max_retries: Option<u32>,
    /// The most that one answer's requests can take.
    pub per_fixture_ceiling_s: Option<f64>,
    /// A signal stopped the last session.
    pub interrupted: bool,
    pub results: Vec<CaseReport>,
    /// The most that one answer can wait, beyond that ceiling, because a server said so.
    pub max_retry_wait_s: Option<f64>,
    pub verdicts: Verdicts,
    #[serde(flatten)]
    pub outlook: Outlook,
    pub usage: Option<Usage>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub repeats: Option<Repeats>,
    pub run: RunInfo,
}

/// The run as a whole. Every suite repeats it.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct RunInfo {
    /// The run folder's name.
    pub name: String,
    /// The version that graded.
    pub viva_version: String,
    /// The same for all runs of the same questions, prompts and checks.
    pub exam_sha256: String,
    /// One hash over every answer, and the case and turn that it is credited to.
    pub answers_sha256: String,
    /// Who was examined.
    pub instrument: String,
    pub channels: Vec<Channel>,
    pub started_at: String,
    /// All sessions together, without the pauses between them.
    pub elapsed_s: f64,
    /// How many times each case is asked.
    pub samples: u32,
    /// `K/N`, if this is one shard.
    pub shard: Option<String>,
    /// It was asked with `--no-skill`.
    pub without_skill: bool,
    /// The exam is sealed, and no passphrase was given.
    pub sealed: bool,
    pub usage: Option<Usage>,
    pub warnings: Vec<String>,
    /// The command that does most to narrow `pass_bounds`, if any can.
    #[serde(default)]
    pub narrow_with: Option<String>,
    /// A bot answered while the key lay unsealed in the run folder.
    #[serde(default)]
    pub key_readable: bool,
    /// The hashes of the bot commands that answered.
    #[serde(skip)]
    pub bots: Vec<String>,
    /// The whole run's result in one sentence.
    #[serde(default)]
    pub headline: String,
}

/// One sample of one case.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct CaseReport {
    /// The case's place in its suite, after `--max-tests`.
    pub index: usize,
    /// The question, or a conversation's first.
    pub question: String,
    /// The fixture's `difficulty`.
    pub difficulty: String,
    /// The fixture's `test_type`.
    pub test_type: String,
    /// The literal reading.
    pub status: Status,
    /// Why the case is unmeasured.
    #[serde(default, skip_serializing_if = "is_default")]
    pub error: Option<String>,
    /// The budget that a truncated answer ran out of.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) max_output_tokens: Option<u32>,
    #[serde(flatten)]
    pub(crate) literal: Option<Literal>,
    /// The answer, or a conversation's last.
    #[serde(default, skip_serializing_if = "is_default")]
    pub response: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) response_length: Option<usize>,
    /// `suite/index`, by the fixture's place in its file.
    pub case_id: String,
    /// Under `--repeat`, which repeat this is, from 0.
    #[serde(default, skip_serializing_if = "is_default")]
    pub sample: Option<u32>,
    /// The best that is known.
    pub verdict: Verdict,
    /// All that the checks raised.
    pub findings: Vec<Finding>,
    /// The checks that ran on its answers.
    #[serde(default)]
    pub(crate) checks: Vec<CheckRun>,
    /// What the model thought before its answer. It is not graded.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) reasoning: String,
    /// It was cut off, and reasoning had taken most of the budget.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) cut_off_by_reasoning: bool,
    /// Those of `unparsed_citations` that the second look read as declared works.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) citations_read: Vec<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) tool_calls: Vec<ToolCall>,
    /// A conversation, as far as it went.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) turns: Vec<TurnReport>,
    /// A reply had no id, and was paired with its question by its order.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) paired_by_order: bool,
    /// The fixture's other keys.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) tags: Map<String, Value>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) usage: Option<Usage>,
    /// Changes when the questions, tools or checks do.
    pub(crate) case_sha256: String,
    /// What stands where, for each answer.
    #[serde(skip)]
    pub(crate) marks: Vec<Vec<(Range<usize>, Mark)>>,
    /// Each answer's hash, to which rulings are bound.
    #[serde(skip)]
    pub(crate) answer_hashes: Vec<String>,
}

/// One exchange of a conversation.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct TurnReport {
    pub question: String,
    pub response: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub tool_calls: Vec<ToolCall>,
}

/// One exchange of any case, conversation or not.
#[derive(Debug, Clone, Copy)]
pub struct Said<'a> {
    pub question: &'a str,
    pub response: Option<&'a str>,
    pub tool_calls: &'a [ToolCall],
}

impl Said<'_> {
    /// The answer's text, and then its tool calls.
    pub fn whole_answer(&self) -> String {
        let calls = self.tool_calls.iter().map(ToolCall::shown);
        self.response
            .filter(|text| !text.is_empty())
            .map(str::to_owned)
            .into_iter()
            .chain(calls)
            .collect::<Vec<_>>()
            .join("\n")
    }

    /// Whether `quote` stands verbatim in the answer.
    pub fn holds(&self, quote: &str) -> bool {
        self.response.is_some_and(|text| text.contains(quote))
            || self.tool_calls.iter().any(|call| call.shown().contains(quote))
    }
}

impl CaseReport {
    pub(crate) fn has_graded_answer(&self) -> bool {
        self.graded_answers() > 0
    }

    pub(crate) fn graded_answers(&self) -> usize {
        self.marks.len()
    }

    pub(crate) fn seat(&self) -> Seat {
        Seat { case_id: self.case_id.clone(), sample: self.sample.unwrap_or(0) }
    }

    /// The id, with the sample if there are several.
    pub(crate) fn label(&self) -> String {
        self.sample.map_or_else(|| self.case_id.clone(), |sample| format!("{}#{sample}", self.case_id))
    }

    pub(crate) fn suite(&self) -> &str {
        self.case_id.rsplit_once('/').map_or("", |(suite, _)| suite)
    }

    pub(crate) fn exchanges(&self) -> Vec<Said<'_>> {
        if self.turns.is_empty() {
            return vec![Said {
                question: &self.question,
                response: self.response.as_deref(),
                tool_calls: &self.tool_calls,
            }];
        }
        let turns = self.turns.iter();
        turns
            .map(|turn| Said {
                question: &turn.question,
                response: turn.response.as_deref(),
                tool_calls: &turn.tool_calls,
            })
            .collect()
    }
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
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
