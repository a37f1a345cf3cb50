//! The report as Markdown that fits a pull-request comment or a CI job summary.

use super::{Group, Score, facts, headline, narrow_with, reasons, tables};
use crate::grade::{CaseResult, GradedRun, Status, Verdict};
use crate::support::{count, excerpt, inert, inert_line};

/// GitHub takes comments of 65,536 characters. Rows stop here, which leaves room for what follows them.
const ROOM: usize = 56_000;

/// Someone else's text, on one line, as text: no markup, link, image, mention or end of a cell.
pub fn escaped(text: &str, most: usize) -> String {
    let mut escaped = String::new();
    let shown = excerpt(text, most);
    for c in inert(&shown).chars() {
        match c {
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            '&' => escaped.push_str("&amp;"),
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '$' | '!' => escaped.extend(['\\', c]),
            // Forges link these after the Markdown is rendered, so an escape would not stop them.
            '@' | '#' => escaped.extend([c, '\u{200b}']),
            '/' if escaped.ends_with(':') => escaped.extend(['\u{200b}', c]),
            '.' if escaped.ends_with("www") => escaped.extend(['\u{200b}', c]),
            _ => escaped.push(c),
        }
    }
    escaped
}

#[derive(Debug, Default)]
pub struct Document(String);

impl Document {
    pub fn paragraph(&mut self, text: &str) {
        if !text.is_empty() {
            self.0.extend([text, "\n\n"]);
        }
    }

    /// As many rows as there is room for, and how many more there are.
    pub fn table(&mut self, header: &[&str], mut rows: impl ExactSizeIterator<Item = Vec<String>>) {
        self.0 += &format!("| {} |\n|{}\n", header.join(" | "), "---|".repeat(header.len()));
        while self.0.len() < ROOM
            && let Some(cells) = rows.next()
        {
            self.0 += &format!("| {} |\n", cells.join(" | "));
        }
        self.0.push('\n');
        if let more @ 1.. = rows.len() {
            self.paragraph(&format!(
                "…and {} for which there is no room here. The HTML form has them all.",
                count(more, "more row")
            ));
        }
    }

    pub fn finish(self) -> String {
        format!("{}\n", self.0.trim_end())
    }
}

pub fn markdown(graded: &GradedRun) -> String {
    let mut document = Document::default();
    document.paragraph("## viva");
    document.paragraph(&format!("**{}.**", headline(graded)));
    // Indented, it is code whatever the folder's name holds.
    document.paragraph(
        &narrow_with(graded).map(|command| format!("To narrow it:\n\n    {}", inert_line(command))).unwrap_or_default(),
    );
    let facts: Vec<String> =
        facts(graded).into_iter().take(23).map(|(label, fact)| format!("- {label}: {}", escaped(&fact, 400))).collect();
    document.paragraph(&facts.join("\n"));
    for (title, rows) in tables(graded) {
        let cells = rows.into_iter().map(|Group { name, tally: counts, score }| {
            let numbers = [
                counts.passed,
                counts.failed_for_certain,
                counts.missing_wording,
                counts.awaiting_ruling,
                counts.unmeasured,
            ]
            .map(|number| number.to_string());
            [escaped(name, 80)].into_iter().chain(numbers).chain([counts.rate(), score.to_string()]).collect()
        });
        document
            .table(&[title, "Pass", "Fail", "Wording", "Awaiting ruling", "Unmeasured", "Pass rate", "Score"], cells);
    }
    for (verdict, title) in
        [(Verdict::Fail, "Failed"), (Verdict::Undecided, "Awaiting a ruling"), (Verdict::Unmeasured, "Unmeasured")]
    {
        let cases: Vec<&CaseResult> =
            graded.results().filter(|case| case.verdict == verdict && case.status != Status::Sealed).collect();
        if !cases.is_empty() {
            let fold = if verdict == Verdict::Fail && cases.len() <= 20 { "<details open>" } else { "<details>" };
            document.paragraph(&format!("{fold}<summary>{title} ({})</summary>", cases.len()));
            let cells = |result: &CaseResult| {
                let case = graded.case(result);
                let (why, score) = (escaped(&reasons(&case).join("; "), 240), Score::of([result]).to_string());
                vec![escaped(&case.label(), 100), escaped(case.question(), 80), why, score]
            };
            document.table(&["Case", "Question", "Why", "Score"], cases.into_iter().map(cells));
            document.paragraph("</details>");
        }
    }
    document.finish()
}
