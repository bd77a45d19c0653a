//! Properties of the journal, over any text and any damage.

use std::fs;
use std::ops::ControlFlow;
use std::path::Path;

use ed25519_dalek::SigningKey;
use jiff::Timestamp;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;
use tempfile::TempDir;

use super::files::segment_path;
use super::{Journal, reader, verify};
use crate::config::JournalSettings;
use crate::events::{Entry, EventType};
use crate::plan::{Jwks, Signer};

fn keys() -> (Signer, Jwks) {
    let signer = Signer::new(SigningKey::from_bytes(&[7; 32]));
    (signer.clone(), Jwks::new(&signer, &[]))
}

/// Opens the journal and writes an event for each text.
fn write(folder: &Path, texts: &[String]) -> Journal {
    let (signer, keys) = keys();
    let journal = Journal::open(folder, &JournalSettings::default(), signer, &keys).unwrap();
    let entry =
        |text| Entry::new("evt", EventType::ActionDenied, Timestamp::UNIX_EPOCH, "acme", &json!({"text": text}));
    journal.writer.lock().append(&texts.iter().map(|text| entry(text).unwrap()).collect::<Vec<_>>()).unwrap();
    journal
}

fn read(folder: &Path, after: usize) -> Vec<String> {
    let mut texts = Vec::new();
    let visited = reader::scan(folder, &|event| event.seq <= after as u64, None, |event| {
        texts.push(event.parse()?.data["text"].as_str().unwrap().to_owned());
        Ok(ControlFlow::Continue(()))
    });
    visited.map(|()| texts).unwrap()
}

fn any_texts(most: usize) -> impl Strategy<Value = Vec<String>> {
    prop::collection::vec(prop::collection::vec(any::<char>(), 0..60).prop_map(String::from_iter), 1..most)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 40, rng_seed: RngSeed::Fixed(2), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_text_is_read_back_from_any_cursor(texts in any_texts(300), cursor: prop::sample::Index) {
        let (folder, after) = (TempDir::new().unwrap(), cursor.index(texts.len() + 1));
        write(folder.path(), &texts);
        prop_assert_eq!(read(folder.path(), after), &texts[after..]);
    }

    #[test]
    fn any_changed_byte_is_found(texts in any_texts(8), at: prop::sample::Index, flip in 1..=255u8) {
        let folder = TempDir::new().unwrap();
        write(folder.path(), &texts).sync().unwrap();
        prop_assert_eq!(verify(folder.path(), &keys().1).unwrap().last_signed, texts.len() as u64);
        let path = segment_path(folder.path(), 1);
        let mut bytes = fs::read(&path).unwrap();
        // Without its last byte, the closing checkpoint is a torn line, and the head still signs the same records.
        let position = at.index(bytes.len() - 1);
        bytes[position] ^= flip;
        fs::write(&path, bytes).unwrap();
        prop_assert!(verify(folder.path(), &keys().1).is_err());
    }

    #[test]
    fn a_crash_at_any_byte_keeps_the_whole_lines(texts in any_texts(8), cut: prop::sample::Index) {
        let folder = TempDir::new().unwrap();
        write(folder.path(), &texts);
        let path = segment_path(folder.path(), 1);
        let mut bytes = fs::read(&path).unwrap();
        bytes.truncate(cut.index(bytes.len()));
        fs::write(&path, &bytes).unwrap();
        write(folder.path(), &["next".into()]).sync().unwrap();

        let whole = bytes.iter().filter(|&&byte| byte == b'\n').count().saturating_sub(1);
        prop_assert_eq!(read(folder.path(), 0), [&texts[..whole], &["next".into()]].concat());
        prop_assert!(verify(folder.path(), &keys().1).is_ok());
    }
}
