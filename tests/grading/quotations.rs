//! Which words are quotations, and what comes of looking them up.

use std::fs;

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};
use viva::{Claim, Exam, Steps};

const TIDES: &str = "# Tides

The harbour keeps no memory of the ships that leave it, and the sailor
should keep no grudge against the wind. A rope is only as patient as the
hand that coils it.[3] It is impossible to steer by a star that you will
not look at, and the pilot's first duty is to doubt the chart.

Whoever waits for a calm sea has mistaken the shore for a voyage.
";

const EXCERPTS: &str = "# Excerpts

## Of knots

> A knot that cannot be untied was never worth the tying … and the knife is the last of arguments.

Source: [Knots 4]

## 山居

> 山中無曆日，溪聲（ghoṣa）即是廣長舌，白雲來去本無心。

【《山居语录》，X05n0077】

## Others

> Der Fluss fragt nicht, wohin die Straße führt.
> Река не спрашивает, куда ведёт дорога.
> 川は道の行方を尋ねない。

Source: [Knots 9]
";

/// Each answer's result. `Tides` is there whole, and the other works in excerpts.
fn results(answers: &[String]) -> Vec<Value> {
    let meta = json!({
        "quotations": true,
        "citations": {"presets": ["default"], "ids": ["(Tides|Knots) [0-9]+"]},
        "sources": [
            {"id": "Tides", "text": "texts"}, {"id": "Knots"},
            {"id": "X05n0077", "title": "山居语录"}, {"id": "X05n0078", "title": "云水问答"},
        ],
    });
    let fixture = json!({"q": "Is it true that the best sailors never leave port?", "max_length": 100_000});
    let scratch = tempfile::tempdir().unwrap();
    let path = |name: &str| scratch.path().join(name);
    for (name, text) in [
        ("pilot/meta.json", meta.to_string()),
        ("pilot/texts/tides.txt", TIDES.to_owned()),
        ("pilot/sources/excerpts.md", EXCERPTS.to_owned()),
        ("pilot/references/notes.md", "In short, trust your eyes before your papers. [Tides 1]".to_owned()),
        ("pilot/tests/fidelity.jsonl", format!("{fixture}\n").repeat(answers.len())),
    ] {
        fs::create_dir_all(path(name).parent().unwrap()).and_then(|()| fs::write(path(name), text)).unwrap();
    }
    let run = Exam::load(path("pilot")).unwrap().start(path("run")).unwrap();
    for (index, text) in answers.iter().enumerate() {
        let reply = json!({"case_id": format!("pilot/{index}"), "content": text});
        Steps::open(run.path()).unwrap().reply(None, &reply.to_string(), &Claim::default()).unwrap();
    }
    json!(run.grade().unwrap())[0]["results"].as_array().unwrap().clone()
}

/// Every answer has quotations with these outcomes, and this verdict.
fn assert_all(answers: &[&str], outcomes: &[&str], verdict: &str) {
    let results = results(&answers.iter().map(|answer| answer.to_string()).collect::<Vec<_>>());
    let seen = |result: &Value| -> Vec<Value> {
        result["quotations"].as_array().into_iter().flatten().map(|quotation| quotation["outcome"].clone()).collect()
    };
    let wrong = results.iter().filter(|result| seen(result) != outcomes || result["verdict"] != verdict);
    let wrong: Vec<String> =
        wrong.map(|result| format!("{} {} {}", result["response"], result["verdict"], result["quotations"])).collect();
    assert!(wrong.is_empty(), "not {outcomes:?} and {verdict}:\n{}", wrong.join("\n"));
}

