//! `viva run --only-failed`: choosing the cases that an earlier run did not pass.

use std::collections::HashSet;
use std::path::Path;

use crate::Error;
use crate::cli::args::{ExamArgs, Prepared};
use crate::grade::Verdict;
use crate::journal::RunFolder;
use crate::run::Run;
use crate::suite::{CaseFinder, CaseHint, PromptChoice};
use crate::wording::count;

/// The exam of those cases, with the warning that its reports must carry. `None` if all passed.
pub fn select(earlier: &Path, exam: &mut ExamArgs) -> Result<Option<(Prepared, String)>, Error> {
    let run = Run::open(RunFolder::open(earlier)?, || exam.passphrase.given())?;
    run.require_key()?;
    let report = run.report()?;
    if exam.suites.paths.is_empty() {
        let before = run.folder.selection();
        exam.suites.paths.clone_from(&before.paths);
        exam.suites.no_skill |= matches!(before.prompt, PromptChoice::Nothing) && exam.suites.system.is_none();
        // A run folder is data, so it cannot name a file to be read and sent out.
        if matches!(before.prompt, PromptChoice::File(_)) && exam.suites.system.is_none() && !exam.suites.no_skill {
            return Err(Error::usage("that run had its prompt from --system", "give --system again"));
        }
    }
    let mut loaded = exam.suites.load()?;

    let finder = CaseFinder::new(&loaded.paper);
    let find = |case_id: &str, question: Option<&str>| {
        finder
            .find(&CaseHint {
                case_id: Some(case_id.to_owned()),
                question: question.map(str::to_owned),
                ..CaseHint::default()
            })
            .ok()
            .flatten()
    };
    let unchanged: HashSet<usize> =
        report.cases().filter_map(|case| find(&case.case_id, Some(&case.question))).collect();
    let not_passed: Vec<_> = report.cases().filter(|case| case.verdict != Verdict::Pass).collect();
    // A case that moved is known by its question, and one that was reworded by its place.
    let reworded = |case_id| find(case_id, None).filter(|position| !unchanged.contains(position));
    let again: HashSet<usize> = not_passed
        .iter()
        .filter_map(|case| find(&case.case_id, Some(&case.question)).or_else(|| reworded(&case.case_id)))
        .collect();
    if not_passed.is_empty() {
        return Ok(None);
    }
    if again.is_empty() {
        return Err(Error::usage(
            "none of the cases that did not pass in that run is in these suites",
            "name the suites that it examined",
        ));
    }
    let remark = format!(
        "these figures cover only the {} of {} that did not pass in {}",
        again.len(),
        count(loaded.paper.cases.len(), "case"),
        earlier.display()
    );
    loaded.retain(|position| again.contains(&position));
    Ok(Some((exam.prepare_from(loaded)?, remark)))
}
