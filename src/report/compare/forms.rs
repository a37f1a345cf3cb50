//! A comparison in each form.

use super::{Comparison, Row, literally};
use crate::report::{Document, Format, Report, comparison_html, escaped};
use crate::support::{Error, excerpt, inert, json};

impl Comparison {
    /// The earlier report and the later, each with a name. A sealed one has no verdicts, and is refused.
    pub fn new(before: (&str, &Report), after: (&str, &Report)) -> Result<Self, Error> {
        if let Some((name, _)) = [before, after].iter().find(|(_, report)| report.graded.is_sealed()) {
            let problem = format!("{name} has no verdicts: it was made without the passphrase");
            return Err(Error::usage(problem, "give the run folder, and the passphrase"));
        }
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
        match format {
            Format::Text => Ok(text(self)),
            Format::Markdown => Ok(markdown(self)),
            Format::Html => Ok(comparison_html(self)),
            Format::Json => Ok(json::pretty(self)),
            _ => Err(Error::usage("a comparison has no such form", "choose text, markdown, html or json")),
        }
    }
}

fn text(comparison: &Comparison) -> String {
    let [before, after] = comparison.standings();
    let mut lines = vec![format!("A  {before}"), format!("B  {after}")];
    for (title, rows) in comparison.sections() {
        lines.push(format!("\n{title}"));
        for row in rows {
            lines.push(format!("  {}  {}  {}", excerpt(&row.case_id, 200), row.movement(), excerpt(&row.question, 60)));
            lines.extend(row.details().iter().map(|detail| format!("      {}", excerpt(detail, 300))));
        }
    }
    if let Some((title, rows)) = comparison.met_without_skill() {
        lines.push(format!("\n{title}"));
        for row in rows {
            lines.push(format!("  {}  {}", excerpt(&row.case_id, 200), excerpt(&row.question, 60)));
            lines.extend(row.met_without_skill.iter().map(|check| format!("      {check}")));
        }
    }
    lines.push(String::new());
    lines.extend(comparison.warnings.iter().map(|warning| format!("Warning: {}.", excerpt(warning, 1000))));
    lines.extend([comparison.counts(), comparison.conclusion()].into_iter().chain(comparison.score_conclusion()));
    format!("{}\n", inert(&lines.join("\n")))
}

fn markdown(comparison: &Comparison) -> String {
    let mut document = Document::default();
    document.paragraph("## viva: comparison");
    document.paragraph(&format!("**{}** {}", comparison.conclusion(), comparison.counts()));
    document.paragraph(&comparison.score_conclusion().unwrap_or_default());
    let [before, after] = comparison.standings().map(|standing| escaped(&standing, 400));
    document.paragraph(&format!("- **A** {before}\n- **B** {after}"));
    comparison
        .warnings
        .iter()
        .for_each(|warning| document.paragraph(&format!("> **Warning:** {}.", escaped(warning, 600))));
    for (title, rows) in comparison.sections() {
        document.paragraph(&format!("### {title}"));
        let cells = |row: &Row| {
            vec![
                escaped(&row.case_id, 100),
                row.movement(),
                escaped(&row.question, 80),
                escaped(&row.details().join("; "), 600),
            ]
        };
        document.table(&["Case", "Verdict", "Question", "Why"], rows.iter().map(cells));
    }
    if let Some((title, rows)) = comparison.met_without_skill() {
        document.paragraph(&format!("### {title}"));
        let cells = |row: &Row| {
            vec![
                escaped(&row.case_id, 100),
                escaped(&row.question, 80),
                escaped(&row.names_met_without_skill().join("; "), 600),
            ]
        };
        document.table(&["Case", "Question", "Checks"], rows.into_iter().map(cells));
    }
    document.finish()
}
