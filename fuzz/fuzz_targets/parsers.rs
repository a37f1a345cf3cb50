//! One binary for all parsers, since each build takes minutes. `VIVA_FUZZ` chooses one.

#![no_main]

use std::sync::LazyLock;

use viva::internals;

static TARGET: LazyLock<fn(&[u8])> = LazyLock::new(|| match std::env::var("VIVA_FUZZ").as_deref() {
    Ok("protocol_lines") => internals::protocol_lines,
    Ok("citations") => internals::citations,
    Ok("journal") => internals::journal,
    Ok("sealed_file") => internals::sealed_file,
    Ok("judge_reply") => internals::judge_reply,
    Ok("fixture_file") => internals::fixture_file,
    _ => panic!("set VIVA_FUZZ to the name of a folder in fuzz/seeds"),
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| TARGET(bytes));
