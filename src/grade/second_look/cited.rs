//! Findings about what an answer cites.

use std::collections::HashMap;
use std::ops::Range;

use indexmap::IndexMap;

use crate::exam::FindingKind;
use crate::grade::citations::{Auditor, Block};
use crate::grade::evidence::passage;
use crate::grade::literal::SHOWN;
use crate::grade::{Finding, Mark, Review};

/// Adds the findings and marks for `blocks`, and returns where each declared work is soundly cited.
pub fn review(
    text: &str,
    blocks: &[Block],
    auditor: &Auditor<'_>,
    review: &mut Review,
) -> HashMap<usize, Range<usize>> {
    let mut works = HashMap::new();
    let mut findings: IndexMap<(FindingKind, String), Finding> = IndexMap::new();
    for block in blocks {
        let raised = raised_by(text, block, auditor);
        let by_title = block.ids.is_empty().then(|| auditor.titles().cited_in(block.content(text))).flatten();
        let mark = match &by_title {
            _ if !raised.is_empty() => Mark::DoubtfulCitation,
            None if block.ids.is_empty() => Mark::UnreadCitation,
            _ => Mark::Citation,
        };
        review.marks.push((block.span.clone(), mark));
        review.citations_read.extend(by_title.is_some().then(|| block.content(text).to_owned()));

        let unambiguous = by_title.into_iter().flatten();
        for work in block.ids.iter().filter_map(|cited| cited.work).chain(unambiguous).filter(|_| raised.is_empty()) {
            works.entry(work).or_insert_with(|| block.span.clone());
        }
        for finding in raised {
            let evidence = &mut findings.entry((finding.kind, finding.term.clone())).or_insert(finding).evidence;
            if evidence.len() < SHOWN {
                let passage = passage(text, &block.span);
                evidence.extend((!evidence.contains(&passage)).then_some(passage));
            }
        }
    }
    review.findings.extend(findings.into_values());
    works
}

fn raised_by(text: &str, block: &Block, auditor: &Auditor<'_>) -> Vec<Finding> {
    if !auditor.declares_anything() {
        let message = "cites sources, but the suite declares none to check them against";
        return Vec::from_iter((!block.ids.is_empty()).then(|| Finding::open(FindingKind::Audit, "sources", message)));
    }
    let fabricated = |id| {
        Finding::failed(FindingKind::Fabricated, id, format!("fabricated citation: {id} is not a declared source"))
    };
    let mut findings: Vec<Finding> = block.fabricated().map(fabricated).collect();

    let mut numbered: Vec<usize> =
        block.ids.iter().filter(|cited| cited.numbers_the_title).filter_map(|cited| cited.work).collect();
    numbered.sort_unstable();
    numbered.dedup();
    // With two works in one block there is no telling which title is meant for which.
    if let ([work], true) = (numbered.as_slice(), findings.is_empty())
        && let Some(title) = auditor.titles().misattributed(block.content(text), *work)
    {
        let work = auditor.work(*work);
        let message = format!("cites {} as \"{title}\", but it is declared as \"{}\"", work.id, work.title);
        findings.push(Finding::open(FindingKind::Attribution, &work.id, message));
    }
    findings
}
