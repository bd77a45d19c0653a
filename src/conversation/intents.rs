//! The learned classifiers that say what a customer's message is about.

use std::sync::LazyLock;

use crate::text::normalise;
use crate::text::{Classifier, Concepts, Evidence, Features, Sentence};

#[expect(clippy::expect_used, reason = "embedded data that a test loads")]
pub(super) static CONCEPTS: LazyLock<Concepts> = LazyLock::new(|| {
    let fold = |entries: &str| normalise(entries).as_str().to_owned();
    Concepts::parse(include_str!("concepts.toml"), fold).expect("concepts.toml is valid")
});

/// In the order of the fields of [`Margins`].
#[expect(clippy::expect_used, reason = "embedded data that a test loads")]
static CLASSIFIERS: LazyLock<[Classifier<'static>; 5]> =
    LazyLock::new(|| Classifier::load(include_bytes!("intents.weights")).expect("intents.weights is valid"));

/// Each is above 0 when the message is of that kind.
#[derive(Debug, Clone, Copy)]
pub(super) struct Margins {
    pub scheduling: f32,
    /// Learned against everything that is said in a booking, names and other bare answers included.
    pub off_topic: f32,
    pub greeting: f32,
    pub human_request: f32,
    pub inappropriate: f32,
}

impl Margins {
    pub fn of(message: &[Sentence<'_>]) -> Self {
        let mut totals = CLASSIFIERS.map(|classifier| (classifier, Evidence::default()));
        for sentence in message {
            let features = Features::of(sentence, &CONCEPTS);
            totals.iter_mut().for_each(|(classifier, total)| *total = *total + classifier.weigh(&features));
        }
        let [scheduling, off_topic, greeting, human_request, inappropriate] =
            totals.map(|(classifier, total)| classifier.margin(total));
        Self { scheduling, off_topic, greeting, human_request, inappropriate }
    }
}
