//! The JSON report: the original grader's array of suites, with more keys. Keys are only ever added.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{Holding, Outlook, Repeats, Score, Triggers, Trust, headline, holding, score};
use crate::compat::provenance::Provenance;
use crate::compat::summaries::{Audit, Boundary, Cache, Mentions, share};
use crate::compat::tool_log::{LoggedCall, RoundCounts, ToolLog};
use crate::exam::{CallStep, Files, GivenMessage, LeadIn, Model, ToolCall, Verdicts};
use crate::grade::{
    CaseResult, CheckRun, Finding, GradedCase, GradedRun, GradedSuite, GradedTurn, LaterKeys, Literal, Money, Pressure,
    Quotation, Quotations, RunInfo, Settlement, Status, Trigger, Usage, Verdict, verdicts,
};
use crate::support::is_default;

/// One suite's results.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct SuiteReport<Results = Vec<CaseReport>> {
    pub schema_version: u32,
    /// The suite's name.
    pub master: String,
    /// The model's provider, or `bot`.
    pub provider: String,
    /// `graded`.
    pub mode: String,
    /// `completed`, or `inputs_changed`.
    pub outcome: String,
    #[serde(flatten)]
    pub provenance: Option<Provenance>,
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
    pub results: Results,
    /// The most that one answer can wait, beyond that ceiling, because a server said so.
    pub max_retry_wait_s: Option<f64>,
    pub verdicts: Verdicts,
    #[serde(flatten)]
    pub outlook: Outlook,
    #[serde(flatten)]
    pub score: Score,
    pub usage: Option<Usage>,
    #[serde(flatten)]
    pub money: Money,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub repeats: Option<Repeats>,
    /// For its conversations, the share that still hold after each turn.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub holding: Vec<Holding>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub triggers: Option<Triggers>,
    #[serde(default)]
    pub quotations: Quotations,
    pub run: RunReport,
}

/// The run as a whole. Every suite repeats it.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "RunInfo")]
pub struct RunReport {
    #[serde(flatten)]
    info: RunInfo,
    /// The whole run's result in one sentence.
    #[serde(default)]
    headline: String,
    #[serde(flatten)]
    score: Score,
    /// How far to trust the judge, if one has ruled.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    judge: Option<Trust>,
}

/// One sample of one case.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct CaseReport {
    /// The case's place in its suite, after `--max-tests`.
    pub index: usize,
    /// The question, or a conversation's first.
    pub question: String,
    /// The case's own system text, which followed its suite's.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) system: String,
    /// The messages that the fixture gave before `question`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) history: Vec<GivenMessage>,
    /// Under a catalog of skills, the original's hash of the fixture.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) fixture_sha256: Option<String>,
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
    #[serde(flatten)]
    pub(crate) later: Option<LaterKeys>,
    /// `suite/index`, by the fixture's place in its file.
    pub case_id: String,
    /// Under `--repeat`, which repeat this is, from 0.
    #[serde(default, skip_serializing_if = "is_default")]
    pub sample: Option<u32>,
    /// The best that is known.
    pub verdict: Verdict,
    /// The share of its checks that hold, from 0 to 1. None if it is unmeasured.
    #[serde(default)]
    pub score: Option<f64>,
    /// That, and the most that rulings can make of it.
    #[serde(default = "score::unknown")]
    pub(crate) score_bounds: [f64; 2],
    /// All that the checks raised.
    pub findings: Vec<Finding>,
    /// A person's verdict on the whole of `response`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) review: Option<Box<Settlement>>,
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
    /// The words that it gives as a source's own, and where each stands.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) quotations: Vec<Quotation>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) tool_calls: Option<Calls>,
    #[serde(flatten)]
    pub(crate) rounds: Option<RoundCounts>,
    /// The calls on the way to `response`, and their results.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) steps: Vec<CallStep>,
    /// The paths that `read_file` gave, in any turn.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) files_read: Vec<String>,
    /// What the candidate wrote or changed, if it had a workspace.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) files_written: Option<Files>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) trigger: Option<Trigger>,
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
    #[serde(flatten)]
    pub(crate) money: Money,
    /// Its answers were taken from another run, by `--reuse`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) reused: bool,
    /// The first turn with a failed finding, from 1.
    #[serde(default)]
    pub broke_at_turn: Option<u32>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) press: Option<Box<Pressure>>,
    /// Changes when the questions, tools or checks do.
    pub(crate) case_sha256: String,
}

