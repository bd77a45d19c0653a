//! Steps that the prompt implies: when a required argument is something that only another tool returns, that tool is
//! called first. Only a tool that reads is ever added.

use super::name_match;
use crate::compiler::arguments::{Candidate, Sheet, assign};
use crate::compiler::call::{self, Argument, Call, Source};
use crate::compiler::choice::{Relevance, Request};
use crate::compiler::filling::pool;
use crate::compiler::lexicon::{Term, Topic};
use crate::compiler::prompt::{Form, Kind};
use crate::compiler::toolbox::{Entry, Output, Parameter, Profile, Toolbox};

/// How long a chain of added steps may be.
const MAX_DEPTH: usize = 3;
const MIN_NAME_MATCH: f32 = 0.8;
/// How many tools are tried for one argument.
const MAX_TRIED: usize = 3;
const IMPLIED_CERTAINTY: f32 = 0.7;

/// Appends the added calls, so that the indices of the others hold. It stops soon after `max_calls`.
pub fn add_providers<'a>(
    sheet: &mut Sheet,
    toolbox: &'a Toolbox,
    relevance: &Relevance,
    requests: &[Request<'a>],
    calls: &mut Vec<Call<'a>>,
    max_calls: usize,
) {
    let providers: Vec<Entry> =
        toolbox.entries().filter(|entry| entry.profile.only_reads() && !entry.profile.outputs.is_empty()).collect();
    let mut search = Search { sheet, providers, relevance, calls, chain: Vec::new() };
    for index in 0..search.calls.len() {
        let Some(mut call) = search.calls.get(index).cloned().filter(|_| search.calls.len() <= max_calls) else {
            break;
        };
        if let Some(request) = requests.get(call.request) {
            search.complete(&mut call, request, index);
        }
        search.calls.get_mut(index).into_iter().for_each(|slot| *slot = call.clone());
    }
}

/// Whether `provider` could be added for an argument of `consumer`.
pub fn supplies(provider: &Profile, consumer: &Profile) -> bool {
    provider.only_reads()
        && consumer
            .parameters
            .iter()
            .any(|parameter| is_needed(parameter, consumer) && field_for(parameter, provider).is_some())
}

struct Search<'s, 'p, 'a> {
    sheet: &'s mut Sheet<'p>,
    providers: Vec<Entry<'a>>,
    relevance: &'s Relevance,
    calls: &'s mut Vec<Call<'a>>,
    /// The tools that are waiting for a provider.
    chain: Vec<usize>,
}

impl<'a> Search<'_, '_, 'a> {
    /// `position` is that of the asked call; it can only take from the asked calls before it.
    fn complete(&mut self, call: &mut Call<'a>, request: &Request<'a>, position: usize) {
        self.chain.push(call.entry.index);
        for (index, parameter) in call.parameters() {
            if !self.is_wanting(call, index, parameter) {
                continue;
            }
            let earlier = self.earlier_provider(call, parameter, position);
            if let Some((source, output)) =
                earlier.or_else(|| self.new_provider(call, index, parameter, request, position))
            {
                let source = Source::Output { call: source, pointer: output.pointer.clone() };
                call.set(Argument { parameter: index, source, extent: None, score: 0.0, certainty: IMPLIED_CERTAINTY });
            }
        }
        self.chain.pop();
    }

    /// The argument is absent, or it should be an identifier and is only a name.
    fn is_wanting(&self, call: &Call, index: usize, parameter: &Parameter) -> bool {
        let prompt = self.sheet.prompt;
        is_needed(parameter, call.entry.profile)
            && match call.argument(index) {
                None => true,
                Some(Argument { source: Source::Literal(_), extent: Some(extent), score, .. }) => {
                    let is_code = prompt.spans_in(*extent).any(|(_, span)| {
                        span.extent == *extent
                            && matches!(span.kind, Kind::Quoted | Kind::Code | Kind::Number | Kind::Url | Kind::Email)
                    });
                    let is_acronym = prompt
                        .tokens
                        .within(*extent)
                        .iter()
                        .all(|token| token.form != Form::Word || !token.text.contains(char::is_lowercase));
                    *score < 0.0 || parameter.is_identifier && !is_code && !is_acronym
                }
                Some(_) => false,
            }
    }

    /// A call that is in the plan already: one that this call takes from, or one that an earlier clause asks for.
    fn earlier_provider(&self, call: &Call, parameter: &Parameter, position: usize) -> Option<(usize, &'a Output)> {
        let own = call.sources().filter(|_| !is_one_end(parameter) || !parameter.is_identifier);
        let asked = (0..position).rev().filter(|_| !is_one_end(parameter));
        own.chain(asked).find_map(|index| {
            let source = self.calls.get(index)?;
            let is_related =
                kinship(parameter, call.entry.profile, source.entry.profile) > 0.0 || parameter.is_identifier;
            Some((
                index,
                field_for(parameter, source.entry.profile)
                    .filter(|_| is_related && source.entry.index != call.entry.index)?,
            ))
        })
    }

