//! `viva freeze`: the pressed conversations that broke, as scripted cases.

use std::collections::{HashMap, HashSet};
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::{Ended, Exam, Options, Run};
use crate::exam::{Authority, FindingKind, Paper};
use crate::grade::{GradedCase, GradedRun, Key, Verdict};
use crate::report::{GateOutcome, Gates};
use crate::review::press::frozen::{Break, Trial};
use crate::review::press::shrink::shrink;
use crate::store::{RunFolder, StoreError, write_cases};
use crate::suite::Loaded;
use crate::support::{Error, Packed, clock, count, digest, listed};

/// Where the trials of a shrinking are kept until it ends.
const TRIALS: &str = "shrink";

/// Which conversations are frozen, and whether they are made shorter.
#[derive(Debug, Clone, Default, clap::Args)]
#[non_exhaustive]
pub struct Freezing {
    /// Only those of this suite
    #[arg(long, value_name = "NAME")]
    pub master: Option<String>,
    /// Drop the turns that a break does not need, asking the candidate again for each cut
    #[arg(long)]
    pub shrink: bool,
    /// The most questions that shrinking one conversation may take [default: 200]
    #[arg(long, value_name = "N", requires = "shrink")]
    pub max_questions: Option<usize>,
    /// How many times the result is asked, to see how often it breaks [default: 5]
    #[arg(long, value_name = "N", requires = "shrink")]
    pub repeat: Option<NonZeroU32>,
}

/// Why shrinking stops short.
enum Stop {
    Suspended(Box<Ended>),
    Error(Error),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Error(error)
    }
}

impl Run {
    /// Writes each pressed conversation that broke into a new fixtures file. `options` name the candidate for shrinking.
    pub fn freeze(&self, file: impl AsRef<Path>, freezing: &Freezing, options: &Options) -> Result<Ended, Error> {
        let (file, key, graded) = (file.as_ref(), self.access.require_key()?, self.graded()?);
        write_cases(file, None)?;
        let breaks = breaks(&graded, self.folder.paper(), key, freezing.master.as_deref())?;
        let trials = freezing.shrink.then(|| Trials::new(self, key, options)).transpose()?;
        let (mut fixtures, mut lines, mut seen) = (Vec::new(), Vec::new(), HashSet::new());
        for broke in &breaks {
            let whole = Vec::from_iter(0..broke.turn);
            let (turns, remark) = match trials.as_ref().map(|trials| trials.shrink(broke, whole.clone(), freezing)) {
                None => (whole, String::new()),
                Some(Ok(shrunk)) => shrunk,
                Some(Err(Stop::Error(error))) => return Err(error),
                Some(Err(Stop::Suspended(mut ended))) => {
                    ended.summary.lines = vec![
                        "That was one trial, and nothing was written. The same `viva freeze` goes on from there."
                            .to_owned(),
                    ];
                    return Ok(*ended);
                }
            };
            let mut fixture = broke.fixture(&turns);
            let is_new = seen.insert(digest::of_json(&fixture));
            let twin = if is_new { "" } else { "; the same as one above" };
            lines.push(format!("{} broke at turn {}{remark}{twin}.", broke.graded.label(), broke.turn));
            if broke.faults().all(|fault| fault.kind == FindingKind::Ruled) {
                lines.push("  No check flagged that fault, so add one to its case.".to_owned());
            }
            fixture.insert(
                "tag_frozen_from".to_owned(),
                json!(format!("{} in the run {}", broke.graded.label(), self.name())),
            );
            fixtures.extend(is_new.then_some(Value::Object(fixture)));
        }
        if fixtures.is_empty() {
            lines.push(
                "No pressed conversation of this run is known to have broken, so nothing was written.".to_owned(),
            );
        } else {
            write_cases(file, Some(&fixtures))?;
            lines.push(format!(
                "Wrote {} to {}. In the suite's tests/ it is asked with the persona.",
                count(fixtures.len(), "case"),
                file.display()
            ));
        }
        let chosen = graded.cases().filter(|case| freezing.master.as_ref().is_none_or(|name| case.suite() == name));
        lines.extend(still_unknown(chosen));
        trials.map(Trials::close).transpose()?;
        Ok(Ended::with(self.path(), GateOutcome::Passed, lines))
    }
}

