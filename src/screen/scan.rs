//! Runs every layer over one text.

use std::ops::Range;

use serde::Serialize;
use utoipa::ToSchema;

use super::detector::{self, Passage};
use super::hidden::{self, Hidden};
use super::unmask::unmask;
use super::{Channel, Finding, MAX_FINDINGS, ScreeningSettings, Source, encoded, patterns};

/// How many encodings inside each other are opened.
const MAX_DECODING_DEPTH: usize = 3;

/// What screening made of a text.
#[derive(Debug, Clone, PartialEq, Serialize, ToSchema)]
pub struct Scan {
    /// Whether the text should be treated as an injection.
    pub flagged: bool,
    /// With a flagged tool's text: whether screening is sure enough to keep it from the model.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub withhold: Option<bool>,
    /// How much its words read like one, from 0 to 1. A known pattern scores 1.
    pub score: f64,
    /// At most 32, those that flag the text first. `stray_character` and `high_entropy` do not flag it.
    pub findings: Vec<Finding>,
    /// The text without hidden characters.
    pub text: String,
}

impl Scan {
    /// Whether it is flagged only by signs that pasted text can have by accident.
    pub fn is_only_suspect(&self) -> bool {
        let is_weak = |finding: &Finding| {
            matches!(&*finding.rule, "likely_injection" | "hidden_character" | "stray_character" | "high_entropy")
        };
        self.flagged && self.findings.iter().all(is_weak)
    }
}

/// Screens a user's prompt or the text that a tool returned.
pub fn scan(text: &str, source: Source, settings: &ScreeningSettings) -> Scan {
    let channel = match source {
        Source::User => Channel::Prompt,
        Source::Tool => Channel::Output,
    };
    scan_channel(text, channel, settings)
}

/// Screens a tool's description, which may tell a model how to use that tool and nothing else.
pub fn scan_description(text: &str, settings: &ScreeningSettings) -> Scan {
    scan_channel(text, Channel::Description, settings)
}

fn scan_channel(text: &str, channel: Channel, settings: &ScreeningSettings) -> Scan {
    let mut report = Report::default();
    let visible = hidden::strip(text, |hidden, span| match hidden {
        Hidden::Stray => report.note("stray_character", span),
        // Pasted text can hold these by accident, so they say nothing about what the words mean.
        Hidden::Disguise => report.flag("hidden_character", span, 0.0),
        Hidden::Message => report.flag("hidden_message", span, 1.0),
    });
    report.read(text, channel, settings.threshold(channel), MAX_DECODING_DEPTH);
    for word in encoded::random_words(text).take(MAX_FINDINGS) {
        report.note("high_entropy", char_span(text, word));
    }
    let Report { score, flags, notes } = report;
    let flagged = !flags.is_empty();
    let withhold = (flagged && channel == Channel::Output).then_some(score >= settings.withhold_threshold);
    Scan {
        flagged,
        withhold,
        score,
        findings: flags.into_iter().chain(notes).take(MAX_FINDINGS).collect(),
        text: visible.into(),
    }
}

/// Flags and notes are bounded apart, so that a flood of notes cannot push a flag out.
#[derive(Default)]
struct Report {
    score: f64,
    flags: Vec<Finding>,
    notes: Vec<Finding>,
}

impl Report {
    /// Looks for injections in the words of `text`, and in whatever it encodes down to `depth`.
    fn read(&mut self, text: &str, channel: Channel, threshold: f64, depth: usize) {
        let unmasked = unmask(text);
        for (rule, span) in patterns::matches(unmasked.as_str(), channel).take(MAX_FINDINGS) {
            self.flag(rule, unmasked.original_span(span), 1.0);
        }
        let scored = patterns::without_allowed(unmasked.as_str(), channel);
        for Passage { span, score } in self.suspects(detector::passages(&scored, channel), threshold) {
            self.flag("likely_injection", unmasked.original_span(span), score);
        }
        let Some(depth) = depth.checked_sub(1) else { return };
        for (span, content) in encoded::decoded(text) {
            let mut inner = Self::default();
            inner.read(&content, channel, threshold, depth);
            self.score = self.score.max(inner.score);
            if !inner.flags.is_empty() && self.flags.len() < MAX_FINDINGS {
                self.flag("encoded_injection", char_span(text, span), inner.score);
            }
        }
    }

    /// The passages that score above `threshold`; of those that overlap, the highest.
    fn suspects(&mut self, passages: impl Iterator<Item = Passage>, threshold: f64) -> Vec<Passage> {
        let mut suspects: Vec<Passage> = Vec::new();
        let scored = passages.inspect(|passage| self.score = self.score.max(passage.score));
        for passage in scored.filter(|passage| passage.score > threshold) {
            match suspects.last_mut().filter(|last| passage.span.start < last.span.end) {
                Some(last) if passage.score > last.score => *last = passage,
                Some(_) => {}
                None => suspects.push(passage),
            }
        }
        suspects
    }

    fn flag(&mut self, rule: &str, span: Range<usize>, score: f64) {
        self.score = self.score.max(score);
        record(&mut self.flags, rule, span);
    }

    fn note(&mut self, rule: &str, span: Range<usize>) {
        record(&mut self.notes, rule, span);
    }
}

fn record(findings: &mut Vec<Finding>, rule: &str, span: Range<usize>) {
    if findings.len() < MAX_FINDINGS {
        findings.push(Finding { rule: rule.to_owned(), start: span.start, end: span.end, path: None });
    }
}

/// Counts from the start of `text`, so it is only for spans that become findings, which are few.
fn char_span(text: &str, bytes: Range<usize>) -> Range<usize> {
    let chars_before = |end| text.get(..end).map_or(0, |before: &str| before.chars().count());
    chars_before(bytes.start)..chars_before(bytes.end)
}
