//! One simulated guest's turn in the loop: joining, playing, drawing and leaving.

use std::time::Duration;

use backswing_guest::internal::{QuicClient, Session, summary};
use backswing_guest::{ConnectionError, Guest, Pilot};
use backswing_netem::Luck;
use backswing_shared::{Game, Goodbye};

use super::Context;
use super::guest_record::GuestRecord;
use super::logs::GuestFiles;
use super::network::HOST_ADDRESS;
use crate::cues::Cues;
use crate::pause::Pauses;
use crate::{GuestRun, SimError, SimGuest};

/// Outweighs the rounding between two clocks, so that a guest never wakes just too early.
const CLOCK_ROUNDING: Duration = Duration::from_nanos(100);

/// Its times are on the host's clock, but for those that it gives its guest and its session.
pub(super) struct GuestProcess<G: Game> {
    /// Its place among the guests, from zero.
    pub index: usize,
    /// When it next runs, unless a packet comes first.
    pub wakes_at: Duration,
    guest: Guest<G>,
    session: Session<QuicClient>,
    pilot: Box<dyn Pilot<G>>,
    name: String,
    link_name: String,
    /// Absent once it has started to leave.
    leaves_at: Option<Duration>,
    clock_rate: f64,
    window: Option<Window>,
    pauses: Pauses,
    messages: Cues<G::Message>,
    is_datagram_lost: Box<dyn FnMut() -> bool + Send>,
    record: GuestRecord<G>,
    /// Absent until it has joined, and so has its name.
    files: Option<GuestFiles>,
}

/// A window's loop, which draws at its own rate.
struct Window {
    frame_rate: f64,
    next_refresh: Duration,
}

impl<G: Game> GuestProcess<G> {
    pub fn new(
        index: usize,
        setup: SimGuest<G>,
        context: &mut Context<G>,
    ) -> Result<Self, SimError> {
        let (number, plan) = (index as u64 + 1, &context.plan);
        let link_name = setup.link.to_string();
        let luck = Luck::new(plan.seed, number);
        let link = context
            .network
            .add_guest(setup.link, setup.link_changes, luck);
        if let Some(interceptor) = setup.interceptor {
            link.intercept(interceptor);
        }
        if let Some(tap) = setup.tap {
            link.tap(tap);
        }

        let name = setup.name.unwrap_or_else(|| format!("bot-{number}"));
        let options = setup.options.name(&name).simulated(plan.techniques);
        let quic = QuicClient::new(&context.invite, plan.setup(number))?;
        Ok(Self {
            index,
            wakes_at: setup.joins_at,
            guest: Guest::new(options, u128::from(number).to_le_bytes()),
            session: Session::new(Duration::ZERO, quic),
            pilot: setup.pilot,
            name,
            link_name,
            leaves_at: Some(setup.leaves_at.unwrap_or(plan.duration).min(plan.duration)),
            clock_rate: setup.clock_rate,
            window: setup.frame_rate.map(|frame_rate| Window {
                frame_rate,
                next_refresh: Duration::ZERO,
            }),
            pauses: setup.pauses,
            messages: setup.messages,
            is_datagram_lost: setup.is_datagram_lost,
            record: GuestRecord::new(link, plan.keep_records),
            files: None,
        })
    }

    /// Takes its turn, if it has anything to do. When it has ended, it gives its side of the run.
    pub fn run(&mut self, context: &mut Context<G>) -> Result<Option<GuestRun<G>>, SimError> {
        let has_news = context.network.has_packets_for(self.index)
            || (context.is_cut_short && self.leaves_at.is_some());
        if !has_news && context.now < self.wakes_at {
            return Ok(None);
        }
        if let Some(thaw) = self.pauses.until(context.now) {
            self.wakes_at = thaw;
            return Ok(None);
        }

        let now = context.now.mul_f64(self.clock_rate);
        self.receive(now, context);
        if self.session.has_joined() {
            self.play(now, context)?;
        } else {
            self.session.send(now, &mut self.guest);
        }
        let quic = self.session.transport_mut();
        if quic.needs_addresses() {
            quic.dial(now, Ok(vec![HOST_ADDRESS]));
        }
        while let Some(transmit) = quic.poll_transmit(now, 1, &mut context.buffer) {
            context
                .network
                .send_from_guest(context.now, self.index, &transmit, &context.buffer);
        }
        if let Some(ending) = self.session.poll_ending(now) {
            return self.finish(ending, context).map(Some);
        }
        self.wakes_at = context.next_turn(self.next_due());
        Ok(None)
    }

