//! One end of a game's own transport takes any messages, at any times, and sends none too large.

#![no_main]

use std::io;
use std::time::Duration;

use backswing_shared::internal::rate_control::Demand;
use backswing_shared::internal::transport::{Link, Side};
use backswing_shared::internal::wire::PROTOCOL_VERSION;
use backswing_shared::{Channel, ConnectionId, Transport, TransportEvent};

const MESSAGE_BYTES: usize = 100;

struct Sink;

impl Transport for Sink {
    fn max_message_bytes(&self) -> usize {
        MESSAGE_BYTES
    }

    fn poll_event(&mut self) -> Option<TransportEvent> {
        None
    }

    fn send(&mut self, _: ConnectionId, _: Channel, bytes: &[u8]) -> io::Result<()> {
        assert!((1..=MESSAGE_BYTES).contains(&bytes.len()));
        Ok(())
    }

    fn close(&mut self, _: ConnectionId) {}
}

/// After how many ms it comes, whether it is reliable, and its bytes.
type Arrival = (u8, bool, Vec<u8>);

libfuzzer_sys::fuzz_target!(|case: (bool, Vec<Arrival>)| {
    let (is_host, arrivals) = case;
    let side = if is_host { Side::Host } else { Side::Guest };
    let mut now = Duration::ZERO;
    let mut link = Link::new(now, ConnectionId(1), side, MESSAGE_BYTES);
    let [high, low] = PROTOCOL_VERSION.to_be_bytes();
    link.handle_message(now, Channel::Reliable, &[0, high, low])
        .unwrap();

    for (delay_ms, is_reliable, bytes) in arrivals {
        let channel = [Channel::Datagram, Channel::Reliable][usize::from(is_reliable)];
        link.send(channel, vec![7; link.max_datagram()].into());
        link.flush();
        link.transmit(now, &mut Sink).unwrap();

        now += Duration::from_millis(delay_ms.into());
        if link.handle_message(now, channel, &bytes).is_err() {
            return;
        }
        loop {
            match link.poll_message() {
                Ok(Some(_)) => {}
                Ok(None) => break,
                Err(_) => return,
            }
        }
        let demand = Demand {
            wants_more: is_reliable,
            ..Demand::default()
        };
        assert!(link.budget(now, demand).rate > 0.0);
    }
});
