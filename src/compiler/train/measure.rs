//! Cross-validation: each row is compiled with weights that never saw its tool.

use std::collections::BTreeMap;

use serde_json::Value;
use sha2::{Digest, Sha256};

use super::rows::Row;
use super::{NOW, fitted, subject};
use crate::compiler::{CompilerSettings, compile_with};
use crate::plan::PlanStatus;

const FOLDS: u8 = 4;
const MAX_NODES: usize = 256;

#[derive(Default)]
struct Tally {
    rows: u32,
    exact: u32,
    compiled: u32,
    compiled_and_exact: u32,
}

/// A table of the figures for the first `measured` rows. The others only teach.
pub fn cross_validate(rows: &[Value], measured: usize) -> Result<String, String> {
    let parsed = rows.iter().map(|row| Row::parse(row, 1.0)).collect::<Result<Vec<_>, _>>()?;
    let fold_of = |row: &Row| Sha256::digest(subject(row)).first().map_or(0, |byte| byte % FOLDS);
    let (now, mut tallies) = (NOW.to_zoned_datetime(jiff::tz::TimeZone::UTC), BTreeMap::<&str, Tally>::new());
    for fold in 0..FOLDS {
        let taught = rows.iter().zip(&parsed).filter(|(_, row)| fold_of(row) != fold);
        let model = fitted(&Vec::from_iter(taught.map(|(written, _)| written.clone())))?;
        for (written, row) in rows.iter().zip(&parsed).take(measured).filter(|(_, row)| fold_of(row) == fold) {
            let draft = compile_with(&row.prompt, &row.toolbox, &now, &CompilerSettings::default(), MAX_NODES, &model);
            let draft = draft.map_err(|error| error.to_string())?;
            let is_compiled = draft.status == PlanStatus::Compiled;
            let is_exact = if row.expected.is_empty() { !is_compiled } else { row.is_met_by(&draft.nodes) };
            let set = written.get("set").and_then(Value::as_str).unwrap_or_default();
            for group in [set].into_iter().chain((!row.expected.is_empty()).then_some("with an answer")) {
                let tally = tallies.entry(group).or_default();
                tally.rows += 1;
                tally.exact += u32::from(is_exact);
                tally.compiled += u32::from(is_compiled);
                tally.compiled_and_exact += u32::from(is_compiled && is_exact);
            }
        }
    }
    let percent = |part: u32, whole: u32| 100.0 * f64::from(part) / f64::from(whole.max(1));
    let line = |(set, Tally { rows, exact, compiled, compiled_and_exact: both }): (&str, Tally)| {
        let (exact, sure, right) = (percent(exact, rows), percent(both, rows), percent(both, compiled));
        format!(
            "{set:18} {rows:5} rows  exact {exact:5.1}  sure_and_right {sure:5.1}  right_when_compiled {right:5.1}\n"
        )
    };
    Ok(tallies.into_iter().map(line).collect())
}
