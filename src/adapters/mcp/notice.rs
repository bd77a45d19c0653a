//! What the clients that listen on this replica may have to be told.

use std::sync::Arc;

use super::upstream::Origin;
use super::wire::Object;

/// A listener that falls further behind is told that everything has changed.
pub(super) const MAX_UNREAD_NOTICES: usize = 1024;

#[derive(Clone)]
pub(super) enum Notice {
    /// There is a new offer, which may differ for some tenant.
    Offered,
    /// A server's prompts or resources have changed, as this notification says.
    Listed {
        server: Arc<str>,
        method: &'static str,
    },
    Updated {
        server: Arc<str>,
        uri: Arc<str>,
    },
    /// The method and the parameters of a notification for one client.
    Private {
        client: Arc<Origin>,
        message: Arc<(String, Object)>,
    },
    /// A client has changed what its session listens for, or has ended it.
    Session(Arc<Origin>),
    /// A session has a new stream, with this id.
    Stream {
        client: Arc<Origin>,
        id: u64,
    },
}
