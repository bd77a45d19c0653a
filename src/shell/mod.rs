//! Turns a shell command into the reads, writes, deletions, requests and programs that it holds. Nothing is run.
//!
//! | step | where |
//! | --- | --- |
//! | parse | `syntax` |
//! | follow lists, pipes, folders and variables | `walk`, `expand`, `builtins` |
//! | look a program up, and sort its arguments | `program`, `programs/*.toml`, `arguments` |
//! | say what it does with them | `invoke`, `transfer`, `packages`, `tasks`; `git` and `find` have their own grammar |
//! | look into a script in another language | `inline` |

mod act;
mod arguments;
mod builtins;
mod expand;
mod find;
mod git;
mod inline;
mod invoke;
mod packages;
mod patch;
mod program;
mod site;
mod syntax;
mod tasks;
#[cfg(test)]
mod tests;
mod transfer;
pub mod unknown;
mod vocabulary;
mod walk;

pub use act::{Act, ActKind, Deed, DeedKind, FileUse, Wording};
pub use invoke::is_script;
pub use program::{Program, Programs};
pub use site::{Site, below, file_name, home_of};
pub use walk::Walk;

pub const MAX_COMMAND_BYTES: usize = 256 << 10;

/// Of brackets, quotes, substitutions, wrappers and function calls together.
pub const MAX_DEPTH: usize = 32;

pub const MAX_ACTS: usize = 4096;

/// The bytes that following one call may expand, copy and parse. A command costs `STEP_COST` besides.
const MAX_WORK: usize = 4 << 20;
const STEP_COST: usize = 512;

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum Unreadable {
    #[error("it is not valid shell syntax")]
    Syntax,
    #[error("it is longer than {MAX_COMMAND_BYTES} bytes")]
    TooLong,
    #[error("it is nested more than {MAX_DEPTH} deep")]
    TooDeep,
    #[error("it expands to too many steps")]
    TooMuchWork,
}
