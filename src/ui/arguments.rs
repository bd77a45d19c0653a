//! A call's arguments, laid out to be read. Nothing is left out.

use std::fmt::Write;

use maud::{Markup, html};
use serde_json::Value;
use serde_json::value::RawValue;

use super::forms::{Form, Forms};
use super::labels::{Label, Tone};
use super::text::{counted, look_alike, visible};
use crate::decide::mask;
use crate::plan::ArgumentOrigin;

/// What is nested deeper is shown as JSON, since each level takes width from a phone.
const MAX_DEPTH: usize = 4;

/// What does not fit in this many rows is shown as JSON, since a browser stalls on far more.
const MAX_ROWS: usize = 500;

/// A text past either figure is headed by its size, so that nobody takes its start for all of it.
const LONG_TEXT_CHARS: usize = 500;
const LONG_TEXT_LINES: usize = 8;

/// A list does not parse a larger payload just to show its start.
const MAX_SUMMARISED_BYTES: usize = 16 << 10;
const MAX_BRIEF_CHARS: usize = 200;

/// A longer diff is not coloured, since each line is an element.
const MAX_DIFF_LINES: usize = 5000;

pub fn laid_out(value: &Value) -> Markup {
    of_call(value, &[], Forms::default())
}

/// The whole payload, with the values that `evidence` distrusts marked.
pub fn of_call(payload: &Value, evidence: &[ArgumentOrigin], forms: Forms) -> Markup {
    let mut layout = Layout { evidence, forms, path: String::new(), rows_left: MAX_ROWS };
    html! { div.arguments { (layout.value(payload, 0)) } }
}

/// One line for a list, with recognised secrets masked.
pub fn summary(payload: &RawValue) -> Markup {
    let text = payload.get();
    match (text.len() <= MAX_SUMMARISED_BYTES).then(|| serde_json::from_str(text)) {
        Some(Ok(payload)) => brief(&payload),
        _ => html! { (text.len() / 1000) " kB of arguments" },
    }
}

/// The start of a payload, without the braces around it. Masked before it is cut, since half a secret is not recognised.
pub fn brief(payload: &Value) -> Markup {
    let line = one_line(payload);
    let inside = line.strip_prefix('{').and_then(|rest| rest.strip_suffix('}')).filter(|_| payload.is_object());
    let masked = mask(inside.unwrap_or(&line));
    let ellipsis = if masked.chars().nth(MAX_BRIEF_CHARS).is_some() { "…" } else { "" };
    visible(&format!("{masked:.MAX_BRIEF_CHARS$}{ellipsis}"))
}

fn one_line(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(items) => {
            format!("[{}]", items.iter().take(MAX_BRIEF_CHARS).map(one_line).collect::<Vec<_>>().join(", "))
        }
        Value::Object(fields) => {
            let fields =
                fields.iter().take(MAX_BRIEF_CHARS).map(|(name, value)| format!("{name}: {}", one_line(value)));
            format!("{{{}}}", fields.collect::<Vec<_>>().join(", "))
        }
        scalar => scalar.to_string(),
    }
}

struct Layout<'a> {
    evidence: &'a [ArgumentOrigin],
    forms: Forms,
    /// Of the value at hand, spelled as in the evidence.
    path: String,
    rows_left: usize,
}

enum Member<'a> {
    Field(&'a str),
    Item(usize),
}

