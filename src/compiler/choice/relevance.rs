//! How many words each clause shares with each tool.

use crate::compiler::lexicon::{Class, NameKind, Term, Word};
use crate::compiler::prompt::{Form, Kind, Notation, Prompt, Span, Token};
use crate::compiler::toolbox::{Field, Toolbox};

/// What a shared word is worth, by [`Field`].
const FIELD_WORTH: [f32; 5] = [1.0, 0.55, 0.5, 0.4, 0.15];
/// Verbs such as `get` say little about which tool is meant.
const READING_VERB_WORTH: f32 = 0.4;
/// A quotation is mostly data, though it may name a tool or an allowed value.
const LITERAL_WORTH: f32 = 0.25;
/// For the `sport` that `tennis` speaks of.
const IMPLIED_WORTH: f32 = 0.5;
const CONTEXT_WORTH: f32 = 0.15;

/// One word of a clause in one tool's definition.
#[derive(Debug, Clone, Copy)]
pub struct Hit {
    pub tool: usize,
    pub term: Term,
    pub field: Field,
    /// 1 for the same word, less for a synonym or a quoted word.
    pub likeness: f32,
    /// Its part in the score: more for a telling field, and for a word that few tools have.
    pub worth: f32,
}

pub struct Relevance {
    /// For each clause, sorted by tool.
    hits: Vec<Vec<Hit>>,
    /// For each tool, its score over the whole prompt.
    totals: Vec<f32>,
}

impl Relevance {
    pub fn new(prompt: &Prompt, toolbox: &Toolbox) -> Self {
        let tools = toolbox.catalogue().tools().len();
        let mut totals = vec![0.0; tools];
        let mut seen = rustc_hash::FxHashSet::default();
        let hits = prompt.clauses.iter().map(|clause| {
            let words =
                clause.extent.indices().filter(|&at| !clause.is_negated && carries_meaning(prompt.tokens.at(at)));
            let mut words: Vec<(Word, Role)> = words.map(|at| (prompt.tokens.at(at).word, role(prompt, at))).collect();
            let said = clause.extent.indices().filter(|&at| !clause.is_negated && !prompt.tokens.at(at).literal);
            words.extend(
                said.flat_map(|at| implied(prompt.tokens.at(at), prompt.tokens.at(at + 1)))
                    .map(|word| (word, Role::Implied)),
            );
            let spans = prompt.spans_in(clause.extent).filter(|_| !clause.is_negated);
            words.extend(spans.filter_map(|(_, span)| category(span)).map(|name| (Word::new(name), Role::Said)));
            words.sort_by_key(|&(word, role)| (word.term, role));
            words.dedup_by_key(|(word, _)| word.term.stem);
            let mut hits = Vec::new();
            for (word, role) in words {
                let first = hits.len();
                hits.extend(word_hits(toolbox, word, role));
                if seen.insert(word.term.stem) {
                    hits.iter()
                        .skip(first)
                        .for_each(|hit| totals.get_mut(hit.tool).into_iter().for_each(|total| *total += hit.worth));
                }
            }
            hits.sort_by_key(|hit| hit.tool);
            hits
        });
        Self { hits: hits.collect(), totals }
    }

    pub fn hits(&self, clause: usize, tool: usize) -> &[Hit] {
        let hits = self.hits.get(clause).map_or(&[][..], Vec::as_slice);
        let rest = hits.split_at(hits.partition_point(|hit| hit.tool < tool)).1;
        rest.split_at(rest.partition_point(|hit| hit.tool == tool)).0
    }

    pub fn score(&self, clause: usize, tool: usize) -> f32 {
        self.hits(clause, tool).iter().map(|hit| hit.worth).sum()
    }

    pub fn total(&self, tool: usize) -> f32 {
        self.totals.get(tool).copied().unwrap_or_default()
    }

    pub fn best_total(&self) -> f32 {
        self.totals.iter().copied().fold(0.0, f32::max)
    }

