//! One connection to one of the host's addresses.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use backswing_shared::internal::quic::{
    self, Connection, Packet, SERVER_NAME, goodbye_in, instant_at, is_wrong_fingerprint,
};
use backswing_shared::internal::text::plain_text;
use quinn_proto::{ClientConfig, DatagramEvent, Endpoint, EndpointConfig};

use crate::ConnectionError;

/// The host's packets name no connection, which saves bytes. An endpoint can then have only one
/// connection to an address, so each has an endpoint of its own.
pub(super) struct Link {
    endpoint: Endpoint,
    pub connection: Connection,
}

/// How to reach one host, and to know it.
#[derive(Clone)]
pub(super) struct Settings {
    pub endpoint: Arc<EndpointConfig>,
    pub client: ClientConfig,
}

impl Link {
    /// Starts a handshake, unless `address` is one that can't be dialled.
    pub fn open(now: Duration, settings: &Settings, address: SocketAddr) -> Option<Self> {
        let mut endpoint = Endpoint::new(settings.endpoint.clone(), None, false, None);
        let (handle, connection) = endpoint
            .connect(
                instant_at(now),
                settings.client.clone(),
                address,
                SERVER_NAME,
            )
            .ok()?;
        Some(Self {
            endpoint,
            connection: Connection::new(handle, connection),
        })
    }

    /// A packet that is meant for another link can't be decrypted, and does nothing.
    pub fn handle_packet(&mut self, now: Duration, packet: Packet) {
        let Packet {
            from,
            to,
            ecn,
            bytes,
        } = packet;
        // A guest answers no stranger.
        let unsent = &mut Vec::new();
        let event = self
            .endpoint
            .handle(instant_at(now), from, to, ecn, bytes, unsent);
        if let Some(DatagramEvent::ConnectionEvent(_, event)) = event {
            self.connection.handle_event(now, event);
            self.connection.report_to(&mut self.endpoint);
        }
    }

    pub fn handle_timeout(&mut self, now: Duration) {
        self.connection.handle_timeout(now);
        self.connection.report_to(&mut self.endpoint);
    }

    /// Whether the host has said anything to this link.
    pub fn is_answered(&self) -> bool {
        let received = self.connection.stats().frame_rx;
        received.crypto + received.acks > 0
    }
}

pub(super) fn explain(loss: &quic::ConnectionError) -> ConnectionError {
    match goodbye_in(loss) {
        Some(reason) => ConnectionError::Refused(reason),
        None if is_wrong_fingerprint(loss) => ConnectionError::WrongFingerprint,
        // The text can hold the other end's own words.
        None => ConnectionError::Lost(plain_text(&loss.to_string())),
    }
}

// Nothing here needs this, but it was released.
impl From<quic::ConnectionError> for ConnectionError {
    fn from(loss: quic::ConnectionError) -> Self {
        explain(&loss)
    }
}
