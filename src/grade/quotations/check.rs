//! Checking all of an answer's quotations.

use std::cell::LazyCell;

use super::{Given, Index, IndexedLibrary, Lookup, Naming, QuotationOutcome, Shelf, claims, exactly};
use crate::exam::FindingKind;
use crate::grade::{Assessment, Auditor, Block, Finding, Mark, Sources, State, passage};
use crate::support::limits;

/// Checks the quotations of one suite's answers.
#[derive(Debug)]
pub struct QuotationCheck<'a> {
    library: &'a Shelf<'a>,
    /// The suite's documents, by their positions in order.
    own: &'a [usize],
    naming: Naming<'a>,
    raises_findings: bool,
}

impl<'a> QuotationCheck<'a> {
    pub fn new(sources: &'a Sources, library: &'a IndexedLibrary<'a>, suite: usize) -> Self {
        let own = library.library.suites.get(suite).map_or(&[][..], Vec::as_slice);
        Self { library: &library.shelf, own, naming: Naming::new(sources), raises_findings: sources.quotations }
    }

    pub fn assess(
        &self,
        (text, citations): (&str, &[Block]),
        auditor: &Auditor<'_>,
        given: &dyn Fn() -> Given,
        assessment: &mut Assessment,
    ) {
        let named = |text: &str| self.naming.in_text(text, auditor);
        let mut claims = claims(text, citations, &named).peekable();
        if claims.peek().is_none() {
            return;
        }
        let (given, library, own, naming) = (given(), self.library, self.own, &self.naming);
        let shelf = Shelf::of(given.files.iter().chain(&given.tool_results));
        let [asked, sent] =
            [&given.asked, &given.sent].map(|text| LazyCell::new(|| Index::of([text.as_str().into()].into_iter())));
        let lookup = Lookup { library, own, given: &shelf, files: given.files.len(), naming, auditor, text };
        for claim in claims.by_ref().take(limits::QUOTATIONS) {
            let is_in = |index: &Index| exactly(index, &claim.wording, &|_| true).next().is_some();
            let Some(quotation) = lookup.quotation(&claim, is_in(&sent)) else { continue };
            // The asker's words are no quotation, until the answer vouches for them as a work's.
            if !quotation.is_verified() && !claim.is_vouched_for && is_in(&asked) {
                continue;
            }
            let mark = if quotation.is_verified() { Mark::Quotation } else { Mark::DoubtfulQuotation };
            assessment
                .marks
                .extend((quotation.is_verified() || self.raises_findings).then_some((claim.words.clone(), mark)));
            if self.raises_findings && !quotation.is_verified() {
                let is_certain = quotation.outcome == QuotationOutcome::NotInSource && !claim.is_doubtful;
                let state = if is_certain { State::Failed } else { State::Open };
                let finding = Finding::open(FindingKind::Quotation, &quotation.quote, quotation.message());
                assessment.findings.push(Finding { state, ..finding.showing([passage(text, &claim.words)]) });
            }
            assessment.quotations.push(quotation);
        }
        if self.raises_findings && claims.next().is_some() {
            let message = format!("only the first {} quotations were looked up", limits::QUOTATIONS);
            assessment.findings.push(Finding::open(FindingKind::Unchecked, "quotations", message));
        }
    }
}
