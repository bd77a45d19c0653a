//! What programs do, as data. `docs/coding.md` explains the fields.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use serde::Deserialize;
use serde::de::IntoDeserializer;

use super::unknown::may_match;
use super::{DeedKind, Wording};
use crate::text::{WordList, embedded};

/// How far among a program's operands `**` looks for a subcommand.
pub(super) const MAX_SUBCOMMAND_WORDS: usize = 6;

const FILES: [&str; 6] = [
    include_str!("programs/files.toml"),
    include_str!("programs/runners.toml"),
    include_str!("programs/git.toml"),
    include_str!("programs/packages.toml"),
    include_str!("programs/services.toml"),
    include_str!("programs/system.toml"),
];

static BUILT_IN: LazyLock<Programs> = LazyLock::new(|| {
    #[derive(Deserialize)]
    struct File {
        programs: Vec<Program>,
    }
    Programs::new(FILES.iter().flat_map(|source| embedded::<File>(source).programs).collect())
});

/// One way to call some programs. The first entry that fits a command describes it.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Program {
    pub(super) run: Pattern,
    /// It fits only with one of these flags.
    #[serde(default)]
    pub(super) when: WordList,
    /// The options that take a value, by what the value is.
    #[serde(default)]
    pub(super) options: BTreeMap<Role, WordList>,
    #[serde(default)]
    pub(super) operands: Operands,
    /// The operand that is meant if the repeated one is left out.
    pub(super) default: Option<String>,
    #[serde(default)]
    pub(super) prints: Prints,
    pub(super) does: Option<DeedKind>,
    #[serde(default)]
    pub(super) asked: Wording,
    /// Commands that need no human, and commands that do not run unasked.
    #[serde(default)]
    pub allows: Vec<String>,
    #[serde(default)]
    pub stops: Vec<String>,
}

/// What an argument is to its program.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    /// Of an option: it takes no value here, whatever it does elsewhere.
    Flag,
    Text,
    /// Text, which as an operand is left out if an option gives it.
    Pattern,
    /// A `sed` or `awk` program, likewise.
    Filter,
    /// Anything. It counts as read if it looks like a path.
    Argument,
    List,
    Read,
    Search,
    Write,
    /// A file that gets the program's input.
    Store,
    Folder,
    Alter,
    Revert,
    Delete,
    DeleteTree,
    /// The ends of a copy, here or on another machine.
    Source,
    Moved,
    Destination,
    /// The folder to work in.
    Chdir,
    Volume,
    Url,
    /// A route of the service that the program is signed in to.
    Endpoint,
    /// A name for DNS, which whoever owns its domain gets to see.
    Lookup,
    /// A host that gets the program's input, and its port.
    Peer,
    Port,
    Method,
    /// Data to send, or `@` and a file.
    Body,
    Upload,
    Download,
    /// A database's host, or its name or address.
    Host,
    Database,
    Query,
    QueryFile,
    /// Code in the shell's language, and in another.
    Shell,
    Code,
    /// From here to `Tool`, each takes all that follows as its own arguments.
    Command,
    /// Shell code, and a script that is only checked.
    ShellLine,
    Unrun,
    /// A command in a container or on another machine.
    Guest,
    /// A command that is given the names which the program finds.
    Found,
    Script,
    ShellScript,
    /// A package that is fetched and run.
    Tool,
    Package,
    /// A list of packages.
    Manifest,
    /// A container image, whose registry the user must have named.
    Image,
    /// Anything that the command spells out.
    Known,
    /// A script or a target of the project, which its name may give away.
    Task,
    /// What the user must have named, and what they may have left open.
    Name,
    Target,
}

/// What a program's output is.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Prints {
    #[default]
    Unknown,
    /// Lines of its input or its files.
    Lines,
    /// The names of files below its operands.
    Paths,
    /// A number or a plain name.
    Name,
    Decoded,
    Secret,
    /// Nothing that matters, even to `eval`.
    Nothing,
    /// Nothing: what it fetches goes to a file that is named after the address.
    Saved,
}

