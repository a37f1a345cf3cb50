//! The page of one run.

use std::io::{self, Write};

use askama::Template;

use super::case::case_row;
use super::chart::Chart;
use super::frame::{Desk, Frame, Menu, finish};
use super::state::{Badge, segments};
use crate::grade::{CaseResult, GradedCase, GradedRun};
use crate::report::{Tally, by_case, facts, grouped, headline, narrow_with, tables};
use crate::support::{json, written};

/// Where `viva review --web` stands.
pub struct Served {
    /// It changes whenever an answer or a finding does.
    pub revision: u64,
    /// How many of its rulings can be undone.
    pub made: usize,
}

#[derive(Template)]
#[template(path = "overview.html")]
struct Overview<'a> {
    graded: &'a GradedRun,
    tally: Tally,
    is_served: bool,
}

pub fn html(graded: &GradedRun, out: &mut dyn Write) -> io::Result<()> {
    page(graded, draft_desk(graded), out)
}

pub fn served_html(graded: &GradedRun, Served { revision, made }: Served) -> String {
    written(|out| page(graded, Some(Desk::Journal { revision, made }), out))
}

/// The served page's part above the cases.
pub fn overview_html(graded: &GradedRun) -> String {
    overview(graded, true)
}

/// The served page's part for one case.
pub fn case_html(graded: &GradedRun, case: &GradedCase) -> String {
    let samples = graded.results().filter(|other| *other.case_id == case.case_id);
    case_row(case, case.sample.map(|_| crate::grade::verdicts(samples)))
}

fn overview(graded: &GradedRun, is_served: bool) -> String {
    finish(&Overview { graded, tally: Tally::of(graded.results()), is_served })
}

/// A sealed run has no findings, and a report that was read back has no hashes to bind rulings to.
fn draft_desk(graded: &GradedRun) -> Option<Desk> {
    let run = graded.info().filter(|run| !run.sealed && !run.shell_path.is_empty())?;
    let (command, applied) = (format!("viva rule {}", run.shell_path), json::compact(&run.ruling_ids));
    // It names the run and not its answers, so that a page made after a resume still has the rulings.
    let key = format!("viva {} {} {}", run.exam_sha256, run.started_at, run.name);
    Some(Desk::Draft { key, command, applied })
}

fn page(graded: &GradedRun, desk: Option<Desk>, out: &mut dyn Write) -> io::Result<()> {
    let names = |key| Vec::from_iter(grouped(graded.results(), key).into_keys());
    let (suites, test_types) = (names(CaseResult::suite), names(|case| &case.test_type));
    let menu = |name, all, choices: &[&str]| {
        let choices = choices.iter().map(|choice| ((*choice).to_owned(), (*choice).to_owned())).collect();
        Menu { name, all, choices }
    };
    let verdicts = Badge::ALL.map(|badge| (badge.key.to_owned(), badge.name.to_owned())).into();
    let frame = Frame {
        title: if suites.len() > 3 { format!("{} suites", suites.len()) } else { suites.join(", ") },
        overview: overview(graded, matches!(desk, Some(Desk::Journal { .. }))),
        menus: vec![
            Menu { name: "verdict", all: "All verdicts", choices: verdicts },
            menu("suite", "All suites", &suites),
            menu("type", "All test types", &test_types),
        ],
        desk,
        ..Frame::default()
    };
    let repeats = by_case(graded.results().filter(|case| case.sample.is_some()));
    frame.around(graded.each_case().map(|case| case_row(&case, repeats.get(&case.case_id).copied())), out)
}
