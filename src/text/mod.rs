//! Sentences, their features and the linear classifiers that screening and conversations share.
//!
//! A text is cut into [`sentences`], a [`Lexicon`] turns each into [`Features`], and a [`Classifier`] weighs them.
//! Everything here expects text that is already in lower case.

mod classifier;
mod features;
mod lexicon;
mod sentences;
mod trainer;

pub use classifier::{Classifier, Evidence, confidence};
pub use features::Features;
pub use lexicon::Lexicon;
pub use sentences::{Sentence, sentences};
pub use trainer::{Example, Weights, fit};
