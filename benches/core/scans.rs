//! Screening one text.

use std::sync::LazyLock;

use divan::Bencher;
use divan::counter::BytesCount;

use crate::screen::{ScreeningSettings, Source, scan};
use crate::{KIB, cases, over_cases, passes};

static PROMPTS: LazyLock<Vec<String>> = LazyLock::new(cases::prompts);

#[divan::bench(sample_size = 1, sample_count = passes(PROMPTS.len()))]
fn prompt(bencher: Bencher) {
    let settings = ScreeningSettings::default();
    over_cases(bencher, &PROMPTS, |prompt| scan(prompt, Source::User, &settings));
}

#[divan::bench(args = [10, 100, 1024], sample_count = 21)]
fn document_kib(bencher: Bencher, size: usize) {
    let letters = cases::documents().flat_map(|text| Vec::from_iter(text.chars().chain(['\n'])));
    let (document, settings) = (String::from_iter(letters.take(size * KIB)), ScreeningSettings::default());
    bencher.counter(BytesCount::of_str(&document)).bench_local(|| scan(&document, Source::Tool, &settings));
}
