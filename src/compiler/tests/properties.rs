use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};

use super::*;
use crate::plan::Reference;

fn config() -> Config {
    Config { cases: 300, rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Config::default() }
}

/// Words that reach every kind of span and clause, mixed with any Unicode.
fn prompts() -> impl Strategy<Value = String> {
    let words = "get the report, send parcel for then and not each it the to from size city when tags red blue urgent \
                 3 -2.5 40% $7 1e99 99999999999999999999 two tomorrow 5pm 9999-12-31 March 9th Oslo a.txt [1,2] \
                 {\"a\":1} \" ' , . ( ) x^2+1 não às depois İ e\u{301} 日本 \n";
    let word = prop_oneof![9 => select(words.split(' ').collect::<Vec<_>>()).prop_map(String::from), 1 => "\\PC{0,4}"];
    let piece = (word, select(&[" ", " ", " ", ""][..])).prop_map(|(word, space)| word + space);
    (select(&["get the report ", "send the parcel ", ""][..]), prop::collection::vec(piece, 0..24))
        .prop_map(|(opening, pieces)| format!("{opening}{}", pieces.concat()))
}

fn schemas() -> impl Strategy<Value = Value> {
    let leaves = vec![
        json!({"type": "integer", "minimum": 0, "multipleOf": 2}),
        json!({"type": "number", "exclusiveMaximum": 3}),
        json!({"type": "string", "pattern": "^[A-Z]", "maxLength": 6}),
        json!({"type": "string", "format": "date-time"}),
        json!({"type": "string", "default": 7}),
        json!({"enum": ["red", "blue", 3]}),
        json!({"type": "boolean"}),
        json!({}),
    ];
    let object = |inner: BoxedStrategy<Value>| {
        let properties = prop::collection::btree_map(
            select(&["size", "city", "when", "tags", "urgent", "a/b"][..]),
            (inner, any::<bool>()),
            0..4,
        );
        properties.prop_map(|properties| {
            let required: Vec<&str> =
                properties.iter().filter(|(_, (_, is_required))| *is_required).map(|(name, _)| *name).collect();
            let properties: Value = properties.into_iter().map(|(name, (schema, _))| (name, schema)).collect();
            json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false})
        })
    };
    object(
        select(leaves)
            .prop_recursive(2, 6, 3, move |inner| {
                prop_oneof![
                    inner.clone().prop_map(|items| json!({"type": "array", "items": items, "maxItems": 2})),
                    inner.clone().prop_map(|schema| json!({"anyOf": [schema, {"type": "null"}]})),
                    object(inner),
                ]
            })
            .boxed(),
    )
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn every_plan_satisfies_its_schemas_and_is_repeatable(prompt in prompts(), schemas in [schemas(), schemas()]) {
        let names = ["get_report", "send_parcel"];
        let define = |(name, schema): (&&str, &Value)| json!({"name": name, "inputSchema": schema});
        let definitions = names.iter().zip(&schemas).map(define);
        let tools = toolbox(&definitions.collect::<Vec<_>>());
        let settings = CompilerSettings { min_confidence: 0.0, min_change_confidence: 0.0 };
        let compiled = || compile(&prompt, &tools, &now(), &settings, 256).unwrap();
        let draft = compiled();
        prop_assert_eq!(&draft.nodes, &compiled().nodes);
        for node in &draft.nodes {
            // An independent validator, for which what is missing or not known yet is left out.
            let mut schema = schemas[usize::from(node.tool_name == names[1])].clone();
            let mut arguments = node.parameters.clone();
            arguments.as_object_mut().unwrap().retain(|_, value| Reference::all(value).is_empty());
            let is_excused = |name: &str| {
                let mut missing = draft.missing.iter().filter(|missing| missing.node_id == node.node_id);
                missing.any(|missing| missing.parameter == name) || node.parameters.get(name).is_some()
            };
            schema["required"].as_array_mut().unwrap().retain(|name| !is_excused(name.as_str().unwrap()));
            prop_assert!(jsonschema::is_valid(&schema, &arguments), "{}", arguments);
            for evidence in node.evidence.values() {
                let words: String = prompt.chars().take(evidence.end).skip(evidence.start).collect();
                prop_assert_eq!(&evidence.text, &words);
            }
        }
    }

    #[test]
    fn text_arguments_are_the_prompts_own_words(
        prompt in prop_oneof![prompts(), any::<String>()],
        verb in "read |search for |write ",
    ) {
        let prompt = verb + &prompt;
        for node in draft(&prompt, &built_in()).nodes {
            for text in node.parameters.as_object().unwrap().values().filter_map(Value::as_str) {
                prop_assert!(prompt.contains(text), "{}", text);
            }
        }
    }
}
