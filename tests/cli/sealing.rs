use serde_json::{Value, json};

use crate::support::terminal::Terminal;
use crate::support::{Workdir, reply};

const OWNER: &str = "--passphrase-file passphrase";

fn sealed() -> Workdir {
    let dir = Workdir::new();
    let case = |q: &str| json!({"q": q, "must_mention": "HIDDEN-TERM", "test_type": "HIDDEN-TYPE", "difficulty": "HIDDEN-LEVEL", "note": "HIDDEN-TAG"});
    dir.suite("s", &[case("q0"), case("q1")]);
    dir.write("s/meta.json", r#"{"sources": [{"id": "HIDDEN-SOURCE"}]}"#);
    dir.write("passphrase", "correct horse\r\n");
    dir.viva(&format!("seal s -o exam.viva {OWNER}")).exits(0).never_says("horse");
    std::fs::remove_dir_all(dir.path("s")).unwrap();
    dir
}

#[test]
fn a_sealed_exam_is_sat_without_the_key_and_its_folder_never_shows_it() {
    let dir = sealed();
    assert!(!dir.read("exam.viva").contains("HIDDEN") && dir.read("exam.viva").contains("You are s."));
    dir.viva("run exam.viva --dry-run --json").exits(0).never_says("HIDDEN");
    dir.viva("run exam.viva --min-pass 50").exits(2).says("sealed");
    dir.fed("run exam.viva --run-dir run", "[BOTMARK_A] first\n").exits(75);
    let done = dir.fed("resume run", "[BOTMARK_A] second\n").exits(0).never_says("HIDDEN");
    assert_eq!(done.events("complete")[0]["verdicts"], Value::Null);
    assert_eq!(dir.column("run", "status"), json!(["sealed", "sealed"]));
    dir.viva("finish run").exits(0);
    dir.viva("gate run").exits(2);

    dir.write_lines("rulings.jsonl", &[crate::rulings::ruling(0, "mention", "HIDDEN-TERM", "met", "first")]);
    dir.viva("rule run rulings.jsonl").exits(2).says("passphrase");
    dir.viva(&format!("rule run rulings.jsonl {OWNER}")).exits(0);
    let vote =
        reply(&json!({"content": json!({"ruling": "met", "quote": "second", "reason": "HIDDEN-TERM"}).to_string()}));
    dir.fed(&format!("judge run {OWNER}"), vote).exits(0).says("2 of 2 passed");
    dir.viva(&format!("report run {OWNER} -o run/report.html")).exits(2).says("would show the sealed key");
    assert!(!dir.read_all("run").contains("HIDDEN") && !dir.path("run/report.json").exists());
}

#[test]
#[cfg(target_os = "linux")]
fn the_file_in_which_graded_cases_wait_does_not_show_the_key() {
    let dir = sealed();
    let long = reply(&json!({"content": "word ".repeat(60_000)}));
    dir.fed("run exam.viva --run-dir run", long.repeat(2)).exits(0);
    let folder = dir.path("run").canonicalize().unwrap();
    let report = viva::Run::open(&folder).unwrap().unseal("correct horse").unwrap().grade().unwrap();

    let open = std::fs::read_dir("/proc/self/fd").unwrap().flatten().map(|descriptor| descriptor.path());
    let is_nameless = |path: std::path::PathBuf| path.starts_with(&folder) && !path.exists();
    let kept = Vec::from_iter(open.filter(|link| link.read_link().is_ok_and(is_nameless)).flat_map(std::fs::read));
    assert!(kept.len() == 1 && kept[0].len() > 600_000);
    assert!(!String::from_utf8_lossy(&kept[0]).contains("HIDDEN") && report.to_json().contains("HIDDEN-TERM"));
}

#[test]
fn a_wrong_passphrase_or_a_changed_file_is_exit_2() {
    let dir = sealed();
    dir.shell("VIVA_PASSPHRASE=wrong viva run exam.viva").exits(2).says("passphrase is wrong");
    let text = dir.read("exam.viva");
    for (from, to, complaint) in [
        ("\"q1\"", "\"easier\"", "was changed"),
        ("You are s.", "You are t.", "was changed"),
        ("600000", "4000000000", "outside the limits"),
        ("600000", "1", "outside the limits"),
        ("\"viva_sealed_exam\": 2", "\"viva_sealed_exam\": 3", "upgrade viva"),
    ] {
        dir.write("changed.viva", text.replace(from, to));
        dir.viva("run changed.viva").exits(2).says(complaint);
    }
    // A cheat can mend the checksum, and then sits an exam that the key will not open for.
    let mut exam: Value = serde_json::from_str(&text.replace("\"q1\"", "\"easier\"")).unwrap();
    exam["checksum"] =
        hex::encode(<sha2::Sha256 as sha2::Digest>::digest(json!([exam["paper"], exam["lockbox"]]).to_string())).into();
    dir.write("changed.viva", exam.to_string());
    dir.fed("run changed.viva --run-dir run", "[BOTMARK_A] x\n[BOTMARK_A] y\n").exits(0);
    dir.viva(&format!("report run {OWNER}")).exits(2).says("was changed");
}

#[test]
fn a_passphrase_is_typed_twice_unseen_and_is_never_an_argument() {
    let dir = Workdir::with_cases(1);
    dir.viva("seal s -o exam.viva").exits(2).says("needs a passphrase");
    dir.viva("seal s -o exam.viva --passphrase x").exits(2);
    let mut terminal = Terminal::run(dir.command("seal s -o exam.viva"));
    terminal.expect("Passphrase:").press("typed words\n").expect("Once more:").press("typed words\n");
    assert_eq!(terminal.expect("Sealed 1 case").exit_code(), Some(0));
    assert!(!terminal.screen().contains("typed"));
    dir.env("VIVA_PASSPHRASE", "typed words").fed("run exam.viva", "[BOTMARK_A] wrong\n").exits(1).says("missing term");
}

#[test]
fn a_signature_covers_the_report_the_exam_and_the_answers() {
    let dir = Workdir::with_cases(2).env("VIVA_SIGNING_KEY", "signing words");
    dir.replayed("run", &["wrong"]);
    dir.viva("sign run").exits(0);
    dir.shell("cp run/report.json run/report.json.sig .; cp report.json signed.json").exits(0);
    dir.viva("verify run").exits(0).says("exam and answers");
    dir.shell("VIVA_SIGNING_KEY=other viva verify report.json").exits(1).says("key is wrong");
    dir.write("report.json", dir.read("report.json").replace("\"FAIL\"", "\"PASS\""));
    dir.viva("verify report.json").exits(1).says("report was changed");
    dir.viva("answer run --id s/1 --text a1.").exits(0);
    dir.shell("cp run/report.json.sig signed.json.sig").exits(0);
    dir.viva("verify run --report signed.json").exits(1).says("answers have changed");
    assert!(!dir.read_all("run").contains("signing words"));
}

#[test]
fn a_summary_says_when_the_bot_could_have_read_the_key() {
    let dir = Workdir::with_cases(1).env("VIVA_PASSPHRASE", "words");
    dir.write("bot.sh", crate::support::shell_bot(""));
    dir.viva("run s --bot 'sh bot.sh'").exits(0).says("could have read key.json").says("`viva seal`");
    dir.replayed("run", &["a0."]).exits(0).never_says("key.json");
    dir.viva("seal s -o exam.viva").exits(0);
    dir.viva("run exam.viva --bot 'sh bot.sh'").exits(0).never_says("key.json");
}
