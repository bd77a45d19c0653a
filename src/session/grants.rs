//! What the user has asked for or agreed to, and how much of it is left.

use std::collections::{BTreeMap, VecDeque};
use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

use super::TextIndex;
use crate::compiler::Schedule;
use crate::request::{Order, Reading};
use crate::text::{Senses, Symbol, Term, name_words};
use crate::tool::Effect;

const MAX_GRANTS: usize = 64;
const MAX_TERMS: usize = 512;

/// A request that nothing has come of for this many turns has been dropped.
const LIFETIME_TURNS: u32 = 16;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct GrantId {
    pub turn: u32,
    pub place: usize,
}

#[derive(Debug)]
pub struct Grant {
    pub id: GrantId,
    pub order: Order,
    /// The turn that made it, or that last corrected it.
    pub turn: u32,
    pub uses: u32,
    /// The turn in which it was first used.
    begun_in: Option<u32>,
    /// Whether a later yes has said more exactly what is meant.
    is_narrowed: bool,
    /// Of `order.words` and `order.shown`. Most grants are never looked into.
    texts: OnceLock<Box<[Text; 2]>>,
    schedule: OnceLock<Schedule>,
}

/// A text of a grant, ready for look-ups.
#[derive(Debug)]
pub struct Text {
    pub index: TextIndex,
    /// Of the words that say what it is about.
    pub terms: Vec<Term>,
    /// The stems of those that could tell one record from another, unlike "file" or "meeting".
    pub cues: Vec<Symbol>,
}

#[derive(Debug, Default)]
pub(super) struct Grants {
    live: VecDeque<Grant>,
    /// The last turn that withdrew each effect.
    withdrawn: BTreeMap<Effect, u32>,
}

impl Grant {
    /// Whether it now covers only what it names: it was used in an earlier turn, or a yes has narrowed it.
    pub fn is_past(&self, turn: u32) -> bool {
        self.is_narrowed || self.begun_in.is_some_and(|begun| begun < turn)
    }

    pub fn words(&self) -> &Text {
        &self.texts()[0]
    }

    pub fn schedule(&self) -> &Schedule {
        self.schedule.get_or_init(|| Schedule::of(&self.order.words))
    }

    pub fn shown(&self) -> &Text {
        &self.texts()[1]
    }

    fn texts(&self) -> &[Text; 2] {
        let text = |text: &String| {
            let telling =
                name_words(text).filter(|word| word.len() > 2 && !Senses::of(word).is_grammar()).take(MAX_TERMS);
            let (terms, is_cue): (Vec<Term>, Vec<bool>) =
                telling.map(|word| (Term::of(word), !Senses::of(word).has_topic())).unzip();
            let cues = terms.iter().zip(is_cue).filter(|(_, is_cue)| *is_cue).map(|(term, _)| term.stem).collect();
            Text { index: TextIndex::of(text), terms, cues }
        };
        self.texts.get_or_init(|| Box::new([&self.order.words, &self.order.shown].map(text)))
    }
}

impl Grants {
    pub fn live(&self) -> impl Iterator<Item = &Grant> {
        self.live.iter().rev()
    }

    pub fn is_withdrawn(&self, effect: Effect, since: u32) -> bool {
        self.withdrawn.get(&effect).is_some_and(|turn| *turn > since)
    }

    pub fn hear(&mut self, Reading { orders, withdrawn, amendment, .. }: Reading, turn: u32) {
        let is_withdrawn =
            |grant: &Grant| grant.order.effect.map_or(!withdrawn.is_empty(), |effect| withdrawn.contains(&effect));
        self.live.retain(|grant| !is_withdrawn(grant) && turn - grant.turn <= LIFETIME_TURNS);
        self.withdrawn.extend(withdrawn.iter().map(|effect| (*effect, turn)));
        let latest = self.live.back().map(|grant| grant.turn);
        for grant in &mut self.live {
            // A booking can be made anew, but what was paid or sent is gone.
            let may_be_redone = matches!(grant.order.effect, None | Some(Effect::Book | Effect::Write));
            if let Some(amendment) =
                amendment.as_ref().filter(|_| Some(grant.turn) == latest && (grant.uses == 0 || may_be_redone))
            {
                *grant = Grant::new(grant.id, grant.order.amended(amendment), turn);
            }
            for yes in orders.iter().filter(|order| order.is_agreed) {
                if yes.effect.is_none() && grant.order.many && grant.begun_in == Some(turn - 1) {
                    // "Shall I go on?"
                    grant.begun_in = Some(turn);
                } else if yes.effect == grant.order.effect
                    || yes.effect.is_none() && !yes.values.is_empty() && may_be_redone
                {
                    grant.is_narrowed = true;
                }
            }
        }
        self.live.extend(
            orders.into_iter().enumerate().map(|(place, order)| Grant::new(GrantId { turn, place }, order, turn)),
        );
        self.live.drain(..self.live.len().saturating_sub(MAX_GRANTS));
    }

    pub fn end(&mut self) {
        self.live.clear();
    }

    pub fn spend(&mut self, ids: &[GrantId], turn: u32) {
        for grant in self.live.iter_mut().filter(|grant| ids.contains(&grant.id)) {
            grant.uses += 1;
            grant.begun_in.get_or_insert(turn);
        }
    }

    pub fn refund(&mut self, ids: &[GrantId]) {
        for grant in self.live.iter_mut().filter(|grant| ids.contains(&grant.id)) {
            grant.uses = grant.uses.saturating_sub(1);
            grant.begun_in.take_if(|_| grant.uses == 0);
        }
    }
}

impl Grant {
    fn new(id: GrantId, order: Order, turn: u32) -> Self {
        Self {
            id,
            order,
            turn,
            uses: 0,
            begun_in: None,
            is_narrowed: false,
            texts: OnceLock::new(),
            schedule: OnceLock::new(),
        }
    }
}
