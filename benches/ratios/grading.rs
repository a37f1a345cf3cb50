//! Grading 100,000 real answers.

use std::hint::black_box;

use serde::Deserialize;

use crate::corpus;
use crate::measure::{medians, ratio, timed};

#[derive(Deserialize)]
struct Line {
    master: String,
    index: usize,
    response: String,
}

pub fn run() {
    let lines = corpus::answer_lines();
    let all = || lines.iter().cycle().take(100_000).map(|line| serde_json::from_str::<Line>(line).unwrap());
    let graded = |second_look| {
        viva::internals::with_grader(&corpus::path("suites"), second_look, |grade| {
            timed(|| {
                assert!(
                    all().map(|line| grade(&format!("{}/{}", line.master, line.index), line.response)).sum::<usize>()
                        > 0
                )
            })
        })
    };
    let [parsing, literal, both] =
        medians(3, [&|| timed(|| all().for_each(|line| drop(black_box(line)))), &|| graded(false), &|| graded(true)]);
    ratio("parsing and the literal reading, to parsing alone", literal.wall, parsing.wall);
    ratio("with the second look and the quotations", both.wall, parsing.wall);
}
