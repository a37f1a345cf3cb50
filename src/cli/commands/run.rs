//! `viva run`, and the session that it shares with `resume`.

use std::path::PathBuf;

use super::only_failed;
use crate::Error;
use crate::cli::Exit;
use crate::cli::args::{CandidateArgs, Chosen, ExamArgs, GateArgs, ListenerArgs, Prepared};
use crate::cli::print::{self, Spelled};
use crate::cli::sitting::{Graded, Risen, Sitting, Stage};
use crate::exam::{Ledger, Plan, Record};
use crate::journal::{Hold, Journal};
use crate::progress::Audience;
use crate::report::{self, Report};
use crate::run::{Access, Run};
use crate::wording::inert_line;

pub const EXAMPLES: &str = "\
Examples:
  viva run my-skill --dry-run
  viva run my-skill --bot 'python3 bot.py' --min-pass 90
  viva run suites --master stoic --provider anthropic --json
  viva run cases.csv --system prompt.md --provider openai --model M --base-url http://localhost:8080/v1
  viva run suites --replay answers.jsonl";

#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(flatten)]
    exam: ExamArgs,
    /// Ask only the cases that did not pass in this run, as the suites now have them
    #[arg(long, value_name = "RUN")]
    only_failed: Option<PathBuf>,
    /// Validate and list the cases, and ask nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    session: SessionArgs,
}

/// What `run` and `resume` both take.
#[derive(Debug, Default, clap::Args)]
pub struct SessionArgs {
    /// Print the report as JSON on stdout (not with the pipe)
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub candidate: CandidateArgs,
    #[command(flatten)]
    gates: GateArgs,
    #[command(flatten)]
    listeners: ListenerArgs,
}

/// What becomes of the report.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Output {
    Text,
    Json,
    /// The caller prints it on stdout.
    Returned,
    /// The caller tells all there is to tell.
    Silent,
}

pub fn run(mut args: Args) -> Result<Exit, Error> {
    let (prepared, remarks) = match &args.only_failed {
        None => (args.exam.prepare()?, Vec::new()),
        Some(earlier) => match only_failed::select(earlier, &mut args.exam)? {
            Some((prepared, remark)) => (prepared, vec![Record::Warned(remark)]),
            None => {
                print::note("Every case passed in that run, so there is nothing to ask again.");
                return print::out(if args.session.json { "[]\n" } else { "" }).map(|()| Exit::Success);
            }
        },
    };
    if !args.dry_run {
        return begin(&args.exam, prepared, remarks, &args.session, args.session.output()).map(|(exit, _)| exit);
    }
    let Prepared { draft, access, .. } = prepared;
    args.session.check_gates(&access, &draft.plan, draft.paper.cases.len())?;
    let provider = args
        .session
        .candidate
        .provider
        .map_or_else(|| draft.plan.instrument.provider_name(), |provider| provider.to_string());
    let listed = report::dry_run(&draft.paper, access.key(), &draft.plan, &provider);
    print::out(&if args.session.json { crate::json::pretty(&listed) } else { report::dry_run_text(&listed) })?;
    Ok(Exit::Success)
}

/// Makes a run's folder and sits it, once all that can be refused has been checked.
pub fn begin(
    exam: &ExamArgs,
    mut prepared: Prepared,
    remarks: Vec<Record>,
    args: &SessionArgs,
    output: Output,
) -> Result<(Exit, Option<Report>), Error> {
    let draft = &mut prepared.draft;
    draft.plan.instrument = args.candidate.instrument()?;
    let blank = Ledger::new(draft.paper.clone(), &draft.plan);
    let chosen = args.candidate.choose(&mut draft.plan.instrument, &blank, false)?;
    drop(blank);
    args.check_gates(&prepared.access, &draft.plan, draft.paper.cases.len())?;
    let audience = args.audience(&chosen)?;

    let stage = Stage::new()?;
    let run = exam.create(prepared)?;
    let (mut journal, ledger) = run.folder.hold(Hold::Engine)?;
    journal.append(remarks)?;
    let resume = exam.passphrase.spell(Spelled::on("resume", run.folder.path()));
    args.sit(
        Seated { stage, run, journal, ledger, chosen, audience, resume, system: exam.suites.system.clone() },
        output,
    )
}

