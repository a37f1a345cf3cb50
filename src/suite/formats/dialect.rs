//! Whose keys a file's rows are written in: viva's, an Agent Skill's, or a dataset's.

use std::path::Path;

use super::dataset::Dataset;
use super::foreign::{Adapted, QUESTION_KEYS, TARGET_KEYS, is_own, key_among};
use super::{Format, evals, mapping};
use crate::grade::Checks;
use crate::suite::{Fixture, Reading, Row, fixtures, is_among};
use crate::support::Flaw;

const EVALS: &str = "an Agent Skill's evals";

#[derive(Debug)]
pub enum Dialect {
    /// `are_all`: the list is called `evals`, so a row with `q` is one too.
    Evals { are_all: bool },
    /// A row with `q` is viva's own.
    Dataset(Dataset),
}

fn is_named_evals(path: &Path) -> bool {
    is_among(path.file_stem(), &["evals"])
}

/// Adds to a flaw of a whole file what its name says that it is.
pub fn of_file(path: &Path, flaw: Flaw) -> Flaw {
    match flaw.fix.split_once(r#"[{"q": "…"}]"#) {
        _ if !is_named_evals(path) => flaw,
        Some((before, after)) => {
            let fix = format!(r#"{before}[{{"prompt": "…", "assertions": ["…"]}}]{after}"#);
            Flaw { fix, ..flaw }.read_as(EVALS)
        }
        None => flaw.read_as(EVALS),
    }
}

impl Dialect {
    /// Also gives the rows the keys that `--column` asks for.
    pub fn of(path: &Path, rows: &mut [Row], reading: &mut Reading<'_>) -> Result<Self, Flaw> {
        let is_table = matches!(Format::of(path), Some(Format::Table));
        map_columns(rows, is_table, reading)?;
        let foreign: Vec<&Row> = rows.iter().filter(|row| !is_own(&row.fields)).collect();
        let is_of_dataset = |row: &&Row| key_among(&row.fields, &[&TARGET_KEYS[..], &["choices"]].concat()).is_some();
        let looks_like_evals = || {
            let has_marks = || reading.columns.is_empty() && foreign.iter().any(|row| evals::is_eval(&row.fields));
            !foreign.is_empty() && (is_named_evals(path) || has_marks()) && !foreign.iter().all(is_of_dataset)
        };
        let are_all = reading.holds_evals;
        reading.holds_evals = are_all || (!is_table && looks_like_evals());
        Ok(if reading.holds_evals { Self::Evals { are_all } } else { Self::Dataset(Dataset::of(&foreign, reading)) })
    }

    /// The cases that a row stands for.
    pub fn cases(&self, row: Row, reading: &mut Reading<'_>) -> Result<Vec<Fixture>, Flaw> {
        let line = row.line;
        let has_question = key_among(&row.fields, &QUESTION_KEYS).is_some();
        let keys = (!has_question && !is_own(&row.fields)).then(|| mapping::keys_of(std::slice::from_ref(&row)));
        let (adapted, kind) = match self {
            Self::Evals { are_all } if *are_all || !is_own(&row.fields) => (evals::adapt(row, reading), Some(EVALS)),
            Self::Dataset(dataset) if !is_own(&row.fields) => (dataset.adapt(row), has_question.then_some("a dataset")),
            _ => (Ok(Adapted::of(row)), None),
        };
        let cases = adapted.and_then(|Adapted { row, inline, skipped, choice }| {
            let mut cases =
                fixtures(row, reading).map_err(|flaw| match keys.filter(|_| flaw.problem.ends_with("string q")) {
                    Some(keys) if !keys.is_empty() => {
                        Flaw { fix: format!("{}, or give --column q=NAME; this case has {keys}", flaw.fix), ..flaw }
                    }
                    _ => flaw,
                })?;
            for case in &mut cases {
                (case.stored, case.skipped) = (inline.clone(), skipped.clone());
                if let Some(choice) = &choice {
                    let choose = |last: &mut Checks| last.must_choose = choice.clone();
                    case.rubric.change(|rubric| rubric.turns.last_mut().into_iter().for_each(choose));
                }
            }
            Ok(cases)
        });
        cases.map_err(|flaw| kind.into_iter().fold(flaw, Flaw::read_as).on_line(line))
    }
}

/// In a folder, a file that has none of the columns is left as it is.
fn map_columns(rows: &mut [Row], is_table: bool, reading: &mut Reading<'_>) -> Result<(), Flaw> {
    let (Some(line), false) = (rows.first().map(|row| row.line), reading.columns.is_empty()) else { return Ok(()) };
    let absent = mapping::absent(&reading.columns, rows);
    if absent.len() == reading.columns.0.len() && !reading.is_named {
        reading.warnings.add(line, "it has none of the columns that --column names, and is read without them");
        reading.columns.0.clear();
    } else if let Some(column) = absent.first() {
        let problem = format!("has no column `{}`, which --column names for `{}`", column.name, column.key);
        return Err(Flaw::new(problem, format!("choose from: {}", mapping::keys_of(rows))).on_line(line));
    } else {
        for row in rows {
            mapping::apply(&reading.columns, &mut row.fields, is_table).map_err(|flaw| flaw.on_line(row.line))?;
        }
    }
    Ok(())
}
