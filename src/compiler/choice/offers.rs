//! The pairs of a clause and a tool that are worth a decision, and what speaks for each.

use super::consent::{does, may_ask_for};
use super::relevance::{Relevance, carries_meaning};
use crate::compiler::arguments::{Candidate, Sheet, assign};
use crate::compiler::lexicon::{Class, Classes, Term, Word};
use crate::compiler::model::{Features, capped};
use crate::compiler::prompt::{Clause, Extent, Prompt};
use crate::compiler::toolbox::{Entry, Field, Toolbox};
use crate::text::Symbol;

/// Of the tools that share most words with a clause, this many are checked, and the first few that pass are offered.
const TOOLS_CHECKED: usize = 12;
const TOOLS_PER_CLAUSE: usize = 4;
/// A tool with less than this part of the clause's best score is not considered.
const MIN_SHARE: f32 = 0.45;
/// How many clauses on either side may hold a tool's arguments while it is being considered.
const NEIGHBOURS: usize = 2;

pub struct Offer<'a> {
    pub clause: usize,
    pub entry: Entry<'a>,
    /// What holds whichever other tools are chosen.
    pub features: Features,
    /// The words that its arguments would take.
    pub values: Vec<Extent>,
    pub missing: usize,
    /// How much of the tool's name is in the clause.
    pub name_coverage: f32,
}

pub fn offers<'a>(toolbox: &'a Toolbox, relevance: &Relevance, sheet: &mut Sheet) -> Vec<Offer<'a>> {
    let prompt = sheet.prompt;
    let best_total = relevance.best_total();
    let rankings: Vec<Vec<(usize, f32)>> = (0..prompt.clauses.len()).map(|clause| relevance.ranking(clause)).collect();
    let mut best_scores = rustc_hash::FxHashMap::default();
    for &(tool, score) in rankings.iter().flatten() {
        best_scores.entry(tool).and_modify(|best: &mut f32| *best = best.max(score)).or_insert(score);
    }
    let mut offers = Vec::new();
    for ((index, clause), ranking) in prompt.clauses.iter().enumerate().zip(&rankings) {
        let allowed = ranking
            .iter()
            .take(TOOLS_CHECKED)
            .filter_map(|&(tool, score)| Some((toolbox.entry(tool)?, score)))
            .filter(|(entry, _)| may_ask_for(prompt, index, entry.profile));
        let shortlist: Vec<(Entry, f32)> = allowed.take(TOOLS_PER_CLAUSE).collect();
        let best = shortlist.iter().map(|&(_, score)| score).fold(0.0, f32::max);
        for (rank, &(entry, score)) in shortlist.iter().enumerate().filter(|(_, (_, score))| *score >= MIN_SHARE * best)
        {
            let own_best = best_scores.get(&entry.index).copied().unwrap_or(score);
            if score < MIN_SHARE * own_best && clause.verb.is_none() {
                continue;
            }
            let mut offer = Offer {
                clause: index,
                entry,
                features: Features::default(),
                values: Vec::new(),
                missing: 0,
                name_coverage: 0.0,
            };
            let features = &mut offer.features;
            features.value("score", score.min(4.0).sqrt());
            features.value("share of clause", score / best);
            features.value("share of tool", score / own_best);
            features.value("total", relevance.total(entry.index).min(6.0).sqrt());
            features.value("share of prompt", relevance.total(entry.index) / best_total.max(score));
            features.flag("first", rank == 0);
            features.flag("only tool", toolbox.catalogue().tools().len() == 1);
            offer.describe_words(prompt, clause, relevance);
            offer.describe_verb(prompt, clause);
            offer.describe_arguments(sheet, clause, relevance);
            // "Show me a trick" shares only its verb with `show_log`.
            let says_more =
                relevance.hits(index, entry.index).iter().any(|hit| hit.term.concept != Word::new("get").term.concept);
            if says_more || !offer.values.is_empty() {
                offers.push(offer);
            }
        }
    }
    offers
}