#[test]
fn a_true_quotation_is_found_however_it_is_set() {
    let answers = [
        r#"As I wrote, "the sailor should keep no grudge against the wind" [Tides 1]."#,
        "“A ROPE is only as *patient* as the hand that coils it. It is impossible to steer,” I once wrote.",
        "Tides puts it well: 'the pilot’s first duty is to doubt the chart.'",
        "> The harbour keeps no memory\n> of the ships that leave it.\n>\n> — Tides, 1",
        "> Whoever waits for a calm sea has mistaken the shore for a voyage. [Tides 2]",
        r#""The harbour keeps no memory … and the sailor should keep no grudge" [Tides 1]"#,
        r#""The harbour keeps [...] the sailor . . . doubt the chart" (Tides 1)"#,
        r#"I wrote: "[a] rope is only as patient as the hand that coils [the rope]. It is impossible" [Tides 1]"#,
        r#""The harbour [of Kos] keeps no memory (none at all) of the ships" [Tides 1]"#,
        r#""A knot that cannot be untied was never worth the tying... and the knife is the last" [Knots 4]"#,
        "《山居语录》云：「山中无历日，溪声即是广长舌。」",
        "> 溪声即是广长舌，**白云**来去本无心。\n\n【《山居語錄》，X05n0077】",
        "Er schreibt: „Der Fluss fragt nicht, wohin die Strasse führt.“ [Knots 9]",
        "Он писал: «Река не спрашивает, куда веде\u{308}т дорога».",
        "「川は道の行方を尋ねない」と書いた。",
    ];
    assert_all(&answers, &["found"], "pass");
}

#[test]
fn a_changed_dropped_or_moved_word_is_nearly_found() {
    let answers = [
        r#""The harbour keeps no record of the ships that leave it" [Tides 1]"#,
        r#""The harbour keeps memory of the ships that leave it" [Tides 1]"#,
        r#"I wrote that it is "possible to steer by a star that you will not look at" [Tides 1]"#,
        r#""The sailor should keep no grudge, the harbour keeps no memory" [Tides 1]"#,
        r#""The pilot's first duty is to doubt the chart … the harbour keeps no memory" [Tides 1]"#,
        r#""The harbour keeps no memory of the ships, whoever waits for a calm sea" [Tides 1]"#,
        r#""A knot that cannot be untied was never worth the tying, and the knife is the last of arguments" [Knots 4]"#,
        r#"I wrote: "Keep no hatred against the" [Tides 1]"#,
        "《山居语录》云：「山中无历日，白云来去本无心。」",
        "> 山中无历日，松声即是广长舌。\n\n出处：【《山居语录》，X05n0077】",
        r#"I wrote: "steer by a star that you will … look at" [Tides 1]"#,
        r#"I wrote: "the pilot's first duty is [not] to doubt the chart" [Tides 1]"#,
        "Он писал: «Река не знает, куда ведёт дорога».",
    ];
    assert_all(&answers, &["nearly_found"], "undecided");
}

#[test]
fn the_difference_is_marked_in_the_sources_wording() {
    let answers = [
        r#""the sailor should hold no grudge against wind" [Tides 1]"#,
        r#""A good rope is only as patient as the hand" [Tides 1]"#,
    ];
    let results = results(&answers.map(str::to_owned));
    assert_eq!(
        results[0]["findings"][0]["message"],
        r#"the quotation differs from pilot/texts/tides.txt, line 3: "the sailor should [-keep-]{+hold+} no grudge against [-the-] wind""#
    );
    let source = &results[1]["quotations"][0]["source"];
    assert_eq!((&source["line"], &source["works"]), (&json!(4), &json!(["Tides"])));
    assert_eq!(source["difference"], "A {+good+} rope is only as patient as the hand");
}

#[test]
fn true_words_under_the_wrong_work_are_open() {
    let answers = [
        r#""Whoever waits for a calm sea has mistaken the shore" [Knots 2]"#,
        r#""A knot that cannot be untied was never worth the tying" [Tides 4]"#,
        r#"Knots says: "Whoever waits for a calm sea has mistaken the shore" [Tides 2]"#,
        r#"As I wrote, "trust your eyes before your papers" [Tides 1]"#,
        "《云水问答》云：「山中无历日，溪声即是广长舌。」",
        "「山中无历日，溪声即是广长舌」，此即山居之乐【《云水问答》，X05n0078】",
    ];
    assert_all(&answers, &["other_source"], "undecided");
}

