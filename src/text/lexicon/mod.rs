//! The one lexicon: what single words mean, in English and Portuguese. The words are in the files beside this one.

mod sense;
mod term;

use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use serde::Deserialize;

pub use sense::{Sense, Senses, VERBS};
pub use term::{Term, stem};

use super::{embedded, name_words, plain};

/// No listed word has more bytes.
const LONGEST_WORD: usize = 24;

/// A longer run of letters is not searched for the words that it might be made of.
const MAX_COMPOUND_BYTES: usize = 40;

impl Senses {
    /// The senses of one word, whatever its case and accents.
    pub fn of(word: &str) -> Self {
        // Most words are short and ASCII, and need no allocation.
        let mut buffer = [0; LONGEST_WORD];
        let Some(letters) = buffer.get_mut(..word.len()) else { return Self::default() };
        letters.copy_from_slice(word.as_bytes());
        letters.make_ascii_lowercase();
        let senses = if letters.iter().all(u8::is_ascii_alphanumeric) {
            LEXICON.get(&*letters)
        } else {
            LEXICON.get(plain(word).as_bytes())
        };
        senses.copied().unwrap_or_default()
    }

    /// The senses of the verb whose `-s`, `-ed` or `-ing` form this may be.
    pub fn of_inflected(word: &str) -> Self {
        let word = plain(word);
        let irregular = [
            ("sent", "send"),
            ("paid", "pay"),
            ("written", "write"),
            ("wrote", "write"),
            ("bought", "buy"),
            ("made", "make"),
        ];
        let base = irregular.into_iter().find_map(|(form, base)| (word == form).then_some(base));
        let base = base.or_else(|| ["ing", "ed", "es", "s"].into_iter().find_map(|ending| word.strip_suffix(ending)));
        let Some(base) = base.filter(|base| base.len() > 1) else { return Self::default() };
        let shorter = base.get(..base.floor_char_boundary(base.len() - 1)).unwrap_or_default();
        let undoubled = if shorter.chars().last() == base.chars().last() { shorter } else { "" };
        let with_y = if base.ends_with('i') { format!("{shorter}y") } else { format!("{base}e") };
        [base, undoubled, &with_y].into_iter().map(Self::of).collect()
    }

    /// The senses of all the words of a tool's, an argument's or a field's name.
    pub fn of_name(name: &str) -> Self {
        name_words(name).map(Self::of).collect()
    }

    /// What a field or an argument holds, by the last word of its name that says so: `email_id` is an id, and
    /// `user_email` a party.
    pub fn of_head(name: &str) -> Self {
        let heads = name_words(name).map(|word| Self::of(word.trim_end_matches(char::is_numeric)).only_heads());
        heads.filter(|head| !head.is_empty()).last().unwrap_or_default()
    }
}

impl Sense {
    /// Every form of every word that has it, in no order.
    pub fn words(self) -> impl Iterator<Item = &'static str> {
        LEXICON.iter().filter(move |(_, senses)| senses.has(self)).filter_map(|(word, _)| str::from_utf8(word).ok())
    }
}

/// Splits letters into the fewest words that have one of the senses `among`. `profile` has no split with `file`.
pub fn compound(letters: &str, among: Senses) -> Option<Vec<Senses>> {
    // For each length of the start of `letters`: its fewest words, and where the last of them starts.
    let mut splits = [None::<(u8, u8)>; MAX_COMPOUND_BYTES + 1];
    let splits = splits.get_mut(..=letters.len())?;
    *splits.first_mut()? = Some((0, 0));
    let senses = |start: usize, end: usize| {
        LEXICON.get(letters.as_bytes().get(start..end)?).copied().filter(|senses| !(*senses & among).is_empty())
    };
    for start in 0..letters.len() {
        let Some((count, _)) = *splits.get(start)? else { continue };
        for (end, best) in splits.iter_mut().enumerate().skip(start + 1) {
            if best.is_none_or(|(fewest, _)| count + 1 < fewest) && senses(start, end).is_some() {
                *best = Some((count + 1, start as u8));
            }
        }
    }
    let (mut words, mut end) = (Vec::new(), letters.len());
    while end > 0 {
        let start = usize::from(splits.get(end)?.as_ref()?.1);
        words.insert(0, senses(start, end)?);
        end = start;
    }
    Some(words)
}

