//! The options of someone besides the candidate, as flags under a prefix: `--judge-model` for `--model`.

use std::ffi::OsString;
use std::sync::LazyLock;

use clap::builder::Resettable;
use clap::parser::ValueSource;
use clap::{Arg, ArgMatches, Args, Command, FromArgMatches};
use regex::{Captures, Regex};
use serde::{Serialize, Serializer};
use serde_json::json;

use crate::support::{Error, fixed};

pub trait Role: Args + Serialize {
    const NAME: &str;
    const HEADING: &str;
    /// The flags that `--help` lists, each with its text. The rest work all the same.
    const LISTED: &[(&str, &str)];

    /// `error`, with the role's name before each of its flags.
    fn blame(error: Error) -> Error {
        let problem = format!("the {}: {}", Self::NAME, with_prefixes::<Self>(&error.to_string()));
        Error::usage(problem, with_prefixes::<Self>(&error.hint()))
    }
}

#[derive(Debug)]
pub struct Prefixed<T>(pub T);

fn own_command<T: Role>() -> Command {
    T::augment_args(Command::new("viva").no_binary_name(true))
}

fn prefixed<T: Role>(name: &str) -> String {
    if name.starts_with(T::NAME) { name.to_owned() } else { format!("{}-{name}", T::NAME) }
}

fn with_prefixes<T: Role>(text: &str) -> String {
    static FLAG: LazyLock<Regex> = LazyLock::new(|| fixed("--([a-z][a-z-]*)"));
    let own = own_command::<T>();
    let replace = |flag: &Captures<'_>| match own.get_arguments().any(|own| own.get_long() == Some(&flag[1])) {
        true => format!("--{}", prefixed::<T>(&flag[1])),
        false => flag[0].to_owned(),
    };
    FLAG.replace_all(text, replace).into_owned()
}

impl<T: Role> Args for Prefixed<T> {
    fn augment_args(command: Command) -> Command {
        let renamed = |flag: &Arg| {
            let long = flag.get_long().unwrap_or_default();
            let help = T::LISTED.iter().find(|(listed, _)| *listed == long).map(|(_, help)| *help);
            let flag = flag.clone().id(prefixed::<T>(flag.get_id().as_str())).long(prefixed::<T>(long));
            flag.group(Resettable::Reset).help_heading(T::HEADING).help(help).hide(help.is_none()).display_order(None)
        };
        command.args(own_command::<T>().get_arguments().map(renamed))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl<T: Role> FromArgMatches for Prefixed<T> {
    /// The words are read again without their prefix, so that they are held to the same rules as the candidate's.
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let (own, mut words) = (own_command::<T>(), Vec::new());
        for flag in own.get_arguments() {
            let id = prefixed::<T>(flag.get_id().as_str());
            let is_given = matches.value_source(&id) == Some(ValueSource::CommandLine);
            for value in matches.get_raw(&id).filter(|_| is_given).into_iter().flatten() {
                let mut word = OsString::from(format!("--{}", flag.get_long().unwrap_or_default()));
                word.extend(["=".as_ref(), value].into_iter().filter(|_| flag.get_action().takes_values()));
                words.push(word);
            }
        }
        let reword = |error: clap::Error| {
            let said = error.to_string();
            clap::Error::raw(
                error.kind(),
                with_prefixes::<T>(said.lines().next().unwrap_or_default().trim_start_matches("error: ")),
            )
        };
        T::from_arg_matches(&own.try_get_matches_from(words).map_err(reword)?).map(Self)
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|read| *self = read)
    }
}

impl<T: Role> Serialize for Prefixed<T> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.collect_map(json!(self.0).as_object().into_iter().flatten().map(|(key, value)| (prefixed::<T>(key), value)))
    }
}
