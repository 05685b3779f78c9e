//! A transport that a page's timer drives.

use std::time::Duration;

use backswing_guest::internal::{Transport, TransportEvent, TransportStats};
use backswing_shared::internal::rate_control::{Budget, Demand};
use backswing_shared::{Channel, Goodbye};
use bytes::Bytes;

use crate::WebError;

/// A [`Transport`] with no task of its own.
pub trait Carrier: Transport {
    /// Does whatever is due. It is called before and after each turn of the session.
    fn run(&mut self, now: Duration);

    /// When there is next something to do, if nothing arrives before then.
    fn poll_timeout(&mut self) -> Option<Duration>;

    /// Why the last attempt to connect failed, if it knows more than it could tell the session.
    fn take_diagnosis(&mut self) -> Option<WebError> {
        None
    }
}

/// Any carrier, for a session to hold.
pub(crate) struct AnyCarrier(pub Box<dyn Carrier>);

impl Transport for AnyCarrier {
    fn connect(&mut self, now: Duration) {
        self.0.connect(now);
    }

    fn poll_event(&mut self) -> Option<TransportEvent> {
        self.0.poll_event()
    }

    fn send(&mut self, channel: Channel, bytes: Bytes) {
        self.0.send(channel, bytes);
    }

    fn flush(&mut self, now: Duration) {
        self.0.flush(now);
    }

    fn budget(&mut self, now: Duration, demand: Demand) -> Budget {
        self.0.budget(now, demand)
    }

    fn close(&mut self, now: Duration, reason: Goodbye) {
        self.0.close(now, reason);
    }

    fn is_closed(&self) -> bool {
        self.0.is_closed()
    }

    fn stats(&self) -> TransportStats {
        self.0.stats()
    }
}
