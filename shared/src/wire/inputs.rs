//! The input packet: a run of steps with their view stamps, each coded against the one before.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::bits::{BitReader, BitWriter, fit};
use super::{Malformed, pack, unpack};
use crate::interpolation::pair::Pair;
use crate::interpolation::smoothing::{MAX_SMOOTHINGS, Smoothing};
use crate::interpolation::stamp::{Stamp, VIEW_GRAIN};
use crate::{HostTime, Span, Step, Tick};

/// One second of steps. More would be too old to matter, and would fill QUIC's window in an outage.
pub const MAX_STEPS_PER_PACKET: usize = 60;

// The Golomb order of each number. A value below 2^order costs order + 1 bits.

/// Tick and step numbers cost 15 bits for the first minutes, and two more for each doubling.
const COUNTER_ORDER: u32 = 14;
/// The milliseconds for which the newest snapshot has been held.
const HELD_ORDER: u32 = 4;
/// The steps in a packet: usually six.
const STEP_COUNT_ORDER: u32 = 3;
/// How far a packet's first view, and each later one, is from what was expected, in grains.
const FIRST_VIEW_ORDER: u32 = 11;
const NEXT_VIEW_ORDER: u32 = 4;
/// How many smoothings there are, and which earlier one each repeats.
const SMOOTHING_ORDER: u32 = 0;
/// How long ago a smoothing began, in grains.
const SMOOTHING_AGE_ORDER: u32 = 8;
/// How far a pair is from the one before, and its width, in ticks.
const PAIR_SHIFT_ORDER: u32 = 3;
const PAIR_WIDTH_ORDER: u32 = 2;

/// The widths of an acknowledgement's count and buffer.
const COUNT_BITS: u32 = 6;
const BUFFER_BITS: u32 = 6;
/// The buffer is reported as a multiple of this.
const BUFFER_GRAIN: Span = Span::ms(4);

/// How far a view moves in a step, in grains, when the clock runs at its own speed.
const USUAL_ADVANCE: i64 = Span::TICK.as_micros() / VIEW_GRAIN.as_micros();

/// Some consecutive steps, and news of the snapshots that have arrived.
#[derive(Clone, Debug, PartialEq)]
pub struct InputPacket<Input> {
    /// What the guest has received.
    pub ack: Ack,
    /// Whether a missing step will be sent again, so that a gap is worth waiting for.
    pub backed: bool,
    /// The number of the first step.
    pub first: Step,
    /// Oldest first. There may be none.
    pub steps: Vec<StampedInput<Input>>,
}

/// One step.
#[derive(Clone, Debug, PartialEq)]
pub struct StampedInput<Input> {
    /// What the player did.
    pub input: Input,
    /// What the player was looking at.
    pub stamp: Stamp,
    /// Whether the guest saw the step attack. It asks for an answer, and counts for nothing else.
    pub wants_answer: bool,
}

/// An acknowledgement of snapshots: a guest's account of its downlink.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Ack {
    /// The newest whole snapshot.
    pub newest: Tick,
    /// How long ago that arrived, so that the host can work out the round trip.
    pub held: Span,
    /// How many whole snapshots have arrived, modulo [`Self::COUNT_WRAPS_AT`].
    pub count: u8,
    /// The guest's playout buffer.
    pub buffer: Span,
}

impl Ack {
    /// Only the count's low bits are sent.
    pub const COUNT_WRAPS_AT: u8 = 1 << COUNT_BITS;

    fn write(&self, out: &mut BitWriter) {
        let held_ms = self.held.as_micros().max(0).unsigned_abs() / 1000;
        let buffer_grains = self.buffer.as_micros() / BUFFER_GRAIN.as_micros();
        let buffer_grains = buffer_grains.clamp(0, (1 << BUFFER_BITS) - 1);
        out.unsigned(self.newest.0, COUNTER_ORDER);
        out.unsigned(held_ms, HELD_ORDER);
        out.bits((self.count % Self::COUNT_WRAPS_AT).into(), COUNT_BITS);
        out.bits(buffer_grains.unsigned_abs(), BUFFER_BITS);
    }

    fn read(bits: &mut BitReader) -> Result<Self, Malformed> {
        Ok(Self {
            newest: Tick(bits.unsigned(COUNTER_ORDER)?),
            held: Span::ms(bits.unsigned(HELD_ORDER)?),
            count: bits.bits(COUNT_BITS)? as u8,
            buffer: BUFFER_GRAIN * bits.bits(BUFFER_BITS)? as i64,
        })
    }

    /// What the first stamp of a packet is coded against.
    fn reference_stamp(&self) -> Stamp {
        let view = from_grains(grains(self.newest.time()));
        Stamp {
            view,
            pair: Pair {
                from: self.newest,
                to: self.newest,
            },
            ..Stamp::default()
        }
    }
}

