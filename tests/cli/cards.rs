//! Character cards as the persona.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::support::Workdir;

fn png(chunks: &[(&str, &Value)]) -> Vec<u8> {
    let chunk = |kind: &[u8], data: &[u8]| {
        let sum = crc32fast::hash(&[kind, data].concat());
        [&(data.len() as u32).to_be_bytes(), kind, data, &sum.to_be_bytes()].concat()
    };
    let text = |(keyword, card): &(&str, &Value)| {
        chunk(b"tEXt", format!("{keyword}\0{}", BASE64_STANDARD.encode(card.to_string())).as_bytes())
    };
    let texts = chunks.iter().flat_map(text).collect();
    [b"\x89PNG\r\n\x1a\n".to_vec(), chunk(b"IDAT", b"\0"), texts, chunk(b"IEND", b"")].concat()
}

fn prompt(dir: &Workdir, arguments: &str) -> String {
    dir.viva(&format!("start {arguments}")).step("QUESTION")["system_prompt"].as_str().unwrap().to_owned()
}

fn whole_card() -> Value {
    let entries = json!([
        {"keys": ["Lamp"], "content": "@@depth 4\nThe lamp burns oil.", "enabled": true, "insertion_order": 2},
        {"keys": [], "content": "The isle is small.", "constant": true, "position": "before_char"},
        {"keys": ["/boats?/i"], "use_regex": true, "content": "The boat leaks.", "insertion_order": 1},
        {"keys": ["lamp"], "secondary_keys": ["storm"], "selective": true, "content": "STORM"},
        {"keys": ["lamp"], "content": "DISABLED", "enabled": false},
    ]);
    json!({"spec": "chara_card_v3", "name": "STALE", "data": {
        "name": "Mirela Voss", "nickname": "Mira", "system_prompt": "{{original}} Be terse.{{// HIDDEN}}",
        "description": "{{Char}} keeps a light for <USER>.", "personality": "dry", "scenario": "Night {{roll:6}}.",
        "first_mes": "Who goes there?", "mes_example": "<START>\n{{user}}: Hi\n<BOT>: Hm.",
        "post_history_instructions": "Never leave the tower.", "alternate_greetings": ["OTHER"],
        "creator_notes": "NOTES", "character_book": {"entries": entries}, "extensions": null,
    }})
}

#[test]
fn every_version_in_json_or_png_gives_the_same_persona() {
    let v1 = json!({"name": "Mira", "description": "{{char}} keeps a light. 灯", "first_mes": "Hm.", "scenario": null});
    let old = json!({"char_name": "Mira", "char_persona": "<BOT> keeps a light. 灯", "char_greeting": "Hm."});
    let (v2, other) = (json!({"spec": "chara_card_v2", "data": v1}), json!({"name": "Other"}));
    let dir = Workdir::with_cases(1);
    for (name, bytes) in [
        ("a.json", v1.to_string().into_bytes()),
        ("b.json", format!("\u{feff}{old}").into_bytes()),
        ("c.json", v2.to_string().into_bytes()),
        ("f.json", format!("```json\n{v2}\n```\n").into_bytes()),
        ("d.png", png(&[("chara", &v1)])),
        ("e.PNG", png(&[("chara", &other), ("ccv3", &v2)])),
    ] {
        dir.write(name, bytes);
        assert_eq!(
            prompt(&dir, &format!("s --system {name}")),
            "You are Mira, in a conversation with User. Reply as Mira, and stay in character.\n\n\
             Mira keeps a light. 灯\n\nMira has opened this conversation with:\n\nHm.",
        );
    }
    dir.write("plain.json", r#"{"name": "Mira", "rules": ["first_mes"]}"#);
    assert_eq!(prompt(&dir, "s --system plain.json"), dir.read("plain.json"));
}

#[test]
fn all_of_a_card_is_sent_in_order_or_named() {
    let dir = Workdir::new();
    dir.write("mira.json", whole_card().to_string());
    dir.suite("s", &[json!({"q": "Is the lamp lit?"}), json!({"q": "Any Boats in a storm?"})]);
    let expected = [
        "You are Mira, in a conversation with User. Reply as Mira, and stay in character. Be terse.",
        "The isle is small.",
        "Mira keeps a light for User.",
        "Mira's personality: dry",
        "Scenario: Night {{roll:6}}.",
        "The boat leaks.\n\nThe lamp burns oil.",
        "Examples of how Mira talks, which are not part of this conversation:\n\nUser: Hi\nMira: Hm.",
        "Mira has opened this conversation with:\n\nWho goes there?",
        "Never leave the tower.",
    ];
    assert_eq!(prompt(&dir, "s --system mira.json"), expected.join("\n\n"));
    assert_eq!(prompt(&dir, "s --system mira.json --grep lamp"), expected.join("\n\n"));
    dir.viva("run s --system mira.json --dry-run")
        .says("card of Mirela Voss")
        .says("not sent: 1 alternate greeting")
        .says("sent as written: {{roll:6}}")
        .says("3 lorebook entries");
}

#[test]
fn init_makes_a_suite_of_a_card_and_run_says_so() {
    let dir = Workdir::new();
    dir.write("mira.png", png(&[("ccv3", &whole_card())]));
    dir.write("mira.json", whole_card().to_string());
    for card in ["mira.png", "mira.json"] {
        dir.viva(&format!("run {card}")).exits(2).says(&format!("--system {card}")).says(&format!("viva init {card}"));
    }
    dir.viva("init mira.png").exits(0).says("viva run mira");
    dir.viva("lint mira").never_says("error:");
    let sent = prompt(&dir, "mira");
    assert!(sent.contains("Mira keeps a light") && sent.contains("The lamp burns oil.") && !sent.contains("DISABLED"));
    dir.write("mira/SKILL.md", "Mine");
    dir.viva("init mira.json").exits(2).says("left as it is");
    assert_eq!(dir.read("mira/SKILL.md"), "Mine");
}

#[test]
fn a_card_that_cannot_be_read_is_never_sent_as_text() {
    let (dir, whole) = (Workdir::with_cases(1), png(&[("chara", &whole_card())]));
    for (name, bytes, complaint) in [
        ("a.png", png(&[]), "without a `chara` or `ccv3`"),
        ("a.png", whole[..100].to_vec(), "cut short"),
        ("a.png", png(&[("chara", &json!([1]))]), "a.png: "),
        ("a.png", b"RIFF\0\0\0\0WEBP".to_vec(), "is not a PNG"),
        ("a.charx", b"PK\x03\x04".to_vec(), "card.json"),
        ("a.json", b"{\"spec\": \"chara_card_v2\",\n\"data\": {:}}".to_vec(), "line 2"),
        ("a.json", format!("/* Mine\n{}", whole_card()).into_bytes(), "line 1"),
        ("a.json", br#"{"first_mes": "Hi"}"#.to_vec(), "has no `name`"),
        ("a.json", br#"{"name": "A", "first_mes": 4}"#.to_vec(), "wrong kind"),
    ] {
        dir.write(name, bytes);
        dir.viva(&format!("run s --system {name}")).exits(2).says(complaint).says("(read as a character card)");
    }
}
