//! Watching a host's thread from any other.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use backswing_shared::internal::io::lock;

use crate::Metrics;

/// A host that has not ticked for this long is stuck, or has ended.
const STALLED_AFTER: Duration = Duration::from_secs(2);

/// The [`Metrics`] and health of a [`HostThread`](crate::HostThread), for a thread that serves
/// them. It never waits for the host, so it answers even when the game's own code is stuck.
///
/// ```
/// use backswing_host::HostThread;
///
/// fn main() -> Result<(), Box<dyn std::error::Error>> {
///     let host = HostThread::builder(Tag::default()).spawn()?;
///     let monitor = host.monitor();
///     println!("Healthy: {}; guests: {}", monitor.is_ticking(), monitor.metrics().guests);
///     assert!(monitor.metrics().to_prometheus().contains("backswing_guests 0"));
///     Ok(())
/// }
#[doc = backswing_shared::example_game!()]
/// ```
#[derive(Clone, Debug)]
pub struct Monitor(Arc<Mutex<LastTick>>);

#[derive(Debug)]
struct LastTick {
    at: Instant,
    metrics: Metrics,
}

impl Monitor {
    pub(super) fn new() -> Self {
        Self(Arc::new(Mutex::new(LastTick {
            at: Instant::now(),
            metrics: Metrics::new(),
        })))
    }

    pub(super) fn handle_tick(&self, metrics: Metrics) {
        let at = Instant::now();
        *lock(&self.0) = LastTick { at, metrics };
    }

    /// The numbers as of the last tick.
    pub fn metrics(&self) -> Metrics {
        lock(&self.0).metrics.clone()
    }

    /// Whether a tick has run in the last 2 s.
    #[doc(alias = "health")]
    pub fn is_ticking(&self) -> bool {
        lock(&self.0).at.elapsed() < STALLED_AFTER
    }
}