impl<Input: Serialize + DeserializeOwned> InputPacket<Input> {
    /// The packet's bytes.
    pub fn encode(&self) -> Vec<u8> {
        let mut out = BitWriter::default();
        self.ack.write(&mut out);
        out.flag(self.backed);
        out.unsigned(self.first.0, COUNTER_ORDER);
        out.count(self.steps.len(), STEP_COUNT_ORDER);

        let reference = self.ack.reference_stamp();
        let mut last_stamp = &reference;
        let mut last_input = bytes::Bytes::new();
        for (index, step) in self.steps.iter().enumerate() {
            let input = pack(&step.input);
            write_stamp(&mut out, &step.stamp, last_stamp, index);
            write_input(&mut out, &input, &last_input);
            out.flag(step.wants_answer);
            last_stamp = &step.stamp;
            last_input = input;
        }
        out.finish()
    }

    /// Reads a packet. Its stamps are well formed, but they are still only claims.
    pub fn decode(bytes: &[u8]) -> Result<Self, Malformed> {
        let mut bits = BitReader::new(bytes);
        let ack = Ack::read(&mut bits)?;
        let backed = bits.flag()?;
        let first = Step(bits.unsigned(COUNTER_ORDER)?);
        let count = bits.count(STEP_COUNT_ORDER, MAX_STEPS_PER_PACKET)?;
        // Counting on from the first step must not overflow.
        let _: u32 = fit(u64::from(first.0) + count as u64)?;

        let reference = ack.reference_stamp();
        let mut steps: Vec<StampedInput<Input>> = Vec::with_capacity(count);
        let mut input = Vec::new();
        for index in 0..count {
            let last_stamp = steps.last().map_or(&reference, |last| &last.stamp);
            let stamp = read_stamp(&mut bits, last_stamp, index)?;
            read_input(&mut bits, &mut input)?;
            steps.push(StampedInput {
                input: unpack(&input)?,
                stamp,
                wants_answer: bits.flag()?,
            });
        }
        bits.finish()?;
        Ok(Self {
            ack,
            backed,
            first,
            steps,
        })
    }
}

fn grains(time: HostTime) -> i64 {
    time.since_start()
        .as_micros()
        .div_euclid(VIEW_GRAIN.as_micros())
}

fn from_grains(grains: i64) -> HostTime {
    HostTime::START + VIEW_GRAIN * grains
}

/// The expected change of view, and the order of the code for what differs from it.
fn view_code(index: usize) -> (i64, u32) {
    // The first view lies about a buffer and five steps behind the newest snapshot.
    if index == 0 {
        (-6 * USUAL_ADVANCE, FIRST_VIEW_ORDER)
    } else {
        (USUAL_ADVANCE, NEXT_VIEW_ORDER)
    }
}

/// The pair that usually comes next: as wide, and starting where this one ends.
fn following(pair: Pair) -> Pair {
    Pair {
        from: pair.to,
        to: pair.to.plus(pair.to.since(pair.from)),
    }
}

fn write_stamp(out: &mut BitWriter, stamp: &Stamp, last: &Stamp, index: usize) {
    let (expected, order) = view_code(index);
    out.signed(grains(stamp.view) - grains(last.view) - expected, order);
    if out.flag(stamp.pair != last.pair) {
        let is_unusual = out.flag(stamp.pair != following(last.pair));
        if is_unusual {
            write_pair(out, stamp.pair, last.pair);
        }
    }
    let has_news = out.flag(stamp.jumped || stamp.smoothings != last.smoothings);
    if !has_news {
        return;
    }
    out.flag(stamp.jumped);
    out.count(stamp.smoothings.len(), SMOOTHING_ORDER);
    for smoothing in &stamp.smoothings {
        // One that the last stamp had is named by its place there, from one. Zero means a new one.
        if let Some(place) = last.smoothings.iter().position(|old| old == smoothing) {
            out.count(place + 1, SMOOTHING_ORDER);
            continue;
        }
        out.count(0, SMOOTHING_ORDER);
        out.signed(
            grains(stamp.view) - grains(smoothing.at),
            SMOOTHING_AGE_ORDER,
        );
        write_pair(out, smoothing.onto, stamp.pair);
        write_pair(out, smoothing.left, smoothing.onto);
    }
}

fn read_stamp(bits: &mut BitReader, last: &Stamp, index: usize) -> Result<Stamp, Malformed> {
    let (expected, order) = view_code(index);
    let view = from_grains(grains(last.view) + expected + bits.signed(order)?);
    let pair = if !bits.flag()? {
        last.pair
    } else if !bits.flag()? {
        following(last.pair)
    } else {
        read_pair(bits, last.pair)?
    };
    if !bits.flag()? {
        return Ok(Stamp {
            view,
            pair,
            smoothings: last.smoothings.clone(),
            jumped: false,
        });
    }
    let jumped = bits.flag()?;
    let mut smoothings = Vec::new();
    for _ in 0..bits.count(SMOOTHING_ORDER, MAX_SMOOTHINGS)? {
        let place = bits.count(SMOOTHING_ORDER, last.smoothings.len())?;
        if place > 0 {
            smoothings.push(last.smoothings[place - 1]);
            continue;
        }
        let at = from_grains(grains(view) - bits.signed(SMOOTHING_AGE_ORDER)?);
        let onto = read_pair(bits, pair)?;
        let left = read_pair(bits, onto)?;
        smoothings.push(Smoothing { left, onto, at });
    }
    Ok(Stamp {
        view,
        pair,
        smoothings,
        jumped,
    })
}

