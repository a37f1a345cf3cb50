//! From a run's history, its key and its rulings to its report.

use std::cell::LazyCell;
use std::collections::HashMap;

use super::entry::{Sheet, entry};
use super::summary::{self, Audit, Boundary, Cache, Mentions, Outlook, Repeats, Usage};
use super::{CaseReport, Report, RunInfo, SuiteReport};
use crate::exam::{Channel, History, Ledger, Plan, Provider, Reason, Ruling, Seat};
use crate::grade::{Grader, Review, Submission};
use crate::suite::Key;
use crate::wording::{count, listed};

/// All that a report is made from.
pub struct Evidence<'a> {
    pub name: String,
    /// The run folder, as a command would name it.
    pub run_dir: String,
    pub exam_sha256: String,
    pub started_at: f64,
    pub without_skill: bool,
    pub is_of_sealed_exam: bool,
    pub plan: &'a Plan,
    pub ledger: &'a Ledger,
    pub history: History,
    /// `None` while it is sealed.
    pub key: Option<&'a Key>,
    pub rulings: &'a [Ruling],
}

pub fn build(evidence: Evidence<'_>) -> Report {
    let run = run_info(&evidence);
    let Evidence { plan, ledger, history, key, rulings, run_dir, .. } = evidence;
    let model = plan.instrument.model();
    let mut rulings_by_seat: HashMap<&Seat, Vec<&Ruling>> = HashMap::new();
    rulings.iter().for_each(|ruling| rulings_by_seat.entry(&ruling.seat).or_default().push(ruling));

    let mut seats = history.seats.into_iter().enumerate().peekable();
    let mut suites = Vec::new();
    while let Some(suite) = seats.peek().map(|(position, _)| ledger.case(*position).suite) {
        let grader = key.map(|key| LazyCell::new(move || Grader::new(&key.suites[suite])));
        let grade = |submission: Submission<'_>| {
            let Some(grader) = &grader else { return Default::default() };
            let reading = grader.read(submission);
            let review: Review = grader.look_again(submission, &reading);
            (reading, review)
        };
        let (mut results, mut costs) = (Vec::new(), Vec::new());
        while let Some((position, seat_history)) = seats.next_if(|(position, _)| ledger.case(*position).suite == suite)
        {
            let seat = ledger.seat(position);
            let sheet = Sheet {
                case: ledger.case(position),
                rubric: key.map(|key| &key.rubrics[ledger.case_number(position)]),
                sources: key.map(|key| &key.suites[suite]),
                sample: (plan.samples.get() > 1).then_some(seat.sample),
                rulings: rulings_by_seat.get(&seat).map_or(&[], Vec::as_slice),
                max_output_tokens: model.map(|model| model.max_output_tokens),
            };
            costs.extend_from_slice(&seat_history.costs);
            results.push(entry(&sheet, seat_history, grade));
        }
        let name = &ledger.paper().suites[suite].name;
        suites.push(SuiteReport {
            interrupted: history.interrupted,
            ..summarise(name, results, Usage::of(costs.iter()), plan, ledger, &run)
        });
    }
    let mut report = Report { suites };
    let (headline, narrow_with) = (super::headline(&report), super::headline::narrowing_command(&report, &run_dir));
    for suite in &mut report.suites {
        (suite.run.headline, suite.run.narrow_with) = (headline.clone(), narrow_with.clone());
    }
    report
}

fn summarise(
    name: &str,
    results: Vec<CaseReport>,
    usage: Option<Usage>,
    plan: &Plan,
    ledger: &Ledger,
    run: &RunInfo,
) -> SuiteReport {
    let (model, pace) = (plan.instrument.model(), ledger.last_session().and_then(|session| session.api));
    let (total, passed) = (results.len(), results.iter().filter(|case| case.is_literal_pass()).count());
    let is_anthropic = model.is_some_and(|model| model.provider == Provider::Anthropic);
    SuiteReport {
        schema_version: 1,
        master: name.to_owned(),
        provider: plan.instrument.provider_name(),
        mode: "graded".to_owned(),
        outcome: "completed".to_owned(),
        model: model.map(|model| model.name.clone()),
        total,
        passed,
        failed: total - passed,
        pass_rate: summary::share(passed, total),
        audit: Audit::of(results.iter()),
        boundary: Boundary::of(&results),
        cache: Cache::of(usage.as_ref().and_then(|usage| usage.tokens).filter(|_| is_anthropic).unwrap_or_default()),
        mentions: Mentions::of(&results),
        max_output_tokens: model.map(|model| model.max_output_tokens),
        concurrency: pace.map(|pace| pace.concurrency.min(total)),
        request_timeout: pace.map(|pace| pace.request_timeout_s),
        max_retries: pace.map(|pace| pace.max_retries),
        per_fixture_ceiling_s: pace.map(|pace| pace.ceiling_s()),
        interrupted: false,
        max_retry_wait_s: pace.map(|pace| pace.max_wait_s),
        verdicts: summary::verdicts(&results),
        outlook: Outlook::of(results.iter()),
        usage,
        repeats: Repeats::of(results.iter()),
        run: run.clone(),
        results,
    }
}

fn run_info(
    Evidence { name, exam_sha256, started_at, without_skill, is_of_sealed_exam, plan, ledger, history, key, .. }: &Evidence<'_>,
) -> RunInfo {
    let ignored = history.ignored.iter().map(|(reason, number)| match reason {
        Reason::Leftover => format!(
            "{} left over at the end, so the pairing by order may have slipped: check the answers against their questions",
            count(*number, "reply")
        ),
        _ => format!("{} ignored as {reason}, and kept in the journal", count(*number, "reply")),
    });
    let dropped = history
        .dropped
        .iter()
        .map(|(reason, number)| format!("{} ignored as {reason}, and only counted", count(*number, "more reply")));
    let mixed = (history.sources.len() > 1).then(|| {
        let sources = history.sources.iter().map(|((channel, identity), answers)| format!("{} from {channel} {identity}", count(*answers, "answer")));
        format!("the answers came from different bot commands, transcripts or servers, so one figure may describe none of them: {}", listed(sources))
    });
    let is_told_the_folder = |channel: &Channel| matches!(channel, Channel::Bot | Channel::Pipe | Channel::Sequential);
    RunInfo {
        headline: String::new(),
        narrow_with: None,
        bots: history
            .sources
            .keys()
            .filter(|(channel, _)| *channel == Channel::Bot)
            .map(|(_, bot)| bot.clone())
            .collect(),
        key_readable: !is_of_sealed_exam && history.channels.iter().any(is_told_the_folder),
        name: name.clone(),
        viva_version: env!("CARGO_PKG_VERSION").to_owned(),
        exam_sha256: exam_sha256.clone(),
        answers_sha256: history.answers_sha256(),
        instrument: ledger
            .replayed()
            .map_or_else(|| plan.instrument.to_string(), |model| format!("a transcript of {model}")),
        channels: history.channels.clone(),
        started_at: crate::clock::rfc3339(*started_at),
        elapsed_s: (history.elapsed_s * 1000.0).round() / 1000.0,
        samples: plan.samples.get(),
        shard: plan.shard.map(|shard| shard.to_string()),
        without_skill: *without_skill,
        sealed: key.is_none(),
        usage: Usage::of(history.seats.iter().flat_map(|seat| &seat.costs)),
        warnings: history.warnings.iter().cloned().chain(ignored).chain(dropped).chain(mixed).collect(),
    }
}
