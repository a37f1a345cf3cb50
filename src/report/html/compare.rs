//! The pages that set runs side by side: two case by case, or more as a matrix.

use std::io::{self, Write};

use askama::Template;

use super::case::{Detail, language, score};
use super::chart::Chart;
use super::frame::{Frame, Menu, finish};
use super::state::{Badge, renamed, segments};
use crate::exam::Verdicts;
use crate::grade::GradedCase;
use crate::report::compare::{self, Compared, Comparison, Ranking, Split, movement};
use crate::support::excerpt;

#[derive(Template)]
#[template(path = "comparison.html")]
struct ComparisonOverview<'a> {
    comparison: &'a Comparison,
    chart: Option<Chart>,
}

#[derive(Template)]
#[template(path = "ranking.html")]
struct RankingOverview<'a> {
    ranking: &'a Ranking,
}

#[derive(Template)]
#[template(path = "columns.html")]
struct Columns<'a> {
    labels: Vec<&'a str>,
}

/// One case in several runs.
#[derive(Template)]
#[template(path = "sides.html")]
struct Sides<'a> {
    anchor: String,
    case_id: &'a str,
    question: &'a str,
    /// What became of it, in a comparison of two.
    change: Option<Badge>,
    notes: Vec<String>,
    sides: Vec<Side<'a>>,
}

struct Side<'a> {
    label: &'a str,
    /// Its verdicts in that run, and the sample that is shown. `None` if the run does not have it.
    shown: Option<(Verdicts, &'a GradedCase)>,
}

impl<'a> Side<'a> {
    /// The class and the text of its cell.
    fn cell(&self) -> (&'static str, String) {
        match self.shown {
            None => ("absent", "not in this run".to_owned()),
            Some((counts, case)) if counts.total() == 1 => (Badge::of_case(case).key, Badge::of_case(case).name.into()),
            Some((counts, case)) => (Badge::of_case(case).key, renamed(&movement([counts]))),
        }
    }

    fn detail(&self) -> Option<Detail<'a>> {
        self.shown.map(|(counts, case)| Detail { case, repeats: case.sample.map(|_| counts) })
    }
}

pub fn comparison_html(comparison: &Comparison, out: &mut dyn Write) -> io::Result<()> {
    let chart = Chart::of("A and B", &[("A", &comparison.holding[0]), ("B", &comparison.holding[1])]);
    let changes = comparison.groups().map(|rows| change(&rows[0]));
    let choices = changes.map(|change| (change.key.to_owned(), change.name.to_owned())).collect();
    let labels = [("A", 0), ("B", 1)].map(|(letter, side)| format!("{letter}: {}", comparison.labels[side]));
    let frame = Frame {
        title: "comparison".to_owned(),
        overview: finish(&ComparisonOverview { comparison, chart }),
        menus: vec![Menu { name: "change", all: "All changes", choices }],
        columns: finish(&Columns { labels: labels.iter().map(String::as_str).collect() }),
        ..Frame::default()
    };
    frame.around(comparison.cases.iter().map(|case| pair_row(case, &labels)), out)
}

fn change(row: &Compared) -> Badge {
    Badge { key: row.change.key(), name: row.change.title() }
}

fn pair_row(compared: &Compared, labels: &[String; 2]) -> String {
    let (row, cases) = (compared.row(), compared.pair.sides().map(|side| side.map(compare::Side::worst_case)));
    let side =
        |side: usize| Side { label: &labels[side], shown: [row.before, row.after][side].zip(cases[side].as_ref()) };
    let checks = row.changed_checks.iter().map(|check| format!("{}: {check}", renamed(&check.movement())));
    let met = row.met_without_skill.iter().map(|check| format!("met both with and without the skill: {check}"));
    finish(&Sides {
        // Its id may be another case's in the later run.
        anchor: if row.after.is_some() { row.case_id.clone() } else { format!("{}~removed", row.case_id) },
        case_id: &row.case_id,
        question: &row.question,
        change: Some(change(compared)),
        notes: row.score_movement().into_iter().chain(checks).chain(met).collect(),
        sides: vec![side(0), side(1)],
    })
}

pub fn ranking_html(ranking: &Ranking, out: &mut dyn Write) -> io::Result<()> {
    let labels = ranking.ranked_labels();
    let frame = Frame {
        title: "comparison".to_owned(),
        overview: finish(&RankingOverview { ranking }),
        columns: finish(&Columns { labels: labels.clone() }),
        ..Frame::default()
    };
    frame.around(ranking.cases.iter().map(|split| matrix_row(split, &labels)), out)
}

fn matrix_row(Split(sides): &Split, labels: &[&str]) -> String {
    let cases = Vec::from_iter(sides.iter().map(compare::Side::worst_case));
    let shown = sides.iter().zip(&cases).map(|(side, case)| Some((side.counts(), case)));
    finish(&Sides {
        anchor: cases[0].case_id.clone(),
        case_id: &cases[0].case_id,
        question: cases[0].question(),
        change: None,
        notes: Vec::new(),
        sides: labels.iter().zip(shown).map(|(label, shown)| Side { label, shown }).collect(),
    })
}
