//! Fixtures as people save them.

use serde_json::{Value, json};

use crate::support::{Workdir, column};

const CLEAN: &str =
    "q,must_mention,test_type\n\"Tents, or tarps?\",dry|light,boundary\n請問帳篷要怎麼選擇才不會漏水？,防水,\n";

fn cases_of(name: &str, bytes: impl AsRef<[u8]>) -> Value {
    let dir = Workdir::new();
    dir.write(name, bytes);
    let report = dir.fed(&format!("run {name} --run-dir run"), "[BOTMARK_A] x\n[BOTMARK_A] y\n");
    assert_ne!(report.code, Some(2), "{name}: {report:?}");
    let report = dir.report("run");
    json!([column(&report, "question"), column(&report, "missing_mentions"), column(&report, "test_type")])
}

fn expected() -> Value {
    json!([
        ["Tents, or tarps?", "請問帳篷要怎麼選擇才不會漏水？"],
        [["dry", "light"], ["防水"]],
        ["boundary", "fidelity"]
    ])
}

fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(bytes).collect()
}

#[test]
fn every_format_in_every_encoding_gives_the_same_cases() {
    let first = r#"{"q": "Tents, or tarps?", "must_mention": ["dry", "light"], "test_type": "boundary"}"#;
    let second = r#"{"q": "請問帳篷要怎麼選擇才不會漏水？", "must_mention": "防水"}"#;
    let yaml = "- q: Tents, or tarps?\n  must_mention: [dry, light]\n  test_type: boundary\n- q: 請問帳篷要怎麼選擇才不會漏水？\n  must_mention: 防水\n";
    for (name, text) in [
        ("c.csv", CLEAN.to_owned()),
        ("c.tsv", CLEAN.replace(", or", "\u{1}").replace(',', "\t").replace('\u{1}', ", or")),
        ("c.jsonl", format!("{first}\n\n{second}")),
        ("c.json", format!("[\n{first},\n{second}\n]")),
        ("c.json", format!("{{\"cases\": [{first}, {second}]}}")),
        ("c.yaml", yaml.to_owned()),
        ("c.YML", format!("# Cases\ntests:\n{yaml}")),
    ] {
        let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        let legacy = |encoding: &'static encoding_rs::Encoding| encoding.encode(&text).0.into_owned();
        for bytes in [
            text.clone().into_bytes(),
            text.replace('\n', "\r").into_bytes(),
            windows.clone().into_bytes(),
            utf16(&windows, u16::to_le_bytes),
            utf16(&text, u16::to_be_bytes),
            legacy(encoding_rs::GBK),
            legacy(encoding_rs::BIG5),
        ] {
            assert_eq!(cases_of(name, bytes), expected(), "{name}");
        }
    }
}

#[test]
fn a_table_as_a_spreadsheet_saves_it_gives_the_same_cases() {
    let second = "請問帳篷要怎麼選擇才不會漏水？";
    for table in [
        format!(
            "Camping cases;;\n;;\nQuestion;Must Mention;TEST-TYPE\nTents, or tarps?;dry | light;Boundary\n;;\n\n{second};防水;\n;;\n"
        ),
        format!(
            "sep=,\n,q,must_mention,must_mention,test_type,\n0,\"Tents, or tarps?\",dry,light,boundary,\n1,{second},,防水\n"
        ),
        format!(
            "Question\n\nq,must_mention,test_type\n\"Tents, or tarps?\",\"dry\nlight\", boundary \nq,must_mention,test_type\n{second},\"[\"\"防水\"\"]\",\n"
        ),
    ] {
        assert_eq!(cases_of("c.csv", &table), expected(), "{table}");
    }
}

