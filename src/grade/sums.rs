//! Counts over a suite or a run, which grow a case at a time.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{GradedCase, Literal, Money, QuotationOutcome, State, Trigger};
use crate::exam::{Authority, FindingKind};

#[derive(Debug, Clone, Default)]
pub struct Sums {
    pub literal: LiteralSums,
    /// Unparsed citations that the second look read as declared works.
    pub citations_read: usize,
    pub quotations: Quotations,
    /// How many cases had each.
    pub triggers: BTreeMap<Trigger, usize>,
    pub files_read: BTreeMap<String, usize>,
    /// The rest count cases too.
    pub unchecked: usize,
    pub cut_off_by_reasoning: usize,
    pub reused: usize,
    pub paired_by_order: usize,
    /// A judge or a person has settled a finding.
    pub is_ruled: bool,
    pub judges: BTreeSet<String>,
    money: Option<Money>,
}

#[derive(Debug, Clone, Default)]
pub struct LiteralSums {
    pub citations_checked: usize,
    pub citations_unparsed: usize,
    pub citations_fabricated: usize,
    /// The `index` of each case with a forbidden term that its question did not have.
    pub boundary_indices: Vec<usize>,
    pub boundary_terms: BTreeMap<String, usize>,
    pub mention_requirements: usize,
    pub mentions_decided: usize,
    pub mentions_unverified: usize,
    pub script_mismatches: usize,
}

/// What came of looking the answers' quotations up.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Quotations {
    pub found: usize,
    pub nearly_found: usize,
    pub other_source: usize,
    /// With those that a whole text lacks.
    pub not_found: usize,
    /// Those not verified that raised no finding, since `quotations` is off.
    pub without_finding: usize,
}

impl Sums {
    pub fn add(&mut self, case: &GradedCase) {
        case.literal.iter().for_each(|literal| self.literal.add(literal, case.index));
        self.citations_read += case.citations_read.len();
        self.quotations.add(case);
        case.trigger.into_iter().for_each(|trigger| *self.triggers.entry(trigger).or_default() += 1);
        case.files_read().into_iter().for_each(|path| *self.files_read.entry(path).or_default() += 1);
        self.unchecked += usize::from(case.has_finding(FindingKind::Unchecked, State::Open));
        self.cut_off_by_reasoning += usize::from(case.cut_off_by_reasoning);
        self.reused += usize::from(case.reused);
        self.paired_by_order += usize::from(case.paired_by_order);
        for settled in case.findings.iter().filter_map(|finding| finding.settled_by.as_ref()) {
            self.is_ruled |= settled.authority > Authority::SecondLook;
            self.judges.extend((settled.authority == Authority::Model).then(|| settled.by.clone()));
        }
        self.money = Some(Money::sum(self.money.into_iter().chain([case.money])));
    }

    pub fn money(&self) -> Money {
        Money::sum(self.money.into_iter())
    }
}

impl LiteralSums {
    fn add(&mut self, literal: &Literal, index: usize) {
        self.citations_checked += literal.citations_checked;
        self.citations_unparsed += literal.unparsed_citations.len();
        self.citations_fabricated += literal.fabricated_cites.len();
        self.boundary_indices.extend((!literal.boundary_undecided.is_empty()).then_some(index));
        literal.boundary_undecided.iter().for_each(|term| *self.boundary_terms.entry(term.clone()).or_default() += 1);
        self.mention_requirements += literal.mention_requirements + literal.unverified_mentions.len();
        self.mentions_decided += if literal.script_mismatch { 0 } else { literal.mention_requirements };
        self.mentions_unverified += literal.unverified_mentions.len();
        self.script_mismatches += usize::from(literal.script_mismatch);
    }
}

impl Quotations {
    fn add(&mut self, case: &GradedCase) {
        self.without_finding += case.quotations_without_finding();
        for quotation in &case.quotations {
            *match quotation.outcome {
                QuotationOutcome::Found => &mut self.found,
                QuotationOutcome::NearlyFound => &mut self.nearly_found,
                QuotationOutcome::OtherSource => &mut self.other_source,
                QuotationOutcome::NotFound | QuotationOutcome::NotInSource => &mut self.not_found,
            } += 1;
        }
    }
}
