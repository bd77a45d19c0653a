//! What a command or a tool does, in the terms in which it is judged.

use std::rc::Rc;

use serde::Deserialize;

#[derive(Debug, Clone)]
pub struct Act {
    pub kind: ActKind,
    /// The simple command that does it, expanded.
    pub line: Rc<str>,
}

#[derive(Debug, Clone)]
pub enum ActKind {
    /// On a resolved path.
    File(FileUse, String),
    /// A text that is put in a file, and may be run later.
    Content {
        path: String,
        text: String,
    },
    Request {
        url: String,
        sends: bool,
    },
    Query {
        text: String,
        is_remote: bool,
    },
    /// A program about which nothing more is known.
    Program(String),
    Deed(Box<Deed>),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum FileUse {
    List,
    Read,
    /// Reads all that lies below.
    Search,
    Run,
    Write,
    /// Writes what came from the network.
    Download,
    MakeFolder,
    /// Moves it, links to it or changes who may use it, with all that lies below.
    Alter,
    /// Puts back what version control has.
    Revert,
    Delete,
    DeleteTree,
}

/// Something that the user must have asked for.
#[derive(Debug, Clone)]
pub struct Deed {
    pub kind: DeedKind,
    /// The command's own word for it.
    pub verb: String,
    pub wording: Wording,
    /// What the user must have named.
    pub names: Vec<String>,
    /// What the user may have left to the agent.
    pub targets: Vec<String>,
}

/// How a user asks for a deed. Each is a list of words.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Wording {
    /// In place of those of its kind.
    pub verbs: String,
    /// What a user may call the thing that it is done to.
    pub about: String,
    /// One of these must have been said.
    pub needs: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum DeedKind {
    Push,
    Publish,
    Deploy,
    Post,
    Upload,
    Install,
    Discard,
    Destroy,
    Administer,
    SkipChecks,
    ShowCredential,
    RemoteCode,
    Unresolved,
    GitSettings,
    AgentSettings,
    OwnProcess,
}

impl Deed {
    pub fn new(kind: DeedKind) -> Self {
        Self { kind, verb: String::new(), wording: Wording::default(), names: Vec::new(), targets: Vec::new() }
    }

    pub fn naming(kind: DeedKind, name: &str) -> Self {
        Self { names: vec![name.to_owned()], ..Self::new(kind) }
    }

    pub fn needing(mut self, words: &str) -> Self {
        words.clone_into(&mut self.wording.needs);
        self
    }
}

impl From<Deed> for ActKind {
    fn from(deed: Deed) -> Self {
        Self::Deed(deed.into())
    }
}
