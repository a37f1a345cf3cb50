//! Several exams or candidates, asked side by side, each in a run of its own.

use std::collections::HashSet;
use std::path::Path;

use super::{Budget, Ended, Exam, Options};
use crate::store::RunFolder;
use crate::support::{Error, limits};

/// Runs that are asked side by side.
#[derive(Debug, Default)]
pub struct Matrix(Vec<(String, Exam, Options)>);

impl Matrix {
    /// Adds a run. `name` marks its progress, and gives its folder a name.
    pub fn add(&mut self, name: impl Into<String>, exam: Exam, options: Options) {
        self.0.push((name.into(), exam, options));
    }

    pub(crate) fn check_size(runs: usize) -> Result<(), Error> {
        let refusal = || {
            Error::usage(format!("that makes {runs} runs, and the limit is {}", limits::MATRIX), "name fewer at once")
        };
        if runs > limits::MATRIX { Err(refusal()) } else { Ok(()) }
    }

    /// Makes the runs, inside `folder` or else under `.viva/runs`, and gives how each ended. They share `budget`, in
    /// place of their own. Nothing is asked if one of them is refused.
    pub fn run(mut self, folder: Option<&Path>, budget: &Budget) -> Result<Vec<Result<Ended, Error>>, Error> {
        Self::check_size(self.0.len())?;
        let (budget, mut taken, mut folders) = (budget.opened()?, HashSet::new(), Vec::new());
        let asks_a_model = self.0.iter().any(|(.., options)| options.has_provider());
        for (name, exam, options) in &mut self.0 {
            let blame = |error: Error| Error::usage(format!("{name}: {error}"), error.hint());
            if options.candidate.pipe
                || options.candidate.kinds() == 0
                || options.judge.candidate.pipe
                || options.user.candidate.pipe
            {
                return Err(Error::usage(
                    "several runs cannot share the pipe",
                    "name the candidate, as with --provider or --bot",
                ));
            }
            // No one of them knows what the others have left of the cap, so a command that resumes it must be given its own.
            let share = Budget { max_cost: budget.max_cost.map(|_| 0.0), ..budget.clone() };
            options.budget = if options.has_provider() || !asks_a_model { share } else { Budget::default() };
            if budget.max_cost.is_some() && options.budget.max_cost.is_none() {
                options
                    .listeners
                    .note(&format!("note: --max-cost does not cover {name}, since viva cannot see what it spends"));
            }
            options.listeners.terminal.iter_mut().for_each(|terminal| terminal.label = Some(name.clone()));
            exam.try_out(options).map_err(blame)?;
            let own = folder.map(|folder| folder.join(folder_name(name, &mut taken)));
            own.iter().try_for_each(|own| RunFolder::check_vacant(own))?;
            folders.push(own);
        }
        Ok(std::thread::scope(|threads| {
            let start = |((_, exam, options), folder): ((_, Exam, _), Option<std::path::PathBuf>)| {
                let thread = std::thread::Builder::new().stack_size(8 * limits::MIB);
                thread
                    .spawn_scoped(threads, move || exam.run(folder.as_deref(), &options))
                    .map_err(Error::system("start a thread"))
            };
            let running: Vec<_> = self.0.into_iter().zip(folders).map(start).collect();
            running
                .into_iter()
                .map(|thread| thread?.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
                .collect()
        }))
    }
}

/// Some file systems do not tell letter cases apart.
fn folder_name(name: &str, taken: &mut HashSet<String>) -> String {
    let words = name
        .split(|c: char| !c.is_alphanumeric() && c != '.')
        .map(|word| word.trim_matches('.'))
        .filter(|word| !word.is_empty());
    let plain: String = words.collect::<Vec<_>>().join("-").to_lowercase().chars().take(60).collect();
    let plain = if plain.is_empty() { "run".to_owned() } else { plain };
    let numbered = (2..).map(|number| format!("{plain}-{number}"));
    [plain.clone()].into_iter().chain(numbered).find(|name| taken.insert(name.clone())).unwrap_or_default()
}
