use serde_json::json;

use crate::support::{Workdir, repo};

pub const TESTS: &[(&str, fn())] =
    &[("the_bot_answers_every_question", bot), ("the_harness_replays_a_transcript", harness)];

fn bot() {
    let line = format!("run '{}' --bot \"python3 '{}'\"", repo("examples/suites"), repo("examples/bots/bot.py"));
    Workdir::new().viva(&line).exits(1).says(", 0 unmeasured.");
}

fn harness() {
    let dir = Workdir::new();
    let [harness, answers, suites] =
        ["examples/harness.py", "examples/answers/yongjia.jsonl", "examples/suites"].map(repo);
    dir.shell(&format!("python3 '{harness}' '{answers}' viva run '{suites}' --master yongjia --run-dir run"))
        .exits(1)
        .says("Finished");
    assert_eq!(dir.column("run", "verdict"), json!(["pass", "pass", "fail", "undecided"]));
}
