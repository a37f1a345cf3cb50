//! `steps.index` is a cache: with it, without it or with a damaged one, a step does the same.

use serde_json::{Value, json};

use crate::support::{Workdir, scale};

/// Two suites, with a conversation, a tool loop and a case that cannot be asked.
fn exam() -> Workdir {
    let dir = Workdir::new();
    let tool = json!({"name": "look", "description": "Looks.", "parameters": {"type": "object"}, "result": "seen"});
    dir.numbered_suite("all/a", 3);
    dir.suite(
        "all/b",
        &[
            json!({"turns": [{"q": "one"}, {"q": "two", "must_mention": "a"}]}),
            json!({"q": "look", "tools": [tool], "max_steps": 3, "must_mention": "a"}),
            json!({"q": "skipped", "files": ["nul.bin"], "must_mention": "a"}),
            json!({"q": "last", "must_mention": "a"}),
        ],
    );
    dir.write("all/b/nul.bin", [0, 0xff, 0]);
    dir
}

#[test]
fn steps_print_and_keep_the_same_whatever_becomes_of_the_index() {
    for seed in 0..scale("VIVA_SEEDS", 3) {
        let (dir, mut random) = (exam(), fastrand::Rng::with_seed(seed as u64));
        let runs = ["kept", "gone", "hurt"];
        let flags = ["", "--repeat 2", "--shard 2/2"][seed % 3];
        let mut ids = vec![json!("a/1"), json!("b/3"), json!("no/0")];
        let first = runs.map(|run| dir.viva(&format!("start all {flags} --run-dir {run}")).step("QUESTION"));
        ids.push(first[0]["ask_id"].clone());
        for _ in 0..30 {
            let id = if random.u8(..4) > 0 { ids.last() } else { random.choice(&ids) }.unwrap().as_str().unwrap();
            let claim = if random.u8(..5) == 0 { "--claim" } else { "" };
            let step = match random.u8(..8) {
                0 => "next RUN".to_owned(),
                1 => format!("answer RUN --id {id} --text ''"),
                2 => {
                    format!(r#"answer RUN --id {id} --reply '{{"tool_calls": [{{"tool": "look", "params": {{}}}}]}}'"#)
                }
                _ => format!("answer RUN --id {id} --text a{}.", random.u8(..2)),
            };
            std::fs::remove_file(dir.path("gone/steps.index")).unwrap();
            let mut index = std::fs::read(dir.path("hurt/steps.index")).unwrap();
            let at = random.usize(..index.len());
            if random.bool() {
                index.truncate(at)
            } else {
                index[at] ^= 1 << random.u8(..8)
            }
            dir.write("hurt/steps.index", index);
            let [kept, gone, hurt] = runs.map(|run| {
                let ran = dir.viva(&format!("{} {claim}", step.replace("RUN", run)));
                (ran.code, ran.stdout.replace(&format!("/{run}"), "/RUN"))
            });
            assert_eq!((&kept, &hurt), (&gone, &gone), "seed {seed}: {step} {claim}");
            ids.extend(serde_json::from_str::<Value>(&kept.1).unwrap().get("ask_id").cloned());
        }
        let [kept, gone, hurt] = runs.map(|run| dir.report(run)[0]["run"]["answers_sha256"].clone());
        assert_eq!((&kept, &hurt), (&gone, &gone));
    }
}

#[test]
fn a_step_with_an_index_is_not_fooled_by_what_others_did_to_the_run() {
    let dir = Workdir::with_cases(4);
    dir.viva("start s --run-dir run").step("QUESTION");
    dir.viva("answer run --id s/0 --text a0.").step("QUESTION");
    let stale = std::fs::read(dir.path("run/steps.index")).unwrap();
    dir.write_lines("more.jsonl", &[json!({"case_id": "s/1", "response": "a1."})]);
    dir.viva("resume run --replay more.jsonl");
    assert_eq!(dir.viva("next run").step("QUESTION")["case_id"], "s/2");
    dir.write("run/steps.index", stale);
    dir.viva("answer run --id s/1 --text other").exits(2).says("different answer");

    for (file, was, is) in [("run/journal.jsonl", "a0.", "b0."), ("run/paper.json", "q0", "x0")] {
        let whole = dir.read(file);
        // The system's clock for files moves in ticks.
        std::thread::sleep(std::time::Duration::from_millis(20));
        dir.write(file, whole.replace(was, is));
        dir.viva("answer run --id s/3 --text a3.").exits(2).says("changed");
        dir.write(file, whole);
        dir.viva("next run").step("QUESTION");
    }
}

#[test]
fn an_index_that_is_a_link_is_not_written_through() {
    let dir = Workdir::with_cases(2);
    dir.viva("start s --run-dir run");
    dir.shell("mv run/steps.index elsewhere && cp elsewhere before && ln -s ../elsewhere run/steps.index").exits(0);
    dir.viva("answer run --id s/0 --text a0.").exits(0);
    dir.shell("cmp elsewhere before").exits(0);
}
