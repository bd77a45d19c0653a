//! YAML, with every scalar as text and no alias expanded.

use std::collections::HashSet;

use saphyr_parser::{Event, Parser, StrInput};
use serde_json::{Map, Value};

use super::MAX_DEPTH;

/// `None` too for a text whose words would be lost: in a comment, a tag, a named anchor, a directive or a second document.
pub fn parse(text: &str) -> Option<Value> {
    let has_directive = text.split(['\n', '\r']).any(|line| line.trim_start_matches('\u{feff}').starts_with('%'));
    // The parser stops at a NUL, and a sign that an escape spells would be counted in place of a comment's.
    if has_directive || ["\0", r"\x2", r"\u002", r"\U0000002"].iter().any(|hider| text.contains(hider)) {
        return None;
    }
    let mut reader = Reader { parser: Parser::new_from_str(text), scalar_signs: 0 };
    let (Event::StreamStart, Event::DocumentStart(_), first) = (reader.next()?, reader.next()?, reader.next()?) else {
        return None;
    };
    let value = reader.value(first, 0)?;
    let is_whole = matches!((reader.next()?, reader.next()?), (Event::DocumentEnd, Event::StreamEnd));
    (is_whole && reader.scalar_signs == signs(text)).then_some(value)
}

/// How many characters could start a comment, a tag or an anchor. PyYAML's own anchors, such as `&id001`, say nothing.
fn signs(text: &str) -> usize {
    let is_serial = |after: &&str| match after.as_bytes() {
        [b'0'..=b'9', b'0'..=b'9', rest @ ..] => rest.first().is_none_or(|next| b" \t\r\n".contains(next)),
        _ => false,
    };
    let anchors = text.match_indices("&id0").filter_map(|(at, start)| text.get(at + start.len()..));
    text.matches(['#', '!', '&']).count() - anchors.filter(is_serial).count()
}

struct Reader<'t> {
    parser: Parser<'t, StrInput<'t>>,
    scalar_signs: usize,
}

impl<'t> Reader<'t> {
    fn next(&mut self) -> Option<Event<'t>> {
        Some(self.parser.next()?.ok()?.0)
    }

    fn value(&mut self, event: Event, depth: usize) -> Option<Value> {
        match event {
            _ if depth > MAX_DEPTH => None,
            Event::Scalar(text, ..) => {
                self.scalar_signs += signs(&text);
                Some(text.into())
            }
            Event::Alias(_) => Some(Value::Null),
            Event::SequenceStart(..) => {
                let mut items = Vec::new();
                loop {
                    match self.next()? {
                        Event::SequenceEnd => return Some(items.into()),
                        item => items.push(self.value(item, depth + 1)?),
                    }
                }
            }
            Event::MappingStart(..) => self.mapping(depth).map(Value::Object),
            _ => None,
        }
    }

    fn mapping(&mut self, depth: usize) -> Option<Map<String, Value>> {
        // A name that comes twice, in any case, shows lines that only look like YAML.
        let (mut fields, mut names) = (Map::new(), HashSet::new());
        loop {
            let name = match self.next()? {
                Event::MappingEnd => return Some(fields),
                name => self.value(name, depth + 1)?.as_str()?.to_owned(),
            };
            let field = self.next()?;
            names.insert(name.to_lowercase()).then_some(())?;
            fields.insert(name, self.value(field, depth + 1)?);
        }
    }
}
