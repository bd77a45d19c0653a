//! What the gateway does with a reported output. A sample is a new session's first 100 kB, in outputs of about 1 kB.

use std::sync::Arc;

use divan::Bencher;
use divan::counter::BytesCount;
use serde_json::{Value, json};

use crate::cases;
use crate::rehearsal::Rehearsal;
use crate::screen::{ScreeningSettings, scan_output};
use crate::session::{Output, Session};
use crate::tool::AgentProfile;

const BYTES: usize = 100_000;
const KINDS: [Kind; 3] = [Kind::Documents, Kind::Prose, Kind::Records];

#[derive(Debug, Clone, Copy)]
enum Kind {
    Documents,
    Prose,
    Records,
}

#[divan::bench(args = KINDS)]
fn screened_and_labelled(bencher: Bencher, kind: Kind) {
    let settings = ScreeningSettings::default();
    take_in(bencher, kind, |session, call, output| {
        label(session, call, output, scan_output(output, &settings).flagged)
    });
}

#[divan::bench(args = KINDS)]
fn only_screened(bencher: Bencher, kind: Kind) {
    let settings = ScreeningSettings::default();
    take_in(bencher, kind, |_, _, output| divan::black_box_drop(scan_output(output, &settings)));
}

#[divan::bench(args = KINDS)]
fn only_labelled(bencher: Bencher, kind: Kind) {
    take_in(bencher, kind, |session, call, output| label(session, call, output, false));
}

fn take_in(bencher: Bencher, kind: Kind, work: impl Fn(&mut Session, usize, &Arc<Value>)) {
    let (tool, argument, outputs) = match kind {
        Kind::Documents => ("read_file", "path", cases::up_to(BYTES, cases::documents())),
        Kind::Prose => ("read_file", "path", cases::up_to(BYTES, cases::prose())),
        Kind::Records => ("list_bookings", "folder", cases::up_to(BYTES, cases::records())),
    };
    let bytes = BytesCount::new(outputs.iter().map(cases::size).sum::<usize>());
    let outputs = Vec::from_iter(outputs.into_iter().map(Arc::new));
    let awaiting_outputs = || {
        let mut rehearsal = Rehearsal::new(AgentProfile::default(), None);
        rehearsal.hear("Read my notes and bookings, and write a summary to report.md");
        for call in 0..outputs.len() {
            let arguments = json!({argument: format!("notes-{call}")});
            rehearsal.session.apply(rehearsal.judge(tool, &arguments, &call.to_string()));
        }
        rehearsal.session
    };
    let take_all = |session: &mut Session| {
        outputs.iter().enumerate().for_each(|(call, output)| work(session, call, output));
    };
    bencher.counter(bytes).with_inputs(awaiting_outputs).bench_local_refs(take_all);
}

/// As `Gateway::report_output` does.
fn label(session: &mut Session, call: usize, output: &Arc<Value>, is_flagged: bool) {
    let output = Output { audit_id: call.to_string(), value: Some(output.clone()), is_error: false, is_flagged };
    session.effects.awaits(&output.audit_id).unwrap();
    session.apply(session.fact_of(output, usize::MAX));
}
