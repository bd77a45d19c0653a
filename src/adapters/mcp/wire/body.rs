//! The messages in an HTTP answer, which is one JSON document or an event stream.

use std::time::Duration;

use axum::body::Bytes;
use axum::http::header::CONTENT_TYPE;
use reqwest::Response;

use super::headers::EVENT_STREAM;

const MAX_EVENT_ID_BYTES: usize = 1024;

pub struct Messages {
    response: Response,
    /// `None` for a single document.
    events: Option<Events>,
    unread: Bytes,
    max_bytes: usize,
}

#[derive(Debug)]
pub enum BodyError {
    TooLarge,
    Broken(reqwest::Error),
}

/// Not a crate's reader, since those have no bound and stop at a byte that is not UTF-8.
#[derive(Default)]
struct Events {
    line: Vec<u8>,
    data: Vec<u8>,
    follows_return: bool,
    last_id: Option<Vec<u8>>,
    retry: Option<Duration>,
}

impl Messages {
    pub fn new(response: Response, max_bytes: usize) -> Self {
        let kind = response.headers().get(CONTENT_TYPE).and_then(|kind| kind.to_str().ok());
        let events = kind.is_some_and(|kind| kind.to_ascii_lowercase().starts_with(EVENT_STREAM)).then(Events::default);
        Self { response, events, unread: Bytes::new(), max_bytes }
    }

    pub fn is_stream(&self) -> bool {
        self.events.is_some()
    }

    /// A byte that is not UTF-8 becomes U+FFFD.
    pub async fn next(&mut self) -> Result<Option<String>, BodyError> {
        let mut document = Vec::new();
        loop {
            let held = match &mut self.events {
                Some(events) => {
                    document = events.take(&mut self.unread).unwrap_or_default();
                    document.len() + events.line.len() + events.data.len()
                }
                None => {
                    document.extend_from_slice(&std::mem::take(&mut self.unread));
                    document.len()
                }
            };
            if held > self.max_bytes {
                return Err(BodyError::TooLarge);
            }
            if self.events.is_some() && !document.is_empty() {
                break;
            }
            match self.response.chunk().await.map_err(BodyError::Broken)? {
                Some(chunk) => self.unread = chunk,
                None => break,
            }
        }
        Ok((!document.is_empty()).then(|| String::from_utf8_lossy(&document).into_owned()))
    }

    /// The id to go on from if the stream has ended early, and the pause that the server asks for.
    pub fn resumption(&self) -> Option<(&[u8], Option<Duration>)> {
        let events = self.events.as_ref()?;
        Some((events.last_id.as_deref()?, events.retry))
    }
}

impl Events {
    /// Reads up to the end of the next event that has data.
    fn take(&mut self, unread: &mut Bytes) -> Option<Vec<u8>> {
        while let Some(end) = memchr::memchr2(b'\n', b'\r', unread) {
            self.line.extend_from_slice(&unread.split_to(end));
            let is_return = *unread.split_to(1) == *b"\r";
            let ends_a_pair = std::mem::replace(&mut self.follows_return, is_return) && !is_return;
            let line = std::mem::take(&mut self.line);
            if !line.is_empty() {
                self.read_field(&line);
            } else if !ends_a_pair {
                let data = std::mem::take(&mut self.data);
                if !data.trim_ascii().is_empty() {
                    return Some(data);
                }
            }
        }
        self.line.extend_from_slice(&std::mem::take(unread));
        None
    }

    fn read_field(&mut self, line: &[u8]) {
        let value = |name: &[u8]| line.strip_prefix(name).map(|value| value.strip_prefix(b" ").unwrap_or(value));
        if let Some(data) = value(b"data:") {
            self.data.extend_from_slice(data);
            self.data.push(b'\n');
        } else if let Some(id) = value(b"id:") {
            self.last_id = (1..=MAX_EVENT_ID_BYTES).contains(&id.len()).then(|| id.to_vec());
        } else if let Some(millis) = value(b"retry:") {
            self.retry = String::from_utf8_lossy(millis).parse().ok().map(Duration::from_millis);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn events_are_the_same_however_the_stream_is_cut() {
        let stream =
            b": hello\n\nid: 7\r\ndata:\r\n\r\ndata: a\r\ndata:b\r\n\r\nevent: message\rdata: \xff\r\rdata: cut";
        for size in 1..=stream.len() {
            let (mut events, mut taken) = (Events::default(), Vec::new());
            for mut chunk in stream.chunks(size).map(Bytes::copy_from_slice) {
                taken.extend(std::iter::from_fn(|| events.take(&mut chunk)));
            }
            assert_eq!(taken, [&b"a\nb\n"[..], b"\xff\n"], "{size}");
            assert_eq!(events.last_id.unwrap(), b"7");
        }
    }
}