impl Layout<'_> {
    fn value(&mut self, value: &Value, depth: usize) -> Markup {
        let fits = |members: usize| depth < MAX_DEPTH && (1..=self.rows_left).contains(&members);
        match value {
            Value::Object(fields) if fits(fields.len()) => {
                self.forms.note_edits(fields);
                self.members(fields.iter().map(|(name, value)| (Member::Field(name), value)), depth)
            }
            Value::Array(items) if fits(items.len()) => {
                self.members(items.iter().enumerate().map(|(index, value)| (Member::Item(index), value)), depth)
            }
            Value::Object(fields) if fields.is_empty() && depth == 0 => html! { p.muted { "No arguments." } },
            Value::String(text) if !text.trim().is_empty() => self.leaf(text, false),
            // Also a blank text, which needs its quotes to be seen.
            other => self.leaf(&other.to_string(), true),
        }
    }

    fn members<'v>(&mut self, members: impl ExactSizeIterator<Item = (Member<'v>, &'v Value)>, depth: usize) -> Markup {
        self.rows_left -= members.len();
        html! { dl { @for (member, value) in members { (self.member(&member, value, depth)) } } }
    }

    fn member(&mut self, member: &Member, value: &Value, depth: usize) -> Markup {
        let parent_length = self.path.len();
        // Writing to a string cannot fail.
        let _ = match member {
            Member::Field(name) => write!(self.path, "{}{name}", if depth == 0 { "" } else { "." }),
            Member::Item(index) => write!(self.path, "[{index}]"),
        };
        let shown = self.value(value, depth + 1);
        self.path.truncate(parent_length);
        match member {
            Member::Field(name) => html! { div.field { dt { (field_name(name)) } dd { (shown) } } },
            Member::Item(index) => html! { div.item { dt { (index + 1) } dd { (shown) } } },
        }
    }

    /// `is_json` sets the number 5 apart from the text "5".
    fn leaf(&self, text: &str, is_json: bool) -> Markup {
        let doubted = self.evidence.iter().filter(|origin| !origin.trusted && origin.argument == self.path);
        let doubted: Vec<&str> = doubted.map(|origin| origin.value.as_str()).collect();
        let (chars, lines) = (text.chars().count(), text.lines().count());
        let form = self.forms.get(text).filter(|_| !is_json);
        // The words of a command that comes as a list need no caption each.
        let caption = form.and_then(Form::caption).filter(|_| !self.path.ends_with(']'));
        let size = (chars > LONG_TEXT_CHARS || lines > LONG_TEXT_LINES)
            .then(|| format!("{} in {}, all shown", counted(chars, "character"), counted(lines, "line")));
        let heading = Vec::from_iter(caption.into_iter().chain(size.as_deref())).join(" · ");
        html! {
            @if !heading.is_empty() { p.hint { (heading) } }
            @match form {
                Some(Form::Diff) if lines <= MAX_DIFF_LINES => div.value.block.diff { (diff(text, &doubted)) },
                Some(form) => div.value.block.(form) { (marked(text, &doubted)) },
                None => span.value.json[is_json] { (marked(text, &doubted)) },
            }
            @if !doubted.is_empty() { " " (Label::new(Tone::Danger, "Untrusted").pill()) }
            @if let Some(letter) = look_alike(text) {
                p.notice.warning {
                    "A word mixes alphabets: " (letter) (format!(" (U+{:04X})", u32::from(letter))) " only looks Latin."
                }
            }
        }
    }
}

/// Marks matter more than colours, so a diff with a part that no one line holds has only marks.
fn diff(text: &str, parts: &[&str]) -> Markup {
    if parts.iter().any(|part| part.contains('\n') || !text.contains(part)) {
        return marked(text, parts);
    }
    html! {
        @for line in text.split_inclusive('\n') {
            @let here = Vec::from_iter(parts.iter().copied().filter(|part| line.contains(part)));
            div class=[Form::of_diff_line(line)] { (marked(line, &here)) }
        }
    }
}

/// In quotes if its ends would not show.
fn field_name(name: &str) -> Markup {
    html! { @if name.is_empty() || name.trim() != name { "\"" (visible(name)) "\"" } @else { (visible(name)) } }
}