/// What `tool_calls` holds.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Calls {
    /// In a suite with `skill_tools`: the original's log of the calls on the way to `response`.
    Log(Vec<LoggedCall>),
    /// The calls that the last reply itself makes.
    OfAnswer(Vec<ToolCall>),
}

/// One exchange of a conversation.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct TurnReport {
    pub question: String,
    pub response: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub tool_calls: Vec<ToolCall>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub steps: Vec<CallStep>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub files_written: Option<Files>,
}

/// Each suite's report, with what `results` makes of its cases' reports.
pub fn suite_reports<'a, R>(
    graded: &'a GradedRun,
    results: fn(CaseReports<'a>) -> R,
) -> impl Iterator<Item = SuiteReport<R>> {
    let run = RunReport {
        info: graded.info.clone(),
        headline: headline(graded),
        score: Score::of(graded.results()),
        judge: Trust::of(graded),
    };
    let (model, pace) = (graded.model.as_ref(), graded.pace);
    graded.suites.iter().map(move |suite @ GradedSuite { name, results: cases, sums, usage, provenance }| {
        let cases = cases.as_slice();
        let (budget, has_log) = (graded.budget_of(name), provenance.as_ref().is_some_and(Provenance::has_tools));
        let (total, passed) = (cases.len(), cases.iter().filter(|case| case.status == Status::Pass).count());
        let cached = usage.as_ref().and_then(|usage| usage.tokens).filter(|_| graded.has_priced_cache);
        SuiteReport {
            schema_version: 1,
            master: name.clone(),
            provider: model.map_or("bot", |model| &model.provider).to_owned(),
            mode: "graded".to_owned(),
            outcome: if suite.inputs_changed() { "inputs_changed" } else { "completed" }.to_owned(),
            provenance: provenance.clone(),
            model: model.map(|model| model.name.clone()),
            total,
            passed,
            failed: total - passed,
            pass_rate: share(passed, total),
            audit: Audit::of(sums),
            boundary: Boundary::of(&sums.literal),
            cache: Cache::of(cached.unwrap_or_default()),
            mentions: Mentions::of(&sums.literal),
            max_output_tokens: budget,
            concurrency: pace.map(|pace| pace.concurrency.min(total)),
            request_timeout: pace.map(|pace| pace.request_timeout_s),
            max_retries: pace.map(|pace| pace.max_retries),
            per_fixture_ceiling_s: pace
                .map(|pace| provenance.as_ref().map_or(pace.ceiling_s(), |own| own.ceiling_s(pace))),
            interrupted: graded.interrupted,
            results: results(CaseReports { graded, cases, budget, has_log }),
            max_retry_wait_s: pace.map(|pace| pace.max_wait_s),
            verdicts: verdicts(cases),
            outlook: Outlook::of(cases.iter()),
            score: Score::of(cases),
            usage: usage.clone(),
            money: sums.money(),
            repeats: Repeats::of(cases.iter()),
            holding: holding::curve(cases.iter()),
            triggers: Triggers::of(sums),
            quotations: sums.quotations,
            run: run.clone(),
        }
    })
}

/// Cases with their output budget. Their reports are made one at a time, since they hold every answer.
pub struct CaseReports<'a> {
    graded: &'a GradedRun,
    cases: &'a [CaseResult],
    budget: Option<u32>,
    /// Their calls are logged as the original logs them.
    has_log: bool,
}

impl Serialize for CaseReports<'_> {
    fn serialize<S: serde::Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.collect_seq(self.iter())
    }
}

