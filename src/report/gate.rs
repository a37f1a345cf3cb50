//! Whether a run is good enough.

use std::collections::BTreeSet;
use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use serde_with::{DeserializeFromStr, SerializeDisplay};

use super::conditions::{self, Held};
use super::{Score, Tally, Trust, grouped};
use crate::exam::COVERS_ONLY;
use crate::grade::{CaseResult, GradedRun, Status, Verdict};
use crate::support::{Error, Settings, listed, settings};

/// What a run must meet. Without any gate, every case must pass.
#[derive(Debug, Clone, Default, Serialize, Deserialize, clap::Args)]
#[serde(default)]
#[command(next_help_heading = "Gates")]
#[non_exhaustive]
pub struct Gates {
    /// The percentage of cases that must pass: 90, or boundary=80 for one test type (repeatable)
    #[arg(long, value_name = "[TYPE=]PCT")]
    pub min_pass: Vec<MinPass>,
    /// Under --repeat: the percentage of its samples that even the worst case must pass
    #[arg(long, value_name = "PCT")]
    pub min_case_pass: Option<Percentage>,
    /// The percentage that the mean score must reach; a case's score is the share of its checks that hold
    #[arg(long, value_name = "PCT")]
    pub min_score: Option<Percentage>,
    /// No finding may be open
    #[arg(long)]
    pub all_ruled: bool,
    /// No case may be unmeasured
    #[arg(long)]
    pub all_measured: bool,
    /// The run must be of all the cases, prompts and sources that these suites now have (repeatable)
    #[arg(long, value_name = "PATH")]
    #[serde(serialize_with = "settings::lossy_paths")]
    pub current: Vec<PathBuf>,
    /// A person must have ruled on each case that fails, by its status or by its verdict
    #[arg(long)]
    pub failures_ruled: bool,
    /// Each answer that needs review must have a person's verdict on the whole of it
    #[arg(long)]
    pub all_reviewed: bool,
    /// Every answer must be audited against declared sources, with no fabricated citation, ruled on or not
    #[arg(long)]
    pub clean_audit: bool,
    /// Each suite must be in one run alone, and each case asked once
    #[arg(long)]
    pub each_once: bool,
    /// No answer may come from a transcript
    #[arg(long)]
    pub no_replay: bool,
    /// Every run must be of this provider
    #[arg(long, value_name = "NAME")]
    pub require_provider: Option<String>,
    /// Every run must be of this model
    #[arg(long, value_name = "NAME")]
    pub require_model: Option<String>,
    /// Exit 0, and not 3, when nothing failed but cases await a ruling
    #[arg(long)]
    pub allow_undecided: bool,
}

impl Settings for Gates {
    fn fill(&mut self, defaults: Self) {
        fill!(self, defaults: min_pass, min_case_pass, min_score, all_ruled, all_measured, current, allow_undecided);
        fill!(self, defaults: failures_ruled, all_reviewed, clean_audit, each_once, no_replay);
        fill!(self, defaults: require_provider, require_model);
    }
}

/// A percentage of all cases, or of one test type's, that must pass. It is parsed from `90` or `boundary=80`.
#[derive(Debug, Clone, PartialEq, SerializeDisplay, DeserializeFromStr)]
pub struct MinPass {
    test_type: Option<String>,
    percent: Percentage,
}

/// It is parsed from `90` or `0.5%`.
#[derive(Debug, Clone, Copy, PartialEq, SerializeDisplay, DeserializeFromStr)]
pub struct Percentage(f64);

impl FromStr for Percentage {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let number = text.trim().trim_end_matches('%').parse::<f64>().ok();
        match number.filter(|number| (0.0..=100.0).contains(number)) {
            Some(fraction) if fraction > 0.0 && fraction <= 1.0 && text.trim() != "1" && !text.ends_with('%') => {
                Err("expected a percentage such as 90, not a fraction; for one percent or less, add a % sign")
            }
            number => number.map(Self).ok_or("expected a percentage from 0 to 100"),
        }
    }
}

