//! The second look: findings with evidence, after all that can be decided without a model.

mod cited;
mod terms;

use super::citations::Auditor;
use super::{Reading, Review, Submission};

pub fn review(submission: Submission<'_>, reading: &Reading, auditor: &Auditor<'_>) -> Review {
    let mut review = Review::default();
    let works = cited::review(submission, &reading.blocks, auditor, &mut review);
    terms::review(
        submission,
        &reading.literal,
        |term| auditor.work_named(term).and_then(|work| works.get(&work).cloned()),
        &mut review,
    );
    review
}
