//! The core rules: what a call does to the machine, to files, to the network and to databases.

mod exploit;
mod files;
mod hosts;
mod path;
mod sql;
mod web;

use std::path::PathBuf;
use std::sync::LazyLock;

use serde::Deserialize;

pub use exploit::check as check_exploits;
use files::{Access, Files};
use web::Web;

use super::rule::{Breaches, Rule, embedded};
use super::{Layer, PolicyError, PolicySettings};
use crate::tool::{Argument, ArgumentKind, Operation};

#[derive(Debug)]
pub struct CoreRules {
    files: Files,
    web: Web,
}

/// What is known about a call apart from its arguments.
#[derive(Clone, Copy)]
pub struct Permits {
    pub operation: Operation,
    /// Whether a human will be asked, and can so consent to a deletion.
    pub is_listed: bool,
    /// Whether the tool says of itself that it is not read-only.
    pub changes_things: bool,
}

impl CoreRules {
    pub fn new(settings: &PolicySettings, own_files: &[PathBuf]) -> Result<Self, PolicyError> {
        Ok(Self { files: Files::new(settings, own_files)?, web: Web::new(settings)? })
    }

    pub fn check(&self, permits: Permits, arguments: &[Argument], breaches: &mut Breaches) {
        if permits.operation == Operation::Command {
            Check::ShellCommand.report(breaches);
        }
        for (position, &Argument { kind, value }) in arguments.iter().enumerate() {
            if value.contains('\0') {
                Check::NullByte.report(breaches);
            }
            if breaches.is_denied() {
                return;
            }
            match kind {
                ArgumentKind::Command => Check::ShellCommand.report(breaches),
                ArgumentKind::Url => self.web.check(value, permits.operation == Operation::Fetch, breaches),
                ArgumentKind::Sql => sql::check(value, permits.is_listed, breaches),
                ArgumentKind::Path | ArgumentKind::Destination => {
                    // Many file tools also open URLs.
                    if value.contains("://") && !path::is_file_url(value) {
                        self.web.check(value, false, breaches);
                    }
                    self.files.check(value, access(permits, arguments, position), breaches);
                }
                ArgumentKind::Content | ArgumentKind::Text => {}
            }
        }
        if permits.operation == Operation::Delete && !permits.is_listed {
            Check::FileDeletion.report(breaches);
        }
    }
}

/// What the tool does with the path at `position`.
fn access(permits: Permits, arguments: &[Argument], position: usize) -> Access {
    let is_destination = arguments.get(position).is_some_and(|path| path.kind == ArgumentKind::Destination);
    match permits.operation {
        Operation::Write => Access::Write,
        Operation::Delete => Access::Delete,
        // `mv a b c/` ends with its destination.
        Operation::Move
            if is_destination || (position > 0 && position + 1 == arguments.len() && is_all_paths(arguments)) =>
        {
            Access::Write
        }
        Operation::Move => Access::Move,
        Operation::List => Access::List,
        // A commit names files, and does not show what is in them.
        Operation::Store if !is_destination => Access::List,
        _ if is_destination || permits.changes_things => Access::Output,
        _ => Access::Read,
    }
}

fn is_all_paths(arguments: &[Argument]) -> bool {
    arguments.iter().all(|argument| argument.kind == ArgumentKind::Path)
}

pub fn rules() -> impl Iterator<Item = &'static Rule> {
    RULES.iter().chain(exploit::rules())
}

/// The rules of `rules.toml`, in its order.
#[derive(Debug, Clone, Copy)]
enum Check {
    ShellCommand,
    NullByte,
    OwnFile,
    ProtectedFile,
    SecretFile,
    SystemFile,
    ConfigFile,
    SourceFile,
    UnwritableFile,
    FileDeletion,
    MalformedUrl,
    UrlScheme,
    LocalAddress,
    RestrictedDomain,
    UrlCredentials,
    DestructiveSql,
    SqlEscape,
    SqlTampering,
    SqlAdministration,
    UnreadableSql,
}

impl Check {
    fn report(self, breaches: &mut Breaches) {
        breaches.report(Layer::Core, self.rule());
    }

    #[expect(clippy::indexing_slicing, reason = "each rule's examples must be refused under its own id")]
    fn rule(self) -> &'static Rule {
        &RULES[self as usize]
    }
}

static RULES: LazyLock<Vec<Rule>> = LazyLock::new(|| {
    #[derive(Deserialize)]
    struct Source {
        rules: Vec<Rule>,
    }
    embedded::<Source>(include_str!("rules.toml")).rules
});
