//! Fixtures in CSV and TSV, as spreadsheets save them.

use std::cmp::Reverse;

use csv::StringRecord;
use serde_json::{Map, Value};

use super::foreign::{QUESTION_KEYS, TARGET_KEYS, is_same_name};
use crate::grade::{Shape, as_flag};
use crate::suite::{Columns, Reading, Row, Size, shape_of};
use crate::support::{COLUMNS, Flaw, excerpt};

/// How far down a header is looked for, below titles and empty rows.
const HEADER_WITHIN: usize = 50;

/// The usual headers of the question.
const USUAL: [&str; 3] = ["q", "question", "prompt"];

struct Layout {
    delimiter: u8,
    /// The header's position among the records.
    header: usize,
    columns: Vec<String>,
    /// The position of the question among them.
    question: usize,
}

pub fn rows(text: &str, reading: &mut Reading<'_>) -> Result<Vec<Row>, Flaw> {
    if text.trim().is_empty() {
        return Ok(Vec::new());
    }
    reading.allowance.file(size(text))?;
    let layout = layout(text, &reading.columns).ok_or_else(|| {
        let first = excerpt(text.trim_start().lines().next().unwrap_or_default(), 200);
        let wanted = reading.columns.source_of("q");
        let problem = format!("has no header row with a column `{wanted}`; it begins with `{first}`");
        Flaw::new(problem, "head the questions' column `q` or `question`, or name it with --column q=NAME").on_line(1)
    })?;
    let filled = |skipped| records(text, layout.delimiter).skip(skipped).filter(|(_, record, _)| cells(record) > 0);
    let count = filled(layout.header + 1).count();
    reading.allowance.cases(count)?;
    // Each row holds a copy of the names of its columns.
    let longest = layout.columns.iter().max_by_key(|name| name.len()).map_or("", String::as_str);
    reading.allowance.added(Size::of_text(longest), count)?;
    for (line, record, _) in records(text, layout.delimiter).take(layout.header) {
        if layout.is_like_a_case(&record) {
            reading.warnings.add(line, "this row is above the header, and is left out; move it below if it is a case");
        }
    }
    let mut rows = Vec::with_capacity(count);
    for (line, record, raw) in filled(layout.header + 1) {
        let fields = layout.fields(record, raw).map_err(|flaw| flaw.on_line(line))?;
        rows.extend(fields.map(|fields| Row { line, fields, unread: Vec::new() }));
    }
    // A column whose cells are all empty is there all the same.
    if let Some(Row { fields, .. }) = rows.first_mut() {
        for name in
            layout.columns.iter().filter(|name| reading.columns.0.iter().any(|column| is_same_name(name, &column.name)))
        {
            fields.entry(name).or_insert(Value::Null);
        }
    }
    Ok(rows)
}

/// At most so many values come of a table, whatever its delimiter.
fn size(text: &str) -> Size {
    let mut size = Size::of_text(text);
    let mut follows_text = false;
    for c in text.chars() {
        let parts = matches!(c, ',' | ';' | '\t' | '|' | '｜' | '\n');
        size.collections += usize::from(matches!(c, '[' | '{'));
        size.values += usize::from(parts && follows_text);
        follows_text = !parts;
    }
    size
}

fn cells(record: &StringRecord) -> usize {
    record.iter().filter(|cell| !cell.trim().is_empty()).count()
}

impl Layout {
    /// A title has one cell, and asks nothing.
    fn is_like_a_case(&self, record: &StringRecord) -> bool {
        let question = record.get(self.question).unwrap_or_default().trim();
        !question.is_empty() && (cells(record) > 1 || question.ends_with(['?', '？']))
    }