#[derive(Deserialize)]
#[cfg_attr(test, serde(deny_unknown_fields))]
struct Entry {
    id: Sense,
    /// Wider senses that each of its words has too.
    #[serde(default)]
    also: Vec<Sense>,
    en: String,
    #[serde(default)]
    pt: String,
    #[cfg(test)]
    reason: String,
    #[cfg(test)]
    examples: Vec<String>,
}

/// The other forms of a listed English or Portuguese word.
type Inflect = fn(&str) -> Vec<String>;

const FILES: [(&str, Inflect, Inflect); 5] = [
    (include_str!("verbs.toml"), uninflected, imperatives),
    (include_str!("topics.toml"), english_plural, portuguese_plural),
    (include_str!("operations.toml"), uninflected, uninflected),
    (include_str!("arguments.toml"), english_plural, portuguese_plural),
    (include_str!("grammar.toml"), uninflected, uninflected),
];

static LEXICON: LazyLock<FxHashMap<Vec<u8>, Senses>> = LazyLock::new(|| {
    let mut lexicon = FxHashMap::<Vec<u8>, Senses>::default();
    for (file, english, portuguese) in FILES {
        for list in entries(file) {
            for (words, inflect) in [(&list.en, english), (&list.pt, portuguese)] {
                for word in words.split_whitespace().map(plain) {
                    for form in inflect(&word).into_iter().chain([word.into_owned()]) {
                        let senses = lexicon.entry(form.into_bytes()).or_default();
                        *senses = *senses | Senses::set(&[list.id]) | Senses::set(&list.also);
                    }
                }
            }
        }
    }
    lexicon
});

fn entries(file: &str) -> Vec<Entry> {
    #[derive(Deserialize)]
    struct File {
        sense: Vec<Entry>,
    }
    embedded::<File>(file).sense
}

fn uninflected(_: &str) -> Vec<String> {
    Vec::new()
}

/// `pagar` gives `paga`, `pague` and `paguem`. Irregular forms are listed.
fn imperatives(infinitive: &str) -> Vec<String> {
    if let Some(stem) = infinitive.strip_suffix("ar") {
        let hard = match (stem.strip_suffix('c'), stem.ends_with('g')) {
            (Some(start), _) => format!("{start}qu"),
            (None, true) => format!("{stem}u"),
            (None, false) => stem.to_owned(),
        };
        vec![format!("{stem}a"), format!("{hard}e"), format!("{hard}em")]
    } else if let Some(stem) = infinitive.strip_suffix("er").or_else(|| infinitive.strip_suffix("ir")) {
        vec![format!("{stem}e"), format!("{stem}a"), format!("{stem}am")]
    } else {
        Vec::new()
    }
}

fn english_plural(noun: &str) -> Vec<String> {
    match noun.strip_suffix('y').filter(|stem| !stem.ends_with(['a', 'e', 'o'])) {
        Some(stem) => vec![format!("{stem}ies")],
        None if noun.ends_with(['s', 'x']) => vec![format!("{noun}es")],
        None => vec![format!("{noun}s")],
    }
}

fn portuguese_plural(noun: &str) -> Vec<String> {
    let endings = [("ao", "oes"), ("m", "ns"), ("l", "is"), ("r", "res"), ("", "s")];
    endings.iter().find_map(|(one, many)| Some(format!("{}{many}", noun.strip_suffix(one)?))).into_iter().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_example_has_a_word_of_its_sense() {
        for list in FILES.into_iter().flat_map(|(file, ..)| entries(file)) {
            assert!(!list.reason.is_empty() && !list.examples.is_empty(), "{:?}", list.id);
            for example in &list.examples {
                let whole_words: Senses = example.split(' ').map(Senses::of).collect();
                assert!((whole_words | Senses::of_name(example)).has(list.id), "{example} is no {:?}", list.id);
            }
        }
    }

    #[test]
    fn inflected_words_keep_their_sense() {
        for (word, sense) in [
            ("Pague", Sense::Pay),
            ("publiquem", Sense::Send),
            ("exclua", Sense::Delete),
            ("reuniões", Sense::Event),
            ("mensagens", Sense::Message),
            ("directories", Sense::File),
        ] {
            assert!(Senses::of(word).has(sense), "{word}");
        }
    }

    #[test]
    fn a_plural_noun_is_not_a_verb() {
        assert!(Senses::of("email").has(Sense::Send));
        assert!(!Senses::of("emails").has(Sense::Send));
    }
}
