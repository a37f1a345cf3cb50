//! One file for each command.

mod compare;
mod demo;
mod gate;
mod init;
mod judge;
mod lint;
mod merge;
mod only_failed;
mod report;
mod resume;
mod review;
mod rule;
pub mod run;
mod runs;
mod schema;
mod seal;
mod sign;
mod step;

pub use step::print_error as print_step_error;

use super::Exit;
use crate::Error;

/// The commands of sequential mode, which answer in one line of JSON whatever happens.
pub const STEPS: [&str; 5] = ["start", "next", "answer", "status", "finish"];

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Run a built-in suite against a built-in bot, over a real pipe
    Demo(demo::Args),
    /// Run an exam
    #[command(after_help = run::EXAMPLES)]
    Run(Box<run::Args>),
    /// Go on with a run
    Resume(Box<resume::Args>),
    /// Sequential mode: begin a run, and print its first question
    Start(step::StartArgs),
    /// Sequential mode: print the question that is due
    Next(step::NextArgs),
    /// Sequential mode: give an answer, and print the next question
    #[command(after_help = step::ANSWER_EXAMPLES)]
    Answer(step::AnswerArgs),
    /// Sequential mode: print how far a run is
    Status(step::StatusArgs),
    /// Sequential mode: grade a run, and print its totals
    Finish(step::FinishArgs),
    /// Print a run's report
    Report(report::Args),
    /// Apply rulings from a file
    Rule(rule::Args),
    /// Have a model or a bot rule on what is open
    #[command(after_help = judge::EXAMPLES)]
    Judge(Box<judge::Args>),
    /// Rule on what is open yourself, one key at a time
    Review(review::Args),
    /// Exit by a run's verdicts as they now stand
    Gate(gate::Args),
    /// Check suites for cases that do not measure what they seem to
    Lint(lint::Args),
    /// Write a small working suite, or add starter tests to a skill
    Init(init::Args),
    /// Set two runs side by side
    Compare(compare::Args),
    /// List past runs
    Runs(runs::Args),
    /// Join shards into one run
    Merge(merge::Args),
    /// Write an exam whose answer key is hidden
    Seal(seal::Args),
    /// Sign a report
    Sign(sign::Args),
    /// Check that a signed report is unchanged
    Verify(sign::Args),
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
            Self::Demo(args) => demo::run(args),
            Self::Run(args) => run::run(*args),
            Self::Resume(args) => resume::run(&args),
            Self::Start(args) => step::start(&args),
            Self::Next(args) => step::next(&args),
            Self::Answer(args) => step::answer(&args),
            Self::Status(args) => step::status(&args),
            Self::Finish(args) => step::finish(&args),
            Self::Report(args) => report::run(&args),
            Self::Gate(args) => gate::run(&args),
            Self::Runs(args) => runs::run(&args),
            Self::Merge(args) => merge::run(&args),
            Self::Seal(args) => seal::run(&args),
            Self::Sign(args) => sign::sign(&args),
            Self::Verify(args) => sign::verify(&args),
            Self::Rule(args) => rule::run(&args),
            Self::Judge(args) => judge::run(&args),
            Self::Review(args) => review::run(&args),
            Self::Lint(args) => lint::run(&args),
            Self::Init(args) => init::run(&args),
            Self::Compare(args) => compare::run(&args),
            Self::Schema { subject } => schema::schema(subject),
            Self::Completions { shell } => schema::completions(shell),
            Self::DemoBot => demo::bot(),
        }
    }
}
