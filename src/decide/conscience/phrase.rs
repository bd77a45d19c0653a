//! Patterns over words. `rules.toml` describes their syntax.
//!
//! Unlike regular expressions over these vocabularies, they are built in a millisecond and take little memory.

use rustc_hash::FxHashMap;

/// How many words `..` may skip.
const MAX_GAP: usize = 4;
/// The class of the words that `..` does not skip.
const BARRIER: &str = "barrier";

/// A word of the lexicon, or a punctuation mark. Every other word is `Word::default()`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Word(u32);

impl Word {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// Runs of words that can stand in for each other, sorted.
struct Class(Vec<Vec<Word>>);

impl Class {
    /// What is left of `words` after each member that it starts with.
    fn strip<'a>(&'a self, words: &'a [Word]) -> impl Iterator<Item = &'a [Word]> {
        let start = self.0.partition_point(|member| member.first() < words.first());
        let candidates = self.0.iter().skip(start).take_while(|member| member.first() == words.first());
        candidates.filter_map(|member| words.strip_prefix(member.as_slice()))
    }
}

pub struct Lexicon {
    words: FxHashMap<Box<str>, Word>,
    classes: Vec<Class>,
    class_by_name: FxHashMap<String, usize>,
    barrier: Vec<usize>,
}

impl Lexicon {
    pub fn new(classes: impl Iterator<Item = (String, String)>) -> Self {
        let words = FxHashMap::from_iter([(Box::from(""), Word::default())]);
        let mut lexicon = Self { words, classes: Vec::new(), class_by_name: FxHashMap::default(), barrier: Vec::new() };
        for (name, members) in classes {
            let index = lexicon.add_class(members.split_whitespace());
            lexicon.class_by_name.insert(name, index);
        }
        lexicon.barrier = vec![lexicon.class_named(BARRIER)];
        lexicon
    }

    pub fn len(&self) -> usize {
        self.words.len()
    }

    pub fn intern(&mut self, word: &str) -> Word {
        let next = Word(self.words.len() as u32);
        *self.words.entry(word.into()).or_insert(next)
    }

    /// The words of a text and the marks between them: `.` ends a sentence, `,` a clause, and `:` leads into something.
    pub fn read(&self, text: &str) -> Vec<Word> {
        let lookup = |word: &str| self.words.get(word).copied().unwrap_or_default();
        let mut words = Vec::with_capacity(text.len() / 4 + 2);
        let mut rest = text;
        while !rest.is_empty() {
            let (word, after) = split_while(rest, char::is_alphanumeric);
            let (between, after) = split_while(after, |letter| !letter.is_alphanumeric());
            words.extend((!word.is_empty()).then(|| lookup(word)));
            words.extend(mark(between).map(lookup));
            rest = after;
        }
        words.push(lookup("."));
        words
    }

    fn add_class<'a>(&mut self, members: impl Iterator<Item = &'a str>) -> usize {
        let mut members: Vec<Vec<_>> =
            members.map(|member| member.split('_').map(|word| self.intern(word)).collect()).collect();
        members.sort_unstable();
        self.classes.push(Class(members));
        self.classes.len() - 1
    }

    #[expect(clippy::panic, reason = "embedded data that the tests load")]
    fn class_named(&self, name: &str) -> usize {
        self.class_by_name.get(name).copied().unwrap_or_else(|| panic!("no class is named `{name}`"))
    }

    fn strip<'a>(&'a self, classes: &'a [usize], words: &'a [Word]) -> impl Iterator<Item = &'a [Word]> {
        classes.iter().filter_map(|index| self.classes.get(*index)).flat_map(|class| class.strip(words))
    }
}

fn split_while(text: &str, holds: impl Fn(char) -> bool) -> (&str, &str) {
    text.find(|letter| !holds(letter)).and_then(|end| text.split_at_checked(end)).unwrap_or((text, ""))
}

/// A lone `.` or `-` is inside a name or a number, and marks nothing.
fn mark(between: &str) -> Option<&'static str> {
    match between {
        " " | "." | "-" | "" => None,
        _ if between.contains(['.', '!', '?', ';']) => Some("."),
        _ if between.contains([':', '\n', '—', '–']) || between.contains(" - ") => Some(":"),
        _ => between.contains(',').then_some(","),
    }
}

pub struct Phrase(Vec<Step>);

enum Step {
    One(Vec<usize>),
    Optional(Vec<usize>),
    Not(Vec<usize>),
    Gap,
}

impl Phrase {
    pub fn parse(source: &str, lexicon: &mut Lexicon) -> Self {
        let mut classes = |choices: &str| {
            let (named, literal): (Vec<_>, Vec<_>) = choices.split('|').partition(|choice| choice.starts_with('@'));
            let mut classes: Vec<_> =
                named.iter().map(|name| lexicon.class_named(name.trim_start_matches('@'))).collect();
            classes.extend((!literal.is_empty()).then(|| lexicon.add_class(literal.into_iter())));
            classes
        };
        let steps = source.split_whitespace().map(|step| match (step.strip_prefix('!'), step.strip_suffix('?')) {
            _ if step == ".." => Step::Gap,
            (Some(choices), _) => Step::Not(classes(choices)),
            (_, Some(choices)) => Step::Optional(classes(choices)),
            _ => Step::One(classes(step)),
        });
        Self(steps.collect())
    }

    /// A phrase opens with a step that must be there.
    pub fn first_words(&self, lexicon: &Lexicon) -> Vec<Word> {
        let Some(Step::One(classes)) = self.0.first() else { return Vec::new() };
        let members = classes.iter().filter_map(|index| lexicon.classes.get(*index)).flat_map(|class| &class.0);
        let mut words: Vec<_> = members.filter_map(|member| member.first().copied()).collect();
        words.sort_unstable();
        words.dedup();
        words
    }

    /// Whether `words` starts with the phrase. The work depends on the phrase, and not on the length of the text.
    pub fn matches(&self, words: &[Word], lexicon: &Lexicon) -> bool {
        follow(&self.0, words, lexicon)
    }
}

fn follow(steps: &[Step], words: &[Word], lexicon: &Lexicon) -> bool {
    let Some((step, later)) = steps.split_first() else { return true };
    let go_on = |rest| follow(later, rest, lexicon);
    match step {
        Step::One(classes) => lexicon.strip(classes, words).any(go_on),
        Step::Optional(classes) => lexicon.strip(classes, words).any(go_on) || go_on(words),
        Step::Not(classes) => lexicon.strip(classes, words).next().is_none() && go_on(words),
        Step::Gap => {
            let skips = std::iter::successors(Some(words), |rest| {
                lexicon.strip(&lexicon.barrier, rest).next().map_or(rest.get(1..), |_| None)
            });
            skips.take(MAX_GAP + 1).any(go_on)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_phrase_has_choices_gaps_options_and_exclusions() {
        let classes = [("barrier", ". , but"), ("pet", "cat guinea_pig")];
        let mut lexicon = Lexicon::new(classes.into_iter().map(|(name, members)| (name.into(), members.into())));
        let phrase = Phrase::parse("feed|wash up? .. @pet !flap", &mut lexicon);
        for (text, matches) in [
            ("feed the old guinea pig", true),
            ("wash up cat", true),
            ("feed the guinea fowl", false),
            ("wash the cat flap", false),
            ("feed me, cat", false),
            ("feed one two three four five cat", false),
        ] {
            assert_eq!(phrase.matches(&lexicon.read(text), &lexicon), matches, "{text}");
        }
    }
}
