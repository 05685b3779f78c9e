//! What one direction of a link does to each packet. No sockets and no clock.
//!
//! A packet meets the settings in this order:
//!
//! 1. The outage and loss, by the moment at which it is sent.
//! 2. The bottlenecks, `rate` and then a mahimahi trace, whose queues may be full. ECN marks
//!    are decided here.
//! 3. A recording's delay, which never reorders.
//! 4. Delay and jitter. A duplicate splits off here, and draws its own jitter.
//! 5. Stalls, by the moment at which it would arrive, so the receiver hears nothing for exactly
//!    the length of a stall.

use std::time::Duration;

use crate::bottleneck::{Bottleneck, Capacity};
use crate::link::Link;
use crate::luck::{Luck, Purpose};
use crate::packet::{Direction, DropCause};
use crate::settings::{Settings, Stall};
use crate::trace::Trace;

#[derive(Debug)]
pub(crate) struct Model {
    settings: Settings,
    luck: Luck,
    bottlenecks: Vec<Bottleneck>,
    /// The millisecond in which the latest packet was sent.
    millisecond: u64,
    packets_in_millisecond: u64,
    latest_recorded_arrival: Duration,
    latest_arrival: Duration,
}

/// When a packet comes out of the link, in link time.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Arrival {
    pub at: Duration,
    pub duplicate_at: Option<Duration>,
    /// Whether it is to be marked, if it is ECN-capable.
    pub congested: bool,
}

impl Model {
    pub fn new(link: &Link, direction: Direction, luck: Luck) -> Self {
        let settings = link.settings(direction).clone();
        let mut bottlenecks = Vec::new();
        if let Some(schedule) = settings.schedule() {
            let capacity = Capacity::Scheduled(schedule);
            bottlenecks.push(Bottleneck::new(capacity, settings.queue_bytes));
        }
        if let Some(Trace::Capacity(opportunities)) = &settings.trace {
            let capacity = Capacity::Recorded(opportunities.clone());
            bottlenecks.push(Bottleneck::new(capacity, settings.queue_bytes));
        }
        Self {
            bottlenecks,
            settings,
            luck: luck.at(direction as u64),
            millisecond: 0,
            packets_in_millisecond: 0,
            latest_recorded_arrival: Duration::ZERO,
            latest_arrival: Duration::ZERO,
        }
    }

    /// For probes that are to measure the link without loading it.
    pub fn without_headers(mut self) -> Self {
        for bottleneck in &mut self.bottlenecks {
            bottleneck.header_bytes = 0;
        }
        self
    }

    /// Decides the fate of a packet sent at link time `sent`, which never goes backward.
    pub fn carry(&mut self, sent: Duration, len: usize) -> Result<Arrival, DropCause> {
        let luck = self.next_packet_luck(sent);
        self.survive(sent, luck)?;
        let recorded_delay = self.replay(sent, luck)?;
        let mut departure = sent;
        let mut congested = luck.draw(Purpose::Mark) < self.settings.mark;
        for bottleneck in &mut self.bottlenecks {
            if let Some(threshold) = self.settings.mark_after {
                congested |= bottleneck.wait(departure) > threshold;
            }
            departure = bottleneck
                .pass(departure, len)
                .ok_or(DropCause::QueueFull)?;
        }
        self.latest_recorded_arrival = self.latest_recorded_arrival.max(departure + recorded_delay);
        let at = self.travel(departure, luck.draw(Purpose::Jitter));
        let mut duplicate_at = None;
        if luck.draw(Purpose::Duplicate) < self.settings.duplicate {
            duplicate_at = Some(self.travel(departure, luck.draw(Purpose::DuplicateJitter)));
        }
        Ok(Arrival {
            at,
            duplicate_at,
            congested,
        })
    }

    /// A packet's own luck hangs on its millisecond and its place there, not on its number.
    fn next_packet_luck(&mut self, sent: Duration) -> Luck {
        let millisecond = sent.as_millis() as u64;
        let place = if self.millisecond == millisecond {
            self.packets_in_millisecond
        } else {
            0
        };
        self.millisecond = millisecond;
        self.packets_in_millisecond = place + 1;
        self.luck.at(millisecond).at(place)
    }

    fn survive(&self, sent: Duration, luck: Luck) -> Result<(), DropCause> {
        let Settings {
            outage,
            loss,
            burst,
            ..
        } = self.settings;
        if let Some(outage) = outage
            && (outage.start..outage.start + outage.length).contains(&sent)
        {
            return Err(DropCause::Outage);
        }
        match burst {
            Some(mean_length) if self.in_burst(sent, mean_length) => Err(DropCause::Burst),
            None if luck.draw(Purpose::Loss) < loss => Err(DropCause::Loss),
            _ => Ok(()),
        }
    }

    /// Time is cut into stretches, one starting at a random point in each cell of a grid, and
    /// each stretch is lost with probability `loss`. Lost neighbours merge, so a burst averages
    /// `1 / (1 - loss)` stretches. Unlike a Markov chain, this can be looked up at any moment
    /// without walking there.
    fn in_burst(&self, time: Duration, mean_length: Duration) -> bool {
        let loss = self.settings.loss;
        if loss >= 1.0 {
            return true;
        }
        let position = time.div_duration_f64(mean_length) / (1.0 - loss);
        let cell = position as u64;
        let past_edge = position.fract() >= self.luck.at(cell).draw(Purpose::BurstEdge);
        let stretch = cell.wrapping_add(u64::from(past_edge));
        self.luck.at(stretch).draw(Purpose::BurstLoss) < loss
    }

    /// The delay that a recording gives a packet, unless it loses it.
    fn replay(&self, sent: Duration, luck: Luck) -> Result<Duration, DropCause> {
        let Some(Trace::Delays(delays)) = &self.settings.trace else {
            return Ok(Duration::ZERO);
        };
        let sample = delays.at(sent);
        if luck.draw(Purpose::RecordedLoss) < sample.loss {
            return Err(DropCause::Loss);
        }
        Ok(sample.one_way)
    }

    fn travel(&mut self, departure: Duration, jitter_draw: f64) -> Duration {
        let Settings {
            delay,
            jitter,
            keep_order,
            stall,
            ..
        } = self.settings;
        let centre = self.latest_recorded_arrival + delay;
        let mut arrival = (centre + jitter.mul_f64(2.0 * jitter_draw))
            .saturating_sub(jitter)
            .max(departure);
        if let Some(stall) = stall {
            arrival += self.rest_of_stall(stall, arrival);
        }
        if keep_order {
            arrival = arrival.max(self.latest_arrival);
            self.latest_arrival = arrival;
        }
        arrival
    }

    fn rest_of_stall(&self, stall: Stall, time: Duration) -> Duration {
        let phase = stall.period.mul_f64(self.luck.draw(Purpose::StallPhase));
        let into_period = (time + phase).as_nanos() % stall.period.as_nanos();
        stall
            .length
            .saturating_sub(Duration::from_nanos_u128(into_period))
    }
}
