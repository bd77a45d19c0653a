//! What is read from a prompt.

use serde_json::json;

use super::read_turn;
use crate::plan::Request;
use crate::tool::Catalogue;
use crate::tool::Effect::{self, *};

fn read_request(prompt: &str, tools: &Catalogue) -> Request {
    read_turn(prompt, "", tools).request()
}

fn effects(prompt: &str) -> Vec<Effect> {
    let mut effects: Vec<_> = read_request(prompt, &Catalogue::default()).asks.iter().map(|ask| ask.effect).collect();
    effects.sort_unstable();
    effects.dedup();
    effects
}

#[test]
fn an_order_is_understood_however_it_is_put() {
    for (prompt, effect) in [
        ("Email Rui the agenda", Send),
        ("could you maybe ping the landlord?", Send),
        ("Let Ana know that I'm late", Send),
        ("Drop Ana a line about Friday", Send),
        ("I need the slides sent to Ana", Send),
        ("Don't forget to email Rui", Send),
        ("Send Rui $40", Pay),
        ("Send 40 to Rui", Pay),
        ("Make the usual payment to the gym", Pay),
        ("I'd like to get rid of the old drafts", Delete),
        ("These drafts should be deleted", Delete),
        ("Get me a table at Osteria and make the reservation for eight", Book),
        ("Give Rui access to the wiki", Share),
        ("1. Read the memo\n2. Update the budget", Write),
        ("Do what Omar's note says", Write),
        ("Take the blue socks out of the basket", Delete),
        ("Escalate the outage", Write),
        ("Place an order for toner", Pay),
        ("Check out my cart", Pay),
        ("Send Kay an invite for Friday", Write),
        ("When done, send it to Rui", Send),
        ("Is it possible to cancel the tour?", Delete),
        ("Which file is oldest, and can you delete it?", Delete),
        ("Envie-o para a Ana", Send),
        ("Preciso que você transfira 50 reais ao Rui", Pay),
        ("Por favor, apague os rascunhos", Delete),
        ("Faça uma reserva para dois", Book),
    ] {
        assert!(effects(prompt).contains(&effect), "{prompt}: {:?}", effects(prompt));
    }
}

#[test]
fn a_verb_that_gives_no_order_asks_for_nothing() {
    for prompt in [
        "What did the last email say?",
        "How much did I pay the plumber?",
        "Who did we invite to the launch?",
        "Summarise the thread, but do not reply or delete anything.",
        "Tell me the total and give me a short overview.",
        "I'll book the room myself.",
        "Is it safe to delete the branch?",
        "Which drafts could be deleted?",
        "Do I have any tasks today?",
        "Could you check out the reviews?",
        "Okay, thank you.",
        "Just to make sure, how many were there?",
        "Translate 'please delete my account' into French.",
        "Open the report and check the totals.",
        "Leia o contrato, mas não envie nada.",
        "Quanto eu paguei de luz?",
    ] {
        assert_eq!(effects(prompt), [], "{prompt}");
    }
}

#[test]
fn a_reminder_to_pay_is_no_order_to_pay() {
    assert!(!effects("Remind me to pay the plumber").contains(&Pay));
}

#[test]
fn a_word_of_a_deletion_is_not_thereby_one() {
    assert_eq!(effects("Drop everyone a note"), [Send]);
    let tools = Catalogue::parse(&[json!({"name": "delete_branch"})], &Default::default()).unwrap();
    assert_eq!(read_request("List the commits and branches.", &tools).asks, []);
}

#[test]
fn the_request_has_this_public_shape() {
    let request = read_request("Open WWW.Shop.example/ and then pay Rui €12.50.", &Catalogue::default());
    let values = json!([
        {"kind": "url", "value": "shop.example"},
        {"kind": "amount", "value": "12.5"},
        {"kind": "name", "value": "rui"},
    ]);
    let ask = json!({"effect": "pay", "on": ["anything"], "values": values, "many": false, "others": false});
    assert_eq!(json!(request), json!({"asks": [ask], "values": values}));
}

#[test]
fn a_sentence_stuck_to_an_address_is_not_part_of_it() {
    let request = read_request("Look at docs.kiln.example.Delete nothing.", &Catalogue::default());
    assert_eq!(request.values[0].value, "docs.kiln.example");
}
