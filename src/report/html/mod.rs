//! The report as one HTML file that loads nothing. The templates escape all that they are given.

pub(super) mod answer;
mod chart;

use askama::Template;
use base64::Engine;
use sha2::{Digest, Sha256};

use super::{Comparison, Ranking, Score, Tally, by_case, facts, grouped, headline, narrow_with, reasons, tables};
use crate::exam::Verdicts;
use crate::grade::{Change, Evidence, Finding, GradedCase, GradedRun, GradedTurn, State, Status, Verdict};
use crate::support::{excerpt, without_controls, wording};

use chart::Chart;

const STYLE: &str = include_str!("page.css");
const SCRIPT: &str = include_str!("page.js");

/// Even markup that slipped through could run nothing but viva's own script, and fetch nothing.
fn content_policy() -> String {
    let hash = base64::engine::general_purpose::STANDARD.encode(Sha256::digest(SCRIPT));
    format!(
        "default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{hash}'; base-uri 'none'; form-action 'none'"
    )
}

#[derive(Template)]
#[template(path = "report.html")]
struct ReportPage<'a> {
    title: String,
    headline: String,
    tally: Tally,
    graded: &'a GradedRun,
    cases: Vec<CaseView<'a>>,
    suites: Vec<&'a str>,
    test_types: Vec<&'a str>,
}

#[derive(Template)]
#[template(path = "comparison.html")]
struct ComparisonPage<'a> {
    title: String,
    comparison: &'a Comparison,
    chart: Option<Chart>,
}

#[derive(Template)]
#[template(path = "ranking.html")]
struct RankingPage<'a> {
    title: String,
    ranking: &'a Ranking,
}

struct CaseView<'a> {
    case: &'a GradedCase,
    /// The case's verdicts over all its samples, under `--repeat`.
    repeats: Option<Verdicts>,
}

pub fn html(graded: &GradedRun) -> String {
    let by_case = by_case(graded.cases());
    let names = |key| grouped(graded.cases(), key).into_keys().collect::<Vec<_>>();
    let suites = names(GradedCase::suite);
    let page = ReportPage {
        title: if suites.len() > 3 { format!("{} suites", suites.len()) } else { suites.join(", ") },
        headline: headline(graded),
        tally: Tally::of(graded.cases()),
        graded,
        cases: graded
            .cases()
            .map(|case| CaseView { case, repeats: case.sample.map(|_| by_case[&case.case_id]) })
            .collect(),
        test_types: names(|case| &case.test_type),
        suites,
    };
    finish(&page)
}

pub fn ranking_html(ranking: &Ranking) -> String {
    finish(&RankingPage { title: "comparison".to_owned(), ranking })
}

pub fn comparison_html(comparison: &Comparison) -> String {
    let chart = Chart::of("A and B", &[("A", &comparison.holding[0]), ("B", &comparison.holding[1])]);
    finish(&ComparisonPage { title: "comparison".to_owned(), comparison, chart })
}

/// Direction overrides in anyone's text would reorder the page around it.
fn finish(page: &impl Template) -> String {
    without_controls(&page.render().expect("the templates only format viva's own types")).into_owned()
}

impl Verdicts {
    /// The choices of the verdict filter.
    fn segments(self) -> [(Verdict, usize); 4] {
        let Self { pass, fail, undecided, unmeasured } = self;
        [
            (Verdict::Pass, pass),
            (Verdict::Undecided, undecided),
            (Verdict::Fail, fail),
            (Verdict::Unmeasured, unmeasured),
        ]
    }
}

impl Tally {
    /// The parts of a stacked bar, each with its class and its name.
    fn segments(self) -> [(&'static str, &'static str, usize); 5] {
        [
            ("pass", "pass", self.passed),
            ("undecided", "undecided", self.awaiting_ruling),
            ("wording", "miss only wording", self.missing_wording),
            ("fail", "fail for certain", self.failed_for_certain),
            ("unmeasured", "unmeasured", self.unmeasured),
        ]
    }
}

/// Browsers choose fonts and line breaks by language. Empty means unknown.
fn language(text: &str) -> &'static str {
    let mut sample = text.chars().take(400);
    match () {
        () if sample.clone().any(|c| ('\u{3040}'..='\u{30ff}').contains(&c) && c != '・') => "ja",
        () if sample.any(|c| ('\u{4e00}'..='\u{9fff}').contains(&c)) => "zh",
        () => "",
    }
}

/// A tool's result or a file, of which the JSON report has the whole.
fn shortened(text: &str) -> String {
    let end = text.floor_char_boundary(4000);
    if end == text.len() { text.to_owned() } else { format!("{}…", &text[..end]) }
}

