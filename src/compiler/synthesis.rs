//! The stages in their order.

use super::arguments::Sheet;
use super::call::Call;
use super::choice::{self, Relevance, Request};
use super::model::Model;
use super::prompt::Prompt;
use super::{Toolbox, filling, flow};

#[derive(Default)]
pub struct Synthesis<'a> {
    pub requests: Vec<Request<'a>>,
    pub calls: Vec<Call<'a>>,
    /// The probability that one more tool was asked for.
    pub next_tool: f32,
}

/// `None` if there are more than `max_calls`.
pub fn synthesize<'a>(prompt: &Prompt, toolbox: &'a Toolbox, model: &Model, max_calls: usize) -> Option<Synthesis<'a>> {
    let mut sheet = Sheet::new(prompt, &model.argument);
    let relevance = Relevance::new(prompt, toolbox);
    let offers = choice::offers(toolbox, &relevance, &mut sheet);
    let (chosen, next_tool) = choice::choose(prompt, &relevance, &offers, &model.choice);
    let requests = choice::requests(prompt, &relevance, &chosen);
    let calls = filling::fill(&mut sheet, &requests, max_calls, |_, _, _, features| model.repeat.score(features))?;
    let mut calls = flow::link(prompt, calls, max_calls, |_, _, features| model.link.score(features))?;
    flow::add_providers(&mut sheet, toolbox, &relevance, &requests, &mut calls, max_calls);
    if sheet.is_exhausted() {
        return Some(Default::default());
    }
    (calls.len() <= max_calls).then_some(Synthesis { requests, calls, next_tool })
}
