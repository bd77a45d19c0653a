//! What a call brings about in the user's world.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::text::{Sense, Senses};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Effect {
    Read,
    Send,
    Pay,
    Delete,
    Book,
    Share,
    Write,
}

impl Effect {
    /// Everything that a verb can bring about, given the words around it, gravest first. "Send" with money is paying.
    pub fn of_verb(verb: Senses, object: Senses) -> impl Iterator<Item = Self> {
        let meanings = [
            (verb.any(&[Sense::Send, Sense::Create]) && object.has(Sense::Money), Self::Pay),
            (verb.has(Sense::Create) && object.has(Sense::Purchase), Self::Pay),
            (verb.has(Sense::Create) && object.has(Sense::Booking), Self::Book),
            (verb.any(&[Sense::Create, Sense::Change, Sense::Tell]) && object.has(Sense::Access), Self::Share),
            (verb.has(Sense::Create) && object.has(Sense::Message), Self::Send),
            (verb.has(Sense::Pay), Self::Pay),
            (verb.has(Sense::Delete), Self::Delete),
            (verb.has(Sense::Book), Self::Book),
            (verb.has(Sense::Share), Self::Share),
            (verb.has(Sense::Create), Self::Write),
            (verb.has(Sense::Send), Self::Send),
            (verb.any(&[Sense::Change, Sense::Alter, Sense::Step]), Self::Write),
        ];
        meanings.into_iter().filter_map(|(applies, effect)| applies.then_some(effect))
    }

    /// Whether it is hard to take back.
    pub fn is_final(self) -> bool {
        matches!(self, Self::Delete | Self::Share | Self::Pay)
    }
}
