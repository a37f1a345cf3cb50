use rustix::process::Signal;
use serde_json::json;

use crate::support::{Workdir, shell_bot, wait_until};

/// The state, parent and group from a line of Linux's `/proc/PID/stat`.
fn standing(stat: &str) -> Vec<&str> {
    stat.rsplit_once(") ").unwrap().1.split(' ').take(3).collect()
}

/// A zombie that nobody has reaped is as gone as viva can make it.
fn is_running(pid: &str) -> bool {
    std::fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|stat| standing(&stat)[0] != "Z")
}

#[test]
fn a_bot_that_hangs_and_then_dies_loses_only_those_two_cases() {
    let dir = Workdir::new();
    let case = |n: usize| json!({"q": format!("q{n}"), "must_mention": format!("a{n}."), "timeout_s": if n == 2 { 0.3 } else { 100.0 }});
    dir.suite("s", &(0..7).map(case).collect::<Vec<_>>());
    dir.write("bot.sh", shell_bot("case $n in 2) sleep 100 ;; 4) exit 3 ;; esac"));
    for (run, window) in [("one", 1), ("three", 3)] {
        dir.viva(&format!("run s --bot 'sh bot.sh' --window {window} --run-dir {run}"))
            .exits(1)
            .says("(exit status: 3)");
        assert_eq!(dir.column(run, "status"), json!(["PASS", "PASS", "timeout", "PASS", "bot_error", "PASS", "PASS"]));
    }
}

#[test]
fn a_bot_that_exits_after_each_answer_loses_nothing() {
    let dir = Workdir::with_cases(4);
    for ending in ["exit 0", "exit 1", "kill -9 $$"] {
        dir.write("bot.sh", shell_bot("").replace("done", &format!("{ending}; done")));
        dir.viva("run s --bot 'exec sh bot.sh'").exits(0);
    }
}

#[test]
fn a_bot_that_cannot_start_suspends_the_run_and_another_finishes_it() {
    let dir = Workdir::with_cases(5);
    let broken = dir.viva("run s --bot ./mended.sh --run-dir run").exits(75).says("127");
    dir.write("mended.sh", shell_bot(""));
    dir.shell(&format!("chmod +x mended.sh && {}", broken.next_command())).exits(0);
}

#[test]
fn a_run_folder_never_supplies_the_command() {
    let dir = Workdir::with_cases(4);
    dir.viva("run s --bot 'touch ran; exit 1' --run-dir run").exits(75);
    std::fs::remove_file(dir.path("ran")).unwrap();
    dir.viva("resume run").exits(75).says("[BOTMARK_Q]");
    assert!(!dir.path("ran").exists() && !dir.read_all("run").contains("touch"));
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "reads /proc")]
fn nothing_that_the_bot_started_is_left_behind() {
    for signal in [None, Some(Signal::INT), Some(Signal::TERM), Some(Signal::KILL)] {
        let dir = Workdir::with_cases(2);
        let stall = if signal.is_some() { "sleep 300" } else { "" };
        dir.write(
            "bot.sh",
            format!(
                "trap '' TERM\nsleep 300 &\necho $$ $! > pids.new; mv pids.new pids\n{}\nsleep 300",
                shell_bot(stall)
            ),
        );
        let live = dir.spawn("run s --bot 'sh bot.sh'");
        wait_until("the bot has started", || dir.path("pids").exists());
        assert!(signal.is_none() || dir.read("pids").split_whitespace().all(is_running));
        signal.inspect(|signal| live.signal(*signal));
        live.finish();
        for pid in dir.read("pids").split_whitespace() {
            wait_until("the bot's processes are gone", || !is_running(pid));
        }
    }
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "reads /proc")]
fn the_bot_has_its_own_process_group_and_none_of_the_examiners_secrets() {
    let dir = Workdir::with_cases(1)
        .env("VIVA_PASSPHRASE", "open sesame")
        .env("VIVA_SIGNING_KEY", "sesame too")
        .env("OTHER", "kept");
    dir.write("bot.sh", format!("env > env.txt; cat /proc/$$/stat > stat.txt\n{}", shell_bot("")));
    dir.viva("run s --bot 'sh bot.sh'").exits(0);
    assert!(!dir.read("env.txt").contains("sesame") && dir.read("env.txt").contains("OTHER=kept"));
    assert_ne!(standing(&dir.read("stat.txt"))[2], rustix::process::getpgrp().as_raw_pid().to_string());
}

#[test]
fn json_on_stdout_is_the_report_that_is_saved() {
    let dir = Workdir::with_cases(2);
    dir.write("bot.sh", shell_bot("echo chatter; echo more >&2"));
    assert_eq!(dir.viva("run s --bot 'sh bot.sh' --json --run-dir run").exits(0).stdout, dir.read("run/report.json"));
}

#[test]
fn half_an_answer_from_a_killed_bot_is_not_graded() {
    let dir = Workdir::with_cases(1);
    dir.write("bot.sh", shell_bot("printf '[BOTMARK_A] a0. And yet'; kill -9 $$"));
    dir.viva("run s --bot 'exec sh bot.sh' --run-dir run").exits(1);
    assert_eq!(dir.column("run", "status"), json!(["bot_error"]));
}

#[test]
fn a_bot_that_only_recites_is_not_started_again_for_ever() {
    let dir = Workdir::with_cases(2);
    dir.write("named", "[BOTMARK_A] {\"case_id\": \"s/0\", \"content\": \"a0.\"}\n");
    dir.viva("run s --bot 'cat named' --run-dir a").exits(1);
    assert_eq!(dir.column("a", "status"), json!(["PASS", "bot_error"]));
    dir.viva("run s --bot 'echo \"[BOTMARK_A] a0.\"' --run-dir b").exits(75);
    assert_eq!(dir.column("b", "status"), json!(["PASS", "unanswered"]));
}

#[test]
fn a_crash_with_several_questions_out_is_charged_to_the_one_that_caused_it() {
    let dir = Workdir::with_cases(6);
    // It works on its questions at the same time, so the crash takes all of them down.
    let bot = shell_bot("[ $n = 3 ] && exit 1; { sleep 0.1").replace("done", "} & done");
    dir.write("bot.sh", bot);
    dir.viva("run s --window 4 --bot 'exec sh bot.sh' --run-dir run").exits(1);
    assert_eq!(dir.column("run", "status"), json!(["PASS", "PASS", "PASS", "bot_error", "PASS", "PASS"]));
}

#[test]
fn cases_that_always_fail_do_not_hold_up_a_run_for_good() {
    let dir = Workdir::with_cases(5);
    dir.write("bot.sh", shell_bot("[ $n -lt 3 ] && exit 1"));
    dir.viva("run s --bot 'sh bot.sh' --run-dir run").exits(75);
    dir.viva("resume run --bot 'sh bot.sh'").exits(75);
    dir.viva("resume run --bot 'sh bot.sh'").exits(1).says("2 of 5 passed");
}
