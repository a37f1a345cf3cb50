//! Fixture files to cases. Each format gives rows; `fixture` makes sense of them.

mod assertion;
mod beside;
mod choices;
mod dataset;
mod dialect;
mod evals;
mod foreign;
mod format;
mod json;
mod mapping;
pub mod promptfoo;
mod table;
mod yaml;

use std::path::Path;

use super::{Fixture, Folder, Reading};
use crate::grade::Checks;
use crate::support::json::without_comments;
use crate::support::{Flaw, InputError};
pub use beside::{LIST_KEYS, TRIGGER_KEYS, listed_row};
use dialect::Dialect;
pub use format::Format;
pub use mapping::check_keys;

/// The problem with a suite that has no cases.
pub const NO_CASES: &str = "holds no cases";

/// [`read`], for a file that stands alone.
#[cfg(any(test, feature = "internals"))]
pub fn parse(path: &Path, text: &str) -> Result<Vec<Result<Fixture, Flaw>>, Flaw> {
    read(path, text, &mut Reading::new(&mut crate::suite::allowance::Allowance::default()))
}

/// [`read`], for a file of `folder`. A promptfoo config may name others beside it.
pub fn read_in(
    folder: &Folder<'_>,
    path: &Path,
    text: &str,
    reading: &mut Reading<'_>,
) -> Result<Vec<Result<Fixture, Flaw>>, InputError> {
    match promptfoo::read(path, text, folder, reading) {
        Some(fixtures) => Ok(fixtures?.into_iter().map(Ok).collect()),
        None => read(path, text, reading).map_err(|flaw| flaw.in_file(path)),
    }
}

/// Reads the cases in `text`, in the format that `path` names. Each is sound or flawed by itself.
pub fn read(path: &Path, text: &str, reading: &mut Reading<'_>) -> Result<Vec<Result<Fixture, Flaw>>, Flaw> {
    let plain;
    let mut own = Vec::new();
    let rows = match Format::of(path) {
        Some(Format::JsonLines) => {
            plain = without_comments(text);
            json::lines(&plain, reading, &mut own)
        }
        Some(Format::Json) => json::document(&without_comments(text), reading),
        Some(Format::Yaml) => yaml::document(text, reading),
        Some(Format::Table) => table::rows(text, reading),
        None => {
            let fix = "name a suite's folder, a sealed exam, or a .jsonl, .json, .yaml, .csv or .tsv file";
            return Err(Flaw::new("is not a kind of file that holds fixtures", fix));
        }
    };
    let mut rows = rows.map_err(|flaw| dialect::of_file(path, flaw))?;
    let dialect = Dialect::of(path, &mut rows, reading)?;
    let mut fixtures = Vec::with_capacity(rows.len() + own.len());
    for row in rows.into_iter().chain(own.into_iter().map(json::Unparsed::row)) {
        match dialect.cases(row, reading) {
            Err(flaw) if reading.allowance.is_spent() => return Err(flaw),
            Err(flaw) => fixtures.push(Err(flaw)),
            Ok(more) => fixtures.extend(more.into_iter().map(Ok)),
        }
    }
    if matches!(Format::of(path), Some(Format::Table)) {
        note_footers(fixtures.iter().flatten(), reading);
    }
    Ok(fixtures)
}

fn note_footers<'a>(fixtures: impl Iterator<Item = &'a Fixture> + Clone, reading: &mut Reading<'_>) {
    let checks_nothing = |fixture: &Fixture| fixture.rubric.open().turns == [Checks::default()];
    let others_check = !fixtures.clone().all(checks_nothing);
    let is_sum = |fixture: &Fixture| {
        ["total", "sum", "合计", "总计", "合計", "總計"].contains(&fixture.turns[0].to_lowercase().as_str())
    };
    for fixture in fixtures.filter(|fixture| is_sum(fixture) || (others_check && checks_nothing(fixture))) {
        let doubt = "this row checks nothing or is a sum, and is asked all the same; delete it if it is a footer";
        reading.notes.add(fixture.line, doubt);
    }
}
