//! Why a use case gave no answer. None of these is ever an allow.

use crate::compiler::CompileError;
use crate::events::journal::JournalError;
use crate::store::{StoreError, ToolSetError};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The message starts with the field.
    #[error("{0}")]
    Invalid(String),
    #[error("{0}")]
    NotFound(String),
    #[error("{0}")]
    Conflict(String),
    #[error("{detail}")]
    TooMany { detail: String, retry_after_seconds: u32 },
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    Journal(#[from] JournalError),
    #[error("an answer could not be encoded: {0}")]
    Encoding(#[from] serde_json::Error),
}

impl From<CompileError> for Error {
    fn from(error: CompileError) -> Self {
        Self::Invalid(error.to_string())
    }
}

impl From<ToolSetError> for Error {
    fn from(error: ToolSetError) -> Self {
        Self::Invalid(error.to_string())
    }
}

impl Error {
    /// Refuses a text that is blank or longer than `max_bytes`.
    pub(super) fn check_text(field: &str, text: &str, max_bytes: usize) -> Result<(), Self> {
        if text.trim().is_empty() {
            return Err(Self::Invalid(format!("{field}: must not be empty")));
        }
        if text.len() > max_bytes {
            return Err(Self::Invalid(format!("{field}: {} bytes are more than the limit of {max_bytes}", text.len())));
        }
        Ok(())
    }
}
