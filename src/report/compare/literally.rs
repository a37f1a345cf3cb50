//! Comparing with a report of the original script, which has the literal reading and nothing else.

use std::collections::{HashMap, HashSet};

use crate::compat::names::bare;
use crate::exam::question_wording;
use crate::grade::{GradedCase, GradedRun, GradedSuite, State, Status, Verdict};
use crate::report::Report;
use crate::support::{count, listed};

/// Both runs by their `status` alone, and warnings about what that cannot tell.
pub fn on_equal_terms(sides: [(&str, &Report); 2]) -> ([GradedRun; 2], Vec<String>) {
    let mut warnings = vec![
        "the original script's report holds no second look and no ruling, so both runs count by their literal `status`; \
         for verdicts, make a run of it with `viva run --replay`"
            .to_owned(),
    ];
    warnings.extend(sides.iter().flat_map(|(name, report)| caveats(name, report)));
    let [mut before, mut after] = sides.map(|(_, report)| by_status(&report.graded));
    let unfinished = sides[1].1.original.iter().flat_map(|original| &original.unfinished);
    unfinished.for_each(|(suite, _)| add_unanswered(bare(suite), &before, &mut after));
    let is_known = [&before, &after].iter().all(|run| run.cases().all(|case| case.fixture_sha256.is_some()));
    if !is_known {
        warnings
            .push("not every case has a `fixture_sha256`, so its checks may differ where its question does not".into());
    }
    key_by_fixture(&mut before, &mut after);
    // The script's version is not in its report.
    after.info.viva_version.clone_from(&before.info.viva_version);
    ([before, after], warnings)
}

fn caveats(name: &str, Report { graded, original, .. }: &Report) -> Vec<String> {
    let passing_but = |verdict, state: &str| {
        let cases = graded.cases().filter(move |case| case.status == Status::Pass && case.verdict == verdict);
        let (number, labels) = (cases.clone().count(), listed(cases.map(GradedCase::label)));
        (number > 0).then(|| format!("{name} has {} counted as passing and {state}: {labels}", count(number, "case")))
    };
    let mut caveats = Vec::from_iter(passing_but(Verdict::Fail, "failed by a finding or a ruling"));
    caveats.extend(passing_but(Verdict::Undecided, "in need of review"));
    if let Some(original) = original {
        caveats
            .extend(original.unfinished.iter().map(|(suite, why)| format!("in {name}, {suite} is unfinished: {why}")));
        caveats.extend(original.unstable.iter().map(|suite| format!("in {name}, {suite} changed while it was asked")));
    }
    caveats
}

/// Suites lose their prefix, since a report has their names as they were typed.
fn by_status(graded: &GradedRun) -> GradedRun {
    let mut graded = graded.clone();
    for GradedSuite { name, cases, .. } in &mut graded.suites {
        *name = bare(name).to_owned();
        for case in cases {
            case.case_id = bare(&case.case_id).to_owned();
            case.verdict = match case.status {
                Status::Pass => Verdict::Pass,
                Status::Fail => Verdict::Fail,
                _ => Verdict::Unmeasured,
            };
            // The findings that stay cannot tell which checks hold, so the case has no score.
            case.checks.clear();
            if let Some(literal) = &case.literal {
                let contracts = &literal.later.contract_failures;
                let faults = [&literal.missing_cites, &literal.missing_mentions, &literal.fabricated_cites, contracts];
                case.findings
                    .retain(|finding| faults.iter().copied().flatten().any(|fault| fault.ends_with(&finding.term)));
            }
            case.findings.retain(|_| case.status == Status::Fail);
            case.findings.iter_mut().for_each(|finding| (finding.state, finding.settled_by) = (State::Failed, None));
        }
    }
    graded
}

/// The script leaves out what it never asked. Such a case went unmeasured, and was not removed.
fn add_unanswered(suite: &str, before: &GradedRun, after: &mut GradedRun) {
    let Some(later) = after.suites.iter_mut().find(|later| later.name == suite) else { return };
    let asked: HashSet<String> = later.cases.iter().map(|case| question_wording(case.question())).collect();
    let lost =
        before.cases().filter(|case| case.suite() == suite && !asked.contains(&question_wording(case.question())));
    later.cases.extend(lost.map(|case| GradedCase {
        status: Status::Unanswered,
        verdict: Verdict::Unmeasured,
        findings: Vec::new(),
        error: None,
        ..case.clone()
    }));
}

/// Cases pair by their question, and by their fixture's hash where both runs have one.
fn key_by_fixture(before: &mut GradedRun, after: &mut GradedRun) {
    let mut is_hashed: HashMap<String, bool> = HashMap::new();
    for case in before.cases().chain(after.cases()) {
        *is_hashed.entry(question_wording(case.question())).or_insert(true) &= case.fixture_sha256.is_some();
    }
    for case in before.suites.iter_mut().chain(&mut after.suites).flat_map(|suite| &mut suite.cases) {
        let question = question_wording(case.question());
        case.case_sha256 = case.fixture_sha256.clone().filter(|_| is_hashed[&question]).unwrap_or(question);
    }
}