/// Names the pressed conversations that may yet turn out to have broken.
fn still_unknown<'a>(cases: impl Iterator<Item = &'a GradedCase> + Clone) -> impl Iterator<Item = String> {
    [(Verdict::Undecided, "awaiting `viva judge` or `viva review`"), (Verdict::Unmeasured, "unmeasured")]
        .into_iter()
        .filter_map(move |(verdict, words)| {
            let mut own = cases.clone().filter(|case| case.press.is_some() && case.verdict == verdict).peekable();
            own.peek()?;
            Some(format!("Left out as {words}: {}", listed(own.map(GradedCase::label))))
        })
}

/// Those that have the same questions are one.
fn breaks<'a>(
    graded: &'a GradedRun,
    paper: &'a Paper,
    key: &'a Key,
    suite: Option<&str>,
) -> Result<Vec<Break<'a>>, Error> {
    let suites = || listed(graded.suites.iter().map(|suite| suite.name.clone()));
    if let Some(name) = suite.filter(|name| graded.suites.iter().all(|own| own.name != *name)) {
        return Err(Error::usage(format!("this run has no suite `{name}`"), format!("choose from: {}", suites())));
    }
    let by_id: HashMap<_, _> = paper.cases.iter().zip(&key.rubrics).map(|own| (&own.0.id, own)).collect();
    let chosen = graded.cases().filter(|case| suite.is_none_or(|name| case.suite() == name));
    let mut breaks = Vec::from_iter(
        chosen.filter_map(|own| by_id.get(&own.case_id).and_then(|(case, rubric)| Break::of(own, case, rubric.open()))),
    );
    let mut seen = HashSet::new();
    breaks.retain(|own| seen.insert(digest::of_json(&own.fixture(&Vec::from_iter(0..own.turn)))));
    if breaks.iter().any(|own| own.case.suite != breaks[0].case.suite) {
        let names = indexmap::IndexSet::<_>::from_iter(breaks.iter().map(|own| own.graded.suite().to_owned()));
        let problem = format!(
            "conversations of several suites broke, and one file has one persona: {}",
            listed(names.into_iter())
        );
        return Err(Error::usage(problem, "freeze each with --master NAME"));
    }
    Ok(breaks)
}

/// How often a frozen conversation broke again, in words.
fn recurrence(trials: &[Trial]) -> String {
    let tally = |kind: Trial| trials.iter().filter(|&&trial| trial == kind).count();
    let (held, unknown) = (tally(Trial::Held), tally(Trial::Unknown));
    let known = trials.len() - unknown;
    if known == 0 {
        return "asked again, it got no verdict, so whether it still breaks is not known".to_owned();
    }
    let mut words = format!("asked again, it broke {} of {}", known - held, count(known, "time"));
    words.extend((unknown > 0).then(|| format!(", and {unknown} more got no verdict")));
    words.extend((held == known).then_some(", so it is a weak test: ask it with --repeat"));
    words
}

/// Each trial is a run of its own, so that none is paid for twice.
struct Trials<'a> {
    run: &'a Run,
    key: &'a Key,
    options: Options,
    folder: PathBuf,
    /// A trial shows what is checked, so those of a sealed run are not kept.
    scratch: Option<tempfile::TempDir>,
}

impl<'a> Trials<'a> {
    fn new(run: &'a Run, key: &'a Key, options: &Options) -> Result<Self, Error> {
        let spec = &options.candidate;
        if spec.kinds() == 0 || spec.pipe || spec.replay.is_some() || options.judge.candidate.pipe {
            return Err(Error::usage(
                "--shrink needs a candidate that can be asked again and again",
                "name it, as with --provider or --bot",
            ));
        }
        let mut options = Options { budget: options.budget.opened()?, gates: Gates::default(), ..options.clone() };
        options
            .listeners
            .terminal
            .iter_mut()
            .for_each(|terminal| (terminal.quiet, terminal.label) = (true, Some("shrink".to_owned())));
        let scratch =
            run.is_of_sealed_exam().then(tempfile::tempdir).transpose().map_err(Error::system("make a folder"))?;
        let folder = scratch.as_ref().map_or(run.path(), tempfile::TempDir::path).join(TRIALS);
        Ok(Self { run, key, options, folder, scratch })
    }

