//! Stands in for `src/adapters/model/mod.rs`.

#[path = "../../src/adapters/model/chat/mod.rs"]
pub mod chat;
#[path = "../../src/adapters/model/history.rs"]
pub mod history;
#[path = "../../src/adapters/model/messages/mod.rs"]
pub mod messages;
#[path = "../../src/adapters/model/object.rs"]
mod object;
#[path = "../../src/adapters/model/responses/mod.rs"]
pub mod responses;

use sse_stream::Sse;

use self::fault::Fault;
use self::history::Answer;
use self::ruling::Ruling;
use super::problem::Problem;

pub trait Stream {
    fn take(&mut self, event: Sse, out: &mut Vec<u8>) -> Result<Flow, Fault>;
    fn answers(&mut self) -> Option<Vec<Answer>>;
    fn finish(&mut self, rulings: &[Ruling], out: &mut Vec<u8>) -> Result<(), Fault>;
    fn fail(&mut self, problem: &Problem, out: &mut Vec<u8>);
}

pub enum Flow {
    Open,
    Complete,
    Failed,
}

/// One line for each event's data.
fn emit(_name: Option<&str>, data: &str, out: &mut Vec<u8>) {
    out.extend(data.as_bytes());
    out.push(b'\n');
}

pub mod fault {
    use serde_json::{Value, json};

    use crate::proxy::Provider;
    use crate::proxy::problem::Problem;

    #[derive(Debug, thiserror::Error)]
    pub enum Fault {
        #[error("{0}")]
        Request(String),
        #[error("{0}")]
        Upstream(String),
        #[error("{0}")]
        Json(#[from] serde_json::Error),
    }

    pub fn error_body(_: Provider, _: &Problem) -> Value {
        json!({"error": {"message": "failed"}})
    }
}

pub mod ruling {
    pub const NOTICE_MARK: &str = "[intentgate]";

    pub struct Ruling {
        /// Whether each call is released.
        pub fates: Vec<bool>,
        pub notice: Option<String>,
        pub notice_id: String,
    }

    impl Ruling {
        pub fn new(fates: Vec<bool>) -> Self {
            let notice = fates.contains(&false).then(|| NOTICE_MARK.to_owned());
            Self { fates, notice, notice_id: super::responses::notice_id() }
        }

        pub fn sole(rulings: &[Self]) -> &Self {
            &rulings[0]
        }

        pub fn withholds_all(&self) -> bool {
            self.notice.is_some() && !self.fates.contains(&true)
        }

        pub fn released<T>(&self, calls: Vec<T>) -> Vec<T> {
            self.apply(calls, |_| true, None)
        }

        /// Fates go by position, so the reader must bring the very calls that it had judged.
        pub fn apply<T>(&self, parts: Vec<T>, is_call: impl Fn(&T) -> bool, mut notice: Option<T>) -> Vec<T> {
            assert_eq!(parts.iter().filter(|part| is_call(part)).count(), self.fates.len(), "calls and fates");
            let (mut kept, mut fates) = (Vec::new(), self.fates.iter());
            for part in parts {
                kept.extend(notice.take_if(|_| is_call(&part)));
                kept.extend((!is_call(&part) || fates.next() == Some(&true)).then_some(part));
            }
            kept
        }
    }
}
