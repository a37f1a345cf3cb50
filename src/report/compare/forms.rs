//! A comparison in each form.

use std::io::{self, Write};

use super::{Compared, Comparison, Ranking, Row, Table, literally};
use crate::report::{Document, Format, Report, comparison_html, escaped, ranking_html};
use crate::support::{Error, excerpt, inert, inert_line, json, written};

/// A comparison or a ranking, in a form that it has. It is written as it is made.
pub type Form<'a> = Box<dyn FnOnce(&mut dyn Write) -> io::Result<()> + 'a>;

fn whole<'a>(text: String) -> Form<'a> {
    Box::new(move |out| out.write_all(text.as_bytes()))
}

impl Comparison {
    /// The earlier report and the later, each with a name. A sealed one has no verdicts, and is refused.
    pub fn new(before: (&str, &Report), after: (&str, &Report)) -> Result<Self, Error> {
        refuse_sealed(&[before, after])?;
        let names = [before.0, after.0].map(str::to_owned);
        if before.1.original.is_none() && after.1.original.is_none() {
            return Ok(Self::of(names, &before.1.graded, &after.1.graded));
        }
        let ([before, after], warnings) = literally::on_equal_terms([before, after]);
        let mut comparison = Self::of(names, &before, &after);
        comparison.warnings.splice(..0, warnings);
        Ok(comparison)
    }

    /// As `viva compare` prints it. Not every format has a comparison.
    pub fn render(&self, format: Format) -> Result<String, Error> {
        self.form(format).map(written)
    }

    pub(crate) fn form(&self, format: Format) -> Result<Form<'_>, Error> {
        match format {
            Format::Text => Ok(Box::new(|out| text(self, out))),
            Format::Markdown => Ok(whole(markdown(self))),
            Format::Html => Ok(Box::new(|out| comparison_html(self, out))),
            Format::Json => Ok(Box::new(|out| json::write_pretty(out, self))),
            _ => Err(no_such_form()),
        }
    }
}

impl Ranking {
    /// Reports, each with a name. A sealed one is refused, and so is one of the original script.
    pub fn new(runs: &[(&str, &Report)]) -> Result<Self, Error> {
        refuse_sealed(runs)?;
        if let Some((name, _)) = runs.iter().find(|(_, report)| report.original.is_some()) {
            let fix = "make a run of it with `viva run --replay`, or compare it with one other";
            return Err(Error::usage(format!("{name} has only the literal reading, and cannot be ranked"), fix));
        }
        Ok(Self::of(&Vec::from_iter(runs.iter().map(|(name, report)| (*name, &report.graded)))))
    }

    /// As `viva compare` prints it. Not every format has a ranking.
    pub fn render(&self, format: Format) -> Result<String, Error> {
        self.form(format).map(written)
    }

    pub(crate) fn form(&self, format: Format) -> Result<Form<'_>, Error> {
        match format {
            Format::Text => {
                let warnings = self.warnings.iter().map(|warning| format!("Warning: {}.\n", inert_line(warning)));
                let parts = self.tables().into_iter().map(|table| aligned(&table)).chain(warnings);
                Ok(whole(format!("{}{}\n", parts.collect::<String>(), inert_line(&self.conclusion()))))
            }
            Format::Markdown => {
                let (mut document, cells) = (Document::default(), |row: &Vec<String>| {
                    Vec::from_iter(row.iter().map(|cell| escaped(cell, 200)))
                });
                document.paragraph(&format!("## viva: comparison\n\n**{}**", escaped(&self.conclusion(), 400)));
                self.warnings
                    .iter()
                    .for_each(|warning| document.paragraph(&format!("> **Warning:** {}.", escaped(warning, 600))));
                for Table { title, header, rows } in self.tables() {
                    document.paragraph(&format!("### {title}"));
                    document.table(&Vec::from_iter(cells(&header).iter().map(String::as_str)), rows.iter().map(cells));
                }
                Ok(whole(document.finish()))
            }
            Format::Html => Ok(Box::new(|out| ranking_html(self, out))),
            Format::Json => Ok(Box::new(|out| json::write_pretty(out, self))),
            _ => Err(no_such_form()),
        }
    }
}

