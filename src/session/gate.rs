//! Holding runs to gates.

use std::collections::BTreeSet;
use std::path::Path;

use super::{Access, JudgeRun, Run};
use crate::exam::{Paper, Plan};
use crate::grade::GradedRun;
use crate::report::{Gates, Summary, conclusion, differences, fingerprints};
use crate::suite::{Offering, PromptChoice, Selection, load};
use crate::support::Error;

impl Gates {
    /// Holds `runs` to the gates, as they now stand. `system` is the file that they had as their prompt, if any.
    pub fn check(&self, runs: &[Run], system: Option<&Path>) -> Result<Summary, Error> {
        let graded = runs.iter().map(|run| run.access.require_key().and_then(|_| run.graded()));
        let graded: Vec<GradedRun> = graded.collect::<Result<_, _>>()?;
        if graded.iter().all(|graded| graded.suites.is_empty()) {
            let problem = "the run has no cases, so a gate on it could not fail";
            return Err(Error::usage(problem, "merge the shards, and gate the whole"));
        }
        let mut outdated = self.outdated(runs, system)?;
        let unstable = graded.iter().flat_map(|graded| &graded.suites).filter(|suite| suite.inputs_changed());
        outdated.extend(unstable.map(|suite| format!("{} changed while it was asked", suite.name)));
        let mut summary = self.decide(&Vec::from_iter(&graded), &outdated)?;
        let name = |run: &Run| if runs.len() > 1 { format!("{}: ", run.short_path().display()) } else { String::new() };
        summary.lines.splice(..0, runs.iter().zip(&graded).map(|(run, graded)| name(run) + &conclusion(graded)));
        let unfinished = "a judge was cut off, and its replies are not counted; run the command that it printed";
        let cut_off = runs.iter().filter(|run| JudgeRun::is_cut_off(run));
        summary.lines.extend(cut_off.map(|run| format!("Note: {}{unfinished}", name(run))));
        Ok(summary)
    }

    /// Refuses, before anything is spent, gates that could not be decided.
    pub(crate) fn check_ahead(
        &self,
        paper: &Paper,
        plan: &Plan,
        access: &Access,
        selection: &Selection,
    ) -> Result<(), Error> {
        if !self.are_set() {
            return Ok(());
        }
        let test_types = access.key().map(|key| {
            let covered =
                key.rubrics.iter().enumerate().filter(|(position, _)| plan.covers(*position, paper.cases.len()));
            BTreeSet::from_iter(covered.map(|(_, rubric)| rubric.open().test_type))
        });
        self.check_cover(test_types.as_ref().map(|names| names.iter().map(String::as_str).collect()))?;
        let offering = Offering { skill_mode: paper.skill_mode, undeclared_tools: true, ..Offering::default() };
        let columns = selection.columns.clone();
        Ok(load(&Selection { paths: self.current.clone(), offering, columns, ..Selection::default() }).map(drop)?)
    }

    /// How `runs`, taken together, differ from the suites that `current` names.
    pub(crate) fn outdated(&self, runs: &[Run], system: Option<&Path>) -> Result<Vec<String>, Error> {
        // Runs that were made in different ways are each held to the suites as that way reads them.
        let (mut groups, mut found): (Vec<(Selection, Vec<_>)>, _) = (Vec::new(), Vec::new());
        for Run { folder, access, .. } in runs.iter().filter(|_| !self.current.is_empty()) {
            let Selection { fidelity_only, quotations, offering, ref prompt, ref columns, .. } = *folder.selection();
            let (paths, columns) = (self.current.clone(), columns.clone());
            let mut selection =
                Selection { paths, columns, fidelity_only, quotations, offering, ..Selection::default() };
            match (prompt, system) {
                (PromptChoice::File(_), Some(path)) => selection.prompt = PromptChoice::File(path.to_owned()),
                // A run folder is data, so the file that it names is not read.
                (PromptChoice::File(_), None) => {
                    found.push("its prompt came from --system, so give that to `viva gate` too".to_owned())
                }
                _ => {}
            }
            let examined = fingerprints(folder.paper(), access.require_key()?, folder.plan());
            match groups.iter_mut().find(|(other, _)| *other == selection) {
                Some((_, earlier)) => earlier.extend(examined),
                None => groups.push((selection, examined)),
            }
        }
        let has_own_prompt = |run: &Run| matches!(run.folder.selection().prompt, PromptChoice::Skill);
        if let Some(path) = system.filter(|_| !self.current.is_empty() && runs.iter().all(has_own_prompt)) {
            found.push(format!("it was not made with --system {}", path.display()));
        }
        let with_current = |(selection, examined)| {
            load(&selection).map(|now| [examined, fingerprints(&now.paper, &now.key, &Plan::default())])
        };
        found.extend(differences(&groups.into_iter().map(with_current).collect::<Result<Vec<_>, _>>()?));
        Ok(found)
    }
}
