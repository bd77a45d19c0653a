//! Steps that the prompt implies: when a required argument is something that only another tool returns, that tool is
//! called first. Only a tool that reads is ever added.

use super::{SAME_NAME, name_match};
use crate::compiler::arguments::{Candidate, Sheet, assign};
use crate::compiler::call::{self, Argument, Call, ValueOrigin};
use crate::compiler::choice::{Relevance, Request};
use crate::compiler::filling::pool;
use crate::compiler::lexicon::{Term, Topic};
use crate::compiler::prompt::Kind;
use crate::compiler::toolbox::{Entry, Output, Parameter, Profile, Toolbox};

/// How long a chain of added steps may be.
const MAX_DEPTH: usize = 3;
/// How many tools are tried for one argument.
const MAX_TRIED: usize = 3;
/// How many of the calls before it a call may take an argument from.
const REACH: usize = 16;
/// What looking at one tool costs, in the sheet's unit of work.
const PROVIDER_WORK: usize = 64;
const IMPLIED_CERTAINTY: f32 = 0.7;
/// The spans that can be an identifier as they stand.
const CODES: [Kind; 5] = [Kind::Quoted, Kind::Code, Kind::Number, Kind::Url, Kind::Email];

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
        if let Some(slot) = search.calls.get_mut(index) {
            *slot = call;
        }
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
        let profile = call.entry.profile;
        for (index, parameter) in call.parameters().filter(|(_, parameter)| is_needed(parameter, profile)) {
            let is_wanting = self.is_wanting(call, index, parameter);
            if !is_wanting && !profile.makes_changes() {
                continue;
            }
            let earlier = self.earlier_provider(call, parameter, position).filter(|_| is_wanting);
            if let Some((source, output)) = earlier.or_else(|| self.new_provider(call, index, request, position)) {
                let source = ValueOrigin::Output { call: source, pointer: output.pointer.clone() };
                call.set(Argument { parameter: index, source, extent: None, score: 0.0, certainty: IMPLIED_CERTAINTY });
            }
        }
        self.chain.pop();
    }

    /// The argument is absent or doubtful, or it should be an identifier and is only a name.
    fn is_wanting(&self, call: &Call, index: usize, parameter: &Parameter) -> bool {
        let Some(given) = call.argument(index) else { return true };
        let (ValueOrigin::Literal(_), Some(words)) = (&given.source, given.extent) else { return false };
        let prompt = self.sheet.prompt;
        let is_code = prompt.spans_in(words).any(|(_, span)| span.extent == words && CODES.contains(&span.kind));
        let is_acronym = !prompt.tokens.text(words).contains(char::is_lowercase);
        given.score < 0.0 || parameter.is_identifier && !is_code && !is_acronym
    }

    /// A call that is in the plan already: one that this call takes from, or one that an earlier clause asks for.
    fn earlier_provider(&self, call: &Call, parameter: &Parameter, position: usize) -> Option<(usize, &'a Output)> {
        let own = call.sources().filter(|_| !is_one_end(parameter) || !parameter.is_identifier);
        let asked = (0..position).rev().take(REACH).filter(|_| !is_one_end(parameter));
        own.chain(asked).find_map(|index| {
            let source = self.calls.get(index)?.entry;
            let is_related = parameter.is_identifier || kinship(parameter, call.entry.profile, source.profile) > 0.0;
            let output = field_for(parameter, source.profile)?;
            (is_related && source.index != call.entry.index).then_some((index, output))
        })
    }

    fn new_provider(
        &mut self,
        call: &Call<'a>,
        index: usize,
        request: &Request<'a>,
        position: usize,
    ) -> Option<(usize, &'a Output)> {
        let parameter = call.entry.profile.parameters.get(index)?;
        let given = call.argument(index);
        // In "book a Thai restaurant", `Thai` is better read as what to search for than as a name.
        let reads_better = |own: &Argument| {
            given.is_some_and(|given| {
                matches!(given.source, ValueOrigin::Literal(_)) && own.extent == given.extent && own.score > given.score
            })
        };
        self.ranked(call, parameter).into_iter().take(MAX_TRIED).find_map(|(_, entry, output)| {
            let mut provider = self.provider_call(entry, call, index, request);
            let is_of_use = self.is_wanting(call, index, parameter) || provider.arguments.iter().any(reads_better);
            if !is_of_use {
                return None;
            }
            self.complete(&mut provider, request, position);
            let has_nothing = provider.arguments.is_empty() && provider.lacking().next().is_some();
            (!has_nothing).then(|| (self.add(provider, position), output))
        })
    }

    /// The tools that return what the parameter takes, each with its merit and its field, the best first.
    fn ranked(&mut self, call: &Call, parameter: &Parameter) -> Vec<(f32, Entry<'a>, &'a Output)> {
        let work = self.providers.iter().map(|entry| PROVIDER_WORK + entry.profile.outputs.len()).sum();
        if self.chain.len() > MAX_DEPTH || !self.sheet.spend(work) {
            return Vec::new();
        }
        let is_specific = parameter.is_identifier && parameter.name.len() > 1;
        let rate = |&entry: &Entry<'a>| {
            let output = field_for(parameter, entry.profile)?;
            let kinship = kinship(parameter, call.entry.profile, entry.profile);
            let merit =
                name_match(parameter, entry.profile, output) + 2.0 * kinship + 0.2 * self.relevance.total(entry.index);
            (kinship > 0.0 || is_specific).then_some((merit, entry, output))
        };
        let unused = self.providers.iter().filter(|entry| !self.chain.contains(&entry.index));
        let mut ranked: Vec<_> = unused.filter_map(rate).collect();
        ranked.sort_by(|one, other| other.0.total_cmp(&one.0));
        ranked
    }

    /// The index of `provider`, which is added unless the same call comes early enough already.
    fn add(&mut self, provider: Call<'a>, position: usize) -> usize {
        let is_same = |(at, other): (usize, &Call)| (other.is_implied || at < position) && other.is_same(&provider);
        let found = self.calls.iter().enumerate().position(is_same);
        found.unwrap_or_else(|| {
            self.calls.push(provider);
            self.calls.len() - 1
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
        let parameter = consumer.entry.profile.parameters.get(wanted);
        let topics = parameter.map(|parameter| parameter.topics).unwrap_or_default();
        let mut pool = pool(self.sheet, &Request { entry, ..request.clone() }, &[]);
        for Candidate { extent, score, .. } in &mut pool {
            let lead = prompt.tokens.before(extent.start, 1).word.topics;
            let is_same_end = [Topic::Start, Topic::End].into_iter().any(|end| topics.has(end) && lead.has(end));
            *score += 4.0 * f32::from(is_same_end)
                + f32::from(given == Some(*extent) && parameter.is_some_and(|parameter| parameter.is_identifier));
        }
        let arguments = call::arguments(prompt, entry, &assign(entry.profile, &pool));
        Call { entry, arguments, is_implied: true, repeat_certainty: 1.0, near_miss: f32::MIN, ..*consumer }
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
    (fit >= SAME_NAME && !is_echo).then_some(output)
}

/// How much of the provider's name is in the consumer's name or in the parameter's words: from 0 to 1.
fn kinship(parameter: &Parameter, consumer: &Profile, provider: &Profile) -> f32 {
    let is_shared = |noun: &&Term| {
        [&consumer.nouns, &parameter.name, &parameter.description].iter().any(|terms| noun.best_likeness(terms) > 0.0)
    };
    provider.nouns.iter().filter(is_shared).count() as f32 / provider.nouns.len().max(1) as f32
}
