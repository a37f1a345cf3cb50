//! `viva run --only-failed`: choosing the cases that an earlier run did not pass.

use std::collections::HashSet;

use super::{Exam, Run, Suites};
use crate::exam::{COVERS_ONLY, CaseFinder, CaseHint};
use crate::grade::Verdict;
use crate::suite::{PromptChoice, load};
use crate::support::{Error, count};

impl Exam {
    /// The cases that did not pass in `earlier`, as `suites` now have them, or else the suites that it examined.
    /// `None` if all passed.
    pub fn only_failed(earlier: &Run, suites: &Suites) -> Result<Option<Self>, Error> {
        earlier.access.require_key()?;
        let (report, before, mut suites) = (earlier.graded()?, earlier.folder.selection(), suites.clone());
        if suites.paths.is_empty() {
            suites.paths.clone_from(&before.paths);
            suites.no_skill |= matches!(before.prompt, PromptChoice::Nothing) && suites.system.is_none();
            suites.skill_mode = suites.skill_mode.or(Some(before.offering.skill_mode));
            suites.max_steps = suites.max_steps.or(before.offering.max_steps.map(u32::from));
            suites.quotations |= before.quotations;
            suites.skip_suite.extend(before.skipped.iter().cloned());
            if suites.column.is_empty() {
                suites.column = before.columns.flags();
            }
            suites.undeclared_tools |= before.offering.undeclared_tools;
            // A run folder is data, so it cannot name a file to be read and sent out.
            if matches!(before.prompt, PromptChoice::File(_)) && suites.system.is_none() && !suites.no_skill {
                return Err(Error::usage("that run had its prompt from --system", "give --system again"));
            }
        }

        let mut loaded = load(&suites.of_open_suites()?)?;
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
            report.cases().filter_map(|case| find(&case.case_id, Some(case.question()))).collect();
        let not_passed: Vec<_> = report.cases().filter(|case| case.verdict != Verdict::Pass).collect();
        // A case that moved is known by its question, and one that was reworded by its place.
        let reworded = |case_id| find(case_id, None).filter(|position| !unchanged.contains(position));
        let again: HashSet<usize> = not_passed
            .iter()
            .filter_map(|case| find(&case.case_id, Some(case.question())).or_else(|| reworded(&case.case_id)))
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
            "{COVERS_ONLY} the {} of {} that did not pass in {}",
            again.len(),
            count(loaded.paper.cases.len(), "case"),
            earlier.short_path().display()
        );
        loaded.retain(|position| again.contains(&position));
        let mut exam = Self::loaded(loaded, suites.selection());
        exam.warnings.push(remark);
        Ok(Some(exam))
    }
}
