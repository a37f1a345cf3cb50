//! Findings about what an answer cites.

use indexmap::IndexMap;

use super::{Auditor, Block, Cited};
use crate::exam::{Decision, FindingKind};
use crate::grade::{Assessment, Finding, Mark, PreparedAnswer, SHOWN, Settlement, State, passage};

/// Adds the findings and marks for the answer's citations, and where each declared work is soundly cited.
pub fn assess_citations(answer: &PreparedAnswer<'_>, assessment: &mut Assessment) {
    let PreparedAnswer { question, text, auditor, ref blocks, .. } = *answer;
    let mut findings: IndexMap<(FindingKind, String), Finding> = IndexMap::new();
    let asked_about = std::cell::LazyCell::new(|| auditor.blocks(question));
    for block in blocks {
        let is_echo =
            |id: &str| block.is_bare() && asked_about.iter().any(|asked| asked.ids.iter().any(|own| own.id == id));
        let raised = raised_by(text, block, auditor, is_echo);
        let is_sound = raised.iter().all(|finding| finding.state == State::Cleared);
        let by_title = block.ids.is_empty().then(|| auditor.titles().cited_in(block.content(text))).flatten();
        let mark = match &by_title {
            _ if !is_sound => Mark::DoubtfulCitation,
            None if block.ids.is_empty() => Mark::UnreadCitation,
            _ => Mark::Citation,
        };
        assessment.marks.push((block.span.clone(), mark));
        assessment.citations_read.extend(by_title.is_some().then(|| block.content(text).to_owned()));

        let unambiguous = by_title.into_iter().flatten();
        for work in block.ids.iter().filter_map(|cited| auditor.work_of(cited)).chain(unambiguous).filter(|_| is_sound)
        {
            assessment.works_cited.entry(work).or_insert_with(|| block.span.clone());
        }
        for finding in raised {
            let kept = findings.entry((finding.kind, finding.term.clone())).or_insert_with(|| finding.clone());
            if (kept.state, finding.state) == (State::Open, State::Failed) {
                *kept = finding;
            }
            if kept.evidence.len() < SHOWN {
                let passage = passage(text, &block.span);
                kept.evidence.extend((!kept.evidence.contains(&passage)).then_some(passage));
            }
        }
    }
    assessment.findings.extend(findings.into_values());
}

fn raised_by(text: &str, block: &Block, auditor: &Auditor<'_>, is_echo: impl Fn(&str) -> bool) -> Vec<Finding> {
    if !auditor.declares_anything() {
        let message = "cites sources, but the suite declares none to check them against";
        return Vec::from_iter((!block.ids.is_empty()).then(|| Finding::open(FindingKind::Audit, "sources", message)));
    }
    let is_vouched_for = block.fabricated().next().is_none();
    let undeclared = |cited: &Cited| {
        let id = &cited.id;
        let mut finding =
            Finding::failed(FindingKind::Fabricated, id, format!("fabricated citation: {id} is not a declared source"));
        match auditor.work_of(cited) {
            Some(_) if is_vouched_for => return None,
            Some(work) => {
                let why = format!("the declared {}, with other padding", auditor.work(work).id);
                finding.settle(Settlement::by_second_look(Decision::Cleared, block.content(text), &why));
            }
            None if is_vouched_for => {
                let message =
                    format!("{id} is not declared, and viva cannot tell whether the link beside it leads there");
                finding = Finding::open(FindingKind::Audit, id, message);
            }
            // The answer may be saying that there is no such source.
            None if is_echo(id) => {
                finding = Finding::open(
                    FindingKind::Fabricated,
                    id,
                    format!("{id}, which the question has too, is not a declared source"),
                );
            }
            None => {}
        }
        Some(finding)
    };
    let mut findings: Vec<Finding> =
        block.ids.iter().filter(|cited| cited.work.is_none()).filter_map(undeclared).collect();

    let mut numbered: Vec<usize> =
        block.ids.iter().filter(|cited| cited.numbers_the_title).filter_map(|cited| auditor.work_of(cited)).collect();
    numbered.sort_unstable();
    numbered.dedup();
    // With two works in one block there is no telling which title is meant for which.
    if let ([work], true) = (numbered.as_slice(), findings.iter().all(|finding| finding.state == State::Cleared))
        && let Some(title) = auditor.titles().misattributed(block.content(text), *work)
    {
        let work = auditor.work(*work);
        let message = format!("cites {} as \"{title}\", but it is declared as \"{}\"", work.id, work.title);
        findings.push(Finding::open(FindingKind::Attribution, &work.id, message));
    }
    findings
}
