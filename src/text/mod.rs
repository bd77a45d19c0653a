//! Text: its tokens, the one lexicon, and the linear classifiers that read what lists of words cannot.
//!
//! A classifier's text is in lower case. It is cut into [`sentences`], [`Concepts`] turn each into [`Features`], and a
//! [`Classifier`] weighs them. Those keep tokens of their own, since their weights depend on them.

mod classifier;
mod concepts;
mod features;
mod lexicon;
mod list;
mod normalise;
mod sentences;
mod symbol;
mod tokens;
mod trainer;

pub use classifier::{Classifier, Evidence, confidence};
pub use concepts::Concepts;
pub use features::Features;
pub use lexicon::{Sense, Senses, Term, VERBS, compound, stem};
pub use list::{WordList, embedded};
pub use normalise::{Normalised, has_invisible, is_invisible, normalise, script};
pub use sentences::{Sentence, sentences};
pub use symbol::Symbol;
pub use tokens::{Span, clip, has_digit, is_listed, name_words, plain, quotations, singular, tokens, words};
pub use trainer::{Example, Weights, fit};