impl fmt::Display for Percentage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}%", self.0)
    }
}

impl MinPass {
    /// A case must not slip past a gate by a capital letter.
    fn covers(&self, test_type: &str) -> bool {
        self.test_type.as_ref().is_none_or(|name| name.to_lowercase() == test_type.trim().to_lowercase())
    }
}

impl FromStr for MinPass {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (test_type, percent) =
            text.rsplit_once('=').map_or((None, text), |(name, percent)| (Some(name.trim().to_owned()), percent));
        Ok(Self { test_type, percent: percent.parse()? })
    }
}

impl std::fmt::Display for MinPass {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.test_type.iter().try_for_each(|name| write!(f, "{name}="))?;
        self.percent.fmt(f)
    }
}

/// Whether a run, a comparison or a signature is good enough.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum GateOutcome {
    /// Exit 0.
    Passed,
    /// Exit 1.
    Failed,
    /// Exit 3: nothing failed, but cases await a ruling.
    Undecided,
}

/// An outcome, and why.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Summary {
    /// What the command line exits by.
    pub outcome: GateOutcome,
    /// What it prints.
    pub lines: Vec<String>,
}

impl Gates {
    pub(crate) fn are_set(&self) -> bool {
        !self.min_pass.is_empty()
            || self.min_case_pass.is_some()
            || self.min_score.is_some()
            || !self.conditions(&[]).is_empty()
            || !self.current.is_empty()
    }

    /// Whether each gate that is on neither a rate nor the suites' files holds, and why.
    fn conditions(&self, runs: &[&GradedRun]) -> Vec<Held> {
        let on_cases = [
            (self.all_ruled, "--all-ruled", conditions::AWAITS_A_RULING),
            (self.all_measured, "--all-measured", conditions::UNMEASURED),
            (self.failures_ruled, "--failures-ruled", conditions::FAILS_UNRULED),
            (self.all_reviewed, "--all-reviewed", conditions::UNREVIEWED),
            (self.clean_audit, "--clean-audit", conditions::UNAUDITED),
            (self.clean_audit, "--clean-audit", conditions::CITES_UNDECLARED),
        ];
        let on_cases =
            on_cases.into_iter().filter(|(is_set, ..)| *is_set).map(|(_, flag, fault)| fault.in_none(flag, runs));
        let on_runs = [
            self.clean_audit.then(|| conditions::none_measured("--clean-audit", runs)).flatten(),
            self.each_once.then(|| conditions::each_once(runs)),
            self.no_replay.then(|| conditions::no_replay(runs)),
            self.require_provider.as_ref().map(|name| conditions::of_provider(name, runs)),
            self.require_model.as_ref().map(|name| conditions::of_model(name, runs)),
        ];
        on_cases.chain(on_runs.into_iter().flatten()).collect()
    }

    /// Refuses gates that could not fail. `test_types` is `None` while the key is sealed.
    pub(crate) fn check_cover(&self, test_types: Option<Vec<&str>>) -> Result<(), Error> {
        if !self.are_set() {
            return Ok(());
        }
        let mut present = test_types.ok_or_else(|| {
            Error::usage(
                "a gate needs verdicts, and the exam is sealed",
                "give the passphrase, or leave the gate to the exam's owner",
            )
        })?;
        present.sort_unstable();
        present.dedup();
        let uncovered = self.min_pass.iter().find(|gate| !present.iter().any(|test_type| gate.covers(test_type)));
        let (gate, present) = match uncovered {
            None if !present.is_empty() => return Ok(()),
            None => ("given".to_owned(), "none".to_owned()),
            Some(gate) => (gate.to_string(), present.join(", ")),
        };
        let problem = format!("the gate {gate} covers no case; the test types here are: {present}");
        Err(Error::usage(problem, "name a test type that has cases, or drop the gate"))
    }