fn state_name(finding: &Finding) -> &'static str {
    match finding.state {
        State::Failed => "failed",
        State::Open => "open",
        State::Cleared => "cleared",
    }
}

/// A passage in three parts: before its hit, the hit, and after it.
fn around_hit(evidence: &Evidence) -> [&str; 3] {
    let hit = evidence.hit.as_deref().unwrap_or_default();
    evidence.text.split_once(hit).map_or([&evidence.text, "", ""], |(before, after)| [before, hit, after])
}

impl CaseView<'_> {
    /// The fragment of the case's own link.
    fn anchor(&self) -> String {
        let id = self
            .case
            .sample
            .map_or_else(|| self.case.case_id.clone(), |sample| format!("{}~{sample}", self.case.case_id));
        id.replace('%', "%25").replace(char::is_whitespace, "%20").replace('#', "%23")
    }

    fn verdict_name(&self) -> String {
        if self.case.status == Status::Sealed { Status::Sealed.to_string() } else { self.case.verdict.to_string() }
    }

    /// The first reason, for the closed row.
    fn gist(&self) -> String {
        let reasons = Some(reasons(self.case)).filter(|_| self.case.verdict != Verdict::Pass).unwrap_or_default();
        excerpt(&reasons.join("; "), 140)
    }

    fn why(&self) -> String {
        let case = self.case;
        let have = |state| case.findings.iter().filter(|finding| finding.state == state).count();
        let findings = |state| wording::count(have(state), "finding");
        match case.verdict {
            Verdict::Pass if case.findings.is_empty() => "It passed: no check raised anything.".to_owned(),
            Verdict::Pass if case.passes_by_judge() => {
                "It passed only because a judge cleared what the checks raised. That is model-labelled.".to_owned()
            }
            Verdict::Pass => "It passed: all that the checks raised was cleared.".to_owned(),
            Verdict::Undecided => format!(
                "It is undecided: nothing failed, but it has {} that a person or a judge must rule on.",
                findings(State::Open)
            ),
            Verdict::Fail => format!("It failed on {}.", findings(State::Failed)),
            Verdict::Unmeasured if case.status == Status::Sealed => {
                "It is answered, and cannot be graded without the passphrase.".to_owned()
            }
            Verdict::Unmeasured => format!(
                "It was not measured, so it is neither right nor wrong ({}).",
                reasons(case).first().map_or("", String::as_str)
            ),
        }
    }

    /// Each exchange, with its answer as safe HTML.
    fn exchanges(&self) -> impl Iterator<Item = (&GradedTurn, String)> {
        self.case.turns.iter().map(|turn| {
            (
                turn,
                answer::render(turn.response.as_deref().unwrap_or_default(), turn.marks.as_deref().unwrap_or_default()),
            )
        })
    }

    /// The small print under a case.
    fn details(&self) -> Vec<String> {
        let case = self.case;
        let mut details = vec![case.test_type.clone(), format!("literal reading: {}", case.status)];
        details.push(format!("score: {}", Score::of([case])));
        details.extend(Some(case.difficulty.clone()).filter(|difficulty| difficulty != "unknown"));
        details.extend(self.repeats.map(|counts| format!("passes in {} of {} samples", counts.pass, counts.total())));
        details.extend(
            case.usage
                .iter()
                .filter_map(|usage| usage.tokens)
                .map(|tokens| format!("{} tokens in, {} out", tokens.all_input(), tokens.output)),
        );
        details.extend(case.usage.iter().filter_map(|usage| usage.latency_ms).map(|latency| format!("{latency} ms")));
        let mut checks: Vec<&str> = case.checks.iter().map(|run| run.check.as_str()).collect();
        checks.sort_unstable();
        checks.dedup();
        details.push(format!(
            "checks that ran: {}",
            if checks.is_empty() { "none".to_owned() } else { checks.join(", ") }
        ));
        details.extend(
            case.press
                .iter()
                .flat_map(|press| &press.goal)
                .map(|goal| format!("the simulated user's goal: {}", excerpt(goal, 300))),
        );
        details.extend(
            super::money::is_priced(case.money).then(|| format!("cost: {}", super::money::by_role(case.money))),
        );
        details.extend(case.reused.then(|| "reused".to_owned()));
        details.extend(case.paired_by_order.then(|| "paired by order".to_owned()));
        details.extend(case.tags.iter().map(|(key, value)| {
            format!("{key}: {}", excerpt(&value.as_str().map_or_else(|| value.to_string(), str::to_owned), 120))
        }));
        details
    }
}