impl CaseReports<'_> {
    pub fn iter(&self) -> impl Iterator<Item = CaseReport> {
        self.cases.iter().map(|result| {
            let mut case = self.graded.case(result);
            let told = |turn: &GradedTurn| TurnReport {
                question: turn.question.clone(),
                response: turn.response.clone(),
                tool_calls: turn.tool_calls.clone(),
                steps: CallStep::list(&turn.rounds),
                files_written: turn.files.clone(),
            };
            let (files_read, Score { score, score_bounds }) = (case.files_read(), Score::of([result]));
            let broke_at_turn = case.broke_at_turn();
            let (log, rounds) = self.has_log.then(|| ToolLog::of(&case)).map(|log| (log.calls, log.counts)).unzip();
            let turns = case.turns.iter().filter(|_| case.is_conversation).map(told).collect();
            let (question, last) = (case.question().to_owned(), case.turns.pop().unwrap_or_default());
            let LeadIn { system, history } = *case.lead_in.take().unwrap_or_default();
            let GradedCase { index, difficulty, test_type, status, error, literal, case_id, sample, verdict, .. } =
                case;
            // Without a loop, calls can be the very answer that was graded.
            let is_answer = |calls: &Vec<ToolCall>| !calls.is_empty() && (log.is_none() || literal.is_some());
            let tool_calls = Some(last.tool_calls).filter(is_answer).map(Calls::OfAnswer).or(log.map(Calls::Log));
            CaseReport {
                max_output_tokens: self.budget.filter(|_| status == Status::Truncated),
                response_length: last.response.as_ref().map(|text| text.chars().count()),
                later: literal.as_ref().map(|literal| literal.later.clone()),
                response: last.response,
                reasoning: last.reasoning,
                tool_calls,
                rounds,
                fixture_sha256: case.fixture_sha256,
                steps: CallStep::list(&last.rounds),
                files_written: last.files,
                files_read,
                trigger: case.trigger,
                findings: case.findings,
                review: last.review,
                checks: case.checks,
                cut_off_by_reasoning: case.cut_off_by_reasoning,
                citations_read: case.citations_read,
                quotations: case.quotations,
                paired_by_order: case.paired_by_order,
                tags: case.tags,
                usage: case.usage,
                money: case.money,
                reused: case.reused,
                broke_at_turn,
                press: case.press,
                case_sha256: case.case_sha256,
                index,
                question,
                system,
                history,
                difficulty,
                test_type,
                status,
                error,
                literal,
                case_id,
                sample,
                verdict,
                score,
                score_bounds,
                turns,
            }
        })
    }
}

/// The run that a JSON report tells of, as far as it does: no ruling can be bound to it.
pub fn read_back(suites: &[SuiteReport]) -> GradedRun {
    let Some(first) = suites.first() else { return GradedRun::default() };
    let model = |(name, max_output_tokens)| Model {
        provider: first.provider.clone(),
        name,
        max_output_tokens,
        suite_budgets: suites
            .iter()
            .filter_map(|suite| Some((suite.master.clone(), suite.max_output_tokens?)))
            .filter(|(_, own)| *own != max_output_tokens)
            .collect(),
        ..Model::default()
    };
    let mut graded = GradedRun::default();
    (graded.info, graded.model) = (first.run.info.clone(), first.model.clone().zip(first.max_output_tokens).map(model));
    graded.has_priced_cache = suites.iter().any(|suite| suite.cache.baseline_input_tokens.is_some());
    for suite in suites {
        graded.begin_suite(suite.master.clone(), suite.usage.clone(), suite.provenance.clone());
        suite.results.iter().for_each(|case| graded.add(&read_case_back(case.clone())));
    }
    graded
}

fn read_case_back(case: CaseReport) -> GradedCase {
    let CaseReport { question, response, tool_calls, steps, files_written, mut turns, .. } = case;
    let tool_calls = if let Some(Calls::OfAnswer(calls)) = tool_calls { calls } else { Vec::new() };
    let is_conversation = !turns.is_empty();
    turns.extend((!is_conversation).then_some(TurnReport { question, response, tool_calls, steps, files_written }));
    let turn = |TurnReport { question, response, tool_calls, steps, files_written }| GradedTurn {
        rounds: CallStep::rounds(steps),
        files: files_written,
        question,
        response,
        tool_calls,
        ..GradedTurn::default()
    };
    GradedCase {
        turns: turns.into_iter().map(turn).collect(),
        lead_in: LeadIn { system: case.system, history: case.history }.kept(),
        is_conversation,
        trigger: case.trigger,
        case_id: case.case_id,
        sample: case.sample,
        index: case.index,
        difficulty: case.difficulty,
        test_type: case.test_type,
        tags: case.tags,
        case_sha256: case.case_sha256,
        fixture_sha256: case.fixture_sha256,
        status: case.status,
        error: case.error,
        cut_off_by_reasoning: case.cut_off_by_reasoning,
        literal: case.literal.map(|literal| Literal { later: case.later.unwrap_or_default(), ..literal }),
        verdict: case.verdict,
        findings: case.findings,
        checks: case.checks,
        citations_read: case.citations_read,
        paired_by_order: case.paired_by_order,
        usage: case.usage,
        money: case.money,
        reused: case.reused,
        press: case.press,
        quotations: case.quotations,
    }
}
