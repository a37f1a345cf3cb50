//! Every command: its arguments, a call of the library, and what it prints.

pub mod ask;
mod demo;
mod matrix;
mod press;
mod results;
mod review;
mod rulings;
mod schema;
pub mod steps;
mod suites;

use std::path::PathBuf;

use clap::CommandFactory;

use super::{Exit, RunArg, print};
use crate::report::Gates;
use crate::session::{Claim, Signing, Steps, Suites, init};
use crate::support::Error;
pub use ask::{ExamArgs, terminal};
pub use steps::step_error;

/// An oral exam for AI personas: asks the questions, keeps every answer, grades them, and reports.
#[derive(Debug, clap::Parser)]
#[command(name = "viva", version, after_help = include_str!("../help/viva.txt"))]
pub enum Command {
    /// Run a built-in suite against a built-in bot, over a real pipe
    Demo {
        /// Keep the run in this folder, to try `report` and `review` on it
        #[arg(long, value_name = "DIR")]
        run_dir: Option<PathBuf>,
    },
    /// Run an exam
    #[command(after_help = include_str!("../help/run.txt"))]
    Run(Box<matrix::Several<ask::RunArgs>>),
    /// Go on with a run
    Resume(Box<ask::ResumeArgs>),
    /// Sequential mode: begin a run, and print its first question
    Start(ask::ExamArgs),
    /// Sequential mode: print the question that is due
    Next {
        /// The run folder [default: the latest under .viva/runs]
        dir: Option<PathBuf>,
        #[command(flatten)]
        claim: Claim,
    },
    /// Sequential mode: give an answer, and print the next question
    #[command(after_help = include_str!("../help/answer.txt"))]
    Answer(steps::AnswerArgs),
    /// Sequential mode: print how far a run is
    Status {
        /// The run folder [default: the latest under .viva/runs]
        dir: Option<PathBuf>,
    },
    /// Sequential mode: grade a run, and print its totals
    Finish {
        #[command(flatten)]
        run: RunArg,
        /// Grade what there is; the other cases are `unanswered`
        #[arg(long)]
        partial: bool,
        #[command(flatten)]
        gates: Gates,
    },
    /// Print a run's report
    Report(results::ReportArgs),
    /// Apply rulings from a file
    Rule(rulings::RuleArgs),
    /// Have a model or a bot rule on what is open
    #[command(after_help = include_str!("../help/judge.txt"))]
    Judge(Box<rulings::JudgeArgs>),
    /// Rule on what is open yourself, one key at a time
    Review(review::ReviewArgs),
    /// Exit by a run's verdicts as they now stand
    Gate(results::GateArgs),
    /// Write the pressed conversations that broke as scripted cases
    Freeze(Box<press::FreezeArgs>),
    /// Have a model propose cases for the rules of a skill that have none
    Draft(Box<press::DraftArgs>),
    /// Check suites for cases that do not measure what they seem to
    Lint(Suites),
    /// Write a small working suite, add starter tests to a skill, or make a skill of a character card
    Init {
        /// A new folder, or one that holds a SKILL.md
        dir: PathBuf,
    },
    /// Set two runs side by side, or rank more
    Compare(results::CompareArgs),
    /// List past runs
    Runs {
        /// Print the list as JSON
        #[arg(long)]
        json: bool,
    },
    /// Join shards into one run
    Merge {
        /// The shards' run folders
        #[arg(value_name = "DIR", required = true)]
        shards: Vec<PathBuf>,
        /// Where the whole run goes [default: a new folder under .viva/runs]
        #[arg(long, value_name = "DIR")]
        run_dir: Option<PathBuf>,
    },
    /// Write an exam whose answer key is hidden
    Seal(suites::SealArgs),
    /// Sign a report
    Sign(results::SignArgs),
    /// Check that a signed report is unchanged
    Verify(results::SignArgs),
    /// Print a JSON Schema
    Schema {
        /// What it describes
        subject: schema::Subject,
    },
    /// Print a shell's completion script
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
    #[command(hide = true)]
    DemoBot,
}

impl Command {
    pub fn run(self) -> Result<Exit, Error> {
        match self {
            Self::Demo { run_dir } => demo::run(run_dir),
            Self::Run(args) => ask::run(*args),
            Self::Resume(args) => ask::resume(*args),
            Self::Start(args) => steps::start(args),
            Self::Next { dir, claim } => steps::take(dir.as_deref(), |steps| steps.next(&claim)),
            Self::Answer(args) => steps::answer(args),
            Self::Status { dir } => steps::take(dir.as_deref(), Steps::status),
            Self::Finish { run, partial, gates } => steps::finish(&run, partial, gates),
            Self::Report(args) => results::report(&args),
            Self::Rule(args) => rulings::rule(args),
            Self::Judge(args) => rulings::judge(*args),
            Self::Review(args) => review::run(&args),
            Self::Gate(args) => results::gate(args),
            Self::Freeze(args) => press::freeze(*args),
            Self::Draft(args) => press::draft(*args),
            Self::Lint(named) => suites::lint(named),
            Self::Init { dir } => print::lines(init(dir)?).map(|()| Exit::Success),
            Self::Compare(args) => results::compare(&args),
            Self::Runs { json } => results::runs(json),
            Self::Merge { shards, run_dir } => results::merge(&shards, run_dir.as_deref()),
            Self::Seal(args) => suites::seal(args),
            Self::Sign(args) => results::with_key(&args, Signing::sign),
            Self::Verify(args) => results::with_key(&args, Signing::verify),
            Self::Schema { subject } => schema::schema(subject),
            Self::Completions { shell } => {
                // clap_complete panics on a closed pipe, so it writes to memory.
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Self::command(), "viva", &mut script);
                print::out(&String::from_utf8_lossy(&script)).map(|()| Exit::Success)
            }
            Self::DemoBot => demo::bot(),
        }
    }
}
