//! Rulings from a file, or from a person.

use std::path::Path;

use super::{Access, RULINGS, Run};
use crate::exam::{FindingKind, Record, Ruling, Rulings};
use crate::grade::GradedRun;
use crate::report::Report;
use crate::review::{self, Author, Bound, Proposals, Subject};
use crate::store::Hold;
use crate::support::{Error, Flaw, input, limits};

/// What came of a file of rulings.
#[derive(Debug)]
#[non_exhaustive]
pub struct Ruled {
    /// How many rulings were made.
    pub applied: usize,
    /// Why each of the others was left out.
    pub skipped: Vec<String>,
    /// What else the file gives reason to say.
    pub notes: Vec<String>,
    /// The run as it now stands.
    pub report: Report,
}

impl Run {
    /// Applies ruling lines or an adjudication file: all of it, or none. `author` made those that name nobody.
    pub fn rule(&self, file: impl AsRef<Path>, author: &Author) -> Result<Ruled, Error> {
        self.access.require_key()?;
        let path = file.as_ref();
        let proposals = read_proposals(path)?;
        let graded = self.clone().graded_for(&proposals).graded()?;
        let Bound { rulings, applied, skipped, notes } =
            self.bind(proposals, &graded, author).map_err(|flaw| flaw.in_file(path))?;
        self.add_rulings(rulings)?;
        Ok(Ruled { applied, skipped, notes, report: self.refresh()? })
    }

    /// The rulings of a file, bound to the answers in `graded`.
    pub(crate) fn read_rulings(&self, path: &Path, graded: &GradedRun, author: &Author) -> Result<Bound, Error> {
        Ok(self.bind(read_proposals(path)?, graded, author).map_err(|flaw| flaw.in_file(path))?)
    }

    pub(crate) fn bind(&self, proposals: Proposals, graded: &GradedRun, author: &Author) -> Result<Bound, Flaw> {
        review::bind(proposals, graded, self.folder.paper(), author)
    }

    /// A page that showed findings on quotations was made with `--quotations`, and its rulings need that too.
    fn graded_for(self, proposals: &Proposals) -> Self {
        let mut from_page = proposals.list.iter().filter(|proposal| proposal.answer_sha256.is_some());
        match from_page.any(|proposal| matches!(proposal.subject, Subject::Finding(FindingKind::Quotation, _))) {
            true => self.with_quotations(),
            false => self,
        }
    }

    /// Draws a random sample of the cases that rest on a judge, and records that it did.
    pub(crate) fn draw_sample(&self, size: usize) -> Result<(), Error> {
        self.access.require_key()?;
        let graded = self.graded()?;
        let mut draw = review::draw_sample(&graded, size).ok_or_else(|| {
            Error::usage(
                "no verdict of this run rests on a judge, so there is nothing to sample",
                "run `viva judge` first, or leave out --sample",
            )
        })?;
        // To shrink a sample would be to choose among its cases.
        draw.through = draw.through.max(graded.info.sampled_through.unwrap_or_default());
        Ok(self.folder.hold(Hold::Step)?.0.append(vec![Record::Sampled(draw)])?)
    }

    pub(crate) fn add_rulings(&self, rulings: Vec<Ruling>) -> Result<(), Error> {
        let records = if rulings.is_empty() { Vec::new() } else { vec![self.record_of(rulings)?] };
        Ok(self.folder.hold(Hold::Step)?.0.append(records)?)
    }

    /// The record that keeps `rulings` in this run.
    pub(crate) fn record_of(&self, rulings: Vec<Ruling>) -> Result<Record, Error> {
        self.access.require_key()?;
        Ok(Record::Ruled(match &*self.access {
            Access::Unsealed(_, cipher) => Rulings::Sealed(cipher.hide(&rulings, RULINGS)?),
            _ => Rulings::Open(rulings),
        }))
    }
}

fn read_proposals(path: &Path) -> Result<Proposals, Error> {
    let text = input::read_text(path, limits::FILE)?.text;
    Ok(review::parse(&text).map_err(|flaw| flaw.in_file(path))?)
}