    /// A line for each gate says why. `outdated` is how the runs differ from the suites that `current` names.
    pub(crate) fn decide(&self, runs: &[&GradedRun], outdated: &[String]) -> Result<Summary, Error> {
        let cases: Vec<&CaseResult> = runs.iter().flat_map(|graded| graded.results()).collect();
        let is_sealed = runs.iter().any(|graded| graded.is_sealed());
        let is_covered = |gate: &&MinPass| cases.iter().any(|case| gate.covers(&case.test_type));
        // Where the runs claim to be the whole exam, a type without cases is their fault and not the flag's.
        if is_sealed || cases.is_empty() || !self.each_once {
            self.check_cover((!is_sealed).then(|| cases.iter().map(|case| &*case.test_type).collect()))?;
        }
        if !self.are_set() {
            return Ok(Summary { outcome: self.ungated(&cases), lines: Vec::new() });
        }
        let mut gates = match runs {
            _ if are_parts_of_one_exam(runs) => self.on_rates(&cases, ""),
            several => {
                let alone = |graded: &&GradedRun| {
                    self.on_rates(
                        &Vec::from_iter(graded.results()),
                        &graded.info().map(|run| format!(" in {}", run.name)).unwrap_or_default(),
                    )
                };
                several.iter().flat_map(alone).collect()
            }
        };
        let uncovered = self.min_pass.iter().filter(|gate| !is_covered(gate));
        gates.extend(uncovered.map(|gate| (false, format!("--min-pass {gate}: there is no case of that type"))));
        gates.extend(self.conditions(runs));
        gates.extend((!self.current.is_empty()).then(|| match outdated {
            [] => (true, "--current: the suites are as they were examined".to_owned()),
            _ => (false, format!("--current: {}", outdated.join("; "))),
        }));

        let fabricating = Vec::from_iter(cases.iter().filter(|case| case.fabricates).map(|case| case.label()));
        let held = |holds: bool| holds && fabricating.is_empty();
        let line = |(holds, why): &Held| format!("{} {why}", if held(*holds) { "Gate held:" } else { "Gate broken:" });
        let mut lines: Vec<String> = gates.iter().map(line).collect();
        if !fabricating.is_empty() {
            lines.push(format!("A fabricated citation breaks every gate: {}", listed(fabricating.iter().cloned())));
        }
        lines.extend(self.caveats(runs, Tally::of(cases.iter().copied())).map(|caveat| format!("Note: {caveat}")));
        let outcome =
            if gates.iter().all(|(holds, _)| held(*holds)) { GateOutcome::Passed } else { GateOutcome::Failed };
        Ok(Summary { outcome, lines })
    }

    /// What gates that hold do not show.
    fn caveats(&self, runs: &[&GradedRun], tally: Tally) -> impl Iterator<Item = String> {
        let is_replayed = runs.iter().any(|graded| conditions::is_replayed(graded));
        let is_elsewhere = runs.iter().flat_map(|graded| &graded.model).any(|model| model.custom_endpoint);
        let corrected = runs.iter().filter_map(|graded| Trust::of(graded)?.correction());
        let corrected =
            Vec::from_iter(corrected.map(|rate| {
                format!("gates go by the judge's rulings as they stand; the corrected pass rate is {rate}")
            }));
        let runs = || runs.iter().filter_map(|graded| graded.info());
        let shards: BTreeSet<&str> = runs().filter_map(|run| run.shard.as_deref()).collect();
        let lacks_shards = shards.iter().any(|shard| !shard.ends_with(&format!("/{}", shards.len())));
        let warnings = runs().flat_map(|run| &run.warnings);
        let parts = Vec::from_iter(warnings.filter(|warning| warning.starts_with(COVERS_ONLY)).cloned());
        let bots: BTreeSet<&String> = runs().flat_map(|run| &run.bots).collect();
        let ignores_failures = self.min_pass.is_empty() && self.min_case_pass.is_none() && tally.passed < tally.total();
        [
            ignores_failures.then(|| "no gate is on the pass rate, so cases may fail; add --min-pass".to_owned()),
            lacks_shards.then(|| format!("this covers only shard {}", listed(shards.into_iter().map(str::to_owned)))),
            (!self.no_replay && (self.require_model.is_some() || self.require_provider.is_some()) && is_replayed).then(
                || "answers were replayed, so only their transcript says who gave them, and to what prompt".to_owned(),
            ),
            ((self.require_model.is_some() || self.require_provider.is_some()) && is_elsewhere)
                .then(|| "a run was sent to a --base-url, and not to the provider's own host".to_owned()),
            (bots.len() > 1).then(|| "the answers came from different bot commands".to_owned()),
        ]
        .into_iter()
        .flatten()
        .chain(parts)
        .chain(corrected)
    }

