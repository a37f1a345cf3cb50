//! The command line: arguments in; output and an exit code out.

mod args;
mod commands;
mod config;
mod exit;
mod original;
mod print;
mod sitting;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::Parser;

use commands::Command;
use exit::Exit;

const EXAMPLES: &str = "\
Examples:
  viva demo                                      See a whole exam, graded
  viva init my-skill                             Write a small working suite
  viva run my-skill --bot 'python3 bot.py'       Examine a program
  viva run my-skill --provider openai --model M  Examine a model
  viva resume                                    Go on with the latest run
  viva report --format html -o report.html       Open the results in a browser
  viva gate --min-pass 90                        Exit by the verdicts, for CI
  viva --all --json                              The original script's command line

Exit codes: 0 passed, 1 failed or unmeasured, 2 bad input, 3 awaiting a ruling, 75 suspended, 130 or 143 interrupted.";

/// An oral exam for AI personas: asks the questions, keeps every answer, grades them, and reports.
#[derive(Debug, Parser)]
#[command(name = "viva", version, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

/// Runs the `viva` command with the process's arguments.
pub fn main() -> ExitCode {
    crate::os::survive_file_size_limit();
    let arguments: Vec<OsString> = std::env::args_os().collect();
    let first = arguments.get(1).map(|first| first.to_string_lossy().into_owned()).unwrap_or_default();
    let is_step = commands::STEPS.contains(&first.as_str());
    let result = if first.starts_with('-') && !["-h", "--help", "-V", "--version"].contains(&first.as_str()) {
        original::run(original::Args::parse_from(arguments))
    } else {
        config::with_project_defaults(arguments).and_then(|arguments| match Cli::try_parse_from(arguments) {
            Ok(cli) => cli.command.run(),
            Err(error) if is_step && error.use_stderr() => Err(args::usage_error(&error, &first)),
            Err(error) => error.exit(),
        })
    };
    let exit = result.unwrap_or_else(|error| {
        if is_step {
            commands::print_step_error(&error, None);
            return Exit::BadInput;
        }
        print::error(&error);
        if error.is_out_of_room() { Exit::Suspended } else { Exit::BadInput }
    });
    ExitCode::from(exit as u8)
}
