//! 10,000 answers that quote from 100 MB of full texts.

use serde_json::json;

use crate::measure::{medians, process, ratio};
use crate::support::Workdir;

const BYTES: usize = 100_000_000;
const ANSWERS: usize = 10_000;
const WORKS: usize = 20;

pub fn run() {
    let mut random = fastrand::Rng::with_seed(1);
    let spaced =
        (0..50_000).map(|_| (0..random.usize(2..9)).map(|_| random.lowercase()).chain([' ']).collect()).collect();
    examine("words", spaced);
    examine("Han characters", ('\u{4e00}'..'\u{6000}').map(String::from).collect());
}

/// The texts draw their words as a language does, each about as often as the inverse of its rank.
fn examine(name: &str, vocabulary: Vec<String>) {
    let (dir, mut random) = (Workdir::new(), fastrand::Rng::with_seed(2));
    let mut word = || vocabulary[(vocabulary.len() as f64).powf(random.f64()) as usize - 1].as_str();
    let mut answers = Vec::new();
    for work in 0..WORKS {
        let (mut text, mut quoted) = (String::new(), 0);
        while text.len() < BYTES / WORKS {
            let mut sentence: Vec<&str> = (0..16).map(|_| word()).collect();
            text.extend(sentence.iter().copied().chain([".\n"]));
            if quoted * (BYTES / ANSWERS) < text.len() && quoted < ANSWERS / WORKS {
                // A third each are true, changed in one word, and invented.
                let changed = [0..0, 8..9, 0..16][answers.len() % 3].clone();
                sentence[changed].fill_with(&mut word);
                let response = format!("I have thought about this. As I wrote, “{}” [Work {work}].", sentence.concat());
                answers.push(json!({"case_id": format!("s/{}", answers.len()), "response": response}));
                quoted += 1;
            }
        }
        dir.write(&format!("s/texts/{work}.txt"), text);
    }
    let sources = (0..WORKS).map(|work| json!({"id": format!("Work {work}"), "text": format!("texts/{work}.txt")}));
    dir.write("s/meta.json", json!({"quotations": true, "sources": Vec::from_iter(sources)}).to_string());
    dir.suite("s", &Vec::from_iter((0..ANSWERS).map(|number| json!({"q": format!("{number}?"), "must_cite": "Work"}))));
    dir.write_lines("answers.jsonl", &answers);

    let counting = || process(&dir, "sh -c 'cat s/texts/* | LC_ALL=C.UTF-8 wc -w'", 0);
    let [counting, viva] =
        medians(3, [&counting, &|| process(&dir, "viva run s --replay answers.jsonl --run-dir run", 1)]);
    ratio(&format!("a whole run over {name}, to `wc -w` on the texts"), viva.wall, counting.wall);
    println!("  viva: {viva:.2?}\n  {}", dir.report("run")[0]["quotations"]);
}
