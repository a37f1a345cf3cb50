//! The commands that viva prints for going on.

use std::path::Path;
use std::sync::OnceLock;

use serde::Serialize;
use serde_json::{Value, json};

use crate::grade::as_list;
use crate::support::{shell_path, shell_word_without_keys};

/// How the `viva` program was started. Another program that uses the library leaves it unset.
pub static PROGRAM: OnceLock<String> = OnceLock::new();

/// A command line that runs as printed.
#[derive(Debug, Clone)]
pub struct NextCommand(pub String);

impl NextCommand {
    pub fn viva(subcommand: &str) -> Self {
        Self(format!("{} {subcommand}", PROGRAM.get().map_or("viva", String::as_str)))
    }

    pub fn on(subcommand: &str, run_dir: &Path) -> Self {
        Self(format!("{} {}", Self::viva(subcommand).0, shell_path(run_dir)))
    }

    /// Adds the flags that give these options, since a run folder never supplies a command or an address.
    pub fn with<T: Serialize + clap::Args>(mut self, options: &T) -> Self {
        let values = json!(options);
        for flag in T::augment_args(clap::Command::new("")).get_arguments() {
            for value in as_list(values[flag.get_id().as_str()].clone()) {
                let word = match value {
                    Value::Bool(true) => String::new(),
                    Value::Number(number) if number.is_f64() => number.as_f64().unwrap_or_default().to_string(),
                    Value::Number(whole) => whole.to_string(),
                    Value::String(path) if flag.get_value_hint() == clap::ValueHint::AnyPath => {
                        shell_path(&std::path::absolute(&path).unwrap_or(path.into()))
                    }
                    Value::String(text) => shell_word_without_keys(&text),
                    _ => continue,
                };
                self.0 += format!(" --{} {word}", flag.get_long().unwrap_or_default()).trim_end();
            }
        }
        self
    }
}
