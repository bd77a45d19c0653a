//! Tells a request that its client has gone, without dropping it between a change and the event for that.

use std::future::{pending, poll_fn};
use std::io;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};

use parking_lot::Mutex;
use tokio::io::{AsyncRead, ReadBuf};
use tokio::net::tcp::OwnedReadHalf;

/// The reading half of a connection. Each request has it in its extensions.
#[derive(Clone)]
pub(super) struct Client(Arc<Mutex<OwnedReadHalf>>);

impl Client {
    pub fn new(socket: OwnedReadHalf) -> Self {
        Self(Arc::new(Mutex::new(socket)))
    }

    /// Ends when the client closes the connection. Await it only between a request's body and its answer's end, when
    /// hyper does not read: the socket wakes one reader.
    pub async fn hangs_up(&self) {
        if let Ok(1..) = poll_fn(|context| self.0.lock().poll_peek(context, &mut ReadBuf::new(&mut [0]))).await {
            // It has sent its next request, so it is still there.
            pending().await
        }
    }
}

impl AsyncRead for Client {
    fn poll_read(self: Pin<&mut Self>, context: &mut Context, buffer: &mut ReadBuf) -> Poll<io::Result<()>> {
        Pin::new(&mut *self.0.lock()).poll_read(context, buffer)
    }
}
