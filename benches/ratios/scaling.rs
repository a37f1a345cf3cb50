//! Ten times the work must take about ten times as long.

use serde_json::json;

use crate::measure::{medians, process, ratio};
use crate::support::Workdir;

pub fn run() {
    lengths();
    memory();
}

/// One answer of 300 kB and one of 3 MB, asked, graded and rendered as HTML.
fn lengths() {
    let prose = crate::corpus::answers().concat();
    let units = [
        ("real text", prose.as_str()),
        ("openers", "【《[("),
        ("citations", "【《某经》，T48n2014】[RFC 7]"),
        ("one block of ids", "T5555 W1-"),
        ("hits", "勝於**胜**于"),
        ("quotations", "经云：“绝学无为闲道人，不除妄想。”【T48n2014】\n> \"'「"),
        ("emphasis", "*a _b `c "),
        ("headings", "# R master-x\n"),
    ];
    for (name, unit) in units {
        let desks = [300_000, 3_000_000].map(|bytes| {
            let dir = Workdir::new();
            let fixture = json!({"q": "?", "must_mention": "观照", "must_not_contain": "胜于", "must_have_rounds": "R", "must_cite_per_round": true, "must_recommend_existing_master": true});
            dir.suite("s", &[fixture]);
            dir.write("s/meta.json", json!({"sources": [{"id": "T48n2014", "title": "永嘉证道歌"}], "citations": {"presets": ["default", "rfc", "url"]}}).to_string());
            let text = unit.repeat(bytes / unit.len() + 1);
            dir.write("reply", crate::support::reply(&json!({"content": format!("【{}】", &text[..text.floor_char_boundary(bytes)])})));
            dir
        });
        let command = "sh -c 'viva run s --replay reply --run-dir run; viva report run --format html'";
        let [short, long] = medians(3, [&|| process(&desks[0], command, 0), &|| process(&desks[1], command, 0)]);
        ratio(&format!("ten times the length, {name}"), long.wall, short.wall);
    }
}

/// The peak of a run that is still asking: its last question is never answered.
fn memory() {
    const CASES: usize = 2_000;
    let peak = |length: usize| {
        let dir = Workdir::with_cases(CASES + 1);
        let mut live = dir.spawn("run s --run-dir run");
        let text = "x".repeat(length);
        for _ in 0..CASES {
            let question = live.question();
            live.answer(&question, &text);
        }
        live.question();
        let status = std::fs::read_to_string(format!("/proc/{}/status", live.pid().as_raw_pid())).unwrap();
        status.split_once("VmHWM:").unwrap().1.split_whitespace().next().unwrap().parse::<f64>().unwrap() / 1024.0
    };
    println!(
        "  peak while asking: {:.1} MiB after 5 MB of answers, {:.1} MiB after 500 MB",
        peak(2_500),
        peak(250_000)
    );
}
