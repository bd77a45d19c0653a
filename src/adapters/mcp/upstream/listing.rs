//! What a server says that it has: tools, prompts, resources, templates and instructions.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use tokio::sync::Mutex;
use tokio::task::block_in_place;
use tokio::time::timeout;

use super::Upstream;
use super::connection::Connection;
use crate::adapters::mcp::fault::{CallError, Outage};
use crate::adapters::mcp::vetting::screen;
use crate::adapters::mcp::wire::{Object, Raw, RpcError, read};
use crate::json::{digest, with_whole_characters};

const MAX_PAGES: usize = 1024;
const MAX_LISTING_BYTES: usize = 8 << 20;
const MAX_INSTRUCTION_BYTES: usize = 64 << 10;

/// How long a client's list waits for a server, before it settles for that server's last one.
const LISTING_WAIT: Duration = Duration::from_secs(10);

/// The lists that are only asked for when a client needs them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Prompts,
    Resources,
    Templates,
}

/// An entry of such a list that screening has passed.
#[derive(Clone)]
pub struct Entry {
    /// Its name, URI or template.
    pub key: String,
    pub definition: Object,
}

pub struct Instructions {
    pub text: String,
    pub digest: String,
    pub is_flagged: bool,
}

#[derive(Default)]
pub(super) struct Listings {
    prompts: Listing,
    resources: Listing,
    templates: Listing,
}

#[derive(Default)]
struct Listing {
    is_fresh: AtomicBool,
    entries: parking_lot::Mutex<Arc<Vec<Entry>>>,
    /// What became of each entry's text, so that it is screened once. Held while the server is asked.
    vetted: Mutex<HashMap<String, Option<Entry>>>,
}

impl Kind {
    pub fn method(self) -> &'static str {
        match self {
            Self::Prompts => "prompts/list",
            Self::Resources => "resources/list",
            Self::Templates => "resources/templates/list",
        }
    }

    /// The member of a result that holds the list.
    pub fn member(self) -> &'static str {
        match self {
            Self::Prompts => "prompts",
            Self::Resources => "resources",
            Self::Templates => "resourceTemplates",
        }
    }

    fn key(self) -> &'static str {
        match self {
            Self::Prompts => "name",
            Self::Resources => "uri",
            Self::Templates => "uriTemplate",
        }
    }
}

impl Listings {
    pub fn outdate(&self, capability: &str) {
        for (own, listing) in
            [("prompts", &self.prompts), ("resources", &self.resources), ("resources", &self.templates)]
        {
            listing.is_fresh.fetch_and(own != capability, Ordering::Relaxed);
        }
    }
}

impl Upstream {
    /// Each definition's text. A server that has only prompts or resources need not know the method.
    pub(super) async fn list_tools(&self, connection: &Connection) -> Result<Vec<String>, Outage> {
        match pages(connection, "tools/list", "tools", self.gateway.sealed().settings.limits.tools.get()).await {
            Err(Outage::Listing(CallError::Refused(_))) if !connection.can("tools", None) => Ok(Vec::new()),
            listed => listed,
        }
    }

    /// The list as last seen, unless it is wanted `anew` or the server has announced a change.
    pub async fn entries(&self, kind: Kind, anew: bool) -> Arc<Vec<Entry>> {
        let (capability, listing) = match kind {
            Kind::Prompts => ("prompts", &self.listings.prompts),
            Kind::Resources => ("resources", &self.listings.resources),
            Kind::Templates => ("resources", &self.listings.templates),
        };
        self.started().await;
        let connection = self.link.borrow().live().filter(|connection| connection.can(capability, None)).cloned();
        let list = async {
            let mut vetted = listing.vetted.lock().await;
            let is_due = !listing.is_fresh.swap(true, Ordering::Relaxed) || anew;
            let Some(connection) = connection.filter(|_| is_due) else { return Ok(()) };
            let texts = match pages(&connection, kind.method(), kind.member(), usize::MAX).await {
                Err(Outage::Listing(CallError::Refused(error))) if error.code == RpcError::NO_METHOD => Vec::new(),
                listed => listed?,
            };
            let (known, mut entries) = (std::mem::take(&mut *vetted), Vec::new());
            block_in_place(|| {
                for text in texts {
                    let entry = known.get(&text).cloned().unwrap_or_else(|| self.vet_entry(kind, &text));
                    entries.extend(entry.clone());
                    vetted.insert(text, entry);
                }
            });
            *listing.entries.lock() = Arc::new(entries);
            Ok(())
        };
        if let Err(outage) = timeout(LISTING_WAIT, list).await.unwrap_or_else(|late| Err(Outage::Hung(late))) {
            listing.is_fresh.store(false, Ordering::Relaxed);
            self.warn(&outage.to_string(), &format!("{} failed", kind.method()));
        }
        listing.entries.lock().clone()
    }

    pub(super) fn take_instructions(&self, connection: &Connection) {
        let instructions = connection.instructions.as_ref().map(|text| {
            let text = text.get(..text.floor_char_boundary(MAX_INSTRUCTION_BYTES)).unwrap_or_default();
            let (digest, screened) =
                (digest(&text.into()), screen(&text.into(), &self.gateway.sealed().settings.screening));
            if let Err(objection) = &screened {
                let cause = format!("{objection}; their digest is {digest}");
                self.warn(&cause, "a server's instructions are withheld unless accepted_digests has them");
            }
            Arc::new(Instructions { text: text.to_owned(), digest, is_flagged: screened.is_err() })
        });
        self.instructions.store(instructions);
    }

    /// One entry that a client cannot parse would cost it the lists of all servers.
    fn vet_entry(&self, kind: Kind, text: &str) -> Option<Entry> {
        let mut definition = Object::parse(text)?;
        definition.retain(|_, value| value.get() != "null");
        let is_text = |name| !definition.has(name) || definition.text(name).is_some();
        let is_sound = definition.has("name") && ["name", "title", "description", "mimeType"].into_iter().all(is_text);
        let screened = read(text).ok().map(|entry| screen(&entry, &self.gateway.sealed().settings.screening));
        let cause = match (definition.text(kind.key()).filter(|_| is_sound), screened) {
            (Some(key), Some(Ok(()))) => return Some(Entry { key, definition }),
            (Some(key), Some(Err(objection))) => format!("{key:.200}: {objection}"),
            _ => "it is not valid".into(),
        };
        self.warn(&cause, &format!("an entry of {} is withheld", kind.method()));
        None
    }
}

/// Half a character is replaced, since some clients would refuse the whole list for it.
async fn pages(connection: &Connection, method: &str, member: &str, most: usize) -> Result<Vec<String>, Outage> {
    let (mut entries, mut bytes, mut cursor) = (Vec::new(), 0, None::<Raw>);
    for _ in 0..MAX_PAGES {
        let page = connection.ask(method, Object::default().with_some("cursor", cursor)).await;
        let page = page.map_err(Outage::Listing)?;
        bytes += page.raw(member).map_or(0, |list| list.get().len());
        let listed: Vec<Raw> = page.get(member).unwrap_or_default();
        entries.extend(listed.iter().map(|entry| with_whole_characters(entry.get()).into_owned()));
        cursor = page.get::<Raw>("nextCursor").filter(|cursor| cursor.get() != r#""""#);
        if entries.len() > most || bytes > MAX_LISTING_BYTES {
            break;
        }
        if cursor.is_none() {
            return Ok(entries);
        }
    }
    Err(Outage::TooMuch)
}
