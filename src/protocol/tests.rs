use proptest::prelude::*;
use serde_json::json;
use tokio_util::bytes::BytesMut;
use tokio_util::codec::Decoder;

use super::*;
use crate::exam::{Outcome, Reply};
use crate::support::limits;

/// Also returns the most that the codec left in its buffer.
fn decode<'a>(chunks: impl IntoIterator<Item = &'a [u8]>, limit: usize) -> (Vec<Incoming>, usize) {
    let (mut codec, mut buffer, mut decoded, mut most) =
        (ReplyCodec::with_limit(limit), BytesMut::new(), Vec::new(), 0);
    for chunk in chunks {
        buffer.extend_from_slice(chunk);
        decoded.extend(std::iter::from_fn(|| codec.decode(&mut buffer).unwrap()));
        most = most.max(buffer.len());
    }
    decoded.extend(std::iter::from_fn(|| codec.decode_eof(&mut buffer).unwrap()));
    (decoded, most)
}

#[test]
fn a_payload_that_is_no_object_is_the_answers_text() {
    for (line, text) in [
        ("[BOTMARK_A] 42", "42"),
        ("  [BOTMARK_A] [1, 2]\r", "[1, 2]"),
        ("[BOTMARK_A] \"a\\nb\"", "a\nb"),
        ("\u{feff}[BOTMARK_A]null", "null"),
        ("[BOTMARK_A]", ""),
    ] {
        assert_eq!(parse_line(line.as_bytes()), Some(Reply::anonymous(Outcome::text(text))), "{line}");
    }
    assert_eq!(parse_line(b"log: [BOTMARK_A] 42"), None);
}

#[test]
fn a_broken_reply_keeps_the_id_that_can_be_made_out() {
    for line in [
        &br#"[BOTMARK_A] {"ask_id": "x1", "content": "open"#[..],
        b"[BOTMARK_A] {'ask_id': 'x1'}",
        br#"[BOTMARK_A] [{"ask_id": "x1", "content": "listed"}]"#,
        b"[BOTMARK_A] {\"ask_id\":\"x1\",\"content\":\"\xff\"}",
    ] {
        let reply = parse_line(line).unwrap();
        assert!(reply.outcome.is_malformed() && reply.ask_id.as_deref() == Some("x1"), "{reply:?}");
    }
}

#[test]
fn values_are_counted_outside_strings_before_any_is_built() {
    let many = r#"[0],\""#.repeat(limits::VALUES);
    assert!(!parse_payload(&format!(r#"{{"content": "{many}"}}"#)).outcome.is_malformed());
    let calls = format!(r#"{{"tool_calls": [{{"tool": "t", "params": [{}0]}}]}}"#, "[0],".repeat(limits::VALUES));
    assert!(parse_payload(&calls).outcome.is_malformed());
}

#[test]
fn each_quarter_is_reached_once() {
    let reached = |total| (0..total).filter_map(|before| milestone(before, before + 1, total)).collect::<Vec<_>>();
    assert_eq!((reached(1), reached(2), reached(101)), (vec![75], vec![50, 75], vec![25, 50, 75]));
}

proptest! {
    #![proptest_config(crate::support::seeded::config())]

    #[test]
    fn any_text_arrives_whole_however_the_stream_is_cut(replies in prop::collection::vec((any::<String>(), "[^\n\\[]{0,9}"), 0..6), size in 1..40usize) {
        let stream: String = replies.iter().map(|(text, noise)| format!("{noise}\n{ANSWER_TAG} {}\r\n", json!({"ask_id": "i", "content": text}))).collect();
        let expected: Vec<_> = replies.iter().map(|(text, _)| Incoming::Reply(Reply::to("i", Outcome::text(text)))).collect();
        prop_assert_eq!(decode(stream.as_bytes().chunks(size), 1 << 20).0, expected);
    }

    #[test]
    fn any_bytes_give_one_reply_for_each_tagged_line_in_bounded_memory(
        lines in prop::collection::vec((any::<bool>(), prop::collection::vec(11..=255u8, 0..120)), 0..8),
        size in 1..200usize,
    ) {
        let line = |(is_tagged, rest): &(bool, Vec<u8>)| [if *is_tagged { ANSWER_TAG } else { "x" }.as_bytes(), rest, b"\n"].concat();
        let stream: Vec<u8> = lines.iter().flat_map(line).collect();
        let (decoded, most) = decode(stream.chunks(size), 64);
        let replies = decoded.iter().filter(|incoming| **incoming != Incoming::Overflow);
        prop_assert_eq!(replies.count(), lines.iter().filter(|(is_tagged, _)| *is_tagged).count());
        prop_assert!(most <= 64);
        prop_assert_eq!(decoded, decode([stream.as_slice()], 64).0);
    }

    #[test]
    fn any_text_goes_out_as_one_line(text in "(?s:.|[\u{85}\u{2028}\u{2029}\r\n])*") {
        let mut bytes = Vec::new();
        Line::Owner(Owner { text: text.clone() }).write_to(&mut bytes);
        let line = str::from_utf8(&bytes).unwrap().strip_suffix('\n').unwrap();
        let breaks = ['\n', '\r', '\u{b}', '\u{c}', '\u{85}', '\u{2028}', '\u{2029}'];
        prop_assert!(!line.contains(breaks));
        prop_assert_eq!(serde_json::from_str::<serde_json::Value>(line.strip_prefix("[BOTMARK_OWNER] ").unwrap()).unwrap(), json!({"text": text}));
    }
}
