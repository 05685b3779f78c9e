//! Metrics in Prometheus's text format. Every name and label is fixed, so nothing needs escaping.

use super::{Histogram, Metrics, VERDICTS};

impl Metrics {
    /// The media type of [`to_prometheus`](Self::to_prometheus).
    pub const PROMETHEUS_CONTENT_TYPE: &str = "text/plain; version=0.0.4; charset=utf-8";

    /// The page that Prometheus scrapes. Every name begins with `backswing_`.
    pub fn to_prometheus(&self) -> String {
        let mut page = Page::default();
        page.counter("ticks", "Ticks that have run.", self.ticks);
        page.counter(
            "skipped_ticks",
            "Ticks skipped because the host was held up.",
            self.skipped_ticks,
        );
        page.histogram(
            "tick_duration_seconds",
            "How long a tick took, with the sending of its packets.",
            &self.tick_time,
        );
        page.gauge("guests", "Guests in the match.", self.guests);
        page.gauge(
            "absent_guests",
            "Guests that lost their connection, and can still come back.",
            self.absent_guests,
        );
        page.counter("joins", "Guests that have joined.", self.joins);
        page.counter(
            "lost_connections",
            "Connections of guests that have failed.",
            self.lost_connections,
        );
        page.counter(
            "refusals",
            "Connections turned away or thrown out.",
            self.refusals,
        );
        page.counter("sent_bytes", "Payload sent.", self.bytes_sent);
        page.counter("received_bytes", "Payload received.", self.bytes_received);
        page.histogram(
            "round_trip_seconds",
            "Each guest's smoothed round trip, taken once a second.",
            &self.round_trip,
        );
        page.counter(
            "rate_cuts",
            "Times that a guest's snapshot rate was lowered.",
            self.rate_cuts,
        );
        page.counter(
            "dropped_steps",
            "Steps that came too late or too fast to be played.",
            self.dropped_steps,
        );
        page.counter(
            "clamped_decisions",
            "Decisions whose view was older than the rewind cap.",
            self.clamped,
        );

        page.describe("verdicts_total", "counter", "Decisions, by their outcome.");
        for (of, counts) in [("attack", self.attacks), ("threat", self.threats)] {
            for (verdict, count) in VERDICTS.iter().zip(counts) {
                let series = format!(r#"verdicts_total{{of="{of}",verdict="{verdict}"}}"#);
                page.sample(&series, count);
            }
        }
        page.0
    }
}

#[derive(Default)]
struct Page(String);

impl Page {
    fn counter(&mut self, name: &str, help: &str, value: u64) {
        let name = format!("{name}_total");
        self.describe(&name, "counter", help);
        self.sample(&name, value);
    }

    fn gauge(&mut self, name: &str, help: &str, value: usize) {
        self.describe(name, "gauge", help);
        self.sample(name, value);
    }

    fn histogram(&mut self, name: &str, help: &str, histogram: &Histogram) {
        self.describe(name, "histogram", help);
        for (bound, count) in histogram.buckets() {
            let seconds = bound.as_secs_f64();
            self.sample(&format!(r#"{name}_bucket{{le="{seconds}"}}"#), count);
        }
        self.sample(&format!(r#"{name}_bucket{{le="+Inf"}}"#), histogram.count());
        self.sample(&format!("{name}_sum"), histogram.sum().as_secs_f64());
        self.sample(&format!("{name}_count"), histogram.count());
    }

    fn describe(&mut self, name: &str, kind: &str, help: &str) {
        self.0 += &format!("# HELP backswing_{name} {help}\n# TYPE backswing_{name} {kind}\n");
    }

    fn sample(&mut self, series: &str, value: impl std::fmt::Display) {
        self.0 += &format!("backswing_{series} {value}\n");
    }
}
