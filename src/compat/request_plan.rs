//! The original's `--plan`: what a run would send.

use std::fmt;

use serde::Serialize;

use super::provenance::{Identity, Provenance};
use super::teaching;
use crate::exam::{ApiPace, Model, Paper, Suite, ToolOffer, Toolbox};
use crate::grade::Key;
use crate::support::{count, inert};

#[derive(Debug, Serialize)]
pub struct SuitePlan {
    schema_version: u32,
    master: String,
    provider: String,
    mode: &'static str,
    outcome: &'static str,
    model: String,
    total: usize,
    results: [(); 0],
    max_output_tokens: u32,
    concurrency: usize,
    request_timeout: f64,
    max_retries: u32,
    /// A suite that stands under no catalog has none.
    evaluation_identity: Option<Identity>,
    skill_tools: Vec<String>,
    fixtures: Vec<PlannedFixture>,
    initial_system_utf8_bytes: usize,
    initial_questions_utf8_bytes: usize,
    configured_per_fixture_ceiling_s: f64,
    request_plan: Requests,
    limitations: Vec<&'static str>,
}

#[derive(Debug, Serialize)]
struct PlannedFixture {
    index: usize,
    question: String,
    test_type: String,
    fixture_sha256: Option<String>,
}

#[derive(Debug, Serialize)]
struct Requests {
    initial_requests: usize,
    /// Subagents leave it without a bound.
    maximum_sdk_attempts: Option<u64>,
    initial_output_token_limits_sum: u64,
    additional_calls: &'static str,
}

const LIMITATIONS: [&str; 3] = [
    "Sizes are bytes, and not tokens or prices. Every request sends the system prompt again.",
    "Output limits are ceilings, and no estimate of what is used.",
    "Rate limits, paused turns and a server that refuses the budget's name can add attempts, and waiting.",
];

const SERVERS_NOT_STARTED: &str = "No MCP server was started, so skill_tools lacks their tools.";

/// `has_servers`: MCP servers would offer tools too.
pub fn plans(paper: &Paper, key: &Key, model: &Model, pace: ApiPace, has_servers: bool) -> Vec<SuitePlan> {
    let unknown = ToolOffer {
        name: String::new(),
        description: String::new(),
        parameters: serde_json::Value::Null,
        strict: None,
    };
    // Which tools they offer does not change a loop's bounds.
    let served = Vec::from_iter(has_servers.then_some(unknown));
    let plan = |(position, suite): (usize, &Suite)| {
        let cases: Vec<_> = paper
            .cases
            .iter()
            .zip(&key.rubrics)
            .filter(|(case, _)| case.suite == position)
            .map(|(case, rubric)| (case, rubric.open()))
            .collect();
        let toolboxes = || cases.iter().map(|(case, _)| Toolbox { paper, case, served: &served });
        let replies: u64 = toolboxes().map(|tools| tools.case.most_turns() as u64 * u64::from(tools.max_steps())).sum();
        let (total, budget) = (cases.len(), model.budget_of(&suite.name));
        let known = suite.listed.as_ref().map(|listed| Provenance::of(listed, &[], true));
        let has_subagents = known.as_ref().is_some_and(Provenance::has_subagents);
        let has_deadline = toolboxes().any(Toolbox::has_original_loop);
        let deadline_s = if has_deadline { teaching::deadline_s(pace, has_subagents) } else { 0.0 };
        let (evaluation_identity, skill_tools) =
            known.map(|known| (known.evaluation_identity, known.skill_tools)).unzip();
        let fixtures = cases.iter().map(|(case, rubric)| PlannedFixture {
            index: case.index,
            question: case.question().to_owned(),
            test_type: rubric.test_type.clone(),
            fixture_sha256: rubric.fixture_sha256.clone(),
        });
        SuitePlan {
            schema_version: 1,
            master: suite.name.clone(),
            provider: model.provider.clone(),
            mode: "plan",
            outcome: "completed",
            model: model.name.clone(),
            total,
            results: [],
            max_output_tokens: budget,
            concurrency: pace.concurrency.min(total),
            request_timeout: pace.request_timeout_s,
            max_retries: pace.max_retries,
            evaluation_identity,
            skill_tools: skill_tools.unwrap_or_default(),
            fixtures: fixtures.collect(),
            initial_system_utf8_bytes: paper.prompt_of(position).text().len(),
            initial_questions_utf8_bytes: cases.iter().map(|(case, _)| case.question().len()).sum(),
            configured_per_fixture_ceiling_s: pace.ceiling_s() + deadline_s,
            request_plan: Requests {
                initial_requests: total,
                maximum_sdk_attempts: (!has_subagents).then(|| replies.saturating_mul(u64::from(pace.max_retries) + 1)),
                initial_output_token_limits_sum: total as u64 * u64::from(budget),
                additional_calls: match replies {
                    _ if has_subagents => "tool rounds, and subagents in any number",
                    replies if replies > total as u64 => "tool rounds or further turns",
                    _ => "none",
                },
            },
            limitations: LIMITATIONS.into_iter().chain(has_servers.then_some(SERVERS_NOT_STARTED)).collect(),
        }
    };
    paper.suites.iter().enumerate().map(plan).collect()
}

impl fmt::Display for SuitePlan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Requests { initial_requests, maximum_sdk_attempts, additional_calls, .. } = self.request_plan;
        let attempts = maximum_sdk_attempts.map_or_else(String::new, |most| format!("; at most {most} attempts"));
        let line = format!(
            "{}: {} to {}, each of up to {} output tokens; further calls: {additional_calls}{attempts}",
            self.master,
            count(initial_requests, "first request"),
            self.model,
            self.max_output_tokens
        );
        writeln!(f, "{}", inert(&line))
    }
}