impl Offer<'_> {
    fn describe_words(&mut self, prompt: &Prompt, clause: &Clause, relevance: &Relevance) {
        let (profile, features) = (self.entry.profile, &mut self.features);
        let hits = relevance.hits(self.clause, self.entry.index);
        let likeness = |term: &Term| {
            hits.iter().filter(|hit| hit.term.concept == term.concept).map(|hit| hit.likeness).fold(0.0, f32::max)
        };
        let coverage = |terms: &[Term]| terms.iter().map(likeness).sum::<f32>() / terms.len().max(1) as f32;
        // A name's word that no tool's description repeats is more likely a brand or a namespace than a meaning.
        let described: Vec<Term> =
            profile.nouns.iter().copied().filter(|noun| noun.best_likeness(&profile.description) > 0.0).collect();
        self.name_coverage = coverage(if described.is_empty() { &profile.nouns } else { &described });
        features.value("name coverage", coverage(&profile.nouns));
        features.value("described name coverage", self.name_coverage);
        features.flag("whole name", self.name_coverage > 0.84);
        features.flag("no name", self.name_coverage == 0.0);
        features.value("name's head", profile.nouns.last().map_or(0.0, likeness));
        features.value(
            "name's words absent",
            described.iter().filter(|term| likeness(term) == 0.0).count().min(3) as f32 / 2.0,
        );
        features.value("description coverage", coverage(&profile.description));
        features.value("opening coverage", coverage(profile.description.get(1..4).unwrap_or(&profile.description)));
        for field in [Field::Name, Field::Description, Field::Choice, Field::Parameter, Field::Detail] {
            let found: f32 = hits.iter().filter(|hit| hit.field == field).map(|hit| hit.likeness).sum();
            features.add(Symbol::of("field").with(field as u32), found.min(4.0).sqrt());
        }
        let verb = clause.verb.map(|verb| prompt.tokens.at(verb).word.term);
        features.flag("only the verb", hits.iter().all(|hit| Some(hit.term) == verb));
        let text = prompt.tokens.text(clause.extent);
        let name = &self.entry.tool.name;
        features.flag("is named", name.contains(['_', '.']) && text.contains(name.as_str()));

        // The first words after the verb say what is wanted.
        let after_verb = Extent::new(clause.verb.map_or(clause.extent.start, |verb| verb + 1), clause.extent.end);
        let objects = prompt
            .tokens
            .within(after_verb)
            .iter()
            .filter(|token| carries_meaning(token) && !token.literal && !token.is_capitalized());
        let field_of = |term: Term| hits.iter().find(|hit| hit.term == term).map_or(u32::MAX, |hit| hit.field as u32);
        for (token, position) in objects.take(2).zip(0_u32..) {
            features.add(Symbol::of("object").with(position).with(field_of(token.word.term)), 1.0);
        }
    }

    fn describe_verb(&mut self, prompt: &Prompt, clause: &Clause) {
        let (profile, features) = (self.entry.profile, &mut self.features);
        let verb = clause.verb.map(|verb| prompt.tokens.at(verb).word);
        let asked = verb.map_or(u32::from(clause.is_question), |verb| match verb.effects {
            effects if effects.has(Class::Reading) => 2,
            effects if effects.meets(Classes::CHANGING) => 3,
            _ => 4,
        });
        features.add(Symbol::of("asked").with(asked).with(profile.access as u32), 1.0);
        features.case("asked", asked);
        let is_defined = |verb: Word| {
            does(&verb, profile)
                || verb.term.best_likeness(&profile.description).max(verb.term.best_likeness(&profile.nouns)) > 0.0
        };
        features.add(Symbol::of("another verb").with(asked), f32::from(verb.is_some_and(|verb| !is_defined(verb))));
        features.value("same verb", verb.zip(profile.verb).map_or(0.0, |(verb, own)| verb.term.likeness(own.term)));
        features.value(
            "verb in definition",
            verb.map_or(0.0, |verb| {
                verb.term.best_likeness(&profile.description).max(verb.term.best_likeness(&profile.nouns))
            }),
        );
        if let (Some(verb), Some(own)) = (verb, profile.verb) {
            features.add(Symbol::of("verbs").with(verb.term.concept).with(own.term.concept), 1.0);
        }
        if profile.makes_changes() {
            features.case(
                "asks for the change",
                prompt.words(self.clause).iter().any(|token| !token.literal && does(&token.word, profile)),
            );
        }
        // "I'd like to travel. Find me a train" gives the reason first and the request after.
        let is_about_self = |clause: &Clause| {
            prompt
                .tokens
                .within(clause.extent)
                .iter()
                .take(3)
                .any(|token| token.is_any(&["i", "i'm", "i'd", "we", "my"]))
        };
        let mut later = prompt.clauses.iter().skip(self.clause + 1).take(NEIGHBOURS + 1);
        let leads_up = later.any(|later| later.verb.is_some() && !is_about_self(later) && !later.is_marked);
        features.add(Symbol::of("about self").with(is_about_self(clause)).with(leads_up), 1.0);
        features.flag("marked", clause.is_marked);
        features.flag("opens sentence", clause.opens_sentence);
        features.flag("points back", prompt.has(self.clause, Class::Anaphor));
    }

    fn describe_arguments(&mut self, sheet: &mut Sheet, clause: &Clause, relevance: &Relevance) {
        let (prompt, profile) = (sheet.prompt, self.entry.profile);
        let mut pool: Vec<Candidate> = Vec::with_capacity(64);
        for near in self.clause.saturating_sub(NEIGHBOURS)..prompt.clauses.len().min(self.clause + NEIGHBOURS + 1) {
            let distance = near.abs_diff(self.clause).min(1) as f32;
            pool.extend(
                sheet
                    .candidates(self.entry, near)
                    .iter()
                    .map(|&candidate| Candidate { score: candidate.score - distance, ..candidate }),
            );
        }
        let picks = assign(profile, &pool);
        let features = &mut self.features;
        let required = profile
            .parameters
            .iter()
            .enumerate()
            .filter(|(_, parameter)| parameter.is_required && parameter.default.is_none());
        let scores: Vec<Option<f32>> = required
            .map(|(index, _)| {
                picks.iter().find(|pick| pick.candidate.parameter == index).map(|pick| pick.candidate.score)
            })
            .collect();
        self.missing = scores.iter().filter(|score| score.is_none()).count();
        self.values = picks.iter().map(|pick| pick.candidate.extent).collect();
        features.case("missing", capped(self.missing, 2));
        // An earlier step or a look-up may give what the prompt does not.
        let points_back = self.clause > 0 && prompt.has(self.clause, Class::Anaphor);
        features.flag("lacks and points back", self.missing > 0 && points_back);
        features.flag(
            "wants a look-up",
            !profile.outputs.is_empty()
                && profile.parameters.iter().any(|parameter| parameter.is_required && parameter.is_identifier),
        );
        features.flag("needs nothing", scores.is_empty());
        features.flag("has nothing", picks.is_empty() && !profile.parameters.is_empty());
        features.value(
            "weakest",
            scores.iter().flatten().copied().reduce(f32::min).map_or(0.0, |score| score.clamp(-2.0, 6.0) / 4.0),
        );
        let here = picks.iter().filter(|pick| pick.candidate.clause == self.clause);
        let strength = here.map(|pick| pick.candidate.score.clamp(0.0, 6.0) / 6.0).sum::<f32>().sqrt();
        features.value("strength here", strength);
        features.flag("doubtful value", scores.iter().flatten().any(|&score| score < 0.0));

        let is_value = |extent: Extent| {
            self.values.iter().any(|value| value.overlaps(extent))
                || pool.iter().any(|candidate| candidate.score > 1.0 && candidate.extent == extent)
        };
        let unused = prompt.spans_in(clause.extent).filter(|(_, span)| span.is_salient() && !is_value(span.extent));
        features.case("unused values", capped(unused.count(), 2));
        let known = |term: Term| relevance.hits(self.clause, self.entry.index).iter().any(|hit| hit.term == term);
        let words =
            clause.extent.indices().filter(|&at| carries_meaning(prompt.tokens.at(at)) && Some(at) != clause.verb);
        let (count, unexplained) = words.fold((0, 0), |(count, unexplained), at| {
            (
                count + 1,
                unexplained
                    + usize::from(
                        !known(prompt.tokens.at(at).word.term)
                            && !self.values.iter().any(|value| value.indices().contains(&at)),
                    ),
            )
        });
        features.value("unexplained share", unexplained as f32 / count.max(1) as f32);
        features.case("unexplained words", capped(unexplained, 3));
    }
}
