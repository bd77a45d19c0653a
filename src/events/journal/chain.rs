//! The journal's two kinds of line: records, each hashed with the one before, and signed checkpoints.

use std::io::Write;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::events::{Entry, Glance};
use crate::plan::{Jwks, Signer};

const JOURNAL_FORMAT: u32 = 1;

/// A place in the chain.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Link {
    /// Counts this journal's records from 1. With replicas, `seq` counts the events of them all.
    pub record: u64,
    pub highest_seq: u64,
    pub hash: String,
}

impl Link {
    pub fn genesis() -> Self {
        Self { record: 0, highest_seq: 0, hash: "0".repeat(64) }
    }

    /// Writes the entry's line and moves past it.
    pub fn append(&mut self, entry: &Entry, out: &mut Vec<u8>) -> std::io::Result<()> {
        let (start, seq) = (out.len(), entry.seq.unwrap_or(self.highest_seq + 1));
        write!(out, r#"{{"seq":{seq},"#)?;
        out.extend(entry.fields());
        write!(out, r#","record":{}"#, self.record + 1)?;
        self.advance(seq, out.get(start..).unwrap_or_default());
        writeln!(out, r#","hash":"{}"}}"#, self.hash)
    }

    /// Moves past a line that was read, or says what is wrong with the record that should stand there.
    pub fn follow(&mut self, event: &Glance) -> Result<(), String> {
        let (expected, found) = (self.record + 1, record_number(event));
        let (content, hash) = split_hash(event.line).unwrap_or_default();
        self.advance(event.seq, content.as_bytes());
        match () {
            () if hash == self.hash => Ok(()),
            () if found == expected || found == 0 => Err(format!("record {expected} was changed")),
            () => Err(format!("record {expected} was removed or moved: record {found} stands in its place")),
        }
    }

    fn advance(&mut self, seq: u64, content: &[u8]) {
        let mut hex = [0; 64];
        // 32 bytes always fill the 64 digits.
        let _ = hex::encode_to_slice(Sha256::new_with_prefix(&self.hash).chain_update(content).finalize(), &mut hex);
        self.hash.replace_range(.., str::from_utf8(&hex).unwrap_or_default());
        self.record += 1;
        self.highest_seq = self.highest_seq.max(seq);
    }
}

/// A record's line as the part that is hashed and the hash that it claims.
pub(super) fn split_hash(line: &str) -> Option<(&str, &str)> {
    let (content, hash) = line.strip_suffix("\"}")?.split_at_checked(line.len().checked_sub(66)?)?;
    Some((content.strip_suffix(r#","hash":""#)?, hash))
}

/// The line's place in this journal, or 0 if it has none.
pub fn record_number(event: &Glance) -> u64 {
    let number = split_hash(event.line).and_then(|(content, _)| content.rsplit_once(':'));
    number.and_then(|(_, digits)| digits.parse().ok()).unwrap_or(0)
}

/// A signed statement of where the chain stood. Whoever rewrites records can rewrite their hashes, but not this.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Checkpoint {
    format: u32,
    checkpoint: u64,
    highest_seq: u64,
    hash: String,
    /// The first record that retention keeps. Only `head.json` has it, so no line of the journal can pose as that file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub oldest: Option<u64>,
    key_id: String,
    signature: String,
}

impl Checkpoint {
    pub fn sign(link: &Link, oldest: Option<u64>, signer: &Signer) -> Self {
        let mut checkpoint = Self {
            format: JOURNAL_FORMAT,
            checkpoint: link.record,
            highest_seq: link.highest_seq,
            hash: link.hash.clone(),
            oldest,
            key_id: signer.key_id().to_owned(),
            signature: String::new(),
        };
        checkpoint.signature = signer.sign(checkpoint.message().as_bytes());
        checkpoint
    }

    /// Reads a checkpoint and checks its signature.
    pub fn read(line: &[u8], keys: &Jwks) -> Result<Self, String> {
        let checkpoint: Self = serde_json::from_slice(line).map_err(|_| "it is neither a record nor a checkpoint")?;
        if checkpoint.format != JOURNAL_FORMAT {
            return Err(format!("it has format {}, which needs a newer intentgate", checkpoint.format));
        }
        keys.check(&checkpoint.key_id, checkpoint.message().as_bytes(), &checkpoint.signature).map_err(|cause| {
            format!("{cause} (after a change of signing key, list the old one in signing.previous_key_files)")
        })?;
        Ok(checkpoint)
    }

    pub fn link(&self) -> Link {
        Link { record: self.checkpoint, highest_seq: self.highest_seq, hash: self.hash.clone() }
    }

    pub fn to_line(&self) -> std::io::Result<Vec<u8>> {
        let mut line = serde_json::to_vec(self)?;
        line.push(b'\n');
        Ok(line)
    }

    fn message(&self) -> String {
        let Self { format, checkpoint, highest_seq, hash, .. } = self;
        let oldest = self.oldest.map(|oldest| format!(":{oldest}")).unwrap_or_default();
        format!("intentgate-journal:{format}:{checkpoint}:{highest_seq}:{hash}{oldest}")
    }
}
