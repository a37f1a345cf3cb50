//! The gates that one case, or one run, is enough to break.

use indexmap::IndexMap;

use crate::exam::Channel;
use crate::grade::{CaseResult, GradedRun, Status};
use crate::support::{count, listed};

/// Whether a gate holds, and why.
pub type Held = (bool, String);

/// Something that no case may be.
#[derive(Clone, Copy)]
pub struct Fault {
    state: &'static str,
    is_in: fn(&CaseResult) -> bool,
}

pub const AWAITS_A_RULING: Fault = Fault { state: "awaiting a ruling", is_in: |case| case.awaits_a_ruling };

/// A conversation that broke off is unmeasured from there on, even if it had already failed.
pub const UNMEASURED: Fault =
    Fault { state: "unmeasured", is_in: |case| !matches!(case.status, Status::Pass | Status::Fail) };

pub const FAILS_UNRULED: Fault = Fault { state: "failing without a person's ruling", is_in: |case| case.fails_unruled };

pub const UNREVIEWED: Fault =
    Fault { state: "awaiting a person's verdict on the whole answer", is_in: |case| case.is_unreviewed };

pub const UNAUDITED: Fault =
    Fault { state: "without declared sources to audit it against", is_in: |case| case.is_unaudited };

pub const CITES_UNDECLARED: Fault = Fault { state: "citing what is not declared", is_in: |case| case.cites_undeclared };

impl Fault {
    pub fn in_none(self, flag: &str, runs: &[&GradedRun]) -> Held {
        let Self { state, is_in } = self;
        let at_fault = runs.iter().flat_map(|graded| graded.results()).filter(|case| is_in(case));
        match at_fault.clone().count() {
            0 => (true, format!("{flag}: no case is {state}")),
            number => (
                false,
                format!("{flag}: {} {state}: {}", count(number, "case"), listed(at_fault.map(CaseResult::label))),
            ),
        }
    }
}

/// Broken, if there was nothing for the gate to look at.
pub fn none_measured(flag: &str, runs: &[&GradedRun]) -> Option<Held> {
    let mut cases = runs.iter().flat_map(|graded| graded.results());
    cases.all(UNMEASURED.is_in).then(|| (false, format!("{flag}: no case was measured")))
}

fn unless(faults: impl Iterator<Item = String>, flag: &str, otherwise: &str) -> Held {
    match listed(faults) {
        faults if faults.is_empty() => (true, format!("{flag}: {otherwise}")),
        faults => (false, format!("{flag}: {faults}")),
    }
}

pub fn each_once(runs: &[&GradedRun]) -> Held {
    let mut times: IndexMap<&str, usize> = IndexMap::new();
    runs.iter().flat_map(|graded| &graded.suites).for_each(|suite| *times.entry(&suite.name).or_default() += 1);
    let shared =
        times.into_iter().filter(|(_, times)| *times > 1).map(|(suite, times)| format!("{suite} is in {times} runs"));
    let repeated = runs.iter().map(|graded| &graded.info).filter(|run| run.samples > 1);
    let repeated = repeated.map(|run| format!("{} asks each case {} times", run.name, run.samples));
    unless(shared.chain(repeated), "--each-once", "no suite is in two runs, and no case is repeated")
}

pub fn is_replayed(graded: &GradedRun) -> bool {
    graded.info.channels.contains(&Channel::Replay)
}

pub fn no_replay(runs: &[&GradedRun]) -> Held {
    let why = |graded: &&GradedRun| {
        format!("{} has answers from a transcript, which may have been given to other prompts", graded.info.name)
    };
    unless(runs.iter().filter(|graded| is_replayed(graded)).map(why), "--no-replay", "viva asked for every answer")
}

pub fn of_provider(wanted: &str, runs: &[&GradedRun]) -> Held {
    of_one(&format!("--require-provider {wanted}"), runs, |(_, provider)| provider.eq_ignore_ascii_case(wanted))
}

pub fn of_model(wanted: &str, runs: &[&GradedRun]) -> Held {
    of_one(&format!("--require-model {wanted}"), runs, |(name, _)| name == wanted)
}

fn of_one(flag: &str, runs: &[&GradedRun], fits: impl Fn((&str, &str)) -> bool) -> Held {
    let others = runs.iter().filter(|graded| !examined(graded).is_some_and(&fits));
    unless(
        others.map(|graded| format!("{} is of {}", graded.info.name, graded.info.instrument)),
        flag,
        "every run is of it",
    )
}

/// The model's name and provider, by the run or by the transcript that gave all its answers.
fn examined(graded: &GradedRun) -> Option<(&str, &str)> {
    if let Some(model) = &graded.model {
        return Some((&model.name, &model.provider));
    }
    let described = graded.info.instrument.strip_prefix("a transcript of ")?;
    let (name, rest) = described.split_once(" (").unwrap_or((described, ""));
    (graded.info.channels == [Channel::Replay]).then(|| (name, rest.split(", ").next().unwrap_or_default()))
}