    /// The tools that share a word with the clause and their scores, the best first.
    pub fn ranking(&self, clause: usize) -> Vec<(usize, f32)> {
        let by_tool =
            self.hits.get(clause).into_iter().flat_map(|hits| hits.chunk_by(|one, other| one.tool == other.tool));
        let mut ranking: Vec<(usize, f32)> =
            by_tool.filter_map(|hits| Some((hits.first()?.tool, hits.iter().map(|hit| hit.worth).sum()))).collect();
        // The rest of the prompt tells which of many tools "reserve it" means.
        let merit = |&(tool, score): &(usize, f32)| score + CONTEXT_WORTH * self.total(tool);
        ranking.sort_by(|one, other| merit(other).total_cmp(&merit(one)));
        ranking
    }
}

pub fn carries_meaning(token: &Token) -> bool {
    token.form == Form::Word && !token.word.is_function() && (token.text.len() > 1 || !token.text.is_ascii())
}

/// The word that a value implies: whoever says `notes.md` speaks of a file.
fn category(span: &Span) -> Option<&'static str> {
    match (span.kind, span.known.map(|known| known.kind)) {
        (Kind::Path, _) => Some("file"),
        (Kind::Number, _) if span.number().is_some_and(|number| number.notation == Notation::Money) => Some("money"),
        (Kind::Url, _) => Some("url"),
        (Kind::Email, _) => Some("email"),
        (_, Some(NameKind::Currency))
            if span.kind == Kind::Name || span.kind == Kind::Phrase && span.extent.len() > 1 =>
        {
            Some("currency")
        }
        _ => None,
    }
}

/// How a clause has a word.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Role {
    Said,
    Implied,
    /// Literal, and no part of an identifier such as `'get_time'`.
    Data,
}

fn role(prompt: &Prompt, at: usize) -> Role {
    let is_joined = prompt.tokens.at(at + 1).reads("_") || prompt.tokens.before(at, 1).reads("_");
    if prompt.tokens.at(at).literal && !is_joined { Role::Data } else { Role::Said }
}

/// `Tennis` speaks of a sport, and `when` of a date.
fn implied(token: &Token, next: &Token) -> impl Iterator<Item = Word> + use<> {
    let asked = match token.folded.as_ref() {
        "when" => Some("date"),
        "where" => Some("location"),
        "tell" if !next.is_any(&["me", "us", "if", "how", "what"]) => Some("message"),
        "#" if next.glued && next.form == Form::Word => Some("channel"),
        "google" => Some("web"),
        _ => None,
    };
    let word = Some(token.word).filter(|_| token.text.len() > 1);
    word.into_iter().flat_map(|word| word.implied()).chain(asked.map(Word::new))
}

fn word_hits(toolbox: &Toolbox, word: Word, role: Role) -> impl Iterator<Item = Hit> {
    let term = word.term;
    let by_tool = || toolbox.postings(term).chunk_by(|one, other| one.tool == other.tool);
    let field_worth = |field: Field| FIELD_WORTH.get(field as usize).copied().unwrap_or_default();
    let spread: f32 = by_tool().filter_map(|postings| Some(field_worth(postings.first()?.field))).sum();
    let is_reading_verb = word.is(Class::Reading);
    let rarity = spread.max(1.0).powf(-0.35) * if is_reading_verb { READING_VERB_WORTH } else { 1.0 };
    by_tool().filter_map(move |postings| {
        let hits = postings.iter().map(|posting| {
            let likeness = term.likeness(posting.term)
                * match role {
                    Role::Data if posting.field != Field::Choice => LITERAL_WORTH,
                    Role::Implied => IMPLIED_WORTH,
                    _ => 1.0,
                };
            Hit {
                tool: posting.tool as usize,
                term,
                field: posting.field,
                likeness,
                worth: likeness * field_worth(posting.field) * rarity,
            }
        });
        hits.max_by(|one, other| one.worth.total_cmp(&other.worth))
    })
}
