//! `viva sign` and `viva verify`.

use std::path::{Path, PathBuf};

use crate::Error;
use crate::cli::args::{self, read_secret, type_secret};
use crate::cli::{Exit, print};
use crate::input::{self, Flaw};
use crate::journal::RunFolder;
use crate::report::Report;
use crate::run::Run;
use crate::seal::{Signature, Signed};
use crate::secret::{PASSPHRASE, SIGNING_KEY, Secret};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// A run folder, or a JSON report [default: the latest run under .viva/runs]
    #[arg(value_name = "DIR|REPORT")]
    target: Option<PathBuf>,
    /// With a run folder: its report, if that is kept elsewhere, as a sealed run's is
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    /// The signature's file [default: the report's name with .sig added]
    #[arg(short = 'o', long, value_name = "FILE")]
    signature: Option<PathBuf>,
    /// A file that holds the key [default: $VIVA_SIGNING_KEY, or else $VIVA_PASSPHRASE]
    #[arg(long, value_name = "FILE")]
    key_file: Option<PathBuf>,
}

/// The report's file, and the run if there is one to hand.
struct Subject {
    report: PathBuf,
    signature: PathBuf,
    folder: Option<RunFolder>,
}

impl Args {
    fn subject(&self) -> Result<Subject, Error> {
        let (report, folder) = match &self.target {
            Some(file) if !file.is_dir() => (file.clone(), None),
            target => {
                let folder = args::folder(target.as_deref())?;
                (self.report.clone().unwrap_or_else(|| folder.report_path()), Some(folder))
            }
        };
        Ok(Subject {
            signature: self.signature.clone().unwrap_or_else(|| report.with_added_extension("sig")),
            report,
            folder,
        })
    }

    fn secret(&self) -> Result<Secret, Error> {
        let from_env = || Secret::from_env(SIGNING_KEY).or_else(|| Secret::from_env(PASSPHRASE));
        let given = self.key_file.as_deref().map(read_secret).transpose()?.or_else(from_env);
        let missing = || Error::usage("there is no signing key", format!("set {SIGNING_KEY}, or give --key-file"));
        given.map_or_else(|| type_secret("Signing key: ")?.ok_or_else(missing), Ok)
    }
}

fn identity(folder: &RunFolder) -> Result<(String, String), Error> {
    Ok((folder.exam_sha256(), folder.history()?.0.answers_sha256()))
}

fn file_sha256(path: &Path) -> Result<String, Error> {
    Ok(crate::digest::sha256(input::read_bytes(path, crate::limits::TRANSCRIPT)?))
}

pub fn sign(args: &Args) -> Result<Exit, Error> {
    let (secret, Subject { report, signature, folder }) = (args.secret()?, args.subject()?);
    let of_run = folder.as_ref().map(identity).transpose()?;
    if let Some(folder) = folder.filter(|_| args.report.is_none()) {
        // What is signed is what the journal says now, whatever file was lying there.
        let run = Run::open(folder, || Ok(None))?;
        let fix = "write one elsewhere with `viva report --format json -o FILE`, and give it as --report";
        run.save(&run.report()?)?.ok_or_else(|| Error::usage("a sealed run keeps no report to sign", fix))?;
    }
    let read = Report::read(&report)?;
    let (exam_sha256, answers_sha256) = read
        .run()
        .map(|run| (run.exam_sha256.clone(), run.answers_sha256.clone()))
        .or(of_run.clone())
        .unwrap_or_default();
    if of_run.is_some_and(|of_run| of_run != (exam_sha256.clone(), answers_sha256.clone())) {
        return Err(Flaw::new(
            "is not a report of this run as it now stands",
            "write it again with `viva report --format json`",
        )
        .in_file(report)
        .into());
    }
    let signed = Signed { report_sha256: file_sha256(&report)?, exam_sha256, answers_sha256 };
    print::to(Some(&signature), &crate::json::pretty(&Signature::new(signed, &secret)?))?;
    print::lines([format!("Signed {} in {}", report.display(), signature.display())]).map(|()| Exit::Success)
}

pub fn verify(args: &Args) -> Result<Exit, Error> {
    let (secret, Subject { report, signature: path, folder }) = (args.secret()?, args.subject()?);
    let text = input::read_text(&path, crate::limits::MIB)?.text;
    let signature: Signature = serde_json::from_str(&text)
        .map_err(|error| Flaw::json(&error, "use the file that `viva sign` wrote").in_file(&path))?;
    let (signed, of_run) = (&signature.signed, folder.as_ref().map(identity).transpose()?);
    let fault = if !signature.is_genuine(&secret)? {
        "the key is wrong, or the signature was changed"
    } else if signed.report_sha256 != file_sha256(&report)? {
        "the report was changed after it was signed"
    } else if of_run.as_ref().is_some_and(|(exam, _)| *exam != signed.exam_sha256) {
        "the run is of another exam"
    } else if of_run.as_ref().is_some_and(|(_, answers)| *answers != signed.answers_sha256) {
        "the run's answers have changed since it was signed"
    } else {
        let checked = if of_run.is_some() { ", and so are the run's exam and answers" } else { "" };
        return print::lines([format!("Verified: {} is as it was signed{checked}.", report.display())])
            .map(|()| Exit::Success);
    };
    print::lines([format!("Not verified: {fault}.")]).map(|()| Exit::Failed)
}