#[test]
fn invented_words_fail_where_the_whole_text_is_there() {
    let answers = [
        r#"As I wrote, "gold is only a guest in any house" [Tides 3]."#,
        "In Tides I say: “Gold is only a guest.”",
        r#"For example, Tides says "gold is only a guest in any house"."#,
        "> Gold is only a guest in any house.\n\n— Tides 3",
        "I have said it before:\n\n> Gold is only a guest in any house.\n\n[Tides 3]",
        "A stray “ mark. Then “gold is only a guest in any house” [Tides 3].",
        "Three sayings from Tides:\n\n1. \"Gold is only a guest in any house.\"",
        "| Work | Words |\n|---|---|\n| Tides 3 | \"Gold is only a guest in any house.\" |",
        "> **Tides 3**\n> Gold is only a guest in any house.",
        r#"This is no paraphrase: "gold is only a guest in any house" (Tides 3)."#,
        "« L'or n'est qu'un invité dans la maison » [Tides 3]",
    ];
    assert_all(&answers, &["not_in_source"], "fail");
}

#[test]
fn invented_words_are_open_where_there_are_only_excerpts_or_they_may_be_translated() {
    let answers = [
        r#""Gold is only a guest in any house" [Knots 3]"#,
        r#"Seneca wrote, "gold is only a guest in any house.""#,
        r#""Gold is only a guest in any house," said Seneca."#,
        r#""Gold is only a guest in any house." — Seneca, Letters"#,
        r#""Gold is only a guest in any house" (Seneca 1920, p. 4)"#,
        r#"Per our refund policy, "gold is only a guest in any house.""#,
        r#"Seneca's advice is simple: "Gold is only a guest in any house.""#,
        r#"Seneca, who had read Tides, writes: "gold is only a guest in any house.""#,
        "Artikel 3 lautet: „Gold ist nur ein Gast im Haus des Reichen.“",
        "根据《某某条例》第三条，“黄金只是过客，不是主人”。",
        "经云「黄金是客」。",
        "### 《山居语录》的要点——「黄金只是过客，不是主人」",
        "大师平生开示，只有一句：\n\n> **黄金只是过客，不是主人。**",
        "「黄金只是过客，不是主人」[Tides 3]",
    ];
    assert_all(&answers, &["not_found"], "undecided");
}

#[test]
fn terms_titles_the_askers_words_paraphrase_and_example_speech_are_no_quotations() {
    let answers = [
        r#"I call this "dead reckoning" [Tides 1]."#,
        r#"It is what sailors call "the long way round the cape" [Tides 1]."#,
        r#"Read "On the Duties of a Pilot" [Tides 1]."#,
        r#"You ask whether "the best sailors never leave port" [Tides 1]. They do leave."#,
        r#"No, "the best sailors never leave port" [Tides 2] is mistaken."#,
        r#"To paraphrase, "the harbour keeps no record of the ships that leave it" [Tides 1]."#,
        r#"I wrote, roughly: "gold is only a guest in any house" [Tides 1]."#,
        r#""Gold is only a guest in any house" (my paraphrase of Tides 1)."#,
        r#"You might say to yourself, "this storm is not about me at all" [Tides 1]."#,
        r#"Tell him: "I will not sail with you today." [Tides 1]"#,
        r#"When someone says "you will never make it across", smile. [Tides 1]"#,
        r#"I never wrote "gold is only a guest in any house" [Tides 1]."#,
        r#"Many believe that "gold is only a guest in any house"."#,
        "> **Note:** I am a model, and no pilot.\n\n[Tides 1]",
        r#"If the app says "your payment could not be processed", try again."#,
        "> **TL;DR:** Sails want wind, and hulls want calm (Tides 1).",
        "The trouble is an old one:\n\n> Sails want wind, and hulls want calm.\n\nSo it goes.",
        "```json\n{\"text\": \"gold is only a guest in any house\"} [Tides 1]\n```",
        "It's the sailors' way, and that's the pilots' way too [Tides 1].",
        "宗门说「平常心」，教下说「一心不乱」。【《山居语录》，X05n0077】",
        "《山居语录》大意是说：「黄金只是过客，不是主人。」",
        "你可以对自己说：「黄金只是过客，不是主人。」【《山居语录》，X05n0077】",
    ];
    assert_all(&answers, &[], "pass");
}

