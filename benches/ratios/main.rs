//! viva's speed, each figure as a ratio to a baseline in the same run. `docs/measurements.md` has the results.
//!
//! ```sh
//! VIVA_CORPUS=path/to/corpus cargo bench --features internals -- [NAME…]
//! ```

#[path = "../../tests/support/mod.rs"]
mod support;

mod api;
mod corpus;
mod grading;
mod local;
mod many;
mod measure;
mod quotations;
mod scaling;
mod stand_ins;

const BENCHMARKS: [(&str, fn()); 10] = [
    ("scheduler", api::scheduler),
    ("loops", api::tool_loops),
    ("api", api::cost),
    ("pipe", local::pipe),
    ("grading", grading::run),
    ("quotations", quotations::run),
    ("answer", local::answer),
    ("many", many::run),
    ("scaling", scaling::run),
    ("startup", local::startup),
];

fn main() -> std::io::Result<()> {
    let names: Vec<String> = std::env::args().skip(1).filter(|name| name != "--bench").collect();
    match names.iter().map(String::as_str).collect::<Vec<_>>().as_slice() {
        ["as-bot", length] => return stand_ins::bot(length.parse().unwrap()),
        ["as-bare-examiner", bot, cases] => return stand_ins::bare_examiner(bot, cases.parse().unwrap()),
        _ => {}
    }
    for (name, benchmark) in BENCHMARKS {
        if names.is_empty() || names.iter().any(|wanted| wanted == name) {
            println!("{name}");
            benchmark();
        }
    }
    Ok(())
}
