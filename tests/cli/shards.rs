use crate::support::server::{Response, Server};
use crate::support::{Desk, results, shell_bot};

#[test]
fn merged_shards_equal_the_whole_run() {
    let desk = Desk::new();
    ["all/a", "all/b"].iter().for_each(|name| desk.numbered_suite(name, 4));
    desk.write("bot.sh", shell_bot("[ $n = 2 ] && answer=wrong"));
    for flags in ["--run-dir whole", "--shard 1/3 --run-dir p1", "--shard 2/3 --run-dir p2", "--shard 3/3 --run-dir p3"]
    {
        desk.viva(&format!("run all --repeat 2 --bot 'sh bot.sh' {flags}"));
    }
    desk.viva("merge p3 p1 p2 --run-dir merged").exits(0).says("12 of 16 passed");
    assert_eq!(results(&desk.report("merged")), results(&desk.report("whole")));
}

#[test]
fn merge_names_what_is_missing_and_refuses_what_differs() {
    let server = Server::start(Response::right);
    let desk = Desk::with_cases(4);
    desk.viva("start s --shard 1/4 --run-dir one");
    desk.viva("start s --shard 3/4 --run-dir three");
    desk.viva("start s --shard 2/2 --run-dir half");
    desk.viva("start s --run-dir whole");
    desk.viva(&format!("run s --shard 2/4 {} --run-dir model", server.flags())).exits(0);
    desk.write("s/SKILL.md", "edited");
    desk.viva("start s --shard 2/4 --run-dir edited");
    for (shards, complaint) in [
        ("one three", "missing: 2/4, 4/4"),
        ("one one", "given twice"),
        ("one edited", "different exams"),
        ("one half", "different numbers of shards"),
        ("one model", "never pooled"),
        ("whole", "not a shard"),
    ] {
        desk.viva(&format!("merge {shards} --run-dir merged")).exits(2).says(complaint);
    }
    assert!(!desk.path("merged").exists());
    desk.viva("run s --shard 5/4").exits(2);
}
