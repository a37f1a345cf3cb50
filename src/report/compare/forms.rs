//! A comparison as text and as Markdown.

use super::Comparison;
use crate::report::markdown::{Document, escaped};
use crate::wording::{excerpt, inert};

pub fn text(comparison: &Comparison) -> String {
    let [before, after] = comparison.standings();
    let mut lines = vec![format!("A  {before}"), format!("B  {after}")];
    for (title, rows) in comparison.sections() {
        lines.push(format!("\n{title}"));
        for row in rows {
            lines.push(format!("  {}  {}  {}", excerpt(&row.case_id, 200), row.movement(), excerpt(&row.question, 60)));
            lines.extend(row.reasons.iter().map(|reason| format!("      {}", excerpt(reason, 300))));
        }
    }
    lines.push(String::new());
    lines.extend(comparison.warnings.iter().map(|warning| format!("Warning: {}.", excerpt(warning, 1000))));
    lines.extend([comparison.counts(), comparison.conclusion()]);
    format!("{}\n", inert(&lines.join("\n")))
}

pub fn markdown(comparison: &Comparison) -> String {
    let mut document = Document::default();
    document.paragraph("## viva: comparison");
    document.paragraph(&format!("**{}** {}", comparison.conclusion(), comparison.counts()));
    let [before, after] = comparison.standings().map(|standing| escaped(&standing, 400));
    document.paragraph(&format!("- **A** {before}\n- **B** {after}"));
    comparison
        .warnings
        .iter()
        .for_each(|warning| document.paragraph(&format!("> **Warning:** {}.", escaped(warning, 600))));
    for (title, rows) in comparison.sections() {
        document.paragraph(&format!("### {title}"));
        let cells = |row: &super::Row| {
            vec![
                escaped(&row.case_id, 100),
                row.movement(),
                escaped(&row.question, 80),
                escaped(&row.reasons.join("; "), 240),
            ]
        };
        document.table(&["Case", "Verdict", "Question", "Why"], rows.iter().map(cells));
    }
    document.finish()
}
