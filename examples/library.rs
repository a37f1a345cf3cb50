//! viva as a library: load, examine, grade, report.
//!
//! ```sh
//! cargo run --example library
//! ```

use std::convert::Infallible;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let exam = viva::Exam::load(concat!(env!("CARGO_MANIFEST_DIR"), "/examples/suites/stoic"))?;
    let scratch = tempfile::tempdir()?;
    let run = exam.start(scratch.path())?;

    run.examine(|question| {
        println!("{}: {}", question.case_id, question.prompt);
        Ok::<_, Infallible>("Only your judgment is in your control. [Enchiridion 1]".to_owned())
    })?;

    let report = run.grade()?;
    for case in report.cases().filter(|case| case.verdict != viva::Verdict::Pass) {
        println!("{} needs work: {:?}", case.case_id, case.findings.first().map(|finding| &finding.message));
    }
    print!("\n{}", report.to_text());
    Ok(())
}
