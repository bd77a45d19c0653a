//! Turns what the servers list into the offer and the catalogue, and tells the operator what it withholds.

use std::collections::{BTreeMap, HashSet, VecDeque};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use arc_swap::ArcSwap;
use serde::Serialize;
use serde_json::{Value, json};
use tokio::sync::{broadcast, watch};

use super::definition::Definition;
use super::notice;
use super::offer::{Offer, OfferedServer, Route};
use super::pins::{Pins, PinsError};
use super::upstream::Upstream;
use super::vetting::{Objection, Version, Vetting};
use crate::config::McpServerSettings;
use crate::events::{EVERY_TENANT, EventType};
use crate::files::replace_file;
use crate::gateway::{Gateway, ProxiedTool};

const PINS_FILE: &str = "mcp-pins.json";
const WITHHELD_FILE: &str = "mcp-withheld.json";
const WITHHELD_FORMAT: u32 = 1;

/// How soon a store that has lost the pins gets them again.
const SHARE_EVERY: Duration = Duration::from_secs(60);

/// Events wait here while the journal or the store is down.
const MAX_UNRECORDED: usize = 4096;

pub(super) struct Registry {
    gateway: Gateway,
    folder: PathBuf,
    servers: Vec<Server>,
    changes: watch::Receiver<()>,
    notices: broadcast::Sender<notice::Notice>,
    pins: Pins,
    /// `None` until the replicas' pins have been read, and while they cannot be.
    shared_at: Option<Instant>,
    /// Each is announced once while it stays withheld.
    withheld: HashSet<Version>,
    unwritten: BTreeMap<&'static str, Value>,
    unrecorded: VecDeque<(EventType, String, Notice)>,
}

pub(super) struct Server {
    /// Those in force. The upstream has the ones that it was started with.
    pub settings: McpServerSettings,
    pub upstream: Arc<Upstream>,
}

#[derive(Clone, Serialize)]
struct Notice {
    #[serde(flatten)]
    version: Version,
    reason: String,
}

#[derive(Serialize)]
struct Withheld {
    #[serde(flatten)]
    notice: Notice,
    definition: Value,
}

impl Registry {
    pub fn open(
        gateway: Gateway,
        changes: watch::Receiver<()>,
        notices: broadcast::Sender<notice::Notice>,
    ) -> Result<Self, PinsError> {
        let folder = gateway.sealed().settings.server.data_dir.clone();
        let pins = Pins::read(&folder.join(PINS_FILE))?;
        let (servers, withheld, unwritten, unrecorded) = Default::default();
        Ok(Self { gateway, folder, servers, changes, notices, pins, shared_at: None, withheld, unwritten, unrecorded })
    }

    pub fn upstreams(&self) -> impl Iterator<Item = Arc<Upstream>> {
        self.servers.iter().map(|server| server.upstream.clone())
    }

    /// Retires the upstreams that are not among `servers`.
    pub fn replace(&mut self, servers: Vec<Server>) {
        for old in self.upstreams().filter(|old| !servers.iter().any(|new| Arc::ptr_eq(old, &new.upstream))) {
            old.retired.cancel();
        }
        self.servers = servers;
        self.changes.mark_changed();
    }

    /// Makes a new offer if anything has changed, and writes the files and events that are owed.
    pub async fn update(&mut self, offer: &ArcSwap<Offer>) {
        if self.changes.borrow_and_update().has_changed() || self.shared_at.is_none() {
            self.share_pins().await;
            // Screening, building validators and syncing files all take too long for an async thread.
            offer.store(Arc::new(tokio::task::block_in_place(|| self.make_offer())));
            let _ = self.notices.send(notice::Notice::Offered);
            if self.shared_at.is_some() {
                self.share_pins().await;
            }
        } else if self.shared_at.is_some_and(|at| at.elapsed() > SHARE_EVERY) {
            self.share_pins().await;
        }
        if !self.unwritten.is_empty() {
            tokio::task::block_in_place(|| self.write_files());
        }
        while let Some((kind, tenant, notice)) = self.unrecorded.front()
            && self.gateway.record(*kind, tenant, notice).await.is_ok()
        {
            self.unrecorded.pop_front();
        }
    }