fn no_such_form() -> Error {
    Error::usage("a comparison has no such form", "choose text, markdown, html or json")
}

fn refuse_sealed(runs: &[(&str, &Report)]) -> Result<(), Error> {
    runs.iter().find(|(_, report)| report.graded.is_sealed()).map_or(Ok(()), |(name, _)| {
        let problem = format!("{name} has no verdicts: it was made without the passphrase");
        Err(Error::usage(problem, "give the run folder, and the passphrase"))
    })
}

fn aligned(Table { title, header, rows }: &Table) -> String {
    let shown = |row: &Vec<String>| Vec::from_iter(row.iter().map(|cell| inert_line(&excerpt(cell, 200))));
    let rows = Vec::from_iter([header].into_iter().chain(rows).map(shown));
    let width = |column: usize| rows.iter().map(|row| console::measure_text_width(&row[column])).max().unwrap_or(0);
    let widths = Vec::from_iter((0..header.len()).map(width));
    let line = |row: &Vec<String>| {
        let cells =
            row.iter().zip(&widths).map(|(cell, width)| console::pad_str(cell, *width, console::Alignment::Left, None));
        format!("  {}\n", cells.collect::<Vec<_>>().join("  ").trim_end())
    };
    format!("{title}\n{}\n", rows.iter().map(line).collect::<String>())
}

fn text(comparison: &Comparison, out: &mut dyn Write) -> io::Result<()> {
    let ([before, after], mut say) = (comparison.standings(), |line: String| writeln!(out, "{}", inert(&line)));
    say(format!("A  {before}\nB  {after}"))?;
    for (title, cases) in comparison.sections() {
        say(format!("\n{title}"))?;
        for row in Compared::rows(cases) {
            say(format!("  {}  {}  {}", excerpt(&row.case_id, 200), row.movement(), excerpt(&row.question, 60)))?;
            row.details().iter().try_for_each(|detail| say(format!("      {}", excerpt(detail, 300))))?;
        }
    }
    if let Some((title, cases)) = comparison.met_without_skill() {
        say(format!("\n{title}"))?;
        for row in Compared::rows(cases) {
            say(format!("  {}  {}", excerpt(&row.case_id, 200), excerpt(&row.question, 60)))?;
            row.met_without_skill.iter().try_for_each(|check| say(format!("      {check}")))?;
        }
    }
    say(String::new())?;
    comparison.warnings.iter().try_for_each(|warning| say(format!("Warning: {}.", excerpt(warning, 1000))))?;
    [comparison.counts(), comparison.conclusion()].into_iter().chain(comparison.score_conclusion()).try_for_each(say)
}

fn markdown(comparison: &Comparison) -> String {
    let mut document = Document::default();
    document.paragraph("## viva: comparison");
    document.paragraph(&format!("**{}** {}", comparison.headline(), comparison.counts()));
    document.paragraph(&comparison.conclusion());
    document.paragraph(&comparison.score_conclusion().unwrap_or_default());
    let [before, after] = comparison.standings().map(|standing| escaped(&standing, 400));
    document.paragraph(&format!("- **A** {before}\n- **B** {after}"));
    comparison
        .warnings
        .iter()
        .for_each(|warning| document.paragraph(&format!("> **Warning:** {}.", escaped(warning, 600))));
    for (title, rows) in comparison.sections() {
        document.paragraph(&format!("### {title}"));
        let cells = |row: Row| {
            vec![
                escaped(&row.case_id, 100),
                row.movement(),
                escaped(&row.question, 80),
                escaped(&row.details().join("; "), 600),
            ]
        };
        document.table(&["Case", "Verdict", "Question", "Why"], rows.iter().map(Compared::row).map(cells));
    }
    if let Some((title, rows)) = comparison.met_without_skill() {
        document.paragraph(&format!("### {title}"));
        let cells = |row: Row| {
            vec![
                escaped(&row.case_id, 100),
                escaped(&row.question, 80),
                escaped(&row.names_met_without_skill().join("; "), 600),
            ]
        };
        document.table(&["Case", "Question", "Checks"], rows.into_iter().map(Compared::row).map(cells));
    }
    document.finish()
}