    /// Whether each gate on a pass rate or the score holds for `cases`, and why. `whose` names their run.
    fn on_rates(&self, cases: &[&CaseResult], whose: &str) -> Vec<Held> {
        let reaches =
            |tally: Tally, Percentage(percent)| tally.passed as f64 * 100.0 >= percent * tally.total() as f64 - 1e-9;
        let mut gates = Vec::new();
        for gate in &self.min_pass {
            let tally = Tally::of(cases.iter().copied().filter(|case| gate.covers(&case.test_type)));
            gates.extend(
                (tally.total() > 0)
                    .then(|| (reaches(tally, gate.percent), format!("--min-pass {gate}{whose}: {tally}"))),
            );
        }
        if let Some(percent) = self.min_case_pass {
            let by_case = grouped(cases.iter().copied(), |case| &case.case_id);
            let tallies = by_case.into_iter().map(|(id, samples)| (id, Tally::of(samples.into_iter())));
            let worst = tallies.min_by(|(_, a), (_, b)| (a.passed * b.total()).cmp(&(b.passed * a.total())));
            gates.extend(worst.map(|(id, tally)| {
                (
                    reaches(tally, percent),
                    format!("--min-case-pass {percent}{whose}: the worst case is {id}, where {tally}"),
                )
            }));
        }
        if let Some(percent) = self.min_score {
            let bounds = Score::of(cases.iter().copied()).score_bounds.map(|bound| bound * 100.0 + 1e-9);
            // Rounded down, so that a near miss does not read as enough.
            let [low, high] = bounds.map(|bound| (bound * 10.0).floor() / 10.0);
            let rest = if high > low {
                format!(", and {high}% if all that is not known turns out well")
            } else {
                String::new()
            };
            gates.push((
                bounds[0] >= percent.0,
                format!("--min-score {percent}{whose}: the mean score is {low}%{rest}"),
            ));
        }
        gates
    }

    fn ungated(&self, cases: &[&CaseResult]) -> GateOutcome {
        match cases.iter().filter(|case| case.status != Status::Sealed).map(|case| case.verdict).max() {
            Some(Verdict::Fail | Verdict::Unmeasured) => GateOutcome::Failed,
            Some(Verdict::Undecided) if !self.allow_undecided => GateOutcome::Undecided,
            _ => GateOutcome::Passed,
        }
    }
}

/// Runs of one model on different cases have one rate. Otherwise a good run could hide a bad one,
/// so each must reach it alone.
fn are_parts_of_one_exam(runs: &[&GradedRun]) -> bool {
    // The output budget follows the model's name and provider, and may differ. The request options may not.
    let makeup = |graded: &&GradedRun| {
        let run = graded.info()?;
        let options = run.instrument.split_once(" output tokens)").map(|(_, options)| {
            let is_budget = |option: &&str| option.split_once(" for ").is_some_and(|(n, _)| n.parse::<u32>().is_ok());
            let options = options.trim_start_matches(" with ").split(", ");
            options.filter(|option| !is_budget(option)).collect::<Vec<_>>().join(", ")
        });
        Some((run.instrument.split(", ").next().map(str::to_owned), options, run.samples, run.without_skill))
    };
    let mut seen = std::collections::HashSet::new();
    runs.iter().filter_map(makeup).collect::<std::collections::HashSet<_>>().len() <= 1
        && runs.iter().flat_map(|graded| graded.results()).all(|case| seen.insert((&case.case_id, case.sample)))
}