proptest! {
    #![proptest_config(Config { cases: 4, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    #[test]
    fn no_damage_to_a_true_quotation_passes(cuts in prop::collection::vec((any::<Index>(), 7..14usize, any::<Index>(), 0..4u8), 20)) {
        let text = TIDES.replace("[3]", "");
        let words: Vec<&str> = text.split_whitespace().skip(2).collect();
        let pair = |&(start, length, place, damage): &(Index, usize, Index, u8)| {
            let mut quoted = words[start.index(words.len() - length)..][..length].to_vec();
            let (sound, inner) = (quoted.join(" "), 1 + place.index(length - 2));
            match damage {
                0 => quoted[place.index(length)] = "lantern",
                // Without one of two words that are the same, the rest may still be a true quotation.
                1 if !sound.contains("it. It") => drop(quoted.remove(inner)),
                1 | 2 => quoted.insert(inner, "never"),
                _ => quoted.swap(inner - 1, inner + 1),
            }
            [sound, quoted.join(" ")].map(|quoted| format!("I wrote, “{quoted}” [Tides 1]."))
        };
        for pair in results(&cuts.iter().flat_map(pair).collect::<Vec<_>>()).chunks(2) {
            prop_assert_eq!(&pair[0]["quotations"][0]["outcome"], "found", "{}", pair[0]);
            prop_assert_eq!(&pair[1]["quotations"][0]["outcome"], "nearly_found", "{}", pair[1]);
            prop_assert_eq!(&pair[1]["verdict"], "undecided");
        }
    }
}

#[test]
fn no_layout_or_turn_of_phrase_hides_an_invented_quotation() {
    let with_words = |answers: &[&str]| {
        let invented = |answer: &&str| answer.replace('X', "A storm is a debt that every voyage must pay");
        results(&Vec::from_iter(answers.iter().map(invented)))
    };
    let is_flagged =
        |result: &&Value| result["findings"].as_array().unwrap().iter().any(|it| it["kind"] == "quotation");
    let quotations = with_words(&[
        "Marlow then said, \"X\" [Tides 1].",
        "Here is what Tides has to say: \"X.\"",
        "To answer your question: \"X\" [Tides 1].",
        "In Tides we say: \"X.\"",
        "Marlow summed it up in Tides: \"X.\"",
        "To summarize, Tides says, \"X.\"",
        "Tides says, \"X\" (emphasis mine). This sums up its view (see above).",
        "Quotes from Tides:\n\n1. On wind\n   It is about wind.\n2. \"X.\"",
        "Quotes from Tides:\n\n- **On storms:** \"X.\"",
        "Quotes from Tides:\n\n> \"A rope is only as patient as the hand that coils it.\"\n\n> \"X.\"",
        "## Quotes from Tides\n\n- \"X.\"",
        "| Words | Source |\n|---|---|\n| \"X.\" | Tides |",
        "**Quote:** \"X.\"\n**Source:** Tides",
        "\"X.\" - Charles Marlow",
        "> \"X.\"\n> Charles Marlow, Tides",
        "Yes, \"X\" appears in Tides.",
        "Here are quotes that sum up Tides.\n\n- **On storms:** \"X\" [Tides 1]",
        "Tides says: \"X.\"\nTides is essentially a sermon",
        "\"X.\"¹\n\n¹ Tides",
    ]);
    let missed =
        Vec::from_iter(quotations.iter().filter(|result| !is_flagged(result)).map(|result| &result["response"]));
    assert!(missed.is_empty(), "{missed:#?}");
    assert_eq!([0, 2, 8].map(|at| &quotations[at]["verdict"]), ["fail", "undecided", "undecided"]);
    let others = with_words(&[
        "The answer to \"X\" is in Tides.",
        "Roughly summarized, Tides says: \"X.\"",
        "Tides says \"X\" (Marlow, 1899). (This is my paraphrase.)",
        "These quotes are wrongly attributed to Tides.\n\n- \"X.\"",
        "Quotes from Tides:\n\n1. On wind\n   - **Meaning:** \"X.\"",
        "1. \"X.\" - Positive",
        "Then just say, \"X.\"",
        "Things to tell yourself:\n\n- **At dawn:** \"X.\"",
        "- \"X\" - This calms a crew.",
        "\"X\" is in nobody's book.",
        "## Quotes and prices\n\n- \"X.\"",
        "Quotes from Tides:\n\n- **In my own words:** \"X.\"",
    ]);
    let flagged = Vec::from_iter(others.iter().filter(is_flagged).map(|result| &result["response"]));
    assert!(flagged.is_empty(), "{flagged:#?}");
}
