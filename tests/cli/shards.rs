use crate::support::server::{Response, Server};
use crate::support::{Workdir, results, shell_bot};

#[test]
fn merged_shards_equal_the_whole_run() {
    let dir = Workdir::new();
    ["all/a", "all/b"].iter().for_each(|name| dir.numbered_suite(name, 4));
    dir.write("bot.sh", shell_bot("[ $n = 2 ] && answer=wrong"));
    for flags in ["--run-dir whole", "--shard 1/3 --run-dir p1", "--shard 2/3 --run-dir p2", "--shard 3/3 --run-dir p3"]
    {
        dir.viva(&format!("run all --repeat 2 --bot 'sh bot.sh' {flags}"));
    }
    dir.viva("merge p3 p1 p2 --run-dir merged").exits(0).says("12 of 16 passed");
    assert_eq!(results(&dir.report("merged")), results(&dir.report("whole")));
}

#[test]
fn merge_names_what_is_missing_and_refuses_what_differs() {
    let server = Server::start(Response::right);
    let dir = Workdir::with_cases(4);
    dir.viva("start s --shard 1/4 --run-dir one");
    dir.viva("start s --shard 3/4 --run-dir three");
    dir.viva("start s --shard 2/2 --run-dir half");
    dir.viva("start s --run-dir whole");
    dir.viva(&format!("run s --shard 2/4 {} --run-dir model", server.flags())).exits(0);
    dir.write("s/SKILL.md", "edited");
    dir.viva("start s --shard 2/4 --run-dir edited");
    for (shards, complaint) in [
        ("one three", "missing: 2/4, 4/4"),
        ("one one", "given twice"),
        ("one edited", "different exams"),
        ("one half", "different numbers of shards"),
        ("one model", "never pooled"),
        ("whole", "not a shard"),
    ] {
        dir.viva(&format!("merge {shards} --run-dir merged")).exits(2).says(complaint);
    }
    assert!(!dir.path("merged").exists());
    dir.viva("run s --shard 5/4").exits(2);
}

#[test]
fn answers_of_different_bots_are_not_pooled_in_silence() {
    let dir = Workdir::with_cases(2);
    dir.write("bot.sh", shell_bot(""));
    for (run, shard, command) in [("a", 1, "sh bot.sh"), ("b", 2, "sh bot.sh"), ("c", 2, "sh bot.sh hunter2")] {
        dir.viva(&format!("run s --shard {shard}/2 --bot '{command}' --run-dir {run}")).exits(0);
    }
    dir.viva("merge a b").exits(0).never_says("different bot commands");
    dir.viva("merge a c --run-dir mixed").exits(0).says("different bot commands");
    dir.viva("gate a b --min-pass 50").never_says("different bot commands");
    dir.viva("gate a c --min-pass 50").says("different bot commands");
    dir.viva("report mixed").says("different bot commands");
    assert!(!dir.read_all("mixed").contains("hunter2"));
}

#[test]
fn a_merge_that_runs_out_of_room_leaves_no_run_and_can_be_made_again() {
    let dir = Workdir::with_cases(2);
    for n in [0, 1] {
        dir.fed(
            &format!("run s --shard {}/2 --run-dir p{n}", n + 1),
            format!("[BOTMARK_A] a{n}. {}\n", "x".repeat(9000)),
        );
    }
    dir.shell("ulimit -f 16; viva merge p0 p1 --run-dir whole").exits(75).says("make room");
    dir.viva("report whole").exits(2).says("holds no run");
    dir.viva("merge p0 p1 --run-dir whole").exits(0).says("2 of 2 passed");
}
