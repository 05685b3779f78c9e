//! Timing input packets so that they follow snapshots closely.
//!
//! Packets go on every other step, and each acknowledges the newest snapshot. If snapshots come
//! just after the packets go, every baseline is a step older than it need be, and a busy world
//! costs a fifth more. One packet that goes a step early puts that right.

use backswing_shared::Span;

/// How many packets are compared before any change.
const PACKETS: i64 = 20;

/// How much sooner the other steps must be, at their worst.
const WORTHWHILE: Span = Span::ms(10);

#[derive(Default)]
pub(crate) struct AckPhase {
    /// How long the newest snapshot had been held at the last step with no packet.
    held_between: Span,
    packets: i64,
    /// The longest that it was held at those steps, and at the steps with packets.
    worst_between: Span,
    worst_at_packet: Span,
    should_shift: bool,
}

impl AckPhase {
    /// Takes a step on which no packet is due.
    pub fn should_send_early(&mut self, held: Span) -> bool {
        self.held_between = held;
        std::mem::take(&mut self.should_shift)
    }

    /// Takes a step on which one is.
    pub fn handle_packet(&mut self, held: Span) {
        // In a stall, either step is a step later than the one before, and neither is better.
        if held < Span::ticks(2) + Span::TICK / 2 {
            self.worst_between = self.worst_between.max(self.held_between);
            self.worst_at_packet = self.worst_at_packet.max(held);
            self.packets += 1;
        }
        if self.packets == PACKETS {
            *self = Self {
                should_shift: self.worst_at_packet > self.worst_between + WORTHWHILE,
                ..Self::default()
            };
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_shifts_only_if_snapshots_come_just_after_its_packets() {
        let shifts = |[between, at_packet]: [i64; 2]| {
            let mut phase = AckPhase::default();
            (0..=PACKETS).any(|_| {
                let is_early = phase.should_send_early(Span::ms(between));
                phase.handle_packet(Span::ms(at_packet));
                is_early
            })
        };
        assert_eq!([[3, 20], [20, 3], [8, 8]].map(shifts), [true, false, false]);
    }
}
