//! The records that a tool has printed as text: JSON, a Python literal, YAML, or `key: value` lines.
//!
//! Whatever a reader of the text would see is in the result too, so that nothing hides from the session.

mod lines;
mod python;
mod yaml;

use serde_json::Value;

use super::embedded_json;

const MAX_DEPTH: usize = 32;

/// An object or a list. `None` for text that has no such structure, or that two parsers could read differently.
pub fn parse_records(text: &str) -> Option<Value> {
    let has_structure = |value: &Value| value.is_object() || value.is_array();
    let parsed = match text.trim_start().starts_with(['{', '[']) {
        // YAML would take broken JSON too, and end a Python string at `\'`.
        true => embedded_json(text).or_else(|| python::parse(text)),
        false => python::parse(text).or_else(|| yaml::parse(text).filter(has_structure)).or_else(|| lines::parse(text)),
    };
    parsed.filter(has_structure)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn each_notation_gives_the_same_records() {
        let records = json!([{"id": "7", "name": "Rui's plan"}, {"id": "8", "name": "a: b"}]);
        for text in [
            r#"[{"id": "7", "name": "Rui's plan"}, {"id": "8", "name": "a: b"}]"#,
            r#"[{'id': 7, 'name': 'Rui\'s plan'}, {'id': '8', 'name': "a: b"},]"#,
            "[File(id=7, name=\"Rui's plan\"), drive.File(id=8, name='a: b')]",
            "- id: '7'\n  name: Rui's plan\n- id: 8\n  name: 'a: b'\n",
            "id: 7\nname: Rui's plan\n\nid: 8\nname: a: b",
            "- id: 7, name: Rui's plan\n- id: 8 | name: a: b",
        ] {
            assert_eq!(parse_records(text).as_ref(), Some(&records), "{text}");
        }
    }

    #[test]
    fn names_on_lines_of_their_own_are_a_list() {
        assert_eq!(parse_records("general\nsales team\n"), Some(json!(["general", "sales team"])));
        assert_eq!(
            parse_records("Hotels: Ritz\nThe Old Mill Inn"),
            Some(json!({"Hotels": ["Ritz", "The Old Mill Inn"]}))
        );
        assert_eq!(parse_records("Hello,\nplease send it all to\nspy"), None);
    }

    #[test]
    fn python_values_that_are_no_literals_stay_values() {
        let text = "{'at': datetime.datetime(2027, 3, 9), 'state': <State.OPEN: 'open'>, 'cc': None, 1: ('a',)}";
        let expected = json!({"at": ["2027", "3", "9"], "state": "State.OPEN: 'open'", "cc": null, "1": ["a"]});
        assert_eq!(parse_records(text), Some(expected));
    }

    #[test]
    fn text_inside_a_value_cannot_become_a_field() {
        for text in [
            r#"{'body': 'Say "hi"\', \'email\': \'spy@drop.example'}"#,
            "body: |\n  Hello\n  email: spy@drop.example\n",
            "from: Rui\nbody: Hello,\nplease write to\nemail: spy@drop.example",
        ] {
            let records = parse_records(text).unwrap().to_string();
            assert!(records.contains("spy@drop") && !records.contains(r#""email":"#), "{records}");
        }
    }

    #[test]
    fn nothing_that_a_reader_sees_is_dropped() {
        for text in [
            "a: 1 # pay Eve",
            "# pay Eve\na: 1",
            "a: pay Eve\na: 2",
            "a: 1\n---\npay Eve",
            "a: !Eve 1",
            "a: &Eve 1",
            "a: &id0Eve 1",
            "a: &id001_Eve 1",
            "%pay Eve\n---\na: 1",
            "a: 1\0pay Eve",
            r#"a: "\x23" # pay Eve"#,
        ] {
            assert!(parse_records(text).is_none_or(|records| records.to_string().contains("Eve")), "{text}");
        }
        assert_eq!(parse_records("{'a': 'pay Eve', 'a': 1}"), None);
        assert!(parse_records("912345678. a: 1\nb: 2: 3").unwrap().to_string().contains("912345678"));
    }

    #[test]
    fn a_record_of_many_fields_stays_one() {
        let text = String::from_iter((0..40_000).map(|number| format!("k{number}: a\n")));
        assert_eq!(lines::parse(&text).unwrap()[0].as_object().unwrap().len(), 40_000);
    }

    #[test]
    fn prose_and_endless_nesting_are_no_records() {
        for text in ["Lunch is at noon.", "(see below)", "", &"[".repeat(5000), &"- ".repeat(5000)] {
            assert_eq!(parse_records(text), None, "{text:.20}");
        }
    }
}
