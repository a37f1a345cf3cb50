//! The report for a terminal.

use std::io::{self, Write};

use console::{Alignment, Style, measure_text_width, pad_str};

use super::{Group, Tally, facts, grouped, headline, narrow_with, reasons, tables};
use crate::grade::{CaseResult, GradedCase, GradedRun, State, Status, Verdict};
use crate::support::{count, excerpt, inert, parallel, wording};

/// In a run this small, the passes are listed too.
const SMALL_RUN: usize = 12;

const INDENT: &str = "            ";

/// Someone else's text, on one line and inert.
fn shown(text: &str, most: usize) -> String {
    inert(&excerpt(text, most)).into_owned()
}

pub fn text(graded: &GradedRun, colour: bool, out: &mut dyn Write) -> io::Result<()> {
    let (plain, mut lists_cases) = (Style::new().force_styling(colour), false);
    for line in cases(graded, &plain) {
        writeln!(out, "{line}")?;
        lists_cases = true;
    }
    let mut parts = Vec::from_iter(tables(graded).into_iter().map(|(title, rows)| table(title, &rows, &plain)));
    let fact = |(label, fact): (&str, String)| {
        format!("{} {}", plain.clone().dim().apply_to(format!("{label}:")), shown(&fact, 2000))
    };
    parts.push(facts(graded).into_iter().map(fact).collect());
    let command = narrow_with(graded).map(|command| format!("To narrow it: {}", wording::inert_line(command)));
    parts.push(
        [plain.bold().apply_to(format!("{}.", headline(graded))).to_string()].into_iter().chain(command).collect(),
    );
    parts.retain(|lines| !lines.is_empty());
    let parts = lists_cases.then(String::new).into_iter().chain(parts.iter().map(|lines| lines.join("\n") + "\n"));
    out.write_all(Vec::from_iter(parts).join("\n").as_bytes())
}

fn label(verdict: Verdict, plain: &Style) -> String {
    let style = match verdict {
        Verdict::Pass => plain.clone().green(),
        Verdict::Undecided => plain.clone().yellow(),
        Verdict::Fail => plain.clone().red(),
        Verdict::Unmeasured => plain.clone().magenta(),
    };
    style.apply_to(format!("{:width$}", verdict.to_string().to_uppercase(), width = INDENT.len())).to_string()
}

fn cases(graded: &GradedRun, plain: &Style) -> impl Iterator<Item = String> {
    let is_small = graded.results().count() <= SMALL_RUN;
    let is_unanswered = |case: &CaseResult| case.status == Status::Unanswered && case.verdict == Verdict::Unmeasured;
    let is_listed = move |case: &&CaseResult| {
        case.status != Status::Sealed && (is_small || (case.verdict != Verdict::Pass && !is_unanswered(case)))
    };
    let unanswered = grouped(graded.results().filter(|case| !is_small && is_unanswered(case)), CaseResult::suite);
    let unanswered = unanswered.into_iter().map(|(suite, cases)| {
        format!("{}{}: {} unanswered", label(Verdict::Unmeasured, plain), shown(suite, 200), count(cases.len(), "case"))
    });
    let listed = Vec::from_iter(graded.results().filter(is_listed)).into_iter();
    parallel::map(listed, |result| case(&graded.case(result), plain)).flatten().chain(unanswered)
}

fn case(case: &GradedCase, plain: &Style) -> Vec<String> {
    let mut lines =
        vec![format!("{}{}  {}", label(case.verdict, plain), shown(&case.label(), 200), shown(case.question(), 70))];
    lines.extend(reasons(case).iter().map(|reason| format!("{INDENT}{}", shown(reason, 400))));
    let standing = case.findings.iter().filter(|finding| finding.state != State::Cleared);
    let quoted = standing.filter_map(|finding| finding.evidence.first()).filter(|evidence| evidence.hit.is_some());
    lines.extend(quoted.take(3).map(|evidence| {
        format!("{INDENT}{}", plain.clone().dim().apply_to(format!("> {}", shown(&evidence.text, 160))))
    }));
    lines
}

fn table(title: &str, rows: &[Group<'_>], plain: &Style) -> Vec<String> {
    let names: Vec<String> = rows.iter().map(|group| shown(group.name, 60)).collect();
    let width = names.iter().map(|name| measure_text_width(name)).chain([title.len()]).max().unwrap_or(0);
    let padded = |name| pad_str(name, width, Alignment::Left, None);
    let header = format!("{}   pass   fail  wording  awaiting ruling  unmeasured  pass rate     score", padded(title));
    let row = |(name, Group { tally, score, .. }): (&String, &Group<'_>)| {
        let Tally { passed, failed_for_certain, missing_wording, awaiting_ruling, unmeasured } = *tally;
        format!(
            "{} {passed:>6} {failed_for_certain:>6} {missing_wording:>8} {awaiting_ruling:>16} {unmeasured:>11}  {:12}  {score}",
            pad_str(name, width, Alignment::Left, None),
            tally.rate()
        )
    };
    std::iter::once(plain.clone().dim().apply_to(header).to_string()).chain(names.iter().zip(rows).map(row)).collect()
}
