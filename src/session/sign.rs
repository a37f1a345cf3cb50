//! Signing a report, and checking that it is unchanged.

use std::path::{Path, PathBuf};

use super::Run;
use crate::report::{GateOutcome, Report, Summary};
use crate::store::{RunFolder, Signature, Signed, latest_run, write_named};
use crate::support::{Error, Flaw, Secret, digest, input, json, limits};

/// What is signed, and where its signature is.
#[derive(Debug, Clone, Default, clap::Args)]
#[non_exhaustive]
pub struct Signing {
    /// A run folder, or a JSON report [default: the latest run under .viva/runs]
    #[arg(value_name = "DIR|REPORT")]
    pub target: Option<PathBuf>,
    /// With a run folder: its report, if that is kept elsewhere, as a sealed run's is
    #[arg(long, value_name = "FILE")]
    pub report: Option<PathBuf>,
    /// The signature's file [default: the report's name with .sig added]
    #[arg(short = 'o', long, value_name = "FILE")]
    pub signature: Option<PathBuf>,
}

impl Signing {
    /// Writes the signature.
    pub fn sign(&self, key: &str) -> Result<Summary, Error> {
        let (report, signature, folder) = self.files()?;
        let of_run = folder.as_ref().map(identity).transpose()?;
        if let Some(folder) = folder.filter(|_| self.report.is_none()) {
            // What is signed is what the journal says now, whatever file was lying there.
            let run = Run::of(folder)?;
            let fix = "write one elsewhere with `viva report --format json -o FILE`, and give it as --report";
            if run.is_of_sealed_exam() {
                return Err(Error::usage("a sealed run keeps no report to sign", fix));
            }
            run.refresh()?;
        }

        let of_report =
            Report::read(&report)?.graded.info().map(|info| (info.exam_sha256.clone(), info.answers_sha256.clone()));
        if of_report.is_some() && of_run.is_some() && of_report != of_run {
            let fix = "write it again with `viva report --format json`";
            return Err(Flaw::new("is not a report of this run as it now stands", fix).in_file(report).into());
        }
        let (exam_sha256, answers_sha256) = of_report.or(of_run).unwrap_or_default();
        let signed = Signed { report_sha256: file_sha256(&report)?, exam_sha256, answers_sha256 };
        write_named(&signature, &json::pretty(&Signature::new(signed, &Secret::required(key)?)?))?;
        Ok(Summary {
            outcome: GateOutcome::Passed,
            lines: vec![format!("Signed {} in {}", report.display(), signature.display())],
        })
    }

    /// Passes if the report, and the run if one was named, are as they were signed.
    pub fn verify(&self, key: &str) -> Result<Summary, Error> {
        let (report, path, folder) = self.files()?;
        let text = input::read_text(&path, limits::MIB)?.text;
        let signature: Signature = serde_json::from_str(&text)
            .map_err(|error| Flaw::json(&error, "use the file that `viva sign` wrote").in_file(&path))?;
        let (signed, of_run) = (&signature.signed, folder.as_ref().map(identity).transpose()?);

        let fault = if !signature.is_genuine(&Secret::required(key)?)? {
            "the key is wrong, or the signature was changed"
        } else if signed.report_sha256 != file_sha256(&report)? {
            "the report was changed after it was signed"
        } else if of_run.as_ref().is_some_and(|(exam, _)| *exam != signed.exam_sha256) {
            "the run is of another exam"
        } else if of_run.as_ref().is_some_and(|(_, answers)| *answers != signed.answers_sha256) {
            "the run's answers have changed since it was signed"
        } else {
            let checked = if of_run.is_some() { ", and so are the run's exam and answers" } else { "" };
            let line = format!("Verified: {} is as it was signed{checked}.", report.display());
            return Ok(Summary { outcome: GateOutcome::Passed, lines: vec![line] });
        };
        Ok(Summary { outcome: GateOutcome::Failed, lines: vec![format!("Not verified: {fault}.")] })
    }

    /// The report's file, the signature's, and the run if there is one to hand.
    fn files(&self) -> Result<(PathBuf, PathBuf, Option<RunFolder>), Error> {
        let target = self.target.clone().map_or_else(latest_run, Ok)?;
        let folder = target.is_dir().then(|| RunFolder::open(&target)).transpose()?;
        let report =
            folder.as_ref().map_or(target, |folder| self.report.clone().unwrap_or_else(|| folder.report_path()));
        Ok((report.clone(), self.signature.clone().unwrap_or_else(|| report.with_added_extension("sig")), folder))
    }
}

fn identity(folder: &RunFolder) -> Result<(String, String), Error> {
    Ok((folder.exam_sha256(), folder.history()?.0.answers_sha256()))
}

fn file_sha256(path: &Path) -> Result<String, Error> {
    Ok(digest::sha256(input::read_bytes(path, limits::TRANSCRIPT)?))
}
