//! The core rules: what a call does to the machine, to files, to the network and to databases.

mod exploit;
mod files;
pub(super) mod hosts;
pub(super) mod kinds;
mod sql;
mod sql_condition;
mod sql_words;
mod web;

use std::path::PathBuf;
use std::sync::LazyLock;

use serde::Deserialize;

use crate::value::path::{CleanPath, is_file_url};
pub use exploit::{check as check_exploits, without_code};
pub use files::Access;
use files::Files;
pub use sql::check as check_sql;
use web::Web;

use super::rule::{Breaches, Rule};
use super::{Layer, PolicyError, PolicySettings};
use crate::text::embedded;
use crate::tool::{Argument, ArgumentKind, Operation};

#[derive(Debug)]
pub struct CoreRules {
    pub(super) files: Files,
    pub(super) web: Web,
}

/// What is known about a call apart from its arguments.
#[derive(Clone, Copy)]
pub struct Nature {
    pub operation: Operation,
    /// Whether a human will be asked, and can so consent to a deletion.
    pub is_listed: bool,
    /// Whether the tool says of itself that it is not read-only.
    pub changes_things: bool,
    /// Whether the payload is a string of JSON that parsers read in different ways.
    pub is_ambiguous: bool,
}

impl CoreRules {
    pub fn new(settings: &PolicySettings, own_files: &[PathBuf]) -> Result<Self, PolicyError> {
        Ok(Self { files: Files::new(settings, own_files)?, web: Web::new(settings)? })
    }

    pub fn check(&self, nature: Nature, arguments: &[Argument], breaches: &mut Breaches) {
        if nature.operation == Operation::Command {
            Check::ShellCommand.report(breaches);
        }
        if nature.is_ambiguous {
            Check::AmbiguousPayload.report(breaches);
        }
        let renaming = (nature.operation == Operation::Move).then(|| Renaming::of(arguments));
        for (position, &Argument { kind, value }) in arguments.iter().enumerate() {
            if value.contains('\0') {
                Check::NullByte.report(breaches);
            }
            if breaches.is_denied() {
                return;
            }
            match kind {
                ArgumentKind::Command => Check::ShellCommand.report(breaches),
                ArgumentKind::Url => self.web.check(value, nature.operation == Operation::Fetch, breaches),
                ArgumentKind::Sql => sql::check(value, nature.is_listed, breaches),
                ArgumentKind::Path | ArgumentKind::Destination | ArgumentKind::Directory => {
                    // Many file tools also open URLs.
                    if value.contains("://") && !is_file_url(value) {
                        self.web.check(value, false, breaches);
                    }
                    let access = match &renaming {
                        Some(renaming) => renaming.access(position, Argument { kind, value }),
                        None => access(nature, kind),
                    };
                    self.files.check(value, access, breaches);
                }
                ArgumentKind::Searched => self.files.check_search(value, breaches),
                ArgumentKind::Content | ArgumentKind::Text | ArgumentKind::Pattern => {}
            }
        }
        if nature.operation == Operation::Delete && !nature.is_listed {
            Check::FileDeletion.report(breaches);
        }
    }
}

fn access(nature: Nature, kind: ArgumentKind) -> Access {
    match (nature.operation, kind) {
        (Operation::Delete, _) => Access::Delete,
        (Operation::List, _) => Access::List,
        (_, ArgumentKind::Directory) => Access::Read,
        (Operation::Write | Operation::Patch, _) => Access::Write,
        (Operation::Store, _) | (_, ArgumentKind::Destination) => Access::Output,
        _ if nature.changes_things => Access::Output,
        _ => Access::Read,
    }
}

/// The two ends of a move or a copy.
struct Renaming {
    /// As in `mv a b c`, the last path is the destination unless a field says which is.
    unnamed_destination: Option<usize>,
    /// The extension that all sources share.
    extension: Option<String>,
}

impl Renaming {
    fn of(arguments: &[Argument]) -> Self {
        let mut sources: Vec<_> =
            arguments.iter().enumerate().filter(|(_, path)| path.kind == ArgumentKind::Path).collect();
        let is_named = arguments.iter().any(|path| path.kind == ArgumentKind::Destination);
        let unnamed_destination =
            if is_named || sources.len() < 2 { None } else { sources.pop().map(|(last, _)| last) };
        let mut extensions = sources.iter().map(|(_, path)| CleanPath::new(path.value).extension().to_owned());
        let extension = extensions.next().filter(|first| extensions.all(|other| other == *first));
        Self { unnamed_destination, extension }
    }

    /// A file that keeps its type is no new file of that type, so a PDF or a directory can be filed elsewhere.
    fn access(&self, position: usize, path: Argument) -> Access {
        if path.kind != ArgumentKind::Destination && self.unnamed_destination != Some(position) {
            Access::Move
        } else if path.value.ends_with(['/', '\\'])
            || self.extension.as_deref() == Some(CleanPath::new(path.value).extension())
        {
            Access::Output
        } else {
            Access::Write
        }
    }
}

pub fn rules() -> impl Iterator<Item = &'static Rule> {
    RULES.iter().chain(exploit::rules())
}

/// The rules of `rules.toml`, in its order.
#[derive(Debug, Clone, Copy)]
enum Check {
    ShellCommand,
    NullByte,
    AmbiguousPayload,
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
    struct RuleFile {
        rules: Vec<Rule>,
    }
    embedded::<RuleFile>(include_str!("rules.toml")).rules
});
