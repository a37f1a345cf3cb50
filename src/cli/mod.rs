//! The command line: arguments in; output and an exit code out.

pub(crate) mod commands;
mod config;
pub(crate) mod exit;
pub(crate) mod print;
pub(crate) mod secrets;
pub(crate) mod web;

use std::process::ExitCode;

use clap::Parser;

use crate::compat::command_line;
use crate::session::{NextCommand, PROGRAM};
use crate::support::{Error, os, shell_path, wording};
use commands::{Command, step_error};
pub use config::{Baseline, Listed, Output, Project, Repeat};
pub use exit::Exit;
pub use secrets::{PassphraseArgs, RunArg, User, or_latest, read_secret, type_secret, typed_twice};

/// Runs the `viva` command with the process's arguments.
pub fn main() -> ExitCode {
    os::survive_file_size_limit();
    let mut arguments = std::env::args_os().map(|argument| argument.to_string_lossy().into_owned());
    let (program, first) = (arguments.next().unwrap_or_default(), arguments.next().unwrap_or_default());
    // Commands that viva prints name it by its full path, unless it was found on the PATH.
    if let Some(path) = std::env::current_exe().ok().filter(|_| program != "viva") {
        PROGRAM.get_or_init(|| shell_path(&path));
    }

    // Sequential mode answers in one line of JSON, whatever happens.
    let is_step = ["start", "next", "answer", "status", "finish"].contains(&first.as_str());
    let result = if first.starts_with('-') && !["-h", "--help", "-V", "--version"].contains(&first.as_str()) {
        command_line::run(command_line::Args::parse())
    } else {
        match Command::try_parse() {
            Ok(command) => command.run(),
            Err(error) if is_step && error.use_stderr() => Err(usage_error(&error, &first)),
            Err(error) => error.exit(),
        }
    };
    let exit = result.unwrap_or_else(|error| {
        if is_step {
            return step_error(&error, NextCommand::viva("--help"));
        }
        print::error(&error);
        if error.is_out_of_room() { Exit::Suspended } else { Exit::BadInput }
    });
    ExitCode::from(exit as u8)
}

/// clap's complaint as one of viva's errors, for commands that must answer in JSON.
fn usage_error(error: &clap::Error, command: &str) -> Error {
    let rendered = error.render().to_string();
    let problem = rendered.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ");
    Error::usage(wording::excerpt(problem, 500), format!("see `viva {command} --help`"))
}