fn write_pair(out: &mut BitWriter, pair: Pair, near: Pair) {
    let shift = i64::from(pair.to.0) - i64::from(near.to.0);
    out.signed(shift, PAIR_SHIFT_ORDER);
    out.unsigned(pair.to.since(pair.from), PAIR_WIDTH_ORDER);
}

fn read_pair(bits: &mut BitReader, near: Pair) -> Result<Pair, Malformed> {
    let to = i64::from(near.to.0) + bits.signed(PAIR_SHIFT_ORDER)?;
    let from = to - bits.unsigned::<i64>(PAIR_WIDTH_ORDER)?;
    Ok(Pair {
        from: Tick(fit(from)?),
        to: Tick(fit(to)?),
    })
}

/// Keys are held for many steps, so most inputs repeat, and the rest differ in a byte or two.
fn write_input(out: &mut BitWriter, input: &[u8], last: &[u8]) {
    if !out.flag(input != last) {
        return;
    }
    if out.flag(input.len() != last.len()) {
        return out.blob(input);
    }
    for (&byte, &old) in input.iter().zip(last) {
        if out.flag(byte != old) {
            out.bits(byte.into(), 8);
        }
    }
}

/// Turns the last step's bytes into this one's.
fn read_input(bits: &mut BitReader, input: &mut Vec<u8>) -> Result<(), Malformed> {
    if !bits.flag()? {
        return Ok(());
    }
    if bits.flag()? {
        *input = bits.blob()?;
        return Ok(());
    }
    for byte in input {
        if bits.flag()? {
            *byte = bits.bits(8)? as u8;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn pairs() -> impl Strategy<Value = Pair> {
        (prop_oneof![0..4u32, 0..u32::MAX - 9], 0..4u32).prop_map(|(from, width)| Pair {
            from: Tick(from),
            to: Tick(from + width),
        })
    }

    fn packets() -> impl Strategy<Value = InputPacket<(u8, u32)>> {
        let views = || (-2000..1i64 << 40).prop_map(from_grains);
        let smoothing =
            (pairs(), pairs(), views()).prop_map(|(left, onto, at)| Smoothing { left, onto, at });
        prop::collection::vec(smoothing, MAX_SMOOTHINGS).prop_flat_map(move |pool| {
            let smoothings = prop::sample::subsequence(pool, 0..=MAX_SMOOTHINGS);
            let step = (
                views(),
                pairs(),
                smoothings,
                any::<bool>(),
                (0..2u8, 120..130u32),
            )
                .prop_map(|(view, pair, smoothings, jumped, input)| StampedInput {
                    input,
                    wants_answer: input.0 == 1,
                    stamp: Stamp {
                        view,
                        pair,
                        smoothings,
                        jumped,
                    },
                });
            (
                any::<u32>(),
                0..u32::MAX - 9,
                prop::collection::vec(step, 0..9),
            )
                .prop_map(|(newest, first, steps)| {
                    let ack = Ack {
                        newest: Tick(newest),
                        held: Span::ms(12),
                        count: 63,
                        buffer: Span::ms(52),
                    };
                    InputPacket {
                        ack,
                        backed: first % 2 == 0,
                        first: Step(first),
                        steps,
                    }
                })
        })
    }

    proptest! {
        #![proptest_config(crate::seeded::config())]

        #[test]
        fn a_packet_comes_back_whole(packet in packets()) {
            prop_assert_eq!(InputPacket::decode(&packet.encode()), Ok(packet));
        }

        #[test]
        fn a_damaged_packet_is_refused_or_bounded(
            packet in packets(),
            at: prop::sample::Index,
            flip in 1..=255u8,
        ) {
            let mut bytes = packet.encode();
            prop_assert!(
                InputPacket::<(u8, u32)>::decode(&bytes[..at.index(bytes.len())]).is_err()
            );
            *at.get_mut(&mut bytes) ^= flip;
            if let Ok(read) = InputPacket::<(u8, u32)>::decode(&bytes) {
                prop_assert!(read.steps.len() <= MAX_STEPS_PER_PACKET);
                prop_assert!(
                    read.steps
                        .iter()
                        .all(|step| step.stamp.pair.from <= step.stamp.pair.to)
                );
            }
        }
    }
}
