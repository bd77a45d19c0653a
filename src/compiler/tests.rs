use serde_json::Value;

use super::Toolbox;
use crate::tool::{Catalogue, ToolOverrides};

pub fn built_in() -> Toolbox {
    let definitions: Vec<Value> = serde_json::from_str(Catalogue::BUILT_IN).unwrap();
    Toolbox::new(Catalogue::parse(&definitions, &ToolOverrides::new()).unwrap())
}

/// A Monday.
pub fn now() -> jiff::ZonedDateTime {
    "2026-03-02T09:00:00-03:00[-03:00]".parse().unwrap()
}
