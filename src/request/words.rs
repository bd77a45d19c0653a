//! A text as sentences of words, with what each word can mean.

use std::ops::Range;

use super::named::Named;
use crate::text::{Sense, Senses, Span, VERBS, plain, quotations, tokens};

#[derive(Debug, Clone, Copy)]
pub struct Word<'p> {
    pub span: Span<'p>,
    pub senses: Senses,
    /// The number of its sentence.
    pub sentence: usize,
    /// Whether it starts a sentence or follows a comma, a colon or a bullet.
    pub after_pause: bool,
    pub before_colon: bool,
    pub quoted: bool,
    /// Whether it stands between a negation and the next pause.
    pub negated: bool,
    /// Whether it is part of a question that asks for an answer only.
    pub questioned: bool,
    /// Whether it is part of what someone is to be told or reminded of.
    pub relayed: bool,
    pub follows_determiner: bool,
}

impl Word<'_> {
    pub fn holds(&self, named: &Named) -> bool {
        self.span.range().contains(&named.start)
    }

    fn relays(&self) -> bool {
        let reminds = self.senses.has(Sense::Event) && self.senses.has(Sense::Task);
        self.relayed || reminds || self.senses.any(&[Sense::Tell, Sense::Send]) && !self.follows_determiner
    }
}

/// How many words may stand between a verb and its particle: "take the blue socks out".
const PARTICLE_REACH: usize = 4;

pub fn read_words(prompt: &str) -> Vec<Word<'_>> {
    let mut quotations = quotations(prompt).into_iter().map(Span::range).peekable();
    let mut words: Vec<Word> = Vec::new();
    for span in prompt_tokens(prompt).filter(|token| token.text.contains(char::is_alphanumeric)) {
        while quotations.next_if(|quotation| quotation.end <= span.start).is_some() {}
        let quoted = quotations.peek().is_some_and(|quotation| quotation.contains(&span.start));
        let last = words.last();
        let gap = prompt.get(last.map_or(0, |last| last.span.range().end)..span.start).unwrap_or_default();
        let ends_sentence =
            gap.contains(['.', '!', '?', ';', '\n']) && !(quoted && last.is_some_and(|last| last.quoted));
        let after_pause = last.is_none() || ends_sentence || gap.contains([',', ':', '(', ')', '-', '—', '&']);
        let follows_negation =
            last.is_some_and(|last| last.negated || last.senses.has(Sense::Negation) && !last.quoted);
        // "Let's" loses its ending as a possessive does.
        let rest = prompt.get(span.range().end..).unwrap_or_default();
        let is_lets = span.text.eq_ignore_ascii_case("let") && rest.starts_with(['\'', '’']);
        let senses = senses(if is_lets { "lets" } else { span.text });
        let sentence = last.map_or(0, |last| last.sentence + usize::from(ends_sentence));
        let questioned = if after_pause {
            senses.has(Sense::Question)
        } else {
            last.is_some_and(|last| last.questioned) && !senses.any(&[Sense::Addressee, Sense::Conjunction])
        };
        let relayed = !after_pause && !senses.has(Sense::Conjunction) && last.is_some_and(Word::relays);
        let follows_determiner = !after_pause && last.is_some_and(|last| last.senses.has(Sense::Determiner));
        if ends_sentence && !gap.contains('?') {
            unquestion(&mut words);
        }
        if senses.has(Sense::Particle) && !after_pause {
            join_particle(&mut words, span.text);
        }
        words.push(Word {
            span,
            senses,
            sentence,
            after_pause,
            before_colon: prompt.as_bytes().get(span.range().end) == Some(&b':'),
            quoted,
            negated: follows_negation && !after_pause && !senses.has(Sense::Contrast),
            questioned,
            relayed,
            follows_determiner,
        });
    }
    if !words.last().and_then(|last| prompt.get(last.span.range().end..)).is_some_and(|rest| rest.contains('?')) {
        unquestion(&mut words);
    }
    words
}

/// The last sentence has no question mark, so it may be "when done send it to Rui". "Is it safe" asks all the same.
fn unquestion(words: &mut [Word]) {
    let sentence = sentence_around(words, words.len().saturating_sub(1));
    let sentence = words.get_mut(sentence).unwrap_or_default();
    let is_inverted = matches!(sentence, [first, second, ..] if !matches!(&*plain(first.span.text), "when" | "quando")
        && second.senses.any(&[Sense::Pronoun, Sense::Subject, Sense::Modal, Sense::Question, Sense::Light]));
    sentence.iter_mut().for_each(|word| word.questioned &= is_inverted);
}

fn join_particle(words: &mut [Word], particle: &str) {
    for verb in words.iter_mut().rev().take(PARTICLE_REACH + 1) {
        let phrasal = Senses::of(&[verb.span.text, particle].concat());
        if phrasal.any(&VERBS) {
            verb.senses = phrasal;
        }
        if phrasal.any(&VERBS) || verb.after_pause {
            return;
        }
    }
}

/// The tokens of a prompt. People drop the space after a full stop, so `example.org.Then` is two. So is
/// `shop/api#31`.
fn prompt_tokens(prompt: &str) -> impl Iterator<Item = Span<'_>> {
    tokens(prompt).flat_map(move |token| {
        let is_glued = |(before, after): &(&str, &str)| {
            let mut letters = after.chars();
            before.ends_with(char::is_lowercase)
                && letters.next().is_some_and(char::is_uppercase)
                && letters.all(char::is_lowercase)
        };
        let is_numbered = |(_, number): &(&str, &str)| number.bytes().all(|byte| byte.is_ascii_digit());
        let numbered = || token.text.rsplit_once('#').filter(is_numbered);
        let (first, second) = token.text.rsplit_once('.').filter(is_glued).or_else(numbered).unzip();
        [first.or(Some(token.text)), second].into_iter().flatten().map(move |text| Span::within(prompt, text))
    })
}

/// The positions of the words in the same sentence as the word at `at`.
pub fn sentence_around(words: &[Word], at: usize) -> Range<usize> {
    let number = words.get(at).map_or(0, |word| word.sentence);
    words.partition_point(|word| word.sentence < number)..words.partition_point(|word| word.sentence <= number)
}

/// A Portuguese verb carries its object after a hyphen: `envie-o`, `enviá-lo`.
fn senses(token: &str) -> Senses {
    const LONGEST_CLITIC: usize = 4;
    // The "A" of "order A-12" is no article, which would make "order" a verb.
    let is_clitic = |ending: &str| ending.len() <= LONGEST_CLITIC && !ending.contains(char::is_numeric);
    if token.contains(['.', '@', '/']) {
        return Senses::default();
    }
    match (Senses::of(token), token.rsplit_once('-')) {
        (whole, Some((verb, clitic))) if whole.is_empty() && is_clitic(clitic) => Senses::of(verb),
        // "Re-run" and "squash-merge" change something, whatever else they say.
        (whole, Some((_, verb))) if whole.is_empty() => Senses::of(verb) & Senses::set(&[Sense::Alter]),
        (whole, _) => whole,
    }
}
