//! YAML, with every scalar as text and no alias expanded.

use std::collections::HashSet;

use saphyr_parser::{Event, Parser, StrInput};
use serde_json::{Map, Value};

use super::MAX_DEPTH;

/// `None` too for a text that has a comment, a tag, a named anchor or a second document, whose words would be lost.
pub fn parse(text: &str) -> Option<Value> {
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
    text.matches(['#', '!', '&']).count() - text.matches("&id0").count()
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
