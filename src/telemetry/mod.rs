//! OpenTelemetry: the trace that a request belongs to, and the export of spans over OTLP/HTTP.

mod exporter;
mod span;
mod trace;
mod variables;

pub use exporter::Exporter;
pub use span::Span;
pub use trace::{Trace, TraceContext};