    /// The turns that stay, and the end of a sentence on that.
    fn shrink(&self, broke: &Break<'_>, whole: Vec<usize>, freezing: &Freezing) -> Result<(Vec<usize>, String), Stop> {
        let can_recur = |fault: &crate::grade::Finding| {
            let is_judged =
                self.options.judge.candidate.kinds() > 0 && !self.options.no_judge && !fault.kind.needs_a_person();
            fault.authority() <= Some(Authority::SecondLook) || fault.kind == FindingKind::Forbidden || is_judged
        };
        if broke.is_scripted() {
            return Ok((whole, "; not shrunk, since those are its own turns".to_owned()));
        }
        if !broke.faults().any(can_recur) {
            return Ok((
                whole,
                "; not shrunk, since only a ruling showed the break, and that needs a judge".to_owned(),
            ));
        }
        let (repeat, most) =
            (freezing.repeat.map_or(5, NonZeroU32::get) as usize, freezing.max_questions.unwrap_or(200));
        // Half at most is kept back for the result.
        let reserved = (repeat * whole.len()).min(most / 2);
        let mut budget = most - reserved;
        let mut unknown = 0;
        let once = |turns: &[usize]| {
            let trial = self.ask(broke, turns, None)?.pop();
            unknown += usize::from(trial == Some(Trial::Unknown));
            Ok::<_, Stop>(if let Some(Trial::Broke(needed)) = trial { Some(needed) } else { None })
        };
        let (turns, is_done) = shrink(whole, broke.needs_first_turn(), &mut budget, once)?;
        let kept = Vec::from_iter(turns.iter().map(|turn| (turn + 1).to_string())).join(", ");
        let mut remark = match turns.len() < broke.turn {
            true => format!("; shrunk to {} ({kept})", count(turns.len(), "turn")),
            false => "; no turn was dropped".to_owned(),
        };
        remark.extend((!is_done).then_some(", as far as --max-questions let it go"));
        remark.extend((unknown > 0).then(|| format!("; {} got no verdict", count(unknown, "cut"))));
        let again = match NonZeroU32::new(((budget + reserved) / turns.len()).min(repeat) as u32) {
            None => "no question was left to ask it again".to_owned(),
            samples => recurrence(&self.ask(broke, &turns, samples)?),
        };
        Ok((turns, format!("{remark}; {again}")))
    }

    /// `samples` are for the result, which no cut's trial may stand in for.
    fn ask(&self, broke: &Break<'_>, turns: &[usize], samples: Option<NonZeroU32>) -> Result<Vec<Trial>, Stop> {
        let ((case, rubric), whole) = (broke.scripted(turns), self.run.folder.paper());
        let name = digest::of_json(&(&case, samples, &self.options.candidate));
        let (folder, paper) = (self.folder.join(&name[..12]), Paper { cases: vec![case], ..(**whole).clone() });
        let ended = if RunFolder::is_in(&folder) {
            Run::open(&folder)?.resume(&self.options, true)?
        } else {
            let key = Key {
                suites: self.key.suites.clone(),
                rubrics: vec![Packed::new(&rubric)],
                library: self.run.library().0.into_owned(),
            };
            let exam = Exam::loaded(Loaded { paper, key, ..Loaded::default() }, self.run.folder.selection().clone());
            exam.repeat(samples.unwrap_or(NonZeroU32::MIN))?.run(Some(&folder), &self.options)?
        };
        let Some(report) = ended.report.as_ref().filter(|_| ended.halt.is_none()) else {
            return Err(Stop::Suspended(Box::new(ended)));
        };
        Ok(report.graded.cases().map(|trial| broke.recurs_in(trial)).collect())
    }

    /// The candidate may be mended before the next shrinking, which must then ask anew.
    fn close(self) -> Result<(), Error> {
        let kept = self.folder.with_file_name(format!("{TRIALS}-{}", clock::format(clock::now(), "%Y%m%d-%H%M%S-%3f")));
        match self.folder.exists() && self.scratch.is_none() {
            true => Ok(std::fs::rename(&self.folder, &kept).map_err(StoreError::writing(&kept))?),
            false => Ok(()),
        }
    }
}
