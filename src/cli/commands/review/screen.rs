//! One screen of a review.

use console::style;

use crate::grade::Evidence;
use crate::review::Matter;
use crate::wording::{excerpt, inert};

#[derive(Debug, Default)]
pub struct View {
    pub position: usize,
    /// Which of the passages a ruling will quote.
    pub quote: usize,
    pub shows_answer: bool,
}

impl View {
    pub fn at(position: usize) -> Self {
        Self { position, ..Self::default() }
    }
}

/// The passages that a ruling can quote: a judge's, the finding's own, or else the answer's opening. Never empty.
pub fn quotes(matter: Matter<'_>) -> Vec<Evidence> {
    let judges = matter.finding.settled_by.iter().filter(|settled| !settled.quote.is_empty());
    let judges = judges.map(|settled| Evidence { text: settled.quote.clone(), hit: Some(settled.quote.clone()) });
    let mut quotes: Vec<Evidence> = judges.chain(matter.finding.evidence.iter().cloned()).collect();
    if quotes.is_empty() {
        let answer = matter.said().whole_answer();
        let opening = answer.trim().lines().next().unwrap_or_default().chars().take(200).collect();
        quotes.push(Evidence { text: opening, hit: None });
    }
    quotes
}

fn highlighted(text: &str, hit: Option<&str>) -> String {
    let (text, hit) = (inert(text), inert(hit.unwrap_or_default()));
    match () {
        () if hit.is_empty() => text.into_owned(),
        () if console::colors_enabled() => text.replace(&*hit, &style(&hit).reverse().bold().to_string()),
        () => text.replace(&*hit, &format!("»{hit}«")),
    }
}

pub fn draw(matter: Option<Matter<'_>>, view: &View, total: usize, width: usize) -> String {
    let Some(matter) = matter else { return "That was the last one.\n\n[u] undo   [q] quit\n".to_owned() };
    let (finding, said, quotes) = (matter.finding, matter.said(), quotes(matter));
    let rule = style("─".repeat(width.min(100))).dim();
    let mut lines = vec![format!(
        "{}  {}\n{rule}",
        style(format!("{} of {total}", view.position + 1)).bold(),
        inert(&matter.case.label())
    )];
    lines.push(format!("{} {}\n", style("Question:").dim(), inert(&excerpt(said.question, 600))));
    if view.shows_answer {
        lines.push(format!(
            "{}\n{}\n",
            style("Answer:").dim(),
            highlighted(&said.whole_answer(), quotes[view.quote].hit.as_deref())
        ));
    }
    lines.push(format!("{} {}", style("Finding:").dim(), style(inert(&excerpt(&finding.explained(), 600))).bold()));
    lines.extend(
        finding
            .settled_by
            .iter()
            .filter(|settled| !settled.note.is_empty())
            .map(|settled| format!("{} {}", style("Reason:").dim(), inert(&settled.note))),
    );
    for (number, quote) in quotes.iter().enumerate() {
        let (text, hit) = (excerpt(&quote.text, 400), quote.hit.as_ref().map(|hit| excerpt(hit, 400)));
        lines.push(format!(
            "\n{} {}. {}",
            if number == view.quote { '>' } else { ' ' },
            number + 1,
            highlighted(&text, hit.as_deref())
        ));
    }
    let (for_it, against) = (matter.decision(true), matter.decision(false));
    lines.push(format!("{rule}\n[y] the answer is fine ({for_it})   [n] it is not ({against})   [f] fixture's fault"));
    lines.push("[1-9] choose the quote   [a] whole answer   [s] skip   [u] undo   [q] quit\n".to_owned());
    lines.join("\n")
}
