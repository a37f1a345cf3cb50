//! Comparing with a report of the original script, which has the literal reading and nothing else.

use std::collections::{HashMap, HashSet};

use crate::compat::names::bare;
use crate::exam::question_wording;
use crate::grade::{CaseResult, GradedCase, GradedRun, State, Status, Verdict};
use crate::report::Report;
use crate::support::{count, listed};

/// A run's cases, by the names of their suites.
type Suites = Vec<(String, Vec<GradedCase>)>;

fn cases(suites: &Suites) -> impl Iterator<Item = &GradedCase> {
    suites.iter().flat_map(|(_, cases)| cases)
}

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
    let is_known = [&before, &after].iter().all(|run| cases(run).all(|case| case.fixture_sha256.is_some()));
    if !is_known {
        warnings
            .push("not every case has a `fixture_sha256`, so its checks may differ where its question does not".into());
    }
    key_by_fixture(&mut before, &mut after);
    let [before, mut after] = [(sides[0].1, before), (sides[1].1, after)].map(|(report, suites)| {
        let mut graded = report.graded.without_suites();
        for (name, cases) in suites {
            graded.begin_suite(name, None, None);
            cases.iter().for_each(|case| graded.add(case));
        }
        graded
    });
    // The script's version is not in its report.
    after.info.viva_version.clone_from(&before.info.viva_version);
    ([before, after], warnings)
}

fn caveats(name: &str, Report { graded, original, .. }: &Report) -> Vec<String> {
    let passing_but = |verdict, state: &str| {
        let cases = graded.results().filter(move |case| case.status == Status::Pass && case.verdict == verdict);
        let (number, labels) = (cases.clone().count(), listed(cases.map(CaseResult::label)));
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
fn by_status(graded: &GradedRun) -> Suites {
    let mut suites =
        Suites::from_iter(graded.suites.iter().map(|suite| {
            (bare(&suite.name).to_owned(), suite.results.iter().map(|result| graded.case(result)).collect())
        }));
    for (_, cases) in &mut suites {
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
    suites
}

/// The script leaves out what it never asked. Such a case went unmeasured, and was not removed.
fn add_unanswered(suite: &str, before: &Suites, after: &mut Suites) {
    let Some((_, later)) = after.iter_mut().find(|(name, _)| name == suite) else { return };
    let asked: HashSet<String> = later.iter().map(|case| question_wording(case.question())).collect();
    let lost =
        cases(before).filter(|case| case.suite() == suite && !asked.contains(&question_wording(case.question())));
    later.extend(lost.map(|case| GradedCase {
        status: Status::Unanswered,
        verdict: Verdict::Unmeasured,
        findings: Vec::new(),
        error: None,
        ..case.clone()
    }));
}

/// Cases pair by their question, and by their fixture's hash where both runs have one.
fn key_by_fixture(before: &mut Suites, after: &mut Suites) {
    let mut is_hashed: HashMap<String, bool> = HashMap::new();
    for case in cases(before).chain(cases(after)) {
        *is_hashed.entry(question_wording(case.question())).or_insert(true) &= case.fixture_sha256.is_some();
    }
    for case in before.iter_mut().chain(after).flat_map(|(_, cases)| cases) {
        let question = question_wording(case.question());
        case.case_sha256 = case.fixture_sha256.clone().filter(|_| is_hashed[&question]).unwrap_or(question);
    }
}
