//! The report as JUnit XML: a failed case is a failure, an unmeasured one an error, an undecided one skipped.

use std::time::Duration;

use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};

use super::overview::reasons;
use super::{CaseReport, Report, Status};
use crate::grade::Verdict;
use crate::wording::{excerpt, inert};

/// XML cannot hold control characters or these two at all, not even escaped.
fn legal(text: &str) -> String {
    inert(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}

pub fn junit(report: &Report) -> String {
    let mut xml = quick_junit::Report::new("viva");
    for suite in &report.suites {
        let mut tests = TestSuite::new(legal(&suite.master));
        tests.add_properties([
            ("instrument", legal(&suite.run.instrument).as_str()),
            ("viva_version", &suite.run.viva_version),
        ]);
        tests.add_test_cases(suite.results.iter().map(test_case));
        xml.add_test_suite(tests);
    }
    xml.to_string().expect("writing XML to memory cannot fail")
}

fn test_case(case: &CaseReport) -> TestCase {
    let mut status = match case.verdict {
        Verdict::Pass => TestCaseStatus::success(),
        Verdict::Fail => TestCaseStatus::non_success(NonSuccessKind::Failure),
        Verdict::Unmeasured if case.status != Status::Sealed => TestCaseStatus::non_success(NonSuccessKind::Error),
        Verdict::Undecided | Verdict::Unmeasured => TestCaseStatus::skipped(),
    };
    let reasons = reasons(case);
    status.set_message(legal(&excerpt(&reasons.join("; "), 500))).set_description(legal(&reasons.join("\n")));
    if case.verdict == Verdict::Unmeasured {
        status.set_type(case.status.to_string());
    }
    let mut test = TestCase::new(legal(&format!("{} {}", case.label(), excerpt(&case.question, 80))), status);
    test.set_classname(legal(case.suite()));
    if let Some(latency) = case.usage.as_ref().and_then(|usage| usage.latency_ms) {
        test.set_time(Duration::from_millis(latency));
    }
    if case.verdict != Verdict::Pass {
        let exchanges =
            case.exchanges().into_iter().map(|said| format!("Q: {}\nA: {}\n", said.question, said.whole_answer()));
        test.set_system_out(legal(&exchanges.collect::<String>()));
    }
    test
}
