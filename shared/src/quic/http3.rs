//! As much HTTP/3 as one WebTransport session needs (RFC 9114, RFC 9297,
//! draft-ietf-webtrans-http3).
//!
//! We send our settings. The browser then asks for a session on its first two-way stream, and the
//! page opens the second, which carries our messages. From there on it is QUIC as usual, but for
//! one byte in front of each datagram.
//!
//! Nothing that a stranger sends is parsed here. The request's path and origin would decide
//! nothing, since it is the invite's secret that admits a guest, so every request is granted. The
//! browser's settings and header tables stay unread, within QUIC's limit on the whole connection.

use bytes::Bytes;
use quinn_proto::coding::Codec;
use quinn_proto::crypto::rustls::HandshakeData;
use quinn_proto::{Connection, Dir, StreamId, VarInt};

pub(super) const ALPN: &[u8] = b"h3";

/// The browser's control stream, and the two for its header tables.
pub(super) const ONE_WAY_STREAMS: u32 = 3;
/// The request, and ours.
pub(super) const TWO_WAY_STREAMS: u32 = 2;

/// A session is named by the stream of its request, which is the first.
const SESSION: u8 = 0;

/// What a browser puts at the front of the page's stream: the varint 0x41, and the session.
pub const STREAM_HEADER: [u8; 3] = [0x40, 0x41, SESSION];

const CONTROL_STREAM: u8 = 0x00;
const HEADERS_FRAME: u8 = 0x01;
const SETTINGS_FRAME: u8 = 0x04;

/// Each is set to 1. Browsers follow different drafts, which name the last in different ways.
const SETTINGS: [u32; 6] = [
    0x08,        // Extended CONNECT
    0x33,        // Datagrams
    0x2b60_3742, // WebTransport, up to draft 6
    0xc671_706a, // The number of sessions, from draft 7
    0x14e9_cd29, // The same, from draft 13
    0x2c7c_f000, // WebTransport, from draft 15
];

/// In QPACK: no dynamic table, then entry 25 of the static one, which is `:status 200`.
const GRANTED: [u8; 3] = [0, 0, 0xc0 | 25];

/// The host's end of a browser's connection.
pub(super) struct Http3 {
    has_session: bool,
}

impl Http3 {
    /// Nothing, if the handshake that has just finished was a native guest's.
    pub fn start(quic: &mut Connection) -> Option<Self> {
        let handshake = quic.crypto_session().handshake_data()?;
        let handshake = handshake.downcast_ref::<HandshakeData>()?;
        if handshake.protocol.as_deref() != Some(ALPN) {
            return None;
        }
        let mut settings = Vec::new();
        for setting in SETTINGS {
            VarInt::from_u32(setting).encode(&mut settings);
            settings.push(1);
        }
        if let Some(control) = quic.streams().open(Dir::Uni) {
            let bytes = [vec![CONTROL_STREAM], frame(SETTINGS_FRAME, &settings)].concat();
            write(quic, control, &bytes);
        }
        Some(Self { has_session: false })
    }

    /// Grants the session when it is asked for, and gives the page's stream when that is opened.
    pub fn accept_stream(&mut self, quic: &mut Connection) -> Option<StreamId> {
        if !self.has_session {
            let request = quic.streams().accept(Dir::Bi)?;
            write(quic, request, &frame(HEADERS_FRAME, &GRANTED));
            self.has_session = true;
        }
        quic.streams().accept(Dir::Bi)
    }

    pub fn wrap_datagram(message: &[u8]) -> Bytes {
        [&[SESSION], message].concat().into()
    }

    /// Nothing, if it names another session.
    pub fn unwrap_datagram(datagram: Bytes) -> Option<Bytes> {
        (datagram.first() == Some(&SESSION)).then(|| datagram.slice(1..))
    }
}

fn frame(kind: u8, payload: &[u8]) -> Vec<u8> {
    let mut bytes = vec![kind];
    VarInt::from_u32(payload.len() as u32).encode(&mut bytes);
    bytes.extend(payload);
    bytes
}

/// A peer with no room for these few bytes gets no session, and is closed when its time is up.
fn write(quic: &mut Connection, stream: StreamId, bytes: &[u8]) {
    quic.send_stream(stream).write(bytes).ok();
}
