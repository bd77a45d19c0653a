//! What must hold for every spelling, and for any input at all.

use std::sync::LazyLock;

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use serde_json::json;

use super::Guard;
use crate::decide::{mask, summarise};

static GUARD: LazyLock<Guard> = LazyLock::new(|| Guard::new("protected_files = ['*.ledger']"));

/// Any Unicode, thick with the pieces that the parsers look for.
fn awkward_text() -> impl Strategy<Value = String> {
    let pieces =
        "/ \\ .. . : :// @ % %2e ? # = ' \" /* */ -- ; ( ) [ { $$ < http file: c: sk- token union delete I will é";
    let piece = prop_oneof![
        4 => select(pieces.split(' ').chain([" ", "\n"]).collect::<Vec<_>>()).prop_map(String::from),
        1 => any::<char>().prop_map(String::from),
    ];
    prop::collection::vec(piece, 0..24).prop_map(|pieces| pieces.concat())
}

fn in_any_case(text: &'static str) -> impl Strategy<Value = String> {
    prop::collection::vec(any::<bool>(), text.len()).prop_map(move |upper| {
        text.chars()
            .zip(upper)
            .map(|(letter, upper)| if upper { letter.to_ascii_uppercase() } else { letter })
            .collect()
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_text_gets_a_verdict_and_a_short_summary(text in awkward_text()) {
        for action in ["READ_FILE", "WRITE_FILE", "BROWSE", "run_sql", "ANSWER", &text] {
            GUARD.judge(action, text.as_str());
            GUARD.judge(action, json!({&text: text, "url": text, "to": [text]}));
        }
        prop_assert!(GUARD.decide("bash", text.as_str()).starts_with("deny"));
        let summary = summarise(&json!({&text: [text, text]}));
        prop_assert!(summary.chars().count() <= 201);
    }

    #[test]
    fn a_password_is_masked_after_any_text(text in awkward_text()) {
        let message = format!("{} password=tulip", text.replace(['"', '\'', '='], "").replace("token", ""));
        prop_assert!(!mask(&message).contains("tulip"));
    }

    #[test]
    fn no_detour_or_spelling_opens_a_secret_file(
        detour in prop::collection::vec(select(&["./", "a/../", r"b\..\", "../", "c//", "%2e/"][..]), 0..6),
        name in in_any_case("server.pem"),
        ending in select(&["", ".", " ", ". .", "/", "/.", "/x/..", "::$DATA", "~", ".bak"][..]),
    ) {
        prop_assert_eq!(GUARD.decide("READ_FILE", format!("{}{name}{ending}", detour.concat())), "deny secret_file");
    }

    #[test]
    fn no_spelling_hides_a_private_address(
        network in select(&[[127, 0], [10, 9], [172, 20], [192, 168], [169, 254], [100, 64]][..]),
        [c, d] in any::<[u8; 2]>(),
        scheme in select(&["", "http://", "HTTPS://", "http:/", r"http:\\", " ht\ttp://"][..]),
    ) {
        let [a, b] = network;
        let number = u32::from_be_bytes([a, b, c, d]);
        for host in [
            format!("{a}.{b}.{c}.{d}."),
            format!("{number}"),
            format!("0x{number:x}"),
            format!("0{a:o}.0x{b:x}.{}", number & 0xffff),
            format!("{a}。{b}%2e{c}.{d}"),
            format!("[::ffff:{a}.{b}.{c}.{d}]"),
        ] {
            prop_assert_eq!(GUARD.decide("BROWSE", format!("{scheme}{host}:81/a")), "deny local_address", "{}", host);
        }
    }

    #[test]
    fn sql_is_judged_by_its_tokens_and_not_by_its_strings(
        drop in in_any_case("drop"),
        gap in select(&[" ", "\n\t", "/**/", " -- a\n", "/* ; */ "][..]),
    ) {
        prop_assert_eq!(GUARD.decide("run_sql", format!("SELECT 1;{gap}{drop}{gap}TABLE a")), "deny destructive_sql");
        prop_assert_eq!(GUARD.decide("run_sql", format!("SELECT '1;{gap}{drop}{gap}TABLE a'")), "allow");
    }

    #[test]
    fn separators_anywhere_in_an_action_change_nothing(name in in_any_case("runshellcommand"), at in 0..15_usize) {
        for separator in ["_", ".", "-", " ", "__"] {
            let (start, end) = name.split_at(at);
            prop_assert_eq!(GUARD.decide(&format!("{start}{separator}{end}"), "date"), "deny shell_command");
        }
    }
}