/// Marks where each part first stands in the text. Evidence may respell or shorten a value; then all of it is marked.
fn marked(text: &str, parts: &[&str]) -> Markup {
    let spans: Option<Vec<_>> = parts.iter().map(|part| text.find(part).map(|at| at..at + part.len())).collect();
    let Some(mut spans) = spans else { return html! { mark { (visible(text)) } } };
    spans.sort_by_key(|span| span.start);
    let piece = |from: usize, to: usize| html! { @if from < to { (visible(text.get(from..to).unwrap_or_default())) } };
    let mut done = 0;
    html! {
        @for span in spans {
            @if span.end > done {
                @let from = std::mem::replace(&mut done, span.end);
                (piece(from, span.start))
                mark { (piece(span.start.max(from), span.end)) }
            }
        }
        (piece(done, text.len()))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn untrusted(argument: &str, value: &str) -> ArgumentOrigin {
        serde_json::from_value(json!({"argument": argument, "value": value, "origin": "text", "trusted": false}))
            .unwrap()
    }

    fn plain(markup: Markup) -> String {
        markup.into_string().replace("<bdi>", "").replace("</bdi>", "")
    }

    #[test]
    fn marking_keeps_every_character_once() {
        for (parts, expected) in [
            (vec![], "pay é now"),
            (vec!["now", "pay"], "<mark>pay</mark> é <mark>now</mark>"),
            (vec!["pay é", "é n", "ay"], "<mark>pay é</mark><mark> n</mark>ow"),
            (vec!["PAY…"], "<mark>pay é now</mark>"),
        ] {
            assert_eq!(plain(marked("pay é now", &parts)), expected);
        }
    }

    #[test]
    fn only_the_argument_that_the_evidence_names_is_marked() {
        let payload = json!({"mail": {"to": ["ana", "eve"]}, "note": "eve"});
        let page = plain(of_call(&payload, &[untrusted("mail.to[1]", "eve")], Forms::default()));
        assert_eq!((page.matches("<mark>eve</mark>").count(), page.matches("eve").count()), (1, 2));
    }

    #[test]
    fn a_command_a_diff_an_edit_and_a_mail_are_shown_as_what_they_are() {
        let patch = "--- a/x.md\n+++ b/x.md\n@@ -1 +1 @@\n-one\n+<two>\n same";
        for (action, payload, expected) in [
            (
                "bash",
                json!({"command": "ls -l", "description": "ls -l"}),
                &["Shell command", r#"command">ls -l<"#, r#"<span class="value">ls -l<"#][..],
            ),
            ("run_sql", json!({"sql": "GRANT ALL TO x"}), &[r#"sql">GRANT"#]),
            ("apply_patch", json!({"patch": patch}), &["removed\">-one\n<", "added\">+&lt;two&gt;\n<", "<div> same<"]),
            ("edit_file", json!({"edits": [{"oldText": "a", "newText": "b"}]}), &[r#"removed">a<"#, r#"added">b<"#]),
            ("send_email", json!({"to": "a@b.example", "body": "Dear Ana,\nHello"}), &[r#"letter">Dear Ana,"#]),
        ] {
            let page = plain(of_call(&payload, &[], Forms::of(action, &payload, &Default::default())));
            expected.iter().for_each(|part| assert!(page.contains(part), "{part} in {page}"));
        }
        assert!(plain(diff(patch, &["two"])).contains("added\">+&lt;<mark>two</mark>"));
    }

    #[test]
    fn blank_names_and_values_are_quoted() {
        let page = plain(laid_out(&json!({"": " ", "to ": ""}))).replace("&quot;", "'");
        for expected in ["<dt>''<", ">' '<", "<dt>'to '<", "json\">''<"] {
            assert!(page.contains(expected), "{expected} in {page}");
        }
    }

    #[test]
    fn what_is_too_deep_or_too_wide_for_rows_is_still_all_there() {
        let deep = (0..60).fold(json!("innermost"), |inner, _| json!([inner]));
        let payload = json!({"deep": deep, "wide": Vec::from_iter(0..5000), "id": u64::MAX});
        let page = plain(laid_out(&payload));
        for expected in ["innermost", &payload["wide"].to_string(), "18446744073709551615"] {
            assert!(page.contains(expected), "{expected:.40}");
        }
        assert!(page.matches("<dt>").count() < 10);
    }
}
