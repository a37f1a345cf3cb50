//! The report as JUnit XML: a failed case is a failure, an unmeasured one an error, an undecided one skipped.

use std::time::Duration;

use quick_junit::{NonSuccessKind, Property, TestCase, TestCaseStatus, TestSuite};

use super::{Outlook, Score, Trust, conclusion, reasons};
use crate::grade::{GradedCase, GradedRun, Status, Verdict};
use crate::support::{excerpt, inert};

/// XML cannot hold control characters or these two at all, not even escaped.
fn legal(text: &str) -> String {
    inert(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}

/// CI servers refuse large files, so a case's text is cut here.
const BODY: usize = 8 * 1024;

fn body(text: &str) -> String {
    match text.split_at(text.floor_char_boundary(BODY)) {
        (whole, "") => legal(whole),
        (head, rest) => format!("{}\n[{} more bytes are in the JSON and HTML reports]", legal(head), rest.len()),
    }
}

pub fn junit(graded: &GradedRun) -> String {
    let (mut xml, headline) = (quick_junit::Report::new("viva"), legal(&conclusion(graded)));
    let elapsed = Duration::try_from_secs_f64(graded.info().map_or(0.0, |run| run.elapsed_s)).unwrap_or_default();
    let (cases, trust) = (graded.cases().count(), Trust::of(graded).map(|trust| trust.facts()).unwrap_or_default());
    xml.set_time(elapsed);
    for suite in &graded.suites {
        let mut tests = TestSuite::new(legal(&suite.name));
        tests.add_properties([
            ("instrument", legal(&graded.info.instrument).as_str()),
            ("viva_version", &graded.info.viva_version),
            ("headline", &headline),
            ("pass_bounds", &Outlook::of(suite.cases.iter()).pass_bounds.join("–")),
            ("score_bounds", &Score::of(&suite.cases).to_string()),
        ]);
        tests.add_properties(graded.info.warnings.iter().map(|warning| Property::new("warning", legal(warning))));
        for (label, fact) in &trust {
            tests.add_property((label.to_lowercase().replace(' ', "_").as_str(), fact.as_str()));
        }
        // Suites are asked side by side, so each has its share of the run's time.
        tests.set_time(elapsed.mul_f64(suite.cases.len() as f64 / cases as f64));
        tests.add_test_cases(suite.cases.iter().map(test_case));
        xml.add_test_suite(tests);
    }
    xml.to_string().expect("writing XML to memory cannot fail")
}

fn test_case(case: &GradedCase) -> TestCase {
    let mut status = match case.verdict {
        Verdict::Pass => TestCaseStatus::success(),
        Verdict::Fail => TestCaseStatus::non_success(NonSuccessKind::Failure),
        Verdict::Unmeasured if case.status != Status::Sealed => TestCaseStatus::non_success(NonSuccessKind::Error),
        Verdict::Undecided | Verdict::Unmeasured => TestCaseStatus::skipped(),
    };
    let reasons = reasons(case);
    status.set_message(legal(&excerpt(&reasons.join("; "), 500))).set_description(body(&reasons.join("\n")));
    if case.verdict == Verdict::Unmeasured {
        status.set_type(case.status.to_string());
    } else if case.fails_on_wording_alone() {
        status.set_type("wording");
    }
    let mut test = TestCase::new(legal(&format!("{} {}", case.label(), excerpt(case.question(), 80))), status);
    test.set_classname(legal(case.suite()));
    if let Some(latency) = case.usage.as_ref().and_then(|usage| usage.latency_ms) {
        test.set_time(Duration::from_millis(latency));
    }
    if case.verdict != Verdict::Pass {
        let exchanges = case.turns.iter().map(|said| format!("Q: {}\nA: {}\n", said.question, said.whole_answer()));
        test.set_system_out(body(&exchanges.collect::<String>()));
    }
    test
}
