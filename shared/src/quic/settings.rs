//! QUIC, set up for a game instead of a download.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use quinn_proto::crypto::rustls::{QuicClientConfig, QuicServerConfig};
use quinn_proto::{
    AckFrequencyConfig, ClientConfig, EndpointConfig, RandomConnectionIdGenerator, ServerConfig,
    Side, TransportConfig, VarInt,
};
use ring::hmac;

use super::feedback::Feedback;
use super::{WebIdentity, http3, tls};
use crate::test_switches::{Technique, Techniques};
use crate::{Identity, Invite};

/// A connection ends after this much silence.
pub const IDLE_TIMEOUT: Duration = Duration::from_secs(10);

/// A game may stop stepping while it loads. This keeps its connection open.
const KEEP_ALIVE: Duration = Duration::from_secs(1);

/// Until it has measured one, QUIC assumes 333 ms, and takes a second to resend a lost handshake.
const FIRST_ROUND_TRIP: Duration = Duration::from_millis(100);

/// Both ends send many packets a second, which carry acknowledgements for nothing. Bare ones
/// are sent only after this many packets, or this long.
const ACK_AFTER_PACKETS: u32 = 10;
const ACK_AFTER: Duration = Duration::from_millis(100);

/// A host's packet is lost when this many round trips have passed, however many have overtaken it.
/// QUIC's usual limits take jitter for loss, and send a level six times over. A guest sends nothing
/// so large, and keeps them.
const LOST_AFTER_ROUND_TRIPS: f32 = 2.0;
const LOST_AFTER_PACKETS: u32 = 10_000;

/// How much one connection can make us hold of what it sends, on its stream and in datagrams.
const RECEIVE_BUFFER: u32 = 256 * 1024;

/// A guest holds more of its host's stream,
/// so that a level keeps coming while a lost packet is resent.
const LEVEL_BUFFER: u32 = 1 << 20;

/// How much of what we send on a stream QUIC may hold until it is acknowledged.
const SEND_BUFFER: u64 = 1 << 20;

/// A guest's packets carry this many bytes to name their connection, wherever they come from.
/// The host's need none, because a guest's socket has only one connection.
const HOST_CONNECTION_ID_BYTES: usize = 4;

/// quinn-proto 0.11.19 counts the possible ids in a `usize`. Where that has 32 bits, the count of
/// four-byte ones overflows, and it takes every guest for one too many.
const SHORT_CONNECTION_ID_BYTES: usize = 3;

/// A browser's datagram has a byte in front, and its connection's name may have 12 bytes more than
/// `MAX_DATAGRAM` allows for. Browsers start with larger packets than this themselves.
const WEB_PACKET_BYTES: u16 = 1213;

/// The name that a guest asks for. It trusts the fingerprint, not this.
pub const SERVER_NAME: &str = "backswing";

/// Makes the settings of quinn's endpoints.
#[derive(Clone, Copy, Debug, Default)]
pub struct QuicSetup {
    /// All, except in tests.
    pub techniques: Techniques,
    /// Makes quinn repeatable. For simulations only.
    pub seed: Option<[u8; 32]>,
}

impl QuicSetup {
    /// The settings of an endpoint that accepts guests.
    pub fn host_config(&self, identity: &Identity) -> io::Result<(EndpointConfig, ServerConfig)> {
        let tls = tls::server(&identity.certificate, &identity.key).map_err(io::Error::other)?;
        let tls = QuicServerConfig::try_from(tls).map_err(io::Error::other)?;
        let mut config = ServerConfig::with_crypto(Arc::new(tls));
        config.transport_config(Arc::new(self.transport(Side::Server)?));
        // With the same key after a restart, the host can tell its old guests to reconnect at once.
        let reset_key = hmac::sign(
            &hmac::Key::new(hmac::HMAC_SHA256, &identity.key),
            b"stateless reset",
        );
        let mut endpoint = EndpointConfig::new(Arc::new(hmac::Key::new(
            hmac::HMAC_SHA256,
            reset_key.as_ref(),
        )));
        // All of them, where quinn would tell 50 a second. A reset is smaller than the packet that
        // drew it, so it amplifies nothing.
        endpoint.min_reset_interval(Duration::ZERO);
        let id_bytes = if usize::BITS > 32 && self.techniques.has(Technique::LongConnectionIds) {
            HOST_CONNECTION_ID_BYTES
        } else {
            SHORT_CONNECTION_ID_BYTES
        };
        Ok((self.naming_connections(endpoint, id_bytes), config))
    }

