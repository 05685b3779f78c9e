//! A page's transport hears whatever the fuzzer says, in any order. The host reads a page's
//! `Control` with the same function.

#![no_main]

use std::collections::VecDeque;
use std::time::Duration;

use backswing_guest::internal::{Transport, TransportEvent};
use backswing_shared::internal::wire::PROTOCOL_VERSION;
use backswing_shared::internal::wire::web::Control;
use backswing_web::internal::{Carrier, Socket, SocketEvent, Support, WebTransport};

struct Scripted(VecDeque<SocketEvent>);

impl Socket for Scripted {
    fn support(&self) -> Support {
        Support::Present
    }

    fn date(&self) -> Duration {
        Duration::ZERO
    }

    fn is_barred_from_local(&self, _: bool) -> bool {
        false
    }

    fn poll_event(&mut self) -> Option<SocketEvent> {
        self.0.pop_front()
    }

    fn open(&mut self, _: &str, _: &[[u8; 32]]) {}
    fn write(&mut self, _: &[u8]) {}
    fn send_datagram(&mut self, _: &[u8]) {}
    fn sign(&mut self, _: &[u8], _: &[u8]) {}
    fn close(&mut self, _: Duration) {}
}

libfuzzer_sys::fuzz_target!(|script: Vec<(u8, Vec<u8>)>| {
    let mut events = VecDeque::new();
    for (kind, bytes) in script {
        if let Ok(Some(control)) = Control::decode(&bytes) {
            assert_eq!(Control::decode(&control.encode()), Ok(Some(control)));
        }
        match kind % 8 {
            0 => events.push_back(SocketEvent::Opened),
            1 => events.push_back(SocketEvent::Signed(bytes.into())),
            2 => events.push_back(SocketEvent::Datagram(bytes.into())),
            3 => events.push_back(SocketEvent::Closed(String::from_utf8_lossy(&bytes).into())),
            // A whole handshake, so that the fuzzer gets past it.
            4 => events.extend([
                SocketEvent::Opened,
                SocketEvent::Stream(
                    [&PROTOCOL_VERSION.to_be_bytes()[..], &[0; 32]]
                        .concat()
                        .into(),
                ),
                SocketEvent::Signed(bytes.into()),
            ]),
            _ => events.push_back(SocketEvent::Stream(bytes.into())),
        }
    }

    let invite = format!("backswing-web://10.0.0.1:1/AQ{}", "A".repeat(109));
    let mut transport = WebTransport::new(Scripted(events), invite.parse().unwrap());
    transport.connect(Duration::ZERO);
    let (mut is_connected, mut last) = (false, transport.stats());
    while let Some(event) = transport.poll_event() {
        // A session takes each count from the next.
        let stats = transport.stats();
        assert!(stats.up_bytes >= last.up_bytes && stats.down_bytes >= last.down_bytes);
        match event {
            TransportEvent::Connected => is_connected = true,
            TransportEvent::Message(..) => assert!(is_connected),
            TransportEvent::Failed(error) => {
                assert!(!error.to_string().contains(char::is_control));
                transport.take_diagnosis();
                transport.connect(Duration::ZERO);
                is_connected = false;
            }
        }
        last = transport.stats();
    }
});
