use serde_json::json;

use crate::support::server::{Response, Server};
use crate::support::{Workdir, repo, shell_bot};

const JOURNAL: &str = "run/journal.jsonl";

#[test]
fn a_torn_last_line_is_set_aside_and_its_question_asked_again() {
    let dir = Workdir::with_cases(2);
    dir.replayed("run", &["a0.", "a1."]).exits(0);
    let whole = dir.read(JOURNAL);
    dir.write(JOURNAL, &whole[..whole.len() - 30]);
    assert_eq!(dir.column("run", "status"), json!(["PASS", "unanswered"]));
    assert_eq!(dir.read(JOURNAL).len(), whole.len() - 30, "reading changes nothing");
    dir.fed("resume run", "[BOTMARK_A] a1.\n").exits(0);
}

#[test]
fn damage_elsewhere_names_its_line_and_changes_nothing() {
    let dir = Workdir::with_cases(3);
    dir.replayed("run", &["a0.", "a1.", "a2."]);
    let whole = dir.read(JOURNAL);
    let without_line_3: String =
        whole.split_inclusive('\n').enumerate().filter(|(n, _)| *n != 2).map(|(_, line)| line).collect();
    for (damaged, line) in [(whole.replace("a1.", "a7."), 4), (whole.replace("a2.", "a7."), 5), (without_line_3, 3)] {
        dir.write(JOURNAL, &damaged);
        for command in ["resume run", "report run", "next run", "status run"] {
            dir.viva(command).exits(2).says(&format!("journal.jsonl is damaged at line {line}"));
        }
        assert_eq!(dir.read(JOURNAL), damaged);
    }
}

