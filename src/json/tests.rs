//! Properties of parsing and canonical form, over any values.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use super::{canonical, parse, same};

const DEPTH: usize = 16;

fn any_text() -> impl Strategy<Value = String> {
    prop::collection::vec(any::<char>(), 0..6).prop_map(String::from_iter)
}

fn any_object() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        any::<Option<bool>>().prop_map(Value::from),
        any::<i64>().prop_map(Value::from),
        any::<u64>().prop_map(Value::from),
        any::<f64>().prop_map(Value::from),
        any_text().prop_map(Value::from),
    ];
    let nested = leaf.prop_recursive(4, 32, 5, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..5).prop_map(Value::from),
            prop::collection::vec((any_text(), inner), 0..5).prop_map(Value::from_iter),
        ]
    });
    nested.prop_map(|value| json!({"value": value}))
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn spacing_and_key_order_do_not_change_the_canonical_form(value in any_object()) {
        let mut sorted = value.clone();
        sorted.sort_all_objects();
        for text in [canonical(&value), format!("{sorted:#}").into_bytes()] {
            prop_assert_eq!(canonical(&parse(&text, DEPTH).unwrap()), canonical(&value));
        }
    }

    #[test]
    fn neighbouring_integers_never_share_a_canonical_form(number in any::<u64>()) {
        prop_assert!(!same(&number.into(), &number.wrapping_add(1).into()));
    }

    #[test]
    fn a_damaged_document_is_refused_or_read_as_serde_json_reads_it(value in any_object(), at: prop::sample::Index, byte: u8) {
        let mut text = canonical(&value);
        *at.get_mut(&mut text) = byte;
        if let Ok(read) = parse::<Value>(&text, DEPTH) {
            prop_assert_eq!(read, serde_json::from_slice::<Value>(&text).unwrap());
        }
    }
}