#[test]
fn what_is_ambiguous_gets_a_message_that_names_the_cause() {
    let dir = Workdir::new();
    let laughs: String = (1..30).map(|n| format!("  t{n}: &t{n} [*t{m}, *t{m}, *t{m}]\n", m = n - 1)).collect();
    for (name, bytes, complaint) in [
        ("c.csv", "name,terms\nx,y\n".into(), "no header row with a column `q`"),
        (
            "c.csv",
            "q,must_mention\n\nTents, or tarps?,dry\n".into(),
            "line 3: the cell `dry` in column 3 has no header",
        ),
        ("c.csv", "q,must_mention\n\"Tents?,dry\nTarps?,light\n".into(), "line 2: a quote opens here"),
        ("c.csv", "q,Must Mentoin\nx,y\n".into(), "did you mean `must_mention`"),
        ("c.csv", "q,must_mention\nx,\"['a', 'b']\"\n".into(), "single quotes"),
        ("c.csv", "q,max_length\nx,1.000\n".into(), "thousands marks"),
        ("c.csv", b"PK\x03\x04 a workbook".to_vec(), "workbook"),
        (
            "c.jsonl",
            ["{\"q\": \"好好好\"}\n{\"q\": \"".as_bytes(), b"\xff\"}"].concat(),
            "line 2: has bytes that are not valid UTF-8",
        ),
        ("c.json", "[\n{\"q\": \"x\"},\n{\"q\": 5}\n]".into(), "line 3: expected a non-empty string q"),
        ("c.yaml", "- q: x\n- q: y\n  must_mention: [1.10]\n".into(), "line 2: `must_mention` holds 1.1"),
        ("c.yaml", "- q: x\n  must_mention: a\n  must_mention: b\n".into(), "line 3"),
        ("c.yaml", format!("- q: x\n  t0: &t0 [a, a, a]\n{laughs}").into(), "c.yaml"),
        ("c.csv", "q\n\"Be kind\" means what?\n".into(), "goes on after its closing quote"),
        ("c.json", r#"{"must_mention": "a", "cases": [{"q": "x"}]}"#.into(), "`must_mention` beside `cases`"),
        ("c.yaml", "defaults: {ignore_case: true}\ncases: [{q: x}]".into(), "`defaults` beside `cases`"),
        ("c.txt", "q\nx\n".into(), "not a kind of file"),
    ] {
        dir.write(name, &bytes);
        dir.viva(&format!("run {name} --dry-run")).exits(2).says(complaint);
    }
}

#[test]
fn yaml_words_that_look_like_flags_stay_words() {
    assert_eq!(cases_of("c.yaml", "- q: Well?\n  must_mention: [no, on]\n")[1], json!([["no", "on"]]));
}

#[test]
fn a_guessed_encoding_is_announced() {
    let dir = Workdir::new();
    dir.write("c.csv", encoding_rs::GBK.encode("q\n这顶帐篷下雨的时候会不会漏水？\n").0);
    dir.viva("run c.csv --dry-run").exits(0).says("read as GBK").says("这顶帐篷");
}

#[test]
fn a_few_chinese_characters_are_enough_to_tell_the_encoding() {
    for (encoding, text) in [(encoding_rs::GBK, "谢你"), (encoding_rs::WINDOWS_1252, "café at 20°C")] {
        assert_eq!(
            cases_of("c.csv", encoding.encode(&format!("q\n{text}\n")).0)[0],
            json!([text]),
            "{}",
            encoding.name()
        );
    }
}

#[test]
fn quotes_that_were_typed_by_hand_are_read_as_they_were_meant() {
    assert_eq!(
        cases_of("c.tsv", "q\tmust_mention\n\"Be kind\" means what?\tcare\n")[0],
        json!(["\"Be kind\" means what?"])
    );
    assert_eq!(cases_of("c.csv", "q, must_mention, max_length\nWell?, \"care\", \n")[1], json!([["care"]]));
    assert_eq!(
        cases_of(
            "c.jsonl",
            r#"{"q": "Well?", "max_length": null, "tools": {"name": "t", "description": null}, "ignore_case": null}"#
        )[0],
        json!(["Well?"])
    );
}

#[test]
fn a_footer_row_and_a_comment_that_cuts_a_question_are_pointed_out() {
    let dir = Workdir::new();
    dir.write("c.csv", "q,max_length\nWell?,5\nBy Ada,\nTotal,5\n");
    dir.write("d.yaml", "- q: Fine # a comment\n- q: Where is order #4417?\n");
    dir.viva("run c.csv d.yaml --dry-run")
        .exits(0)
        .says("c.csv, line 3: this row checks nothing")
        .says("c.csv, line 4")
        .says("d.yaml, line 2: ` #`")
        .never_says("line 1");
}
