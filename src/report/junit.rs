//! The report as JUnit XML: a failed case is a failure, an unmeasured one an error, an undecided one skipped.

use std::io::{self, Write};

use quick_xml::events::{BytesDecl, BytesText, Event};
use quick_xml::writer::{ElementWriter, Writer};

use super::{Outlook, Score, Trust, conclusion, reasons};
use crate::grade::{CaseResult, GradedCase, GradedRun, Status, Verdict};
use crate::support::{excerpt, inert};

type Xml<'a> = Writer<&'a mut dyn Write>;

/// XML cannot hold control characters or these two at all, not even escaped.
fn legal(text: &str) -> String {
    inert(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}

/// CI servers refuse large files, so a case's text is cut here.
const BODY: usize = 8 * 1024;

fn body(text: &str) -> BytesText<'static> {
    let body = match text.split_at(text.floor_char_boundary(BODY)) {
        (whole, "") => legal(whole),
        (head, rest) => format!("{}\n[{} more bytes are in the JSON and HTML reports]", legal(head), rest.len()),
    };
    BytesText::new(&body).into_owned()
}

fn element<'a, 'out>(
    xml: &'a mut Xml<'out>,
    name: &'a str,
    attributes: impl IntoIterator<Item = (&'static str, String)>,
) -> ElementWriter<'a, &'out mut dyn Write> {
    let add = |element: ElementWriter<'a, _>, (key, value): (_, String)| element.with_attribute((key, &*legal(&value)));
    attributes.into_iter().fold(xml.create_element(name), add)
}

/// The element that says how a case did not pass.
fn outcome(status: Status, verdict: Verdict) -> Option<&'static str> {
    match verdict {
        Verdict::Pass => None,
        Verdict::Fail => Some("failure"),
        Verdict::Unmeasured if status != Status::Sealed => Some("error"),
        Verdict::Undecided | Verdict::Unmeasured => Some("skipped"),
    }
}

fn heading<'a>(
    name: &str,
    cases: impl Iterator<Item = &'a CaseResult> + Clone,
    seconds: f64,
) -> [(&'static str, String); 6] {
    let having =
        |name| cases.clone().filter(|case| outcome(case.status, case.verdict) == Some(name)).count().to_string();
    [
        ("name", name.to_owned()),
        ("tests", cases.clone().count().to_string()),
        ("skipped", having("skipped")),
        ("failures", having("failure")),
        ("errors", having("error")),
        ("time", format!("{seconds:.3}")),
    ]
}

pub fn junit(graded: &GradedRun, out: &mut dyn Write) -> io::Result<()> {
    let (mut xml, headline) = (Writer::new_with_indent(out, b' ', 4), conclusion(graded));
    let elapsed_s = graded.info().map_or(0.0, |run| run.elapsed_s);
    let (cases, trust) = (graded.results().count(), Trust::of(graded).map(|trust| trust.facts()).unwrap_or_default());
    xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    element(&mut xml, "testsuites", heading("viva", graded.results(), elapsed_s)).write_inner_content(|xml| {
        for suite in &graded.suites {
            let own = [
                ("instrument", graded.info.instrument.clone()),
                ("viva_version", graded.info.viva_version.clone()),
                ("headline", headline.clone()),
                ("pass_bounds", Outlook::of(suite.results.iter()).pass_bounds.join("–")),
                ("score_bounds", Score::of(suite.results.iter()).to_string()),
            ];
            let warnings = graded.info.warnings.iter().map(|warning| ("warning", warning.clone()));
            let mut properties = own.into_iter().chain(warnings).chain(trust.iter().cloned());
            // Suites are asked side by side, so each has its share of the run's time.
            let seconds = elapsed_s * suite.results.len() as f64 / cases.max(1) as f64;
            element(xml, "testsuite", heading(&suite.name, suite.results.iter(), seconds)).write_inner_content(
                |xml| {
                    xml.create_element("properties").write_inner_content(|xml| {
                        properties.try_for_each(|(label, value)| {
                            let name = label.to_lowercase().replace(' ', "_");
                            element(xml, "property", [("name", name), ("value", value)]).write_empty().map(drop)
                        })
                    })?;
                    suite.results.iter().try_for_each(|result| test_case(xml, &graded.case(result)))
                },
            )?;
        }
        Ok(())
    })?;
    xml.write_indent()
}

fn test_case(xml: &mut Xml<'_>, case: &GradedCase) -> io::Result<()> {
    let names = [
        ("name", format!("{} {}", case.label(), excerpt(case.question(), 80))),
        ("classname", case.suite().to_owned()),
    ];
    let latency_ms = case.usage.as_ref().and_then(|usage| usage.latency_ms);
    let time = latency_ms.map(|latency| ("time", format!("{:.3}", latency as f64 / 1000.0)));
    let test = element(xml, "testcase", names.into_iter().chain(time));
    let Some(outcome) = outcome(case.status, case.verdict) else { return test.write_empty().map(drop) };
    let kind = match case.verdict {
        Verdict::Unmeasured => Some(case.status.to_string()),
        _ => case.fails_on_wording_alone().then(|| "wording".to_owned()),
    };
    let reasons = reasons(case);
    let attributes =
        [("message", excerpt(&reasons.join("; "), 500))].into_iter().chain(kind.map(|kind| ("type", kind)));
    let exchanges = case.turns.iter().map(|said| format!("Q: {}\nA: {}\n", said.question, said.whole_answer()));
    let written = test.write_inner_content(|xml| {
        element(xml, outcome, attributes).write_text_content(body(&reasons.join("\n")))?;
        xml.create_element("system-out").write_text_content(body(&exchanges.collect::<String>())).map(drop)
    });
    written.map(drop)
}