/// A run that is held, with all that its session needs.
pub struct Seated {
    pub stage: Stage,
    pub run: Run,
    pub journal: Journal,
    pub ledger: Ledger,
    pub chosen: Chosen,
    pub audience: Audience,
    pub resume: Spelled,
    /// The file that the user gave as the system prompt.
    pub system: Option<PathBuf>,
}

impl SessionArgs {
    pub fn asking(candidate: CandidateArgs) -> Self {
        Self { candidate, ..Self::default() }
    }

    pub fn output(&self) -> Output {
        if self.json { Output::Json } else { Output::Text }
    }

    pub fn check_gates(&self, access: &Access, plan: &Plan, cases: usize) -> Result<(), Error> {
        Ok(self.gates.on_verdicts().check_cover(access.test_types(|position| plan.covers(position, cases)))?)
    }

    pub fn audience(&self, chosen: &Chosen) -> Result<Audience, Error> {
        if self.json && matches!(chosen, Chosen::Pipe(_)) {
            let fix =
                "choose --bot, --replay or --provider, or read the report afterwards with `viva report --format json`";
            return Err(Error::usage("--json needs stdout, which carries the pipe's questions", fix));
        }
        self.listeners.audience()
    }

    pub fn sit(&self, seated: Seated, output: Output) -> Result<(Exit, Option<Report>), Error> {
        let Seated { stage, run, mut journal, ledger, chosen, audience, resume, system } = seated;
        if let Chosen::Replay(replay) = &chosen {
            journal.append(replay.warnings())?;
        }
        let run_dir = run.folder.path().to_owned();
        let sitting = Sitting {
            store: journal,
            prompts: None,
            ledger,
            audience: Audience { quiet: output == Output::Silent, ..audience },
            next_command: self
                .listeners
                .spell(self.gates.spell(self.candidate.spell(resume)))
                .flag("json", matches!(output, Output::Json | Output::Returned)),
            sequential_command: run.folder.plan().instrument.model().is_none().then(|| Spelled::on("next", &run_dir)),
            run_dir: run_dir.clone(),
        };
        let gates = self.gates.gates(&[&run], system.as_deref())?;
        let mut risen = stage.sit(chosen, sitting, move |_held, has_halted| {
            if has_halted && output == Output::Text {
                return Ok(None);
            }
            let report = run.report()?;
            Ok(Some(Graded { saved: run.save(&report)?, report }))
        })?;
        let exit = Self::conclude(&gates, &risen, &run_dir, output);
        let report = risen.graded.take().map(|graded| graded.report);
        risen.leave();
        Ok((exit?, report))
    }

    fn conclude(
        gates: &report::Gates,
        risen: &Risen,
        run_dir: &std::path::Path,
        output: Output,
    ) -> Result<Exit, Error> {
        let report = risen.graded.as_ref().map(|graded| &graded.report);
        if let Some(report) = report.filter(|_| output == Output::Json) {
            print::json(report)?;
        }
        let (None, Some(report)) = (&risen.halt, report) else {
            return Ok(risen.halt.as_ref().map_or(Exit::Failed, Exit::from));
        };
        let (outcome, mut lines) = gates.judge(&[report])?;
        if output == Output::Silent {
            return Ok(outcome.into());
        }
        lines.push(format!("The run is in {}", run_dir.display()));
        risen.show(output != Output::Text, |colour| {
            lines.iter().fold(report::text(report, colour), |text, line| text + &inert_line(line) + "\n")
        })?;
        Ok(outcome.into())
    }
}