    /// What such an endpoint needs instead, to accept browsers as well.
    pub fn web_config(
        &self,
        identity: &Identity,
        web: Arc<WebIdentity>,
    ) -> io::Result<ServerConfig> {
        let mut tls =
            tls::server(&identity.certificate, &identity.key).map_err(io::Error::other)?;
        tls::admit_browsers(&mut tls, web);
        let tls = QuicServerConfig::try_from(tls).map_err(io::Error::other)?;
        // These are sent before we know who has come.
        // Together, the streams hold no more than one could.
        let mut transport = self.transport(Side::Server)?;
        transport
            .max_concurrent_bidi_streams(http3::TWO_WAY_STREAMS.into())
            .max_concurrent_uni_streams(http3::ONE_WAY_STREAMS.into())
            .receive_window(RECEIVE_BUFFER.into())
            .min_mtu(WEB_PACKET_BYTES);
        let mut config = ServerConfig::with_crypto(Arc::new(tls));
        config.transport_config(Arc::new(transport));
        Ok(config)
    }

    /// The settings of an endpoint that connects to the host of `invite`, and to no other.
    pub fn guest_config(&self, invite: &Invite) -> io::Result<(EndpointConfig, ClientConfig)> {
        let tls = tls::client(invite.fingerprint).map_err(io::Error::other)?;
        let tls = QuicClientConfig::try_from(tls).map_err(io::Error::other)?;
        let mut config = ClientConfig::new(Arc::new(tls));
        config.transport_config(Arc::new(self.transport(Side::Client)?));
        Ok((
            self.naming_connections(EndpointConfig::default(), 0),
            config,
        ))
    }

    fn naming_connections(&self, mut config: EndpointConfig, id_bytes: usize) -> EndpointConfig {
        config
            .rng_seed(self.seed)
            .cid_generator(move || Box::new(RandomConnectionIdGenerator::new(id_bytes)));
        config
    }

    fn transport(&self, side: Side) -> io::Result<TransportConfig> {
        // Only the guest opens a stream.
        let streams = u32::from(side.is_server());
        let stream_buffer = match side {
            Side::Client => LEVEL_BUFFER,
            Side::Server => RECEIVE_BUFFER,
        };
        let mut config = TransportConfig::default();
        config
            .max_concurrent_bidi_streams(streams.into())
            .max_concurrent_uni_streams(VarInt::from_u32(0))
            .stream_receive_window(stream_buffer.into())
            .send_window(SEND_BUFFER)
            .datagram_receive_buffer_size(Some(RECEIVE_BUFFER as usize))
            .initial_rtt(FIRST_ROUND_TRIP)
            .max_idle_timeout(Some(IDLE_TIMEOUT.try_into().map_err(io::Error::other)?))
            .keep_alive_interval(Some(KEEP_ALIVE))
            // Random loss looks like a path that can't carry large packets. We need none.
            .mtu_discovery_config(None);
        if side.is_server() {
            config
                .time_threshold(LOST_AFTER_ROUND_TRIPS)
                .packet_threshold(LOST_AFTER_PACKETS);
        }
        if self.techniques.has(Technique::FixedWindow) {
            config.congestion_controller_factory(Arc::new(Feedback::default()));
        }
        if self.techniques.has(Technique::SparseAcks) {
            let mut acks = AckFrequencyConfig::default();
            acks.ack_eliciting_threshold(ACK_AFTER_PACKETS.into())
                .max_ack_delay(Some(ACK_AFTER));
            acks.reordering_threshold(VarInt::from_u32(0));
            config.ack_frequency_config(Some(acks));
        }
        Ok(config)
    }
}
