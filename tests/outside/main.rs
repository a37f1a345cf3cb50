//! Tests that need more than a Rust toolchain: Master-skill's corpus, or Python.
//! Where that is missing they show as ignored, and never as passed.

#[path = "../support/mod.rs"]
mod support;

mod action;
mod corpus;
mod later;
mod python;
mod quotations;
mod samples;

use libtest_mimic::{Arguments, Trial};

fn main() {
    let has_corpus = std::env::var_os("VIVA_CORPUS").is_some_and(|path| !path.is_empty());
    let has_python = std::process::Command::new("python3")
        .args(["-c", "''.removeprefix"])
        .output()
        .is_ok_and(|ran| ran.status.success());
    let trials = |group: &'static str, tests: &'static [(&str, fn())], can_run: bool| {
        tests.iter().map(move |&(name, test)| {
            let run = move || {
                test();
                Ok(())
            };
            Trial::test(format!("{group}::{name}"), run).with_ignored_flag(!can_run)
        })
    };
    let all = trials("corpus", corpus::TESTS, has_corpus)
        .chain(trials("later", later::TESTS, has_corpus))
        .chain(trials("quotations", quotations::TESTS, has_corpus))
        .chain(trials("samples", samples::TESTS, samples::folder().is_some()))
        .chain(trials("python", python::TESTS, has_python))
        .chain(trials("action", action::TESTS, has_python));
    libtest_mimic::run(&Arguments::from_args(), all.collect()).exit();
}
