//! The client's end of an exchange. A reply goes out whole if it can, and in pieces once it must show signs of life.

use std::convert::Infallible;
use std::time::Duration;

use axum::body::{Body, Bytes};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use tokio::sync::{mpsc, oneshot};
use tokio::time::{Instant, sleep_until};
use tokio_util::sync::CancellationToken;

use super::fault::Fault;
use crate::adapters::problem::Problem;

/// Well within the minute after which common proxies close a silent connection.
const KEEP_ALIVE: Duration = Duration::from_secs(10);

/// A client that takes nothing for this long has gone.
const STALL: Duration = Duration::from_secs(300);

/// A slow client holds the upstream back once this many pieces wait for it.
const QUEUED_PIECES: usize = 16;

type Outcome = Result<Response, Problem>;

pub struct Reply {
    pub head: (StatusCode, HeaderMap),
    pub is_stream: bool,
    pub gone: CancellationToken,
    start: Option<oneshot::Sender<Outcome>>,
    pieces: Option<mpsc::Sender<Bytes>>,
    last_sent: Instant,
}

impl Reply {
    pub fn new() -> (Self, oneshot::Receiver<Outcome>) {
        let (start, response) = oneshot::channel();
        let (head, gone) = Default::default();
        (Self { head, is_stream: false, gone, start: Some(start), pieces: None, last_sent: Instant::now() }, response)
    }

    pub async fn send(&mut self, piece: impl Into<Bytes>) -> Result<(), Fault> {
        if let Some(start) = self.start.take() {
            let (sender, mut receiver) = mpsc::channel(QUEUED_PIECES);
            let pieces = futures_util::stream::poll_fn(move |context| {
                receiver.poll_recv(context).map(|piece| piece.map(Ok::<_, Infallible>))
            });
            let _ = start.send(Ok(self.response(Body::from_stream(pieces))));
            self.pieces = Some(sender);
        }
        self.last_sent = Instant::now();
        let pieces = self.pieces.as_ref().filter(|_| !self.gone.is_cancelled()).ok_or(Fault::Gone)?;
        pieces.send_timeout(piece.into(), STALL).await.map_err(|_| {
            self.gone.cancel();
            Fault::Gone
        })
    }

    /// Sends the last of the body.
    pub async fn end(&mut self, rest: Vec<u8>) -> Result<(), Fault> {
        match self.start.take_if(|_| !self.gone.is_cancelled()) {
            Some(start) => start.send(Ok(self.response(rest.into()))).map_err(|_| Fault::Gone),
            None => self.send(rest).await,
        }
    }

    /// Does nothing once the head has gone out.
    pub fn refuse(&mut self, fault: Fault) {
        if let Some(start) = self.start.take() {
            let _ = start.send(Err(fault.into()));
        }
    }

    /// Runs `work` to its end, and meanwhile sends what clients skip: a comment, or space before a JSON document.
    pub async fn keeping_alive<T>(&mut self, work: impl Future<Output = T>) -> T {
        let mut work = std::pin::pin!(work);
        loop {
            tokio::select! {
                biased;
                done = &mut work => return done,
                () = sleep_until(self.last_sent + KEEP_ALIVE) => drop(self.show_life().await),
            }
        }
    }

    pub async fn show_life(&mut self) -> Result<(), Fault> {
        self.send(if self.is_stream { ": keep-alive\n\n" } else { " " }).await
    }

    fn response(&mut self, body: Body) -> Response {
        let (status, headers) = std::mem::take(&mut self.head);
        (status, headers, body).into_response()
    }
}