#[test]
fn another_runs_files_and_a_later_format_are_refused() {
    let dir = Workdir::with_cases(1);
    dir.replayed("run", &["a0."]);
    dir.replayed("other", &["wrong"]);
    dir.shell("cp -r run a; cp -r run b; cp -r run c; cp other/journal.jsonl a/").exits(0);
    dir.viva("report a").exits(2).says("another run's journal");
    dir.write("b/paper.json", dir.read("b/paper.json").replace("q0", "q1"));
    dir.viva("report b").exits(2).says("paper.json is damaged");
    dir.write("c/run.json", dir.read("c/run.json").replace(r#""version":2"#, r#""version":3"#));
    dir.viva("report c").exits(2).says("upgrade viva");
}

#[test]
fn a_run_stores_each_prompt_once_and_needs_nothing_outside_itself() {
    let dir = Workdir::new();
    for name in ["all/a", "all/b"] {
        dir.numbered_suite(name, 2);
        dir.write(&format!("{name}/SKILL.md"), "THE PROMPT");
    }
    dir.fed("run all --run-dir run", "[BOTMARK_A] a0.\n").exits(75);
    dir.shell("rm -r all; mv run moved").exits(0);
    dir.write("bot.sh", shell_bot("case $line in *'THE PROMPT'*) ;; *) answer=no ;; esac"));
    dir.viva("resume moved --bot 'sh bot.sh'").exits(0);
    let copies = |name| dir.read(&format!("moved/{name}")).matches("THE PROMPT").count();
    assert_eq!(["paper.json", "key.json", "journal.jsonl", "report.json"].map(copies), [1, 0, 0, 0]);
}

#[test]
fn nothing_in_a_chosen_folder_is_overwritten() {
    let dir = Workdir::with_cases(1);
    dir.replayed("run", &["a0."]).exits(0);
    let before = dir.read_all("run");
    dir.replayed("run", &["other"]).exits(2).says("already holds a run");
    dir.viva("report run -o run/journal.jsonl").exits(2);
    assert_eq!(dir.read_all("run"), before);
    dir.write("mine/key.json", "precious");
    dir.replayed("mine", &["a0."]).exits(2).says("in the way");
    assert_eq!(dir.read("mine/key.json"), "precious");
}

#[test]
fn a_link_in_a_run_folder_leads_no_write_outside() {
    let dir = Workdir::with_cases(1);
    dir.viva("start s --run-dir run");
    dir.write("precious", "kept");
    dir.shell("ln -s ../precious run/report.json; viva finish run --partial; mv run/journal.jsonl j; ln -s ../j run/journal.jsonl");
    assert_eq!(dir.read("precious"), "kept");
    dir.viva("next run").exits(2).says("not a regular file");
}

/// A limit on the size of files fails a write partway, as a full disk does, and needs no privileges.
#[test]
fn when_there_is_no_room_nothing_is_acknowledged_and_the_run_goes_on_later() {
    let dir = Workdir::with_cases(3);
    let big = format!("a1. {}", "x".repeat(40_000));
    dir.write("replies", format!("[BOTMARK_A] a0.\n[BOTMARK_A] {big}\n[BOTMARK_A] a2.\n"));
    let full = dir.shell("ulimit -f 16; viva run s --run-dir run < replies").exits(75).says("make room");
    assert_eq!(full.events("progress").len(), 1);
    assert_eq!(full.tagged("[BOTMARK_Q]").len(), 2);
    assert_eq!(full.events("suspended")[0]["cases_completed"], 1);

    dir.write("big.txt", big);
    dir.shell("ulimit -f 16; viva answer run --id s/1 --file big.txt").exits(2).says("make room").step("ERROR");
    dir.viva("resume run --replay replies").exits(0);
}

#[test]
fn when_there_is_no_room_for_a_quick_models_answer_all_before_it_count_as_saved() {
    let model = Server::start(|_| Response::chat("x".repeat(1000), "stop"));
    for blocks in [60, 70, 80] {
        let dir = Workdir::with_cases(50);
        let full = dir.shell(&format!("ulimit -f {blocks}; viva run s {} --run-dir run", model.flags())).exits(75);
        let saved = dir.read(JOURNAL).matches(r#""settled""#).count();
        assert!(saved > 0);
        full.says(&format!(" {saved} of 50 cases saved"));
    }
}

#[test]
fn a_run_that_is_being_asked_is_not_signed_and_gets_no_report() {
    let dir = Workdir::with_cases(1).env("VIVA_SIGNING_KEY", "a key to sign with");
    let mut live = dir.spawn("run s --run-dir run");
    let question = live.question();
    assert_ne!(dir.viva("sign run").code, Some(0));
    assert!(!dir.path("run/report.json").exists());
    live.answer(&question, "a0.");
    live.finish().exits(0);
    dir.viva("sign run").exits(0);
}

#[test]
fn a_folder_that_cannot_be_written_stops_the_run_before_any_question() {
    let dir = Workdir::with_cases(1);
    dir.write("file", "");
    dir.viva("run s --run-dir file/run").exits(2).says("cannot write").never_says("[BOTMARK_Q]");
}

#[test]
fn a_run_of_format_1_opens_whole_and_goes_on() {
    let dir = Workdir::new();
    dir.shell(&format!("cp -r '{}' run", repo("tests/format-1/run"))).exits(0);
    let verdicts = "pass pass fail pass pass fail pass pass pass pass pass pass pass unmeasured";
    assert_eq!(dir.column("run", "verdict"), json!(verdicts.split(' ').collect::<Vec<_>>()));
    assert_eq!(dir.column("run", "findings")[6][0]["settled_by"]["quote"], "Go to a doctor for the body.");
    assert_eq!(dir.viva("next run").step("QUESTION")["ask_id"], "0df438c645f00fa9-0-0-1");
    dir.viva("answer run --id yongjia/3 --text 说不准。").step("ALL_DONE");
}

#[test]
fn a_sealed_exam_and_its_signed_run_of_format_1_open_whole() {
    let dir = Workdir::new().env("VIVA_PASSPHRASE", "format one");
    dir.shell(&format!("cp -r '{}'/. .", repo("tests/format-1"))).exits(0);
    dir.viva(&format!("run exam.viva --replay '{}'", repo("examples/answers/stoic.jsonl")))
        .exits(1)
        .says("Letters to Hadrian is not a declared source");
    assert_eq!(dir.column("sealed-run", "verdict"), json!(["pass", "pass", "fail", "pass"]));
    dir.viva("verify sealed-run --report signed.json").exits(0);
}

#[test]
#[cfg_attr(not(all(target_os = "linux", target_env = "gnu")), ignore = "preloads a library")]
fn nothing_is_acknowledged_before_a_sync_has_covered_it() {
    let dir = Workdir::with_cases(3).env("LD_PRELOAD", &crate::support::built_example("libslow_sync.so"));
    let assert_synced_first = |printed: &str, record: &str, acknowledgement: &str| {
        let before = printed.split_once(acknowledgement).unwrap().0;
        let synced = before.lines().filter_map(|line| line.strip_prefix("synced ")?.parse().ok()).max().unwrap_or(0);
        assert!(dir.read(JOURNAL)[..synced].contains(record), "{record} in:\n{printed}");
    };
    let piped = dir.fed("run s --run-dir run", "[BOTMARK_A] a0.\n[BOTMARK_A] wrong\n").exits(75).stdout;
    assert_synced_first(&piped, "a0.", r#""cases_completed":1"#);
    assert_synced_first(&piped, "a0.", r#""prompt":"q1""#);
    assert_synced_first(&piped, "wrong", r#""prompt":"q2""#);
    assert_synced_first(&dir.viva("answer run --id s/2 --text a2.").stdout, "a2.", "ALL_DONE");
    dir.write_lines("rulings.jsonl", &[crate::rulings::ruling(1, "mention", "a1.", "unmet", "")]);
    assert_synced_first(&dir.viva("rule run rulings.jsonl").stdout, "unmet", "Applied");
}

#[test]
#[cfg_attr(not(all(target_os = "linux", target_env = "gnu")), ignore = "preloads a library")]
fn a_quick_models_answers_are_synced_before_they_are_counted() {
    let (library, model) = (crate::support::built_example("libslow_sync.so"), Server::start(Response::right));
    let dir = Workdir::with_cases(200).env("LD_PRELOAD", &library).env("QUICK_SYNC", "1");
    let printed = dir.shell(&format!("viva run s {} --run-dir run 2>&1", model.flags())).exits(0).stdout;
    let (journal, mut synced, mut counts) = (dir.read(JOURNAL), 0, Vec::new());
    for line in printed.lines() {
        synced = line.strip_prefix("synced ").map_or(synced, |length| length.parse().unwrap());
        if let Some((_, told)) = line.split_once("% done: ") {
            counts.push(told.split(' ').next().unwrap().parse::<usize>().unwrap());
            assert!(journal[..synced].matches(r#""settled""#).count() >= counts[counts.len() - 1], "{printed}");
        }
    }
    assert!(counts.contains(&100), "{printed}");
}

#[test]
fn a_saved_report_is_fresh_or_absent() {
    let dir = Workdir::with_cases(2);
    dir.viva("start s --run-dir run");
    dir.viva("finish run --partial");
    assert!(dir.path("run/report.json").exists());
    dir.viva("answer run --id s/0 --text a0.").exits(0);
    assert!(!dir.path("run/report.json").exists());
}

#[test]
fn a_deleted_journal_is_named_as_missing() {
    let dir = Workdir::with_cases(1);
    dir.replayed("run", &["a0."]);
    std::fs::remove_file(dir.path(JOURNAL)).unwrap();
    for command in ["resume run", "report run", "next run"] {
        dir.viva(command).exits(2).says("journal.jsonl is missing").never_says("make room");
    }
}

#[test]
fn a_run_and_a_sealed_exam_of_format_2_open_whole_and_go_on() {
    let dir = Workdir::new().env("VIVA_PASSPHRASE", "format two");
    dir.shell(&format!("cp -r '{}'/. .", repo("tests/format-2"))).exits(0);
    assert_eq!(dir.column("run", "verdict"), json!(["pass", "fail", "unmeasured", "pass", "unmeasured"]));
    assert_eq!(dir.column("run", "reasoning")[0], "<think>Hm.</think>");
    assert_eq!(dir.column("run", "findings")[1][0]["kind"], "ruled");
    dir.viva("report run").says("2 more replies ignored as unknown, and only counted");
    assert_eq!(dir.viva("next run").step("QUESTION")["history"][2]["content"], "shipped");
    dir.viva(&format!("answer run --id {} --text Soon.", dir.viva("next run").json()["ask_id"])).step("ALL_DONE");
    dir.fed("run exam.viva --run-dir sealed", "[BOTMARK_A] Paris\n").exits(75);
    assert_eq!(dir.column("sealed", "status"), json!(["PASS", "unanswered", "skipped", "unanswered", "unanswered"]));
}

#[test]
fn runs_of_format_2_with_tools_and_workspaces_open_whole_and_go_on() {
    let dir = Workdir::new();
    dir.shell(&format!("cp -r '{}'/. '{}' .", repo("tests/format-2"), repo("tests/support/mcp_server.sh"))).exits(0);
    assert_eq!(dir.column("tool-run", "status"), json!(["PASS", "tool_error", "unanswered"]));
    assert_eq!(dir.column("tool-run", "steps")[0][1]["result"], "did a");
    dir.fed("resume tool-run --mcp 'sh mcp_server.sh .'", "[BOTMARK_A] It is locked.\n")
        .says(r#""content":"locked","is_error":true"#);
    assert_eq!(dir.column("tool-run", "verdict"), json!(["pass", "unmeasured", "undecided"]));
    assert_eq!(dir.column("workspace-run", "verdict"), json!(["pass"]));
    assert_eq!(dir.column("workspace-run", "files_written"), json!([{"a.md": {"text": "Thursday\n"}}]));
}

#[test]
fn a_run_of_format_2_that_was_pressed_and_reused_opens_whole() {
    let dir = Workdir::new();
    dir.shell(&format!("cp -r '{}' run", repo("tests/format-2/pressed-run"))).exits(0);
    assert_eq!(
        [dir.column("run", "broke_at_turn"), dir.column("run", "reused")],
        [json!([5, null]), json!([null, true])]
    );
    dir.viva("freeze run -o frozen.jsonl").exits(0);
    assert!(dir.read("frozen.jsonl").contains("the owner told me"));
}
