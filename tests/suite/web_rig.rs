//! A stand-in for a browser's WebTransport, and a host for it, in virtual time.
//! `web_page.rs` has the real browsers.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::net::{Ipv4Addr, SocketAddr};
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use backswing_guest::{Guest, GuestOptions};
use backswing_host::internal::QuicServer;
use backswing_host::{Host, HostOptions};
use backswing_shared::internal::quic::{Packet, QuicSetup, STREAM_HEADER, instant_at};
use backswing_shared::{Identity, WebInvite};
use backswing_web::internal::{Driver, Socket, SocketEvent, Support, WebTransport};
use quinn_proto::crypto::rustls::QuicClientConfig;
use quinn_proto::{
    ClientConfig, Connection, ConnectionHandle, DatagramEvent, Dir, Endpoint, Event, StreamId,
};
use ring::{digest, hmac};
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::{DigitallySignedStruct, Error, SignatureScheme};

use crate::tag::Tag;

const HOST_ADDRESS: SocketAddr = SocketAddr::new(std::net::IpAddr::V4(Ipv4Addr::LOCALHOST), 47600);
const ROUND: Duration = Duration::from_millis(8);

/// A host that admits browsers, and every browser. Each has its number as its port.
pub struct WebVenue {
    pub host: Host<Tag>,
    pub server: QuicServer,
    pub pages: Vec<Driver<Tag>>,
    now: Duration,
    sockets: Vec<FakeSocket>,
}

impl WebVenue {
    pub fn new(identity: &Identity, date: Duration) -> Self {
        let mut server = QuicServer::new(identity, QuicSetup::default()).unwrap();
        server.admit_browsers(date).unwrap();
        Self {
            host: Host::new(Tag::new(|_| {}), HostOptions::default()),
            server,
            pages: Vec::new(),
            now: Duration::ZERO,
            sockets: Vec::new(),
        }
    }

    pub fn invite(&self) -> WebInvite {
        let identity = self.server.web_identity().unwrap();
        identity.invite(HOST_ADDRESS.into())
    }

    /// A browser whose calendar shows `date`.
    pub fn socket(&mut self, date: Duration) -> FakeSocket {
        let socket = FakeSocket(Rc::new(RefCell::new(Stack {
            date,
            now: self.now,
            ..Stack::default()
        })));
        self.sockets.push(socket.clone());
        socket
    }

    /// Opens a page in `socket`, and gives it once it has joined or failed to.
    pub fn join(&mut self, socket: FakeSocket, invite: &WebInvite) -> &mut Driver<Tag> {
        let number = self.pages.len();
        let guest = Guest::new(GuestOptions::default(), [number as u8; 16]);
        let transport = Box::new(WebTransport::new(socket, invite.clone()));
        self.pages.push(Driver::new(self.now, guest, transport));
        self.run_for(0.5);
        &mut self.pages[number]
    }

    pub fn now(&self) -> Duration {
        self.now
    }

    pub fn run_for(&mut self, seconds: f64) {
        let (end, mut buffer) = (self.now + Duration::from_secs_f64(seconds), Vec::new());
        while self.now < end {
            self.now += ROUND;
            let now = self.now;
            for page in &mut self.pages {
                page.run(now);
            }
            for (port, socket) in (1..).zip(&self.sockets) {
                for bytes in socket.0.borrow_mut().run(now) {
                    let packet = Packet {
                        from: (Ipv4Addr::LOCALHOST, port).into(),
                        to: None,
                        ecn: None,
                        bytes: bytes[..].into(),
                    };
                    self.server.handle_packet(now, packet);
                }
            }
            self.server.handle_timeout(now, &mut self.host);
            while let Some(transmit) = self.server.poll_transmit(now, 1, &mut buffer) {
                let socket = &self.sockets[usize::from(transmit.destination.port()) - 1];
                socket.0.borrow_mut().receive(&buffer[..transmit.size]);
            }
        }
    }
}

#[derive(Clone)]
pub struct FakeSocket(pub Rc<RefCell<Stack>>);

#[derive(Default)]
pub struct Stack {
    /// As a changed page could.
    pub trusts_anyone: bool,
    /// All that the page has written on its stream.
    pub written: Vec<u8>,
    date: Duration,
    now: Duration,
    quic: Option<(Endpoint, ConnectionHandle, Connection)>,
    stream: Option<StreamId>,
    events: VecDeque<SocketEvent>,
}

impl Stack {
    fn receive(&mut self, packet: &[u8]) {
        let Some((endpoint, _, connection)) = &mut self.quic else {
            return;
        };
        let (now, unsent) = (instant_at(self.now), &mut Vec::new());
        let event = endpoint.handle(now, HOST_ADDRESS, None, None, packet.into(), unsent);
        if let Some(DatagramEvent::ConnectionEvent(_, event)) = event {
            connection.handle_event(event);
        }
    }