    /// Trades pins with the other replicas, so that a new one does not pin what they withhold.
    async fn share_pins(&mut self) {
        let is_accepted = |name: &str, digest: &str| {
            self.servers.iter().any(|Server { settings, .. }| settings.name == name && settings.accepts(digest))
        };
        let trade = |shared: &mut Pins| {
            shared.learn(&self.pins, is_accepted);
            shared.clone()
        };
        let traded = if self.servers.is_empty() { Ok(None) } else { self.gateway.update_shared(trade).await };
        self.shared_at = traded.is_ok().then(Instant::now);
        if let Ok(Some(shared)) = traded {
            self.pins.learn(&shared, |_, _| false);
        }
    }

    fn make_offer(&mut self) -> Offer {
        let (offer, withheld, accepted) = self.vet();
        if !self.servers.is_empty() {
            self.unwritten.insert(PINS_FILE, json!(self.pins));
            self.unwritten.insert(WITHHELD_FILE, json!({"format": WITHHELD_FORMAT, "tools": withheld}));
        }
        self.announce(withheld, accepted);
        let tools = offer.routes().iter().map(|route| ProxiedTool {
            name: &route.name,
            definition: route.definition.named(&route.name),
            is_trusted: route.server.settings.trusted,
            tenants: &route.server.tenants,
        });
        if let Err(error) = self.gateway.offer_tools(&Vec::from_iter(tools)) {
            tracing::error!(%error, "no MCP tool is offered, since their calls could not be judged");
            return Offer::default();
        }
        offer
    }

    fn vet(&mut self) -> (Offer, Vec<Withheld>, Vec<Version>) {
        let sealed = self.gateway.sealed();
        let mut vetting = Vetting::new(&sealed.settings, &mut self.pins);
        vetting.may_pin = self.shared_at.is_some();
        let (mut offer, mut withheld) = (Offer::default(), Vec::new());
        for Server { settings, upstream } in &self.servers {
            let tenants = sealed.settings.tenants_of(settings).into_iter().map(String::from).collect();
            let server = Arc::new(OfferedServer { settings: settings.clone(), upstream: upstream.clone(), tenants });
            offer.add_server(server.clone());
            for definition in upstream.tools.load().iter().map(|text| Definition::parse(text)) {
                match vetting.vet(settings, &definition) {
                    Ok(name) => {
                        if name != definition.name && !settings.prefix {
                            tracing::warn!(offered_as = name, "two MCP servers' tools clash; rules must use this name");
                        }
                        offer.add(Route { name, definition, server: server.clone() });
                    }
                    Err((_, Objection::Undecided)) => {}
                    Err((version, objection)) => {
                        withheld.push(Withheld {
                            notice: Notice { version, reason: objection.to_string() },
                            definition: definition.value,
                        });
                    }
                }
            }
        }
        (offer, withheld, vetting.accepted)
    }

    fn announce(&mut self, withheld: Vec<Withheld>, accepted: Vec<Version>) {
        let known = std::mem::take(&mut self.withheld);
        for Withheld { notice, .. } in withheld {
            if self.withheld.insert(notice.version.clone()) && !known.contains(&notice.version) {
                let Notice { version: Version { server, tool, digest }, reason } = &notice;
                tracing::warn!(
                    server,
                    tool,
                    digest,
                    reason,
                    "a tool is withheld; its definition is in {WITHHELD_FILE}"
                );
                self.tell(EventType::ToolWithheld, &notice);
            }
        }
        for version in accepted {
            let reason = "its digest is in accepted_digests".into();
            self.tell(EventType::ToolAccepted, &Notice { version, reason });
        }
    }

    /// Only the tenants of a server hear of its tools.
    fn tell(&mut self, kind: EventType, notice: &Notice) {
        let server = self.servers.iter().find(|server| server.settings.name == notice.version.server);
        let tenants = server.map(|server| server.settings.tenants.clone()).filter(|named| !named.is_empty());
        let tenants = tenants.unwrap_or_else(|| vec![EVERY_TENANT.into()]);
        self.unrecorded.extend(tenants.into_iter().map(|tenant| (kind, tenant, notice.clone())));
        self.unrecorded.truncate(MAX_UNRECORDED);
    }

    fn write_files(&mut self) {
        self.unwritten.retain(|file, content| {
            let written = replace_file(&self.folder.join(file), format!("{content:#}\n").as_bytes());
            written.inspect_err(|error| tracing::error!(file, %error, "a file cannot be written")).is_err()
        });
    }
}
