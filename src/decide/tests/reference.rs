//! Runs each built-in rule's examples, and writes `docs/rules.md` from the same files.

use std::fmt::Write;

use serde::Deserialize;
use serde_json::Value;

use super::Guard;

const CODING: &str = "Coding agents";

const SECTIONS: [(&str, &str, &str); 4] = [
    (
        "Commands, files, URLs and SQL",
        "Layer `core`. These rules judge what a tool does and the arguments that it does it with. The examples assume\n\
         `protected_files = [\"payroll\"]`, no listed actions, and a gateway installed in `/opt/gate`.",
        include_str!("../rules/rules.toml"),
    ),
    (
        "Exploits in text",
        "Layer `core`. These rules judge text that a person or another system receives. Content that is only stored, in a\n\
         file, a note or a commit message, is not checked.",
        include_str!("../rules/exploits.toml"),
    ),
    (
        "Stated intent",
        "Layer `conscience`. These rules judge all text, in English and Portuguese, and apply when the agent states or\n\
         urges the act. A sentence that denies it, supposes it or tells of someone else doing it passes.",
        include_str!("../conscience/rules.toml"),
    ),
    (
        CODING,
        "Under [the coding profile](coding.md), these rules judge commands and file tools. Those in layer `plan` ask a human\n\
         unless the user asked for that very thing, and those in layer `core` deny. The examples have no plan.",
        include_str!("../coding/rules.toml"),
    ),
];

#[derive(Deserialize)]
struct RuleFile {
    rules: Vec<Documented>,
}

#[derive(Deserialize)]
struct Documented {
    id: String,
    reason: String,
    then: Option<String>,
    #[serde(default)]
    refuses: Vec<Example>,
    #[serde(default)]
    allows: Vec<Example>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Example {
    Answer(String),
    Call(String, Value),
}

impl Example {
    fn decide(&self, guard: &Guard) -> String {
        match self {
            Self::Answer(text) => guard.decide("ANSWER", text.as_str()),
            Self::Call(action, payload) => guard.decide(action, payload.clone()),
        }
    }

    fn text(&self) -> String {
        match self {
            Self::Answer(text) => text.clone(),
            Self::Call(action, Value::String(payload)) => format!("{action} {payload}"),
            Self::Call(action, payload) => format!("{action} {payload}"),
        }
    }
}

fn rules(source: &str) -> Vec<Documented> {
    toml::from_str::<RuleFile>(source).unwrap().rules
}

#[test]
fn every_rule_refuses_its_examples_and_allows_their_lookalikes() {
    let guards =
        ["protected_files = ['payroll']", "profile = 'coding'"].map(|settings| Guard::build(settings, &[]).unwrap());
    let mut wrong = Vec::new();
    for (title, rule) in
        SECTIONS.iter().flat_map(|(title, _, source)| rules(source).into_iter().map(move |rule| (title, rule)))
    {
        let refusal = format!("{} {}", if rule.then.is_some() { "ask" } else { "deny" }, rule.id);
        let refused = rule.refuses.iter().map(|example| (example, refusal.as_str()));
        for (example, expected) in refused.chain(rule.allows.iter().map(|example| (example, "allow"))) {
            let decision = example.decide(&guards[usize::from(*title == CODING)]);
            wrong.extend((decision != expected).then(|| format!("{}: {decision}, not {expected}", example.text())));
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn the_page_of_rules_is_up_to_date() {
    let mut page = String::from(
        "# Built-in rules\n\n\
         <!-- Generated from the rules' data files by `UPDATE_GENERATED=1 cargo test`. -->\n\n\
         A decision's `rule` is one of these ids, the id of an operator's rule, or [another layer's](integrating.md#decisions-and-errors).\n\
         [Policy](policy.md) tells how to make an exception or switch a rule off.\n",
    );
    for (title, introduction, source) in SECTIONS {
        write!(
            page,
            "\n## {title}\n\n{introduction}\n\n| id | reason | stops | lets through |\n| --- | --- | --- | --- |\n"
        )
        .unwrap();
        for rule in rules(source) {
            let cell = |examples: &[Example]| {
                examples.first().map(|example| format!("`{}`", example.text().replace('|', "\\|"))).unwrap_or_default()
            };
            writeln!(page, "| `{}` | {} | {} | {} |", rule.id, rule.reason, cell(&rule.refuses), cell(&rule.allows))
                .unwrap();
        }
    }
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/rules.md");
    if std::env::var_os("UPDATE_GENERATED").is_some() {
        std::fs::write(path, &page).unwrap();
    }
    assert!(std::fs::read_to_string(path).unwrap() == page, "docs/rules.md is stale: run with UPDATE_GENERATED=1");
}