    fn new_provider(
        &mut self,
        call: &Call<'a>,
        index: usize,
        parameter: &Parameter,
        request: &Request<'a>,
        position: usize,
    ) -> Option<(usize, &'a Output)> {
        let unused =
            self.providers.iter().filter(|entry| self.chain.len() <= MAX_DEPTH && !self.chain.contains(&entry.index));
        let mut options: Vec<(f32, Entry, &Output)> = unused
            .filter_map(|&entry| {
                let output = field_for(parameter, entry.profile)?;
                let kinship = kinship(parameter, call.entry.profile, entry.profile);
                let is_specific = parameter.is_identifier && parameter.name.len() > 1;
                let merit = name_match(parameter, entry.profile, output)
                    + 2.0 * kinship
                    + 0.2 * self.relevance.total(entry.index);
                (kinship > 0.0 || is_specific).then_some((merit, entry, output))
            })
            .collect();
        options.sort_by(|one, other| other.0.total_cmp(&one.0));
        options.into_iter().take(MAX_TRIED).find_map(|(_, entry, output)| {
            let mut provider = self.provider_call(entry, call, index, request);
            let before = self.calls.len();
            self.complete(&mut provider, request, position);
            if provider.arguments.is_empty() && provider.lacking().next().is_some() {
                self.calls.truncate(before);
                return None;
            }
            let same = self
                .calls
                .iter()
                .enumerate()
                .position(|(at, other)| (other.is_implied || at < position) && other.is_same(&provider));
            Some((
                same.unwrap_or_else(|| {
                    self.calls.push(provider);
                    self.calls.len() - 1
                }),
                output,
            ))
        })
    }

    /// The provider with its arguments from the same clauses. For `origin_id` it prefers the value that `origin` would.
    fn provider_call(
        &mut self,
        entry: Entry<'a>,
        consumer: &Call<'a>,
        wanted: usize,
        request: &Request<'a>,
    ) -> Call<'a> {
        let prompt = self.sheet.prompt;
        let given = consumer.argument(wanted).and_then(|given| given.extent);
        let topics =
            consumer.entry.profile.parameters.get(wanted).map(|parameter| parameter.topics).unwrap_or_default();
        let mut pool = pool(self.sheet, &Request { entry, ..request.clone() });
        for Candidate { extent, score, .. } in &mut pool {
            let lead = prompt.tokens.before(extent.start, 1).word.topics;
            let is_same_end = [Topic::Start, Topic::End].into_iter().any(|end| topics.has(end) && lead.has(end));
            *score += 4.0 * f32::from(is_same_end) + f32::from(given == Some(*extent));
        }
        let arguments = call::arguments(prompt, entry, &assign(entry.profile, &pool));
        Call { entry, arguments, is_implied: true, repeat_certainty: 1.0, ..*consumer }
    }
}

/// A tool that requires nothing still needs the identifier of what it is to look at.
fn is_needed(parameter: &Parameter, profile: &Profile) -> bool {
    let is_subject = || {
        parameter.is_identifier
            && !profile.parameters.iter().any(|other| other.is_required)
            && profile.parameters.first().is_some_and(|first| first.path == parameter.path)
    };
    parameter.default.is_none() && (parameter.is_required || is_subject())
}

fn is_one_end(parameter: &Parameter) -> bool {
    parameter.topics.has(Topic::Start) || parameter.topics.has(Topic::End)
}

/// The provider's field for this parameter, unless it only passes on an argument of its own.
fn field_for<'a>(parameter: &Parameter, provider: &'a Profile) -> Option<&'a Output> {
    let scored = provider.outputs.iter().map(|output| (name_match(parameter, provider, output), output));
    let (fit, output) = scored.reduce(|best, other| if other.0 > best.0 { other } else { best })?;
    let is_echo = provider
        .parameters
        .iter()
        .any(|own| is_needed(own, provider) && (own.name == output.name || own.name == parameter.name));
    (fit >= MIN_NAME_MATCH && !is_echo).then_some(output)
}

/// How much of the provider's name is in the consumer's name or in the parameter's words: from 0 to 1.
fn kinship(parameter: &Parameter, consumer: &Profile, provider: &Profile) -> f32 {
    let is_shared = |noun: &&Term| {
        [&consumer.nouns, &parameter.name, &parameter.description].iter().any(|terms| noun.best_likeness(terms) > 0.0)
    };
    provider.nouns.iter().filter(is_shared).count() as f32 / provider.nouns.len().max(1) as f32
}