    fn receive(&mut self, now: Duration, context: &mut Context<G>) {
        let quic = self.session.transport_mut();
        while let Some(packet) = context.network.receive_at_guest(self.index) {
            quic.handle_packet(now, packet);
        }
        quic.handle_timeout(now);
        self.session.receive(now, &mut self.guest);
    }

    fn play(&mut self, now: Duration, context: &mut Context<G>) -> Result<(), SimError> {
        if self.files.is_none() {
            self.files = Some(GuestFiles::open(&context.plan, self.guest.name())?);
        }
        while let Some(message) = self.messages.pop_due(context.now) {
            self.guest.send(message)?;
        }
        if let Some(at) = self.leaves_at
            && (context.now >= at || context.is_cut_short)
        {
            self.leaves_at = None;
            self.session.leave(now, &mut self.guest);
        }
        self.deliver_events(context.now);
        self.guest
            .set_record_frames(context.plan.frames && context.is_watched());
        while let Some(frame) = self.guest.poll_step(now) {
            if self.window.is_none() {
                self.record.measure(&frame, context);
            }
            self.record.note_step(&frame, context);
            self.guest.step(now, self.pilot.steer(&frame));
        }
        self.session
            .send_losing(now, &mut self.guest, &mut self.is_datagram_lost);
        if let Some(window) = &mut self.window
            && window.refreshes(context.now)
            && let Some(frame) = self.guest.frame(now)
        {
            self.record.measure(&frame, context);
        }
        self.deliver_events(context.now);
        Ok(())
    }

    fn deliver_events(&mut self, host_now: Duration) {
        while let Some(event) = self.guest.poll_event() {
            if let Some(files) = &mut self.files {
                files.record(&event);
            }
            self.record.note_event(host_now.into(), &event);
            self.pilot.notice(event);
        }
    }

    fn next_due(&mut self) -> Duration {
        let own = [
            self.session.poll_timeout(&self.guest),
            self.session.transport_mut().poll_timeout(),
        ];
        let own = own
            .into_iter()
            .flatten()
            .min()
            .map(|due| self.on_hosts_clock(due));
        let in_play = [
            self.leaves_at,
            self.messages.next_due(),
            self.window.as_ref().map(|window| window.next_refresh),
        ];
        let in_play = in_play
            .into_iter()
            .flatten()
            .filter(|_| self.session.has_joined());
        in_play.chain(own).min().unwrap_or(Duration::MAX)
    }

    fn on_hosts_clock(&self, time: Duration) -> Duration {
        if self.clock_rate == 1.0 {
            return time;
        }
        Duration::try_from_secs_f64(time.as_secs_f64() / self.clock_rate)
            .map_or(Duration::MAX, |time| time.saturating_add(CLOCK_ROUNDING))
    }

    fn finish(
        &mut self,
        ending: Result<Goodbye, ConnectionError>,
        context: &mut Context<G>,
    ) -> Result<GuestRun<G>, SimError> {
        let Some(files) = self.files.take() else {
            return Err(SimError::Join {
                name: self.name.clone(),
                cause: match ending {
                    Ok(reason) => ConnectionError::Refused(reason),
                    Err(error) => error,
                },
            });
        };
        let summary = summary(&self.guest, self.session.traffic(), self.link_name.clone());
        let run = self.record.finish(ending, summary, context);
        files.finish(&run.summary)?;
        Ok(run)
    }
}

impl Window {
    /// Whether it draws at `now`.
    fn refreshes(&mut self, now: Duration) -> bool {
        if now < self.next_refresh {
            return false;
        }
        let next = (now.as_secs_f64() * self.frame_rate + 1e-6).floor() + 1.0;
        self.next_refresh = Duration::from_secs_f64(next / self.frame_rate);
        true
    }
}
