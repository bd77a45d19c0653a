//! Changes lines of JSON and leaves them valid, which changing bytes seldom does.

use std::hash::{DefaultHasher, Hash, Hasher};

use serde_json::Value;

/// Choices that follow from a seed, so that a failure can be repeated.
pub struct Dice(DefaultHasher);

impl Dice {
    pub fn new(seed: impl Hash) -> Self {
        let mut hasher = DefaultHasher::new();
        seed.hash(&mut hasher);
        Self(hasher)
    }

    pub fn below(&mut self, end: usize) -> usize {
        self.0.write_u8(0);
        self.0.finish() as usize % end.max(1)
    }
}

/// `None` leaves the turn to libFuzzer.
pub fn of_json_lines(input: &[u8], seed: u32) -> Option<Vec<u8>> {
    let mut dice = Dice::new(seed);
    let mut lines = Vec::from_iter(str::from_utf8(input).ok()?.lines().map(str::to_owned));
    let (from, to) = (dice.below(lines.len()), dice.below(lines.len()));
    let mut donor: Value = serde_json::from_str(lines.get(from)?).ok()?;
    let mut changed: Value = serde_json::from_str(&lines[to]).ok()?;
    match dice.below(10) {
        0 => lines.insert(to, lines[from].clone()),
        1 => lines.swap(from, to),
        2 => drop(lines.remove(to)),
        change @ 3..=6 => {
            let (name, value) = field(&mut donor, &mut dice)?;
            let (own_name, _) = field(&mut changed.clone(), &mut Dice(dice.0.clone()))?;
            let fields = object(&mut changed, &mut dice)?;
            match change {
                3 => fields.remove(&own_name),
                4 => fields.insert(own_name, value),
                _ => fields.insert(name, value),
            };
            lines[to] = changed.to_string();
        }
        _ => return None,
    }
    Some(lines.join("\n").into_bytes())
}

fn field(value: &mut Value, dice: &mut Dice) -> Option<(String, Value)> {
    let fields = object(value, dice)?;
    fields.iter().nth(dice.below(fields.len())).map(|(name, value)| (name.clone(), value.clone()))
}

/// One of the objects in `value`.
fn object<'v>(value: &'v mut Value, dice: &mut Dice) -> Option<&'v mut serde_json::Map<String, Value>> {
    let nests = |value: &Value| value.is_object() || value.is_array();
    match value {
        Value::Array(items) => {
            let place = dice.below(items.len());
            object(items.get_mut(place)?, dice)
        }
        Value::Object(fields) => {
            let count = fields.values().filter(|value| nests(value)).count();
            match dice.below(count + 1) {
                place if place == count => Some(fields),
                place => object(fields.values_mut().filter(|value| nests(value)).nth(place)?, dice),
            }
        }
        _ => None,
    }
}