    /// A row's keys. A header that is repeated has none.
    fn fields(&self, record: StringRecord, raw: &str) -> Result<Option<Map<String, Value>>, Flaw> {
        if record.len() > COLUMNS {
            return Err(Flaw::new(format!("has more than the limit of {COLUMNS} columns"), "remove some"));
        }
        let names = columns(&record);
        let is_same = |(position, (name, own)): (usize, (&String, &String))| {
            name == own || (position == self.question && is_usual(name))
        };
        if names.len() == self.columns.len()
            && names.iter().zip(&self.columns).enumerate().all(is_same)
            && (names.len() > 1 || names == self.columns)
        {
            return Ok(None);
        }
        let is_header = names.iter().any(|name| is_usual(name))
            && names.iter().any(|name| name.starts_with("must_") && shape_of(name).is_some());
        if is_header {
            return Err(Flaw::new("a second header has other columns than the first", "give each table its own file"));
        }
        fields(&self.columns, &as_written(record, raw, self.delimiter)?).map(Some)
    }
}

/// Each record with its line and its text as written.
pub fn records(text: &str, delimiter: u8) -> impl Iterator<Item = (usize, StringRecord, &str)> {
    let mut builder = csv::ReaderBuilder::new();
    let mut reader = builder.delimiter(delimiter).has_headers(false).flexible(true).from_reader(text.as_bytes());
    std::iter::from_fn(move || {
        let (before, mut record) = (reader.position().clone(), StringRecord::new());
        // Ragged rows are allowed and the text is UTF-8, so reading cannot fail.
        reader.read_record(&mut record).ok()?.then_some(())?;
        let span = text.get(before.byte() as usize..reader.position().byte() as usize)?;
        let raw = span.trim_start_matches('\n');
        Some((before.line() as usize + span.len() - raw.len(), record, raw))
    })
}

/// The delimiter and the row under which the most columns have names that viva knows.
fn layout(text: &str, mapped: &Columns) -> Option<Layout> {
    let asked = mapped.0.iter().filter(|column| column.key == "q").map(|column| column.name.as_str());
    let names: Vec<&str> = asked.chain(USUAL).chain(["turns"]).chain(QUESTION_KEYS).collect();
    let is_known = |name: &str| {
        shape_of(name).is_some()
            || mapped.0.iter().any(|column| is_same_name(name, &column.name))
            || TARGET_KEYS.contains(&name)
    };
    let under = |delimiter| {
        let rows = records(text, delimiter).take(HEADER_WITHIN).enumerate();
        rows.filter(|(_, (_, record, _))| record.len() <= COLUMNS)
            .map(move |(header, (_, record, _))| (delimiter, header, columns(&record)))
    };
    let ranked = |(delimiter, header, columns): (u8, usize, Vec<String>)| {
        let question = names.iter().find_map(|wanted| columns.iter().position(|name| is_same_name(name, wanted)))?;
        let known =
            columns.iter().enumerate().filter(|(position, name)| *position == question || is_known(name)).count();
        // A title such as `Task` is no header, where a row below it has a usual one.
        let is_unusual = !is_usual(&columns[question]) && !is_known(&columns[question]);
        Some((
            (Reverse(known), is_unusual, columns.len() == 1 && is_unusual, header),
            Layout { delimiter, header, columns, question },
        ))
    };
    let headers = [b',', b'\t', b';', b'|'].into_iter().flat_map(under).filter_map(ranked);
    headers.min_by_key(|(rank, _)| *rank).map(|(_, layout)| layout)
}

fn is_usual(name: &str) -> bool {
    USUAL.contains(&name)
}

fn columns(header: &StringRecord) -> Vec<String> {
    let name = |cell: &str| {
        cell.trim().trim_matches('"').to_lowercase().split([' ', '-', '\n', '\u{a0}']).collect::<Vec<_>>().join("_")
    };
    header.iter().map(name).collect()
}

/// The csv crate does not object to a stray quote: it drops the quote, or swallows the rows below it.
pub fn as_written(record: StringRecord, raw: &str, delimiter: u8) -> Result<StringRecord, Flaw> {
    let stands_quoted = |cell: &str| raw.contains(&format!("\"{}\"", cell.replace('"', "\"\"")));
    let fix = r#"put quotes around the whole cell, and write a quote inside it as """#;
    if record.iter().any(|cell| cell.contains('\n') && !stands_quoted(cell)) {
        return Err(Flaw::new("a quote opens here and is not closed", fix));
    }
    if record.iter().all(|cell| raw.contains(cell) || stands_quoted(cell)) {
        // In `a, "b"` the space keeps the quotes from being read as such.
        return Ok(record
            .iter()
            .map(|cell| cell.strip_prefix(" \"").and_then(|rest| rest.strip_suffix('"')).unwrap_or(cell))
            .collect());
    }
    // Plain TSV has no quoting.
    if delimiter == b'\t' {
        Ok(raw.trim_end_matches('\n').split('\t').collect())
    } else {
        Err(Flaw::new("a cell goes on after its closing quote", fix))
    }
}

