//! Operator rules in CEL.

use serde_json::json;

use super::Guard;
use crate::decide::{Layer, Verdict};

fn rule(id: &str, when: &str, then: &str) -> String {
    format!("[[rules]]\nid = '{id}'\nwhen = '''{when}'''\nthen = '{then}'\nreason = 'Because.'\n")
}

#[test]
fn a_rule_sees_action_payload_key_and_tenant() {
    let when = r#"action == "refund" && payload.amount * 2 > 1000 && key == "bot" && tenant == "acme""#;
    let guard = Guard::new(&rule("large", when, "approval_required"));
    assert_eq!(guard.decide("refund", json!({"amount": 501})), "ask large");
    assert_eq!(guard.decide("refund", r#"{"amount": 501}"#), "ask large");
    assert_eq!(guard.decide("refund", json!({"amount": 500})), "allow");
    assert_eq!(guard.decide("greet", "hello"), "allow");
}

#[test]
fn a_rule_that_names_an_action_holds_behind_a_servers_prefix() {
    for (when, action, decision) in [
        ("action == 'refund'", "work__refund", "deny named"),
        ("action in ['greet', 'issue_refund']", "mcp__work__issueRefund", "deny named"),
        ("action in {'refund': 5} && payload.amount > {'refund': 5}[action]", "work.refund", "deny named"),
        ("action == 'refund'", "work_refund", "allow"),
        ("action == 'refund' && action != 'work__refund'", "work__refund", "allow"),
        ("action.endsWith('refund') && !action.startsWith('work')", "work__refund", "allow"),
        ("!(action in ['work__refund'])", "work__refund", "allow"),
        ("!(action in ['refund'])", "work__refund", "deny named"),
    ] {
        assert_eq!(Guard::new(&rule("named", when, "deny")).decide(action, json!({"amount": 9})), decision, "{when}");
    }
}

#[test]
fn whole_and_fractional_numbers_compare() {
    let guard = Guard::new(&rule("large", "payload.amount > 500", "deny"));
    for (amount, decision) in [(json!(500.5), "deny large"), (json!(u64::MAX), "deny large"), (json!(-7), "allow")] {
        assert_eq!(guard.decide("refund", json!({"amount": amount})), decision);
    }
}

#[test]
fn arithmetic_does_not_depend_on_how_a_number_is_written() {
    for (when, price, qty, decision) in [
        ("payload.price * payload.qty > 500", json!(9.99), json!(2), "allow"),
        ("payload.price * payload.qty > 500", json!(9.99), json!(51), "ask large"),
        ("payload.price * payload.qty > 500", json!(i64::MAX), json!(u64::MAX), "ask large"),
        ("payload.price + payload.qty - 0.5 > 500", json!(499), json!(2), "ask large"),
        ("payload.price / payload.qty > 500", json!(1001), json!(2), "ask large"),
        ("payload.price / payload.qty > 500", json!(1000.0), json!(2), "allow"),
        ("payload.price / payload.qty > 500", json!(0.0), json!(0.0), "deny large"),
        ("payload.price % payload.qty == 1", json!(7.0), json!(2), "ask large"),
        ("payload.price - payload.qty == 1", json!(i64::MAX), json!(i64::MAX - 1), "ask large"),
        ("[payload.price].map(price, price * 1.5).exists_one(due, due > 500)", json!(400), json!(1), "ask large"),
        ("payload.price + payload.qty == 'ab'", json!("a"), json!("b"), "ask large"),
        ("payload.price * payload.qty > 500", json!("9"), json!(2), "deny large"),
    ] {
        let guard = Guard::new(&rule("large", when, "approval_required"));
        assert_eq!(guard.decide("order", json!({"price": price, "qty": qty})), decision, "{when}: {price}, {qty}");
    }
}

#[test]
fn a_part_that_could_never_work_is_refused_at_start() {
    for (when, cause) in [
        ("payload.to.matches('(acme')", "not a valid regular expression"),
        ("matches(payload.to, '[a-' + ' ]')", "not a valid regular expression"),
        ("action.matches('^send_')", "a capital or a separator"),
        ("action.matches('^(refund|sendEmail)$')", "a capital or a separator"),
        ("duration(payload.wait) > duration('soon')", "duration"),
        ("payload.sum > {'pay_out': 1, 'payOut': 2}[action]", "two values for one action"),
    ] {
        let error = Guard::build(&rule("a", when, "deny"), &[]).err().unwrap().to_string();
        assert!(error.starts_with("policy.rules[0].when: ") && error.contains(cause), "{error}");
    }
}

#[test]
fn no_spelling_of_an_action_escapes_a_rule() {
    for when in [
        r#"action == "close_account""#,
        r#"action in ["CLOSE_ACCOUNT"]"#,
        r#"action.startsWith("close_")"#,
        r#"action in {"close_account": 500}"#,
        r#"{"close_account": 5, "open_account": 9}[action] < int(payload)"#,
        r#"["shut_", "close_"].exists(verb, action.startsWith(verb))"#,
        r#"action == "close_" + "account""#,
        r#"action == (tenant == "acme" ? "close_account" : "open_account")"#,
        r#"action.matches("(?i)^CLOSE_?[a-z_]+$")"#,
    ] {
        let guard = Guard::new(&rule("closing", when, "deny"));
        for spelling in ["close_account", "closeAccount", "CLOSE-ACCOUNT", "ｃｌｏｓｅ_account"] {
            assert_eq!(guard.decide(spelling, "7"), "deny closing", "{when} {spelling}");
        }
        assert_eq!(guard.decide("open_account", "7"), "allow");
    }
}

#[test]
fn a_rule_that_fails_denies_without_quoting_the_payload() {
    for (when, payload, cause) in [
        ("payload.amount > 500", json!({"sum": "tulip"}), "no field `amount`"),
        ("payload.amount > 500", json!({"amount": "tulip"}), "not of the type"),
        ("payload[payload.pick] == 1", json!({"pick": "tulip"}), "is missing"),
        ("payload.amount", json!({"amount": "tulip"}), "neither true nor false"),
    ] {
        let verdict = Guard::new(&rule("large", when, "approval_required")).judge("refund", payload);
        let Verdict::Deny(reason) = verdict else { panic!("{when}: {verdict:?}") };
        assert_eq!((reason.layer, &*reason.rule), (Layer::Operator, "large"));
        assert!(reason.text.contains(cause) && !reason.text.contains("tulip"), "{}", reason.text);
    }
}

#[test]
fn a_deny_beats_a_question_and_a_question_beats_the_list() {
    let guard = Guard::new(&(rule("always", "true", "approval_required") + &rule("live", "payload == 'live'", "deny")));
    assert_eq!(guard.decide("DEPLOY", "live"), "deny live");
    assert_eq!(guard.decide("DEPLOY", "preview"), "ask always");
    assert_eq!(guard.decide("SHELL_EXEC", "live"), "deny shell_command");
}

#[test]
fn only_loops_that_reread_the_payload_limit_its_size() {
    let many = json!({"ids": (0..10_000).collect::<Vec<_>>()});
    let linear = Guard::new(&rule("negative", "payload.ids.exists(id, id < 0)", "approval_required"));
    assert_eq!(linear.decide("tag", many.clone()), "allow");
    let quadratic = Guard::new(&rule("mirror", "payload.ids.exists(id, -1 - id in payload.ids)", "approval_required"));
    assert_eq!(quadratic.decide("tag", json!({"ids": [1, -2]})), "ask mirror");
    assert_eq!(quadratic.decide("tag", many), "deny mirror");
}

#[test]
fn a_broken_rule_is_refused_at_start() {
    for (settings, message) in [
        (rule("a", "payload.amount >", "deny"), "policy.rules[0].when: "),
        (rule("a", "role == 'x'", "deny"), "policy.rules[0].when: unknown variable `role`"),
        (rule("a", "payload.all(x, true) && x", "deny"), "policy.rules[0].when: unknown variable `x`"),
        (rule("a", "key.beginsWith('x')", "deny"), "policy.rules[0].when: unknown function `beginsWith`"),
        (rule("a", "true", "deny").repeat(2), "policy.rules[1].id: `a`"),
        (rule("harm", "true", "deny"), "policy.rules[0].id: `harm`"),
    ] {
        let error = Guard::build(&settings, &[]).err().unwrap().to_string();
        assert!(error.starts_with(message), "{error}");
    }
}

#[test]
fn types_and_standard_functions_are_known_at_start() {
    let when =
        "type(payload) == map && has(payload.to) && size(payload.to) > 0 && !payload.to.matches('@acme[.]example$')";
    let guard = Guard::new(&rule("outside", when, "deny"));
    assert_eq!(guard.decide("invite", json!({"to": "ana@b.example"})), "deny outside");
    assert_eq!(guard.decide("invite", json!({"to": "ana@acme.example"})), "allow");
    assert_eq!(guard.decide("invite", "ana"), "allow");
}