/// The programs' names, and then their subcommands. Each word lists its choices.
#[derive(Debug, Clone, Deserialize)]
#[serde(try_from = "String")]
pub(super) struct Pattern {
    names: Vec<String>,
    words: Vec<Vec<String>>,
}

/// Roles in order. One may end in `...`, and takes all the operands that the others leave.
#[derive(Debug, Clone, Deserialize)]
#[serde(try_from = "String")]
pub(super) struct Operands {
    pub first: Vec<Role>,
    pub repeated: Role,
    pub last: Vec<Role>,
}

#[derive(Debug, Default)]
pub struct Programs {
    entries: Vec<Program>,
    by_name: FxHashMap<String, Vec<usize>>,
}

impl Programs {
    /// The operator's entries, which come before the built-in ones.
    pub fn new(entries: Vec<Program>) -> Self {
        let mut by_name = FxHashMap::<_, Vec<_>>::default();
        for (place, entry) in entries.iter().enumerate() {
            entry.run.names.iter().for_each(|name| by_name.entry(name.clone()).or_default().push(place));
        }
        Self { entries, by_name }
    }

    #[cfg(test)]
    pub fn built_in() -> &'static [Program] {
        &BUILT_IN.entries
    }

    pub(super) fn named(&self, name: &str) -> Vec<&Program> {
        let tables = [self, &BUILT_IN].into_iter();
        let places = tables.flat_map(|table| table.by_name.get(name).into_iter().flatten().map(move |at| (table, *at)));
        places.filter_map(|(table, at)| table.entries.get(at)).collect()
    }
}

impl Program {
    /// Whether it fits any call of its programs. Its options hold for their other entries too.
    pub(super) fn is_general(&self) -> bool {
        !self.has_subcommand() && self.when.iter().next().is_none()
    }

    pub(super) fn has_subcommand(&self) -> bool {
        !self.run.words.is_empty()
    }

    pub(super) fn role_of(&self, option: &str) -> Option<Role> {
        self.options.iter().find(|(_, options)| options.has(option)).map(|(role, _)| *role)
    }
}

impl Role {
    pub(super) fn takes_the_rest(self) -> bool {
        matches!(
            self,
            Self::Command
                | Self::ShellLine
                | Self::Unrun
                | Self::Guest
                | Self::Found
                | Self::Script
                | Self::ShellScript
                | Self::Tool
        )
    }
}

impl Pattern {
    /// How many operands its subcommands take up, if they are there.
    pub fn length_in(&self, operands: &[&str]) -> Option<usize> {
        let (mut length, mut skips) = (0, false);
        for choices in &self.words {
            if choices.iter().any(|choice| choice == "**") {
                skips = true;
                continue;
            }
            let mut reach = operands.iter().skip(length).take(if skips { MAX_SUBCOMMAND_WORDS } else { 1 });
            length += 1 + reach.position(|operand| choices.iter().any(|choice| may_match(choice, operand)))?;
            skips = false;
        }
        Some(length)
    }
}

impl TryFrom<String> for Pattern {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let mut words = text.split_whitespace().map(|word| word.split('|').map(str::to_lowercase).collect());
        Ok(Self { names: words.next().ok_or("it must start with a program's name")?, words: words.collect() })
    }
}

impl Default for Operands {
    fn default() -> Self {
        Self { first: Vec::new(), repeated: Role::Argument, last: Vec::new() }
    }
}

impl TryFrom<String> for Operands {
    type Error = serde::de::value::Error;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let role = |word: &str| Role::deserialize(IntoDeserializer::<Self::Error>::into_deserializer(word));
        let roles = |words: &str| words.split_whitespace().map(role).collect::<Result<Vec<_>, _>>();
        let (first, last) = text.split_once("...").unzip();
        let mut first = roles(first.unwrap_or(&text))?;
        let repeated = last.and_then(|_| first.pop()).unwrap_or(Role::Argument);
        Ok(Self { first, repeated, last: roles(last.unwrap_or_default())? })
    }
}
