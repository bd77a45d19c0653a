//! The model proxy's readers, with stand-ins for what would bring in the whole gateway.

pub mod model;

pub enum Provider {
    OpenAi,
    Anthropic,
}

pub mod problem {
    pub struct Problem;
}

pub fn id(prefix: &str) -> String {
    prefix.to_owned()
}
