//! A whole bot. Put a call to your model in `answer`.
//!
//! ```sh
//! viva run examples/suites/stoic --bot 'cargo run --quiet --example bot'
//! ```

use std::io::{self, BufRead};

use serde_json::{Value, json};

/// Recites the line of the system prompt that has most in common with the question.
fn answer<'a>(system_prompt: &'a str, prompt: &str) -> &'a str {
    let shared_words = |line: &&str| prompt.split_whitespace().filter(|word| line.contains(word)).count();
    system_prompt.lines().max_by_key(shared_words).unwrap_or_default()
}

fn main() -> io::Result<()> {
    for line in io::stdin().lock().lines() {
        if let Some(payload) = line?.strip_prefix("[BOTMARK_Q] ") {
            let question: Value = serde_json::from_str(payload)?;
            let text = |key: &str| question[key].as_str().unwrap_or_default();
            let reply = json!({"ask_id": text("ask_id"), "content": answer(text("system_prompt"), text("prompt"))});
            println!("[BOTMARK_A] {reply}");
        }
    }
    Ok(())
}
