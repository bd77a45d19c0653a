//! The tools that a request gets when it brings none.

use std::sync::Arc;

use super::{Gateway, Sealed};
use crate::store::ToolSet;

impl Gateway {
    pub(super) fn catalogue(&self, sealed: &Sealed) -> Arc<ToolSet> {
        sealed.catalogue.clone()
    }
}