fn fields(columns: &[String], record: &StringRecord) -> Result<Map<String, Value>, Flaw> {
    let mut fields = Map::new();
    for (position, cell) in record.iter().map(str::trim).enumerate().filter(|(_, cell)| !cell.is_empty()) {
        let name = match columns.get(position) {
            // Data frames write their row numbers in a first column without a name.
            Some(name) if name.is_empty() && position == 0 => continue,
            Some(name) if !name.is_empty() => name,
            _ => {
                let problem = format!("the cell `{cell}` in column {} has no header", position + 1);
                return Err(Flaw::new(
                    problem,
                    "name the column, or put quotes around a cell that holds the delimiter",
                ));
            }
        };
        match (value(name, cell)?, fields.get_mut(name)) {
            (value, None) => drop(fields.insert(name.clone(), value)),
            (Value::Array(more), Some(Value::Array(terms))) => terms.extend(more),
            _ => return Err(Flaw::new(format!("two columns give `{name}`"), "keep one of them")),
        }
    }
    Ok(fields)
}

/// What a cell stands for. One that does not fit its column stays text, for the caller to refuse.
pub fn value(column: &str, cell: &str) -> Result<Value, Flaw> {
    let split = |separators: &[char]| cell.split(separators).map(str::trim).filter(|term| !term.is_empty()).collect();
    let bare: String = cell.chars().filter(|c| !c.is_whitespace()).take(2).collect();
    let is_alternatives = bare == "{\"" && cell.contains("\"any_of\"");
    let is_json_list = is_alternatives || ["[\"", "[[", "[{", "[]"].contains(&bare.as_str());
    let json = || {
        let value: Value = serde_json::from_str(cell).map_err(|error| {
            let problem =
                format!("the cell under `{column}` is broken JSON: {}", crate::support::json::complaint(&error));
            Flaw::new(problem, "mend it, or write the terms plainly with | between them")
        })?;
        super::json::refuse_key_twice(1, cell).map(|()| value)
    };
    Ok(match shape_of(column) {
        // Spreadsheets capitalise what is typed.
        Some(Shape::Text) if column != "q" => cell.to_lowercase().into(),
        // A column of this name may be only a tag.
        Some(Shape::Messages | Shape::Vars | Shape::Press) if is_json_list || bare == "{\"" => json()?,
        None
        | Some(
            Shape::Text
            | Shape::Prose
            | Shape::Messages
            | Shape::Vars
            | Shape::Press
            | Shape::Flag
            | Shape::Count
            | Shape::Seconds,
        ) => cell.into(),
        Some(Shape::Patterns) => json().ok().filter(|_| is_json_list).unwrap_or_else(|| split(&['\n'])),
        Some(Shape::Calls | Shape::Files | Shape::Tools | Shape::Schema | Shape::Turns)
            if bare.starts_with(['{', '[']) =>
        {
            json()?
        }
        Some(Shape::Terms | Shape::Texts | Shape::Statements) if is_json_list => json()?,
        Some(Shape::Terms | Shape::Texts | Shape::Statements) if bare == "['" => {
            let problem = format!("the cell under `{column}` is a list in single quotes");
            return Err(Flaw::new(problem, "use double quotes, or write the terms plainly with | between them"));
        }
        Some(
            Shape::Terms | Shape::Texts | Shape::Statements | Shape::Calls | Shape::Files | Shape::Tools | Shape::Turns,
        ) => split(&['|', '｜', '\n']),
        Some(Shape::Schema) => as_flag(cell).map_or_else(|| cell.into(), Value::Bool),
    })
}
