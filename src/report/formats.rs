//! A graded run as the library hands it out, and the forms in which it is told.

use std::borrow::Cow;
use std::io::{self, Write};
use std::path::Path;
use std::sync::OnceLock;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{CaseReport, SuiteReport, html, junit, markdown, read_back, suite_reports, text};
use crate::compat::reports::{self, Original};
use crate::exam::Verdicts;
use crate::grade::GradedRun;
use crate::support::{Error, Flaw, input, json, limits, written};

/// The form of a report.
#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the names say it, and clap would print them")]
pub enum Format {
    Text,
    Json,
    Junit,
    Markdown,
    Html,
}

impl Format {
    /// The form that a file's extension asks for, or else text.
    pub fn of(path: &Path) -> Self {
        match path.extension().and_then(|extension| extension.to_str()) {
            Some("json") => Self::Json,
            Some("xml") => Self::Junit,
            Some("md") => Self::Markdown,
            Some("html" | "htm") => Self::Html,
            _ => Self::Text,
        }
    }
}

/// The results of a run.
#[derive(Debug, Clone)]
pub struct Report {
    pub(crate) graded: GradedRun,
    /// Made when it is first asked for, or else as it was read.
    suites: OnceLock<Vec<SuiteReport>>,
    /// What is known beyond `graded`, if the original script wrote it.
    pub(crate) original: Option<Original>,
}

impl Report {
    pub(crate) fn new(graded: GradedRun) -> Self {
        Self { graded, suites: OnceLock::new(), original: None }
    }

    /// Reads a JSON report: viva's, or the original script's, whose verdicts are only the literal reading.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, Error> {
        let text = input::read_text(path.as_ref(), limits::TRANSCRIPT)?.text;
        Ok(Self::parse(&text).map_err(|flaw| flaw.in_file(path.as_ref()))?)
    }

    fn parse(text: &str) -> Result<Self, Flaw> {
        if let Some((graded, original)) = reports::read(text)? {
            return Ok(Self { original: Some(original), ..Self::new(graded) });
        }
        let fix = "give a report from `viva report --format json`; `viva run --replay` makes one from another tool's";
        reports::suites_in(text).map_err(|error| Flaw::json(&error, fix))
    }

    /// Every case, in fixture order.
    pub fn cases(&self) -> impl Iterator<Item = &CaseReport> + Clone {
        self.suites().iter().flat_map(|suite| &suite.results)
    }

    pub(crate) fn suites(&self) -> &[SuiteReport] {
        self.suites.get_or_init(|| suite_reports(&self.graded, |cases| cases.iter().collect()).collect())
    }

    /// How many cases have each verdict.
    pub fn verdicts(&self) -> Verdicts {
        self.graded.verdicts()
    }

    /// The report as `viva report` prints it, without colour.
    pub fn render(&self, format: Format) -> String {
        written(|out| self.write(format, false, out))
    }

    /// The same, as it is made, since it can be larger than all that viva holds.
    pub(crate) fn write(&self, format: Format, colour: bool, out: &mut dyn Write) -> io::Result<()> {
        match format {
            Format::Text => text(&self.graded, colour, out),
            Format::Json => json::write_pretty(out, self),
            Format::Junit => junit(&self.graded, out),
            Format::Markdown => out.write_all(markdown(&self.graded).as_bytes()),
            Format::Html => html::html(&self.graded, out),
        }
    }

    /// [`render`](Self::render), as JSON.
    pub fn to_json(&self) -> String {
        self.render(Format::Json)
    }

    /// [`render`](Self::render), as text.
    pub fn to_text(&self) -> String {
        self.render(Format::Text)
    }
}

impl Serialize for Report {
    fn serialize<S: serde::Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        match self.suites.get() {
            Some(suites) => suites.serialize(to),
            None => suite_reports(&self.graded, |cases| cases).collect::<Vec<_>>().serialize(to),
        }
    }
}

impl<'de> Deserialize<'de> for Report {
    fn deserialize<D: serde::Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        Vec::deserialize(from).map(|suites| Self { graded: read_back(&suites), suites: suites.into(), original: None })
    }
}

impl JsonSchema for Report {
    fn schema_name() -> Cow<'static, str> {
        "Report".into()
    }

    fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
        let mut schema = Vec::<SuiteReport>::json_schema(generator);
        schema.insert("description".to_owned(), "The results of a run.".into());
        schema
    }
}