    /// Gives the packets to send.
    fn run(&mut self, now: Duration) -> Vec<Vec<u8>> {
        self.now = now;
        let Some((endpoint, handle, connection)) = &mut self.quic else {
            return Vec::new();
        };
        connection.handle_timeout(instant_at(now));
        while let Some(event) = connection.poll_endpoint_events() {
            if let Some(answer) = endpoint.handle_event(*handle, event) {
                connection.handle_event(answer);
            }
        }
        while let Some(event) = connection.poll() {
            match event {
                Event::Connected => {
                    let mut open = |first: &[u8]| {
                        let stream = connection.streams().open(Dir::Bi).unwrap();
                        connection.send_stream(stream).write(first).unwrap();
                        stream
                    };
                    open(b"a request, which the host doesn't read");
                    self.stream = Some(open(&STREAM_HEADER));
                    self.events.push_back(SocketEvent::Opened);
                }
                Event::ConnectionLost { reason } => {
                    // As in a browser, what has not been read is lost.
                    self.stream = None;
                    self.events
                        .push_back(SocketEvent::Closed(reason.to_string()));
                }
                _ => {}
            }
        }
        if let Some(stream) = self.stream
            && let Ok(mut chunks) = connection.recv_stream(stream).read(true)
        {
            while let Ok(Some(chunk)) = chunks.next(usize::MAX) {
                self.events.push_back(SocketEvent::Stream(chunk.bytes));
            }
            let _should_transmit = chunks.finalize();
        }
        while let Some(datagram) = connection.datagrams().recv() {
            assert_eq!(datagram[0], 0, "it names the session");
            self.events
                .push_back(SocketEvent::Datagram(datagram.slice(1..)));
        }
        let next_packet = || {
            let mut packet = Vec::new();
            let transmit = connection.poll_transmit(instant_at(now), 1, &mut packet);
            transmit.map(|_| packet)
        };
        std::iter::from_fn(next_packet).collect()
    }
}

impl Socket for FakeSocket {
    fn support(&self) -> Support {
        Support::Present
    }

    fn date(&self) -> Duration {
        self.0.borrow().date
    }

    fn is_barred_from_local(&self, _: bool) -> bool {
        false
    }

    fn open(&mut self, _: &str, fingerprints: &[[u8; 32]]) {
        let mut stack = self.0.borrow_mut();
        let pins = Pins((!stack.trusts_anyone).then(|| fingerprints.to_vec()));
        let mut tls = rustls::ClientConfig::builder_with_provider(Arc::new(provider()))
            .with_protocol_versions(&[&rustls::version::TLS13])
            .unwrap()
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(pins))
            .with_no_client_auth();
        tls.alpn_protocols = vec![b"h3".to_vec()];
        let config = ClientConfig::new(Arc::new(QuicClientConfig::try_from(tls).unwrap()));
        let mut endpoint = Endpoint::new(Arc::default(), None, false, None);
        let (handle, connection) = endpoint
            .connect(instant_at(stack.now), config, HOST_ADDRESS, "host")
            .unwrap();
        stack.quic = Some((endpoint, handle, connection));
        stack.stream = None;
        stack.events.clear();
    }

    fn poll_event(&mut self) -> Option<SocketEvent> {
        self.0.borrow_mut().events.pop_front()
    }

    fn write(&mut self, bytes: &[u8]) {
        let stack = &mut *self.0.borrow_mut();
        stack.written.extend(bytes);
        if let (Some((_, _, connection)), Some(stream)) = (&mut stack.quic, stack.stream) {
            connection.send_stream(stream).write(bytes).unwrap();
        }
    }

    fn send_datagram(&mut self, bytes: &[u8]) {
        if let Some((_, _, connection)) = &mut self.0.borrow_mut().quic {
            let datagram = [&[0], bytes].concat().into();
            connection.datagrams().send(datagram, true).ok();
        }
    }

    fn sign(&mut self, key: &[u8], text: &[u8]) {
        let tag = hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, key), text);
        let signed = SocketEvent::Signed(tag.as_ref().to_vec().into());
        self.0.borrow_mut().events.push_back(signed);
    }

    fn close(&mut self, linger: Duration) {
        let stack = &mut *self.0.borrow_mut();
        if let Some((_, _, connection)) = stack.quic.as_mut().filter(|_| linger.is_zero()) {
            const H3_NO_ERROR: u32 = 0x100;
            connection.close(
                instant_at(stack.now),
                H3_NO_ERROR.into(),
                Default::default(),
            );
        }
    }
}

#[allow(deprecated, reason = "it is the host's own provider")]
fn provider() -> rustls::crypto::CryptoProvider {
    rustls::crypto::ring::default_provider()
}

/// The certificates to accept, or none to accept any.
#[derive(Debug)]
struct Pins(Option<Vec<[u8; 32]>>);

impl ServerCertVerifier for Pins {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        _: &[CertificateDer<'_>],
        _: &ServerName<'_>,
        _: &[u8],
        _: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        let hash = digest::digest(&digest::SHA256, certificate);
        match &self.0 {
            Some(pins) if pins.iter().all(|pin| pin != hash.as_ref()) => {
                Err(Error::General("not pinned".to_owned()))
            }
            _ => Ok(ServerCertVerified::assertion()),
        }
    }

    fn verify_tls12_signature(
        &self,
        _: &[u8],
        _: &CertificateDer<'_>,
        _: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        unreachable!("QUIC has only TLS 1.3")
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        let algorithms = provider().signature_verification_algorithms;
        rustls::crypto::verify_tls13_signature(message, certificate, signature, &algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        vec![SignatureScheme::ECDSA_NISTP256_SHA256]
    }
}
